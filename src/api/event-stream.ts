/**
 * Server-sent events. They are read from the store, and a live event only says "look again". So
 * there is no seam between catching up and following, and a slow reader costs one page of memory.
 */

import type { Context, Hono } from 'hono';
import { z } from 'zod';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { agentFor } from './access.ts';
import type { AppParts, Env } from './app.ts';
import { EVENTS_PATH } from './routes.ts';

const PAGE_EVENTS = 50;
/** Well within the minute after which proxies commonly drop a silent connection. */
const KEEP_ALIVE_MS = 15 * SECOND_MS;
const RECONNECT_MS = SECOND_MS;
/** A reader that is further behind than this misses pieces, and can tell by their offsets. */
const WAITING_PIECES = 10_000;

const querySchema = z.strictObject({
  agent: z.string().optional(),
  /** The cursor of the last event that the reader has. Without one it starts from now. */
  after: z.string().optional(),
  /** The conversation whose provisional text is wanted too. */
  text: z.string().optional(),
});

async function* frames(
  c: Context<Env>,
  { host, closing, logger }: AppParts,
  { agent, after: start, text: watched }: z.output<typeof querySchema>,
): AsyncGenerator<Buffer> {
  const hungUp = c.req.raw.signal;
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
    yield Buffer.from(`retry: ${RECONNECT_MS}\nid: ${after}\n\n`);

    // Asked before each page, so that a revoked token reads no further.
    while (!closing.aborted && !hungUp.aborted && c.var.mayRead()) {
      if (pieces.length > 0) {
        yield Buffer.from(pieces.splice(0).join(''));
      } else if (isBehind) {
        isBehind = false;
        const { items, next } = await host.listEvents({ agent, after, limit: PAGE_EVENTS });
        if (next !== null) isBehind = true;
        after = items.at(-1)?.cursor ?? after;
        const text = items.map(
          (event) => `id: ${event.cursor}\ndata: ${JSON.stringify(event)}\n\n`,
        );
        if (text.length > 0) yield Buffer.from(text.join(''));
      } else if (isQuiet) {
        isQuiet = false;
        yield Buffer.from(': keep-alive\n\n');
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
  } catch (error) {
    // The reader reconnects, and is told what is wrong then.
    if (!(error instanceof PinholdError)) logger.error({ err: error }, 'an event stream failed');
  } finally {
    unsubscribe();
    clearInterval(keepAlive);
    closing.removeEventListener('abort', onEnd);
  }
}

export function mountEvents(app: Hono<Env>, parts: AppParts): void {
  const { host } = parts;
  app.get(EVENTS_PATH, async (c) => {
    const query = checkInput(querySchema, c.req.query());
    const agent = await agentFor(host, c.var.caller, query.agent || undefined);
    // A client that reconnects repeats its first URL, so the header is the later word.
    const after =
      c.req.header('last-event-id') || query.after || (await host.latestCursor({})).cursor;
    // Rejects, before any of the stream is sent, if the agent or the cursor is wrong.
    await host.listEvents({ agent, after, limit: 1 });

    return new Response(ReadableStream.from(frames(c, parts, { ...query, agent, after })), {
      headers: { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' },
    });
  });
}
