/** How a model knows the time: from each person's message, and from the host once that is stale. */

import { hostNote } from '../../kernel/fence.ts';
import { MINUTE_MS } from '../../kernel/limits.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { describeInstant } from '../../time/due.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import type { Entry, Note, Said } from '../protocols/rows.ts';

const STALE_AFTER_MS = 5 * MINUTE_MS;
const TOPIC = 'time ';

function lastTold(entry: Entry): number[] {
  if (entry.role !== 'note') return entry.sent ? [entry.sent.at] : [];
  return Object.keys(entry.note).flatMap((topic) =>
    topic.startsWith(TOPIC) ? Number(topic.slice(TOPIC.length)) : [],
  );
}

export function timeNote(reader: AgentReader, sender: string, entries: readonly Entry[]): Note {
  const { now, settings } = reader;
  if (entries.flatMap(lastTold).some((at) => Math.abs(now - at) <= STALE_AFTER_MS)) return {};
  const { timeZone } = zoneAndLocaleOf(settings, sender);
  return { [`${TOPIC}${now}`]: `It is now ${describeInstant(now, timeZone)}.` };
}

/** A person's words with the line that goes before them, for a reader that takes one text. */
export function stamped({ text, sent }: Extract<Said, { role: 'user' }>): string {
  return sent ? `${hostNote(sent.line)}\n${text}` : text;
}
