/**
 * Work that grows with the record is a generator, which yields wherever it may be left for a while.
 * The host runs it a slice at a time: `inSlices` if it only reads, and `inSteps` if it writes.
 */

import type { Range, Reads, Rows } from './tables.ts';

export type Sliced<T = void> = Generator<void, T, void>;

/** A row may hold a megabyte. */
export const ROWS_PER_PAGE = 8;

/** For a part that nothing may come between. */
export function atOnce<T>(work: Sliced<T>): T {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
  }
}

/** Reads each page only when it is asked for. `order` is the column that the rows are ordered by. */
export function* paged<Row>(
  read: (range: Range) => Row[],
  order: keyof Row,
  range: Range = {},
): Generator<Row[]> {
  for (let rest = { ...range, limit: ROWS_PER_PAGE }; ; ) {
    const rows = read(rest);
    const last = rows[ROWS_PER_PAGE - 1]?.[order];
    yield rows;
    if (last === undefined) return;
    rest = { ...rest, [range.newestFirst ? 'before' : 'after']: last };
  }
}

/** After a pause, a row may have changed since its page was read. */
export function* rowsOf<N extends keyof Rows>(
  reads: Reads,
  table: N,
  where: Partial<Rows[N]>,
  order: keyof Rows[N],
  range?: Range,
): Generator<Rows[N]> {
  for (const page of paged((rest) => reads.find(table, where, rest), order, range)) yield* page;
}

/** The first `most` items that `isWanted`. */
export function* collect<T>(
  items: Iterable<T>,
  isWanted: (item: T) => boolean,
  most: number,
): Sliced<T[]> {
  const found: T[] = [];
  for (const item of items) {
    if (isWanted(item) && found.push(item) >= most) break;
    yield;
  }
  return found;
}

export function take<T>(items: Iterable<T>, most: number): Sliced<T[]> {
  return collect(items, () => true, most);
}

export function* flatMapped<T, U>(items: Iterable<T>, map: (item: T) => U[]): Sliced<U[]> {
  const all: U[] = [];
  for (const item of items) {
    for (const one of map(item)) all.push(one);
    yield;
  }
  return all;
}
