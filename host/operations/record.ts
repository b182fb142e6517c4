/** The record as a whole: its events in order, and a copy of it. */

import { resolve } from 'node:path';
import { z } from 'zod';
import { extended } from '../../actors/kernel/extended.ts';
import { copyIntoBackup } from '../control/backups.ts';
import { inFull } from '../engine/loop/journal.ts';
import { invalidInput } from '../kernel/check-input.ts';
import { journalPage, lastStepBefore } from '../record/journal-pages.ts';
import type { StoreReader } from '../record/port.ts';
import type { HostEvent } from '../record/tables.ts';
import { operation } from './define/operation.ts';
import { pageFields, pageOf, pageSchema } from './define/pages.ts';

/** `cursor` names the event for good: pass it as `after` to carry on from there. */
export type StoredEvent = HostEvent & { cursor: string };

export const FIRST_CURSOR = '0.0';

export function cursorAtEnd(store: StoreReader): string {
  const [last] = store.find('journal', {}, { newestFirst: true, limit: 1 });
  return last ? `${last.id}.${last.announcements.length}` : FIRST_CURSOR;
}

/** The journal's entries after the first of these, and up to the second, cover the turn. */
function stepsOf(store: StoreReader, turn: string): [after: number, last: number] {
  const [usage, actor] = [store.get('usage', { turn }), store.get('actors', { id: turn })];
  if (!usage || !actor) return [0, 0];
  const last = actor.endedAt === null ? Infinity : lastStepBefore(store, actor.endedAt + 1);
  return [lastStepBefore(store, usage.at), last];
}

export const eventOperations = (eventSchema: z.ZodType<StoredEvent>) => ({
  listEvents: operation({
    summary: 'Committed events in the order that they happened.',
    route: 'GET /api/events/log',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string().optional(),
      turn: z.string().optional().describe('Only those of this turn, from its first call or run'),
      ...pageFields,
      after: z
        .string()
        .regex(/^\d{1,15}\.\d{1,9}(_\d{1,15}\.\d{1,9}){0,63}$/, {
          error: 'must be the cursor of an event',
        })
        .optional(),
    }),
    output: pageSchema(eventSchema),
    *run({ store, observers, agent: agentOf }, { agent, turn, limit, after = FIRST_CURSOR }) {
      const only = agent === undefined ? undefined : agentOf(agent).id;
      const [firstStep = 0, lastSeen = 0] = after.split('.').map(Number);
      const [next] = store.find('journal', {}, { after: firstStep - 1, limit: 1 });
      if (after.includes('_'))
        throw invalidInput("after: is a cluster's cursor. Start again without it.");
      if (firstStep > 0 && !next)
        throw invalidInput(
          'after: is past the last event here, as after a restore from backup. Start again without it.',
        );
      const events: StoredEvent[] = [];

      const [start, end] = turn === undefined ? [-1, Infinity] : stepsOf(store, turn);
      let step: number | undefined = Math.max(start, firstStep - 1);
      while (step !== undefined && step < end && events.length <= limit) {
        const page = journalPage(store, only, step);
        for (const { id, at, agent, announcements } of page.entries) {
          for (const [index, [origin, stored]] of announcements.entries()) {
            if (id === firstStep && index <= lastSeen) continue;
            if (turn !== undefined && !('turn' in stored && stored.turn === turn)) continue;
            const announcement = inFull(store, origin, stored);
            const conversation = observers.nameOf(origin);
            events.push(
              extended(announcement, { agent, conversation, at, cursor: `${id}.${index}` }),
            );
          }
        }
        step = page.next;
        yield;
      }
      return pageOf(events, limit, 'cursor');
    },
  }),
});

export const recordOperations = {
  latestCursor: operation({
    summary: 'A cursor that lies after every event so far.',
    route: 'GET /api/events/cursor',
    rights: 'host',
    input: z.strictObject({}),
    output: z.object({ cursor: z.string() }),
    run: ({ store }) => ({ cursor: cursorAtEnd(store) }),
  }),

  backup: operation({
    summary:
      "Copy the database into a new folder on the host's machine while work goes on. That folder opens as a data folder.",
    route: 'POST /api/host/backup',
    rights: 'operator',
    input: z.strictObject({
      path: z.string().min(1),
      tokens: z.boolean().default(false).describe('Also the tokens that the host has made'),
      workspaces: z
        .boolean()
        .default(false)
        .describe("Also the agents' and commitments' workspaces"),
    }),
    output: z.object({ path: z.string(), bytes: z.int() }),
    async run(core, { path, ...wanted }) {
      const folder = resolve(path);
      const bytes = await core.store.backup(folder, () => copyIntoBackup(core, folder, wanted));
      return { path: folder, bytes };
    },
  }),
};
