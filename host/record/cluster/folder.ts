/** The data folder of a cluster's host. It holds nothing that would be missed. */

import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PinholdError } from '../../kernel/errors.ts';
import { COPIES_FOLDER, claimFolder, DATABASE_FILE, explained } from '../open.ts';

export interface CopiesFolder {
  path: string;
  release(): void;
}

const clear = (path: string): void => rmSync(path, { recursive: true, force: true });

/** An empty folder for working copies, in the data folder or else a temporary one. */
export function claimCopiesFolder(data: string | undefined): CopiesFolder {
  if (data === undefined) {
    const path = mkdtempSync(join(tmpdir(), 'pinhold-shards-'));
    return { path, release: () => clear(path) };
  }
  if (existsSync(join(data, DATABASE_FILE))) {
    throw new PinholdError(
      'bad_config',
      `data: ${data} holds a single host's work, which a cluster would not serve. Move it in with "pinhold cluster import", and give this host another folder.`,
    );
  }

  try {
    const release = claimFolder(data);
    const path = join(data, COPIES_FOLDER);
    clear(path);
    mkdirSync(path, { mode: 0o700 });
    return { path, release };
  } catch (error) {
    throw explained(error, data);
  }
}
