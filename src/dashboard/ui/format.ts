/** Numbers, times and codes as people read them. */

import { labelOf } from './labels.ts';

const whole = new Intl.NumberFormat();
const compact = new Intl.NumberFormat(undefined, { notation: 'compact', maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const dated = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeZone: 'UTC' });
const hourly = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
});

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export const number = (value: number): string => whole.format(value);
export const roughly = (value: number): string => compact.format(value);
export const dateTime = (at: string): string => dated.format(new Date(at));
export const hourOf = (at: string): string => hourly.format(new Date(at));

/** A date such as 2027-03-01, which is the same day wherever it is read. */
export const day = (date: string): string => calendar.format(new Date(date));

/** With no sign, as prices are in whatever currency the operator gave them. */
export function money(value: number): string {
  const maximumFractionDigits = value < 1 ? 4 : 2;
  return value.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits });
}

export function count(amount: number, noun: string): string {
  return `${number(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function fromNow(at: string): string {
  const ms = Date.parse(at) - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  return unit ? relative.format(Math.round(ms / unit[1]), unit[0]) : 'just now';
}

/** `in_progress` as "In progress". */
export function spelled(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replace(/[_.]/g, ' ');
}

/** What one of the host's codes is called. */
export function words(code: string): string {
  return labelOf(code) ?? spelled(code);
}

export function inSentence(code: string): string {
  return words(code).replace(/^./, (first) => first.toLowerCase());
}

export function json(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

const NAMED_MEMBERS = 10;

/** Who can read a conversation. */
export function audienceOf(audience: string[]): string {
  if (audience.includes('*')) return 'everyone';
  const people = audience
    .filter((one) => !one.endsWith(':readers'))
    .map((one) => (one.endsWith(':visitor') ? 'a visitor' : one));
  const names = people.slice(0, NAMED_MEMBERS);
  if (people.length > names.length) names.push(count(people.length - names.length, 'other'));
  if (people.length < audience.length) names.push('all who can read that chat');
  return audience.length === 1 ? `${names[0]} only` : new Intl.ListFormat('en').format(names);
}
