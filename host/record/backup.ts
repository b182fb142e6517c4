import { randomUUID } from 'node:crypto';
import { link, mkdir, open, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, PinholdError } from '../kernel/errors.ts';

export const DATABASE_FILE = 'pinhold.db';

/**
 * Has `copy` write a database into `folder`. It replaces nothing, and appears only once it
 * and what goes `alongside` it are whole.
 */
export async function writeBackup(
  folder: string,
  copy: (file: string) => Promise<unknown>,
  alongside?: () => Promise<void>,
): Promise<number> {
  const target = join(folder, DATABASE_FILE);
  const partial = `${target}.${randomUUID()}.partial`;
  if (await stat(target).catch(() => undefined)) {
    throw new PinholdError(
      'not_allowed',
      `path: ${folder} already holds a database. Choose a new folder.`,
    );
  }

  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await (await open(partial, 'wx', 0o600)).close();
    await copy(partial);
    await alongside?.();
    await link(partial, target);
    return (await stat(target)).size;
  } catch (error) {
    if (error instanceof PinholdError) throw error;
    throw new PinholdError(
      'unprocessable',
      `path: cannot write a backup to ${folder}: ${messageOf(error)}. Choose a folder that the host may write to.`,
    );
  } finally {
    await rm(partial, { force: true }).catch(() => {});
  }
}
