/** Resolves a due phrase. Every word must be read, and read in only one way, or it is refused. */

import { Temporal } from 'temporal-polyfill';
import { isRefusal, parse, type Refusal, refuse } from '../kernel/refusal.ts';
import { headline } from '../kernel/text.ts';
import { type Calendar, type Day, NO_SUCH_DAY } from './calendar.ts';
import { type Clock, type DayPart, HOUR_SECONDS, readClock } from './clock.ts';
import { readDay, weekdayName } from './day.ts';
import { parseDuration } from './duration.ts';
import { doubtAbout } from './lookalikes.ts';
import { readSpan } from './span.ts';
import { wallClock } from './wall-clock.ts';
import { plainWords } from './words.ts';
import {
  ifValid,
  instantOf,
  LATEST_MS,
  OFFSET_ZONE,
  offsetZone,
  type Place,
  readOffset,
  readTimestamp,
  timeZoneSchema,
  zoned,
} from './zone.ts';

/** Plain data, fit to store. */
export type Due = {
  /** YYYY-MM-DD, in the zone. */
  date: string;
  /** HH:MM in the zone, or `null` for a due that lasts all day. */
  time: string | null;
  timeZone: string;
  /** It is overdue after this instant. */
  at: number;
};

/** When and where a phrase was said. */
export interface Occasion extends Place {
  now: number;
}

/** An instant, or a whole day. */
type Reading = number | Day;

const PHRASE_CHARACTERS = 160;

const LEAD =
  /^(?:(?:due|by|at|until|till|til|for|around|about|or before|no later than|not later than) )+/;
const DAY_PART = /(?:^| )(?:in |at )?(morning|afternoon|evening|night)(?= |$)/;
const NAMED_ZONE =
  /(?: \(?| ?\[)((?:utc|gmt)(?:[+-][\d:]+)?|[a-z]+(?:\/[\w+-]+){1,2}|(?<=:\d\d:\d\d )[+-]\d{4})[)\]]?$/;

/** A part of the day with no time in it is due when it ends. Evening and night end with the day. */
const PART_ENDS: Partial<Record<DayPart, Clock>> = {
  morning: { seconds: 12 * HOUR_SECONDS, isAssumed: false },
  afternoon: { seconds: 18 * HOUR_SECONDS, isAssumed: false },
};

const UNREAD = refuse(
  'invalid_input',
  'is not one date or time. Give only that, as in "Friday", "tomorrow at 3pm", ' +
    '"in 2 business days", "2h" or 2027-03-05T17:00.',
);

function atClock(date: Temporal.PlainDate, { seconds }: Clock, timeZone: string): number {
  return date.toPlainDateTime().add({ seconds }).toZonedDateTime(timeZone).epochMilliseconds;
}

/** Puts a time on its day. With no day, it is the next time that the clock shows it. */
function timed(day: Day | null, clock: Clock, now: Temporal.ZonedDateTime): Reading {
  if (isRefusal(day)) return day;
  const today = now.toPlainDate();
  const date = day ?? today;
  const at = atClock(date, clock, now.timeZoneId);
  if (at >= now.epochMilliseconds || !date.equals(today)) return at;

  const isEveningPossible = clock.isAssumed && clock.seconds < 12 * HOUR_SECONDS;
  if (isEveningPossible) {
    return refuse(
      'invalid_input',
      'is ambiguous, as that hour of the morning has passed. Add am or pm.',
    );
  }
  return day ? at : atClock(today.add({ days: 1 }), clock, now.timeZoneId);
}

/** "In 90 minutes", "2 hours from now". */
function readSoon(text: string, now: Temporal.ZonedDateTime): number | undefined {
  if (text === 'now' || text === 'right now') return now.epochMilliseconds;
  const length = text
    .replace(/^(?:in|within|after) (?:next |another )?/, '')
    .replace(/(?:'s?)? (?:time|later|from now|hence)$/, '');
  const span = readSpan(length === 'hour' && text !== 'hour' ? '1 hour' : length);
  if (!span || span.ms === 0) return undefined;
  return now.add({ months: span.months, days: span.days }).epochMilliseconds + span.ms;
}

function readWholeDay(text: string, calendar: Calendar): Day | undefined {
  const [, before, rest = ''] = /^(before )?(.*)$/.exec(text) ?? [];
  if (rest === 'eod') return calendar.today;

  const named = rest.replace(/^eod |(?: by| at| before)? eod$/, '');
  const day = readDay(named, calendar);
  const isDayBefore = before && named === rest && !named.startsWith('end ');
  return day && !isRefusal(day) && isDayBefore ? day.add({ days: -1 }) : day;
}

/** Tries each run of words as the time of day, with all the others as the day. */
function* readingsOf(
  phrase: string,
  now: Temporal.ZonedDateTime,
  locale: string | undefined,
): Generator<Reading> {
  const calendar = { today: now.toPlainDate(), locale };
  const plain = plainWords(phrase)
    .replace(/^due /, '')
    .replace(/ at latest$| latest$| sharp\b/, '');
  const part = DAY_PART.exec(plain)?.[1] as DayPart | undefined;
  const text = plain.replace(DAY_PART, '').trim();

  const untimed = text.replace(LEAD, '');
  const soon = part ? undefined : readSoon(untimed, now);
  if (soon !== undefined) yield soon;
  const day = part ? readDay(untimed, calendar) : readWholeDay(untimed, calendar);
  const end = part && PART_ENDS[part];
  if (day) yield end ? timed(day, end, now) : day;

  const words = text.split(' ');
  for (let from = 0; from < words.length; from++) {
    for (let to = from + 1; to <= words.length; to++) {
      const clock = readClock(words.slice(from, to).join(' '), part);
      if (!clock) continue;

      const before = `${words.slice(0, from).join(' ')} `.replace(LEAD, '').trim();
      const after = words.slice(to).join(' ');
      if (before && !/^$|^(\d{4}$|this |next )/.test(after)) continue;
      const rest = `${before} ${after}`.trim();
      const itsDay = rest === '' ? null : readDay(rest, calendar);
      // With no day named, "2 at night" is within a day, as any other time is.
      const seconds = itsDay === null && part ? clock.seconds % (24 * HOUR_SECONDS) : clock.seconds;
      if (itsDay !== undefined) yield timed(itsDay, { ...clock, seconds }, now);

      // After midnight, "tonight at 1" is as likely to be the night that is not over.
      const sameNight = atClock(calendar.today.add({ days: -1 }), clock, now.timeZoneId);
      if (rest === 'today' && part === 'night' && sameNight > now.epochMilliseconds)
        yield sameNight;
    }
  }
}

/** Splits off a zone that the phrase itself names, as "3pm UTC" does. */
function ownZone(text: string): [rest: string, timeZone: string] | undefined {
  const [all, name = ''] = NAMED_ZONE.exec(text) ?? [];
  if (!all) return undefined;
  const offsetMs = readOffset(name);
  const timeZone =
    offsetMs === undefined ? timeZoneSchema.safeParse(name).data : offsetZone(offsetMs);
  return timeZone ? [text.slice(0, -all.length), timeZone] : undefined;
}

const spelled = (phrase: string): string =>
  phrase.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();

/** The zone or the offset that a phrase ends with. */
export function zoneIn(phrase: string): string | undefined {
  const offsetMs = readTimestamp(phrase)?.offsetMs;
  return offsetMs === undefined ? ownZone(spelled(phrase))?.[1] : offsetZone(offsetMs);
}

const lastMomentOf = (date: Temporal.PlainDate, timeZone: string): number =>
  date.add({ days: 1 }).toZonedDateTime(timeZone).epochMilliseconds - 1;

function read(text: string, { now, timeZone, locale }: Occasion): Reading {
  const bare = text.replace(LEAD, '').replace(/^on /, '');
  const doubt = doubtAbout(text, bare);
  if (doubt) return refuse('invalid_input', doubt);
  const timestamp = readTimestamp(bare.replace(/\.$/, ''));
  if (timestamp) return timestamp.time ? instantOf(timestamp, timeZone) : timestamp.date;
  const isLength = !text.startsWith('in ') && !plainWords(text).includes(':');
  const duration = isLength ? parseDuration(text) : undefined;
  if (duration !== undefined) return now + duration;

  const [rest, elsewhere] = ownZone(text) ?? [];
  if (rest && elsewhere) {
    const there = read(rest, { now, timeZone: elsewhere, locale });
    return typeof there === 'number' || isRefusal(there) ? there : lastMomentOf(there, elsewhere);
  }

  const readings = [...readingsOf(text, zoned(now, timeZone), locale)];
  const possible = readings.filter((reading) => reading !== NO_SUCH_DAY);
  const first = possible[0] ?? readings[0] ?? UNREAD;
  if (new Set(possible.map(String)).size <= 1) return first;
  return refuse(
    'invalid_input',
    'is ambiguous. Name the month and add am or pm, as in "5 March at 3pm".',
  );
}

function dueOf(reading: Reading, timeZone: string): Due | Refusal {
  if (isRefusal(reading)) return reading;
  if (typeof reading !== 'number')
    return { date: reading.toString(), time: null, timeZone, at: lastMomentOf(reading, timeZone) };
  const { date, time } = wallClock(reading, timeZone);
  return { date, time, timeZone, at: reading };
}

/** A due that has already passed is given as it is; whether that will do is for the caller to say. */
export function resolveDue(phrase: string, occasion: Occasion): Due | Refusal {
  const zone = OFFSET_ZONE.test(occasion.timeZone)
    ? { value: occasion.timeZone }
    : parse(timeZoneSchema, occasion.timeZone);
  if (isRefusal(zone)) return zone;

  const timeZone = zone.value;
  const text = spelled(phrase);
  const due =
    text.length > PHRASE_CHARACTERS
      ? UNREAD
      : ifValid(() => dueOf(read(text, { ...occasion, timeZone }), timeZone));
  if (due && !isRefusal(due) && due.at <= LATEST_MS && /^[1-9]/.test(due.date)) return due;

  const problem = isRefusal(due) ? due.error.message : 'is out of range. Give a nearer date.';
  return refuse('invalid_input', `cannot read "${headline(phrase, 80)}": it ${problem}`);
}

/** "Friday 2027-03-05 at 15:00 (Europe/Berlin)". The weekday lets a person spot a misreading. */
function worded(weekday: string, { date, time, timeZone }: Omit<Due, 'at'>): string {
  return `${weekday} ${date}${time ? ` at ${time}` : ', end of day'} (${timeZone})`;
}

export function describeDue(due: Omit<Due, 'at'>): string {
  return worded(weekdayName(Temporal.PlainDate.from(due.date)), due);
}

/** An instant, worded as a due is. */
export function describeInstant(at: number, timeZone: string): string {
  const { weekday, date, time } = wallClock(at, timeZone);
  return worded(weekday, { date, time, timeZone });
}
