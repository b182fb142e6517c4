import type { ComponentChildren, VNode } from 'preact';
import type { Paged } from '../data/query.ts';
import { Listing } from './states.tsx';

export interface Column<T> {
  name: string;
  /** In place of the name. */
  head?: ComponentChildren;
  /** `main` takes the spare width. On a phone it has a line to itself, and the others share one. */
  role?: 'main' | 'pick';
  cell(item: T): ComponentChildren;
}

/** Either tells it from the other rows. */
type Row = { id?: string; sortKey?: string };

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
}

export function Table<T extends Row>({
  label,
  items,
  columns,
}: TableProps<T> & { items: T[] }): VNode {
  return (
    <table class="list" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ name, head, role }) => (
            <th key={name} scope="col" class={role}>
              {head ?? name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <tr key={item.id ?? item.sortKey}>
            {columns.map(({ name, role, cell }) => (
              <td key={name} class={role} data-name={role ? undefined : name}>
                {cell(item)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function PagedTable<T extends Row>(
  props: TableProps<T> & { pages: Paged<{ items: T[] }>; empty: VNode },
): VNode {
  return <Listing {...props}>{(items) => <Table {...props} items={items} />}</Listing>;
}
