/** Files in the data folder that only their owner may read. */

import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, PinholdError } from './errors.ts';

function unavailable(verb: string, file: string, cause: unknown): PinholdError {
  const advice = 'Check that this user owns the data folder, and that its disk has room.';
  return new PinholdError(
    'store_unavailable',
    `Cannot ${verb} ${file}: ${messageOf(cause)}. ${advice}`,
    { cause },
  );
}

/** Gives `undefined` if there is no such file. Drops a BOM and the white space around the text. */
export function readPrivate(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw unavailable('read', file, error);
  }
}

/** After a crash the file has either all of the old text or all of the new. */
export function writePrivate(file: string, text: string): void {
  const draft = `${file}.draft`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // A draft that was left behind would keep its own mode.
    rmSync(draft, { force: true });
    writeFileSync(draft, `${text}\n`, { mode: 0o600, flag: 'wx', flush: true });
    renameSync(draft, file);
  } catch (error) {
    throw unavailable('write', file, error);
  }
}
