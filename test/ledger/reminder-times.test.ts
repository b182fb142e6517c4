import { describe, expect, test } from 'vitest';
import { changeTiming, readTiming } from '../../actors/features/ledger/reminder/timing.ts';
import { occurrencesBetween } from '../../actors/time/recurrence.ts';
import { inZone, LATEST_MS } from '../../actors/time/zone.ts';

/** A Tuesday. */
const now = Date.parse('2030-01-01T10:00+01:00');
const berlin = { now, timeZone: 'Europe/Berlin' };

/** The first four times, in Berlin. */
function times(timing) {
  if (timing.error) return timing.error.message;
  const { due, schedule } = timing;
  const all = schedule ? occurrencesBetween(schedule, due.at - 1, LATEST_MS, 4) : [due.at];
  return all.map((at) => inZone(at, 'Europe/Berlin').slice(5, 16).replace('T', ' ')).join(', ');
}
const read = (when, repeat) => readTiming({ when, repeat }, berlin, now);
const at = (time, days) =>
  days
    .split(' ')
    .map((day) => `${day} ${time}`)
    .join(', ');

test.each([
  ['Friday at 9', '01-04 09:00'],
  ['in 2h', '01-01 12:00'],
  ['in 10 days', '01-11 10:00'],
  ['Friday', '01-04 09:00'],
  ['tomorrow morning', '01-02 09:00'],
  ['this afternoon', '01-01 14:00'],
  ['tomorrow evening', '01-02 18:00'],
  ['tonight', '01-01 21:00'],
  ['tonight at 11', '01-01 23:00'],
  ['2030-02-01T08:00:00Z', '02-01 09:00'],
])('once: %s', (when, expected) => expect(times(read(when, 'none'))).toBe(expected));

test.each([
  ['at 8', 'every weekday', at('08:00', '01-02 01-03 01-04 01-07')],
  ['8', 'Weekdays', at('08:00', '01-02 01-03 01-04 01-07')],
  ['every weekday at 8', undefined, at('08:00', '01-02 01-03 01-04 01-07')],
  ['every weekday at 8', 'Mon-Fri', at('08:00', '01-02 01-03 01-04 01-07')],
  ['tomorrow', 'every weekday at 8am', at('08:00', '01-02 01-03 01-04 01-07')],
  [
    'tomorrow',
    'RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;BYHOUR=8',
    at('08:00', '01-02 01-03 01-04 01-07'),
  ],
  ['6pm', 'daily', at('18:00', '01-01 01-02 01-03 01-04')],
  ['at 8', 'every evening', at('20:00', '01-01 01-02 01-03 01-04')],
  ['today', 'nightly', at('21:00', '01-01 01-02 01-03 01-04')],
  ['9:30', 'every Monday and Thursday', at('09:30', '01-03 01-07 01-10 01-14')],
  ['9am', 'mon-wed-fri', at('09:00', '01-02 01-04 01-07 01-09')],
  ['9am', 'on Tuesdays, Saturdays', at('09:00', '01-05 01-08 01-12 01-15')],
  ['today', 'every Friday afternoon', at('14:00', '01-04 01-11 01-18 01-25')],
  ['9am', 'weekends', at('09:00', '01-05 01-06 01-12 01-13')],
  ['9am', 'every day except Thursday and Sunday', at('09:00', '01-02 01-04 01-05 01-07')],
  ['Friday at 4pm', 'weekly', at('16:00', '01-04 01-11 01-18 01-25')],
  ['Friday at 4pm', 'once a week', at('16:00', '01-04 01-11 01-18 01-25')],
  ['9am', 'every other Monday', at('09:00', '01-07 01-21 02-04 02-18')],
  ['9am', 'every two weeks on Monday', at('09:00', '01-07 01-21 02-04 02-18')],
  ['9am', 'every 3 days', at('09:00', '01-02 01-05 01-08 01-11')],
  ['9am', 'monthly on the 1st and 15th', at('09:00', '01-15 02-01 02-15 03-01')],
  ['9am', 'on the 15th and 30th', at('09:00', '01-15 01-30 02-15 02-28')],
  ['31 January', 'monthly', at('09:00', '01-31 02-28 03-31 04-30')],
  ['9am', 'the last day of every month', at('09:00', '01-31 02-28 03-31 04-30')],
  ['9am', 'the first Monday of the month', at('09:00', '01-07 02-04 03-04 04-01')],
  ['9am', 'last business day of each month', at('09:00', '01-31 02-28 03-29 04-30')],
  ['15 January', 'quarterly', at('09:00', '01-15 04-15 07-15 10-15')],
  ['9am', 'every year on March 5', at('09:00', '03-05 03-05 03-05 03-05')],
  ['9am', 'daily, 2 times', at('09:00', '01-02 01-03')],
  ['tomorrow', 'daily for three days', at('09:00', '01-02 01-03 01-04')],
  ['9am', 'every day until Thursday', at('09:00', '01-02 01-03')],
  ['today', 'daily at 8am and 8pm', '01-01 20:00, 01-02 08:00, 01-02 20:00, 01-03 08:00'],
  ['now', 'every half hour', '01-01 10:30, 01-01 11:00, 01-01 11:30, 01-01 12:00'],
  ['in 1 hour', 'every 2 hours', '01-01 11:00, 01-01 13:00, 01-01 15:00, 01-01 17:00'],
  // The clocks go forward on 31 March in Berlin, and on 10 March in New York.
  ['30 March at 2:30am', 'daily', '03-30 02:30, 03-31 03:30, 04-01 02:30, 04-02 02:30'],
  [
    '9 March at 9am America/New_York',
    'daily',
    '03-09 15:00, 03-10 14:00, 03-11 14:00, 03-12 14:00',
  ],
  ['2030-03-29T08:00:00+01:00', 'daily', at('08:00', '03-29 03-30 03-31 04-01')],
])('repeating: %s, %s', (when, repeat, expected) =>
  expect(times(read(when, repeat))).toBe(expected),
);

test.each([
  ['today', undefined, /^when: .*has passed/],
  ['15h', undefined, /^when: .*Put "at" or "in"/],
  ['soonish', undefined, /^when: cannot read/],
  ['9am', 'twice a week', /^repeat: cannot read/],
  ['9am', '3 times a day', /^repeat: cannot read/],
  ['9am', 'every second Tuesday', /^repeat: cannot read/],
  ['9am', 'every day unless it rains', /^repeat: cannot read/],
  ['9am', 'every hour from 9 to 5', /^repeat: cannot read/],
  ['9am', 'daily at 8:15 and 17:45', /^repeat: set a reminder of its own/],
  ['9am', 'every 0 days', /^repeat: INTERVAL/],
  ['9am', 'every second', /^repeat: /],
  ['9am', 'FREQ=SOMETIMES', /^repeat: FREQ takes/],
  ['9am', 'daily until today', /^repeat: it has no occurrence left/],
])('refused: %s, %s', (when, repeat, problem) =>
  expect(times(read(when, repeat))).toMatch(problem),
);

describe('a change keeps what it does not name', () => {
  test.each([
    [undefined, { when: '10' }, '01-04 10:00'],
    [undefined, { when: 'at 5pm', repeat: 'never' }, '01-04 17:00'],
    [undefined, { when: 'midnight' }, '01-05 00:00'],
    [undefined, { when: 'Saturday' }, '01-05 08:00'],
    [undefined, { when: 'Saturday evening' }, '01-05 18:00'],
    [undefined, { when: 'today at 5pm' }, '01-01 17:00'],
    [undefined, { when: '2h' }, '01-01 12:00'],
    ['weekly', { when: '10am' }, at('10:00', '01-04 01-11 01-18 01-25')],
    ['weekly', { when: 'Saturday' }, at('08:00', '01-05 01-12 01-19 01-26')],
    ['weekly', { repeat: 'weekdays' }, at('08:00', '01-04 01-07 01-08 01-09')],
    ['weekly', { repeat: 'never' }, '01-04 08:00'],
    ['FREQ=DAILY;BYHOUR=8;COUNT=3', { when: '7:30am' }, at('07:30', '01-04 01-05')],
  ])('%s, %o', (repeat, change, expected) => {
    const old = { ...read('Friday at 8', repeat), ended: 1 };
    expect(times(changeTiming(old, change, berlin, now))).toBe(expected);
  });
});
