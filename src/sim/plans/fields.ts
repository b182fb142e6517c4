/** A field of a command is declared once. It is drawn, read from a file and shrunk from that. */

import fc from 'fast-check';
import { z } from 'zod';
import { DAY_MS } from '../../../actors/kernel/limits.ts';
import { parseDuration } from '../../../actors/time/duration.ts';

export interface Field<T> {
  schema: z.ZodType<T>;
  arbitrary: fc.Arbitrary<T>;
  /** What it shrinks to, and what it is when a file leaves it out. */
  simplest: T;
}

export type Fields = Record<string, Field<unknown>>;
export type ValuesOf<F extends Fields> = { [K in keyof F]: F[K]['simplest'] };

/** A value that is listed more than once comes up more often. */
export function oneOf<const T extends string>(simplest: T, ...others: T[]): Field<T> {
  const values = [simplest, ...others];
  return { schema: z.enum([...new Set(values)]), arbitrary: fc.constantFrom(...values), simplest };
}

export function flag(): Field<boolean> {
  return { schema: z.boolean(), arbitrary: fc.boolean(), simplest: false };
}

export function number(simplest: number, ...others: number[]): Field<number> {
  const arbitrary = fc.constantFrom(simplest, ...others);
  return { schema: z.int().min(simplest).max(1_000), arbitrary, simplest };
}

/** Ten years, so that a slip in a file cannot keep a run going for hours. */
const LONGEST_MS = 3_650 * DAY_MS;

export const durationSchema = z
  .string()
  .refine((text) => (parseDuration(text) ?? Infinity) <= LONGEST_MS, {
    error: 'must be a duration of up to ten years, such as "90s", "2h" or "3d"',
  });

export function duration(simplest: string, ...others: string[]): Field<string> {
  return { schema: durationSchema, arbitrary: fc.constantFrom(simplest, ...others), simplest };
}

export const msOf = (text: string): number => parseDuration(text) ?? 0;

export function shapeOf(fields: Fields): Record<string, z.ZodType> {
  return Object.fromEntries(
    Object.entries(fields).map(([name, { schema, simplest }]) => [name, schema.default(simplest)]),
  );
}

export function arbitraryOf<F extends Fields>(fields: F): fc.Arbitrary<ValuesOf<F>> {
  const each = Object.entries(fields).map(([name, { arbitrary }]) => [name, arbitrary]);
  return fc.record(Object.fromEntries(each), { noNullPrototype: true }) as fc.Arbitrary<
    ValuesOf<F>
  >;
}
