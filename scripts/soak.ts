/**
 * Simulates on one seed after another, at lengths from one burst of people to three months, since
 * some bugs need a long history. It prints each command, and goes on after a violation.
 *
 * Flags: --minutes (default 10), --seed (default: any) and --jobs (default: one for each core).
 */

import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { MINUTE_MS } from '../actors/kernel/limits.ts';
import type { Report } from '../src/sim/index.ts';

/** Each takes a job some seconds. */
const LENGTHS = [
  { days: 30, runsPerJob: 4 },
  { days: 0.01, runsPerJob: 50 },
  { days: 7, runsPerJob: 12 },
  { days: 90, runsPerJob: 1 },
  { days: 2, runsPerJob: 40 },
];

const main = join(import.meta.dirname, '..', 'dist', 'src', 'cli', 'main.js');
const text = { type: 'string' } as const;
const flags = z
  .object({
    minutes: z.coerce.number().positive().default(10),
    seed: z.coerce.number().int().min(0).default(randomInt(1e9)),
    jobs: z.coerce.number().int().min(1).default(availableParallelism()),
  })
  .safeParse(parseArgs({ options: { minutes: text, seed: text, jobs: text } }).values);
if (!flags.success) {
  console.error(z.prettifyError(flags.error));
  process.exit(2);
}

const { minutes, seed: firstSeed, jobs } = flags.data;
const totals = { seeds: 0, runs: 0, days: 0, events: 0, violations: 0 };
const endAt = Date.now() + minutes * MINUTE_MS;

while (Date.now() < endAt) {
  for (const { days, runsPerJob } of LENGTHS) {
    if (Date.now() >= endAt) break;
    const sizes = { seed: firstSeed + totals.seeds++, runs: runsPerJob * jobs, days, jobs };
    const args = ['simulate', ...Object.entries(sizes).map(([name, size]) => `--${name}=${size}`)];
    console.log(`pinhold ${args.join(' ')}`);

    const { stdout } = spawnSync(process.execPath, [main, ...args, '--json'], {
      encoding: 'utf8',
      maxBuffer: Infinity,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    if (stdout === '') throw new Error('The simulator gave no report.');
    const report: Report = JSON.parse(stdout);
    for (const name of ['runs', 'days', 'events', 'violations'] as const)
      totals[name] += Math.round(report[name]);
    if (report.failure)
      console.log(`  Broken: ${report.failure.invariant}. ${report.failure.message}`);
  }
}

console.log(JSON.stringify(totals));
process.exitCode = totals.violations > 0 ? 1 : 0;
