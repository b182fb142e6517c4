/** A process that plays some of a soak's seeds on the built simulator, and tells of every run. */

import type * as Simulator from '../src/sim/index.ts';

export interface Batch {
  seed: number;
  days: number;
  runs: number;
  hosts?: number;
}

export type News =
  | { type: 'begun'; batch: Batch }
  | {
      type: 'run';
      isFirst: boolean;
      days: number;
      events: number;
      cpuSeconds: number;
      problem?: string;
    }
  | { type: 'replay'; replay: Simulator.Replay };

/** A long run that fails would take hours to shrink in full. */
const SHRINK_MS = 120_000;

const built = new URL('../dist/src/sim/index.js', import.meta.url);
const { simulate }: typeof Simulator = await import(built.href);
const send = (news: News): unknown => process.send?.(news);
const interrupt = new AbortController();
let cpuSeconds = 0;

// Ending the run in hand leaves none of its files behind.
for (const signal of ['SIGINT', 'SIGTERM', 'disconnect'])
  process.on(signal, () => interrupt.abort());

for (const batch of JSON.parse(process.argv[2] ?? '') as Batch[]) {
  if (interrupt.signal.aborted) break;
  send({ type: 'begun', batch });
  const shrinking = new AbortController();
  let before = { days: 0, events: 0 };

  const { failure } = await simulate({
    ...batch,
    signal: AbortSignal.any([interrupt.signal, shrinking.signal]),
    onProgress(progress, violation) {
      const { user, system } = process.cpuUsage();
      const used = (user + system) / 1e6;
      send({
        type: 'run',
        isFirst: progress.runs === 1,
        days: progress.days - before.days,
        events: progress.events - before.events,
        cpuSeconds: used - cpuSeconds,
        problem: violation && `${violation.invariant}: ${violation.message}`,
      });
      [before, cpuSeconds] = [progress, used];
      if (violation) setTimeout(() => shrinking.abort(), SHRINK_MS).unref();
    },
  });
  if (failure) send({ type: 'replay', replay: failure.replay });
}
process.channel?.unref();
