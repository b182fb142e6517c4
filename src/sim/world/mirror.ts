/**
 * The tables as the committed changes say they should be, kept apart from SQLite and from the
 * host's caches. It moves one step at a time, so invariants also see the states inside a batch.
 */

import {
  type AllTables,
  type Change,
  SHAPES,
  type TableName,
} from '../../../host/record/tables.ts';

type Row = Record<string, unknown>;

class Table {
  readonly #key: string[];
  readonly #rows: Set<Row> = new Set();
  /** By column and then by value. A column is indexed from the first time that it leads a filter. */
  readonly #indexes: Map<string, Map<unknown, Set<Row>>> = new Map();

  constructor(key: string[]) {
    this.#key = key;
  }

  #bucket(column: string, value: unknown): Set<Row> {
    let index = this.#indexes.get(column);
    if (!index) {
      index = new Map();
      this.#indexes.set(column, index);
      for (const row of this.#rows) this.#bucket(column, row[column]).add(row);
    }
    const bucket = index.get(value ?? null) ?? new Set();
    index.set(value ?? null, bucket);
    return bucket;
  }

  find(where: Row): Row[] {
    const columns = Object.keys(where);
    let rows = this.#rows;
    for (const column of columns) {
      const bucket = this.#bucket(column, where[column]);
      if (bucket.size <= rows.size) rows = bucket;
    }
    const fits = (row: Row): boolean =>
      columns.every((column) => (row[column] ?? null) === (where[column] ?? null));
    return [...rows].filter(fits);
  }

  put(fields: Row): void {
    const where = Object.fromEntries(this.#key.map((column) => [column, fields[column]]));
    const [known] = this.#key.length > 0 ? this.find(where) : [];
    if (known) {
      this.patch(known, fields);
      return;
    }
    const row = { ...fields };
    this.#rows.add(row);
    for (const column of this.#indexes.keys()) this.#bucket(column, row[column]).add(row);
  }

  patch(row: Row, fields: Row): void {
    for (const column of this.#indexes.keys()) {
      if (!(column in fields) || fields[column] === row[column]) continue;
      this.#bucket(column, row[column]).delete(row);
      this.#bucket(column, fields[column]).add(row);
    }
    Object.assign(row, fields);
  }

  remove(row: Row): void {
    this.#rows.delete(row);
    for (const column of this.#indexes.keys()) this.#bucket(column, row[column]).delete(row);
  }
}

export class Mirror {
  readonly #tables: Map<TableName, Table> = new Map();

  #table(name: TableName): Table {
    const table = this.#tables.get(name) ?? new Table(SHAPES[name].key);
    this.#tables.set(name, table);
    return table;
  }

  apply(change: Change): void {
    const table = this.#table(change.table);
    if (change.op === 'put') {
      table.put(change.row);
      return;
    }
    for (const row of table.find(change.where)) {
      if (change.op === 'patch') table.patch(row, change.fields);
      else table.remove(row);
    }
  }

  /** In the order that they came to fit the filter. The rows are live: do not change them. */
  find<N extends TableName>(table: N, where: Partial<AllTables[N]> = {}): AllTables[N][] {
    return this.#table(table).find(where) as unknown as AllTables[N][];
  }

  get<N extends TableName>(table: N, where: Partial<AllTables[N]>): AllTables[N] | undefined {
    return this.find(table, where)[0];
  }
}
