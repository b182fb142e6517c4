import { SECOND_MS } from '../kernel/limits.ts';
import { weekdayName } from './day.ts';
import { zoned } from './zone.ts';

export interface WallClock {
  readonly weekday: string;
  readonly date: string;
  /** To the minute. */
  readonly time: string;
}

/** Each prompt asks for the present several times, and Temporal is slow to work it out. */
let last: { second: number; timeZone: string; shown: WallClock } | undefined;

/** What a clock in the zone shows at that instant. */
export function wallClock(at: number, timeZone: string): WallClock {
  const second = Math.floor(at / SECOND_MS);
  if (last?.second === second && last.timeZone === timeZone) return last.shown;

  const local = zoned(at, timeZone).toPlainDateTime();
  const [date = '', time = ''] = local.toString({ smallestUnit: 'minute' }).split('T');
  last = { second, timeZone, shown: { weekday: weekdayName(local.toPlainDate()), date, time } };
  return last.shown;
}
