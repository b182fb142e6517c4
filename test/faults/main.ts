/**
 * Puts real processes through real faults, on one Linux machine. It needs util-linux and
 * nats-server, and no privileges. docs/figures.md#faults has the results.
 *
 * For each order the agent commits, places it with a write that is not idempotent, and is verified.
 * Every fourth is called done too early. Once the faults stop, audit.ts holds the host to the record
 * that outside.ts kept.
 *
 * - `kills`: SIGKILL for the host, one of two workers or NATS, up to a second apart. Three kills in
 *   ten do not wait for the last victim to be back.
 * - `cluster`: of three NATS nodes, the one that leads the job stream is killed. 24 more orders must
 *   be verified with it down.
 * - `hosts`: three hosts share PostgreSQL, which must be installed. They are killed with their disks,
 *   frozen and cut off, two at a time, while PostgreSQL is restarted, crashed and failed over. Then
 *   they are restarted in turn, and no request may fail. `progress.log` in the trial's folder has the
 *   counts so far, and SIGUSR2 goes on to the audit early. With PINHOLD_FAULTS_STANDBY=async a
 *   failover can lose commits, which the audit then finds.
 * - `disk`: the disk is filled and freed, and last the host is killed while it is full. The host
 *   must answer 503, say so in health, still serve reads, and carry on without a restart. The disk
 *   is a 32 MB tmpfs. Where none is allowed, or with PINHOLD_FAULTS_DISK=limit, the host gets a
 *   file-size limit of zero instead and is not killed.
 * - `damage`: a page becomes noise or zeros, or the file is cut short, emptied or replaced. The host
 *   must exit with 1 and one plain line, and leave the database and its log as they were.
 * - `limits`: with a 128 MB heap, each fixed limit gets input at it, just past it and far past it.
 *   The host must take the first, refuse the others within 5 s, and stay up.
 *
 * The seed fixes the victims, pauses and damage, but not how the system schedules processes, so a
 * failure may take several runs to repeat. A failed trial keeps its data folder and its output.
 */

import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { obtainNatsServer } from '../../scripts/nats-server.ts';
import { mix, newDice } from '../../src/sim/world/dice.ts';
import { openStage } from './stage.ts';
import * as cluster from './trials/cluster.ts';
import * as damage from './trials/damage.ts';
import * as disk from './trials/disk.ts';
import * as hosts from './trials/hosts.ts';
import * as kills from './trials/kills.ts';
import * as limits from './trials/limits.ts';

const TRIALS = { kills, cluster, hosts, disk, damage, limits };
/** Up to this size the trials mostly wait for timeouts, so they run side by side. */
const SMALL = 10;
const USAGE = `Usage: npm run faults -- [--seed N] [--size N] [${Object.keys(TRIALS).join(' | ')}]...`;

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seed: { type: 'string', default: String(randomInt(2 ** 31)) },
      size: { type: 'string', default: '200' },
    },
  });
  const unknown = positionals.find((name) => !Object.hasOwn(TRIALS, name));
  if (unknown) throw new Error(`There is no trial "${unknown}".`);
  if (!/^\d+$/.test(values.seed) || !/^[1-9]\d*$/.test(values.size))
    throw new Error('--seed takes a whole number, and --size one from 1 up.');
  if (process.platform !== 'linux') throw new Error('The trials need Linux, with util-linux.');

  const names = positionals.length > 0 ? positionals : Object.keys(TRIALS);
  return { names, seed: Number(values.seed), size: Number(values.size) };
}

async function passes(name, seed, size) {
  const { run, script } = TRIALS[name];
  const began = Date.now();
  const stage = await openStage(newDice(mix(seed, `${name} outside`)), script);
  const heading = (word) => `${word}  ${name}, ${Math.round((Date.now() - began) / 1_000)} s`;
  // PostgreSQL does not hear the terminal's Ctrl-C.
  process.once('SIGINT', () => stage.close().finally(() => process.exit(130)));

  try {
    const figures = await run(stage, newDice(mix(seed, name)), size);
    console.log(`${heading('passed')}: ${JSON.stringify(figures)}`);
    await stage.close();
    return true;
  } catch (error) {
    console.log(`${heading('FAILED')}: ${error.message}\nIts files are in ${stage.site.folder}.`);
    await stage.close({ keepsFiles: true });
    return false;
  }
}

let chosen: ReturnType<typeof readArguments>;
try {
  chosen = readArguments();
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(2);
}

const { names, seed, size } = chosen;
await obtainNatsServer();
console.log(`--seed ${seed} --size ${size}`);

const groups = size <= SMALL ? [names] : names.map((name) => [name]);
for (const group of groups) {
  const passed = await Promise.all(group.map((name) => passes(name, seed, size)));
  if (passed.includes(false)) process.exitCode = 1;
}
