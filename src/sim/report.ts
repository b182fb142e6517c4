/** What a number of runs add up to. */

import { createHash, type Hash } from 'node:crypto';
import { DAY_MS } from '../../actors/kernel/limits.ts';
import { unpack } from '../../host/record/packed.ts';
import type { Replay } from './replay.ts';
import { START } from './world/clock.ts';
import { type ChartCoverage, chartCoverage, reachedBy } from './world/coverage.ts';
import type { Violation } from './world/watcher.ts';
import { addTo, type Tally, type World } from './world/world.ts';

export interface Failure extends Violation {
  /** The smallest run found that breaks the same invariant. Save it as JSON to play it again. */
  replay: Replay;
}

export interface Progress {
  runs: number;
  /** Events that moved an actor. Each input to the host is one step, of one or more events. */
  events: number;
  steps: number;
  days: number;
}

export interface Report extends Progress {
  /** A simulation stops at its first, so this is 0 or 1. */
  violations: number;
  /** Of every step of every run. */
  digest: string;
  failure: Failure | null;
  /** How the commitments ended, by status, and by what they wait for. */
  outcomes: Tally;
  /** The faults that struck. */
  faults: Tally;
  /** How often the runs met each situation that the guarantees are about. */
  situations: Tally;
  coverage: ChartCoverage;
}

const sorted = (tally: Tally): Tally =>
  Object.fromEntries(Object.entries(tally).sort(([a], [b]) => (a < b ? -1 : 1)));

type Tallies = Pick<Report, 'outcomes' | 'faults' | 'situations'>;

/** What one run adds to a report. It is plain data, so that another process can play the run. */
export interface RunResult extends Omit<Progress, 'runs'>, Tallies {
  digest: Uint8Array;
  violation: Violation | undefined;
  reached: string[];
}

export function resultOf({ counts, digest, tables, now, violation, microsteps }: World): RunResult {
  const outcomes: Tally = {};
  for (const { id, status } of tables.find('commitments')) {
    const snapshot = status === 'waiting' && tables.get('actors', { id })?.snapshot;
    const reason = snapshot && /"waiting":\{?"(\w+)"/.exec(JSON.stringify(unpack(snapshot)))?.[1];
    addTo(outcomes, reason ? `waiting_${reason}` : status);
  }
  const days = Math.max(0, now - START) / DAY_MS;
  const reached = reachedBy(microsteps);
  return { ...counts, days, digest: digest.digest(), violation, outcomes, reached };
}

export class Totals {
  readonly progress: Progress = { runs: 0, events: 0, steps: 0, days: 0 };
  readonly #reached: Set<string> = new Set();
  readonly #digest: Hash = createHash('sha256');
  readonly #tallies: Tallies = { outcomes: {}, faults: {}, situations: {} };

  add(run: RunResult): void {
    this.progress.runs++;
    for (const measure of ['events', 'steps', 'days'] as const)
      this.progress[measure] += run[measure];
    this.#digest.update(run.digest);

    for (const kind of ['outcomes', 'faults', 'situations'] as const)
      for (const [name, count] of Object.entries(run[kind]))
        addTo(this.#tallies[kind], name, count);
    for (const name of run.reached) this.#reached.add(name);
  }

  report(failure?: Failure): Report {
    const { runs, events, steps, days } = this.progress;
    return {
      runs,
      events,
      violations: failure ? 1 : 0,
      digest: this.#digest.digest('hex').slice(0, 32),
      steps,
      days: Math.round(days * 10) / 10,
      failure: failure ?? null,
      outcomes: sorted(this.#tallies.outcomes),
      faults: sorted(this.#tallies.faults),
      situations: sorted(this.#tallies.situations),
      coverage: chartCoverage(this.#reached),
    };
  }
}
