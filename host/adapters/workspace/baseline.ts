/** The state of a tree as one bounded value, and what has changed since. It never consults git. */

import { lstatSync, readlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import ignore from 'ignore';
import picomatch from 'picomatch';
import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { decode, hashOf, readUnchecked } from './contents.ts';
import { byImportance, renderDiff, shown } from './diff.ts';
import { BOUNDS } from './limits.ts';
import type { Comparison } from './port.ts';
import { differences, type Fingerprints, protectedFiles } from './protect.ts';
import { attempt, MANAGED_FOLDERS, type Tree } from './tree.ts';
import { type Entry, pacer, walk } from './walk.ts';

const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'target', 'coverage', 'venv', '.next', '.cache'];

const baselineSchema = z.object({ format: z.literal(1), gzip: z.string() });

interface Snapshot {
  /** Which folders hold build output: by the .gitignore as it was, so that no edit can hide a file, or else by globs. */
  gitignore: string | undefined;
  outputs: string[];
  files: [name: string, fingerprint: string][];
  protectedFiles: [name: string, fingerprint: string][];
  texts: [name: string, text: string][];
}

/** A folder named "build" may well hold sources, so a project's .gitignore has the last word. */
function outputsIn({
  outputs,
  gitignore,
}: Pick<Snapshot, 'outputs' | 'gitignore'>): (folder: string) => boolean {
  if (gitignore === undefined) return picomatch(outputs, { dot: true });

  const rules = ignore({ allowRelativePaths: true }).add(gitignore);
  return (folder) => OUTPUT_FOLDERS.includes(posix.basename(folder)) && rules.ignores(`${folder}/`);
}

function textAt(tree: Tree, path: string): string | undefined {
  return attempt(() => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return `[a link to ${readlinkSync(path)}]\n`;
    if (!stats.isFile() || stats.size > BOUNDS.diffedFileBytes) return undefined;
    return tree.isHardLinkToHidden(stats) ? undefined : decode(readUnchecked(path))?.text;
  });
}

function fingerprintAt(path: string): string | undefined {
  return attempt(() => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return `link ${readlinkSync(path)}`;
    if (!stats.isFile()) return 'special';
    // Hashing data sets and videos would take minutes. Protected files are hashed at any size.
    if (stats.size > BOUNDS.fileBytes) return `${stats.size} ${Math.round(stats.mtimeMs)}`;
    return hashOf(readUnchecked(path)) + (stats.mode & 0o100 ? ' x' : '');
  });
}

async function fingerprints(
  tree: Tree,
  isOutput: (name: string) => boolean,
): Promise<Fingerprints> {
  const skips = ({ name, path, dirent }: Entry): boolean =>
    tree.isHidden(path) ||
    (dirent.isDirectory() && (MANAGED_FOLDERS.has(dirent.name) || isOutput(name)));

  const files: Fingerprints = new Map();
  for await (const { name, path } of walk({ name: '.', path: tree.root }, skips)) {
    files.set(name, fingerprintAt(path) ?? 'unreadable');
    if (files.size === BOUNDS.baselineFiles) break;
  }
  return files;
}

async function textsOf(tree: Tree, files: Fingerprints): Promise<Snapshot['texts']> {
  const pace = pacer();
  const texts: Snapshot['texts'] = [];
  let room: number = BOUNDS.baselineTextBytes;

  for (const { name } of byImportance([...files.keys()].map((name) => ({ name })))) {
    await pace();
    const text = textAt(tree, join(tree.root, name));
    if (text === undefined) continue;
    room -= Buffer.byteLength(text);
    if (room < 0) break;
    texts.push([name, text]);
  }
  return texts;
}

export async function takeBaseline(tree: Tree, protect: readonly string[]): Promise<Json> {
  const rules = { gitignore: textAt(tree, join(tree.root, '.gitignore')), outputs: OUTPUT_FOLDERS };
  const isOutput = outputsIn(rules);
  const files = await fingerprints(tree, isOutput);

  const snapshot: Snapshot = {
    ...rules,
    files: [...files],
    protectedFiles: [...(await protectedFiles(tree, protect, isOutput))],
    texts: await textsOf(tree, files),
  };
  const packed = await promisify(gzip)(JSON.stringify(snapshot), { level: 4 });
  return { format: 1, gzip: packed.toString('base64') };
}

export async function compareWith(
  tree: Tree,
  baseline: Json,
  protect: readonly string[],
): Promise<Comparison> {
  const packed = Buffer.from(baselineSchema.parse(baseline).gzip, 'base64');
  // The checksum in gzip vouches that this is what `takeBaseline` wrote.
  const before: Snapshot = JSON.parse((await promisify(gunzip)(packed)).toString());
  const isOutput = outputsIn(before);

  const touched = differences(
    new Map(before.protectedFiles),
    await protectedFiles(tree, protect, isOutput),
  ).map(({ name, how }) => `${shown(name)} (${how})`);

  const files = await fingerprints(tree, isOutput);
  const texts = new Map(before.texts);
  const diff = await renderDiff(
    differences(new Map(before.files), files),
    (name) => texts.get(name),
    (name) => textAt(tree, join(tree.root, name)),
  );

  const isPartial = Math.max(files.size, before.files.length) === BOUNDS.baselineFiles;
  const caveat = `[Only the ${BOUNDS.baselineFiles} files nearest the root were compared.]`;
  return { touched, diff: isPartial ? `${caveat}\n${diff}` : diff };
}
