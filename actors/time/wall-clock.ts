import { weekdayName } from './day.ts';
import { offsetAt } from './zone.ts';

/** What a clock in the zone shows at that instant, to the minute. Temporal is slow to work it out. */
export function wallClock(
  at: number,
  timeZone: string,
): Record<'weekday' | 'date' | 'time', string> {
  const local = new Date(at + offsetAt(at, timeZone));
  const [date = '', time = ''] = local.toISOString().split('T');
  const weekday = weekdayName({ dayOfWeek: local.getUTCDay() || 7 });
  return { weekday, date, time: time.slice(0, 5) };
}
