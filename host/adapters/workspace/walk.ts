import { type Dirent, readdirSync } from 'node:fs';
import { sep } from 'node:path';
import { pacer } from '../../kernel/slices.ts';
import { attempt } from './tree.ts';

export interface Entry {
  /** From the root of the tree, with forward slashes. */
  name: string;
  /** Where it is on disk. */
  path: string;
  dirent: Dirent;
}

export type Folder = Pick<Entry, 'name' | 'path'>;

/** Nothing, if the folder cannot be read. */
export function entriesOf(folder: Folder): Entry[] | undefined {
  const inside = folder.path.endsWith(sep) ? folder.path : folder.path + sep;
  return attempt(() => readdirSync(folder.path, { withFileTypes: true }))
    ?.sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((dirent) => ({
      name: folder.name === '.' ? dirent.name : `${folder.name}/${dirent.name}`,
      path: inside + dirent.name,
      dirent,
    }));
}

/**
 * Visits all that is under a folder, shallowest first, without following links. It enters a folder
 * if `visit` says so, and gives the names of those that it could not read. Small synchronous reads
 * are several times faster than a trip to the thread pool for each, so it uses them, in slices.
 */
export async function walk(start: Folder, visit: (entry: Entry) => boolean): Promise<string[]> {
  const pace = pacer();
  const folders = [start];
  const unreadable: string[] = [];
  for (const folder of folders) {
    const entries = entriesOf(folder);
    if (!entries) unreadable.push(`${folder.name}/`);
    for (const entry of entries ?? []) {
      await pace();
      if (visit(entry) && entry.dirent.isDirectory()) folders.push(entry);
    }
  }
  return unreadable;
}
