/**
 * A server may count in 64 bits or more, and JavaScript would round such a number. Inside the host
 * it is a string of its digits, and it becomes a number again where a tool's schema asks for one.
 */

import { randomUUID } from 'node:crypto';
import { isLongNumber } from '../../../actors/kernel/json.ts';
import type { PortableSchema } from '../models/portable-schema.ts';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Node 20 cannot put raw digits into JSON, so they pass through the SDK as marked strings. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');

export function parseExactly(json: string): unknown {
  return JSON.parse(
    json.replace(STRING_OR_NUMBER, (token) => (isLongNumber(token) ? `"${token}"` : token)),
  );
}

export function marked(digits: string): string {
  return MARK + digits;
}

export function unmarked(json: string): string {
  return json.replace(MARKED, '$1');
}

/** Whether the arguments hold an integer that was probably rounded when the model's call was read. */
export function hasRoundedNumber(value: unknown): boolean {
  if (typeof value === 'object' && value !== null)
    return Object.values(value).some(hasRoundedNumber);
  return (
    typeof value === 'number' &&
    Math.abs(value) > Number.MAX_SAFE_INTEGER &&
    Number(value.toPrecision(12)) !== value
  );
}

/** Converts each string of a long number that stands where only a number may. */
export function withNumbers(
  value: unknown,
  schemas: readonly (PortableSchema | true | undefined)[],
  convert: (digits: string) => unknown,
): unknown {
  const choices = schemas.flatMap((one) => (typeof one === 'object' ? (one.anyOf ?? one) : []));
  if (typeof value === 'string') {
    const takes = (kind: string): boolean => choices.some(({ type }) => type === kind);
    const isNumber = (takes('integer') || takes('number')) && !takes('string');
    return isNumber && isLongNumber(value) ? convert(value) : value;
  }
  if (typeof value !== 'object' || value === null) return value;

  const items = choices.map((choice) => choice.items);
  if (Array.isArray(value)) return value.map((item) => withNumbers(item, items, convert));
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => {
      const fields = choices.map((one) => one.properties?.[name] ?? one.additionalProperties);
      return [name, withNumbers(field, fields, convert)];
    }),
  );
}
