/** The fields that pick how something repeats, to and from its RFC 5545 rule. */

import type { VNode } from 'preact';
import { useQuery } from '../../data/query.ts';
import { type Field, listIn, type Values } from '../../ui/fields.tsx';
import type { Options } from '../../ui/filters.tsx';

const UNITS = {
  HOURLY: 'hours',
  DAILY: 'days',
  WEEKLY: 'weeks',
  MONTHLY: 'months',
  YEARLY: 'years',
};

const FREQUENCIES: Options = [
  ['HOURLY', 'Hourly'],
  ['DAILY', 'Daily'],
  ['WEEKLY', 'Weekly'],
  ['MONTHLY', 'Monthly'],
  ['YEARLY', 'Yearly'],
  ['rule', 'By a calendar rule'],
];

const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'].map(
  (day): Options[number] => [day.slice(0, 2).toUpperCase(), day],
);

const PLACES = { 1: 'first', 2: 'second', 3: 'third', 4: 'fourth', '-1': 'last' };

/** Each is its own part of a rule. */
const MONTH_DAYS: Options = [
  ['', 'The same date, in every month that has it'],
  ['BYMONTHDAY=-1', 'The last day'],
  ['BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1', 'The first weekday'],
  ['BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1', 'The last weekday'],
  ...Object.entries(PLACES).flatMap(([place, nth]) =>
    DAYS.map(([code, day]): Options[number] => [`BYDAY=${place}${code}`, `The ${nth} ${day}`]),
  ),
];

/** From the values of `repeatFields`. */
export function ruleIn(values: Values): string | undefined {
  const { repeats, rrule, weekdays, monthDay, times, until } = values;
  if (!repeats || repeats === 'rule') return rrule;
  const interval = Number(values[`every${repeats}`] ?? 1);
  const days = DAYS.map(([code]) => code).filter((code) => listIn(weekdays).includes(code));
  return [
    `FREQ=${repeats}`,
    interval !== 1 && `INTERVAL=${interval}`,
    times && `COUNT=${Number(times)}`,
    until && `UNTIL=${until.replaceAll('-', '')}`,
    days.length > 0 && `BYDAY=${days}`,
    monthDay,
  ]
    .filter(Boolean)
    .join(';');
}

/** A rule that the picker cannot say exactly is shown as it is written. */
export function pickedFor(rule: string): Values {
  const parts: Values = Object.fromEntries(rule.split(';').map((part) => part.split('=')));
  const { FREQ = '', INTERVAL, COUNT, UNTIL, BYDAY } = parts;
  const until = /^(\d{4})(\d\d)(\d\d)$/
    .exec(UNTIL ?? '')
    ?.slice(1)
    .join('-');
  const picked = {
    repeats: FREQ,
    [`every${FREQ}`]: INTERVAL,
    weekdays: FREQ === 'WEEKLY' ? BYDAY : undefined,
    monthDay: MONTH_DAYS.find(([part]) => FREQ === 'MONTHLY' && rule.endsWith(`;${part}`))?.[0],
    ends: (COUNT && 'times') || (until && 'until'),
    times: COUNT,
    until,
  };
  return FREQ in UNITS && ruleIn(picked) === rule ? picked : { repeats: 'rule', rrule: rule };
}

/** With `rule`, they start from it, and cannot be set to no repeat. */
export function repeatFields(rule?: string): Field[] {
  const initial = rule ? pickedFor(rule) : {};
  const isPicked = ({ repeats = '' }: Values): boolean => repeats in UNITS;
  const is = (wanted: string) => (values: Values) => values.repeats === wanted;
  const endsBy = (how: string) => (values: Values) => isPicked(values) && values.ends === how;
  const amount = { type: 'number', most: 10_000, required: true } as const;

  const fields: Field[] = [
    {
      name: 'repeats',
      paths: ['rrule'],
      label: 'Repeats',
      isShort: true,
      options: rule ? FREQUENCIES : [['', 'Never'], ...FREQUENCIES],
    },
    ...Object.entries(UNITS).map(([frequency, unit]) => ({
      ...amount,
      name: `every${frequency}`,
      label: `Every how many ${unit}?`,
      initial: '1',
      when: is(frequency),
    })),
    {
      name: 'weekdays',
      label: 'On',
      type: 'ticks',
      options: DAYS.map(([code, day]) => [code, day.slice(0, 3)]),
      hint: 'If none is ticked, the day that it starts on.',
      when: is('WEEKLY'),
    },
    { name: 'monthDay', label: 'On', options: MONTH_DAYS, when: is('MONTHLY') },
    {
      name: 'ends',
      label: 'Ends',
      isShort: true,
      options: [
        ['', 'Never'],
        ['times', 'After a number of times'],
        ['until', 'On a date'],
      ],
      when: isPicked,
    },
    { ...amount, name: 'times', label: 'Times in all', when: endsBy('times') },
    {
      name: 'until',
      label: 'Last day',
      type: 'date',
      isShort: true,
      required: true,
      when: endsBy('until'),
    },
    {
      name: 'rrule',
      label: 'Rule',
      required: true,
      hint: 'As calendars write it (RFC 5545), such as FREQ=YEARLY;BYMONTH=3,9.',
      when: is('rule'),
    },
  ];
  return fields.map((field) => ({ ...field, initial: initial[field.name] ?? field.initial }));
}

/** The library words any place from the end as "last", and leaves RSCALE as it is written. */
const BEYOND_WORDS = /-(?!1(?!\d))|RSCALE/;

const NTH_WEEKDAY = /on Monday, Tuesday, Wednesday, Thursday and Friday(.*) on the (\w+) instance/;

interface RepeatProps {
  rule: string;
  /** Any of its occurrences. */
  due: { date: string; time: string | null; timeZone: string } | null;
}

export function Repeat({ rule, due }: RepeatProps): VNode {
  const { data: text } = useQuery(async () => {
    if (!due?.time || BEYOND_WORDS.test(rule)) return undefined;
    // It is large, and few pages need it.
    const { toText } = await import('rrule-temporal/totext');
    const start = `${due.date}T${due.time}:00`.replace(/[-:]/g, '');
    // The host reads a last day, or a last time with no zone, on the duty's own clock.
    const local = rule.replace(/UNTIL=(\d{8})(T\d{6})?(?=;|$)/, 'UNTIL=$1T235959Z');
    const said = toText(`DTSTART:${start}Z\nRRULE:${local}`, 'en', { excludeTzAbbreviation: true });
    return said.replace(NTH_WEEKDAY, 'on the $2 weekday$1');
  }, [rule, due]);
  return text ? <span title={rule}>E{text.slice(1)}</span> : <code>{rule}</code>;
}
