/** The state of a tree as a fingerprint for each name, and what can be told from two of them. */

import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { Readable } from 'node:stream';
import { createGunzip, createGzip, gunzipSync, gzipSync } from 'node:zlib';
import { pacer } from '../../kernel/slices.ts';

/** By the name of the file. The name of a folder ends in "/". */
export type Fingerprints = Map<string, string>;

/** Begins a fingerprint that says when a file was last written, and not what it holds. */
export const STAMP = '@';

export function stampOf({ size, mtimeMs, ino, ctimeMs }: Stats): string {
  return `${STAMP}${size} ${Math.round(mtimeMs)} ${ino} ${ctimeMs}`;
}

export interface Difference {
  name: string;
  how: 'added' | 'removed' | 'changed';
}

export async function differences(
  before: Fingerprints,
  after: Fingerprints,
): Promise<Difference[]> {
  const pace = pacer();
  const names: string[] = [];
  let shared = 0;
  // Two scans mostly meet the same names in the same order, which spares looking each one up.
  const earlier = before.entries();
  let next = earlier.next().value;
  for (const [name, print] of after) {
    const was = next?.[0] === name ? next[1] : before.get(name);
    if (was !== print) names.push(name);
    if (was === undefined) continue;
    if (++shared % 1_000 === 0) await pace();
    while (next && next[0] !== name && !after.has(next[0])) next = earlier.next().value;
    if (next?.[0] === name) next = earlier.next().value;
  }
  if (shared < before.size)
    for (const name of before.keys()) {
      if (!after.has(name)) names.push(name);
      await pace();
    }
  return names.sort().map((name) => ({
    name,
    how: !before.has(name) ? 'added' : after.has(name) ? 'changed' : 'removed',
  }));
}

const BATCH_CHARACTERS = 64 * 1_024;

/** The JSON of the items, a few at a time and with no brackets around them. */
async function* batchesOf(items: Iterable<unknown>): AsyncGenerator<string> {
  const pace = pacer();
  let batch = '';
  for (const item of items) {
    batch += (batch && ',') + JSON.stringify(item);
    if (batch.length < BATCH_CHARACTERS) continue;
    yield batch;
    batch = '';
    await pace();
  }
  if (batch) yield batch;
}

export async function digestOf(files: Fingerprints): Promise<string> {
  const hash = createHash('sha256').update('[');
  let comma = '';
  for await (const batch of batchesOf(files)) {
    hash.update(comma + batch);
    comma = ',';
  }
  return hash.update(']').digest('base64url').slice(0, 16);
}

export async function mapOf(
  entries: Iterable<[string, string]>,
  convert: (value: string) => string = String,
): Promise<Map<string, string>> {
  const pace = pacer();
  const map = new Map<string, string>();
  for (const [name, value] of entries)
    if (map.set(name, convert(value)).size % 1_000 === 0) await pace();
  return map;
}

/** Less than this is done sooner than a trip to the thread pool. */
const SMALL = 16_384;

/** A line of JSON for the value with its maps left empty, and then a line for each batch of their entries. */
async function* linesOf(value: unknown): AsyncGenerator<string> {
  yield JSON.stringify(value, (_, field) => (field instanceof Map ? [] : field));
  if (typeof value !== 'object' || value === null) return;
  for (const [name, field] of Object.entries(value)) {
    if (!(field instanceof Map)) continue;
    for await (const batch of batchesOf(field)) yield `\n[${JSON.stringify(name)},${batch}]`;
  }
}

/** A field that is a map may be of any size, and is unpacked as the list of its entries. */
export async function pack(value: unknown): Promise<string> {
  const lines: Buffer[] = [];
  for await (const line of linesOf(value)) lines.push(Buffer.from(line));
  const isSmall = lines.reduce((sum, { length }) => sum + length, 0) < SMALL;
  const packed = isSmall
    ? gzipSync(Buffer.concat(lines))
    : Buffer.concat(
        await Readable.from(lines)
          .compose<Readable>(createGzip({ level: 4 }))
          .toArray(),
      );
  return packed.toString('base64');
}

/** A few at a time, since a buffer for all of them takes long to fill. */
function* bytesOf(base64: string): Generator<Buffer> {
  for (let at = 0; at < base64.length; at += BATCH_CHARACTERS)
    yield Buffer.from(base64.slice(at, at + BATCH_CHARACTERS), 'base64');
}

/** The checksum in gzip vouches that this is what `pack` was given. */
export async function unpack<T>(packed: string): Promise<T> {
  const chunks: Iterable<string> | AsyncIterable<string> =
    packed.length < SMALL
      ? [gunzipSync(Buffer.from(packed, 'base64')).toString()]
      : Readable.from(bytesOf(packed))
          .pipe(createGunzip({ chunkSize: BATCH_CHARACTERS }))
          .setEncoding('utf8');
  const lines = [''];
  for await (const chunk of chunks) {
    const [rest, ...next] = chunk.split('\n');
    lines.push(`${lines.pop()}${rest}`, ...next);
  }

  const pace = pacer();
  const value = JSON.parse(lines.shift() ?? '');
  for (const line of lines) {
    await pace();
    const [name, ...entries] = JSON.parse(line);
    value[name].push(...entries);
  }
  return value;
}
