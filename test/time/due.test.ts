import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { describeDue, resolveDue } from '../../actors/time/due.ts';

const WEDNESDAY = '2027-03-03T10:00+01:00';

const resolve = (phrase, { now = WEDNESDAY, ...place } = {}) =>
  resolveDue(phrase, { now: Date.parse(now), timeZone: 'Europe/Berlin', ...place });

function shown(phrase, occasion) {
  const { date, time, error } = resolve(phrase, occasion);
  return error ? 'refused' : [date, time].join(' ').trim();
}

describe('reading a phrase', () => {
  test('every example in the manual gives what the manual says', () => {
    const manual = readFileSync(new URL('../../docs/time.md', import.meta.url), 'utf8');
    const rows = [...manual.matchAll(/^\| (`.+?`) +\| (20[\d :-]+?|refused) +\|/gm)];
    expect(rows.length).toBeGreaterThan(20);
    for (const [, phrases, result] of rows) {
      for (const [, phrase] of phrases.matchAll(/`(.+?)`/g))
        expect(shown(phrase), phrase).toBe(result);
    }
  });

  test.each([
    ['  BY\u00a0Fri. ', '2027-03-05'],
    ['by COB Friday', '2027-03-05'],
    ['tomorrow EOD', '2027-03-04'],
    ['the day after tomorrow', '2027-03-05'],
    ['two Sundays from now', '2027-03-14'],
    ['last Friday', '2027-02-26'],
    ['the 2nd', '2027-04-02'],
    ['the 18th of next month', '2027-04-18'],
    ['last business day of July', '2027-07-30'],
    ['the twenty-second of June', '2027-06-22'],
    ['May third two thousand and forty', '2040-05-03'],
    ['5-Apr-28', '2028-04-05'],
    ['20270701', '2027-07-01'],
    ['in 1 year, 2 months and 3 days', '2028-05-06'],
    ['in an hour and a half', '2027-03-03 11:30'],
    ['in two and a half hours', '2027-03-03 12:30'],
    ['a week on Friday', '2027-03-12'],
    ['Friday week', '2027-03-12'],
    ['Sunday next', '2027-03-14'],
    ['3 days after', '2027-03-06'],
    ['mid-day tomorrow', '2027-03-04 12:00'],
    ['later today at 6pm', '2027-03-03 18:00'],
    ['in two days at 4 p.m.', '2027-03-05 16:00'],
    ['a quarter to seven tomorrow evening', '2027-03-04 18:45'],
    ['tomorrow at eight thirty five pm', '2027-03-04 20:35'],
    ['at 9h', '2027-03-04 09:00'],
    ['at 3:00h', '2027-03-04 03:00'],
    ['at 15h30', '2027-03-03 15:30'],
    ['at 15 hours', '2027-03-03 15:00'],
    ['until 15h', '2027-03-03 15:00'],
    ['by 1700 hours', '2027-03-03 17:00'],
    ['0900h', '2027-03-04 09:00'],
    ['tomorrow 15h', '2027-03-04 15:00'],
    ['Friday 9h30', '2027-03-05 09:30'],
    ['at 15h 10 March', '2027-03-10 15:00'],
    ['15h', '2027-03-04 01:00'],
    ['in 15h', '2027-03-04 01:00'],
    ['for 2h', '2027-03-03 12:00'],
    ['by 15h from now', '2027-03-04 01:00'],
    ['in 1200 hours', '2027-04-22 11:00'],
    ['within the hour', '2027-03-03 11:00'],
    ['15.10.', '2027-10-15'],
    ['28/03/27', '2027-03-28'],
    ['at 17.30', '2027-03-03 17:30'],
    ['2 tonight', '2027-03-04 02:00'],
    ['tomorrow at 12am', '2027-03-04 00:00'],
    ['Friday 5pm at the latest', '2027-03-05 17:00'],
    ['3pm UTC', '2027-03-03 16:00'],
    ['Friday 9am America/New_York', '2027-03-05 15:00'],
    ['Fri, 05 Mar 2027 09:00:00 -0500', '2027-03-05 15:00'],
    ['2027-03-05 09:00:00-10:00', '2027-03-05 20:00'],
    ['2027-03-05 09:00 -0500', '2027-03-05 15:00'],
    ['2027-03-05T09:00Z', '2027-03-05 10:00'],
    ['2027-03-05T09:00+09:00[Asia/Tokyo]', '2027-03-05 01:00'],
  ])('"%s" is %s', (phrase, expected) => {
    expect(shown(phrase)).toBe(expected);
  });

  test.each([
    ['end of week', '2027-03-06T12:00Z', '2027-03-07'],
    ['in 1 business day', '2027-03-06T12:00Z', '2027-03-08'],
    ['next Monday', '2027-03-07T12:00Z', '2027-03-08'],
    ['first Monday of the month', '2027-03-03T12:00Z', '2027-04-05'],
    ['first Monday of the month', '2027-03-01T12:00Z', '2027-03-01'],
    ['start of the month', '2027-03-03T12:00Z', '2027-04-01'],
    ['last business day of the month', '2027-07-31T12:00Z', '2027-08-31'],
    ['the 31st', '2027-04-10T12:00Z', '2027-05-31'],
    ['tonight at 1', '2027-03-03T00:30+01:00', 'refused'],
    ['tonight at 11', '2027-03-03T00:30+01:00', '2027-03-03 23:00'],
    ['Feb 29', '2097-03-01T12:00Z', '2104-02-29'],
  ])('"%s", said at %s, is %s', (phrase, now, expected) => {
    expect(shown(phrase, { now })).toBe(expected);
  });

  test.each([
    ...['', 'soon', 'in a few days', 'next week', 'March', 'every Friday', 'not Friday'],
    ...['after Friday', 'Friday or Monday', 'Friday unless it rains', 'tomorrow 3pm CST'],
    ...['in 2-3 days', 'Friday 9-10am', 'June 3-10', 'in -3 days', 'tomorrow at 25:00'],
    ...['8pm tomorrow morning', 'Feb 30', '2027-13-01', 'in 9999999 years', 'second Sunday'],
    ...['at 2 days', 'at 48h', 'until 9h', 'after 15h', '1.000 seconds', 'in 0 minutes'],
    ...['March 5 1500', '27-03-05', 'on the hour', 'Friday 5', '10-14'],
    ...['2027-03-05 14:00-15:30', 'by 2027-03-05 9:00-10', '2027-03-05T14:00-15:30', '10.15'],
  ])('"%s" is refused, not half read', (phrase) => {
    expect(resolve(phrase).error).toEqual({
      code: 'invalid_input',
      message: expect.stringContaining(`"${phrase}"`),
    });
  });

  test('a date in figures is read by the locale, and without one only if it has one reading', () => {
    expect(resolve('03/04/2027').error.message).toMatch(/ambiguous.*2027-03-04 or 2027-04-03/);
    expect(shown('03/04/2027', { locale: 'en' })).toBe('refused');
    expect(shown('03/04/2027', { locale: 'en-US' })).toBe('2027-03-04');
    expect(shown('03.04.2027', { locale: 'de-DE' })).toBe('2027-04-03');
    expect(shown('28/04/03', { locale: 'ja-JP' })).toBe('2028-04-03');
    expect(['13/04/2027', '04/13/2027'].map((phrase) => shown(phrase))).toEqual([
      '2027-04-13',
      '2027-04-13',
    ]);
  });
});

describe("the person's zone", () => {
  test('today is their day, and it is overdue only when it ends there', () => {
    const now = '2027-03-03T23:30Z';
    expect(resolve('today', { now, timeZone: 'Asia/Tokyo' })).toMatchObject({
      date: '2027-03-04',
      at: Date.parse('2027-03-04T23:59:59.999+09:00'),
    });
    expect(resolve('today', { now, timeZone: 'america/los_angeles' })).toEqual({
      date: '2027-03-03',
      time: null,
      timeZone: 'America/Los_Angeles',
      at: Date.parse('2027-03-03T23:59:59.999-08:00'),
    });
  });

  test('a skipped time moves forward, and a repeated one is the first of the two', () => {
    expect(resolve('March 28 at 2:30am').at).toBe(Date.parse('2027-03-28T03:30+02:00'));
    expect(resolve('2027-10-31 02:30').at).toBe(Date.parse('2027-10-31T02:30+02:00'));
  });

  test('across a clock change a time of day holds, while hours are counted', () => {
    const now = '2027-03-27T09:00+01:00';
    expect(shown('tomorrow at 9', { now })).toBe('2027-03-28 09:00');
    expect(shown('in 24 hours', { now })).toBe('2027-03-28 10:00');
  });

  test.each(['Mars/Olympus', 'CST', ''])('the zone "%s" is refused with an example', (timeZone) => {
    expect(resolve('today', { timeZone }).error.message).toMatch(/time zone.*Europe\/Berlin/);
  });

  test('the echo names the weekday and the zone', () => {
    expect(describeDue(resolve('tomorrow at 3'))).toBe(
      'Thursday 2027-03-04 at 15:00 (Europe/Berlin)',
    );
  });
});
