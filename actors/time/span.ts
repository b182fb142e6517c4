/** Lengths of time in a phrase. Days and longer go by the calendar, and the rest by the clock. */

import type { Temporal } from 'temporal-polyfill';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../kernel/limits.ts';

export interface Span {
  months: number;
  days: number;
  businessDays: number;
  ms: number;
}

const UNITS: [RegExp, keyof Span, number][] = [
  [/^(s|secs?|seconds?)$/, 'ms', SECOND_MS],
  [/^(m|mins?|minutes?)$/, 'ms', MINUTE_MS],
  [/^(h|hrs?|hours?)$/, 'ms', HOUR_MS],
  [/^(d|days?|calendar days?)$/, 'days', 1],
  [/^business days?$/, 'businessDays', 1],
  [/^(w|wks?|weeks?)$/, 'days', 7],
  [/^fortnights?$/, 'days', 14],
  [/^(mos?|months?)$/, 'months', 1],
  [/^(y|yrs?|years?)$/, 'months', 12],
];

export const FRIDAY = 5;

/** Reads "3 days", "1 year and 2 months" or "1.5 hours". */
export function readSpan(text: string): Span | undefined {
  const span: Span = { months: 0, days: 0, businessDays: 0, ms: 0 };
  const part = /(\d{1,7}(?:\.\d+)?) (?:more )?((?:business |calendar )?[a-z]+)(?:$| (?:and )?)/y;
  do {
    const [, amount, name = ''] = part.exec(text) ?? [];
    const [, measure, size = 0] = UNITS.find(([names]) => names.test(name)) ?? [];
    if (!measure) return undefined;
    span[measure] += Number(amount) * size;
  } while (part.lastIndex < text.length);

  const { months, days, businessDays } = span;
  const ms = Math.round(span.ms + (days % 1) * DAY_MS);
  if (!Number.isInteger(months) || !Number.isInteger(businessDays)) return undefined;
  if (businessDays > 0 && months + days + ms > 0) return undefined;
  return { months, days: Math.floor(days), businessDays, ms };
}

/** Business days are Monday to Friday. */
export function moveBy(
  from: Temporal.PlainDate,
  { months, days, businessDays }: Span,
  direction: 1 | -1,
): Temporal.PlainDate {
  if (businessDays === 0) return from.add({ months: direction * months, days: direction * days });

  const weeks = Math.floor((businessDays - 1) / 5);
  let date = from.add({ weeks: direction * weeks });
  for (let left = businessDays - 5 * weeks; left > 0; ) {
    date = date.add({ days: direction });
    if (date.dayOfWeek <= FRIDAY) left--;
  }
  return date;
}
