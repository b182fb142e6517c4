/**
 * Lists that span agents. Each has one total order, that of its items' `sortKey` as text, and its
 * cursor is the last item's key. So a cursor means the same on any host, and pages can be merged.
 */

import { z } from 'zod';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import type { Sliced } from '../../../actors/kernel/slices.ts';
import type { Core } from '../../engine/core.ts';
import { folded } from '../../record/reports.ts';
import { pageFields, slicedPage } from './pages.ts';
import type { Page } from './route.ts';

export const sortKeyField = {
  sortKey: z.string().describe('Its place in the list. As `after`, it gives the items beyond it'),
};

export function searchField(where: string): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .trim()
    .max(LIMITS.idCharacters)
    .optional()
    .describe(`Part of its ${where}, in any letter case`);
}

export const acrossFields = {
  agent: z.string().optional().describe('Default: every agent'),
  ...pageFields,
};

export function mentions(search: string | undefined, ...texts: unknown[]): boolean {
  return !search || folded(texts.join('\n')).includes(folded(search));
}

export function agentsOf(core: Core, only: string | undefined): string[] {
  return only === undefined ? [...core.agents.keys()] : [core.agent(only).id];
}

interface Keyed {
  sortKey: string;
}

export function keyedPage<Row extends Keyed, T extends object>(
  rows: Row[],
  limit: number,
  item: (row: Row) => T | undefined,
): Sliced<Page<T & Keyed>> {
  return slicedPage(rows, limit, 'sortKey', (row) => {
    const made = item(row);
    return made && { ...made, sortKey: row.sortKey };
  });
}

/** Of rows that come in the list's order, in batches: a page of those that are wanted, and one more. */
export function* leading<Row extends { id: string; agent: string }>(
  core: Core,
  batches: Iterable<Row[]>,
  limit: number,
  isWanted: (row: Row) => boolean = () => true,
): Sliced<(Row & Keyed)[]> {
  const found: (Row & Keyed)[] = [];
  for (const batch of batches) {
    for (const row of batch) {
      if (core.agents.has(row.agent) && isWanted(row)) found.push({ ...row, sortKey: row.id });
      if (found.length > limit) return found;
      yield;
    }
    yield;
  }
  return found;
}

interface Ranking<Row> {
  rowsOf(agent: string): Iterable<Row>;
  keyOf(row: Row): string;
  isWanted(row: Row): boolean;
  isDescending?: boolean;
}

/** The same, of rows that come in any order. It never holds more than that many. */
export function* foremost<Row>(
  agents: string[],
  { limit, after }: { limit: number; after?: string },
  { rowsOf, keyOf, isWanted, isDescending }: Ranking<Row>,
): Sliced<({ row: Row } & Keyed)[]> {
  const precedes = (a: string, b: string): boolean => (isDescending ? a > b : a < b);
  const best: ({ row: Row } & Keyed)[] = [];
  for (const agent of agents) {
    for (const row of rowsOf(agent)) {
      const [sortKey, last] = [keyOf(row), best[limit]];
      const isInRange =
        (!after || precedes(after, sortKey)) && (!last || precedes(sortKey, last.sortKey));
      if (isInRange && isWanted(row)) {
        const place = best.findLastIndex((one) => precedes(one.sortKey, sortKey)) + 1;
        best.splice(place, 0, { row, sortKey });
        best.splice(limit + 1);
      }
      yield;
    }
    yield;
  }
  return best;
}
