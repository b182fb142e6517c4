/** Reads and writes one table by equality on its columns. */

import type { Database, Statement } from 'better-sqlite3';
import type { Range } from '../../actors/kernel/tables.ts';
import { RowCache, type Stored } from './row-cache.ts';
import type { Shape } from './schema/shape.ts';
import { SHAPES, type TableName } from './tables.ts';

type Fields = Record<string, unknown>;

interface Column {
  name: string;
  kind: 'plain' | 'json' | 'flag';
  /** The clauses that name it. */
  sql: Record<'equals' | 'isNull' | 'set' | 'above' | 'below' | 'ascending' | 'descending', string>;
}

function columnOf({ json, flags }: Shape, name: string): Column {
  return {
    name,
    kind: json?.includes(name) ? 'json' : flags?.includes(name) ? 'flag' : 'plain',
    sql: {
      equals: `AND "${name}" = ?`,
      // A literal IS NULL is what lets SQLite use the partial indexes on open rows.
      isNull: `AND "${name}" IS NULL`,
      set: `"${name}" = ?`,
      above: `AND "${name}" > ?`,
      below: `AND "${name}" < ?`,
      // A bare bound LIMIT makes SQLite compile the statement again on every run; the sum does not.
      ascending: `ORDER BY "${name}" ASC LIMIT ? + 0`,
      descending: `ORDER BY "${name}" DESC LIMIT ? + 0`,
    },
  };
}

function encode({ kind }: Column, value: unknown): unknown {
  if (value === null || value === undefined) return null;
  if (kind === 'json') return JSON.stringify(value);
  return kind === 'flag' ? Number(value) : value;
}

function decode({ kind }: Column, value: unknown): unknown {
  if (kind === 'plain') return value;
  return kind === 'flag' ? value === 1 : value && JSON.parse(value as string);
}

/**
 * A statement, reached clause by clause. Each is spelled out and compiled once, as putting its text
 * together on every use would cost about as much as running it. Clauses and column names come from
 * the host's own code. Only values come from outside, and they are bound.
 */
class Sql {
  readonly #database: Database;
  readonly #text: string;
  readonly #next: Map<string, Sql> = new Map();
  #statement: Statement | undefined;

  constructor(database: Database, text: string) {
    this.#database = database;
    this.#text = text;
  }

  with(clause: string): Sql {
    let next = this.#next.get(clause);
    if (!next) {
      next = new Sql(this.#database, `${this.#text} ${clause}`);
      this.#next.set(clause, next);
    }
    return next;
  }

  get statement(): Statement {
    if (!this.#statement) {
      this.#statement = this.#database.prepare(this.#text);
      if (this.#statement.reader) this.#statement.raw();
    }
    return this.#statement;
  }
}

function upsert(table: TableName, key: string[], columns: string[]): string {
  const quoted = (names: string[]): string => names.map((name) => `"${name}"`).join(', ');
  const insert = `INSERT INTO ${table} VALUES (${columns.map(() => '?').join(', ')})`;
  if (key.length === 0) return insert;

  const rest = columns
    .filter((name) => !key.includes(name))
    .map((name) => `"${name}" = excluded."${name}"`);
  return `${insert} ON CONFLICT (${quoted(key)}) DO UPDATE SET ${rest.join(', ')}`;
}

export class Table {
  readonly #columns: Column[];
  readonly #byName: Map<string, Column>;
  readonly #order: Column;
  readonly #sql: Record<'select' | 'count' | 'upsert' | 'update' | 'delete', Sql>;
  readonly #cache: RowCache | undefined;
  readonly #lastRows: RowCache | undefined;

  constructor(database: Database, table: TableName) {
    const { key, order, cached, appendedBy } = SHAPES[table];
    const names = (database.pragma(`table_info(${table})`) as { name: string }[]).map(
      ({ name }) => name,
    );

    this.#columns = names.map((name) => columnOf(SHAPES[table], name));
    this.#byName = new Map(this.#columns.map((column) => [column.name, column]));
    this.#order = this.#column(order);
    this.#cache = cached ? new RowCache(key, names) : undefined;
    this.#lastRows = appendedBy ? new RowCache([appendedBy], names) : undefined;
    this.#sql = {
      select: new Sql(database, `SELECT * FROM ${table} WHERE 1`),
      count: new Sql(database, `SELECT count(*) FROM ${table} WHERE 1`),
      upsert: new Sql(database, upsert(table, key, names)),
      update: new Sql(database, `UPDATE ${table}`),
      delete: new Sql(database, `DELETE FROM ${table} WHERE 1`),
    };
  }

  #column(name: string): Column {
    const column = this.#byName.get(name);
    if (!column) throw new Error(`There is no column "${name}"`);
    return column;
  }

  /** Gives a new object each time, so that no reader can change what another sees. */
  decode(stored: Stored): Fields {
    const row: Fields = {};
    let index = 0;
    for (const column of this.#columns) row[column.name] = decode(column, stored[index++]);
    return row;
  }

  /** Adds the filter to the statement, and its values to `values`. */
  #filter(start: Sql, where: Fields, values: unknown[]): Sql {
    let sql = start;
    for (const name in where) {
      const column = this.#column(name);
      const value = where[name];
      sql = sql.with(value === null ? column.sql.isNull : column.sql.equals);
      if (value !== null) values.push(encode(column, value));
    }
    return sql;
  }

  #read(where: Fields): Stored | undefined {
    const values: unknown[] = [];
    const sql = this.#filter(this.#sql.select, where, values).with('LIMIT 1');
    return sql.statement.get(...values) as Stored | undefined;
  }

  get(where: Fields): Fields | undefined {
    const stored = this.#cache
      ? this.#cache.get(where, () => this.#read(where))
      : this.#read(where);
    return stored && this.decode(stored);
  }

  #readAll(where: Fields, { after, before, limit = -1, newestFirst }: Range): Stored[] {
    const order = this.#order.sql;
    const values: unknown[] = [];
    let sql = this.#filter(this.#sql.select, where, values);

    if (after !== undefined) {
      sql = sql.with(order.above);
      values.push(after);
    }
    if (before !== undefined) {
      sql = sql.with(order.below);
      values.push(before);
    }
    sql = sql.with(newestFirst ? order.descending : order.ascending);
    return sql.statement.all(...values, limit) as Stored[];
  }

  find(where: Fields, range: Range): Fields[] {
    const isLast =
      range.newestFirst && range.limit === 1 && (range.after ?? range.before) === undefined;
    if (!isLast || !this.#lastRows)
      return this.#readAll(where, range).map((stored) => this.decode(stored));

    const last = this.#lastRows.get(where, () => this.#readAll(where, range)[0]);
    return last ? [this.decode(last)] : [];
  }

  count(where: Fields): number {
    const values: unknown[] = [];
    const sql = this.#filter(this.#sql.count, where, values);
    return (sql.statement.get(...values) as [number])[0];
  }

  put(row: Fields): number {
    const stored = this.#columns.map((column) => encode(column, row[column.name]));
    const { changes } = this.#sql.upsert.statement.run(...stored);
    this.#cache?.put(row, stored);
    this.#lastRows?.put(row, stored);
    return changes;
  }

  patch(where: Fields, fields: Fields): number {
    const values: unknown[] = [];
    let sql = this.#sql.update;
    for (const name in fields) {
      const column = this.#column(name);
      sql = sql.with(values.length === 0 ? 'SET' : ',').with(column.sql.set);
      values.push(encode(column, fields[name]));
    }

    const { changes } = this.#filter(sql.with('WHERE 1'), where, values).statement.run(...values);
    if (changes > 0) this.#cache?.patched(where, Object.keys(fields), values);
    this.#lastRows?.clear();
    return changes;
  }

  remove(where: Fields): number {
    if (this.#cache?.isAbsent(where)) return 0;

    const values: unknown[] = [];
    const { changes } = this.#filter(this.#sql.delete, where, values).statement.run(...values);
    if (changes > 0) this.#cache?.removed(where);
    this.#lastRows?.clear();
    return changes;
  }

  /** After a rollback, since it may remember rows that were never committed. */
  forget(): void {
    this.#cache?.clear();
    this.#lastRows?.clear();
  }
}
