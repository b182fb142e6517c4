/** The state of a tree as a fingerprint for each name, and what can be told from two of them. */

import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gunzipSync, gzip, gzipSync } from 'node:zlib';
import { jsonChunks } from '../../kernel/json-chunks.ts';
import { pacer } from '../../kernel/slices.ts';

/** By the name of the file. The name of a folder ends in "/". */
export type Fingerprints = Map<string, string>;

/** Begins a fingerprint that says when a file was last written, and not what it holds. */
export const STAMP = '@';

export interface Difference {
  name: string;
  how: 'added' | 'removed' | 'changed';
}

export function differences(before: Fingerprints, after: Fingerprints): Difference[] {
  const names = [...after.keys()].filter((name) => before.get(name) !== after.get(name));
  for (const name of before.keys()) if (!after.has(name)) names.push(name);
  return names.sort().map((name) => ({
    name,
    how: !before.has(name) ? 'added' : after.has(name) ? 'changed' : 'removed',
  }));
}

export function digestOf(files: Fingerprints): string {
  return createHash('sha256')
    .update(JSON.stringify([...files]))
    .digest('base64url')
    .slice(0, 16);
}

/** Less than this is done sooner than a trip to the thread pool. */
const SMALL = 16_384;

export async function pack(value: unknown): Promise<string> {
  const pace = pacer();
  const chunks: Buffer[] = [];
  for (const chunk of jsonChunks(value)) {
    if (chunks.push(Buffer.from(chunk)) > 1) await pace();
  }
  const bytes = Buffer.concat(chunks);
  const packed =
    bytes.length < SMALL ? gzipSync(bytes) : await promisify(gzip)(bytes, { level: 4 });
  return packed.toString('base64');
}

/** The checksum in gzip vouches that this is what `pack` was given. */
export async function unpack<T>(packed: string): Promise<T> {
  const bytes = Buffer.from(packed, 'base64');
  const text = bytes.length < SMALL ? gunzipSync(bytes) : await promisify(gunzip)(bytes);
  const [pace, value] = [pacer(), JSON.parse(text.toString())];
  if (text.length >= SMALL) await pace();
  return value;
}
