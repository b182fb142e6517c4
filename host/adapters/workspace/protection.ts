/** Keeps tools off protected files beforehand. Verification compares them afterwards in any case. */

import { join, posix, resolve } from 'node:path';
import type { Json } from '../../../actors/kernel/json.ts';
import { openBaseline } from './baseline.ts';
import { protectedFiles, protectionOf, rulesOf } from './protect.ts';
import { outputsIn, outputsOf } from './scan.ts';
import { isWithin, type Tree } from './tree.ts';

export interface Protection {
  protect: readonly string[];
  baseline: Json | undefined;
}

export type ProtectionOf = (commitment: string) => Protection;

/** A folder that is protected whole stands for all that is in it, so nothing can be added either. */
export async function protectedPaths(tree: Tree, { protect }: Protection): Promise<string[]> {
  const isProtected = protectionOf(tree, protect);
  const exceptions = rulesOf(tree, protect).exceptions.map(({ base }) => resolve(tree.root, base));

  function isWhole(folder: string): boolean {
    const path = join(tree.root, folder);
    return (
      isProtected(folder) &&
      !exceptions.some((base) => isWithin(base, path) || isWithin(path, base))
    );
  }
  function outermost(name: string): string {
    const folder = posix.dirname(name);
    return folder !== '.' && isWhole(folder) ? outermost(folder) : name;
  }

  const files = await protectedFiles(tree, protect, outputsIn(outputsOf(tree)));
  return [...new Set([...files.keys()].map(outermost))].map((name) => join(tree.root, name));
}

/** Throws unless the protected files stay, or come closer to, the ones that the work began with. */
export async function assertUnprotected(
  tree: Tree,
  { protect, baseline }: Protection,
  { removed, added }: { removed: string[]; added: string[] },
): Promise<void> {
  const isProtected = protectionOf(tree, protect);
  if (![...removed, ...added].some(isProtected)) return;

  const original =
    baseline === undefined ? undefined : (await openBaseline(baseline)).protectedFiles;
  const lost = removed.find((name) => original?.has(name) ?? isProtected(name));
  if (lost) throw new Error(`"${lost}" is protected, and must stay where it is.`);
  const stray = added.find((name) => isProtected(name) && !original?.has(name));
  if (stray)
    throw new Error(`"${stray}" would be among the protected files. Choose another place.`);
}
