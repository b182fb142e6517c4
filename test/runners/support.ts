import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { isRunning } from './processes.ts';

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'pinhold-runner-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** See acp-agent.mjs. */
export function acpAgent(turns, more = {}) {
  const home = scratch();
  const file = join(home, 'log.jsonl');
  writeFileSync(join(home, 'script.json'), JSON.stringify({ turns, ...more }));
  writeFileSync(file, '');

  const logged = (field) =>
    readFileSync(file, 'utf8')
      .split('\n')
      .filter(Boolean)
      .flatMap((line) => JSON.parse(line)[field] ?? []);
  const argv = [process.execPath, join(import.meta.dirname, 'acp-agent.mjs'), home];
  return {
    argv,
    command: argv.map((word) => JSON.stringify(word)).join(' '),
    logged,
    running: () => logged('pid').filter(isRunning),
  };
}

export const SOLVED = ['answer.txt', '42\n'];
export const CLAIM = [['say', 'All done!']];
export const SOLVE = [
  ['say', 'Let me see. '],
  ['write', SOLVED],
  ['say', 'It is 42 now.'],
];
