/** The day that a phrase names, mostly by its distance from today. Weeks run Monday to Sunday. */

import type { Temporal } from 'temporal-polyfill';
import { isRefusal, refuse } from '../kernel/refusal.ts';
import {
  type Calendar,
  DAY,
  type Day,
  dateOf,
  inYear,
  isBefore,
  NO_SUCH_DAY,
  readDate,
  YEAR,
} from './calendar.ts';
import { FRIDAY, moveBy, readSpan } from './span.ts';
import { type Form, MONTH, monthNumber, reader, WEEKDAY, weekdayNumber } from './words.ts';

type PlainDate = Temporal.PlainDate;

const WHICH = '(this|next|coming|last)';
const NTH = '([1-5]th|last)';
const SUNDAY = 7;

const stepsOf = (which: string): number =>
  which === 'last' ? -1 : Number(which === 'next' || which === 'coming');

export function weekdayName(date: Pick<PlainDate, 'dayOfWeek'>): string {
  const names = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
  return String(names[date.dayOfWeek - 1]);
}

const inWeek = (date: PlainDate, weeksOn: number, weekday: number): PlainDate =>
  date.add({ days: 7 * weeksOn + weekday - date.dayOfWeek });

const onOrAfter = (date: PlainDate, name: string): PlainDate =>
  date.add({ days: (weekdayNumber(name) - date.dayOfWeek + 7) % 7 });

const monthFrom = (date: PlainDate, monthsOn: number): PlainDate =>
  date.with({ day: 1 }).add({ months: monthsOn });

const endOf = (month: PlainDate): PlainDate => month.with({ day: month.daysInMonth });

const dayOf = ({ year, month }: PlainDate, day: string): PlainDate | undefined =>
  dateOf(year, month, Number(day));

/** "The 2nd Tuesday" or "the last business day" of a month. */
function nthOf(month: PlainDate, nth: string, kind: string): PlainDate | undefined {
  const days = Array.from({ length: month.daysInMonth }, (_, index) =>
    month.with({ day: index + 1 }),
  );
  const fitting = days.filter(({ dayOfWeek }) =>
    kind === 'business day'
      ? dayOfWeek <= FRIDAY
      : kind === 'day' || dayOfWeek === weekdayNumber(kind),
  );
  return fitting.at(nth === 'last' ? -1 : Number.parseInt(nth, 10) - 1);
}

/** The first such day from today on. A fifth Friday can be four months off. */
function firstMonthly(today: PlainDate, pick: (month: PlainDate) => PlainDate | undefined): Day {
  const days = [0, 1, 2, 3, 4].map((monthsOn) => pick(monthFrom(today, monthsOn)));
  return days.find((date) => date && !isBefore(date, today)) ?? NO_SUCH_DAY;
}

/** A day of the month that is named, as "march 2027", "next month" or just "month". */
function inMonth(
  calendar: Calendar,
  text: string,
  pick: (month: PlainDate) => PlainDate | undefined,
): Day | undefined {
  const [isRelative, which = ''] = new RegExp(`^(?:${WHICH} )?month$`).exec(text) ?? [];
  const { today } = calendar;
  if (which) return pick(monthFrom(today, stepsOf(which))) ?? NO_SUCH_DAY;
  if (isRelative) return firstMonthly(today, pick);

  const [, name, year = ''] = new RegExp(`^${MONTH}${YEAR}$`).exec(text) ?? [];
  if (!name) return undefined;
  return inYear(calendar, year, (inThat) =>
    pick(today.with({ year: inThat, month: monthNumber(name), day: 1 })),
  );
}

function moved(from: Day | undefined, length: string, direction: 1 | -1): Day | undefined {
  const span = readSpan(/^\d/.test(length) ? length : `1 ${length}`);
  if (!span || span.ms > 0) return undefined;
  return !from || isRefusal(from) ? from : moveBy(from, span, direction);
}

/** A weekday written beside a date must agree with it, since either could be the slip. */
function checked(day: Day | undefined, name: string): Day | undefined {
  if (!day || isRefusal(day) || day.dayOfWeek === weekdayNumber(name)) return day;
  return refuse(
    'invalid_input',
    `contradicts itself, as ${day} is a ${weekdayName(day)}. Correct the weekday or the date.`,
  );
}

const NEAR_DAYS: Form<Calendar, Day>[] = [
  ['today|this day', ({ today }) => today],
  ['tomorrow|next day|day after', ({ today }) => today.add({ days: 1 })],
  ['yesterday', ({ today }) => today.add({ days: -1 })],
  ['next business day', ({ today }) => moved(today, 'business day', 1)],
  ['(\\d\\d?)th', ({ today }, day) => firstMonthly(today, (month) => dayOf(month, day))],
];

const WEEKDAYS: Form<Calendar, Day>[] = [
  [`(?:this )?${WEEKDAY}`, ({ today }, name) => onOrAfter(today, name)],
  [`coming ${WEEKDAY}`, ({ today }, name) => onOrAfter(today.add({ days: 1 }), name)],
  [`${WEEKDAY} next`, ({ today }, name) => inWeek(today, 1, weekdayNumber(name))],
  [
    `1 week ${WEEKDAY}|${WEEKDAY} week`,
    ({ today }, name, other) => onOrAfter(today, name || other).add({ weeks: 1 }),
  ],
  [`next ${WEEKDAY}`, ({ today }, name) => inWeek(today, 1, weekdayNumber(name))],
  [`last ${WEEKDAY}`, ({ today }, name) => onOrAfter(today.add({ days: -7 }), name)],
  [
    `${WEEKDAY} (?:in )?${WHICH} week`,
    ({ today }, name, which) => inWeek(today, stepsOf(which), weekdayNumber(name)),
  ],
  [
    `${WHICH} week(?:'s)? ${WEEKDAY}`,
    ({ today }, which, name) => inWeek(today, stepsOf(which), weekdayNumber(name)),
  ],
  [`${WEEKDAY} (?:week )?after next`, ({ today }, name) => inWeek(today, 2, weekdayNumber(name))],
  [
    `${WEEKDAY} (?:in (\\d{1,3}) weeks?|(\\d{1,3}) weeks? (?:from now|from today|later))`,
    ({ today }, name, weeks, weeksOn) =>
      inWeek(today, Number(weeks || weeksOn), weekdayNumber(name)),
  ],
  [
    `([1-9]\\d?) ${WEEKDAY}s? from (?:now|today)`,
    ({ today }, count, name) => onOrAfter(today.add({ days: 7 * Number(count) - 6 }), name),
  ],
];

const PERIODS: Form<Calendar, Day>[] = [
  [
    `end (?:${WHICH} )?(?:work(?:ing)? ?)?week`,
    ({ today }, which) => {
      const steps = stepsOf(which);
      return inWeek(today, steps, steps === 0 && today.dayOfWeek > FRIDAY ? SUNDAY : FRIDAY);
    },
  ],
  [
    `end (?:${WHICH} )?quarter`,
    ({ today }, which) => endOf(monthFrom(today, 3 * stepsOf(which) + 2 - ((today.month - 1) % 3))),
  ],
  [
    `end q ([1-4])${YEAR}`,
    (calendar, quarter, year) =>
      inYear(calendar, year, (inThat) =>
        endOf(calendar.today.with({ year: inThat, month: 3 * Number(quarter) })),
      ),
  ],
  [`end (?:${WHICH} )?year`, ({ today }, which) => dateOf(today.year + stepsOf(which), 12, 31)],
  ['end (\\d{4})', (_, year) => dateOf(Number(year), 12, 31)],
  ['end (.+)', (calendar, rest) => inMonth(calendar, rest, endOf) ?? readDay(rest, calendar)],
  [`(?:start|beginning) next week`, ({ today }) => inWeek(today, 1, 1)],
  ['(?:start|beginning) (.+)', (calendar, rest) => inMonth(calendar, rest, (first) => first)],
  [
    `${DAY} (?:in )?${WHICH} month`,
    (calendar, day, which) => inMonth(calendar, `${which} month`, (month) => dayOf(month, day)),
  ],
  [
    `${WHICH} month ${DAY}`,
    (calendar, which, day) => inMonth(calendar, `${which} month`, (month) => dayOf(month, day)),
  ],
  ['(\\d\\d?th) month', (calendar, day) => readDay(day, calendar)],
  [
    `${NTH} (day|business day|${WEEKDAY}) (?:in )?(.+)`,
    (calendar, nth, kind, _name, rest) =>
      inMonth(calendar, rest, (month) => nthOf(month, nth, kind)),
  ],
];

const DISTANCES: Form<Calendar, Day>[] = [
  [
    "(?:in|within|after) (?:next |another )?(\\d.*?)(?:'s?)?(?: time| from now)?",
    ({ today }, length) => moved(today, length, 1),
  ],
  ['(\\d.*?)(?: later| after| from now| hence)?', ({ today }, length) => moved(today, length, 1)],
  ['(.+) ago', ({ today }, length) => moved(today, length, -1)],
  [
    '(.+?) (from|after|before) (.+)',
    (calendar, length, side, rest) =>
      moved(readDay(rest, calendar), length, side === 'before' ? -1 : 1),
  ],
];

const WITH_WEEKDAY: Form<Calendar, Day>[] = [
  [
    `(?:${WHICH} )?${WEEKDAY} (.+)`,
    (calendar, _which, name, rest) => checked(dated(rest, calendar), name),
  ],
  [`(.+) ${WEEKDAY}`, (calendar, rest, name) => checked(readDate(rest, calendar), name)],
  [
    '(today|tomorrow) (.+)',
    (calendar, near, rest) => {
      const date = readDate(rest, calendar);
      return `${date}` === `${readNear(near, calendar)}` ? date : undefined;
    },
  ],
];

const readNear = reader(NEAR_DAYS);
const readRelative = reader([...WEEKDAYS, ...PERIODS, ...DISTANCES, ...WITH_WEEKDAY]);

function dated(text: string, calendar: Calendar): Day | undefined {
  return readDate(text, calendar) ?? readNear(text.replace(/^\d\d?$/, '$&th'), calendar);
}

/** Gives `undefined` unless all of the text names one day. */
export function readDay(text: string, calendar: Calendar): Day | undefined {
  return readNear(text, calendar) ?? readDate(text, calendar) ?? readRelative(text, calendar);
}
