/** When a reminder goes off. A deadline is the end of the day that it names, and this is a moment in it. */

import { Temporal } from 'temporal-polyfill';
import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { type Clock, type DayPart, HOUR_SECONDS, readClock } from '../../../time/clock.ts';
import { describeDue, type Occasion, resolveDue, zoneIn } from '../../../time/due.ts';
import { occurrenceAfter, parseSchedule, type Schedule } from '../../../time/recurrence.ts';
import { PART, PART_HOURS, type Repeat, readRepeat } from '../../../time/repeat.ts';
import { parseRule, ruleText } from '../../../time/rule.ts';
import { plainWords } from '../../../time/words.ts';
import { OFFSET_ZONE, readTimestamp, zoned } from '../../../time/zone.ts';
import { about, type Due, dueAt } from '../obligation/when.ts';

export interface Timing {
  due: Due;
  schedule: Schedule | null;
}

interface Start {
  date: Temporal.PlainDate;
  /** Missing where only a day was named. */
  time: Temporal.PlainTime | undefined;
}

const NO_REPEAT = /^(?:|no|none|never|once|one[- ]?(?:off|time)|false|null)$/i;
const RECURS = /\b(?:every|each|daily|weekly|monthly|weekdays)\b/i;
/** What is left of "remind me at 15h" once a model has dropped the "at". */
const HOUR_OR_HOURS = /^(?:1[3-9]|2[0-3]) ?h$/i;
const MIDNIGHT = new Temporal.PlainTime();
const USUAL_TIME = MIDNIGHT.with({ hour: PART_HOURS.morning });

const plain = (phrase: string): string => plainWords(phrase.toLowerCase());
const dayOf = ({ now, timeZone }: Occasion): Temporal.PlainDate =>
  zoned(now, timeZone).toPlainDate();

/** Gives "tomorrow evening" its hour, and "in 3 days" the present one. A day alone stays a day. */
function readMoment(phrase: string, occasion: Occasion): ReturnType<typeof resolveDue> {
  if (HOUR_OR_HOURS.test(phrase))
    return refuse(
      'invalid_input',
      `"${phrase}" may be a time or a wait. Put "at" or "in" before it.`,
    );

  const words = plain(phrase);
  const part = PART.exec(words)?.[1] as DayPart | undefined;
  const timed = part && resolveDue(`${phrase} at ${PART_HOURS[part]}:00`, occasion);
  if (timed && !isRefusal(timed)) return timed;

  const due = resolveDue(phrase, occasion);
  if (isRefusal(due) || due.time || !/^in \d|(?:from now|later)$/.test(words)) return due;
  const { year, month, day } = Temporal.PlainDate.from(due.date);
  const then = zoned(occasion.now, due.timeZone).with({ year, month, day });
  return dueAt(then.epochMilliseconds, due.timeZone);
}

function once(
  when: string,
  occasion: Occasion,
  now: number,
  plainTime = USUAL_TIME,
): Timing | Refusal {
  const read = readMoment(when, occasion);
  if (isRefusal(read)) return about('when', read);

  const { date, time, timeZone } = read;
  const usual = Temporal.PlainDate.from(date).toZonedDateTime({ timeZone, plainTime });
  const due = dueAt(time ? read.at : usual.epochMilliseconds, timeZone);
  // "In 10 seconds" may have gone by while the model thought. It is then sent at once.
  if (due.at >= Math.min(occasion.now, now)) return { due, schedule: null };
  return refuse(
    'unprocessable',
    `when: ${describeDue(due)} has passed. Give a later day and time, or ask the person for one.`,
  );
}

/** The time of day, if that is all that the phrase says. */
function clockAlone(when: string): Clock | undefined {
  return readClock(plain(when).replace(/^(?=\d+(?:[:.]\d\d)?$)/, 'at '), undefined);
}

/** "Make it 10" keeps the day, unless that time of it has passed. "Make it Saturday" keeps the time. */
function moved(old: Due, when: string, occasion: Occasion, now: number): Timing | Refusal {
  const current = zoned(old.at, old.timeZone).withTimeZone(occasion.timeZone);
  const clock = clockAlone(when);
  if (!clock) return once(when, occasion, now, current.toPlainTime());

  // Midnight ends the day.
  const wall = current.toPlainDate().toPlainDateTime().add({ seconds: clock.seconds });
  const at = wall.toZonedDateTime(occasion.timeZone).epochMilliseconds;
  return at > now
    ? { due: dueAt(at, occasion.timeZone), schedule: null }
    : once(when, occasion, now);
}

/** A time alone says nothing of the day: "at 8" is 08:00 even if today's has passed. */
function readStart(
  when: string,
  occasion: Occasion,
  usualDay: Temporal.PlainDate,
): Start | Refusal {
  const clock = clockAlone(when);
  if (clock) return { date: usualDay, time: MIDNIGHT.add({ seconds: clock.seconds }) };

  const due = readMoment(when, occasion);
  if (isRefusal(due)) return about('when', due);
  const time = due.time ? zoned(due.at, due.timeZone).toPlainTime() : undefined;
  return { date: Temporal.PlainDate.from(due.date), time };
}

/** The time of day of the rule's start. Several times go into the rule itself. */
function timeOf(
  rule: Map<string, string>,
  { times, part }: Repeat,
  given: Start['time'],
): Temporal.PlainTime | Refusal {
  const [first, ...more] = times.map((seconds) => MIDNIGHT.add({ seconds }));
  if (first && more.some(({ minute }) => minute !== first.minute))
    return refuse('invalid_input', 'repeat: set a reminder of its own for each of these times.');
  if (first && more.length > 0) {
    rule.set('BYHOUR', String([first, ...more].map(({ hour }) => hour)));
    return MIDNIGHT.with({ minute: first.minute });
  }
  if (first) return first;

  const hours = rule.get('BYHOUR')?.split(',').map(Number);
  if (hours) return given && hours.includes(given.hour) ? given : MIDNIGHT;
  if (!part) return given ?? USUAL_TIME;

  // "Every evening", "at 8".
  const inPart = given && readClock(`at ${given.hour % 12 || 12}`, part);
  return given
    ? given.with({ hour: inPart ? (inPart.seconds / HOUR_SECONDS) % 24 : given.hour })
    : MIDNIGHT.with({ hour: PART_HOURS[part] });
}

/** Begins at the first occurrence that is still to come, so that COUNT and INTERVAL count from there. */
function scheduled(
  start: Start,
  repeat: Repeat,
  occasion: Occasion,
  now: number,
): Timing | Refusal {
  const { timeZone } = occasion;
  const rule = new Map(repeat.rule);
  const time = timeOf(rule, repeat, start.time);
  if (isRefusal(time)) return time;
  const from = (parts: Map<string, string>, date: Temporal.PlainDate, at: Temporal.PlainTime) =>
    parseSchedule({
      rule: ruleText(parts),
      first: { date, time: at, offsetMs: undefined },
      timeZone,
    });

  const isWithinDay = /HOURLY|MINUTELY|SECONDLY/.test(rule.get('FREQ') ?? '');
  const namesDays = rule.has('BYDAY') || rule.has('BYMONTHDAY');
  const loose = new Map(rule);
  if (rule.get('FREQ') !== 'SECONDLY') loose.delete('COUNT');
  // "Every other Monday" starts on the coming one, unless an earlier start says which weeks are meant.
  const isFresh = Temporal.PlainDate.compare(start.date, dayOf(occasion)) >= 0;
  if (isFresh && !isWithinDay && (namesDays || rule.get('FREQ') === 'DAILY'))
    loose.delete('INTERVAL');

  const candidates = from(loose, start.date, isWithinDay ? time : time.with({ second: 0 }));
  if (isRefusal(candidates)) return about('repeat', candidates);
  const next = occurrenceAfter(candidates, now);
  if (next === undefined)
    return refuse('unprocessable', 'repeat: it has no occurrence left. Give a later end.');

  // A time that the clocks skip on the first day still holds for the rest.
  const first = zoned(next, timeZone).toPlainDateTime();
  const hasOwnTimes = isWithinDay || rule.has('BYHOUR') || rule.has('BYMINUTE');
  const wall = hasOwnTimes ? first : zoned(candidates.startWall, 'UTC');
  const schedule = from(rule, first.toPlainDate(), wall.toPlainTime());
  if (isRefusal(schedule)) return about('repeat', schedule);
  return { schedule, due: dueAt(schedule.first, timeZone) };
}

/** "9am Europe/Paris" keeps to the clock in Paris. An offset names no clock, so it places only the start. */
function clockFor(when: string, occasion: Occasion): Occasion {
  const named = readTimestamp(when) ? undefined : zoneIn(when);
  const timeZone = named === '+00:00' ? 'UTC' : named;
  return timeZone && !OFFSET_ZONE.test(timeZone) ? { ...occasion, timeZone } : occasion;
}

function repeating(
  start: Start | Refusal,
  phrase: string,
  occasion: Occasion,
  now: number,
): Timing | Refusal {
  if (isRefusal(start)) return start;
  const repeat = readRepeat(phrase, start.date, occasion);
  return isRefusal(repeat) ? about('repeat', repeat) : scheduled(start, repeat, occasion, now);
}

export function readTiming(
  { when, repeat = '' }: { when: string; repeat?: string | undefined },
  said: Occasion,
  now: number,
): Timing | Refusal {
  const occasion = clockFor(when, said);
  const today = dayOf(occasion);
  const isOnce = NO_REPEAT.test(repeat);
  if (!RECURS.test(when))
    return isOnce
      ? once(when, said, now)
      : repeating(readStart(when, occasion, today), repeat, occasion, now);

  // The person's whole phrase, such as "every weekday at 8", was given as the time.
  const whole = readRepeat(when, today, occasion);
  if (isRefusal(whole)) return about('when', whole);
  const other = isOnce ? whole : readRepeat(repeat, today, occasion);
  if (isRefusal(other)) return about('repeat', other);
  const times = other.times.length > 0 || other.rule.has('BYHOUR') ? other.times : whole.times;
  const both = { rule: other.rule, times, part: other.part ?? whole.part };
  return scheduled({ date: today, time: undefined }, both, occasion, now);
}

/** What is not given stays as it is. `ended` is how many of its occurrences are over. */
export function changeTiming(
  old: Timing & { ended: number },
  { when, repeat }: { when?: string | undefined; repeat?: string | undefined },
  said: Occasion,
  now: number,
): Timing | Refusal {
  const { due, schedule, ended } = old;
  const occasion = clockFor(when ?? '', { ...said, timeZone: due.timeZone });
  const current = zoned(due.at, due.timeZone).toPlainDateTime();

  if (when === undefined && repeat !== undefined) {
    if (NO_REPEAT.test(repeat)) return { due, schedule: null };
    return repeating(
      { date: current.toPlainDate(), time: current.toPlainTime() },
      repeat,
      occasion,
      now,
    );
  }
  if (when !== undefined && !schedule && NO_REPEAT.test(repeat ?? '') && !RECURS.test(when))
    return moved(due, when, said, now);
  if (when !== undefined && (!schedule || repeat !== undefined || RECURS.test(when)))
    return readTiming({ when, repeat }, said, now);
  const parsed = schedule && parseRule(schedule.rule);
  if (!parsed || isRefusal(parsed)) return { due, schedule };

  const rule = new Map(parsed);
  if (rule.has('COUNT')) rule.set('COUNT', String(Number(rule.get('COUNT')) - ended));
  const start = when === undefined ? undefined : readStart(when, occasion, current.toPlainDate());
  if (isRefusal(start)) return start;
  if (start?.time && !rule.get('BYHOUR')?.includes(',')) {
    rule.delete('BYHOUR');
    rule.delete('BYMINUTE');
  }
  const from = {
    date: start?.date ?? current.toPlainDate(),
    time: start?.time ?? current.toPlainTime(),
  };
  return scheduled(from, { rule, times: [], part: undefined }, occasion, now);
}
