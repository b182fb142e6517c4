/**
 * SQLite's rows as the cluster's record holds them. It goes by the database's own schema, so it covers
 * every table of any format, and triggers see a change whatever code made it.
 */

import { createHash } from 'node:crypto';
import type { Database, Statement } from 'better-sqlite3';
import type { RecordRow, RowChange } from './port.ts';

export interface TableLayout {
  table: string;
  /** In the order of a row's body. The rowid, where there is one, comes first: reads order by it. */
  columns: string[];
  key: string[];
}

/** PostgreSQL limits the size of what it indexes, so a longer key is stored as its digest. */
const LONGEST_KEY = 200;

/** Leaves out the full-text index, which each copy derives for itself. */
export function layoutsOf(database: Database): TableLayout[] {
  const tables = database
    .prepare<[], { table: string; wr: number }>(
      `SELECT name AS "table", wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table'
       AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'message_words*' ORDER BY name`,
    )
    .all();
  const columnsOf = database.prepare<[string], { name: string; pk: number }>(
    'SELECT name, pk FROM pragma_table_info(?)',
  );

  return tables.map(({ table, wr: isWithoutRowid }) => {
    const columns = columnsOf.all(table);
    return {
      table,
      columns: [...(isWithoutRowid ? [] : ['rowid']), ...columns.map(({ name }) => name)],
      key: columns.filter(({ pk }) => pk > 0).map(({ name }) => name),
    };
  });
}

/** The column that names a row's agent. */
export function ownerColumnOf(table: string): string {
  return table === 'agents' ? 'id' : 'agent';
}

export function keyOf(values: readonly unknown[]): string {
  const key = JSON.stringify(values);
  return key.length > LONGEST_KEY ? createHash('sha256').update(key).digest('base64url') : key;
}

export function listed(columns: readonly string[], prefix: string = ''): string {
  return columns.map((name) => `${prefix}"${name}"`).join(', ');
}

function triggersOn({ table, columns, key }: TableLayout, index: number): string {
  const [oldKey, newKey] = [listed(key, 'old.'), listed(key, 'new.')];
  const removed = `SELECT row_changed(${index}, ${oldKey})`;
  const written = `SELECT row_changed(${index}, ${newKey}, ${listed(columns, 'new.')})`;
  return `
    CREATE TEMP TRIGGER ${table}_inserted AFTER INSERT ON main.${table} BEGIN ${written}; END;
    CREATE TEMP TRIGGER ${table}_deleted AFTER DELETE ON main.${table} BEGIN ${removed}; END;
    CREATE TEMP TRIGGER ${table}_updated AFTER UPDATE ON main.${table}
    BEGIN ${removed} WHERE (${oldKey}) <> (${newKey}); ${written}; END;`;
}

/** Gives a function that hands over each row that has changed since it was last called, once. */
export function captureChanges(database: Database): () => RowChange[] {
  const layouts = layoutsOf(database);
  const changed = new Map<string, { table: string; key: string; row: unknown[] }>();

  database.function('row_changed', { varargs: true }, (index, ...values: unknown[]) => {
    const layout = layouts[index as number] as TableLayout;
    const key = keyOf(values.splice(0, layout.key.length));
    changed.set(`${index} ${key}`, { table: layout.table, key, row: values });
    return null;
  });
  database.exec(layouts.map(triggersOn).join(''));

  return () => {
    const changes = [...changed.values()].map(({ table, key, row }) => ({
      table,
      key,
      body: row.length > 0 ? JSON.stringify(row) : null,
    }));
    changed.clear();
    return changes;
  };
}

/** Gives a function that inserts one of the record's rows. */
export function rowInserter(database: Database): (row: RecordRow) => void {
  const inserts = new Map<string, Statement>(
    layoutsOf(database).map(({ table, columns }) => [
      table,
      database.prepare(
        `INSERT INTO ${table} (${listed(columns)}) VALUES (${columns.map(() => '?').join(', ')})`,
      ),
    ]),
  );
  return ({ table, body }) => {
    const insert = inserts.get(table);
    if (!insert) throw new Error(`The record has a table "${table}", which its format does not`);
    insert.run(JSON.parse(body));
  };
}
