/** Plays one plan on the real host, then stops the faults and lets the host come to rest. */

import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../actors/kernel/limits.ts';
import { type Guarantee, watchersFor } from './invariants/index.ts';
import { workTimers } from './invariants/liveness.ts';
import { COMMANDS } from './plans/commands.ts';
import { msOf } from './plans/fields.ts';
import { endDuties } from './plans/ledger.ts';
import { decideCall, liftBlocks } from './plans/operators.ts';
import type { Command, Plan } from './plans/plan.ts';
import { disableSources, scanAll } from './plans/sources.ts';
import { ClusterStage } from './stage/cluster/stage.ts';
import { SingleStage } from './stage/single.ts';
import type { Stage } from './stage/stage.ts';
import { nextTurn } from './world/clock.ts';
import type { Conditions } from './world/conditions.ts';
import { type Setup, subjectOf } from './world/subject.ts';
import type { Watcher } from './world/watcher.ts';
import { World } from './world/world.ts';

/** After the last deadline, time for a day's hold, a day's approval and the retries that follow. */
const CALM_MS = 3 * DAY_MS;
const CATCH_UP_MS = 5 * MINUTE_MS;
const IDLE_MS = 3 * HOUR_MS;
/** Far more than any allowance leads to between two things that people do. */
const RUNAWAY_STEPS = 100_000;

export interface PlayOptions {
  setup?: Setup;
  guarantees?: readonly Guarantee[];
  /** Keeps a timeline. */
  isNarrated?: boolean;
}

/** Ends a run whose host would otherwise spin for ever, whichever guarantees are being checked. */
function runawayGuard(): Watcher {
  let steps = 0;
  return {
    name: 'liveness',
    onAct() {
      steps = 0;
    },
    onStep() {
      if (++steps > RUNAWAY_STEPS) throw new Error(`The host took ${steps} steps unprompted.`);
    },
  };
}

export async function openStage(conditions: Conditions, options: PlayOptions): Promise<Stage> {
  const world = new World(conditions, subjectOf(options.setup));
  if (options.isNarrated) world.timeline = [];
  world.watchers.push(...watchersFor(world, options.guarantees), runawayGuard());

  const stage = conditions.hosts ? new ClusterStage(world) : new SingleStage(world);
  try {
    await stage.start();
  } catch (error) {
    await stage.end();
    throw error;
  }
  return stage;
}

/** The latest time that any open commitment has been given. */
function lastDeadline(world: World): number {
  const deadlines = world.tables
    .find('commitments', { closedAt: null })
    .map(({ id }) => world.snapshotOf('commitment', id).context.deadline);
  return Math.max(0, ...deadlines);
}

/** Duties and sources would bring work for ever. They get time to catch up, and are then ended. */
async function endRecurringWork(stage: Stage): Promise<void> {
  const { world } = stage;
  const { tables } = world;
  if (!tables.get('sources', {}) && !tables.get('obligations', { closedAt: null })) return;

  world.tracker.mood = 'well';
  await stage.advance(CATCH_UP_MS);
  if (!world.violation) scanAll(stage);
  await stage.advance(CATCH_UP_MS);
  if (!world.isBlocked) world.check('whenCalm');
  if (world.violation) return;
  endDuties(stage);
  disableSources(stage);
  await stage.settle();
}

/** With no more faults and no hold, all work must close or reach a person within a bound. */
export async function calmDown(stage: Stage): Promise<void> {
  const { world } = stage;
  // Faults that are armed get their chance at the work in hand.
  await stage.advance(30 * SECOND_MS);
  world.faults.disarm();
  world.note('sim', () => 'the faults stop');
  await stage.mend();
  await stage.advance(10 * SECOND_MS);
  if (!world.violation) liftBlocks(stage);
  await stage.settle();
  await endRecurringWork(stage);

  // After the clock has been set back, timers that were set before that lie so much further off.
  const from = world.record.acts.reduce((latest, { at }) => Math.max(latest, at), world.now);
  const dues = (): number[] => workTimers(world).map(({ dueAt }) => dueAt);
  let bound = from + CALM_MS;
  while (!world.violation && dues().length + world.tables.find('outbox').length > 0) {
    bound = Math.max(bound, lastDeadline(world) + CALM_MS);
    if (world.now >= bound) break;
    const next = dues().length > 0 ? Math.min(bound, ...dues()) : 0;
    await stage.advance(Math.max(10 * MINUTE_MS, next - world.now));
    // A message that waited for the daily cap may have asked for another duty.
    if (world.violation || !world.tables.get('obligations', { closedAt: null, act: true }))
      continue;
    endDuties(stage);
    await stage.settle();
  }

  world.check('atRest');
  if (!world.violation) await stage.audit();
  await stage.advance(IDLE_MS);
  world.check('afterIdling');
}

async function perform(stage: Stage, { type, pause, ...values }: Command): Promise<void> {
  const { world } = stage;
  await COMMANDS[type].run(stage, values);
  if (pause === 'one commit') await nextTurn();
  if (world.isServing && (pause === 'none' || pause === 'one commit')) return;

  await stage.advance(msOf(pause));
  if (!world.plan.isAttended || world.violation) return;
  decideCall(stage, false, 0);
  await stage.advance(0);
}

/** Gives the world as the run left it. `inspect` sees its stage last, while its database is still open. */
export async function play(
  plan: Plan,
  options: PlayOptions & { inspect?(stage: Stage): void } = {},
): Promise<World> {
  const stage = await openStage(plan, options);
  const { world } = stage;
  try {
    for (const command of plan.commands) if (!world.violation) await perform(stage, command);
    if (!world.violation) await calmDown(stage);
    options.inspect?.(stage);
    return world;
  } finally {
    await stage.end();
  }
}
