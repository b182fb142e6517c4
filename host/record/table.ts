/**
 * Reads and writes one table by equality on its columns.
 *
 * Changes wait in a buffer until the commit, so a row that ten steps touch is written once. A read
 * that the buffer cannot answer has the table's changes written first. A change that SQLite might
 * refuse is written at once, so that it fails in the step that made it.
 */

import type { Database } from 'better-sqlite3';
import type { Range } from '../../actors/kernel/tables.ts';
import {
  type Column,
  columnsOf,
  decode,
  encode,
  fits,
  type Stored,
  TOO_LONG,
  upTo,
} from './columns.ts';
import type { NewIds } from './new-ids.ts';
import { RowBuffer, type Slot } from './row-buffer.ts';
import { TableSql, type Terms } from './table-sql.ts';
import { type Fields, SHAPES, type TableName } from './tables.ts';

/** `fit` says that every value fits its column, so that the buffer can stand in for SQLite. */
type Checked = Terms & { fit: boolean };

/** The columns of a filter or patch. Each list is made once, as a step asks hundreds of times. */
interface ColumnList {
  columns: Column[];
  next: Map<string, ColumnList>;
}

/** JavaScript and SQLite order text alike, unless it has these. */
const SURROGATE = /[\ud800-\udfff]/;

export class Table {
  readonly #columns: Column[];
  readonly #byName: Map<string, Column>;
  readonly #key: Column[];
  readonly #order: Column;
  readonly #noColumns: ColumnList = { columns: [], next: new Map() };
  readonly #sql: TableSql;
  readonly #buffer: RowBuffer;
  /** The new rows of a table that has no key. */
  #appended: Stored[] = [];

  constructor(database: Database, table: TableName, newIds: NewIds) {
    const shape = SHAPES[table];
    const columns = columnsOf(database, table, shape);
    this.#columns = columns;
    this.#byName = new Map(columns.map((column) => [column.name, column]));

    const key = shape.key.map((name) => this.#column(name));
    const groups = (shape.groups ?? []).map((name) => this.#column(name));
    const closedBy = shape.closedBy ? this.#column(shape.closedBy) : undefined;
    this.#key = key;
    this.#order = this.#column(shape.order);
    this.#sql = new TableSql(database, table, { columns, key, order: this.#order });
    this.#buffer = new RowBuffer({ key, groups, closedBy }, newIds);
  }

  #column(name: string): Column {
    const column = this.#byName.get(name);
    if (!column) throw new Error(`There is no column "${name}"`);
    return column;
  }

  /** Gives a new object each time, so that no reader can change what another sees. */
  decode(stored: Stored): Fields {
    const row: Fields = {};
    for (const column of this.#columns) row[column.name] = decode(column, stored[column.index]);
    return row;
  }

  /** In a filter, as in SQL, a field that is undefined equals nothing, not even null. */
  #terms(fields: Fields, isFilter: boolean): Checked {
    const values = Object.values(fields);
    let list = this.#noColumns;
    let index = 0;
    let fit = true;
    for (const name in fields) {
      list = list.next.get(name) ?? this.#longer(list, name);
      const column = list.columns[index] as Column;
      const given = values[index];
      const value = isFilter && given === undefined ? given : encode(column, given);
      values[index++] = value;
      fit &&= fits(column, value);
    }
    return { columns: list.columns, values, fit };
  }

  #longer({ columns, next }: ColumnList, name: string): ColumnList {
    const list = { columns: [...columns, this.#column(name)], next: new Map() };
    next.set(name, list);
    return list;
  }

  #keyOf(part: (column: Column) => unknown): Terms {
    return { columns: this.#key, values: this.#key.map(part) };
  }

  /** The slots of the rows that fit, unless that takes a query. A row is fetched by its key. */
  #select(where: Checked): readonly Slot[] | undefined {
    if (!where.fit) return undefined;
    this.#buffer.trim();
    const slots = this.#buffer.select(where);
    if (slots || !this.#buffer.hasKey(where)) return slots;

    const key = this.#keyOf((column) => where.values[where.columns.indexOf(column)]);
    this.#buffer.keepRow(key, this.#sql.get(key));
    return this.#buffer.select(where);
  }

  get(where: Fields): Fields | undefined {
    const filter = this.#terms(where, true);
    const slots = this.#select(filter);
    // Among several rows, SQLite's choice of index decides.
    if (slots && slots.length <= 1) return slots[0] && this.decode(slots[0].row as Stored);

    this.flush();
    const row = this.#sql.get(filter);
    if (!row && filter.fit) this.#buffer.keepGroup(filter, []);
    return row && this.decode(row);
  }

  /** The rows as SQLite would give them. Nothing, where only SQLite can tell. */
  #within(
    slots: readonly Slot[],
    { after, before, limit = -1, newestFirst }: Range,
  ): Stored[] | undefined {
    const { index, type } = this.#order;
    if (slots.length === 0) return [];
    if ((after ?? before) !== undefined && type !== 'INTEGER') return undefined;
    if (typeof after === 'string' || typeof before === 'string') return undefined;

    let isInOrder = true;
    const rows: Stored[] = [];
    const placeOf = (row: Stored): number => row[index] as number;
    for (const slot of slots) {
      const row = slot.row as Stored;
      const place = placeOf(row);
      if (place === null || (type === 'TEXT' && SURROGATE.test(String(place)))) return undefined;
      if ((after !== undefined && place <= after) || (before !== undefined && place >= before))
        continue;
      isInOrder &&= rows.length === 0 || placeOf(rows.at(-1) as Stored) < place;
      rows.push(row);
    }

    if (!isInOrder) {
      if (new Set(rows.map(placeOf)).size < rows.length) return undefined;
      rows.sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1));
    }
    if (newestFirst) rows.reverse();
    return limit < 0 || rows.length <= limit ? rows : rows.slice(0, limit);
  }

  #query(filter: Checked, range: Range): Stored[] {
    this.flush();
    const rows = this.#sql.find(filter, range);
    const isWhole = (range.after ?? range.before) === undefined && rows.length !== range.limit;
    if (isWhole && filter.fit) this.#buffer.keepGroup(filter, rows);
    return rows;
  }

  find(where: Fields, range: Range): Fields[] {
    const filter = this.#terms(where, true);
    const slots = this.#select(filter);
    const known = slots && this.#within(slots, range);
    if (known?.length === 0) return [];
    if (range.only || range.longest) return this.#parts(filter, range, known);
    return (known ?? this.#query(filter, range)).map((row) => this.decode(row));
  }

  /** The buffer keeps only whole rows, so it may give these but does not take them. */
  #parts(filter: Checked, range: Range, known: Stored[] | undefined): Fields[] {
    const { only, longest } = range;
    // A reader sifts rows by their agent.
    const columns = only ? ['agent', ...only].map((name) => this.#column(name)) : this.#columns;
    if (!known) this.flush();
    const rows =
      known?.map((row) => columns.map((column) => upTo(longest, column, row[column.index]))) ??
      this.#sql.find(filter, range, columns);

    return rows.map((values) => {
      const row: Fields = {};
      let place = 0;
      for (const column of columns) {
        const value = values[place++];
        if (column.kind !== 'json' || value !== TOO_LONG) row[column.name] = decode(column, value);
      }
      return row;
    });
  }

  count(where: Fields): number {
    const filter = this.#terms(where, true);
    // It fetches no row, as a count is how to ask whether a long one exists.
    const slots = filter.fit && this.#buffer.select(filter);
    if (slots) return slots.length;

    this.flush();
    return this.#sql.count(filter);
  }

  /** For a change that the buffer cannot follow. */
  #directly(write: () => number): number {
    this.flush();
    const changed = write();
    if (changed > 0) this.#buffer.clear();
    return changed;
  }

  #buffered(changed: number): number {
    if (this.#sql.hasConstraints) this.flush();
    return changed;
  }

  put(fields: Fields): number {
    const isAppended = this.#key.length === 0;
    let fit = true;
    const row = this.#columns.map((column) => {
      const value = encode(column, fields[column.name]);
      // SQLite numbers the rows of a table that has no key.
      fit &&= fits(column, value) || (isAppended && column === this.#order && value === null);
      return value;
    });
    if (!fit) return this.#directly(() => this.#sql.put(row));

    this.#buffer.trim();
    if (isAppended) this.#appended.push(row);
    else this.#buffer.put(row);
    return this.#buffered(1);
  }

  patch(where: Fields, fields: Fields): number {
    const [filter, terms] = [this.#terms(where, true), this.#terms(fields, false)];
    const keepsKey = !terms.columns.some((column) => this.#key.includes(column));
    const slots = terms.fit && keepsKey ? this.#select(filter) : undefined;
    if (!slots) return this.#directly(() => this.#sql.patch(filter, terms));

    for (const slot of slots) {
      const row = (slot.row as Stored).slice();
      let place = 0;
      for (const { index } of terms.columns) row[index] = terms.values[place++];
      this.#buffer.change(slot, row);
    }
    return this.#buffered(slots.length);
  }

  remove(where: Fields): number {
    const filter = this.#terms(where, true);
    const slots = this.#select(filter);
    if (!slots) return this.#directly(() => this.#sql.remove(filter));

    for (const slot of slots) this.#buffer.change(slot, null);
    return this.#buffered(slots.length);
  }

  /** Sets only the columns that differ, since SQLite rewrites each index that a statement names. */
  readonly #write = ({ row, written, named }: Slot): void => {
    if (row && !written) {
      this.#sql.put(row);
      return;
    }

    const key = this.#keyOf(({ index }) => named?.[index]);
    if (!row || !written) {
      this.#sql.remove(key);
      return;
    }
    const columns = this.#columns.filter(({ index }) => row[index] !== written[index]);
    if (columns.length > 0)
      this.#sql.patch(key, { columns, values: columns.map(({ index }) => row[index]) });
  };

  /** Writes the rows that have changed. */
  flush(): void {
    this.#buffer.flush(this.#write);
    if (this.#appended.length > 0) for (const row of this.#appended.splice(0)) this.#sql.put(row);
  }

  /** After a rollback, since it may hold rows that were never committed. */
  forget(): void {
    this.#appended = [];
    this.#buffer.clear();
  }
}
