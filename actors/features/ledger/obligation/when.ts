/** The ledger's times: what people say, resolved by the host's own rules. */

import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { instant } from '../../../kernel/text.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';
import { type Occasion, type Due as ResolvedDue, resolveDue, zoneIn } from '../../../time/due.ts';
import { occurrencesBetween, parseSchedule, type Schedule } from '../../../time/recurrence.ts';
import {
  instantOf,
  inZone,
  offsetAt,
  parseInstant,
  readTimestamp,
  zoneAndLocaleOf,
} from '../../../time/zone.ts';
import { LEDGER } from './limits.ts';

/** `startsAt` is `at`, unless the due lasts all day: then it is when that day begins. */
export type Due = ResolvedDue & { startsAt: number };

/** Who said something, where they are, and when they said it. */
export interface Speaker extends Occasion {
  name: string;
}

export function speakerOf(reader: AgentReader, name: string): Speaker {
  return { ...zoneAndLocaleOf(reader.settings, name), name, now: reader.now };
}

/** A new due is read in the zone of the old one, unless the speaker is known to have their own. */
export function keepingZone({ settings }: AgentReader, speaker: Speaker, old: Due | null): Speaker {
  if (!old) return speaker;
  const { timeZone } = zoneAndLocaleOf({ ...settings, timeZone: old.timeZone }, speaker.name);
  return { ...speaker, timeZone };
}

export function about(field: string, { error }: Refusal): Refusal {
  return refuse(error.code, `${field}: ${error.message.replace(/^rule: /, '')}`);
}

export function readDue(field: string, phrase: string, speaker: Speaker): Due | Refusal {
  const due = resolveDue(phrase, speaker);
  if (isRefusal(due)) return about(field, due);
  const day = due.time === null && readTimestamp(due.date);
  return { ...due, startsAt: day ? instantOf(day, due.timeZone) : due.at };
}

/** What reads back as the same due in its zone. */
export function dueInWords({ at, date, time, timeZone }: Due): string {
  return time === null ? date : inZone(at, timeZone);
}

export function dueAt(at: number, timeZone: string): Due {
  const local = instant(at + offsetAt(at, timeZone));
  return { date: local.slice(0, 10), time: local.slice(11, 16), timeZone, at, startsAt: at };
}

function readFirst(first: string, speaker: Speaker): { at: number } | Refusal {
  const exact = parseInstant(first);
  const due = isRefusal(exact) ? readDue('due', first, speaker) : exact;
  if (isRefusal(due)) return due;
  if ('time' in due && due.time === null)
    return refuse('invalid_input', 'due: a duty needs a time of day, as in "Friday at 9am".');

  // A rule follows its zone's clock, so a first due from another zone would recur at the wrong time.
  // Programs write any instant in UTC, so that says nothing of the clock.
  const written = readTimestamp(first)?.offsetMs === 0 ? undefined : zoneIn(first);
  if (!written || offsetAt(due.at, written) === offsetAt(due.at, speaker.timeZone)) return due;
  return refuse(
    'invalid_input',
    `timeZone: the first due's offset is not that of ${speaker.timeZone} then. Give it in local time, or name the duty's zone, such as Europe/Berlin.`,
  );
}

export function readSchedule(
  { rule, first }: { rule: string; first: string | undefined },
  speaker: Speaker,
): { schedule: Schedule; due: Due } | Refusal {
  if (first === undefined) {
    return refuse(
      'invalid_input',
      'due: a duty needs its first, such as "Friday at 9am" or 2027-03-05T09:00.',
    );
  }
  const start = readFirst(first, speaker);
  if (isRefusal(start)) return start;
  const schedule = parseSchedule({ rule, first: start.at, timeZone: speaker.timeZone });
  if (isRefusal(schedule)) return about('rrule', schedule);

  if (
    occurrencesBetween(schedule, schedule.first, speaker.now, LEDGER.backlog).length >=
    LEDGER.backlog
  ) {
    return refuse(
      'unprocessable',
      `due: more than ${LEDGER.backlog} occurrences have passed since then. Give a later first due.`,
    );
  }
  return { schedule, due: dueAt(schedule.first, schedule.timeZone) };
}
