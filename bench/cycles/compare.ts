/** Measures the contenders in turn, round after round, so that a busy minute falls on them alike. */

import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MB, median, table } from '../support/measure.ts';
import { inNewFolder, inNewProcess, NODE, ROOT } from '../support/processes.ts';
import { CONTENDERS, type Contender } from './contender.ts';
import type { Round, RoundOptions } from './round.ts';

/** `spread` is the lowest and the highest rate of all the rounds. */
type Summary = Round & Record<'at1' | 'at64', { spread: string }>;

export type Results = Partial<Record<Contender, Summary>>;

export function installPeers(): void {
  const cwd = join(ROOT, 'bench');
  const installed = join(cwd, 'node_modules', '.package-lock.json');
  const wantedAt = statSync(join(cwd, 'package-lock.json')).mtimeMs;
  if (existsSync(installed) && statSync(installed).mtimeMs >= wantedAt) return;

  console.error('Installing the peers in bench/node_modules');
  const { status } = spawnSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd, stdio: [0, 2, 2] });
  if (status !== 0) throw new Error('`npm ci` failed in bench/. --quick runs without the peers.');
}

/** Restate's server asks GitHub for its latest release as it starts, and no setting stops that. */
function onLoopbackOnly(): string[] {
  const flags = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  if (spawnSync('unshare', [...flags, 'true']).status === 0) return ['unshare', ...flags, ...NODE];

  console.error('There are no network namespaces here, so Restate can check for a new release.');
  return NODE;
}

function medianOf(rounds: readonly Round[]): Summary {
  const of = (figure: (round: Round) => number): number => median(rounds.map(figure));
  const ratesAt = (at: 'at1' | 'at64'): number[] => rounds.map((one) => one[at].cyclesPerSecond);
  const paceAt = (at: 'at1' | 'at64'): Summary['at1'] => ({
    spread: [Math.min, Math.max].map((end) => end(...ratesAt(at)).toFixed(0)).join(' to '),
    cyclesPerSecond: of((round) => round[at].cyclesPerSecond),
    medianMs: of((round) => round[at].medianMs),
    p99Ms: of((round) => round[at].p99Ms),
  });
  return {
    at1: paceAt('at1'),
    at64: paceAt('at64'),
    residentBytes: of((round) => round.residentBytes),
    bytesPerCycle: of((round) => round.bytesPerCycle),
  };
}

export async function compare(
  contenders: readonly Contender[],
  { dir, rounds, seconds }: { dir: string; rounds: number; seconds: number },
): Promise<Results> {
  const script = join(import.meta.dirname, 'round.ts');
  const measured = new Map(contenders.map((contender) => [contender, [] as Round[]]));

  for (let round = 1; round <= rounds; round++) {
    for (const [contender, done] of measured) {
      console.error(`Round ${round} of ${rounds}: ${CONTENDERS[contender].label}`);
      const node = contender === 'restate' ? onLoopbackOnly() : NODE;
      const run = (data: string): Promise<Round> =>
        inNewProcess(script, { contender, data, seconds } satisfies RoundOptions, node);
      done.push(await inNewFolder(dir, run));
    }
  }
  return Object.fromEntries([...measured].map(([contender, done]) => [contender, medianOf(done)]));
}

/** Pinhold's cycles per second over the best peer's. */
export function ratiosOf({ inProcess, nats, langGraph, restate }: Results) {
  if (!inProcess || !nats || !langGraph || !restate) return undefined;
  const ratio = (ours: Round, at: 'at1' | 'at64'): number =>
    ours[at].cyclesPerSecond / Math.max(langGraph[at].cyclesPerSecond, restate[at].cyclesPerSecond);
  return {
    inProcess1: ratio(inProcess, 'at1'),
    inProcess64: ratio(inProcess, 'at64'),
    nats1: ratio(nats, 'at1'),
    nats64: ratio(nats, 'at64'),
  };
}

/** What a cycle's four model calls take longer through the AI SDK's interface. */
export function sdkOverheadMs({ inProcess, aiSdk }: Results): number | undefined {
  if (!inProcess || !aiSdk) return undefined;
  return 1_000 / aiSdk.at64.cyclesPerSecond - 1_000 / inProcess.at64.cyclesPerSecond;
}

export function describe(results: Results): string {
  const cells = ({ cyclesPerSecond, spread, medianMs, p99Ms }: Summary['at1']): string[] => [
    `${cyclesPerSecond.toFixed(0)} (${spread})`,
    `${medianMs.toFixed(1)} / ${p99Ms.toFixed(1)}`,
  ];
  const figures = table([
    ['', '1: cycles/s', 'median / p99 ms', '64: cycles/s', 'median / p99 ms', 'MB', 'KB/cycle'],
    ...Object.entries(results).map(([contender, round]) => [
      CONTENDERS[contender as Contender].label,
      ...cells(round.at1),
      ...cells(round.at64),
      (round.residentBytes / MB).toFixed(0),
      (round.bytesPerCycle / 1_024).toFixed(1),
    ]),
  ]);

  const ratios = ratiosOf(results);
  if (!ratios) return figures;
  const beside = (ratio: number, aim: number): string => `${ratio.toFixed(2)}× (aim ${aim}×)`;
  const lead = table([
    ['over the best peer', '1 at a time', '64 at a time'],
    ['in-process bus', beside(ratios.inProcess1, 2.5), beside(ratios.inProcess64, 4)],
    ['NATS and a worker', beside(ratios.nats1, 1.5), beside(ratios.nats64, 2.5)],
  ]);
  const overhead = `The AI SDK's interface adds ${sdkOverheadMs(results)?.toFixed(2)} ms to a cycle.`;
  return [figures, lead, overhead].join('\n\n');
}
