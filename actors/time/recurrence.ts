/**
 * When a recurring duty falls due.
 *
 * A rule is expanded in *wall time*, a clock's reading counted in milliseconds as if it were UTC, and
 * each reading is then placed in the zone. Expanding in the zone itself would drop the occurrences
 * that a clock change skips.
 */

import { DAY_MS, SECOND_MS } from '../kernel/limits.ts';
import { isRefusal, parse, type Refusal, refuse } from '../kernel/refusal.ts';
import { expand } from './expansion.ts';
import { badRule, MOST_OCCURRENCES, parseRule, type Rule, ruleText } from './rule.ts';
import {
  instantOf,
  LATEST_MS,
  offsetAt,
  readTimestamp,
  type Timestamp,
  timeZoneSchema,
  zoned,
} from './zone.ts';

/** Plain data, fit to store. */
export type Schedule = {
  /** In capitals, without `RRULE:`. */
  rule: string;
  timeZone: string;
  /** The rule's DTSTART, which gives it the time of day and whatever else it leaves out. */
  start: number;
  /** The start in wall time, as it was written. */
  startWall: number;
  /** The first occurrence: `start`, if that fits the rule. */
  first: number;
  /** The instant that UNTIL names. */
  until: number | null;
  /** The wall time at which COUNT is reached, so that no later search has to count. */
  lastWall: number | null;
};

/** The calendar repeats after 400 years, so no rule is followed further. */
const HORIZON_MS = 146_097 * DAY_MS;

const wallOf = (at: number, timeZone: string): number => at + offsetAt(at, timeZone);

function placed(wall: number, { start, startWall, timeZone }: Schedule): number {
  // A start in the second of two repeated hours is the one instant that its reading does not give.
  if (wall === startWall) return start;
  const offset = offsetAt(wall - DAY_MS, timeZone);
  if (offset === offsetAt(wall + DAY_MS, timeZone)) return wall - offset;
  return zoned(wall, 'UTC').toPlainDateTime().toZonedDateTime(timeZone).epochMilliseconds;
}

/** The rule's readings after one, in order. They may go on a little past UNTIL. */
function readingsAfter(
  { rule, startWall, until, lastWall }: Schedule,
  after: number,
): Generator<number> {
  const parts = new Map(rule.split(';').map((part) => part.split('=') as [string, string]));
  const end = Math.min(lastWall ?? (until ?? Infinity) + DAY_MS, startWall + HORIZON_MS, LATEST_MS);
  return expand(parts, startWall, after, end);
}

/** The readings as instants, in order. Two that land on one instant give it twice. */
function* instantsNear(schedule: Schedule, after: number): Generator<number> {
  const { timeZone } = schedule;
  // A reading that was skipped a moment ago lands later than the clock now shows.
  const offset = Math.min(offsetAt(after, timeZone), offsetAt(after - DAY_MS, timeZone));
  const moved: number[] = [];

  for (const wall of readingsAfter(schedule, after + offset)) {
    const at = placed(wall, schedule);
    if (wallOf(at, timeZone) !== wall) {
      moved.push(at);
      continue;
    }
    yield* moved.splice(0, moved.findLastIndex((earlier) => earlier <= at) + 1);
    yield at;
  }
  yield* moved;
}

/** The occurrences later than `after` and no later than `through`: the earliest `most` of them. */
export function occurrencesBetween(
  schedule: Schedule,
  after: number,
  through: number,
  most = MOST_OCCURRENCES,
): number[] {
  const last = Math.min(through, schedule.until ?? LATEST_MS);
  const from = Math.max(after, schedule.start - 1);
  const found: number[] = [];
  if (from >= last || most < 1) return found;

  for (const at of instantsNear(schedule, from)) {
    if (at > last) break;
    if (at > (found.at(-1) ?? from)) found.push(at);
    if (found.length >= most) break;
  }
  return found;
}

/** The first occurrence later than `after`, or `undefined` once the rule has run out. */
export function occurrenceAfter(schedule: Schedule, after: number): number | undefined {
  return occurrencesBetween(schedule, after, LATEST_MS, 1)[0];
}

/** UNTIL without a `Z` is local, and without a time it takes in the whole day. */
function untilOf(rule: Rule, timeZone: string): number | null {
  const until = readTimestamp(rule.get('UNTIL') ?? '');
  if (!until) return null;
  if (until.time) return instantOf(until, timeZone);
  return instantOf({ ...until, date: until.date.add({ days: 1 }) }, timeZone) - 1;
}

/** Where COUNT ends a rule, or `null` if that is past the horizon. */
function lastWallOf(schedule: Schedule, count: number): number | null {
  let counted = 0;
  for (const wall of readingsAfter(schedule, -Infinity)) if (++counted === count) return wall;
  return null;
}

function isRunaway(rule: Rule, { start, until }: Schedule): boolean {
  const isUnderAMinute =
    rule.get('BYSECOND')?.includes(',') ??
    (rule.get('FREQ') === 'SECONDLY' && Number(rule.get('INTERVAL') ?? 1) < 60);
  return isUnderAMinute && !rule.has('COUNT') && (until ?? Infinity) - start > DAY_MS;
}

function startOf(
  first: number | Timestamp,
  timeZone: string,
): Pick<Schedule, 'start' | 'startWall'> {
  const whole = (ms: number): number => Math.floor(ms / SECOND_MS) * SECOND_MS;
  const start = whole(typeof first === 'number' ? first : instantOf(first, timeZone));
  // A local start that the clocks skip moves forward, but its time of day holds for the rest.
  const isLocal = typeof first !== 'number' && first.offsetMs === undefined;
  return { start, startWall: isLocal ? whole(instantOf(first, 'UTC')) : wallOf(start, timeZone) };
}

/** Fractions of a second are dropped. */
export function parseSchedule(given: {
  rule: string;
  first: number | Timestamp;
  timeZone: string;
}): Schedule | Refusal {
  const zone = parse(timeZoneSchema, given.timeZone);
  if (isRefusal(zone)) return zone;
  const rule = parseRule(given.rule);
  if (isRefusal(rule)) return rule;

  const { start, startWall } = startOf(given.first, zone.value);
  const until = untilOf(rule, zone.value);
  const schedule = {
    rule: ruleText(rule),
    timeZone: zone.value,
    start,
    startWall,
    first: start,
    until,
    lastWall: null,
  };
  if (isRunaway(rule, schedule))
    return badRule('one that repeats within a minute needs a COUNT, or an UNTIL within a day');

  const first = occurrenceAfter(schedule, start - 1);
  if (first === undefined) {
    const fix =
      until === null
        ? 'Check that its parts can all hold at once; February, for one, has no 30th.'
        : 'Check that a day which fits all its parts comes before UNTIL, its last day.';
    return refuse('unprocessable', `rule: it never occurs from its start on. ${fix}`);
  }
  if (!rule.has('COUNT')) return { ...schedule, first };
  return { ...schedule, first, lastWall: lastWallOf(schedule, Number(rule.get('COUNT'))) };
}
