import type { ComponentChildren, VNode } from 'preact';

export interface Column<T> {
  name: string;
  /** In place of the name. */
  head?: ComponentChildren;
  /** `main` takes the spare width. On a phone it has a line to itself, and the others share one. */
  role?: 'main' | 'pick';
  cell(item: T): ComponentChildren;
}

interface TableProps<T> {
  label: string;
  items: T[];
  columns: Column<T>[];
  keyOf(item: T): string;
}

export function Table<T>({ label, items, columns, keyOf }: TableProps<T>): VNode {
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
          <tr key={keyOf(item)}>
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
