/** Time zones, and the way between an instant and what a clock there shows. */

import { Temporal } from 'temporal-polyfill';
import { z } from 'zod';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../kernel/limits.ts';
import { type Refusal, refuse } from '../kernel/refusal.ts';
import { headline, instant } from '../kernel/text.ts';

export interface Place {
  timeZone: string;
  /** Decides whether 03/04 is in March or April. */
  locale?: string | undefined;
}

/** A year-first date, with as much of a time as was written. */
export interface Timestamp {
  date: Temporal.PlainDate;
  time: Temporal.PlainTime | undefined;
  offsetMs: number | undefined;
}

/** The last instant whose year has four digits in every zone. */
export const LATEST_MS = Date.UTC(9999, 11, 31, 9);

/** Abbreviations are left out: CST and IST each name several zones, and EST has no summer time. */
const ZONE_NAME = /^(utc|gmt|[a-z]+(\/[\w+-]+){1,2})$/i;

const TIMESTAMP =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:t|\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?)?)?$/;
const COMPACT_TIMESTAMP =
  /^((?:19|2\d)\d\d)(\d\d)(\d\d)(?:t(\d\d)(\d\d)(?:(\d\d)(?:[.,](\d+))?)?(z|[+-]\d\d(?:\d\d)?)?)?$/;

/** Temporal and Intl say that a value does not exist by throwing a RangeError. */
export function ifValid<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export function zoned(at: number, timeZone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(Math.floor(at)).toZonedDateTimeISO(timeZone);
}

const MIDNIGHTS_KEPT = 20_000;
/** By zone and day. Asking the zone database takes a hundred times as long. */
const midnightOffsets = new Map<string, number>();

/** How far the zone's clocks are ahead of UTC. No zone changes and changes back within a day. */
export function offsetAt(at: number, timeZone: string): number {
  const ask = (when: number): number => zoned(when, timeZone).offsetNanoseconds / 1e6;
  const atMidnight = (day: number): number => {
    const key = `${timeZone} ${day}`;
    if (midnightOffsets.size > MIDNIGHTS_KEPT) midnightOffsets.clear();
    if (!midnightOffsets.has(key)) midnightOffsets.set(key, ask(day * DAY_MS));
    return midnightOffsets.get(key) as number;
  };
  const day = Math.floor(at / DAY_MS);
  const offset = atMidnight(day);
  return offset === atMidnight(day + 1) ? offset : ask(at);
}

/** An IANA name in any letter case. Gives the name as the zone database spells it. */
export const timeZoneSchema = z
  .string()
  .trim()
  .transform((name, context) => {
    if (name === 'UTC') return name;
    const known = ZONE_NAME.test(name) && ifValid(() => zoned(0, name).timeZoneId);
    if (known) return known;
    context.addIssue(
      `"${headline(name, 60)}" is not a known time zone; give an IANA name such as Europe/Berlin`,
    );
    return z.NEVER;
  })
  .pipe(z.string());

export const localeSchema = z
  .string()
  .trim()
  .transform((tag, context) => {
    const [known] =
      ifValid(() => Intl.DateTimeFormat.supportedLocalesOf(tag.replace('_', '-'))) ?? [];
    if (known) return known;
    context.addIssue(`"${headline(tag, 60)}" is not a known locale; give one such as en-GB`);
    return z.NEVER;
  })
  .pipe(z.string());

/** Where a person is. What their entry leaves out is as it is for the agent. */
export function zoneAndLocaleOf(
  settings: Place & { people: Record<string, Partial<Place>> },
  person?: string | null,
): Place {
  const plain = (name: string): string => name.trim().replace(/\s+/g, ' ').toLowerCase();
  const entries = person ? Object.entries(settings.people) : [];
  const [, own] =
    entries.find(([name]) => name === person) ??
    entries.find(([name]) => plain(name) === plain(person ?? '')) ??
    [];
  return { timeZone: own?.timeZone ?? settings.timeZone, locale: own?.locale ?? settings.locale };
}

/** RFC 3339, with the offset that the zone had at that instant. */
export function inZone(at: number, timeZone: string): string {
  return zoned(at, timeZone).toString({ timeZoneName: 'never' });
}

/** As RFC 5545 writes an instant: 20270305T080000Z. */
export function compactUtc(at: number): string {
  return instant(at).replace(/[-:]|\.\d+/g, '');
}

export const OFFSET_ZONE = /^[+-]\d\d:\d\d$/;

/** A zone that is always at this offset, such as "-08:00". */
export function offsetZone(offsetMs: number): string {
  const size = Math.abs(offsetMs) / MINUTE_MS;
  const digits = (value: number): string => String(Math.floor(value)).padStart(2, '0');
  return `${offsetMs < 0 ? '-' : '+'}${digits(size / 60)}:${digits(size % 60)}`;
}

/** Reads "z", "utc", "+02:00" or "gmt-5". */
export function readOffset(text: string): number | undefined {
  const match = /^(?:z|utc|gmt)?(?:([+-])(\d\d?)(?::?(\d\d))?)?$/.exec(text);
  const [, sign, hours = 0, minutes = 0] = match ?? [];
  if (!match || Number(hours) > 23 || Number(minutes) > 59) return undefined;
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
}

export function readTimestamp(text: string): Timestamp | undefined {
  const spelled = text.trim().toLowerCase();
  const match = TIMESTAMP.exec(spelled) ?? COMPACT_TIMESTAMP.exec(spelled);
  if (!match) return undefined;

  const [, year, month, day, hour, minute, second = 0, fraction = '', offset] = match;
  const offsetMs = offset === undefined ? undefined : readOffset(offset);
  if (offset !== undefined && offsetMs === undefined) return undefined;

  const millisecond = Number(fraction.padEnd(3, '0').slice(0, 3));
  return ifValid(() => ({
    date: new Temporal.PlainDate(Number(year), Number(month), Number(day)),
    time:
      hour === undefined
        ? undefined
        : new Temporal.PlainTime(Number(hour), Number(minute), Number(second), millisecond),
    offsetMs,
  }));
}

/**
 * Without an offset the time is read in the zone: one that the clocks skip moves forward by the
 * skip, and one that they repeat is the first of the two. Without a time it is the day's start.
 */
export function instantOf({ date, time, offsetMs }: Timestamp, timeZone: string): number {
  const local = date.toPlainDateTime(time);
  if (offsetMs === undefined) return local.toZonedDateTime(timeZone).epochMilliseconds;
  return local.toZonedDateTime('UTC').epochMilliseconds - offsetMs;
}

/** Reads a date and time that must carry its own offset. */
export function parseInstant(text: string): { at: number } | Refusal {
  const timestamp = readTimestamp(text);
  if (timestamp?.offsetMs !== undefined) return { at: instantOf(timestamp, 'UTC') };

  const cause = timestamp ? 'has no offset, so it names no one instant' : 'is not a date and time';
  return refuse(
    'invalid_input',
    `"${headline(text, 80)}" ${cause}. Write it as 2027-03-05T09:00:00+01:00, or end it with Z for UTC.`,
  );
}
