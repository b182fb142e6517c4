/** The state of a tree as one bounded value, and what has changed since. It never consults git. */

import { lstatSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { clip } from '../../../actors/kernel/text.ts';
import { decode } from '../../kernel/decode.ts';
import { pacer } from '../../kernel/slices.ts';
import { guessNote, isBinary, readUnchecked } from './contents.ts';
import { byImportance, renderDiff, shown, type Version } from './diff.ts';
import { BOUNDS } from './limits.ts';
import type { Comparison, Unverified } from './port.ts';
import { protectedFiles, protectionOf } from './protect.ts';
import { bulkFinder, FOLDER, type Outputs, outputsIn, outputsOf, scan, UNSEEN } from './scan.ts';
import {
  type Difference,
  differences,
  type Fingerprints,
  mapOf,
  pack,
  STAMP,
  unpack,
} from './state.ts';
import { attempt, type Tree } from './tree.ts';

const baselineSchema = z.object({ format: z.literal([1, 2]), gzip: z.string() });

/** The build folders are fixed here, so that no later edit can hide a file's text. */
interface Stored extends Outputs {
  files: [name: string, fingerprint: string][];
  protectedFiles: [name: string, fingerprint: string][];
  /** A character for each byte, which packs far smaller than base64. Format 1 has the text itself. */
  texts: [name: string, bytes: string][];
}

interface Snapshot {
  outputs: Outputs;
  files: Fingerprints;
  protectedFiles: Fingerprints;
  texts: Map<string, string>;
  /** Format 1 has no stamps. */
  isPartial: boolean;
}

export async function openBaseline(baseline: Json): Promise<Snapshot> {
  const { format, gzip } = baselineSchema.parse(baseline);
  const { files, protectedFiles, texts, ...outputs } = await unpack<Stored>(gzip);
  return {
    outputs,
    files: await mapOf(files),
    protectedFiles: await mapOf(protectedFiles),
    texts: await mapOf(
      texts,
      format === 1 ? (text) => Buffer.from(text).toString('latin1') : String,
    ),
    isPartial: format === 1,
  };
}

function bytesAt(tree: Tree, name: string, most: number): Buffer | undefined {
  const path = join(tree.root, name);
  return attempt(() => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return Buffer.from(`[a link to ${readlinkSync(path)}]\n`);
    const isHidden = tree.isHidden(path) || tree.isHardLinkToHidden(stats);
    return stats.isFile() && stats.size <= most && !isHidden ? readUnchecked(path) : undefined;
  });
}

function versionOf(bytes: Buffer): Version {
  const file = decode(bytes);
  if (!isBinary(file)) return { text: file.text, ...(file.isGuess && { note: guessNote(file) }) };
  // A script still runs with a zero byte in a comment.
  if (file.isGuess || file.isUnmarked) return { note: 'Not shown: it is binary' };
  return { text: file.text.replaceAll('\0', '␀'), note: 'Its zero bytes are shown as ␀' };
}

async function textsOf(tree: Tree, files: Fingerprints): Promise<Snapshot['texts']> {
  const pace = pacer();
  const texts: Snapshot['texts'] = new Map();
  const hashed: { name: string }[] = [];
  for (const [name, print] of files) if (!print.startsWith(STAMP)) hashed.push({ name });
  let room: number = BOUNDS.baselineTextBytes;

  for (const { name } of await byImportance(hashed)) {
    await pace();
    const bytes = bytesAt(tree, name, BOUNDS.keptFileBytes);
    // UTF-16 has zero bytes too, so only a run of them marks a file as not worth the room.
    if (bytes === undefined || bytes.includes('\0\0\0')) continue;
    room -= bytes.length;
    if (room < 0) break;
    texts.set(name, bytes.toString('latin1'));
  }
  return texts;
}

function scanWith(tree: Tree, outputs: Outputs): Promise<Fingerprints> {
  const bulkOf = bulkFinder(outputs);
  return scan(tree, (name) => bulkOf(name) !== undefined);
}

/** The files as format 1 would have noted them: none of the stamps but a large file's size and date. */
function* withoutStamps(files: Fingerprints, before: Snapshot): Generator<[string, string]> {
  for (const [name, print] of files) {
    if (!print.startsWith(STAMP)) yield [name, print];
    else if (before.files.has(name)) yield [name, print.slice(1).split(' ', 2).join(' ')];
  }
}

async function changesSince(before: Snapshot, files: Fingerprints): Promise<Difference[]> {
  const now = before.isPartial ? await mapOf(withoutStamps(files, before)) : files;
  return differences(before.files, now);
}

function copyEntry(name: string, from: Map<string, string>, to: Map<string, string>): void {
  const entry = from.get(name);
  if (entry === undefined) to.delete(name);
  else to.set(name, entry);
}

export async function takeBaseline(
  tree: Tree,
  protect: readonly string[],
  unverified: readonly Unverified[],
): Promise<Json> {
  const earlier = await Promise.all(
    unverified.map(async (work) => ({ ...work, before: await openBaseline(work.baseline) })),
  );
  // Unverified work may have edited .gitignore.
  const outputs = earlier[0]?.before.outputs ?? outputsOf(tree);
  const isOutput = outputsIn(outputs);
  const now = await scanWith(tree, outputs);
  const files = await mapOf(now);
  const texts = await textsOf(tree, files);
  const guarded = await protectedFiles(tree, protect, isOutput);
  const isProtected = protectionOf(tree, protect);

  for (const { before, isOwn, protect: theirs } of earlier.toReversed()) {
    for (const { name } of (await changesSince(before, now)).filter(({ name }) => isOwn(name))) {
      copyEntry(name, before.files, files);
      copyEntry(name, before.texts, texts);
    }

    // Only what both protect: unfinished work on any other file is for a verifier to judge.
    const left = await protectedFiles(tree, theirs, isOutput);
    for (const { name } of await differences(before.protectedFiles, left)) {
      if (isProtected(name) && isOwn(name)) copyEntry(name, before.protectedFiles, guarded);
    }
  }

  return { format: 2, gzip: await pack({ ...outputs, files, protectedFiles: guarded, texts }) };
}

export async function thinned(tree: Tree, baseline: Json): Promise<Json> {
  const { format, gzip } = baselineSchema.parse(baseline);
  const before = await openBaseline(baseline);
  const changes = await changesSince(before, await scanWith(tree, before.outputs));
  const changed = new Set(changes.map(({ name }) => name));
  const stored = await unpack<Stored>(gzip);
  const texts = new Map(stored.texts.filter(([name]) => changed.has(name)));
  const { files, protectedFiles } = before;
  return { format, gzip: await pack({ ...stored, files, protectedFiles, texts }) };
}

/** A folder that came or went is told by what is in it, unless it is empty. */
function withoutFullFolders(changes: Difference[]): Difference[] {
  return changes.filter(
    ({ name }, index) => !name.endsWith('/') || !changes[index + 1]?.name.startsWith(name),
  );
}

/** What test runners, editors and file browsers leave beside the files that they open. */
const LITTER = /\.log$|(^|\/)(\.DS_Store|\.[^/]+\.sw[a-p])$/;

export async function touchedSince(
  tree: Tree,
  before: Snapshot,
  protect: readonly string[],
): Promise<string[]> {
  const now = await protectedFiles(tree, protect, outputsIn(before.outputs));
  return (await differences(before.protectedFiles, now))
    .filter(({ name, how }) => how !== 'added' || !LITTER.test(name))
    .map(({ name, how }) => `${shown(name)} (${how})`);
}

export async function compareWith(
  tree: Tree,
  baseline: Json,
  protect: readonly string[],
  byproducts?: ReadonlySet<string>,
): Promise<Comparison> {
  const before = await openBaseline(baseline);
  const touched = await touchedSince(tree, before, protect);

  const files = await scanWith(tree, before.outputs);
  const bulkOf = bulkFinder(before.outputs);
  const diff = await renderDiff(
    withoutFullFolders(await changesSince(before, files)).map((one) => ({
      ...one,
      bulk: bulkOf(one.name),
      isByproduct: byproducts?.has(one.name) === true,
    })),
    (name) => {
      const kept = before.texts.get(name);
      return kept === undefined ? {} : versionOf(Buffer.from(kept, 'latin1'));
    },
    (name) => {
      const bytes = bytesAt(tree, name, BOUNDS.fileBytes);
      return bytes ? versionOf(bytes) : { note: 'Not shown: it is large, private or unreadable' };
    },
  );

  const unseen = new Set<string>();
  for (const [name, print] of files) {
    const isUnnoted =
      before.isPartial && print.startsWith(STAMP) && print !== FOLDER && !before.files.has(name);
    if (print === UNSEEN) unseen.add(shown(name));
    else if (isUnnoted && !tree.isHidden(join(tree.root, name)))
      unseen.add(shown(name.replace(/\/.*/s, '/')));
  }
  if (unseen.size === 0) return { touched, diff };
  const caveat = `[Not all of these could be compared, so they may have changed too: ${clip([...unseen].join(', '), 2_000)}]`;
  return { touched, diff: `${caveat}\n${diff}` };
}
