/** The bytes of a file, and the text that they spell. */

import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync } from 'node:fs';
import iconv from 'iconv-lite';
import { headline } from '../../../actors/kernel/text.ts';
import { type Decoded, decode } from '../../kernel/decode.ts';
import { BOUNDS } from './limits.ts';
import { codeOf } from './tree.ts';

/** What is opened may no longer be what was looked at: neither follow a link nor wait on a pipe. */
const READ_FLAGS: number = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

const PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist. Use list_files to see what does',
  ENOTDIR: 'has a file where it needs a folder',
  EEXIST: 'has a file where it needs a folder',
  EACCES: 'is closed to the host by its permissions',
  EPERM: 'is closed to the host by its permissions',
  ELOOP: 'is a link that leads in a circle',
  ENAMETOOLONG: 'is too long a name',
  ENOSPC: 'could not be written: the disk is full',
  EXDEV: 'cannot be moved to another disk',
  EROFS: 'is on a read-only disk',
};

/** Puts a system error in words, with the path as the model gave it. */
export async function explaining<T>(given: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const problem = PROBLEMS[codeOf(error) ?? ''];
    throw problem ? new Error(`"${headline(given)}" ${problem}.`) : error;
  }
}

export function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('base64url').slice(0, 22);
}

export function readUnchecked(path: string): Buffer {
  const file = openSync(path, READ_FLAGS);
  try {
    return fstatSync(file).isFile() ? readFileSync(file) : Buffer.alloc(0);
  } finally {
    closeSync(file);
  }
}

export function readBytes(path: string, name: string): Buffer {
  const stats = lstatSync(path);
  if (stats.isDirectory()) throw new Error(`"${name}" is a folder. Use list_files to look in it.`);
  if (!stats.isFile()) throw new Error(`"${name}" is a pipe, socket or device, not a file.`);
  if (stats.size > BOUNDS.fileBytes) {
    throw new Error(`"${name}" has ${stats.size} bytes; file tools stop at ${BOUNDS.fileBytes}.`);
  }
  return readUnchecked(path);
}

export function isBinary({ text, isUnmarked }: Decoded): boolean {
  return isUnmarked || text.slice(0, 8_192).includes('\0');
}

export function textOf(bytes: Buffer, name: string): Decoded {
  const decoded = decode(bytes);
  if (isBinary(decoded))
    throw new Error(`"${name}" is a binary file, and file tools handle only text.`);
  return decoded;
}

export function guessNote({ encoding }: Decoded): string {
  return `It is not valid UTF-8. It was read as ${encoding}, so characters outside ASCII may be wrong`;
}

/** Replaces text that is in the file once, and leaves every other byte as it is. */
export function splice(bytes: Buffer, file: Decoded, found: string, replacement: string): Buffer {
  const endsInText = (order: string): boolean => {
    const spelled = iconv.encode(file.text, order);
    return bytes.subarray(-spelled.length).equals(spelled);
  };
  const isWide = file.encoding === 'utf-16';
  const narrow = file.isGuess ? file.encoding : 'utf-8';
  const encoding = isWide ? (endsInText('utf-16be') ? 'utf-16be' : 'utf-16le') : narrow;

  const [old, fresh] = [iconv.encode(found, encoding), iconv.encode(replacement, encoding)];
  const at = bytes.indexOf(old, 0, isWide ? 'utf16le' : 'latin1');
  const isSpelled = !file.isGuess || iconv.decode(fresh, encoding) === replacement;
  if (at < 0 || !isSpelled || (file.isGuess && (found + replacement).includes('\uFFFD'))) {
    throw new Error('The file is not UTF-8 and cannot hold the new text. Use write_file.');
  }
  return Buffer.concat([bytes.subarray(0, at), fresh, bytes.subarray(at + old.length)]);
}
