/** Lists, a page at a time. */

import { z } from 'zod';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { flatMapped, type Sliced } from '../../../actors/kernel/slices.ts';
import type { Page } from './route.ts';

export function pageSchema<T>(item: z.ZodType<T>): z.ZodType<Page<T>> {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe('Pass it as `after` for the next page. Null on the last'),
  });
}

export const pageFields = {
  limit: z.int().min(1).max(LIMITS.pageItems).default(100),
  after: z.string().max(1_024).optional(),
};

/** The `after` of a list whose cursors have this form. */
export function cursorOf(form: RegExp): z.ZodOptional<z.ZodString> {
  return z.string().regex(form, { error: 'must be the "next" of an earlier page' }).optional();
}

export const ordinalPageFields = {
  ...pageFields,
  after: cursorOf(/^\d{1,15}$/)
    .unwrap()
    .transform(Number)
    .optional(),
};

/** Takes one row more than `limit`, to know whether there is another page. `cursor` is the field that orders them. */
export function pageOf<Row, T = Row>(
  rows: Row[],
  limit: number,
  cursor: keyof Row,
  item: (row: Row) => T = (row) => row as Row & T,
): Page<T> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(item), next: last ? String(last[cursor]) : null };
}

/** The same where each item takes some reading. `item` gives nothing for a row that has gone during a pause. */
export function* slicedPage<Row, T>(
  rows: Row[],
  limit: number,
  cursor: keyof Row,
  item: (row: Row) => T | undefined,
): Sliced<Page<T>> {
  const { items, next } = pageOf(rows, limit, cursor);
  return {
    items: yield* flatMapped(items, (row) => [item(row)].filter((one) => one !== undefined)),
    next,
  };
}
