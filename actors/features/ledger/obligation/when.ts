/** The ledger's times: what people say, resolved by the host's own rules. */

import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { instant } from '../../../kernel/text.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';
import { type Occasion, type Due as ResolvedDue, resolveDue } from '../../../time/due.ts';
import { occurrencesBetween, parseSchedule, type Schedule } from '../../../time/recurrence.ts';
import {
  instantOf,
  offsetAt,
  parseInstant,
  readTimestamp,
  zoneAndLocaleOf,
  zoned,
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

export function about(field: string, { error }: Refusal): Refusal {
  return refuse(error.code, `${field}: ${error.message.replace(/^rule: /, '')}`);
}

export function readDue(field: string, phrase: string, speaker: Speaker): Due | Refusal {
  const due = resolveDue(phrase, speaker);
  if (isRefusal(due)) return about(field, due);
  const day = due.time === null && readTimestamp(due.date);
  return { ...due, startsAt: day ? instantOf(day, due.timeZone) : due.at };
}

export function dueAt(at: number, timeZone: string): Due {
  const local = instant(at + offsetAt(at, timeZone));
  return { date: local.slice(0, 10), time: local.slice(11, 16), timeZone, at, startsAt: at };
}

export function readInstant(field: string, text: string): { at: number } | Refusal {
  const parsed = parseInstant(text);
  return isRefusal(parsed) ? about(field, parsed) : parsed;
}

/** A rule follows its zone's clock, so a first due from another zone would recur at the wrong time. */
export function zoneRefusal(first: string | undefined, assumed: string): Refusal | undefined {
  const written = readTimestamp(first ?? '');
  if (!written?.offsetMs) return undefined;
  const { offsetNanoseconds } = zoned(instantOf(written, assumed), assumed);
  if (offsetNanoseconds / 1e6 === written.offsetMs) return undefined;
  return refuse(
    'invalid_input',
    `timeZone: the first due's offset is not that of ${assumed} then. Correct it, or name the duty's zone, such as Europe/Berlin.`,
  );
}

export function readSchedule(
  { rule, first, timeZone }: { rule: string; first: string | undefined; timeZone: string },
  now: number,
): { schedule: Schedule; due: Due } | Refusal {
  if (first === undefined) {
    return refuse(
      'invalid_input',
      'due: a duty needs its first, such as 2027-03-05T09:00:00+01:00.',
    );
  }
  const start = readInstant('due', first);
  if (isRefusal(start)) return start;
  const schedule = parseSchedule({ rule, first: start.at, timeZone });
  if (isRefusal(schedule)) return about('rrule', schedule);

  if (occurrencesBetween(schedule, schedule.first, now, LEDGER.backlog).length >= LEDGER.backlog) {
    return refuse(
      'unprocessable',
      `due: more than ${LEDGER.backlog} occurrences have passed since then. Give a later first due.`,
    );
  }
  return { schedule, due: dueAt(schedule.first, schedule.timeZone) };
}
