/** Checks the text of an RFC 5545 rule, so that `expansion.ts` can trust it. */

import { type Refusal, refuse } from '../kernel/refusal.ts';
import { headline } from '../kernel/text.ts';
import { readTimestamp } from './zone.ts';

/** A rule's parts by name, in capitals. */
export type Rule = ReadonlyMap<string, string>;

interface Part {
  fits(value: string): boolean;
  wants: string;
}

/** Finding a rule's last occurrence means walking through all of them. */
export const MOST_OCCURRENCES = 10_000;
const RULE_CHARACTERS = 2_000;

export const WEEKDAY_CODES = ['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'];

const oneOf = (...values: string[]): Part => ({
  fits: (value) => values.includes(value),
  wants: `one of ${values.join(', ')}`,
});

/** A range that goes below zero counts from either end, and has no zero. */
const whole = (least: number, most: number): Part => ({
  fits: (value) =>
    /^[+-]?\d+$/.test(value) &&
    Number(value) >= least &&
    Number(value) <= most &&
    (least === 0 || Number(value) !== 0),
  wants: least < 0 ? `1 to ${most}, or -1 to ${least} from the end` : `${least} to ${most}`,
});

const listOf = ({ fits, wants }: Part): Part => ({
  fits: (value) => value.split(',').every(fits),
  wants,
});

const weekday: Part = {
  fits: (value) =>
    WEEKDAY_CODES.includes(value.slice(-2)) &&
    (value.length === 2 || whole(-53, 53).fits(value.slice(0, -2))),
  wants: 'days such as MO,WE, or 1FR for the first Friday',
};

const PARTS = new Map<string, Part>([
  ['FREQ', oneOf('YEARLY', 'MONTHLY', 'WEEKLY', 'DAILY', 'HOURLY', 'MINUTELY', 'SECONDLY')],
  ['INTERVAL', whole(1, 100_000)],
  ['COUNT', whole(1, MOST_OCCURRENCES)],
  [
    'UNTIL',
    {
      fits: (value) => readTimestamp(value) !== undefined,
      wants: 'a date such as 20271231, or a time such as 20271231T170000Z',
    },
  ],
  ['BYMONTH', listOf(whole(1, 12))],
  ['BYWEEKNO', listOf(whole(-53, 53))],
  ['BYYEARDAY', listOf(whole(-366, 366))],
  ['BYMONTHDAY', listOf(whole(-31, 31))],
  ['BYDAY', listOf(weekday)],
  ['BYHOUR', listOf(whole(0, 23))],
  ['BYMINUTE', listOf(whole(0, 59))],
  ['BYSECOND', listOf(whole(0, 59))],
  ['BYSETPOS', listOf(whole(-366, 366))],
  ['WKST', oneOf(...WEEKDAY_CODES)],
  ['RSCALE', oneOf('GREGORIAN')],
  ['SKIP', oneOf('OMIT', 'BACKWARD', 'FORWARD')],
]);

export function badRule(cause: string): Refusal {
  return refuse('invalid_input', `rule: ${cause}. A rule looks like FREQ=WEEKLY;BYDAY=MO,FR.`);
}

function conflictIn(rule: Rule): string | undefined {
  const frequency = rule.get('FREQ');
  if (!frequency) return 'FREQ is missing';
  if (rule.has('COUNT') && rule.has('UNTIL')) return 'give COUNT or UNTIL, not both';
  if (rule.has('SKIP') && !rule.has('RSCALE')) return 'SKIP needs RSCALE=GREGORIAN';
  if (rule.has('BYWEEKNO') && frequency !== 'YEARLY') return 'BYWEEKNO needs FREQ=YEARLY';
  if (/\d/.test(rule.get('BYDAY') ?? '') && frequency !== 'MONTHLY' && frequency !== 'YEARLY')
    return 'a numbered BYDAY needs FREQ=MONTHLY or FREQ=YEARLY';
  return undefined;
}

export function parseRule(text: string): Rule | Refusal {
  if (text.length > RULE_CHARACTERS) return badRule(`it is over ${RULE_CHARACTERS} characters`);
  const spelled = text
    .toUpperCase()
    .replace(/\s*([;,=:])\s*/g, '$1')
    .trim()
    .replace(/^RRULE:/, '');
  if (/\bDTSTART\b/.test(spelled)) return badRule('leave DTSTART out, and give the start apart');

  const rule = new Map<string, string>();
  for (const written of spelled.split(';').filter(Boolean)) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(written) ?? [];
    const part = PARTS.get(name);
    if (!part) return badRule(`"${headline(written, 60)}" is no part of an RFC 5545 rule`);
    if (rule.has(name)) return badRule(`${name} is given twice`);
    if (!part.fits(value))
      return badRule(`${name} takes ${part.wants}, not "${headline(value, 60)}"`);

    const plain = value.split(',').map((item) => item.replace(/^\+/, ''));
    rule.set(name, [...new Set(plain)].join(','));
  }
  const conflict = conflictIn(rule);
  return conflict ? badRule(conflict) : rule;
}

export function ruleText(rule: Rule): string {
  return [...PARTS.keys()]
    .filter((name) => rule.has(name))
    .map((name) => `${name}=${rule.get(name)}`)
    .join(';');
}
