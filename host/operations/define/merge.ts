/** How the answers of a cluster's shards make one answer. */

import type { Page } from './route.ts';

export type Order = (a: string, b: string) => number;

export const rising: Order = (a, b) => Number(a > b) - Number(a < b);
export const falling: Order = (a, b) => rising(b, a);

/** For keys made of a time, a name and a number. */
export function newestFirst(separator: string): Order {
  const sortable = (key: string): string => {
    const [at = '', name, ordinal = ''] = key.split(separator);
    return `${at.padStart(15, '0')} ${name} ${ordinal.padStart(15, '0')}`;
  };
  return (a, b) => falling(sortable(a), sortable(b));
}

/** For a list whose cursor is an item's key, so that each shard can be asked for the same page. */
export function mergePages<Field extends string>(field: Field, order: Order) {
  return <Item extends Record<Field, string>>(
    pages: Page<Item>[],
    { limit }: { limit: number },
  ): Page<Item> => {
    // Beyond the first place at which a shard broke off, some items are still unknown.
    const [horizon = null] = pages.flatMap(({ next }) => next ?? []).sort(order);
    const known = pages
      .flatMap(({ items }) => items)
      .filter((item) => horizon === null || order(item[field], horizon) <= 0)
      .sort((a, b) => order(a[field], b[field]));
    const items = known.slice(0, limit);
    return { items, next: known.length > limit ? (items.at(-1)?.[field] ?? null) : horizon };
  };
}
