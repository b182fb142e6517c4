/** Plays generated runs until one breaks an invariant, and shrinks that one. */

import { z } from 'zod';
import { invalidInput } from '../../host/kernel/check-input.ts';
import { checked, guaranteesSchema, setupSchema } from './options.ts';
import { CLUSTER_ONLY } from './plans/commands.ts';
import { FAULT_NAMES, plansIn } from './plans/generate.ts';
import { castSchema, hostsSchema, type Plan } from './plans/plan.ts';
import { shrink } from './plans/shrink.ts';
import { type PlayOptions, play } from './play.ts';
import { replayOf } from './replay.ts';
import {
  type Failure,
  type Progress,
  type Report,
  type RunResult,
  resultOf,
  Totals,
} from './report.ts';
import { mix } from './world/dice.ts';
import { functionOf } from './world/subject.ts';
import type { Violation } from './world/watcher.ts';

export const SIZES = {
  seed: z.int().min(0),
  runs: z.int().min(1),
  days: z.number().positive().max(3_650),
  hosts: hostsSchema,
};

const optionsSchema = z.strictObject({
  /** Default 1. */
  seed: SIZES.seed.default(1),
  /** Default 100. */
  runs: SIZES.runs.default(100),
  /** How long people keep coming in each run. Default 2. */
  days: SIZES.days.default(2),
  /** Makes it a cluster of so many hosts, with a cluster's faults too. Default: a single host. */
  hosts: SIZES.hosts.optional(),
  /** Your agent, fakes and invariants. Default: stand-in tools, and settings drawn for each run. */
  setup: setupSchema.optional(),
  /** The characters, faults and guarantees to choose from. Default: all. */
  cast: castSchema.optional(),
  faults: z.array(z.enum(FAULT_NAMES)).readonly().optional(),
  guarantees: guaranteesSchema.readonly().optional(),
  /** Called after each run. A violation is given here before it is shrunk. */
  onProgress: functionOf<(progress: Progress, violation?: Violation) => void>().optional(),
  /** Ends the simulation after the run in hand, with a report of those played. */
  signal: z.instanceof(AbortSignal).optional(),
});

export type SimulateOptions = z.input<typeof optionsSchema>;

async function failureOf(
  plan: Plan,
  found: Violation,
  how: PlayOptions,
  signal: AbortSignal | undefined,
): Promise<Failure> {
  const smallest = await shrink(
    plan,
    async (smaller) =>
      !signal?.aborted && (await play(smaller, how)).violation?.invariant === found.invariant,
  );
  const world = await play(smallest, { ...how, isNarrated: true });
  const violation = world.violation ?? {
    ...found,
    message: `${found.message} It did not happen again, so the setup keeps state between runs, or uses real time or chance.`,
  };
  return { ...violation, replay: replayOf(smallest, world, how) };
}

/** A run's plan depends only on the options and its number, so runs can be played anywhere. */
function plansOf(options: SimulateOptions): { runs: number; planFor(run: number): Plan } {
  const { seed, runs, setup, ...space } = checked(optionsSchema, options);
  const stray = !space.hosts && space.faults?.find((name) => CLUSTER_ONLY.includes(name));
  if (stray) throw invalidInput(`Only a cluster can have the fault "${stray}". Give hosts too.`);
  const draw = plansIn({ ...space, drawsLimits: !setup });
  return { runs, planFor: (run) => draw(mix(seed, `run ${run}`)) };
}

/** Plays one job's share of the runs: every `jobs`th, from number `job`. */
export async function* playRuns(
  options: SimulateOptions,
  { job, jobs } = { job: 0, jobs: 1 },
): AsyncGenerator<RunResult> {
  const { runs, planFor } = plansOf(options);
  const { setup, guarantees, signal } = options;
  for (let run = job; run < runs && !signal?.aborted; run += jobs)
    yield resultOf(await play(planFor(run), { setup, guarantees }));
}

/** Adds up the results of all the runs, in their order, as far as the first violation. */
export async function reportOn(
  options: SimulateOptions,
  results: AsyncIterable<RunResult>,
): Promise<Report> {
  const { planFor } = plansOf(options);
  const { setup, guarantees, onProgress, signal } = options;
  const totals = new Totals();

  let violation: Violation | undefined;
  for await (const result of results) {
    totals.add(result);
    violation = result.violation;
    onProgress?.({ ...totals.progress }, violation);
    if (violation) break;
  }
  if (!violation) return totals.report();
  const plan = planFor(totals.progress.runs - 1);
  return totals.report(await failureOf(plan, violation, { setup, guarantees }, signal));
}

export function simulate(options: SimulateOptions = {}): Promise<Report> {
  return reportOn(options, playRuns(options));
}
