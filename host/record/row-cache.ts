/**
 * The rows of one table that were lately read or written by their key, and the keys that have none.
 * It is told of every write once SQLite has taken it, so it answers as SQLite would.
 */

import { Recent } from '../kernel/recent.ts';

/** A row as SQLite holds it, in the order of its columns. */
export type Stored = readonly unknown[];

type Fields = Record<string, unknown>;

const GENERATION_SIZE = 1_024;
/** A row with a longer text is read each time, which bounds the cache's memory. */
const TEXT_CHARACTERS = 4_096;

const isLong = (value: unknown): boolean =>
  typeof value === 'string' && value.length > TEXT_CHARACTERS;

export class RowCache {
  readonly #key: readonly string[];
  readonly #columns: readonly string[];
  readonly #rows: Recent<Stored | null> = new Recent(GENERATION_SIZE);

  constructor(key: readonly string[], columns: readonly string[]) {
    this.#key = key;
    this.#columns = columns;
  }

  /** Nothing, unless the fields hold the whole key and so pick out one row at most. */
  #idOf(fields: Fields): string | undefined {
    let id: string | undefined;
    for (const column of this.#key) {
      const part = fields[column];
      if (typeof part !== 'string') return undefined;
      id = id === undefined ? part : `${id.length} ${id}${part}`;
    }
    return id;
  }

  #keep(id: string, row: Stored | null): void {
    if (isLong(id) || row?.some(isLong)) this.#rows.delete(id);
    else this.#rows.set(id, row);
  }

  /** Only a filter that is the key and nothing else is answered from memory. */
  get(where: Fields, read: () => Stored | undefined): Stored | undefined {
    const id = Object.keys(where).length === this.#key.length ? this.#idOf(where) : undefined;
    if (id === undefined) return read();

    let row = this.#rows.get(id);
    if (row === undefined) {
      row = read() ?? null;
      this.#keep(id, row);
    }
    return row ?? undefined;
  }

  isAbsent(where: Fields): boolean {
    const id = this.#idOf(where);
    return id !== undefined && this.#rows.get(id) === null;
  }

  put(fields: Fields, row: Stored): void {
    const id = this.#idOf(fields);
    if (id === undefined) this.clear();
    else this.#keep(id, row);
  }

  /** `values` begins with those of `columns`. */
  patched(where: Fields, columns: readonly string[], values: readonly unknown[]): void {
    const id = this.#idOf(where);
    if (id === undefined || columns.some((column) => this.#key.includes(column))) {
      this.clear();
      return;
    }

    const row = this.#rows.get(id)?.slice();
    if (!row) return;
    for (const [index, column] of columns.entries())
      row[this.#columns.indexOf(column)] = values[index];
    this.#keep(id, row);
  }

  removed(where: Fields): void {
    const id = this.#idOf(where);
    if (id === undefined) this.clear();
    else this.#keep(id, null);
  }

  clear(): void {
    this.#rows.clear();
  }
}
