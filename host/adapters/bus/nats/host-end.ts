/** The host's end: offers tickets, answers claims and takes results. */

import type { Msg } from '@nats-io/transport-node';
import { z } from 'zod';
import { SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { messageOf, PinholdError } from '../../../kernel/errors.ts';
import type { HostEnd, HostHandlers } from '../port.ts';
import type { Grant } from '../protocol.ts';
import { handOuts } from './handouts.ts';
import { isApiError } from './layout.ts';
import type { Link } from './link.ts';
import { takeResults } from './results.ts';

/** Nothing tells a host that a role's consumer has been deleted, so it looks. */
const INSPECT_MS = 5 * SECOND_MS;
/** JetStream's code for a message that a stream would not store. */
const NOT_STORED = 10_077;

const UNDECODABLE: Grant = { status: 'refused', reason: 'The claim is not JSON in UTF-8.' };

const isAlreadyQueued = (error: unknown): boolean =>
  isApiError(error, NOT_STORED) && messageOf(error).includes('per subject');

/**
 * A server that crashed can hold a ticket that it will never deliver, and turns its repeats away.
 * So a new copy is queued each time that the wait has doubled.
 */
const copyFor = (repeats: number): number => Math.ceil(Math.log2(repeats + 1));

const refusalSchema = z.object({ cluster: z.string().optional() }).catch({});

/**
 * Strangers would refuse each other's claims and throw away each other's results. Whoever is there
 * refuses an empty claim, and a cluster's host names its cluster in a refusal.
 */
async function assertNoStranger(link: Link, cluster: string | undefined): Promise<void> {
  const refusal = await link.answerOn(link.layout.claims);
  if (!refusal) return;
  const theirs = refusalSchema.parse(link.decode([refusal])).cluster;
  if (cluster !== undefined && theirs === cluster) return;

  const stranger = theirs === undefined ? 'another host' : `${cluster ? 'another' : 'a'} cluster`;
  throw new PinholdError(
    'bad_config',
    `nats.prefix: ${stranger} is answering on ${link.layout.claims}. Stop it, or give this ${cluster ? 'cluster' : 'host'} and its workers a prefix of their own.`,
  );
}

export async function openHostEnd(
  link: Link,
  handlers: HostHandlers,
  cluster?: string,
): Promise<HostEnd> {
  const { layout, logger } = link;
  await assertNoStranger(link, cluster);

  async function answer(request: Msg): Promise<void> {
    try {
      const claim = link.decode([request]);
      const grant = claim === undefined ? UNDECODABLE : await handlers.claim(claim);
      if (!grant) return;
      const reply = grant.status === 'refused' ? { ...grant, cluster } : grant;
      for (const part of link.split(reply)) link.respond(request, part);
    } catch (error) {
      logger.warn({ problem: messageOf(error) }, 'claim not answered');
    }
  }

  const closing = new AbortController();
  const unlisten = link.listen(layout.claims, answer);
  const taking = takeResults(link, (result) => handlers.result(result), closing.signal);
  const inspection = setInterval(() => link.repair(), INSPECT_MS);
  await link.flush();

  /** Of a run of failed offers only the first is logged, as every waiting job fails alike. */
  let isFailing = false;
  const handOut = handOuts(link, handlers);

  return {
    offer(ticket, repeats = 0) {
      if (repeats === 0 && handOut(ticket)) return;

      const subject = layout.subjectOf(ticket, copyFor(repeats));
      link.store(subject, { data: Buffer.from(JSON.stringify(ticket)) }).then(
        () => {
          isFailing = false;
        },
        (error) => {
          if (isAlreadyQueued(error) || !link.isUp) return;
          if (!isFailing) logger.warn({ problem: messageOf(error) }, 'ticket not queued');
          isFailing = true;
          link.repair();
        },
      );
    },

    async status() {
      const hasWorkers = (await link.answerOn(layout.workers)) !== undefined;
      return { connected: link.isUp, hasWorkers };
    },

    async close() {
      closing.abort();
      clearInterval(inspection);
      unlisten();
      await taking;
      await link.flush();
    },
  };
}
