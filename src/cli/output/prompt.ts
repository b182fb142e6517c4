/** The line at which a person can type while output goes on above it. */

import { spawnSync } from 'node:child_process';
import { createInterface, type Interface, type Key } from 'node:readline';
import type { Screen } from './screen.ts';

/** A background job, as under `timeout` or `&`, is suspended if it takes the keyboard. */
function isInBackground(): boolean {
  const { status, stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(process.pid)]);
  return status === 0 && !stdout.includes('+');
}

export function hasKeyboard(screen: Screen): boolean {
  return process.stdin.isTTY && screen.isTerminal && !isInBackground();
}

export function openPrompt(screen: Screen, label: string): Interface {
  const input = createInterface({ input: process.stdin, output: screen.stream });
  const onKey = (_: unknown, key: Key | undefined): void => {
    if (key?.name === 'return' || key?.name === 'enter') screen.beforeEnter();
  };
  process.stdin.prependListener('keypress', onKey);
  input.on('line', () => screen.afterEnter());
  input.on('close', () => {
    process.stdin.off('keypress', onKey);
    screen.setPrompt(undefined);
  });
  screen.setPrompt({ input, label });
  return input;
}
