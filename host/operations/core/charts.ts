/** The charts, the actors that run them, and how each got where it is. */

import type { StateValue } from 'xstate';
import { z } from 'zod';
import { ACTOR_KINDS, composition } from '../../../actors/features/composition.ts';
import { outlineOf } from '../../../actors/kernel/outline.ts';
import { outlineSchema } from '../../../actors/kernel/outline-schema.ts';
import { paged } from '../../../actors/kernel/slices.ts';
import { instant } from '../../../actors/kernel/text.ts';
import type { Core } from '../../engine/core.ts';
import type { ActorRow } from '../../record/tables.ts';
import {
  acrossFields,
  agentsOf,
  foremost,
  keyedPage,
  leading,
  mentions,
  searchField,
  sortKeyField,
} from '../define/across.ts';
import { falling, mergePages } from '../define/merge.ts';
import { named, operation, orNotFound, shaped } from '../define/operation.ts';
import { ordinalPageFields, pageOf, pageSchema } from '../define/pages.ts';
import { actorTitle } from './titles.ts';

/** The journal has no index by actor, so one page looks at no more of it than this. */
const STEPS_PER_PAGE = 20_000;

const value = z.union([z.string(), z.record(z.string(), z.unknown())]) as z.ZodType<StateValue>;

const actorSchema = named(
  'Actor',
  z.object({
    id: z.string(),
    agent: z.string(),
    kind: z.enum(ACTOR_KINDS),
    title: z.string().describe('Its own, or that of what it is part of'),
    role: z.string().nullable().describe("A sub-agent's"),
    parent: z.string().nullable(),
    /** `null` if its snapshot is set aside. */
    value: value.nullable(),
    endedAt: z.string().nullable(),
  }),
);

export type ActorItem = z.output<typeof actorSchema>;

const moveSchema = z.object({
  /** Its place in the journal. Moves of one step share it. */
  step: z.int(),
  at: z.string(),
  /** The input that began the step. */
  cause: z.string(),
  event: z.string(),
  value,
});

const kindSchema = z.enum(ACTOR_KINDS);

const actorFields = { agent: z.string(), id: z.string().min(1) };

function actorItem({ loop, store }: Core, row: ActorRow): ActorItem {
  const { id, endedAt } = row;
  return shaped(actorSchema, row, {
    title: actorTitle(store, row),
    role: store.get('subagents', { id })?.role ?? null,
    value: loop.actor(id)?.snapshot.value ?? null,
    endedAt: endedAt === null ? null : instant(endedAt),
  });
}

function actorRow(core: Core, agent: string, id: string): ActorRow {
  return orNotFound(
    core.store.get('actors', { id, agent: core.agent(agent).id }),
    `id: agent "${agent}" has no such actor, or keeps it no longer.`,
  );
}

export const chartOperations = {
  getChart: operation({
    summary: "A chart's states and transitions.",
    route: 'GET /api/charts/{name}',
    rights: 'host',
    input: z.strictObject({ name: kindSchema }),
    output: outlineSchema,
    run: (_, { name }) => outlineOf(composition.charts[name].machine),
  }),

  listActors: operation({
    summary: "An agent's actors and the state of each, newest first.",
    route: 'GET /api/agents/{agent}/actors',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      kind: kindSchema.optional(),
      parent: z.string().optional(),
      live: z.boolean().optional(),
      ...ordinalPageFields,
    }),
    output: pageSchema(actorSchema),
    *run(core, { agent, limit, after: before, ...filter }) {
      const query = { ...filter, agent: core.agent(agent).id, before, limit: limit + 1 };
      const rows = yield* core.store.reports.actors(query);
      return pageOf(rows, limit, 'place', (row) => actorItem(core, row));
    },
  }),

  searchActors: operation({
    summary: 'The actors of one kind, of all agents or of one, in falling order of id.',
    route: 'GET /api/actors',
    rights: 'agent',
    input: z.strictObject({
      ...acrossFields,
      kind: kindSchema,
      live: z.boolean().optional().describe('Leaves out those that have ended'),
      search: searchField('title or id'),
    }),
    output: pageSchema(actorSchema.extend(sortKeyField)),
    merge: mergePages('sortKey', falling),
    *run(core, { agent, kind, live, search, limit, after }) {
      const { store } = core;
      const agents = agentsOf(core, agent);
      const isWanted = ({ id }: { id: string }): boolean => {
        const row = search && store.get('actors', { id });
        return !row || mentions(search, id, actorTitle(store, row));
      };
      // The live ones are few among all that there have been, and have an index of their own.
      const found: { sortKey: string }[] = live
        ? yield* foremost(
            agents,
            { limit, after },
            {
              *rowsOf(agent) {
                const where = { agent, kind, endedAt: null };
                for (const rows of paged((range) => store.find('actors', where, range), 'id'))
                  yield* rows;
              },
              keyOf: ({ id }) => id,
              isWanted,
              isDescending: true,
            },
          )
        : yield* leading(
            core,
            store.reports.newest('actors', { agent, kind, after }),
            limit,
            isWanted,
          );
      return yield* keyedPage(found, limit, ({ sortKey: id }) => {
        const row = store.get('actors', { id });
        return row && actorItem(core, row);
      });
    },
  }),

  getActor: operation({
    summary: 'One actor and its state.',
    route: 'GET /api/agents/{agent}/actors/{id}',
    rights: 'agent',
    input: z.strictObject(actorFields),
    output: actorSchema,
    run: (core, { agent, id }) => actorItem(core, actorRow(core, agent, id)),
  }),

  listMoves: operation({
    summary:
      'The events that moved an actor, newest first. `limit` counts steps, and a page may be empty.',
    route: 'GET /api/agents/{agent}/actors/{id}/moves',
    rights: 'agent',
    input: z.strictObject({ ...actorFields, ...ordinalPageFields }),
    output: pageSchema(moveSchema),
    *run(core, { agent, id, limit, after: cursor }) {
      const { store } = core;
      const actor = actorRow(core, agent, id).id;
      const edge = (newestFirst: boolean): number =>
        store.find('journal', {}, { newestFirst, limit: 1 })[0]?.id ?? 0;
      const before = cursor ?? edge(true) + 1;
      const after = before - STEPS_PER_PAGE;

      const steps = yield* store.reports.stepsNaming({ actor, after, before, limit });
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
  }),
};
