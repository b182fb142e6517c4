/**
 * Takes results from their stream, and lets the stream forget one only when the host has it.
 *
 * After a crash, a queue may deliver nothing for good. So the host also listens to results as they
 * are published, and takes those that it has heard if the stream stays silent.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Msg } from '@nats-io/transport-node';
import { MINUTE_MS, SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { messageOf } from '../../../kernel/errors.ts';
import type { HostHandlers } from '../port.ts';
import { deliveryOf, type Link, type Received } from './link.ts';
import { type Place, placeIn } from './parts.ts';

/** Few enough that a batch of the largest messages fits in the server's buffer for one client. */
const BATCH = 32;
const RETRY_MS = SECOND_MS / 4;
/** After this long with no new part, the worker is taken to have died while it was sending. */
const INCOMPLETE_MS = MINUTE_MS;
/** Looked at this often too, so a result is taken well before its claim lapses. */
const SILENCE_MS = 1.5 * SECOND_MS;

interface Gathering {
  parts: Map<number, Received>;
  grewAt: number;
}

/** Runs until `signal` aborts. */
export async function takeResults(
  link: Link,
  handle: HostHandlers['result'],
  signal: AbortSignal,
): Promise<void> {
  const gatherings = new Map<string, Gathering>();
  /** A redelivery of one of these must not be acknowledged ahead of the commit. */
  const inHand = new Set<string>();
  /** What has been published since the stream last delivered anything. */
  let heard: Received[] = [];
  let silentSince = 0;
  /** Of a run of failures only the first is logged, as in an outage every result fails alike. */
  let isFailing = false;

  function acknowledge(parts: Iterable<Received>): void {
    for (const part of parts) link.respond(part, { data: '+ACK' });
  }

  async function deliver(parts: Received[]): Promise<void> {
    const ids = parts.map((part) => deliveryOf(part).id);
    for (const id of ids) inHand.add(id);
    try {
      const result = link.decode(parts);
      if (result !== undefined) await handle(result);
      // A closing host drops its jobs, so by then "of no use" is not to be believed.
      if (!signal.aborted) acknowledge(parts);
      isFailing = false;
    } catch (error) {
      if (!isFailing)
        link.logger.warn({ problem: messageOf(error) }, 'result not committed; it will come again');
      isFailing = true;
    } finally {
      for (const id of ids) inHand.delete(id);
    }
  }

  function gather(part: Received, { id, number, count }: Place): void {
    const key = `${id}/${count}`;
    const gathering = gatherings.get(key) ?? { parts: new Map<number, Received>(), grewAt: 0 };
    gatherings.set(key, gathering);
    if (!gathering.parts.has(number)) gathering.grewAt = performance.now();
    gathering.parts.set(number, part);
    if (gathering.parts.size < count) return;

    gatherings.delete(key);
    deliver([...gathering.parts].sort(([a], [b]) => a - b).map(([, message]) => message));
  }

  function take(message: Received): void {
    try {
      const place = placeIn(message);
      if (place) gather(message, place);
      else deliver([message]);
    } catch (error) {
      link.logDropped(message.subject, messageOf(error));
      acknowledge([message]);
    }
  }

  function dropIncomplete(): void {
    for (const [key, { parts, grewAt }] of gatherings) {
      if (performance.now() - grewAt < INCOMPLETE_MS) continue;
      link.logDropped(link.layout.results.subject, 'some of its parts never came');
      acknowledge(parts.values());
      gatherings.delete(key);
    }
  }

  function onDelivery(message: Msg): void {
    heard = [];
    if (!inHand.has(deliveryOf(message).id)) take(message);
  }

  // Without its reply subject, which is the worker's and not for an acknowledgement.
  const unlisten = link.listen(link.layout.results.subject, ({ subject, data, headers }) => {
    if (heard.push({ subject, data, headers }) === 1) silentSince = performance.now();
  });
  const watch = setInterval(() => {
    if (performance.now() - silentSince >= SILENCE_MS) heard.splice(0).forEach(take);
  }, SILENCE_MS);

  while (!signal.aborted) {
    const pull = { batch: BATCH, waitMs: SECOND_MS, signal };
    if (await link.pull(link.layout.results, pull, onDelivery)) dropIncomplete();
    else await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
  }
  clearInterval(watch);
  unlisten();
}
