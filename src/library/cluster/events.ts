/**
 * A cluster's events. Each shard has a journal of its own, which moves with it. So a cursor has one
 * part for each shard, and stays good whichever host is asked.
 */

import { once, setMaxListeners } from 'node:events';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Call } from '../../../host/adapters/peers/calls.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import { callSubscriber, EVERYTHING, type LiveEvent } from '../../../host/engine/observers.ts';
import { checkInput, invalidInput } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { sleep } from '../../../host/kernel/ports.ts';
import type { Page } from '../../../host/operations/define/route.ts';
import { type Operations, operations } from '../../../host/operations/index.ts';
import { FIRST_CURSOR, type StoredEvent } from '../../../host/operations/record.ts';
import type { Host } from '../host/host.ts';
import type { Front, HostCluster, Served } from './shard.ts';

/** A shard is first asked for no more than a fair share of a page, or this many. */
const LEAST_READ = 16;
const PAST_ALL_EVENTS = 999_999_999;

/** One commit's events with the cursor after them, or a piece of streamed text. */
interface Watched {
  events: LiveEvent[];
  cursor?: string;
}

const stepOf = (cursor: string): number => Number.parseInt(cursor, 10);

/** As `cursorAtEnd`, without the cost of reading the last step's events at every commit. */
function pastLastStep({ store }: Served['core']): string {
  const [last] = store.find('journal', {}, { newestFirst: true, limit: 1, only: ['id'] });
  return `${last?.id ?? 0}.${PAST_ALL_EVENTS}`;
}

/** Sends what happened after the cursor, if one is given, and then all that happens. */
async function watch({ core, host }: Served, from: string | undefined, call: Call): Promise<void> {
  const through = pastLastStep(core);
  let waiting: Watched[] | undefined = [{ events: [], cursor: through }];
  const stop = core.observers.listen(EVERYTHING, (events) => {
    const item = events[0]?.type === 'text' ? { events } : { events, cursor: pastLastStep(core) };
    if (waiting) waiting.push(item);
    else call.emit(item);
  });

  try {
    for (let after = from; after && stepOf(after) <= stepOf(through) && !call.signal.aborted; ) {
      const { items, next } = await host.listEvents({ after });
      const missed = items.filter(({ cursor }) => stepOf(cursor) <= stepOf(through));
      call.emit({
        events: missed.map(({ cursor: _, ...event }) => event),
        cursor: missed.at(-1)?.cursor,
      });
      after = next ?? undefined;
    }
    if (call.signal.aborted) return;
    for (const item of waiting) call.emit(item);
    waiting = undefined;
    if (!call.signal.aborted) await once(call.signal, 'abort');
  } finally {
    stop();
  }
}

export const eventServices: Services<Served> = { watch };

/** Gives `subscribe`. The shards are watched only while somebody listens. */
export function clusterSubscriptions({ cluster, plan, closing }: Front): Host['subscribe'] {
  const { clock, logger } = plan;
  const listeners = new Set<{ listener(event: LiveEvent): void }>();
  let watching: AbortController | undefined;
  closing.addEventListener('abort', () => watching?.abort());

  function tell(event: LiveEvent): void {
    for (const { listener } of [...listeners]) callSubscriber(logger, listener, event);
  }

  async function follow(shard: number, signal: AbortSignal): Promise<void> {
    let after: string | undefined;
    const onItem = ({ events, cursor = after }: Watched): void => {
      after = cursor;
      for (const event of signal.aborted ? [] : events) tell(event);
    };
    // A second run must begin from the latest cursor.
    const options = { signal, onItem, mayRepeat: () => false };
    while (!signal.aborted) {
      await cluster.call(shard, 'watch', after, options).catch((error: unknown) => {
        if (!signal.aborted && !(error instanceof PinholdError))
          logger.error({ shard, err: error }, "a shard's events could not be followed");
        return sleep(clock, SECOND_MS, signal);
      });
    }
  }

  return (listener) => {
    const entry = { listener };
    if (listeners.add(entry).size === 1 && !closing.aborted) {
      watching = new AbortController();
      setMaxListeners(0, watching.signal);
      for (const shard of cluster.shards) void follow(shard, watching.signal);
    }
    return () => {
      if (listeners.delete(entry) && listeners.size === 0) watching?.abort();
    };
  };
}

export function clusterEventLog(
  cluster: HostCluster,
): Pick<Operations, 'listEvents' | 'latestCursor'> {
  function partsOf(cursor: string = FIRST_CURSOR): string[] {
    if (cursor === FIRST_CURSOR) return cluster.shards.map(() => FIRST_CURSOR);
    const parts = cursor.split('_');
    if (parts.length === cluster.shards.length) return parts;
    throw invalidInput("after: is not one of this cluster's cursors. Start again without it.");
  }

  return {
    async latestCursor(input) {
      const parts = await Promise.all(
        cluster.shards.map((shard) =>
          cluster.call<{ cursor: string }>(shard, 'latestCursor', input),
        ),
      );
      return { cursor: parts.map(({ cursor }) => cursor).join('_') };
    },

    async listEvents(input) {
      const { after, limit, ...filter } = checkInput(operations.listEvents.input, input);
      const parts = partsOf(after);
      const shards = filter.agent === undefined ? cluster.shards : [cluster.shardOf(filter.agent)];
      const read = async (shard: number, most: number) => {
        const asked = { ...filter, after: parts[shard], limit: Math.min(most, limit) };
        return { shard, ...(await cluster.call<Page<StoredEvent>>(shard, 'listEvents', asked)) };
      };
      const share = Math.max(LEAST_READ, Math.ceil(limit / shards.length));
      const pages = await Promise.all(shards.map((shard) => read(shard, share)));

      // Each shard's events keep their order, and the earliest of those that are next goes first.
      const items: StoredEvent[] = [];
      const timeOf = (page: Page<StoredEvent>): number => page.items[0]?.at ?? Infinity;
      while (items.length < limit) {
        const page = pages.reduce((first, other) =>
          timeOf(other) < timeOf(first) ? other : first,
        );
        const event = page.items.shift();
        if (!event) break;

        parts[page.shard] = event.cursor;
        items.push({ ...event, cursor: parts.join('_') });
        if (page.items.length === 0 && page.next !== null && items.length < limit)
          Object.assign(page, await read(page.shard, limit - items.length));
      }
      const hasMore = pages.some((page) => page.items.length > 0 || page.next !== null);
      return { items, next: hasMore ? parts.join('_') : null };
    },
  };
}
