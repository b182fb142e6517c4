/** Dates written out by month and day. */

import { Temporal } from 'temporal-polyfill';
import { type Refusal, refuse } from '../kernel/refusal.ts';
import { type Form, MONTH, monthNumber, reader } from './words.ts';
import { ifValid } from './zone.ts';

export interface Calendar {
  today: Temporal.PlainDate;
  locale: string | undefined;
}

export type Day = Temporal.PlainDate | Refusal;

/** Patterns with one group each. */
export const DAY = '(\\d\\d?)(?:th(?: day)?)?';
export const YEAR = "(?: (?:in )?(\\d{4}|'\\d\\d|(?:this|next) year))?";

/** The longest wait for a 29 February. */
const LEAP_YEARS_APART = 8;

/** Only those that fall on one date wherever English names them. */
const HOLIDAYS: [name: string, month: number, day: number][] = [
  ["new year(?:'?s)?(?: day)?", 1, 1],
  ["(?:st |saint )?valentine'?s(?: day)?", 2, 14],
  ['halloween', 10, 31],
  ['(?:christmas|xmas) eve', 12, 24],
  ['(?:christmas|xmas)(?: day)?', 12, 25],
  ["new year'?s eve", 12, 31],
];

export const NO_SUCH_DAY = refuse(
  'invalid_input',
  'names a day that the calendar does not have. Check the day and the month.',
);

export function dateOf(year: number, month: number, day: number): Temporal.PlainDate | undefined {
  return ifValid(() => new Temporal.PlainDate(year, month, day));
}

export function isBefore(one: Temporal.PlainDate, other: Temporal.PlainDate): boolean {
  return Temporal.PlainDate.compare(one, other) < 0;
}

function yearOf(written: string, today: Temporal.PlainDate): number {
  if (written.endsWith('year')) return today.year + (written.startsWith('next') ? 1 : 0);
  const year = Number(written.replace("'", ''));
  if (written.length === 4) return year;
  return year + (year < 70 ? 2000 : 1900);
}

/** The day in the year that was written, or else the first such day from today on. */
export function inYear(
  { today }: Calendar,
  written: string,
  dayIn: (year: number) => Temporal.PlainDate | undefined,
): Day {
  if (written) return dayIn(yearOf(written, today)) ?? NO_SUCH_DAY;
  for (let ahead = 0; ahead <= LEAP_YEARS_APART; ahead++) {
    const date = dayIn(today.year + ahead);
    if (date && !isBefore(date, today)) return date;
  }
  return NO_SUCH_DAY;
}

function written(calendar: Calendar, year: string, month: string, day: string): Day {
  const number = /^\d/.test(month) ? Number(month) : monthNumber(month);
  return inYear(calendar, year, (inThat) => dateOf(inThat, number, Number(day)));
}

/** "dmy", "mdy" or "ymd". English without a region has no one order. */
function orderIn(locale: string | undefined): string | undefined {
  if (!locale || locale === 'en') return undefined;
  return new Intl.DateTimeFormat(locale, { timeZone: 'UTC', calendar: 'gregory' })
    .formatToParts(0)
    .flatMap(({ type }) => (['day', 'month', 'year'].includes(type) ? type.charAt(0) : []))
    .join('');
}

function inFigures(calendar: Calendar, first: string, second: string, year: string): Day {
  const order = orderIn(calendar.locale);
  if (order === 'ymd' && year.length === 2) return written(calendar, first, second, year);

  const dayFirst = written(calendar, year, second, first);
  const monthFirst = written(calendar, year, first, second);
  const yearsAhead = yearOf(first, calendar.today) - calendar.today.year;
  const isLongPast = year.length === 2 && yearOf(year, calendar.today) < calendar.today.year - 1;
  if (isLongPast && (yearsAhead === 0 || yearsAhead === 1) && Number(year) <= 31)
    return refuse('invalid_input', 'may begin or end with the year. Write it with four digits.');
  if (dayFirst === NO_SUCH_DAY || Number(first) === Number(second)) return monthFirst;
  if (monthFirst === NO_SUCH_DAY || order === 'dmy') return dayFirst;
  if (order === 'mdy' || (order === 'ymd' && !year)) return monthFirst;
  return refuse(
    'invalid_input',
    `is ambiguous, and can be ${monthFirst} or ${dayFirst}. ` +
      'Write one of those, name the month, or set a locale such as en-US or en-GB.',
  );
}

const FORMS: Form<Calendar, Day>[] = [
  [`${MONTH} ${DAY}${YEAR}`, (calendar, month, day, year) => written(calendar, year, month, day)],
  [`${DAY} ${MONTH}${YEAR}`, (calendar, day, month, year) => written(calendar, year, month, day)],
  [
    `${MONTH} (\\d\\d?)[-/.](\\d{4})`,
    (calendar, month, day, year) => written(calendar, year, month, day),
  ],
  [`(\\d{4}|(?:this|next) year) ${MONTH} ${DAY}`, written],
  [
    `(\\d{4})[-/. ]${DAY} ${MONTH}`,
    (calendar, year, day, month) => written(calendar, year, month, day),
  ],
  ['(\\d{4})[-/. ](\\d\\d?)[-/. ](\\d\\d?)', written],
  [
    '(\\d\\d?)([-/.])(\\d\\d?)(?:\\2(\\d\\d|\\d{4})| (\\d{4}))?',
    (calendar, first, _mark, second, year, yearApart) =>
      inFigures(calendar, first, second, year || yearApart),
  ],
  ...HOLIDAYS.map(
    ([name, month, day]): Form<Calendar, Day> => [
      `(?:this )?${name}${YEAR}`,
      (calendar, year) => inYear(calendar, year, (inThat) => dateOf(inThat, month, day)),
    ],
  ),
];

export const readDate = reader(FORMS);
