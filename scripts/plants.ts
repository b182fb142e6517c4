/**
 * Plants each known bug in a scratch build. The simulator must catch it under its own guarantee and
 * shrink it, and the saved replay must fail with the bug and pass without it. The reference model
 * must catch its own, and pass without them.
 *
 * Arguments choose plants by guarantee, by `model`, or by part of their name.
 */

import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Report } from '../src/sim/index.ts';
import { PLANTS, type Plant } from '../test/sim/plants.ts';

const RUNS = 1_500;
/** A longer plan is not one that a person would call shrunk. */
const MOST_COMMANDS = 10;
const MODEL = 'props/lifecycle.test';

const root = dirname(import.meta.dirname);
const scratch = mkdtempSync(join(tmpdir(), 'pinhold-plants-'));
const replayFile = join(scratch, 'replay.json');

const node = (...args: string[]): SpawnSyncReturns<string> =>
  spawnSync(process.execPath, args, { cwd: scratch, encoding: 'utf8', maxBuffer: Infinity });

function copySource(): void {
  for (const path of ['package.json', 'actors', 'host', 'src', 'props', 'test/support'])
    cpSync(join(root, path), join(scratch, path), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'), 'junction');

  const config = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  config.include.push(`${MODEL}.ts`);
  writeFileSync(join(scratch, 'tsconfig.json'), JSON.stringify(config));
}

function build(): void {
  const built = node('node_modules/typescript/bin/tsc', '--noCheck', '--declaration', 'false');
  if (built.status !== 0) throw new Error(`the scratch build failed: ${built.stdout}`);
}

function simulate(...flags: string[]): Report {
  const { stdout, stderr } = node('dist/src/cli/main.js', 'simulate', '--json', ...flags);
  if (!stdout.includes('"digest"')) throw new Error(`the simulator gave no report: ${stderr}`);
  return JSON.parse(stdout);
}

function withPlant<T>({ file, good, bad }: Plant, run: () => T): T {
  const path = join(scratch, file);
  const source = readFileSync(path, 'utf8');
  const parts = source.split(good);
  if (parts.length !== 2)
    throw new Error(`its code occurs ${parts.length - 1} times in ${file}. Update the plant.`);

  // Only this one file of the build differs, so putting it back needs no other build.
  const output = join(scratch, 'dist', file.replace(/\.ts$/, '.js'));
  const unplanted = readFileSync(output);
  writeFileSync(path, parts.join(bad));
  try {
    build();
    return run();
  } finally {
    writeFileSync(path, source);
    writeFileSync(output, unplanted);
  }
}

function catchBySimulator(plant: Plant, guarantee: string): string {
  const { faults = [], hosts } = plant;
  const search = ['--guarantee', guarantee, '--runs', String(RUNS), '--days', '0.01'];
  search.push(...faults.flatMap((fault) => ['--fault', fault]));
  if (hosts) search.push('--hosts', String(hosts));
  const [{ runs, failure }, again] = withPlant(plant, () => {
    const found = simulate(...search, '--out', replayFile);
    return [found, found.failure && simulate('--replay', replayFile)] as const;
  });
  if (failure?.invariant !== guarantee)
    throw new Error(failure ? `it broke ${failure.invariant}` : `${runs} runs did not catch it`);

  const { length } = failure.replay.plan.commands;
  if (length > MOST_COMMANDS) throw new Error(`it shrank only to ${length} commands`);
  if (again?.failure?.message !== failure.message) throw new Error('its replay did not repeat it');
  if (simulate('--replay', replayFile).failure) throw new Error('its replay fails without it too');
  return `run ${runs}, shrunk to ${length}: ${failure.message}`;
}

/** Gives what the model's test says if it fails, at the size and seed that CI runs it. */
function modelFailure(): string | undefined {
  const flags = ['--no-color', '--experimental.viteModuleRunner=false'];
  const { status, stderr } = node(
    'node_modules/vitest/vitest.mjs',
    'run',
    `dist/${MODEL}.js`,
    ...flags,
  );
  return status === 0 ? undefined : stderr;
}

function catchByModel(plant: Plant): string {
  const failure = withPlant(plant, modelFailure);
  if (failure === undefined) throw new Error('the model agreed with the host');

  const [, run] = /Property failed after (\d+) tests/.exec(failure) ?? [];
  const [, length, problem] = /At command (\d+), (.*)/.exec(failure) ?? [];
  if (!run || !problem) throw new Error(`its test failed for another reason: ${failure}`);
  return `run ${run}, shrunk to ${length}: ${problem}`;
}

const wanted = process.argv.slice(2);
const chosen = PLANTS.flatMap((plant) => plant.caughtBy.map((by) => ({ plant, by }))).filter(
  ({ plant, by }) =>
    wanted.length === 0 || wanted.some((word) => word === by || plant.name.includes(word)),
);

let caught = 0;
try {
  copySource();
  build();
  const unplanted = chosen.some(({ by }) => by === 'model') && modelFailure();
  if (unplanted) throw new Error(`The model's test fails with no bug planted: ${unplanted}`);

  for (const { plant, by } of chosen) {
    const title = `${by}: ${plant.name}`;
    try {
      const how = by === 'model' ? catchByModel(plant) : catchBySimulator(plant, by);
      console.log(`caught  ${title}\n        ${how}`);
      caught++;
    } catch (error) {
      console.log(`MISSED  ${title}\n        ${error instanceof Error ? error.message : error}`);
    }
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

console.log(`\n${caught} of ${chosen.length} planted bugs were caught and shrunk.`);
process.exitCode = caught > 0 && caught === chosen.length ? 0 : 1;
