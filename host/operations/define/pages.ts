/** Lists, a page at a time. */

import { z } from 'zod';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { flatMapped, type Sliced } from '../../../actors/kernel/slices.ts';
import type { Range } from '../../../actors/kernel/tables.ts';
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

export const ordinalPageFields = { ...pageFields, after: cursorOf(/^\d{1,15}$/) };

/** Takes one row more than `limit`, to know whether there is another page. */
export function pageOf<Row, T = Row>(
  rows: Row[],
  limit: number,
  cursor: (row: Row) => string,
  item: (row: Row) => T = (row) => row as Row & T,
): Page<T> {
  const shown = rows.slice(0, limit);
  const last = shown.at(-1);
  return { items: shown.map(item), next: last && rows.length > limit ? cursor(last) : null };
}

/** Makes a page's rows into items, where each takes some reading. */
export function* described<Row, T>(
  { items, next }: Page<Row>,
  item: (row: Row) => T,
): Sliced<Page<T>> {
  return { items: yield* flatMapped(items, (row) => [item(row)]), next };
}

/** `pageOf` for rows in order of their ordinals. */
export function pageByOrdinal<Row extends { ordinal: number }, T = Row>(
  rows: Row[],
  limit: number,
  item?: (row: Row) => T,
): Page<T> {
  return pageOf(rows, limit, ({ ordinal }) => String(ordinal), item);
}

/** The range of a table that holds such a page, and one row more. */
export function rangeOf({ limit, after }: { limit: number; after?: string }): Range {
  return { after: Number(after ?? 0), limit: limit + 1 };
}
