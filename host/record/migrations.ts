import type { Database } from 'better-sqlite3';
import { toFormat2 } from './format-2.ts';
import * as chat from './schema/chat.ts';
import * as ledger from './schema/ledger.ts';
import * as loop from './schema/loop.ts';
import * as source from './schema/source.ts';
import * as work from './schema/work.ts';

/** SQL, or a function where rows must be rewritten. It runs inside a transaction. */
export type Migration = string | ((database: Database) => void);

/**
 * The schema, as the steps that lead to it. `user_version` counts the steps applied. A released
 * step is never edited: add another.
 */
export const MIGRATIONS: readonly Migration[] = [
  loop.SQL + work.SQL + chat.SQL + ledger.SQL + source.SQL,
  toFormat2,
];

export function applyMigrations(
  database: Database,
  migrations: readonly Migration[],
  from: number = 0,
): void {
  database.transaction(() => {
    for (const migration of migrations.slice(from)) {
      if (typeof migration === 'string') database.exec(migration);
      else migration(database);
    }
    database.pragma(`user_version = ${migrations.length}`);
  })();
}
