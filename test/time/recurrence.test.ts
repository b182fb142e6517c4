import { describe, expect, test } from 'vitest';
import {
  occurrenceAfter,
  occurrencesBetween,
  parseSchedule,
} from '../../actors/time/recurrence.ts';
import { inZone, parseInstant } from '../../actors/time/zone.ts';

const timeZone = 'Europe/Berlin';
const MONDAY = '2027-03-01T09:00+01:00';

const schedule = (rule, first = MONDAY) =>
  parseSchedule({ rule, first: parseInstant(first).at, timeZone });
const times = (rule, first) =>
  occurrencesBetween(schedule(rule, first), 0, Infinity, 20).map((at) =>
    inZone(at, timeZone).replace(/^2027-|:00(?=\+)/g, ''),
  );
const dates = (rule, first) => times(rule, first).map((time) => time.split('T')[0]);

describe('clock changes', () => {
  test('a skipped time moves forward for that day alone', () => {
    expect(times('FREQ=DAILY;COUNT=3', '2027-03-27T02:30+01:00')).toEqual([
      '03-27T02:30+01:00',
      '03-28T03:30+02:00',
      '03-29T02:30+02:00',
    ]);
  });

  test('a moved occurrence keeps its place in order, and is still found just after the skip', () => {
    const [rule, first] = ['FREQ=MINUTELY;INTERVAL=45;COUNT=3', '2027-03-28T01:50+01:00'];
    expect(times(rule, first)).toEqual([
      '03-28T01:50+01:00',
      '03-28T03:20+02:00',
      '03-28T03:35+02:00',
    ]);
    expect(occurrenceAfter(schedule(rule, first), Date.parse('2027-03-28T03:25+02:00'))).toBe(
      Date.parse('2027-03-28T03:35+02:00'),
    );
  });

  test('two occurrences that land on one instant fire once', () => {
    expect(times('FREQ=HOURLY;COUNT=4', '2027-03-28T01:00+01:00')).toEqual([
      '03-28T01:00+01:00',
      '03-28T03:00+02:00',
      '03-28T04:00+02:00',
    ]);
  });

  test('a repeated hour fires once', () => {
    expect(times('FREQ=HOURLY;COUNT=3', '2027-10-31T01:30+02:00')).toEqual([
      '10-31T01:30+02:00',
      '10-31T02:30+02:00',
      '10-31T03:30+01:00',
    ]);
  });

  test('a start in the second of the repeated hours is kept', () => {
    expect(times('FREQ=DAILY;COUNT=2', '2027-10-31T02:30+01:00')).toEqual([
      '10-31T02:30+01:00',
      '11-01T02:30+01:00',
    ]);
  });
});

describe('rules', () => {
  test.each([
    [' rrule:freq=weekly; byday=fr, fr; count=2;\r\n', ['03-05', '03-12']],
    ['FREQ=MONTHLY;BYDAY=+2TU;COUNT=2', ['03-09', '04-13']],
    ['FREQ=MONTHLY;BYMONTHDAY=31;COUNT=2', ['03-31', '05-31']],
    ['FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=2', ['03-31', '04-30']],
    ['FREQ=DAILY;UNTIL=20270302', ['03-01', '03-02']],
    ['FREQ=DAILY;UNTIL=20270302T080000Z', ['03-01', '03-02']],
    ['FREQ=DAILY;UNTIL=20270302T080000', ['03-01']],
    ['FREQ=WEEKLY;BYDAY=MO;BYYEARDAY=-1;COUNT=2', ['2029-12-31', '2035-12-31']],
    ['FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO;BYHOUR=9;COUNT=1', ['2044-02-29']],
    ['FREQ=MONTHLY;BYMONTHDAY=31;RSCALE=GREGORIAN;SKIP=BACKWARD;COUNT=2', ['03-31', '04-30']],
    ['FREQ=MONTHLY;BYMONTHDAY=31;RSCALE=GREGORIAN;SKIP=FORWARD;COUNT=2', ['03-01', '03-31']],
    [
      'FREQ=MONTHLY;BYMONTHDAY=-31;RSCALE=GREGORIAN;SKIP=BACKWARD;COUNT=3',
      ['03-01', '03-31', '05-01'],
    ],
    [
      'FREQ=MONTHLY;BYMONTHDAY=-31;RSCALE=GREGORIAN;SKIP=FORWARD;COUNT=3',
      ['03-01', '04-01', '05-01'],
    ],
    ['FREQ=YEARLY;BYWEEKNO=11;COUNT=2', ['03-15', '2028-03-13']],
  ])('%j gives %j', (rule, expected) => {
    expect(dates(rule)).toEqual(expected);
  });

  test('a numbered week that spans New Year counts its interval from its own year', () => {
    const rule = 'FREQ=YEARLY;INTERVAL=2;BYWEEKNO=1;BYDAY=MO;COUNT=2';
    expect(dates(rule, '2029-12-31T09:00+01:00')).toEqual(['2029-12-31', '2031-12-29']);
  });

  test('a long rule is followed to its last occurrence, also from storage, and then runs out', () => {
    const stored = JSON.parse(JSON.stringify(schedule('FREQ=DAILY;COUNT=10000')));
    const last = Date.parse('2054-07-16T09:00+02:00');
    expect(occurrenceAfter(stored, last - 1)).toBe(last);
    expect(occurrenceAfter(stored, last)).toBeUndefined();
  });

  test.each([
    ['every Friday', /no part of/],
    ['BYDAY=FR', /FREQ is missing/],
    ['FREQ=DAILY;BYDYA=FR', /BYDYA/],
    ['FREQ=DAILY;FREQ=WEEKLY', /twice/],
    ['FREQ=DAILY;INTERVAL=0', /INTERVAL takes/],
    ['FREQ=DAILY;BYHOUR=24', /BYHOUR takes 0 to 23/],
    ['FREQ=WEEKLY;BYDAY=1FR', /numbered BYDAY/],
    ['FREQ=DAILY;COUNT=2;UNTIL=20280101', /not both/],
    ['DTSTART:20270301T090000Z\nRRULE:FREQ=DAILY', /leave DTSTART out/],
    ['FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30', /never occurs/],
    ['FREQ=HOURLY;INTERVAL=2;BYHOUR=10', /never occurs/],
    ['FREQ=DAILY;UNTIL=20200101', /before UNTIL/],
    ['FREQ=SECONDLY', /within a minute/],
    ['FREQ=DAILY;COUNT=999999999', /COUNT takes/],
    ['FREQ=WEEKLY;BYDAY=MO;BYSETPOS=2', /never occurs/],
  ])('%j is refused with its cause', (rule, cause) => {
    expect(schedule(rule).error.message).toMatch(cause);
  });

  test('an instant needs an offset, and any offset names the same one', () => {
    expect(parseInstant('2027-03-01T09:00').error.message).toMatch(/no offset.*\+01:00/);
    expect(parseInstant('2027-03-01 03:00:00-0500')).toEqual({ at: Date.parse(MONDAY) });
  });
});
