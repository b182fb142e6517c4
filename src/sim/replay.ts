/** A replay file holds one plan. Playing it again gives the same run, step for step. */

import { z } from 'zod';
import { instant } from '../../actors/kernel/text.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import { REPLAY_FORMAT, type SavedRun, savedRunSchema } from '../charts/saved-run.ts';
import { readText } from '../config/text.ts';
import { checked, guaranteesSchema, setupSchema } from './options.ts';
import { type Plan, planSchema } from './plans/plan.ts';
import { type PlayOptions, play } from './play.ts';
import { type Report, resultOf, Totals } from './report.ts';
import { timelineLines } from './timeline.ts';
import type { World } from './world/world.ts';

const replaySchema = z.strictObject({
  format: z.literal(REPLAY_FORMAT, {
    error: `must be "${REPLAY_FORMAT}". Give a file that \`pinhold simulate\` saved`,
  }),
  // What happened when it was saved, for a reader. None of that is used when it is played.
  ...savedRunSchema.partial().shape,
  /** Whether it was found with a setup, without which it would be another run. */
  needsSetup: z.boolean().optional(),
  /** The guarantees that were being checked, if not all. */
  guarantees: guaranteesSchema.optional(),
  plan: planSchema,
});

export type Replay = z.output<typeof replaySchema>;

function movesIn({ tables }: World): SavedRun['actors'] {
  const actors = new Map<string, SavedRun['actors'][number]>();
  for (const { at, moves } of tables.find('journal')) {
    for (const [id, event, value] of moves) {
      const kind = tables.get('actors', { id })?.kind;
      if (kind && !actors.has(id)) actors.set(id, { id, kind, moves: [] });
      actors.get(id)?.moves.push({ at: instant(at), event, value });
    }
  }
  return [...actors.values()];
}

export function replayOf(plan: Plan, world: World, { setup, guarantees }: PlayOptions): Replay {
  return {
    format: REPLAY_FORMAT,
    violation: world.violation,
    timeline: timelineLines(world.timeline),
    ...(setup && { needsSetup: true }),
    ...(guarantees && { guarantees: [...guarantees] }),
    plan,
    actors: movesIn(world),
  };
}

function readJson(file: string): unknown {
  const text = readText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new PinholdError(
      'invalid_input',
      `${file}: is not JSON (${messageOf(error)}). Give a file that \`pinhold simulate\` saved.`,
    );
  }
}

type ReplayOptions = Pick<PlayOptions, 'setup'>;

function load(source: string | Replay, options: ReplayOptions): [Plan, PlayOptions] {
  const isFile = typeof source === 'string';
  const place = isFile ? source : 'replay';
  checked(z.strictObject({ setup: setupSchema.optional() }), options);
  const given = isFile ? readJson(source) : source;

  // A file of another kind gets one complaint, and not one for each of its fields.
  const isGroup = typeof given === 'object' && given !== null;
  checked(z.object({ format: replaySchema.shape.format }), isGroup ? { ...given } : {}, place);
  const { plan, guarantees, needsSetup } = checked(replaySchema, given, place);
  if (needsSetup && !options.setup) {
    throw new PinholdError(
      'invalid_input',
      `${place}: was found with a setup of your own. Give the same one again.`,
    );
  }
  return [plan, { setup: options.setup, guarantees, isNarrated: true }];
}

/** Plays a replay, given as a path or as its parsed content. A violation is reported, not thrown. */
export async function replay(
  source: string | Replay,
  options: ReplayOptions = {},
): Promise<Report & { timeline: string[] }> {
  const [plan, how] = load(source, options);
  const totals = new Totals();
  const world = await play(plan, how);
  totals.add(resultOf(world));

  const failure = world.violation && { ...world.violation, replay: replayOf(plan, world, how) };
  return { ...totals.report(failure), timeline: timelineLines(world.timeline) };
}

/** Plays a replay, and gives it back with what happened this time. */
export async function recorded(source: string | Replay, options: ReplayOptions): Promise<Replay> {
  const [plan, how] = load(source, options);
  return replayOf(plan, await play(plan, how), how);
}
