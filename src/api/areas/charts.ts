/** The routes and answers for charts and the actors that run them. */

import type { StateValue } from 'xstate';
import { z } from 'zod';
import { ACTOR_KINDS } from '../../../actors/features/composition.ts';
import { route } from './route.ts';
import { named, page } from './shapes.ts';

const ACTORS = '/api/agents/{agent}/actors';

export const routes = {
  getChart: route('GET', '/api/charts/{name}', 'host'),
  listActors: route('GET', ACTORS, 'agent'),
  getActor: route('GET', `${ACTORS}/{id}`, 'agent'),
  listMoves: route('GET', `${ACTORS}/{id}/moves`, 'agent'),
};

const value = z.union([z.string(), z.record(z.string(), z.unknown())]) as z.ZodType<StateValue>;

const actor = named(
  'Actor',
  z.object({
    id: z.string(),
    agent: z.string(),
    kind: z.enum(ACTOR_KINDS),
    parent: z.string().nullable(),
    value: value.nullable(),
    endedAt: z.string().nullable(),
  }),
);

export const answers = {
  getChart: z.object({
    name: z.string(),
    states: z.array(
      z.object({
        path: z.string(),
        key: z.string(),
        type: z.enum(['atomic', 'compound', 'parallel', 'final']),
        isInitial: z.boolean(),
      }),
    ),
    transitions: z.array(
      z.object({
        from: z.string(),
        to: z.string().nullable(),
        event: z.string(),
        guard: z.string().nullable(),
      }),
    ),
  }),
  listActors: page(actor),
  getActor: actor,
  listMoves: page(
    z.object({ step: z.int(), at: z.string(), cause: z.string(), event: z.string(), value }),
  ),
};
