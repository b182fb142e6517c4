/** A task's text is the agent's, and may have lost a condition. Each run is held to what the person said. */

import { askedOf } from '../../../core/commitment/words.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';
import { describeDue, describeInstant } from '../../../time/due.ts';
import type { ObligationRow } from './kinds.ts';
import type { Due } from './when.ts';

/** How far back among a conversation's changed reminders a task's earlier forms are looked for. */
const CHANGES = 500;
/** Besides the turn that set it. */
const LATEST_CHANGES = 10;

/** The turns that set and changed it, oldest first. An operator's new wording starts afresh. */
function turnsBehind(reader: AgentReader, task: ObligationRow): string[] {
  const where = { origin: task.origin, status: 'superseded', reminder: true } as const;
  const replaced = reader.find('obligations', where, { newestFirst: true, limit: CHANGES });

  const forms = [task];
  let first = task;
  for (const earlier of replaced) {
    if (earlier.successor !== first.id) continue;
    if (first.turn === null && first.statement !== earlier.statement) break;
    forms.unshift(earlier);
    first = earlier;
  }
  const turns = [...new Set(forms.flatMap(({ turn }) => turn ?? []))];
  return [...turns.slice(0, 1), ...turns.slice(1).slice(-LATEST_CHANGES)];
}

/** Nothing if the message that set it is gone: the later ones alone would not say what is wanted. */
export function wordsForRun(
  reader: AgentReader,
  task: ObligationRow,
  due: Due,
): string[] | undefined {
  const asked = turnsBehind(reader, task).map((turn) => askedOf(reader, turn));
  const first = asked[0]?.[0];
  if (!first) return undefined;

  const said = new Map(asked.flat().map(({ ordinal, text }) => [ordinal, text]));
  const about = [
    `[From the host: this is one run, due ${describeDue(due)}, of a task that the agent noted as ${JSON.stringify(task.statement)}.`,
    `The requester's words for it follow, the first from ${describeInstant(first.at, due.timeZone)}. Where the note differs, they decide.`,
    'The schedule is already set, and any other job in them is not part of this run.]',
  ];
  return [about.join(' '), ...said.values()];
}
