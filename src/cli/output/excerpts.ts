/** Short views of long text. Each line has a gutter, so that none can pass for the host's own. */

import { structuredPatch } from 'diff';
import { count, wellFormed } from '../../../actors/kernel/text.ts';
import type { Screen, Tone } from './screen.ts';
import { clean } from './text.ts';

const DIFF_LINES = 14;
const LINE_CHARACTERS = 200;
const DIFF_MS = 200;

/** Node's own stack frames would fill a tail, and push out the error. */
const RUNTIME_FRAME = /^\s+at .*\bnode:/;

const TONES: Record<string, Tone> = { '+': 'green', '-': 'red' };

function quote(screen: Screen, line: string, tone: Tone = 'dim'): void {
  const text = clean(line).trimEnd();
  const isLong = text.length > LINE_CHARACTERS;
  screen.line(
    ['dim', '    │ '],
    [tone, isLong ? `${wellFormed(text.slice(0, LINE_CHARACTERS))}…` : text],
  );
}

/** The end of what a command printed. Of a line that it redrew, such as a progress bar, the last state. */
export function showTail(screen: Screen, output: string, most: number): void {
  const lines = output
    .split('\n')
    .map((line) => line.trimEnd().split('\r').at(-1) ?? '')
    .filter((line) => clean(line).trim() !== '' && !RUNTIME_FRAME.test(line));
  if (lines.length > most) quote(screen, `… ${count(lines.length - most, 'earlier line')}`);
  for (const line of lines.slice(-most)) quote(screen, line);
}

export function showDiff(screen: Screen, before: string, after: string): void {
  const whole = (text: string): string => text.replaceAll('\r\n', '\n').replace(/([^\n])$/, '$1\n');
  const options = { context: 1, timeout: DIFF_MS };
  const patch = structuredPatch('', '', whole(before), whole(after), '', '', options);
  const lines = patch?.hunks.flatMap(({ lines }, index) =>
    index > 0 ? ['⋮', ...lines] : lines,
  ) ?? ['… too much has changed to show'];
  for (const line of lines.slice(0, DIFF_LINES)) quote(screen, line, TONES[line.charAt(0)]);
  if (lines.length > DIFF_LINES)
    quote(screen, `… ${count(lines.length - DIFF_LINES, 'more line')}`);
}
