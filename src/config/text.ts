/** Reads a text file however an editor saved it. */

import { readFileSync } from 'node:fs';
import { decode } from '../../host/kernel/decode.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';

export function readText(file: string): string {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new PinholdError('bad_config', `${file}: cannot be read (${messageOf(error)}).`);
  }
  const { text, isGuess } = decode(bytes);
  if (isGuess) {
    throw new PinholdError('bad_config', `${file}: is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  }
  return text.replace(/^\uFEFF+/, '').replace(/\r\n?/g, '\n');
}
