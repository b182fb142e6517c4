import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { BOUNDS } from './limits.ts';
import { attempt } from './tree.ts';

export interface Entry {
  /** From the root of the tree, with forward slashes. */
  name: string;
  /** Where it is on disk. */
  path: string;
  dirent: Dirent;
}

export type Folder = Pick<Entry, 'name' | 'path'>;

/**
 * Small synchronous reads are several times faster than a trip to the thread pool for each, so
 * long jobs use them and await this between files to let the rest of the host run.
 */
export function pacer(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < BOUNDS.sliceMs) return;
    await setImmediate();
    since = performance.now();
  };
}

export function entriesOf(folder: Folder): Entry[] {
  const dirents = attempt(() => readdirSync(folder.path, { withFileTypes: true })) ?? [];
  return dirents
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((dirent) => ({
      name: folder.name === '.' ? dirent.name : `${folder.name}/${dirent.name}`,
      path: join(folder.path, dirent.name),
      dirent,
    }));
}

/** Everything but folders, shallowest first, without following links or visiting what is skipped. */
export async function* walk(
  start: Folder,
  skips: (entry: Entry) => boolean,
): AsyncGenerator<Entry> {
  const pace = pacer();
  const folders = [start];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      await pace();
      if (skips(entry)) continue;
      if (entry.dirent.isDirectory()) folders.push(entry);
      else yield entry;
    }
  }
}
