/** Opens a data folder: takes its lock, checks its version, and brings its schema up to date. */

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import { messageOf, PinholdError } from '../kernel/errors.ts';
import { type Clock, sleep } from '../kernel/ports.ts';
import { DATABASE_FILE } from './backup.ts';
import { closeUntouched, ensureSound, isDamage } from './damage.ts';
import { applyMigrations, MIGRATIONS, type Migration } from './migrations.ts';
import { IN_MEMORY, type Store, StoreFailure } from './port.ts';
import { SqliteStore } from './sqlite.ts';

export { DATABASE_FILE, IN_MEMORY };

/** Where a cluster's host keeps its working copies. It stays, and so marks the folder as such a host's. */
export const COPIES_FOLDER = 'shards';

const SYNCHRONOUS_FULL = 2;
const LOCK_POLL_MS = 100;

/** An exclusive SQLite lock, which the operating system drops however the process ends. */
function lock(folder: string): () => void {
  const file = new Database(join(folder, 'lock'), { timeout: 0 });
  try {
    file.pragma('journal_mode = MEMORY');
    file.exec('BEGIN EXCLUSIVE');
    return () => file.close();
  } catch (error) {
    file.close();
    if (!(error instanceof Database.SqliteError) || error.code !== 'SQLITE_BUSY') throw error;
    throw new PinholdError(
      'data_in_use',
      `The data folder ${folder} is in use by another host. Stop that host, or choose another folder.`,
    );
  }
}

/** Makes the folder if need be, and locks it. Gives the way to let it go. */
export function claimFolder(folder: string): () => void {
  const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
  // The folder often lies in a working tree, and holds conversations and the operator's token.
  if (isNew) writeFileSync(join(folder, '.gitignore'), '*\n');
  return lock(folder);
}

function refuseClusterFolder(folder: string): void {
  const copies = join(folder, COPIES_FOLDER);
  if (!existsSync(copies) || existsSync(join(folder, DATABASE_FILE))) return;
  throw new PinholdError(
    'bad_config',
    `data: ${folder} belongs to a host of a cluster, which is not running. The records are in PostgreSQL. Start it with "pinhold serve --cluster URL", or name a running host's folder with --data. To begin a single host here, delete ${copies}.`,
  );
}

/** Refuses a format that these migrations do not reach. */
export function formatOf(
  database: Database.Database,
  folder: string,
  migrations: readonly Migration[],
): number {
  const version = database.pragma('user_version', { simple: true }) as number;
  if (version > migrations.length) {
    throw new PinholdError(
      'data_too_new',
      `The data folder ${folder} is from a newer version of Pinhold (format ${version}; this one reads up to ` +
        `${migrations.length}). It is untouched. Upgrade Pinhold, or choose another folder.`,
    );
  }
  return version;
}

function migrate(
  database: Database.Database,
  folder: string,
  migrations: readonly Migration[],
): void {
  const version = formatOf(database, folder, migrations);

  // Smaller pages, rarer checkpoints and an exclusive lock make no difference that can be measured.
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  database.pragma('secure_delete = ON');
  if (database.pragma('synchronous', { simple: true }) !== SYNCHRONOUS_FULL) {
    throw new Error('SQLite did not accept synchronous = FULL');
  }
  if (version === migrations.length) return;

  if (version > 0) {
    const backup = join(folder, `${DATABASE_FILE}.format-${version}.backup`);
    writeFileSync(backup, '', { mode: 0o600 });
    database.prepare('VACUUM INTO ?').run(backup);
  }
  applyMigrations(database, migrations, version);
}

/** Damage may show only when a table is first read. Any other error is given back as it is. */
export function explainStoreError(error: unknown, folder: string): unknown {
  const cause = error instanceof StoreFailure ? error.cause : error;
  return cause instanceof Database.SqliteError ? explained(cause, folder) : error;
}

export function explained(error: unknown, folder: string): PinholdError {
  if (error instanceof PinholdError) return error;
  if (isDamage(error)) {
    const advice = 'It is untouched. Restore a backup, or choose another folder.';
    return new PinholdError(
      'data_damaged',
      `The database in ${folder} is damaged (${error.message}). ${advice}`,
    );
  }
  const advice =
    (error as NodeJS.ErrnoException).code === 'ERR_DLOPEN_FAILED'
      ? 'SQLite was built for another Node or system. Run "npm rebuild better-sqlite3".'
      : 'Check that it is a folder that you may write to, on a disk with room.';
  return new PinholdError(
    'store_unavailable',
    `Cannot open the data folder ${folder}: ${messageOf(error)}. ${advice}`,
    {
      cause: error,
    },
  );
}

export function openStore(folder: string, migrations: readonly Migration[] = MIGRATIONS): Store {
  let release = (): void => {};
  let database: Database.Database | undefined;
  try {
    if (folder !== IN_MEMORY) {
      release = claimFolder(folder);
      refuseClusterFolder(folder);
      ensureSound(join(folder, DATABASE_FILE));
    }
    database = new Database(folder === IN_MEMORY ? IN_MEMORY : join(folder, DATABASE_FILE));
    migrate(database, folder, migrations);
    return new SqliteStore(database, release);
  } catch (error) {
    if (database) closeUntouched(database);
    release();
    throw explained(error, folder);
  }
}

/** Lets a new host stand by while the old one drains. */
export async function whenFree<T>(open: () => T, seconds: number, clock: Clock): Promise<T> {
  const giveUpAt = clock.now() + seconds * SECOND_MS;
  for (;;) {
    try {
      return open();
    } catch (error) {
      const isInUse = error instanceof PinholdError && error.code === 'data_in_use';
      if (!isInUse || clock.now() >= giveUpAt) throw error;
      await sleep(clock, LOCK_POLL_MS);
    }
  }
}

export function openStoreWhenFree(folder: string, seconds: number, clock: Clock): Promise<Store> {
  return whenFree(() => openStore(folder), seconds, clock);
}
