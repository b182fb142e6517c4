/** One question to `pinhold when`, and its answer. */

import { z } from 'zod';
import { isRefusal, type Refusal } from '../../../actors/kernel/refusal.ts';
import { type Due, resolveDue } from '../../../actors/time/due.ts';
import { occurrencesBetween, parseSchedule } from '../../../actors/time/recurrence.ts';
import { MOST_OCCURRENCES } from '../../../actors/time/rule.ts';
import {
  instantOf,
  inZone,
  localeSchema,
  readTimestamp,
  timeZoneSchema,
} from '../../../actors/time/zone.ts';
import { numeric } from '../../config/schema.ts';

const fromSchema = z.string().transform((text, context) => {
  const timestamp = readTimestamp(text);
  if (timestamp) return timestamp;
  context.addIssue('must be a date or a time, such as 2027-03-05T09:00 or 2027-03-05T09:00+01:00');
  return z.NEVER;
});

export const circumstancesSchema = z.object({
  from: fromSchema.optional(),
  tz: timeZoneSchema.optional(),
  locale: localeSchema.optional(),
  count: numeric(z.int().min(0).max(MOST_OCCURRENCES)).optional(),
});

export const questionSchema = z
  .strictObject({
    ...circumstancesSchema.shape,
    phrase: z.string().optional(),
    rrule: z.string().optional(),
  })
  .refine(({ phrase, rrule }) => (phrase === undefined) !== (rrule === undefined), {
    error: 'Give either phrase or rrule, as in {"phrase": "by Friday", "tz": "Europe/Berlin"}.',
  });

export type Question = z.output<typeof questionSchema>;
export type Answer = Due | { occurrences: string[] };

export function answer(question: Question, now: number): Answer | Refusal {
  const { phrase = '', rrule, from, tz: timeZone = 'UTC', locale, count = 5 } = question;
  if (rrule === undefined)
    return resolveDue(phrase, { now: from ? instantOf(from, timeZone) : now, timeZone, locale });

  const schedule = parseSchedule({ rule: rrule, first: from ?? now, timeZone });
  if (isRefusal(schedule)) return schedule;
  const occurrences = occurrencesBetween(schedule, -Infinity, Infinity, count);
  return { occurrences: occurrences.map((at) => inZone(at, timeZone)) };
}
