import { SECOND_MS } from '../kernel/limits.ts';
import { weekdayName } from './day.ts';
import { zoned } from './zone.ts';

export interface WallClock {
  readonly weekday: string;
  readonly date: string;
  /** To the minute. */
  readonly time: string;
}

/** Prompts ask for the same few instants again and again, and Temporal is slow to work one out. */
const known = new Map<string, WallClock>();
const MOST_KNOWN = 1_000;

/** What a clock in the zone shows at that instant. */
export function wallClock(at: number, timeZone: string): WallClock {
  const key = `${Math.floor(at / SECOND_MS)} ${timeZone}`;
  let shown = known.get(key);
  if (shown) return shown;

  const local = zoned(at, timeZone).toPlainDateTime();
  const [date = '', time = ''] = local.toString({ smallestUnit: 'minute' }).split('T');
  shown = { weekday: weekdayName(local.toPlainDate()), date, time };
  if (known.size >= MOST_KNOWN) known.clear();
  known.set(key, shown);
  return shown;
}
