/** How a model knows the time: from each person's message, and from the host once that is stale. */

import { hostNote } from '../../kernel/fence.ts';
import { MINUTE_MS } from '../../kernel/limits.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { describeInstant } from '../../time/due.ts';
import { zoneAndLocaleOf, zoned } from '../../time/zone.ts';
import type { Entry, Note, Said } from '../protocols/rows.ts';

const STALE_AFTER_MS = 5 * MINUTE_MS;
const TOPIC = 'time ';

const quarterOf = (at: number): number => Math.floor(at / (15 * MINUTE_MS));

function lastTold(entry: Entry): number[] {
  if (entry.role !== 'note') return entry.sent ? [entry.sent.at] : [];
  return Object.keys(entry.note).flatMap((topic) =>
    topic.startsWith(TOPIC) ? Number(topic.slice(TOPIC.length)) : [],
  );
}

export function timeLine({ now, settings }: AgentReader, sender: string): string {
  return `It is now ${describeInstant(now, zoneAndLocaleOf(settings, sender).timeZone)}.`;
}

export function timeNote(
  reader: AgentReader,
  sender: string,
  entries: readonly Entry[],
): Note | undefined {
  const { now, settings } = reader;
  const { timeZone } = zoneAndLocaleOf(settings, sender);
  const isFresh = (at: number): boolean =>
    Math.abs(now - at) <= STALE_AFTER_MS &&
    // Every zone's midnight falls on a quarter of an hour, and working out a date is slow.
    (quarterOf(at) === quarterOf(now) || zoned(at, timeZone).day === zoned(now, timeZone).day);

  if (entries.flatMap(lastTold).some(isFresh)) return undefined;
  return { [`${TOPIC}${now}`]: timeLine(reader, sender) };
}

/** A person's words with the line that goes before them, for a reader that takes one text. */
export function stamped({ text, sent }: Extract<Said, { role: 'user' }>): string {
  return sent ? `${hostNote(sent.line)}\n${text}` : text;
}
