/** Reads a data folder's database as a cluster's rows, in today's format, and changes nothing in it. */

import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { HOST } from '../../../actors/core/agent/block.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { ensureSound } from '../damage.ts';
import { applyMigrations, MIGRATIONS } from '../migrations.ts';
import { claimFolder, DATABASE_FILE, explained, formatOf } from '../open.ts';
import { keyOf, layoutsOf, listed, ownerColumnOf } from './rows.ts';
import type { PlacedRow } from './whole.ts';

/** A page is bounded in rows and in bytes, since one row may hold an attachment. */
const PAGE = { rows: 2_000, bytes: 4_000_000 };
/** In the data folder: a copy that is being brought up to today's format. */
const DRAFT = 'importing';

export interface FolderRows {
  /** The body of the host-wide stop, if there is one. */
  stop: string | undefined;
  /** Rowids and journal ids stay as they are, which keeps each shard's rows in order. */
  pages(shardOf: (agent: string) => number): Generator<PlacedRow[]>;
}

function* pagesIn(
  database: Database.Database,
  shardOf: (agent: string) => number,
): Generator<PlacedRow[]> {
  let page: PlacedRow[] = [];
  let bytes = 0;
  for (const { table, columns, key } of layoutsOf(database)) {
    const owner = columns.indexOf(ownerColumnOf(table));
    const keyParts = key.map((column) => columns.indexOf(column));
    const all = database.prepare<[], unknown[]>(`SELECT ${listed(columns)} FROM ${table}`).raw();

    for (const row of all.iterate()) {
      const body = JSON.stringify(row);
      const shard = shardOf(row[owner] as string);
      page.push({ shard, table, key: keyOf(keyParts.map((index) => row[index])), body });
      bytes += body.length;
      if (page.length < PAGE.rows && bytes < PAGE.bytes) continue;
      yield page;
      [page, bytes] = [[], 0];
    }
  }
  if (page.length > 0) yield page;
}

/** Holds the folder's lock for as long as `use` runs. */
export async function readFolder<T>(
  data: string,
  use: (rows: FolderRows) => Promise<T>,
): Promise<T> {
  const [file, draft] = [join(data, DATABASE_FILE), join(data, DRAFT)];
  if (!existsSync(file)) {
    throw new PinholdError(
      'not_found',
      `data: there is no ${DATABASE_FILE} in ${data}. Name a single host's data folder, or a backup, with --data.`,
    );
  }

  let release: (() => void) | undefined;
  let database: Database.Database | undefined;
  const clearDraft = (): void => rmSync(draft, { recursive: true, force: true });
  try {
    release = claimFolder(data);
    clearDraft();
    ensureSound(file, Infinity);
    database = new Database(file, { readonly: true });

    const format = formatOf(database, data, MIGRATIONS);
    if (format < MIGRATIONS.length) {
      mkdirSync(draft, { mode: 0o700 });
      await database.backup(join(draft, DATABASE_FILE));
      database.close();
      database = new Database(join(draft, DATABASE_FILE));
      applyMigrations(database, MIGRATIONS, format);
    }

    const source = database;
    const stop = source.prepare<[], string>(
      `SELECT body FROM documents WHERE owner = '${HOST}' AND kind = 'stop'`,
    );
    return await use({ stop: stop.pluck().get(), pages: (shardOf) => pagesIn(source, shardOf) });
  } catch (error) {
    throw explained(error, data);
  } finally {
    database?.close();
    if (release) clearDraft();
    release?.();
  }
}
