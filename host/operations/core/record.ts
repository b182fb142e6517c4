/** The record as a whole: its events in order, and a copy of it. */

import { resolve } from 'node:path';
import { z } from 'zod';
import { extended } from '../../../actors/kernel/extended.ts';
import { PinholdError } from '../../kernel/errors.ts';
import type { HostEvent } from '../../record/tables.ts';
import { operation, type Page, pageFields, pageOf } from '../define/operation.ts';

/** `cursor` names the event for good: pass it as `after` to carry on from there. */
export type StoredEvent = HostEvent & { cursor: string };

const STEPS_PER_READ = 200;

export const listEvents = operation({
  summary: 'Committed events in the order that they happened.',
  input: z.strictObject({
    agent: z.string().optional(),
    ...pageFields,
    after: z
      .string()
      .regex(/^\d{1,15}\.\d{1,9}$/, { error: 'must be the cursor of an event' })
      .optional(),
  }),
  run({ store, observers, agent: agentOf }, { agent, limit, after = '0.0' }): Page<StoredEvent> {
    const where = agent === undefined ? {} : { agent: agentOf(agent).id };
    const [firstStep = 0, lastSeen = 0] = after.split('.').map(Number);
    const [next] = store.find('journal', {}, { after: firstStep - 1, limit: 1 });
    if (firstStep > 0 && !next) {
      throw new PinholdError(
        'invalid_input',
        'after: is past the last event here, as after a restore from backup. Start again without it.',
      );
    }
    const events: StoredEvent[] = [];

    for (let step = firstStep - 1; events.length <= limit; ) {
      const rows = store.find('journal', where, { after: step, limit: STEPS_PER_READ });
      for (const { id, at, agent, announcements } of rows) {
        step = id ?? step;
        for (const [index, [origin, announcement]] of announcements.entries()) {
          if (id === firstStep && index <= lastSeen) continue;
          const conversation = observers.nameOf(origin);
          events.push(
            extended(announcement, { agent, conversation, at, cursor: `${id}.${index}` }),
          );
        }
      }
      if (rows.length < STEPS_PER_READ) break;
    }
    return pageOf(
      events,
      limit,
      ({ cursor }) => cursor,
      (event) => event,
    );
  },
});

export const latestCursor = operation({
  summary: 'A cursor that lies after every event so far.',
  input: z.strictObject({}),
  run({ store }): { cursor: string } {
    const [last] = store.find('journal', {}, { newestFirst: true, limit: 1 });
    return { cursor: `${last?.id ?? 0}.${last?.announcements.length ?? 0}` };
  },
});

export const backup = operation({
  summary:
    "Copy the database into a new folder on the host's machine while work goes on. That folder opens as a data folder.",
  input: z.strictObject({ path: z.string().min(1) }),
  async run({ store }, { path }): Promise<{ path: string; bytes: number }> {
    const folder = resolve(path);
    return { path: folder, bytes: await store.backup(folder) };
  },
});
