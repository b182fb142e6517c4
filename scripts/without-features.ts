/**
 * Shows that the core needs no feature. In a scratch copy, it takes a feature's line out of the
 * composition file, builds everything and runs the core's tests. Then it deletes that feature's
 * folder, and checks that the rest of `actors` still compiles.
 *
 * It tries each feature in turn, or with `--all` leaves them all out at once.
 */

import { execFileSync, spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const COMPOSITION = 'actors/features/index.ts';
const CORE_TESTS = ['test/behaviour', 'test/host', 'test/library'];

const root = dirname(import.meta.dirname);
const lines = readFileSync(join(root, COMPOSITION), 'utf8').split('\n');
const featureOn = (line: string): string | undefined => /^export \{ (\w+) \}/.exec(line)?.[1];
const features = lines.flatMap((line) => featureOn(line) ?? []);

function copyOfCheckout(): string {
  const scratch = mkdtempSync(join(tmpdir(), 'pinhold-without-'));
  const listed = execFileSync('git', ['ls-files', '-co', '--exclude-standard'], {
    cwd: root,
    encoding: 'utf8',
  });
  for (const file of listed.trim().split('\n'))
    if (existsSync(join(root, file))) cpSync(join(root, file), join(scratch, file));
  symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'), 'junction');
  return scratch;
}

function holdsWithout(left: string[]): boolean {
  const scratch = copyOfCheckout();
  const run = (program: string, ...args: string[]): boolean =>
    spawnSync(join(root, 'node_modules', '.bin', program), args, { cwd: scratch, stdio: 'inherit' })
      .status === 0;

  try {
    const kept = lines.filter((line) => !left.includes(featureOn(line) ?? ''));
    writeFileSync(join(scratch, COMPOSITION), `${kept.join('\n')}export {};\n`);
    if (!run('tsc') || !run('vitest', 'run', '--reporter=dot', ...CORE_TESTS)) return false;

    for (const feature of left)
      rmSync(join(scratch, 'actors', 'features', feature), { recursive: true });
    const project = { extends: './tsconfig.json', include: ['actors'] };
    writeFileSync(join(scratch, 'actors.json'), JSON.stringify(project));
    return run('tsc', '--project', 'actors.json', '--noEmit');
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

for (const left of process.argv.includes('--all') ? [features] : features.map((one) => [one])) {
  const holds = holdsWithout(left);
  console.log(`Without ${left.join(', ')}: ${holds ? 'the core builds and passes' : 'FAILED'}.`);
  if (!holds) process.exitCode = 1;
}
