/** A folder, and the rules that keep a path inside it and away from the host's own files. */

import {
  type Dirent,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { headline } from '../../../actors/kernel/text.ts';
import type { ToolContext } from '../tools/port.ts';

/** History, dependencies and caches. Other programs keep them, so no file tool may change them. */
export const MANAGED_FOLDERS: ReadonlySet<string> = new Set([
  '.git',
  '.hg',
  '.svn',
  'node_modules',
  '.venv',
  '.tox',
  '.gradle',
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
]);

const MOST_LINKS = 40;
const IGNORES_CASE = process.platform === 'darwin' || process.platform === 'win32';

export interface HostFiles {
  data: string | undefined;
  secrets: readonly string[];
  /** A cluster's own folders in workspaces. They are treated as the data folder is. */
  marks?: readonly string[];
}

/** Finds the tree that a tool call works in. */
export type TreeFor = (context: ToolContext, access: 'read' | 'write') => Promise<Tree>;

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** For a look at a file that may be missing or unreadable. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (!/^E[A-Z]+$/.test(codeOf(error) ?? '')) throw error;
    return undefined;
  }
}

export function isWithin(folder: string, path: string): boolean {
  const [outer, inner] = IGNORES_CASE ? [folder.toLowerCase(), path.toLowerCase()] : [folder, path];
  return inner === outer || inner.startsWith(outer.endsWith(sep) ? outer : outer + sep);
}

/** Where a path leads, even if it does not exist yet or ends in a dangling link. */
export function realPath(path: string, links = { followed: 0 }): string {
  const real = attempt(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;

  const parent = realPath(dirname(path), links);
  const here = join(parent, basename(path));
  const target = attempt(() => readlinkSync(here));
  if (target === undefined) return here;
  if (++links.followed > MOST_LINKS) {
    throw Object.assign(new Error('Too many links.'), { code: 'ELOOP' });
  }
  return realPath(resolve(parent, target), links);
}

/** The links that are followed on the way along an absolute path, each by its own real place. */
export function linksOn(path: string): string[] {
  return addLinks(path, []);
}

function addLinks(path: string, links: string[]): string[] {
  if (dirname(path) === path || links.length > MOST_LINKS) return links;
  addLinks(dirname(path), links);

  const folder = attempt(() => realPath(dirname(path)));
  const target = folder && attempt(() => readlinkSync(join(folder, basename(path))));
  if (!folder || !target) return links;
  links.push(join(folder, basename(path)));
  return addLinks(resolve(folder, target), links);
}

function holdsFile(path: string, file: Stats, depth: number): boolean {
  const stats = attempt(() => statSync(path));
  if (!stats?.isDirectory()) return stats?.ino === file.ino && stats.dev === file.dev;
  const entries: Dirent[] = attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
  return entries.some(
    (entry) =>
      (entry.isFile() || (entry.isDirectory() && depth > 0)) &&
      holdsFile(join(path, entry.name), file, depth - 1),
  );
}

export class Tree {
  readonly root: string;
  /** The data folder and the secrets, as they were named. */
  readonly hostFiles: readonly string[];
  readonly #data: string | undefined;
  readonly #secrets: string[];
  readonly #marks: string[];

  /** Made afresh for each use, since links may have been changed in between. */
  constructor(root: string, { data, secrets, marks = [] }: HostFiles) {
    this.root = realPath(root);
    this.#marks = marks.filter((mark) => isWithin(this.root, mark));
    this.hostFiles = [...(data === undefined ? [] : [data]), ...secrets, ...marks].map((one) =>
      resolve(one),
    );
    this.#data = data === undefined ? undefined : realPath(resolve(data));
    this.#secrets = secrets.map((secret) => realPath(resolve(secret)));
  }

  /** From the root, with forward slashes. */
  nameOf(path: string): string {
    return relative(this.root, path).split(sep).join('/') || '.';
  }

  /** A tree that itself lies in the data folder is set apart from the rest of it by its root. */
  isData(path: string): boolean {
    const data = this.#data;
    if (this.#marks.some((mark) => isWithin(mark, path))) return true;
    return data !== undefined && isWithin(data, path) && !isWithin(data, this.root);
  }

  isHidden(path: string): boolean {
    return this.isData(path) || this.#secrets.some((secret) => isWithin(secret, path));
  }

  /** Whether a file is one of the host's own under another name. */
  isHardLinkToHidden(file: Stats): boolean {
    if (!file.isFile() || file.nlink < 2) return false;
    return (
      (this.#data !== undefined && holdsFile(this.#data, file, 0)) ||
      this.#secrets.some((secret) => holdsFile(secret, file, 8))
    );
  }

  /** The real place of a path that a model gave. Throws unless it may be used. */
  locate(given: string, access: 'read' | 'write'): string {
    const quoted = `"${headline(given)}"`;
    if (given.includes('\0')) throw new Error('A path cannot hold a NUL character.');

    const written = resolve(this.root, given);
    const path = realPath(written);
    if (!isWithin(this.root, path)) {
      const how =
        isWithin(this.root, written) && !isAbsolute(given) ? 'is a link that leads' : 'is';
      throw new Error(`${quoted} ${how} outside the workspace. Use a path inside it.`);
    }

    const stats = attempt(() => statSync(path));
    if (this.isHidden(path) || (stats && this.isHardLinkToHidden(stats))) {
      throw new Error(`${quoted} belongs to the host, and no tool may touch it.`);
    }

    const managed = this.nameOf(path)
      .split('/')
      .find((part) => MANAGED_FOLDERS.has(part.toLowerCase()));
    if (access === 'write' && managed) {
      throw new Error(`${quoted} is in ${managed}, which file tools may read but not change.`);
    }
    return path;
  }
}
