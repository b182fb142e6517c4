/** What a number of runs add up to. */

import { createHash, type Hash } from 'node:crypto';
import { DAY_MS } from '../../actors/kernel/limits.ts';
import type { Replay } from './replay.ts';
import { START } from './world/clock.ts';
import { type ChartCoverage, Coverage } from './world/coverage.ts';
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

export class Totals {
  readonly coverage: Coverage = new Coverage();
  readonly progress: Progress = { runs: 0, events: 0, steps: 0, days: 0 };
  readonly #digest: Hash = createHash('sha256');
  readonly #outcomes: Tally = {};
  readonly #faults: Tally = {};
  readonly #situations: Tally = {};

  add({ counts, digest, tables, now }: World): void {
    this.progress.runs++;
    this.progress.events += counts.events;
    this.progress.steps += counts.steps;
    this.progress.days += Math.max(0, now - START) / DAY_MS;
    this.#digest.update(digest.digest());

    for (const [name, count] of Object.entries(counts.faults)) addTo(this.#faults, name, count);
    for (const [name, count] of Object.entries(counts.situations))
      addTo(this.#situations, name, count);
    for (const { id, status } of tables.find('commitments')) {
      const snapshot = status === 'waiting' && tables.get('actors', { id })?.snapshot;
      const reason = snapshot && /"waiting":\{?"(\w+)"/.exec(snapshot)?.[1];
      addTo(this.#outcomes, reason ? `waiting_${reason}` : status);
    }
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
      outcomes: sorted(this.#outcomes),
      faults: sorted(this.#faults),
      situations: sorted(this.#situations),
      coverage: this.coverage.report(),
    };
  }
}
