import { existsSync } from 'node:fs';
import { copyFile, link, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { DocumentRow } from '../../actors/kernel/documents.ts';
import { PinholdError } from '../kernel/errors.ts';
import { DATABASE_FILE } from './backup.ts';
import { ensureSound, isDamage } from './damage.ts';
import { claimFolder, explained, openStore } from './open.ts';

/**
 * Checks all of a backup's database, migrates it and adds `rows`, all in a copy. That takes its place
 * in the data folder only once what goes `alongside` it is there too.
 */
export async function restoreDatabase(
  backup: string,
  data: string,
  { rows, alongside }: { rows: DocumentRow[]; alongside(): Promise<void> },
): Promise<void> {
  if (!existsSync(join(backup, DATABASE_FILE))) {
    throw new PinholdError(
      'not_found',
      `backup: there is no ${DATABASE_FILE} in ${backup}. Name a folder that \`pinhold backup\` made.`,
    );
  }
  // A log that was left behind would be taken for the restored database's own.
  const files = [DATABASE_FILE, `${DATABASE_FILE}-wal`];
  if (files.some((name) => existsSync(join(data, name)))) {
    throw new PinholdError(
      'not_allowed',
      `data: ${data} already holds a database. Move that folder away, or choose a new one.`,
    );
  }

  let release = (): void => {};
  let draft: string | undefined;
  try {
    release = claimFolder(data);
    draft = await mkdtemp(join(data, 'restoring-'));
    for (const name of files)
      if (existsSync(join(backup, name))) await copyFile(join(backup, name), join(draft, name));
    ensureSound(join(draft, DATABASE_FILE), Infinity);

    const store = openStore(draft);
    try {
      store.transaction(() => {
        for (const row of rows) store.apply({ op: 'put', table: 'documents', row: { ...row } });
      });
    } finally {
      store.close();
    }
    await alongside();
    await link(join(draft, DATABASE_FILE), join(data, DATABASE_FILE));
  } catch (error) {
    if (!(error instanceof PinholdError)) throw explained(error, isDamage(error) ? backup : data);
    throw draft ? new PinholdError(error.code, error.message.replaceAll(draft, backup)) : error;
  } finally {
    if (draft) await rm(draft, { recursive: true, force: true });
    release();
  }
}
