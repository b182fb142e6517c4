/** Which of a log's tools change something. A log does not say, so their names must. */

import { invalidInput } from '../../../host/kernel/check-input.ts';
import { suggest } from '../../../host/kernel/nearest.ts';
import type { Conversation } from './log.ts';

export type Effects = Map<string, 'read' | 'write'>;

const READING =
  /^(get|list|search|find|read|fetch|look|lookup|retrieve|view|show|describe|count|calculate|think|grep|glob)$/i;

/** In doubt it is a write, which costs only room in the prompt. */
function onlyReads(name: string): boolean {
  const own = name.split(/__|[./:]/).at(-1) ?? '';
  const words = own.split(/[\s_-]+|(?<=[a-z])(?=[A-Z])/);
  return READING.test(words[0] ?? '') && !words.some((word) => /^(and|or)$/i.test(word));
}

export function effectsOf(
  conversations: Conversation[],
  given: Record<'read' | 'write', string[]>,
): Effects {
  const calls = conversations.flatMap(({ entries }) =>
    entries.filter((entry) => entry.kind === 'call'),
  );
  const names = [...new Set(calls.map(({ name }) => name))].sort();
  const effects: Effects = new Map(names.map((name) => [name, onlyReads(name) ? 'read' : 'write']));

  for (const effect of ['read', 'write'] as const) {
    for (const wanted of given[effect]) {
      const name = names.find((one) => one.toLowerCase() === wanted.toLowerCase());
      if (!name)
        throw invalidInput(
          `--${effect}: the log has no call of "${wanted}". ${suggest(wanted, names)}`,
        );
      effects.set(name, effect);
    }
  }
  return effects;
}
