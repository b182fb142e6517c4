/**
 * The short way to a worker. While it has a free slot, a worker is in its roles' queue groups, and
 * the server gives each handout to one member. So a job crosses the server once on its way out.
 */

import type { Msg } from '@nats-io/transport-node';
import type { SubagentRole } from '../../../../actors/core/protocols/model.ts';
import { backoffMs, MINUTE_MS, SECOND_MS } from '../../../../actors/kernel/limits.ts';
import type { HostHandlers } from '../port.ts';
import { type Handout, handoutSchema, type Ticket } from '../protocol.ts';
import { type Link, NobodyListens } from './link.ts';

const GROUP = 'workers';
const TAKEN = 'taken';
const DECLINED = 'declined';

/** A prompt is built for each handout, so after one that found no slot the queue is used for a while. */
const FIRST_REST_MS = 50;
const LONGEST_REST_MS = 2 * SECOND_MS;
/** A frozen worker stays in its groups until the server gives it up, and costs each job a lease. */
const SILENT_REST_MS = 5 * MINUTE_MS;

/** Gives a function that says whether it has taken charge of the ticket. */
export function handOuts(link: Link, handlers: HostHandlers): (ticket: Ticket) => boolean {
  const rests = new Map<SubagentRole, { until: number; misses: number }>();

  function rest(role: SubagentRole, leastMs = 0): void {
    const { until = 0, misses = 0 } = rests.get(role) ?? {};
    const ms = Math.max(leastMs, backoffMs(misses + 1, FIRST_REST_MS, LONGEST_REST_MS));
    rests.set(role, { until: Math.max(until, performance.now() + ms), misses: misses + 1 });
  }

  /** False only if it is certain that no worker has it. */
  async function send(handout: Handout): Promise<boolean> {
    const { role } = handout.ticket;
    // A group would scatter the parts of a large message among its members.
    const [whole, ...more] = link.split(handout);
    let isTaken = false;
    try {
      if (whole && more.length === 0 && link.isUp) {
        const [reply] = await link.exchange(link.layout.handouts(role), whole.data);
        isTaken = reply?.string() !== DECLINED;
      }
    } catch (error) {
      if (!(error instanceof NobodyListens)) {
        rest(role, link.isUp ? SILENT_REST_MS : 0);
        return true;
      }
    }

    if (!isTaken) rest(role);
    else if (!isResting(role)) rests.delete(role);
    return isTaken;
  }

  const isResting = (role: SubagentRole): boolean =>
    performance.now() < (rests.get(role)?.until ?? 0);

  return (ticket) =>
    link.isUp && !isResting(ticket.role) && (handlers.handOut?.(ticket, send) ?? false);
}

export interface FreeSlots {
  /** Says whether there is one now. */
  announce(isFree: boolean): void;
  /** Resolves once every handout that was on its way has been answered. */
  withdraw(): Promise<void>;
}

/** `take` says whether it has started the job. */
export function offerSlots(
  link: Link,
  roles: readonly SubagentRole[],
  take: (handout: Handout) => boolean,
): FreeSlots {
  let memberships: (() => Promise<void>)[] = [];

  function answer(message: Msg): void {
    const handout = handoutSchema.safeParse(link.decode([message])).data;
    link.respond(message, { data: handout && take(handout) ? TAKEN : DECLINED });
  }

  async function withdraw(): Promise<void> {
    await Promise.all(memberships.splice(0).map((leave) => leave()));
  }

  return {
    withdraw,
    announce(isFree) {
      if (!isFree) void withdraw();
      else if (memberships.length === 0)
        memberships = roles.map((role) => link.join(link.layout.handouts(role), GROUP, answer));
    },
  };
}
