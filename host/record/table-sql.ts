/** The statements on one table. They deal in encoded values, and remember no rows. */

import type { Database, Statement } from 'better-sqlite3';
import type { Range } from '../../actors/kernel/tables.ts';
import { type Column, type Stored, TOO_LONG } from './columns.ts';

/** Columns, each with an encoded value: those that a filter asks for, or that a patch sets. */
export interface Terms {
  columns: Column[];
  values: unknown[];
}

const CLAUSES = {
  equals: 'AND # = ?',
  // A literal IS NULL is what lets SQLite use the partial indexes on open rows.
  isNull: 'AND # IS NULL',
  setFirst: 'SET # = ?',
  set: ', # = ?',
  where: 'WHERE 1',
  above: 'AND # > ?',
  below: 'AND # < ?',
  one: 'LIMIT 1',
  // A bare bound LIMIT makes SQLite compile the statement again on every run; the sum does not.
  ascending: 'ORDER BY # ASC LIMIT ? + 0',
  descending: 'ORDER BY # DESC LIMIT ? + 0',
};

/**
 * A statement, reached clause by clause. Each is spelled out and compiled once, as putting its text
 * together on every use would cost about as much as running it. Clauses and column names come from
 * the host's own code. Only values come from outside, and they are bound.
 */
class Sql {
  readonly #database: Database;
  readonly #text: string;
  readonly #next: Map<string, Sql[]> = new Map();
  #statement: Statement | undefined;

  constructor(database: Database, text: string) {
    this.#database = database;
    this.#text = text;
  }

  with(clause: keyof typeof CLAUSES, column?: Column): Sql {
    let byColumn = this.#next.get(clause);
    if (!byColumn) {
      byColumn = [];
      this.#next.set(clause, byColumn);
    }
    const index = column?.index ?? 0;
    byColumn[index] ??= new Sql(
      this.#database,
      `${this.#text} ${CLAUSES[clause].replace('#', `"${column?.name}"`)}`,
    );
    return byColumn[index];
  }

  get statement(): Statement {
    if (!this.#statement) {
      this.#statement = this.#database.prepare(this.#text);
      if (this.#statement.reader) this.#statement.raw();
    }
    return this.#statement;
  }
}

function upsert(table: string, key: readonly Column[], columns: readonly Column[]): string {
  const insert = `INSERT INTO ${table} VALUES (${columns.map(() => '?').join(', ')})`;
  if (key.length === 0) return insert;

  const target = key.map(({ name }) => `"${name}"`).join(', ');
  const rest = columns
    .filter((column) => !key.includes(column))
    .map(({ name }) => `"${name}" = excluded."${name}"`);
  return `${insert} ON CONFLICT (${target}) DO UPDATE SET ${rest.join(', ')}`;
}

/** Adds the filter to the statement, and its values to `bound`. */
function filtered(start: Sql, { columns, values }: Terms, bound: unknown[]): Sql {
  let sql = start;
  let index = 0;
  for (const column of columns) {
    const value = values[index++];
    sql = sql.with(value === null ? 'isNull' : 'equals', column);
    if (value !== null) bound.push(value);
  }
  return sql;
}

export class TableSql {
  /** Whether SQLite may refuse a row whose values all fit their columns. */
  readonly hasConstraints: boolean;
  readonly #order: Column;
  readonly #select: (what: string) => Sql;
  readonly #partial: Map<string, Sql> = new Map();
  readonly #sql: Record<'select' | 'count' | 'upsert' | 'update' | 'delete', Sql>;

  constructor(
    database: Database,
    table: string,
    { columns, key, order }: { columns: Column[]; key: Column[]; order: Column },
  ) {
    this.hasConstraints = database
      .prepare('SELECT sql FROM sqlite_schema WHERE tbl_name = ?')
      .pluck()
      .all(table)
      .some((sql) => /\b(UNIQUE|CHECK|REFERENCES|RAISE)\b/.test(String(sql)));
    this.#order = order;
    this.#select = (what) => new Sql(database, `SELECT ${what} FROM ${table} WHERE 1`);
    this.#sql = {
      select: this.#select('*'),
      count: this.#select('count(*)'),
      upsert: new Sql(database, upsert(table, key, columns)),
      update: new Sql(database, `UPDATE ${table}`),
      delete: new Sql(database, `DELETE FROM ${table} WHERE 1`),
    };
  }

  get(where: Terms): Stored | undefined {
    const bound: unknown[] = [];
    const sql = filtered(this.#sql.select, where, bound).with('one');
    return sql.statement.get(...bound) as Stored | undefined;
  }

  #selectOf(columns: Column[], { only, longest }: Range): Sql {
    const key = `${only} ${longest}`;
    let sql = this.#partial.get(key);
    if (!sql) {
      // SQLite knows a value's length in bytes without reading it.
      const what = columns.map(({ name, kind }) =>
        longest && kind === 'json'
          ? `iif(octet_length("${name}") > ${longest}, ${TOO_LONG}, "${name}")`
          : `"${name}"`,
      );
      sql = this.#select(what.join(', '));
      this.#partial.set(key, sql);
    }
    return sql;
  }

  /** `columns` are those that the range asks for, unless it asks for whole rows. */
  find(where: Terms, range: Range, columns?: Column[]): Stored[] {
    const { after, before, limit = -1, newestFirst } = range;
    const bound: unknown[] = [];
    let sql = filtered(columns ? this.#selectOf(columns, range) : this.#sql.select, where, bound);

    if (after !== undefined) {
      sql = sql.with('above', this.#order);
      bound.push(after);
    }
    if (before !== undefined) {
      sql = sql.with('below', this.#order);
      bound.push(before);
    }
    sql = sql.with(newestFirst ? 'descending' : 'ascending', this.#order);
    return sql.statement.all(...bound, limit) as Stored[];
  }

  count(where: Terms): number {
    const bound: unknown[] = [];
    return (filtered(this.#sql.count, where, bound).statement.get(...bound) as [number])[0];
  }

  put(row: Stored): number {
    return this.#sql.upsert.statement.run(...row).changes;
  }

  patch(where: Terms, fields: Terms): number {
    const bound = fields.values.slice();
    let sql = this.#sql.update;
    for (const column of fields.columns)
      sql = sql.with(sql === this.#sql.update ? 'setFirst' : 'set', column);
    return filtered(sql.with('where'), where, bound).statement.run(...bound).changes;
  }

  remove(where: Terms): number {
    const bound: unknown[] = [];
    return filtered(this.#sql.delete, where, bound).statement.run(...bound).changes;
  }
}
