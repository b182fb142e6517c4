/** Plays generated runs until one breaks an invariant, and shrinks that one. */

import { z } from 'zod';
import type { Cast } from './cast/characters.ts';
import type { Guarantee } from './invariants/index.ts';
import { checked, guaranteesSchema, setupSchema } from './options.ts';
import { FAULT_NAMES, plansIn } from './plans/generate.ts';
import { castSchema, type Plan } from './plans/plan.ts';
import { shrink } from './plans/shrink.ts';
import { type PlayOptions, play } from './play.ts';
import { replayOf } from './replay.ts';
import { type Failure, type Progress, type Report, Totals } from './report.ts';
import { mix } from './world/dice.ts';
import type { Setup } from './world/subject.ts';
import type { Violation } from './world/watcher.ts';

export interface SimulateOptions {
  /** Default 1. */
  seed?: number;
  /** Default 100. */
  runs?: number;
  /** How long people keep coming in each run. Default 2. */
  days?: number;
  /** Your agent, fakes and invariants. Default: stand-in tools, and settings drawn for each run. */
  setup?: Setup;
  /** The characters, faults and guarantees to choose from. Default: all. */
  cast?: Partial<Cast>;
  faults?: readonly string[];
  guarantees?: readonly Guarantee[];
  /** Called after each run. A violation is given here before it is shrunk. */
  onProgress?(progress: Progress, violation?: Violation): void;
  /** Ends the simulation after the run in hand, with a report of those played. */
  signal?: AbortSignal;
}

export const SIZES = {
  seed: z.int().min(0),
  runs: z.int().min(1),
  days: z.number().positive().max(3_650),
};

const optionsSchema = z.strictObject({
  seed: SIZES.seed.default(1),
  runs: SIZES.runs.default(100),
  days: SIZES.days.default(2),
  setup: setupSchema.optional(),
  cast: castSchema.optional(),
  faults: z.array(z.enum(FAULT_NAMES)).optional(),
  guarantees: guaranteesSchema.optional(),
  onProgress: z.function().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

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

export async function simulate(options: SimulateOptions = {}): Promise<Report> {
  const { seed, runs, days, cast, faults, guarantees } = checked(optionsSchema, options);
  const { setup, onProgress, signal } = options;
  const planFor = plansIn({ days, cast, faults, guarantees, drawsLimits: !setup });
  const totals = new Totals();

  for (let run = 0; run < runs && !signal?.aborted; run++) {
    const plan = planFor(mix(seed, `run ${run}`));
    const world = await play(plan, { setup, guarantees, coverage: totals.coverage });
    totals.add(world);
    onProgress?.({ ...totals.progress }, world.violation);
    if (world.violation)
      return totals.report(await failureOf(plan, world.violation, { setup, guarantees }, signal));
  }
  return totals.report();
}
