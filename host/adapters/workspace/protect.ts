/** Fingerprints of the files that must not change. */

import { createHash } from 'node:crypto';
import { createReadStream, readlinkSync, type Stats, statSync } from 'node:fs';
import { isAbsolute, posix } from 'node:path';
import picomatch from 'picomatch';
import { hashOf, readUnchecked } from './contents.ts';
import { BOUNDS } from './limits.ts';
import { attempt, isWithin, MANAGED_FOLDERS, realPath, type Tree } from './tree.ts';
import { type Entry, entriesOf, type Folder, pacer } from './walk.ts';

/** By the name of the file. */
export type Fingerprints = Map<string, string>;

export interface Difference {
  name: string;
  how: 'added' | 'removed' | 'changed';
}

interface Rule {
  matches(name: string): boolean;
  /** The part before the first wildcard. */
  base: string;
  parts: string[];
}

function ruleOf(tree: Tree, given: string): Rule {
  const local = isAbsolute(given) ? tree.nameOf(realPath(given)) : given;
  const path = posix.normalize(local).replace(/\/$/, '');
  // As in .gitignore, "*.test.js" means at any depth.
  const glob = path === '.' ? '**' : /^[^/]*\*[^/]*$/.test(local) ? `**/${path}` : path;
  const isMatch = picomatch([glob, `${glob}/**`], { dot: true });
  return {
    // A real name may look like a glob, as "app/[id]" does.
    matches: (name) => isMatch(name) || `${name}/`.startsWith(`${path}/`),
    base: picomatch.scan(glob).base,
    parts: glob.split(/[/{},]/),
  };
}

async function contentHash(path: string, { size }: Stats): Promise<string> {
  try {
    if (size <= BOUNDS.diffedFileBytes) return hashOf(readUnchecked(path));
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return hashOf(hash.digest());
  } catch {
    return 'unreadable';
  }
}

/**
 * A link counts both by where it points and by what is there. Managed and build folders, which
 * ordinary commands rewrite, count only where a pattern asks for them.
 */
export async function protectedFiles(
  tree: Tree,
  protect: readonly string[],
  isOutput: (name: string) => boolean,
): Promise<Fingerprints> {
  const patterns = protect.map((pattern) => pattern.trim()).filter(Boolean);
  const rules = patterns.filter((text) => !text.startsWith('!')).map((text) => ruleOf(tree, text));
  const exceptions = patterns
    .filter((text) => text.startsWith('!'))
    .map((text) => ruleOf(tree, text.slice(1)));

  const found: Fingerprints = new Map();
  const pace = pacer();

  function reaches(rule: Rule, { name, dirent }: Entry): boolean {
    const { base, parts } = rule;
    if (`${base}/`.startsWith(`${name}/`)) return true;
    if (base !== '' && !name.startsWith(`${base}/`) && !rule.matches(name)) return false;
    if (parts.includes(dirent.name)) return true;
    if (MANAGED_FOLDERS.has(dirent.name)) return false;
    return base !== '' || !isOutput(name);
  }

  async function visit(folder: Folder, active: Rule[], above: string[]): Promise<void> {
    for (const entry of entriesOf(folder)) {
      await pace();
      const { name, dirent } = entry;
      const link = dirent.isSymbolicLink() ? attempt(() => readlinkSync(entry.path)) : undefined;
      const path = link ? (attempt(() => realPath(entry.path)) ?? entry.path) : entry.path;
      if (tree.isData(entry.path)) continue;

      const isProtected =
        active.some((rule) => rule.matches(name)) && !exceptions.some((rule) => rule.matches(name));
      if (dirent.isFile() && !isProtected) continue;
      const stats = tree.isData(path) ? undefined : attempt(() => statSync(path));

      if (stats?.isDirectory()) {
        const inner = active.filter((rule) => reaches(rule, entry));
        if (inner.length === 0) continue;
        if (isWithin(tree.root, path) && !above.includes(path)) {
          await visit({ name, path }, inner, [...above, path]);
        }
        if (!link) continue;
      }
      if (!isProtected) continue;

      const content = stats?.isFile() ? await contentHash(path, stats) : 'no file';
      const place = tree.nameOf(path) === name ? '' : tree.nameOf(path);
      found.set(name, [content, (stats?.mode ?? 0) & 0o100, link ?? '', place].join(' '));
    }
  }

  if (rules.length > 0) await visit({ name: '.', path: tree.root }, rules, [tree.root]);
  return found;
}

export function differences(before: Fingerprints, after: Fingerprints): Difference[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .sort()
    .map((name) => ({
      name,
      how: !before.has(name) ? 'added' : after.has(name) ? 'changed' : 'removed',
    }));
}
