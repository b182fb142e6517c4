/** The bytes of a file, and the text that they spell. */

import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync } from 'node:fs';
import { headline } from '../../../actors/kernel/text.ts';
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

export interface Decoded {
  /** Without its byte order mark. */
  text: string;
  /** Spells other text the way that this file was spelled. */
  encode(text: string): Buffer;
}

function toLatin1(text: string): Buffer {
  if (/[\u{100}-\u{10ffff}]/u.test(text)) {
    throw new Error('The file is not UTF-8 and cannot hold the new text. Use write_file.');
  }
  return Buffer.from(text, 'latin1');
}

/** Nothing, if the bytes are not text. */
export function decode(bytes: Buffer): Decoded | undefined {
  const mark = bytes.subarray(0, 3).toString('hex');

  if (/^(fffe|feff)/.test(mark) && bytes.length % 2 === 0) {
    const ordered = (units: Buffer): Buffer => (mark.startsWith('fe') ? units.swap16() : units);
    const text = ordered(Buffer.from(bytes)).toString('utf16le', 2);
    if (text.includes('\0')) return undefined;
    return { text, encode: (next) => ordered(Buffer.from(`\uFEFF${next}`, 'utf16le')) };
  }

  if (bytes.subarray(0, 8_192).includes(0)) return undefined;
  if (!isUtf8(bytes)) return { text: bytes.toString('latin1'), encode: toLatin1 };

  const bom = mark === 'efbbbf' ? '\uFEFF' : '';
  return { text: bytes.toString().slice(bom.length), encode: (next) => Buffer.from(bom + next) };
}

export function textOf(bytes: Buffer, name: string): Decoded {
  const decoded = decode(bytes);
  if (!decoded) throw new Error(`"${name}" is a binary file, and file tools handle only text.`);
  return decoded;
}
