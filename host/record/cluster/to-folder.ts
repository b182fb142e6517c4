/**
 * Makes one data folder of all a cluster's shards, in the cluster's own format.
 *
 * Each shard numbers its own journal entries and rowids, so those rows are first put by, and then
 * inserted in order under new numbers. No row refers to another by such a number.
 */

import { existsSync, linkSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { HOST } from '../../../actors/core/agent/block.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { applyMigrations, MIGRATIONS } from '../migrations.ts';
import { claimFolder, DATABASE_FILE, explained } from '../open.ts';
import { indexAll } from '../search.ts';
import type { Fields } from '../tables.ts';
import { pagesOf } from './port.ts';
import { layoutsOf, ownerColumnOf, rowInserter } from './rows.ts';
import type { Snapshot } from './whole.ts';

/** In the data folder: the database until it is whole, and the rows that are put by. */
const DRAFT = 'exporting';
/** All that an export which was cut short leaves behind. */
const LEFTOVERS = [DRAFT, 'lock', '.gitignore'];

const PUT_BY = `
  PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;
  CREATE TABLE rows ("table" TEXT, shard INTEGER, place INTEGER, at INTEGER, fields TEXT);
  CREATE INDEX in_order ON rows ("table", shard, place, at);
  BEGIN`;

/** By time where rows have one, but never against a shard's own order, as a clock may have gone back. */
const IN_ORDER = `
  SELECT rowid FROM rows WHERE "table" = ?
  ORDER BY max(at) OVER (PARTITION BY shard ORDER BY place), place, shard`;

/** One database, filled with the rows of many shards. */
class Merger {
  readonly #putBy: Database.Database;
  readonly #keep: Database.Statement;
  readonly #insertRow: ReturnType<typeof rowInserter>;
  readonly #columns: Map<string, string[]>;
  /** Every shard has rows of `HOST`, each with counters of its own. */
  #host: { seq: number; ordinal: number } | undefined;
  rows: number = 0;

  constructor(database: Database.Database, putBy: Database.Database) {
    this.#putBy = putBy.exec(PUT_BY);
    this.#keep = putBy.prepare('INSERT INTO rows VALUES (?, ?, ?, ?, ?)');
    this.#insertRow = rowInserter(database);
    this.#columns = new Map(layoutsOf(database).map(({ table, columns }) => [table, columns]));
  }

  #insert(table: string, fields: Fields): void {
    const values = this.#columns.get(table)?.map((column) => fields[column] ?? null);
    this.#insertRow({ table, key: '', body: JSON.stringify(values) });
    this.rows++;
  }

  take(shard: number, table: string, body: string): void {
    const values = JSON.parse(body) as unknown[];
    const columns = this.#columns.get(table) ?? [];
    const fields = Object.fromEntries(columns.map((column, index) => [column, values[index]]));

    if (fields[ownerColumnOf(table)] === HOST) {
      if (table === 'agents' || fields.kind === 'stop') return;
      this.#host ??= { seq: 0, ordinal: 0 };
    }
    const { rowid, ...rest } = fields;
    if (rowid === undefined) this.#insert(table, rest);
    else {
      const at = table === 'journal' || table === 'audit' ? rest.at : null;
      this.#keep.run(table, shard, rowid, at, JSON.stringify(rest));
    }
  }

  #renumbered(table: string, fields: Fields): Fields {
    const host = fields.agent === HOST ? this.#host : undefined;
    if (table === 'journal') return { ...fields, id: null, ...(host && { seq: ++host.seq }) };
    return host && table === 'audit' ? { ...fields, ordinal: ++host.ordinal } : fields;
  }

  finish(stop: string | undefined): void {
    const fieldsOf = this.#putBy.prepare<[number], string>(
      'SELECT fields FROM rows WHERE rowid = ?',
    );
    for (const table of this.#columns.keys())
      for (const id of this.#putBy.prepare<[string], number>(IN_ORDER).pluck().iterate(table)) {
        const fields = JSON.parse(fieldsOf.pluck().get(id) as string) as Fields;
        this.#insert(table, this.#renumbered(table, fields));
      }

    if (this.#host) this.#insert('agents', { id: HOST, ...this.#host, hosted: 1 });
    if (stop !== undefined)
      this.#insert('documents', {
        agent: HOST,
        owner: HOST,
        kind: 'stop',
        origin: HOST,
        body: stop,
      });
  }
}

async function merge(draft: string, snapshot: Snapshot, stop: string | undefined): Promise<number> {
  const { format, shards } = snapshot.charter;
  const database = new Database(join(draft, DATABASE_FILE));
  const putBy = new Database(join(draft, 'put-by.db'));
  try {
    applyMigrations(database, MIGRATIONS.slice(0, format));
    database.exec('BEGIN');
    const merger = new Merger(database, putBy);
    for (let shard = 0; shard < shards; shard++)
      for await (const page of pagesOf(snapshot, shard))
        for (const { table, body } of page) merger.take(shard, table, body);
    merger.finish(stop);

    // Format 1 has no search index.
    if (format > 1) for (const _ of indexAll(database));
    database.exec('COMMIT');
    return merger.rows;
  } finally {
    database.close();
    putBy.close();
  }
}

function ensureEmpty(data: string): void {
  const [taken] = (existsSync(data) ? readdirSync(data) : []).filter(
    (name) => !LEFTOVERS.includes(name),
  );
  if (taken === undefined) return;
  throw new PinholdError(
    'not_allowed',
    `data: ${data} already holds ${taken}. Name a new or empty folder with --data.`,
  );
}

/**
 * The database takes its place only once it is whole, and what goes `alongside` it is there too. `stop`
 * is the body of the cluster's stop, which stands in place of each shard's copy. Gives the number of rows.
 */
export async function writeFolder(
  data: string,
  snapshot: Snapshot,
  { stop, alongside }: { stop: string | undefined; alongside(): void },
): Promise<number> {
  const draft = join(data, DRAFT);
  const clearDraft = (): void => rmSync(draft, { recursive: true, force: true });
  let release: (() => void) | undefined;
  try {
    ensureEmpty(data);
    release = claimFolder(data);
    clearDraft();
    mkdirSync(draft, { mode: 0o700 });

    const rows = await merge(draft, snapshot, stop);
    alongside();
    linkSync(join(draft, DATABASE_FILE), join(data, DATABASE_FILE));
    return rows;
  } catch (error) {
    throw explained(error, data);
  } finally {
    if (release) clearDraft();
    release?.();
  }
}
