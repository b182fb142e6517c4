/**
 * Fingerprints everything in a tree. Sources are hashed. Dependencies, history and build output are
 * too many for that, so they are known by inode and change time, which no program can set back.
 */

import { fstatSync, lstatSync, readlinkSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import ignore from 'ignore';
import picomatch from 'picomatch';
import { decode } from '../../kernel/decode.ts';
import { pacer } from '../../kernel/slices.ts';
import { hashOf, readUnchecked } from './contents.ts';
import { BOUNDS } from './limits.ts';
import { type Fingerprints, STAMP, stampOf } from './state.ts';
import { attempt, MANAGED_FOLDERS, type Tree } from './tree.ts';
import { walk } from './walk.ts';

const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'target', 'coverage', 'venv', '.next', '.cache'];

/** Editors and `git status` write these all the time. Git's hooks, config and refs are not here. */
const VOLATILE = [
  '**/.git/{index,*.lock,FETCH_HEAD}',
  '**/.git/{objects,logs,refs/remotes}/**',
  '**/{*.log,.DS_Store,.*.sw?}',
];

export const FOLDER = `${STAMP}folder`;
/** What the host could not look at. It may have changed, whatever it was before. */
export const UNSEEN = 'unreadable';

/** Which folders hold build output: by a .gitignore, or else by globs. */
export interface Outputs {
  gitignore?: string;
  outputs: string[];
}

export function outputsOf(tree: Tree): Outputs {
  const bytes = attempt(() => readUnchecked(join(tree.root, '.gitignore')));
  return { outputs: OUTPUT_FOLDERS, ...(bytes && { gitignore: decode(bytes).text }) };
}

/** A folder named "build" may well hold sources, so a project's .gitignore has the last word. */
export function outputsIn({ outputs, gitignore }: Outputs): (folder: string) => boolean {
  if (gitignore === undefined) return picomatch(outputs, { dot: true });

  const rules = ignore({ allowRelativePaths: true }).add(gitignore);
  return (folder) => OUTPUT_FOLDERS.includes(posix.basename(folder)) && rules.ignores(`${folder}/`);
}

/** For a name in a managed or build folder, gives that folder, or the package within it. */
export function bulkFinder(outputs: Outputs): (name: string) => string | undefined {
  const isOutput = outputsIn(outputs);
  const known = new Map<string, string | undefined>();

  function bulkOf(folder: string): string | undefined {
    const parts = folder.split('/');
    const at = parts.findIndex(
      (part, index) => MANAGED_FOLDERS.has(part) || isOutput(parts.slice(0, index + 1).join('/')),
    );
    return at < 0 ? undefined : parts.slice(0, at + 2).join('/');
  }
  return (name) => {
    const folder = name.slice(0, Math.max(0, name.lastIndexOf('/')));
    if (!known.has(folder)) known.set(folder, folder === '' ? undefined : bulkOf(folder));
    return known.get(folder);
  };
}

/** By path and stamp, so that a file is read once however often it is scanned. */
const hashes: Map<string, string> = new Map();
/** Longer than the coarsest file system's clock takes to move. */
const SETTLED_MS = 2_000;

function contentOf(path: string, stats: Stats): string {
  const key = path + stampOf(stats);
  const hash = hashes.get(key) ?? hashOf(readUnchecked(path));
  if (hashes.size === 2 * BOUNDS.hashedFiles) hashes.clear();
  if (Date.now() - stats.ctimeMs > SETTLED_MS) hashes.set(key, hash);
  return hash + (stats.mode & 0o100 ? ' x' : '');
}

export async function scan(
  tree: Tree,
  isStamped: (name: string) => boolean,
  isIgnored: (name: string, stats: Stats) => boolean = () => false,
): Promise<Fingerprints> {
  const files: Fingerprints = new Map();
  let hashed = 0;
  let newest = 0;

  function fingerprintOf(name: string, path: string): string | undefined {
    const stats = lstatSync(path);
    if (isIgnored(name, stats)) return undefined;
    newest = Math.max(newest, stats.ctimeMs);
    if (stats.isSymbolicLink()) return `link ${readlinkSync(path)}`;
    if (!stats.isFile()) return 'special';

    const isHashed =
      !isStamped(name) &&
      !tree.isHidden(path) &&
      stats.size <= BOUNDS.fileBytes &&
      hashed++ < BOUNDS.hashedFiles;
    return (isHashed && attempt(() => contentOf(path, stats))) || stampOf(stats);
  }

  const unreadable = await walk({ name: '.', path: tree.root }, ({ name, path, dirent }) => {
    if (tree.isData(path)) return false;
    if (files.size >= BOUNDS.scannedFiles) {
      files.set('./', UNSEEN);
      return false;
    }
    if (dirent.isDirectory()) {
      files.set(`${name}/`, FOLDER);
      return true;
    }
    const { print } = attempt(() => ({ print: fingerprintOf(name, path) })) ?? { print: UNSEEN };
    if (print !== undefined) files.set(name, print);
    return false;
  });
  for (const name of unreadable) files.set(name, UNSEEN);

  if (Math.abs(Date.now() - newest) < BOUNDS.clockStepMs) await setTimeout(BOUNDS.clockStepMs);
  return files;
}

/** The files that a pass is bound to. The host's own output may be redirected into the tree. */
export async function steadyFiles(
  tree: Tree,
  by: 'content' | 'stamp',
  volatile: readonly string[],
): Promise<Fingerprints> {
  const globs = volatile.map((glob) => glob.replace(/^\.\/|\/$/g, ''));
  const isVolatile = picomatch([...VOLATILE, ...globs.flatMap((glob) => [glob, `${glob}/**`])], {
    dot: true,
  });
  const own = [1, 2].flatMap((stream) => attempt(() => fstatSync(stream)) ?? []);
  const bulkOf = bulkFinder(outputsOf(tree));

  const files = await scan(
    tree,
    (name) => by === 'stamp' || bulkOf(name) !== undefined,
    (_, { ino, dev }) => own.some((stream) => stream.ino === ino && stream.dev === dev),
  );
  const pace = pacer();
  for (const name of files.keys()) {
    if (isVolatile(name.replace(/\/$/, ''))) files.delete(name);
    await pace();
  }
  return files;
}
