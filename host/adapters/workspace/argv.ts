/** From a command as a person types it to the arguments of a program that runs without a shell. */

import { headline } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../kernel/errors.ts';

const PIECE = /[ \t]+|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|&&|\|\||\$[\w({]|./gsu;
const SHELL_SYNTAX = /^(?:&&|\|\||[|&;<>`\r\n]|\$.)$/;

function badCommand(text: string, problem: string): PinholdError {
  return new PinholdError('invalid_input', `The command "${headline(text)}" ${problem}`);
}

function needsShell(text: string, what: string): PinholdError {
  const quoted = `'${headline(text).replaceAll("'", `'\\''`)}'`;
  return badCommand(text, `${what}, but commands run without a shell. Write: sh -c ${quoted}`);
}

function unquoted(piece: string): string {
  if (piece.startsWith("'")) return piece.slice(1, -1);
  if (piece.startsWith('"')) return piece.slice(1, -1).replace(/\\(["\\$`])|\\\n/g, '$1');
  return piece.startsWith('\\') ? piece.slice(1) : piece;
}

/** Quotes and backslashes work as in `sh`. Whatever only a shell could carry out is refused. */
export function splitCommand(text: string): string[] {
  const line = text.trim();
  if (line.includes('\0')) throw badCommand('…', 'holds a NUL character. Remove it.');
  if (/^[A-Za-z_]\w*=/.test(line)) throw needsShell(line, 'sets a variable');

  const words: string[] = [];
  let word: string | undefined;
  for (const [piece] of line.matchAll(PIECE)) {
    if (SHELL_SYNTAX.test(piece)) {
      throw needsShell(line, `uses ${JSON.stringify(piece.startsWith('$') ? '$' : piece)}`);
    }
    if (piece === '"' || piece === "'")
      throw badCommand(line, `has an unclosed ${piece}. Close it.`);
    if (piece === '\\') throw badCommand(line, 'ends in a backslash. Remove it.');

    if (/^[ \t]/.test(piece)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (piece !== '\\\n') {
      word = (word ?? '') + unquoted(piece);
    }
  }
  if (word !== undefined) words.push(word);

  if (!words[0]) throw badCommand(line, 'names no program. Give one, such as: npm test');
  return words;
}

export function argvOf(command: string | readonly string[]): string[] {
  return typeof command === 'string' ? splitCommand(command) : [...command];
}
