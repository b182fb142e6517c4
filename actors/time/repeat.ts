/** Reads how often something repeats, from words or an RFC 5545 rule. Every word must be read. */

import type { Temporal } from 'temporal-polyfill';
import { isRefusal, type Refusal, refuse } from '../kernel/refusal.ts';
import { headline } from '../kernel/text.ts';
import { type DayPart, HOUR_SECONDS, readClock } from './clock.ts';
import { type Occasion, resolveDue } from './due.ts';
import { parseRule, type Rule, WEEKDAY_CODES } from './rule.ts';
import { moveBy, readSpan } from './span.ts';
import { MONTH, monthNumber, plainWords, WEEKDAY, weekdayNumber } from './words.ts';

/** The hour that a part of the day stands for, where no time is given. */
export const PART_HOURS: Record<DayPart, number> = {
  morning: 9,
  afternoon: 14,
  evening: 18,
  night: 21,
};

export const PART = /\b(morning|afternoon|evening|night)s?\b/;

export interface Repeat {
  rule: Rule;
  /** The times of day that its words name, in seconds. */
  times: number[];
  part: DayPart | undefined;
}

const ADVERBS: Record<string, string> = {
  hourly: 'hour',
  daily: 'day',
  everyday: 'day',
  nightly: 'night',
  weekly: 'week',
  biweekly: '2 weeks',
  fortnightly: '2 weeks',
  fortnight: '2 weeks',
  monthly: 'month',
  quarterly: '3 months',
  quarter: '3 months',
  yearly: 'year',
  annually: 'year',
};

const FREQUENCIES: Record<string, string> = {
  sec: 'SECONDLY',
  min: 'MINUTELY',
  h: 'HOURLY',
  d: 'DAILY',
  w: 'WEEKLY',
  month: 'MONTHLY',
  y: 'YEARLY',
};

const UNIT =
  /\b(?:(\d+|other|alternate) )?(?:(sec)(?:ond)?|(min)(?:ute)?|(h)(?:our|r)?|(d)(?:ay)?|(w)(?:eek)?|(month)|(y)(?:ear)?)s?\b/;
const DAYS = `(?:${WEEKDAY}s?|business days?|weekends?(?: days?)?)`;
const WORKING_WEEK = WEEKDAY_CODES.slice(0, 5);
const FILLERS = /\b(?:repeats?|repeating|every|each|once|per|and|in|at|1(?= *$))\b|[&+]/g;
const SHORTEST_MONTH = 28;

function codesOf(days: string): string[] {
  if (days.startsWith('business')) return WORKING_WEEK;
  if (days.startsWith('weekend')) return WEEKDAY_CODES.slice(5);
  return [String(WEEKDAY_CODES[weekdayNumber(days) - 1])];
}

function codesFrom(first: string, last: string): string[] {
  const from = weekdayNumber(first) - 1;
  const length = ((weekdayNumber(last) - 1 - from + 7) % 7) + 1;
  return [...WEEKDAY_CODES, ...WEEKDAY_CODES].slice(from, from + length);
}

const positionOf = (nth: string): number => (nth === 'last' ? -1 : Number.parseInt(nth, 10));

/** "Every other Monday", "the last Friday of the month". */
function readDays(words: string, start: Temporal.PlainDate): Map<string, string> | undefined {
  let text = words;
  const take = <T>(pattern: string, read: (...groups: string[]) => T | T[]): T[] => {
    const everywhere = new RegExp(`\\b${pattern}\\b`, 'g');
    const found = [...text.matchAll(everywhere)].flatMap((match) => read(...match.slice(1)));
    text = text.replace(everywhere, '');
    return found;
  };
  const named = (list: string): string[] =>
    [...list.matchAll(new RegExp(DAYS, 'g'))].flatMap(([days]) => codesOf(days));

  const excepted = take(`(?:except|but)(?: for| not)?((?: (?:and )?${DAYS})+)`, named);
  const positions = take('([1-5]th|last) business day', positionOf);
  const numbered = take(`((?:(?:[1-5]th|last) (?:and )?)+)${WEEKDAY}s?`, (places, day) =>
    (places.match(/\dth|last/g) ?? []).map((nth) => `${positionOf(nth)}${codesOf(day)}`),
  );
  const dates: number[] = [];
  const months = take(`${MONTH}(?: (\\d\\d?)(?:th)?)?`, (month, day) => {
    if (day) dates.push(Number(day));
    return monthNumber(month);
  });
  // "Every 3rd day" and "every 2nd Tuesday" may count from the last one.
  const isOfMonth = /\bmonths?\b/.test(text);
  if (!isOfMonth && (numbered.length > 0 || /\dth day/.test(text))) return undefined;
  dates.push(...take('(?:(\\d\\d?th|last)(?: day)?|end)', (nth = 'last') => positionOf(nth)));

  const isAlternate = take(`(?:other|alternate)(?= +${DAYS})`, () => true).length > 0;
  let days = [...take(`(?:from )?${WEEKDAY} (?:to|through|thru) ${WEEKDAY}`, codesFrom)];
  days.push(...take(`(${DAYS})`, codesOf));

  const [unit = '', every, ...units] = UNIT.exec(text) ?? [];
  if (text.replace(unit, '').replace(FILLERS, '').trim() !== '') return undefined;

  const isByDate = dates.length + numbered.length + positions.length > 0;
  const implied = months.length > 0 ? 'YEARLY' : isByDate ? 'MONTHLY' : days[0] && 'WEEKLY';
  const frequency = FREQUENCIES[units.find(Boolean) ?? ''] ?? implied;
  if (!frequency || (isByDate && frequency !== 'MONTHLY' && frequency !== 'YEARLY'))
    return undefined;

  if (positions.length > 0) days = WORKING_WEEK;
  if (excepted.length > 0)
    days = (days.length > 0 ? days : WEEKDAY_CODES).filter((day) => !excepted.includes(day));
  const interval =
    isAlternate || every === 'other' || every === 'alternate' ? 2 : Number(every ?? 1);

  // The 31st of a shorter month is its last day. A rule would pass that month over.
  const isOnStartsDate = !isByDate && days.length === 0 && /MONTHLY|YEARLY/.test(frequency);
  if (isOnStartsDate && start.day > SHORTEST_MONTH) {
    dates.push(start.day);
    if (frequency === 'YEARLY' && months.length === 0) months.push(start.month);
  }
  const late = dates.filter((date) => date > SHORTEST_MONTH || date < 0);
  if (late.length === 1 && Number(late[0]) > 0 && days.length === 0 && months.length < 2) {
    const early = dates.filter((date) => date > 0 && date < SHORTEST_MONTH);
    positions.push(...early.map((_, index) => index + 1), -1);
    if (dates.includes(SHORTEST_MONTH)) positions.push(early.length + 1);
    for (let date = SHORTEST_MONTH; date < Number(late[0]); date++) dates.push(date);
  }

  const parts = {
    FREQ: frequency,
    INTERVAL: interval === 1 ? '' : interval,
    BYMONTH: months,
    BYMONTHDAY: [...new Set(dates)].sort((a, b) => a - b),
    BYDAY: [...days, ...numbered],
    BYSETPOS: positions,
  };
  return new Map(
    Object.entries(parts).flatMap(([name, value]) => (`${value}` ? [[name, `${value}`]] : [])),
  );
}

/** Splits off "10 times", "for 2 weeks" or "until March 5". */
function readEnd(
  text: string,
  start: Temporal.PlainDate,
  occasion: Occasion,
): [rest: string, part?: [string, string]] | undefined {
  const until = (date: unknown): [string, string] => ['UNTIL', String(date).replaceAll('-', '')];

  const [, head, phrase] = /^(.*) (?:until|till|ending) (.+)$/.exec(text) ?? [];
  if (head && phrase) {
    const due = resolveDue(phrase, occasion);
    return isRefusal(due) || due.time ? undefined : [head, until(due.date)];
  }
  const [, before, count] = /^(.*?) (?:for )?(\w+) (?:times|occurrences)$/.exec(text) ?? [];
  if (before && count) return [before, ['COUNT', plainWords(count)]];

  const [, rest, length] = /^(.*) for (?:the next )?(.+)$/.exec(text) ?? [];
  if (!rest || !length) return [text];
  const span = readSpan(plainWords(length)) ?? readSpan(`1 ${length}`);
  if (!span || span.ms > 0) return undefined;
  return [rest, until(moveBy(start, span, 1).add({ days: -1 }))];
}

/** Splits off "at 8", or "9am and 5pm", wherever it stands. */
function readTimes(text: string, part: DayPart | undefined): [rest: string, times: number[]] {
  const words = text.split(' ');
  const [rest, times]: [string[], number[]] = [[], []];
  for (let from = 0; from < words.length; from++) {
    // Of "at 9 and 5", the second needs no "at" of its own.
    const mark = times.length > 0 && rest.at(-1) === 'and' ? 'at ' : '';
    const clockIn = (length: number) => {
      const run = words.slice(from, from + length).join(' ');
      const isTime = readClock(run, undefined) ?? readClock(mark + run, undefined);
      return isTime && (readClock(run, part) ?? readClock(mark + run, part));
    };
    const length = [5, 4, 3, 2, 1].find((one) => from + one <= words.length && clockIn(one));
    if (length === undefined) {
      rest.push(String(words[from]));
    } else {
      times.push(Number(clockIn(length)?.seconds) % (24 * HOUR_SECONDS));
      from += length - 1;
    }
  }
  return [rest.join(' '), times];
}

function readWords(
  text: string,
  start: Temporal.PlainDate,
  occasion: Occasion,
): Repeat | undefined {
  const [head, end] = readEnd(text, start, occasion) ?? [];
  if (head === undefined) return undefined;

  // Only here does a dash mean anything: "Mon-Fri" is five days, and "Mon-Wed-Fri" three.
  const range = new RegExp(`(?<!-)\\b${WEEKDAY} ?[-–] ?${WEEKDAY}\\b(?! ?-)`, 'g');
  const plain = plainWords(
    head
      .replace(range, '$1 to $2')
      .replace(/\bsecond$/, 'sec')
      .replace(/\bbi-/, 'bi'),
  )
    .replace(/\b0\.5 hour(?:ly)?\b/, '30 minutes')
    .replace(/[a-z]+/g, (word) => (Object.hasOwn(ADVERBS, word) ? String(ADVERBS[word]) : word));
  const part = PART.exec(plain)?.[1] as DayPart | undefined;
  const [words, times] = readTimes(plain, part);

  const rule =
    readDays(words.replace(PART, ''), start) ??
    (part && readDays(words.replace(PART, 'day'), start));
  if (end) rule?.set(...end);
  return rule && { rule, times, part };
}

/** `start` is the day on which it begins. */
export function readRepeat(
  phrase: string,
  start: Temporal.PlainDate,
  occasion: Occasion,
): Repeat | Refusal {
  if (/\bFREQ\s*=/i.test(phrase)) {
    const rule = parseRule(phrase);
    return isRefusal(rule) ? rule : { rule, times: [], part: undefined };
  }
  const text = phrase
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s,_]+/g, ' ')
    .replace(/\.$/, '');
  return (
    readWords(text.trim(), start, occasion) ??
    refuse(
      'invalid_input',
      `cannot read "${headline(phrase, 80)}". Write it as "daily", "every Monday and Thursday", ` +
        '"every 2 weeks until 1 June", "the last Friday of the month", or as an RFC 5545 rule.',
    )
  );
}
