/** Fingerprints of the files that must not change. */

import { createHash } from 'node:crypto';
import { createReadStream, readlinkSync, type Stats, statSync } from 'node:fs';
import { isAbsolute, posix } from 'node:path';
import picomatch from 'picomatch';
import { pacer } from '../../kernel/slices.ts';
import { hashOf, readUnchecked } from './contents.ts';
import { BOUNDS } from './limits.ts';
import type { Fingerprints } from './state.ts';
import { attempt, isWithin, MANAGED_FOLDERS, realPath, type Tree } from './tree.ts';
import { type Entry, entriesOf, type Folder } from './walk.ts';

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

export function rulesOf(
  tree: Tree,
  protect: readonly string[],
): Record<'rules' | 'exceptions', Rule[]> {
  const patterns = protect.map((pattern) => pattern.trim()).filter(Boolean);
  return {
    rules: patterns.filter((text) => !text.startsWith('!')).map((text) => ruleOf(tree, text)),
    exceptions: patterns
      .filter((text) => text.startsWith('!'))
      .map((text) => ruleOf(tree, text.slice(1))),
  };
}

export function protectionOf(tree: Tree, protect: readonly string[]): (name: string) => boolean {
  const { rules, exceptions } = rulesOf(tree, protect);
  return (name) =>
    rules.some((rule) => rule.matches(name)) && !exceptions.some((rule) => rule.matches(name));
}

async function contentHash(path: string, { size }: Stats): Promise<string> {
  try {
    if (size <= BOUNDS.keptFileBytes) return hashOf(readUnchecked(path));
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
  const { rules, exceptions } = rulesOf(tree, protect);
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
    const entries = entriesOf(folder);
    // Files could be put in a folder that can be entered but not listed.
    if (!entries && active.some((rule) => rule.matches(folder.name)))
      found.set(`${folder.name}/`, 'unreadable');

    for (const entry of entries ?? []) {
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
