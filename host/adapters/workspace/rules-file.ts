/** The instructions that a project keeps for coding agents. */

import { closeSync, constants, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { wellFormed } from '../../../actors/kernel/text.ts';
import { decode } from '../../kernel/decode.ts';
import { isBinary } from './contents.ts';
import { BOUNDS } from './limits.ts';
import { attempt, type HostFiles, Tree } from './tree.ts';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];

function startOf(path: string): Buffer {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    // No encoding spends more than four bytes on a character, so a longer file is seen to be.
    const bytes = Buffer.alloc((BOUNDS.rulesCharacters + 2) * 4);
    return bytes.subarray(0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Empty for whatever is not a text file that a file tool could read. */
function textOf(root: string, host: HostFiles, name: string): string {
  try {
    const path = new Tree(root, host).locate(name, 'read');
    const file = statSync(path).isFile() ? decode(startOf(path)) : undefined;
    return file && !isBinary(file) ? file.text : '';
  } catch {
    return '';
  }
}

export function rulesAt(root: string, host: HostFiles): string {
  const present = attempt(() => readdirSync(root)) ?? [];
  const candidates = NAMES.flatMap((usual) => [
    ...present.filter((name) => name === usual),
    ...present.filter((name) => name !== usual && name.toLowerCase() === usual.toLowerCase()),
  ]);

  for (const name of candidates) {
    const text = textOf(root, host, name);
    const kept = wellFormed(text.slice(0, BOUNDS.rulesCharacters)).replace(/\r\n?/g, '\n').trim();
    if (kept === '') continue;
    const rest =
      text.length > BOUNDS.rulesCharacters ? `\n[… the rest of ${name} is left out …]` : '';
    return `From the workspace's ${name}:\n\n${kept}${rest}`;
  }
  return '';
}
