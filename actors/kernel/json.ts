import { z } from 'zod';
import { LIMITS } from './limits.ts';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

const isContainer = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !ArrayBuffer.isView(value);

/** Walks level by level, so that hostile nesting cannot overflow the stack. */
export function isTooDeep(value: unknown): boolean {
  let level = new Set(isContainer(value) ? [value] : []);
  for (let depth = 0; depth <= LIMITS.jsonDepth; depth++) {
    if (level.size === 0) return false;
    const next = new Set<object>();
    for (const container of level)
      for (const item of Object.values(container)) if (isContainer(item)) next.add(item);
    level = next;
  }
  return true;
}

function isJson(value: unknown): value is Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
  if (typeof value === 'number') return Number.isFinite(value);
  if (Array.isArray(value)) return value.every(isJson);
  if (typeof value !== 'object') return false;

  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) return false;
  return Object.values(value).every((field) => field === undefined || isJson(field));
}

/** Any JSON value within the depth limit. */
export const jsonSchema = z.unknown().refine((value) => !isTooDeep(value) && isJson(value), {
  error: `must be plain JSON, nested at most ${LIMITS.jsonDepth} deep`,
}) as z.ZodType<Json, Json>;

/** The same text for equal values, whatever the order of their keys, before or after they are stored. */
export function canonical(value: Json): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;

  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, field]) => `${JSON.stringify(key)}:${canonical(field)}`);
  return `{${fields.join(',')}}`;
}

/** Whether this is a JSON number with more digits than JavaScript can hold. */
export function isLongNumber(text: string): boolean {
  if (!/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return false;
  if (!text.includes('.')) return !Number.isSafeInteger(Number(text));
  return (/[1-9](\d*[1-9])?/.exec(text.replace('.', ''))?.[0].length ?? 0) > 17;
}

/** Follows an RFC 6901 pointer. Gives `undefined` where it leads nowhere. */
export function atPointer(root: Json, pointer: string): Json | undefined {
  let value: Json | undefined = root;
  for (const token of pointer.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    if (Array.isArray(value) && key === 'length') return undefined;
    value = (value as Record<string, Json>)[key];
  }
  return value;
}

export function differs(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) !== JSON.stringify(b);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Gives `undefined` for text that is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
