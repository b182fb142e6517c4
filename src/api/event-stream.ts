/**
 * Server-sent events. They are read from the store, and a live event only says "look again". So
 * there is no seam between catching up and following, and a slow reader costs one page of memory.
 */

import type { Logger } from 'pino';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import type { Host } from '../library/create-host.ts';

const PAGE_EVENTS = 50;
/** Well within the minute after which proxies commonly drop a silent connection. */
const KEEP_ALIVE_MS = 15 * SECOND_MS;
const RECONNECT_MS = SECOND_MS;
/** A reader that is further behind than this misses pieces, and can tell by their offsets. */
const WAITING_PIECES = 10_000;

export interface Following {
  host: Host;
  agent: string | undefined;
  /** The cursor of the last event that the reader has. Without one it starts from now. */
  after: string | undefined;
  /** The conversation whose provisional text is wanted too. */
  text: string | undefined;
  /** Asked before each page, so that a revoked token reads no further. */
  mayRead(): boolean;
  closing: AbortSignal;
  logger: Logger;
}

async function* frames(
  { host, agent, text: watched, mayRead, closing }: Following,
  start: string,
  hungUp: AbortSignal,
): AsyncGenerator<string> {
  let after = start;
  let isBehind = true;
  let isQuiet = false;
  const pieces: string[] = [];
  let wake = (): void => {};

  const unsubscribe = host.subscribe((event) => {
    if (agent !== undefined && event.agent !== agent) return;
    if (event.type !== 'text') isBehind = true;
    else if (event.conversation !== watched || pieces.length >= WAITING_PIECES) return;
    else pieces.push(`event: text\ndata: ${JSON.stringify(event)}\n\n`);
    wake();
  });
  const keepAlive = setInterval(() => {
    // A cluster's host may have begun to listen only after a shard's latest event.
    [isQuiet, isBehind] = [true, true];
    wake();
  }, KEEP_ALIVE_MS);
  const onEnd = (): void => wake();
  for (const signal of [closing, hungUp]) signal.addEventListener('abort', onEnd);

  try {
    // Gives a reader that is cut off before its first event a place to resume from.
    yield `retry: ${RECONNECT_MS}\nid: ${after}\n\n`;

    while (!closing.aborted && !hungUp.aborted && mayRead()) {
      if (pieces.length > 0) {
        yield pieces.splice(0).join('');
      } else if (isBehind) {
        isBehind = false;
        const { items, next } = await host.listEvents({ agent, after, limit: PAGE_EVENTS });
        if (next !== null) isBehind = true;
        after = items.at(-1)?.cursor ?? after;
        const text = items.map(
          (event) => `id: ${event.cursor}\ndata: ${JSON.stringify(event)}\n\n`,
        );
        if (text.length > 0) yield text.join('');
      } else if (isQuiet) {
        isQuiet = false;
        yield ': keep-alive\n\n';
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } finally {
    unsubscribe();
    clearInterval(keepAlive);
    closing.removeEventListener('abort', onEnd);
  }
}

/** Rejects, before any of the stream is sent, if the agent or the cursor is wrong. */
export async function eventStream(following: Following): Promise<Response> {
  const { host, agent, after, logger } = following;
  const start = after ?? (await host.latestCursor({})).cursor;
  await host.listEvents({ agent, after: start, limit: 1 });

  const hangUp = new AbortController();
  const source = frames(following, start, hangUp.signal);
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { value } = await source.next().catch((error) => {
          // The reader reconnects, and is told what is wrong then.
          if (!(error instanceof PinholdError))
            logger.error({ err: error }, 'an event stream failed');
          return { value: undefined };
        });
        if (hangUp.signal.aborted) return;
        if (value === undefined) controller.close();
        else controller.enqueue(Buffer.from(value));
      },
      async cancel() {
        hangUp.abort();
        await source.return(undefined);
      },
    },
    { highWaterMark: 0 },
  );

  return new Response(body, {
    headers: { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' },
  });
}
