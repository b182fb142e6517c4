/**
 * One shard's rows in SQLite, read from the record when its lease is taken and deleted when that ends.
 * So no copy ever has to be reconciled with the record, and none keeps text that was erased elsewhere.
 *
 * A transaction stays open until the record has its rows. Meanwhile all reads go to a second
 * connection, which cannot see it. That is why nothing shows a step that might yet be discarded.
 */

import { rmSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import type { Sliced } from '../../../actors/kernel/slices.ts';
import type { Clock } from '../../kernel/ports.ts';
import { inSlices } from '../../kernel/slices.ts';
import { applyMigrations, MIGRATIONS } from '../migrations.ts';
import type { Store } from '../port.ts';
import { indexAll } from '../search.ts';
import { SqliteStore } from '../sqlite.ts';
import type { RecordRow, RowChange } from './port.ts';
import { captureChanges, rowInserter } from './rows.ts';

export interface Upstream {
  /** Resolves once the record has the changes, and rejects if it never will. */
  replicate(changes: RowChange[]): Promise<void>;
  /** The copy may differ from the record, and is of no further use. */
  onFailure(error: unknown): void;
}

/** A host holds many copies, so each gets a small cache. */
const CACHE_KIB = { writer: 4_000, reader: 1_000 };

let emptyDatabase: Buffer | undefined;

function createAt(file: string): Database.Database {
  if (!emptyDatabase) {
    const blank = new Database(':memory:');
    applyMigrations(blank, MIGRATIONS);
    emptyDatabase = blank.serialize();
    blank.close();
  }
  writeFileSync(file, emptyDatabase, { mode: 0o600 });
  return new Database(file);
}

function removeAt(file: string): void {
  for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
}

function* each<T>(items: readonly T[], run: (item: T) => void): Sliced {
  for (const [index, item] of items.entries()) {
    run(item);
    if (index % 64 === 0) yield;
  }
}

function storeOn(database: Database.Database, { replicate, onFailure }: Upstream): Store {
  const second = new Database(database.name);
  database.pragma(`cache_size = -${CACHE_KIB.writer}`);
  // The last connection to close writes the log back, and would wait for the disk.
  second.pragma('synchronous = OFF');
  second.pragma(`cache_size = -${CACHE_KIB.reader}`);

  let pending: Promise<void> | undefined;
  const takeChanges = captureChanges(database);
  const writer = new SqliteStore(
    database,
    () => {},
    () => pending,
  );
  const reader = new SqliteStore(second, () => removeAt(database.name));
  const visible = (): SqliteStore => (pending ? reader : writer);

  function commit(work: () => void, onStored: () => void): Promise<void> | undefined {
    takeChanges();
    writer.begin(work);
    const changes = takeChanges();
    if (changes.length === 0) return void writer.end();

    pending = replicate(changes).then(() => {
      writer.end();
      reader.forget();
      pending = undefined;
      onStored();
    });
    pending.catch(onFailure);
    return pending;
  }

  return {
    commit,
    transaction() {
      throw new Error('A working copy changes only through the step loop');
    },
    apply: (change) => writer.applyWithin(change),
    introduce: (id) => writer.introduce(id),
    get search() {
      return writer.search;
    },

    get: (table, where) => visible().get(table, where),
    find: (table, where, range) => visible().find(table, where, range),
    count: (table, where) => visible().count(table, where),
    nextTimers: (limit) => visible().nextTimers(limit),
    elapsedTimers: (until) => visible().elapsedTimers(until),
    unanswered: (from, to) => visible().unanswered(from, to),
    likenesses: () => visible().likenesses(),
    foreignActors: () => visible().foreignActors(),
    registers: (agent, from, limit) => visible().registers(agent, from, limit),
    nextThread: (origin, after) => visible().nextThread(origin, after),
    // A report pauses, and a transaction may be open when it goes on.
    reports: reader.reports,

    scrub: () => writer.scrub(),
    backup: (folder, alongside) => reader.backup(folder, alongside),
    close() {
      writer.close();
      reader.close();
    },
  };
}

export async function openWorkingCopy(
  file: string,
  pages: AsyncIterable<RecordRow[]>,
  clock: Clock,
  upstream: Upstream,
): Promise<Store> {
  const database = createAt(file);
  try {
    // The file never outlives its process, so nothing needs to reach the disk.
    database.exec('PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN');
    const insert = rowInserter(database);
    for await (const page of pages) await inSlices(clock, each(page, insert));
    await inSlices(clock, indexAll(database));
    database.exec('COMMIT; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON');
    return storeOn(database, upstream);
  } catch (error) {
    database.close();
    removeAt(file);
    throw error;
  }
}
