/** Finds damage before anything is written, and keeps a damaged database as it is. */

import { existsSync, renameSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';

/** Reading all of a larger database would hold up each start. Its damage shows when it is met. */
const CHECKED_BYTES = 64 * 1_024 * 1_024;

export function isDamage(error: unknown): error is InstanceType<Database.SqliteError> {
  return error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code);
}

const damage = (problem: string): Error => new Database.SqliteError(problem, 'SQLITE_CORRUPT');

/** Makes the file if there is none, and otherwise throws if it is damaged. */
export function ensureSound(file: string, checkedBytes: number = CHECKED_BYTES): void {
  if (!existsSync(file)) {
    // It gets its name once it has a header, so an empty file is never one that a crash left.
    new Database(`${file}.new`).exec('PRAGMA journal_mode = WAL').close();
    renameSync(`${file}.new`, file);
    return;
  }

  const { size } = statSync(file);
  if (size === 0) throw damage('its file is empty');
  if (size > checkedBytes) return;

  const reader = new Database(file, { readonly: true });
  try {
    const finding = String(reader.pragma('quick_check(1)', { simple: true }));
    if (finding !== 'ok') throw damage(finding.replace(/^\*.*\n/, '').replaceAll('\n', '; '));
  } finally {
    reader.close();
  }
}

/** The last connection to close copies the log into the file, unless it may only read. */
export function closeUntouched(database: Database.Database): void {
  let reader: Database.Database | undefined;
  try {
    reader = new Database(database.name, { readonly: true });
    reader.pragma('user_version');
  } catch {
    // What cannot be opened has no log to copy.
  }
  database.close();
  reader?.close();
}
