import fc from 'fast-check';
import { RRuleTemporal } from 'rrule-temporal';
import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../actors/kernel/limits.ts';
import { resolveDue } from '../actors/time/due.ts';
import { occurrenceAfter, occurrencesBetween, parseSchedule } from '../actors/time/recurrence.ts';
import { compactUtc, inZone, parseInstant } from '../actors/time/zone.ts';
import { anyText, check, one } from './support/check.ts';

const holdsFor = (runs, ...args) => check(fc.property(...args), runs);

// Among them: a half-hour clock change, one at midnight, and an offset in quarter hours.
const zones = one(
  'UTC',
  'Europe/Berlin',
  'Australia/Lord_Howe',
  'America/Havana',
  'Asia/Kathmandu',
);
const instants = fc
  .integer({ min: Date.UTC(2020, 0) / MINUTE_MS, max: Date.UTC(2060, 0) / MINUTE_MS })
  .map((minutes) => minutes * MINUTE_MS);
const occasions = fc.record({ now: instants, timeZone: zones });

const localDate = (at, timeZone) => new Date(at).toLocaleDateString('sv', { timeZone });

describe('due phrases', () => {
  const word = one(
    ...'by in at the next end of before from and a half past day week business days'.split(' '),
    ...'friday tomorrow march noon tonight morning eod pm utc twenty first'.split(' '),
    ...['0', '3', '31st', '9999999', '0000', '2:30', '3/4', '1.5', '2031-02-29', '-', ','],
  );
  const phrases = fc.array(word, { maxLength: 5 }).map((words) => words.join(' '));

  test('any text is refused, or gives an instant on the date that it shows', () =>
    holdsFor(1_500, fc.oneof(phrases, anyText), occasions, (phrase, occasion) => {
      const { at, date, time, error } = resolveDue(phrase, occasion);
      if (error) expect(error.message).toMatch(/^cannot read/);
      else expect(inZone(at, occasion.timeZone)).toContain(`${date}T${time ?? '23:59:59.999'}`);
    }));

  test('a word that means nothing to the rules spoils any phrase, wherever it stands', () => {
    const good = one(
      'by next friday at 3 pm',
      'in 2 business days',
      'end of the month',
      '5 may 2070',
    );
    return holdsFor(
      200,
      good,
      one('not', 'maybe', 'or', 'every'),
      fc.nat(),
      occasions,
      (phrase, stray, place, occasion) => {
        expect(resolveDue(phrase, occasion)).toHaveProperty('at');
        const words = phrase.split(' ');
        const spoilt = words.toSpliced(place % (words.length + 1), 0, stray).join(' ');
        expect(resolveDue(spoilt, occasion)).toHaveProperty('error');
      },
    );
  });

  test('a date as Intl spells it reads back as that date, which ends when the day does', () => {
    const spellings = one('full', 'long', 'medium', 'short');
    return holdsFor(
      300,
      instants,
      occasions,
      one('en-US', 'en-GB'),
      spellings,
      (at, occasion, locale, dateStyle) => {
        const { timeZone } = occasion;
        const phrase = new Date(at).toLocaleDateString(locale, { dateStyle, timeZone });
        const due = resolveDue(phrase, { ...occasion, locale });
        expect(due.date, phrase).toBe(localDate(at, timeZone));
        expect(localDate(due.at, timeZone)).toBe(due.date);
        expect(localDate(due.at + 1, timeZone)).not.toBe(due.date);
      },
    );
  });

  test('business days agree with counting them one by one', () =>
    holdsFor(200, instants, fc.integer({ min: 1, max: 40 }), (now, count) => {
      let at = now;
      for (let left = count; left > 0; left -= Number(new Date(at).getUTCDay() % 6 > 0))
        at += DAY_MS;
      const { date } = resolveDue(`in ${count} business days`, { now, timeZone: 'UTC' });
      expect(date).toBe(localDate(at, 'UTC'));
    }));

  test('an instant written in any zone reads back as itself', () =>
    holdsFor(200, instants, zones, (at, timeZone) => {
      expect(parseInstant(inZone(at, timeZone))).toEqual({ at });
    }));
});

describe('rules', () => {
  test('stepping from any instant finds what listing finds, in order, across clock changes', () => {
    const changes = one(
      ['Europe/Berlin', '2027-03-28T01:00Z'],
      ['Europe/Berlin', '2027-10-31T01:00Z'],
      ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
      ['America/Havana', '2027-03-14T05:00Z'],
    );
    const minutes = (max) => fc.integer({ min: 10, max });
    return holdsFor(
      100,
      changes,
      minutes(90),
      minutes(180),
      minutes(240),
      ([timeZone, change], interval, early, late) => {
        const first = Date.parse(change) - early * MINUTE_MS;
        const schedule = parseSchedule({
          rule: `FREQ=MINUTELY;INTERVAL=${interval}`,
          first,
          timeZone,
        });
        const listed = occurrencesBetween(schedule, 0, first + 7 * HOUR_MS);
        expect(listed).toEqual([...new Set(listed)].sort((a, b) => a - b));

        const after = first + late * MINUTE_MS;
        expect(occurrenceAfter(schedule, after)).toBe(listed.find((at) => at > after));
      },
    );
  });

  test('a rule gives the occurrences that rrule-temporal gives', () => {
    const some = (...parts) => one('', ...parts);
    const days = some('BYDAY=SU,WE', 'BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1,1', 'BYMONTH=2,12');
    const ofMonth = one('BYDAY=2MO,-1FR', 'BYMONTHDAY=-1,15', 'BYMONTHDAY=31;BYMONTH=3,4');
    const skipping = one(...['FORWARD', 'BACKWARD'].map((way) => `RSCALE=GREGORIAN;SKIP=${way}`));
    const ofYear = one('BYYEARDAY=60,-1', 'BYWEEKNO=2,20;BYDAY=SU', 'BYDAY=20MO');
    const rules = fc.tuple(
      fc.oneof(
        fc.tuple(one('FREQ=YEARLY'), fc.oneof(days, ofMonth, ofYear, skipping)),
        fc.tuple(one('FREQ=MONTHLY'), fc.oneof(days, ofMonth, skipping)),
        fc.tuple(one('FREQ=WEEKLY', 'FREQ=DAILY', 'FREQ=HOURLY'), days),
      ),
      some('INTERVAL=5'),
      some('BYMINUTE=0,30'),
      some('WKST=SU'),
    );
    const starts = fc
      .tuple(fc.integer({ min: 2027, max: 2032 }), one(1, 2, 6, 9), one(12, 29, 30, 31))
      .map(([year, month, day]) => Date.UTC(year, month, day, 9, 15));
    return holdsFor(100, rules, starts, (parts, first) => {
      const rule = [...parts.flat().filter(Boolean), 'COUNT=6'].join(';');
      const library = new RRuleTemporal({
        rruleString: `DTSTART:${compactUtc(first)}\nRRULE:${rule}`,
      });
      expect(
        occurrencesBetween(parseSchedule({ rule, first, timeZone: 'UTC' }), 0, Infinity),
      ).toEqual(library.all().map(({ epochMilliseconds }) => epochMilliseconds));
    });
  });

  test('any text is refused, or is a schedule whose first occurrence can be found', () => {
    const part = one(
      ...['INTERVAL=7', 'INTERVAL=99999', 'COUNT=3', 'COUNT=-1', 'UNTIL=20400101', 'UNTIL=x'],
      ...['BYDAY=-1FR', 'BYDAY=MO,', 'BYMONTH=2', 'BYMONTHDAY=31', 'BYWEEKNO=53', 'BYSETPOS=1'],
      ...['BYYEARDAY=-366', 'BYHOUR=2', 'WKST=SU', '=', ''],
    );
    const rules = fc
      .tuple(one('YEARLY', 'MONTHLY', 'WEEKLY', 'DAILY', 'NEVER'), fc.array(part, { maxLength: 3 }))
      .map(([frequency, parts]) => [`FREQ=${frequency}`, ...parts].join(';'));
    return holdsFor(300, fc.oneof(rules, fc.string()), instants, zones, (rule, first, timeZone) => {
      const schedule = parseSchedule({ rule, first, timeZone });
      if (schedule.error) expect(schedule.error.message).toMatch(/^rule: /);
      else expect(occurrenceAfter(schedule, 0)).toBeGreaterThanOrEqual(first);
    });
  });
});
