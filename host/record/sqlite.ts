/** The store, on SQLite. `table.ts` has the reads and writes that all tables share. */

import Database from 'better-sqlite3';
import type { Search } from '../../actors/core/protocols/search.ts';
import type { Range } from '../../actors/kernel/tables.ts';
import { writeBackup } from './backup.ts';
import type { Stored } from './columns.ts';
import { closeUntouched, isDamage } from './damage.ts';
import { NewIds } from './new-ids.ts';
import { unpack } from './packed.ts';
import { type Store, StoreFailure } from './port.ts';
import { type Reports, reportsOn } from './reports.ts';
import { type Pending, Scrubber } from './scrub.ts';
import { searchOn } from './search.ts';
import { Table } from './table.ts';
import {
  type AllTables,
  type Change,
  SNAPSHOT_VERSION,
  type TableName,
  type TimerRow,
} from './tables.ts';

const ENVIRONMENT_FAULT = /^SQLITE_(FULL|IOERR|BUSY|LOCKED|READONLY|NOMEM|CANTOPEN)/;

/** A damaged snapshot is reported when its actor is loaded, and must not keep the host from opening. */
function likeIn(snapshot: string | null): string | null {
  try {
    return unpack<{ context: { like?: string } }>(snapshot ?? '').context.like ?? null;
  } catch {
    return null;
  }
}

export class SqliteStore implements Store {
  readonly #reports: Reports;
  readonly #search: Search;
  readonly #newIds: NewIds = new NewIds();
  readonly #database: Database.Database;
  readonly #scrubber: Scrubber;
  readonly #release: () => void;
  readonly #statements: Map<string, Database.Statement> = new Map();
  readonly #tables: Map<TableName, Table> = new Map();
  #isInTransaction: boolean = false;
  /** Once damage has been met, nothing more is written. */
  #damage: StoreFailure | undefined;

  constructor(database: Database.Database, release: () => void, pending?: Pending) {
    this.#reports = reportsOn(database);
    this.#search = searchOn(database);
    this.#database = database;
    this.#scrubber = new Scrubber(database, pending);
    this.#release = release;
  }

  get reports(): Reports {
    this.#flush();
    return this.#reports;
  }

  get search(): Search {
    this.#flush();
    return this.#search;
  }

  #flush(): void {
    for (const table of this.#tables.values()) table.flush();
  }

  /** For SQL that goes past the tables' buffers, which are therefore written first. */
  #prepared(sql: string): Database.Statement {
    this.#flush();
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #table(name: TableName): Table {
    let table = this.#tables.get(name);
    if (!table) {
      table = new Table(this.#database, name, this.#newIds);
      this.#tables.set(name, table);
    }
    return table;
  }

  /** Rolls the transaction back if `run` throws. */
  #guarded<T>(run: () => T): T {
    if (this.#damage) throw this.#damage;
    try {
      return run();
    } catch (error) {
      this.forget();
      if (this.#database.inTransaction) this.#prepared('ROLLBACK').run();
      if (isDamage(error)) {
        const problem = `the database is damaged (${error.message}), and must be restored from a backup`;
        this.#damage = new StoreFailure(problem, { cause: error });
        throw this.#damage;
      }
      const isEnvironment =
        error instanceof Database.SqliteError && ENVIRONMENT_FAULT.test(error.code);
      throw isEnvironment ? new StoreFailure(error.message, { cause: error }) : error;
    } finally {
      this.#isInTransaction = false;
    }
  }

  /** Runs `work` and writes its changes, in a transaction that stays open until `end`. */
  begin<T>(work: () => T): T {
    return this.#guarded(() => {
      this.#prepared('BEGIN IMMEDIATE').run();
      this.#isInTransaction = true;
      const result = work();
      this.#flush();
      return result;
    });
  }

  end(): void {
    this.#guarded(() => this.#prepared('COMMIT').run());
  }

  transaction<T>(work: () => T): T {
    const result = this.begin(work);
    this.end();
    return result;
  }

  /** Drops the rows that it holds in memory. */
  forget(): void {
    for (const table of this.#tables.values()) table.forget();
  }

  apply(change: Change): number {
    if (this.#isInTransaction) return this.applyWithin(change);
    return this.transaction(() => this.applyWithin(change));
  }

  applyWithin(change: Change): number {
    if (!this.#isInTransaction) throw new Error('No transaction is running');
    const table = this.#table(change.table);
    if (change.op === 'put') return table.put(change.row);
    return change.op === 'patch'
      ? table.patch(change.where, change.fields)
      : table.remove(change.where);
  }

  introduce(id: string): void {
    this.#newIds.add(id);
  }

  get<N extends TableName>(table: N, where: Partial<AllTables[N]>): AllTables[N] | undefined {
    return this.#table(table).get(where) as AllTables[N] | undefined;
  }

  find<N extends TableName>(
    table: N,
    where: Partial<AllTables[N]>,
    range: Range = {},
  ): AllTables[N][] {
    return this.#table(table).find(where, range) as unknown as AllTables[N][];
  }

  count<N extends TableName>(table: N, where: Partial<AllTables[N]>): number {
    return this.#table(table).count(where);
  }

  nextTimers(limit: number): TimerRow[] {
    return this.#timers('ORDER BY dueAt LIMIT ? + 0', limit);
  }

  elapsedTimers(until: number): TimerRow[] {
    return this.#timers('AND dueAt <= ? AND kind IS NOT NULL', until);
  }

  #timers(clause: string, value: number): TimerRow[] {
    return this.#prepared(
      `SELECT timers.* FROM timers CROSS JOIN agents ON agents.id = timers.agent
       WHERE agents.hosted AND NOT EXISTS (
         SELECT 1 FROM set_aside WHERE set_aside.actor = timers.actor AND cause = 'snapshot')
       ${clause}`,
    )
      .raw()
      .all(value)
      .map((row) => this.#table('timers').decode(row as Stored) as unknown as TimerRow);
  }

  unanswered(from: number, to: number): ReturnType<Store['unanswered']> {
    // A conversation is working while one of its turns has its clock running.
    return this.#prepared(
      `SELECT messages.agent, count(*) AS count, min(messages.at) AS oldestAt
       FROM messages CROSS JOIN agents ON agents.id = messages.agent
       WHERE state IN ('queued', 'taken', 'failed') AND messages.at BETWEEN ? AND ? AND agents.hosted
         AND (state = 'failed' OR NOT EXISTS (
           SELECT 1 FROM timers
           WHERE actor > conversation || '.' AND actor < conversation || '/' AND key = 'clock'))
       GROUP BY messages.agent`,
    ).all(from, to) as ReturnType<Store['unanswered']>;
  }

  likenesses(): ReturnType<Store['likenesses']> {
    const rows = this.#prepared(
      `SELECT id, iif(version = ?, snapshot, NULL) AS snapshot
       FROM agents LEFT JOIN actors USING (id) ORDER BY id`,
    ).all(SNAPSHOT_VERSION) as { id: string; snapshot: string | null }[];
    return rows.map(({ id, snapshot }) => ({ id, like: likeIn(snapshot) }));
  }

  foreignActors(): ReturnType<Store['foreignActors']> {
    // A literal, and not a bound value, is what lets SQLite use the index `actors_foreign`.
    const sql = `SELECT id, agent FROM actors WHERE version <> ${SNAPSHOT_VERSION} AND endedAt IS NULL`;
    return this.#prepared(sql).all() as ReturnType<Store['foreignActors']>;
  }

  registers(agent: string, from: string, limit: number): ReturnType<Store['registers']> {
    return this.#prepared(
      `SELECT id, name FROM (
         SELECT conversation FROM pins WHERE agent = ? AND conversation >= ? UNION
         SELECT conversation FROM subagents
         WHERE agent = ? AND conversation >= ? AND outcome IS NULL
       ) CROSS JOIN conversations ON id = conversation ORDER BY id LIMIT ? + 0`,
    ).all(agent, from, agent, from, limit) as ReturnType<Store['registers']>;
  }

  nextThread(origin: string, after: string): string | undefined {
    const sql = `SELECT thread FROM transcript
      WHERE origin = ? AND thread > ? AND NOT "offset" ORDER BY thread LIMIT 1`;
    return this.#prepared(sql).pluck().get(origin, after) as string | undefined;
  }

  scrub(): Promise<void> {
    return this.#damage ? Promise.reject(this.#damage) : this.#scrubber.scrub();
  }

  backup(folder: string, alongside?: () => Promise<void>): Promise<number> {
    return writeBackup(folder, (file) => this.#database.backup(file), alongside);
  }

  close(): void {
    if (this.#damage) closeUntouched(this.#database);
    else this.#database.close();
    this.#scrubber.close();
    this.#release();
  }
}
