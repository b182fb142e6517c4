/**
 * Expands an RFC 5545 rule in wall time, where every day has 24 hours. It is plain arithmetic,
 * because it runs inside a step: going through all 400 years of a rule that never occurs must not
 * hold up the host. `props/time.test.ts` compares it with a library.
 */

import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../kernel/limits.ts';
import { type Rule, WEEKDAY_CODES } from './rule.ts';

/** Days are counted from 1 January 1970, and months from January of the year 0. */
interface Month {
  index: number;
  first: number;
  end: number;
  yearFirst: number;
  yearEnd: number;
}

/** The days from the first up to the second. */
type Span = [number, number];

const mod = (value: number, base: number): number => value - Math.floor(value / base) * base;
const ascending = (values: number[]): number[] => [...new Set(values)].sort((a, b) => a - b);

const dayOf = (wall: number): number => Math.floor(wall / DAY_MS);
const weekdayOf = (day: number): number => mod(day + 3, 7);
const firstOf = (month: number): number => Date.UTC(2000, month - 2000 * 12) / DAY_MS;

function monthOf(day: number): Month {
  const date = new Date(day * DAY_MS);
  const january = date.getUTCFullYear() * 12;
  const index = january + date.getUTCMonth();
  const [first, end] = [firstOf(index), firstOf(index + 1)];
  return { index, first, end, yearFirst: firstOf(january), yearEnd: firstOf(january + 12) };
}

const yearOf = (day: number): number => Math.floor(monthOf(day).index / 12);

function numbers(rule: Rule, part: string): Set<number> | undefined {
  const list = rule.get(part);
  return list === undefined ? undefined : new Set(list.split(',').map(Number));
}

/** Whether the set, if there is one, names that place in a span, counted from either end. */
function names(set: Set<number> | undefined, at: number, first: number, end: number): boolean {
  return !set || set.has(at - first + 1) || set.has(at - end);
}

/** The places in a list of that length that BYSETPOS picks. */
function picked(positions: Set<number>, length: number): number[] {
  const places = [...positions].map((position) =>
    position > 0 ? position - 1 : length + position,
  );
  return ascending(places.filter((place) => place >= 0 && place < length));
}

/** The rule with the days that it leaves to its start filled in. */
function withDays(rule: Rule, start: number): Rule {
  if (['BYDAY', 'BYMONTHDAY', 'BYYEARDAY'].some((part) => rule.has(part))) return rule;
  const [frequency, filled] = [rule.get('FREQ'), new Map(rule)];
  if (frequency === 'WEEKLY' || rule.has('BYWEEKNO'))
    return filled.set('BYDAY', String(WEEKDAY_CODES[weekdayOf(start)]));

  const { index, first } = monthOf(start);
  if (frequency === 'YEARLY' && !rule.has('BYMONTH'))
    filled.set('BYMONTH', String(mod(index, 12) + 1));
  if (frequency === 'YEARLY' || frequency === 'MONTHLY')
    filled.set('BYMONTHDAY', String(start - first + 1));
  return filled;
}

/** Gives the days of a period that the rule allows, in order. */
function dayPicker(rule: Rule, start: number): (period: Span) => number[] {
  const [months, weeks, yearDays, monthDays] = ['MONTH', 'WEEKNO', 'YEARDAY', 'MONTHDAY'].map(
    (part) => numbers(rule, `BY${part}`),
  );
  // By weekday: which of them in the month or year, where 0 stands for all.
  const weekdays = WEEKDAY_CODES.map((code) => {
    const given = (rule.get('BYDAY') ?? code).split(',').filter((day) => day.endsWith(code));
    return new Set(given.map((day) => Number(day.slice(0, -2))));
  });
  const isInMonth = rule.get('FREQ') === 'MONTHLY' || months !== undefined;
  const skip = /^(YEAR|MONTH)LY$/.test(rule.get('FREQ') ?? '') ? rule.get('SKIP') : undefined;
  const moves = skip === 'FORWARD' || skip === 'BACKWARD';
  const [earliest, latest] = [Math.min(0, ...(monthDays ?? [])), Math.max(0, ...(monthDays ?? []))];
  let month = monthOf(start);

  function isWeekday(day: number): boolean {
    const which = weekdays[weekdayOf(day)] as Set<number>;
    if (which.size === 0 || which.has(0)) return which.size > 0;
    const before = day - (isInMonth ? month.first : month.yearFirst);
    const left = (isInMonth ? month.end : month.yearEnd) - day;
    return which.has(Math.floor(before / 7) + 1) || which.has(-Math.ceil(left / 7));
  }

  return ([first, end]) => {
    const days: number[] = [];
    // RFC 7529: a day that the month lacks moves to the nearest before or after it that there is.
    const move = (before: number): void => {
      const moved = skip === 'FORWARD' ? before + 1 : before;
      const isInYear = names(yearDays, moved, month.yearFirst, month.yearEnd);
      if (isInYear && isWeekday(moved) && days.at(-1) !== moved) days.push(moved);
    };

    for (let day = first; day < end; day++) {
      if (day < month.first || day >= month.end) month = monthOf(day);
      if (months && !months.has(mod(month.index, 12) + 1)) continue;

      const length = month.end - month.first;
      if (moves && day === month.first && -earliest > length) move(day - 1);

      const isAllowed =
        names(monthDays, day, month.first, month.end) &&
        names(yearDays, day, month.yearFirst, month.yearEnd) &&
        names(weeks, Math.floor((day - first) / 7), 0, (end - first) / 7) &&
        isWeekday(day);
      if (isAllowed && days.at(-1) !== day) days.push(day);

      if (moves && day === month.end - 1 && latest > length) move(day);
    }
    return days;
  };
}

const NEVER: number[] = [];

const CLOCK = [
  { frequency: 'DAILY', part: '', ms: DAY_MS, count: 1 },
  { frequency: 'HOURLY', part: 'BYHOUR', ms: HOUR_MS, count: 24 },
  { frequency: 'MINUTELY', part: 'BYMINUTE', ms: MINUTE_MS, count: 60 },
  { frequency: 'SECONDLY', part: 'BYSECOND', ms: SECOND_MS, count: 60 },
];

/** Gives a day's times, in order. Where a period is a day or less, it applies INTERVAL and BYSETPOS. */
function timePicker(rule: Rule, startWall: number): (day: number) => number[] {
  const level = CLOCK.findIndex(({ frequency }) => frequency === rule.get('FREQ'));
  const hands = CLOCK.map((hand) => ({ ...hand, values: numbers(rule, hand.part) }));

  let offsets = [0];
  for (const { values, ms, count } of hands.slice(level + 1)) {
    const steps = ascending([...(values ?? [mod(Math.floor(startWall / ms), count)])]);
    offsets = offsets.flatMap((offset) => steps.map((step) => offset + step * ms));
  }
  const unitMs = CLOCK[level]?.ms;
  if (unitMs === undefined) return () => offsets;

  const positions = numbers(rule, 'BYSETPOS');
  const chosen = positions
    ? picked(positions, offsets.length).map((place) => offsets[place] as number)
    : offsets;
  const filters = hands.slice(0, level + 1).filter(({ values }) => values);
  const everyMs = unitMs * Number(rule.get('INTERVAL') ?? 1);
  const origin = startWall - mod(startWall, unitMs);
  const byPhase = new Map<number, number[]>();

  return (day) => {
    const phase = mod(origin - day * DAY_MS, everyMs);
    if (phase >= DAY_MS) return NEVER;
    let times = byPhase.get(phase);
    if (times) return times;

    times = [];
    for (let at = phase; at < DAY_MS; at += everyMs) {
      if (filters.every(({ values, ms, count }) => values?.has(Math.floor(at / ms) % count)))
        for (const offset of chosen) times.push(at + offset);
    }
    byPhase.set(phase, times);
    return times;
  };
}

/** The rule's periods, from one that is no later than the day `from`. Days and less come by the month. */
function periodsOf(rule: Rule, start: number, from: number): (count: number) => Span {
  const interval = Number(rule.get('INTERVAL') ?? 1);
  const weekStart = WEEKDAY_CODES.indexOf(rule.get('WKST') ?? 'MO');
  const weekOf = (day: number): number => day - mod(weekdayOf(day) - weekStart, 7);
  const every =
    (step: number, origin: number, near: number, beginning: (unit: number) => number) =>
    (count: number): Span => {
      const unit = origin + (Math.floor((near - origin) / step) - 1 + count) * step;
      return [beginning(unit), beginning(unit + 1)];
    };

  if (rule.has('BYWEEKNO')) {
    // A numbered week belongs to the year of its fourth day, so around New Year a start on one of
    // the rule's days counts INTERVAL from that year.
    const isRuleDay = rule.get('BYDAY')?.includes(String(WEEKDAY_CODES[weekdayOf(start)])) ?? true;
    const year = yearOf(isRuleDay ? weekOf(start) + 3 : start);
    return every(interval, year, yearOf(from), (unit) => weekOf(firstOf(unit * 12) + 3));
  }
  switch (rule.get('FREQ')) {
    case 'YEARLY':
      return every(interval, yearOf(start), yearOf(from), (unit) => firstOf(unit * 12));
    case 'MONTHLY':
      return every(interval, monthOf(start).index, monthOf(from).index, firstOf);
    case 'WEEKLY':
      return every(interval, 0, (from - weekOf(start)) / 7, (unit) => weekOf(start) + unit * 7);
    default:
      return every(1, 0, monthOf(from).index + 1, firstOf);
  }
}

/** The readings after one and up to another, in order. COUNT and UNTIL are left to the caller. */
export function* expand(
  given: Rule,
  startWall: number,
  after: number,
  through: number,
): Generator<number> {
  let last = Math.max(after, startWall - 1);
  const start = dayOf(startWall);
  const rule = withDays(given, start);
  const periodAt = periodsOf(rule, start, dayOf(last));
  const [daysIn, timesOn] = [dayPicker(rule, start), timePicker(rule, startWall)];
  const isWithinDay = CLOCK.some(({ frequency }) => frequency === rule.get('FREQ'));
  const positions = isWithinDay ? undefined : numbers(rule, 'BYSETPOS');
  const placesBySize = new Map<number, number[]>();

  const allOf = (days: number[]): [day: number, times: number[]][] =>
    days
      .filter((day) => day >= dayOf(last) && timesOn(day).length > 0)
      .map((day) => [day, timesOn(day)]);

  function pickedOf(days: number[], positions: Set<number>): ReturnType<typeof allOf> {
    const times = timesOn(start);
    const size = days.length * times.length;
    if (!placesBySize.has(size)) placesBySize.set(size, picked(positions, size));
    return (placesBySize.get(size) as number[]).map((place) => [
      days[Math.floor(place / times.length)] as number,
      [times[place % times.length] as number],
    ]);
  }

  for (let count = 0; ; count++) {
    const period = periodAt(count);
    // A period that is too far off for a date begins at NaN. SKIP can reach the day before a period.
    if (!((period[0] - 1) * DAY_MS <= through)) return;
    if (period[1] < start) continue;

    const days = daysIn(period);
    if (days.length === 0) continue;
    for (const [day, times] of positions ? pickedOf(days, positions) : allOf(days)) {
      for (const time of times) {
        const wall = day * DAY_MS + time;
        if (wall > through) return;
        if (wall <= last) continue;
        last = wall;
        yield wall;
      }
    }
  }
}
