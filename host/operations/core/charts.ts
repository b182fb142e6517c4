/** The charts, the actors that run them, and how each got where it is. */

import type { StateValue } from 'xstate';
import { z } from 'zod';
import { ACTOR_KINDS, composition } from '../../../actors/features/composition.ts';
import { type Outline, outlineOf } from '../../../actors/kernel/outline.ts';
import { instant } from '../../../actors/kernel/text.ts';
import type { Core } from '../../engine/core.ts';
import { PinholdError } from '../../kernel/errors.ts';
import type { ActorRow } from '../../record/tables.ts';
import { operation, ordinalCursor, type Page, pageFields, pageOf } from '../define/operation.ts';

/** The journal has no index by actor, so one page looks at no more of it than this. */
const STEPS_PER_PAGE = 20_000;

export interface ActorItem extends Pick<ActorRow, 'id' | 'agent' | 'kind' | 'parent'> {
  /** `null` if its snapshot is set aside. */
  value: StateValue | null;
  endedAt: string | null;
}

export interface Move {
  /** Its place in the journal. Moves of one step share it. */
  step: number;
  at: string;
  /** The input that began the step. */
  cause: string;
  event: string;
  value: StateValue;
}

const kindSchema = z.enum(ACTOR_KINDS);

const actorFields = { agent: z.string(), id: z.string().min(1) };

function actorItem({ loop }: Core, { id, agent, kind, parent, endedAt }: ActorRow): ActorItem {
  const value = loop.actor(id)?.snapshot.value ?? null;
  return { id, agent, kind, parent, value, endedAt: endedAt === null ? null : instant(endedAt) };
}

function actorRow(core: Core, agent: string, id: string): ActorRow {
  const row = core.store.get('actors', { id, agent: core.agent(agent).id });
  if (row) return row;
  throw new PinholdError(
    'not_found',
    `id: agent "${agent}" has no such actor, or keeps it no longer.`,
  );
}

export const getChart = operation({
  summary: "A chart's states and transitions.",
  input: z.strictObject({ name: kindSchema }),
  run: (_, { name }): Outline => outlineOf(composition.charts[name].machine),
});

export const listActors = operation({
  summary: "An agent's actors and the state of each, newest first.",
  input: z.strictObject({
    agent: z.string(),
    kind: kindSchema.optional(),
    parent: z.string().optional(),
    live: z.boolean().optional(),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, limit, after, ...filter }): Page<ActorItem> {
    const before = after === undefined ? undefined : Number(after);
    const query = { ...filter, agent: core.agent(agent).id, before, limit: limit + 1 };
    return pageOf(
      core.store.reports.actors(query),
      limit,
      ({ place }) => String(place),
      (row) => actorItem(core, row),
    );
  },
});

export const getActor = operation({
  summary: 'One actor and its state.',
  input: z.strictObject(actorFields),
  run: (core, { agent, id }): ActorItem => actorItem(core, actorRow(core, agent, id)),
});

export const listMoves = operation({
  summary:
    'The events that moved an actor, newest first. `limit` counts steps, and a page may be empty.',
  input: z.strictObject({ ...actorFields, ...pageFields, after: ordinalCursor }),
  run(core, { agent, id, limit, after: cursor }): Page<Move> {
    const { store } = core;
    const actor = actorRow(core, agent, id).id;
    const edge = (newestFirst: boolean): number =>
      store.find('journal', {}, { newestFirst, limit: 1 })[0]?.id ?? 0;
    const before = cursor === undefined ? edge(true) + 1 : Number(cursor);
    const after = before - STEPS_PER_PAGE;

    const steps = store.reports.stepsNaming({ actor, after, before, limit });
    const items = steps.flatMap(({ id: step, at, cause, moves }) =>
      moves
        .filter(([moved]) => moved === actor)
        .map(([, event, value]) => ({ step, at: instant(at), cause, event, value }))
        .reverse(),
    );
    const reached = steps[limit - 1]?.id ?? after + 1;
    const isWhole = items.at(-1)?.event === 'spawned' || reached <= edge(false);
    return { items, next: isWhole ? null : String(reached) };
  },
});
