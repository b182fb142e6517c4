/**
 * Simulates on one seed after another, at lengths from one burst of people to three months, since
 * some bugs need a long history. It prints each command, and goes on after a violation.
 *
 *   --minutes N   stop after so long (default 10, unless --events is given)
 *   --events N    stop after so many events, once --seeds seeds (default 1) have been played
 *   --hosts N     simulate a cluster
 *   --seed N      the first seed (default: any)
 *   --jobs N      default: one for each core
 *   --out FOLDER  for each failure's replay, and soak.json, which is up to date after every run
 */

import { type ChildProcess, fork } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { MINUTE_MS, SECOND_MS } from '../actors/kernel/limits.ts';
import type { Batch, News } from './soak-job.ts';

const LENGTHS = [
  { days: 0.01, runs: 30 },
  { days: 7, runs: 8 },
  { days: 30, runs: 3 },
  { days: 2, runs: 20 },
  { days: 90, runs: 1 },
];

/** A process takes minutes to reach its full speed, so each plays every length so many times. */
const ROUNDS_PER_PROCESS = 20;

const count = z.coerce.number().int().min(1);
const flagsSchema = z.object({
  minutes: z.coerce.number().positive().optional(),
  events: count.optional(),
  seeds: count.default(1),
  hosts: count.optional(),
  seed: z.coerce.number().int().min(0).default(randomInt(1e9)),
  jobs: count.default(availableParallelism()),
  out: z.string().min(1).optional(),
});
const options = Object.fromEntries(
  Object.keys(flagsSchema.shape).map((name) => [name, { type: 'string' } as const]),
);
const flags = flagsSchema.safeParse(parseArgs({ options }).values);
if (!flags.success) {
  console.error(z.prettifyError(flags.error));
  process.exit(2);
}

const { events, minutes = events ? undefined : 10, seeds, hosts, seed, jobs } = flags.data;
const { out = mkdtempSync(join(tmpdir(), 'pinhold-soak-')) } = flags.data;
const file = join(out, 'soak.json');
const beganAt = Date.now();
const children = new Set<ChildProcess>();
const failures: { command: string; problem: string; replay?: string }[] = [];
const totals = { seeds: 0, runs: 0, days: 0, events: 0, cpuSeconds: 0 };
const runsByDays: Record<number, number> = {};
let nextSeed = seed;
let isOver = false;

function save(): object {
  const summary = {
    hosts,
    firstSeed: seed,
    ...Object.fromEntries(Object.entries(totals).map(([name, sum]) => [name, Math.round(sum)])),
    violations: failures.length,
    seconds: Math.round((Date.now() - beganAt) / SECOND_MS),
    eventsPerCpuSecond: Math.round(totals.events / totals.cpuSeconds),
    runsByDays,
    failures,
  };
  writeFileSync(`${file}.new`, `${JSON.stringify(summary, null, 2)}\n`);
  renameSync(`${file}.new`, file);
  return summary;
}

function stop(): void {
  isOver = true;
  for (const child of children) child.kill('SIGTERM');
}

function commandFor(batch: Batch): string {
  const given = Object.entries(batch).map(([name, value]) => `--${name}=${value}`);
  return `pinhold simulate ${given.join(' ')}`;
}

function hear(batch: Batch, news: News): void {
  const command = commandFor(batch);
  if (news.type === 'run') {
    if (news.isFirst) {
      totals.seeds++;
      console.log(command);
    }
    totals.runs++;
    runsByDays[batch.days] = (runsByDays[batch.days] ?? 0) + 1;
    for (const name of ['days', 'events', 'cpuSeconds'] as const) totals[name] += news[name];
    if (news.problem) {
      failures.push({ command, problem: news.problem });
      console.log(`  Broken, in ${command}: ${news.problem}`);
    }
  } else if (news.type === 'replay') {
    const replay = join(out, `replay-${batch.seed}.json`);
    writeFileSync(replay, JSON.stringify(news.replay, null, 2));
    Object.assign(failures.find((one) => one.command === command) ?? {}, { replay });
  }
  save();
  if (events && totals.events >= events && totals.seeds >= seeds) stop();
}

async function playInProcess(): Promise<void> {
  const batches = Array.from({ length: ROUNDS_PER_PROCESS }).flatMap(() =>
    LENGTHS.map((length) => ({ seed: nextSeed++, ...length, ...(hosts && { hosts }) })),
  );
  // The simulator makes much garbage that lives only for a step.
  const execArgv = [...process.execArgv, '--min-semi-space-size=32', '--max-semi-space-size=32'];
  const child = fork(join(import.meta.dirname, 'soak-job.ts'), [JSON.stringify(batches)], {
    execArgv,
  });
  let [batch] = batches;
  children.add(child);
  child.on('message', (news: News) => {
    if (news.type === 'begun') batch = news.batch;
    else if (batch) hear(batch, news);
  });

  const [code, signal] = await once(child, 'close');
  children.delete(child);
  if (code === 0 || isOver || !batch) return;
  failures.push({
    command: commandFor(batch),
    problem: `Its process ended with ${code ?? signal}.`,
  });
  // One that cannot even begin would fail again and again.
  if (totals.runs === 0) stop();
  save();
}

mkdirSync(out, { recursive: true });
console.log(`Progress is kept in ${file}`);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop);
if (minutes) setTimeout(stop, minutes * MINUTE_MS).unref();

await Promise.all(
  Array.from({ length: jobs }, async () => {
    while (!isOver) await playInProcess();
  }),
);
console.log(JSON.stringify(save()));
process.exitCode = failures.length > 0 ? 1 : 0;
