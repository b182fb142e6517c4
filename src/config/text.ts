/** Reads a text file however an editor saved it. */

import { readFileSync } from 'node:fs';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import { encodingOf } from './encoding.ts';

export function readText(file: string): string {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new PinholdError('bad_config', `${file}: cannot be read (${messageOf(error)}).`);
  }
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text.replace(/^\uFEFF+/, '').replace(/\r\n?/g, '\n');
  } catch {
    throw new PinholdError('bad_config', `${file}: is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  }
}
