/**
 * A worker's end. Each pull is for one ticket and holds a slot until it is answered, so a worker
 * never has more than it can start. Standing pulls on every role would need a slot for each, so
 * it listens to the tickets as they are published, and pulls from the queues that have some.
 *
 * After a crash, a queue may deliver nothing for good. So when a pull brings nothing, a ticket that
 * was heard being offered again is taken as it is. The host still grants only one claim on it.
 */

import type { Msg } from '@nats-io/transport-node';
import { SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { messageOf } from '../../../kernel/errors.ts';
import type { HostLine, WorkerEnd, WorkerHandlers } from '../port.ts';
import type { Handout } from '../protocol.ts';
import { offerSlots } from './handouts.ts';
import { isLaterCopy, type Queue, TICKET_ACK_MS } from './layout.ts';
import { deliveryOf, type Link } from './link.ts';
import { join, placeIn } from './parts.ts';

/** A ticket is heard of a moment before its stream has it. */
const EXPECTED_WAIT_MS = 100;
/** Tickets that nobody announces, such as those that a dead worker held, are found by a sweep. */
const SWEEP_MS = SECOND_MS;
/** Longer than the host waits between offers, so a ticket not heard of for this long has been taken. */
const OVERDUE_MS = 5 * SECOND_MS;
const EXTEND_MS = TICKET_ACK_MS / 5;

interface Lane {
  queue: Queue;
  /** Tickets thought to be waiting, beyond those that are being pulled. */
  expected: number;
  pulling: number;
  needsSweep: boolean;
  /** Tickets that were heard being offered again, by subject. */
  overdue: Map<string, { message: Msg; heardAt: number }>;
}

function takeOverdue(lane: Lane): Msg | undefined {
  const [first] = lane.overdue.values();
  if (first) lane.overdue.delete(first.message.subject);
  lane.expected = Math.max(lane.expected, lane.overdue.size - lane.pulling);
  return first?.message;
}

function forgetTaken({ overdue }: Lane): void {
  for (const [subject, { heardAt }] of overdue)
    if (performance.now() - heardAt > OVERDUE_MS) overdue.delete(subject);
}

function lineTo(link: Link): HostLine {
  return {
    async claim(claim) {
      const parts = await link.exchange(link.layout.claims, claim, (part, received) => {
        const { number, count } = placeIn(part) ?? { number: 1, count: 1 };
        if (number !== received) throw new Error('a part of the grant was lost');
        return number === count;
      });
      return join(parts);
    },

    async report(result) {
      try {
        for (const part of link.split(result)) await link.store(link.layout.results.subject, part);
      } catch (error) {
        link.repair();
        throw error;
      }
    },
  };
}

/** A line on which the first claim has been answered already. */
function granted(line: HostLine, { claim: name, grant }: Handout): HostLine {
  return {
    ...line,
    claim: async (claim) => (claim.renew ? line.claim({ ...claim, claim: name }) : grant),
  };
}

export async function openWorkerEnd(link: Link, handlers: WorkerHandlers): Promise<WorkerEnd> {
  const line = lineTo(link);
  const roles = [...new Set(handlers.roles)];
  const lanes: Lane[] = roles.map((role) => ({
    queue: link.layout.jobs(role),
    expected: 0,
    pulling: 0,
    needsSweep: true,
    overdue: new Map(),
  }));
  const busySlots = new Set<Promise<void>>();
  const inHand = new Set<Msg>();
  /** Starts a job of the host in this process. */
  const nearby = new Set<() => Promise<void>>();
  let isDraining = false;

  async function pullOne(lane: Lane): Promise<Msg | undefined> {
    const waitMs = lane.expected > 0 ? EXPECTED_WAIT_MS : 0;
    lane.expected = Math.max(0, lane.expected - 1);
    lane.needsSweep = false;
    lane.pulling++;

    let taken: Msg | undefined;
    await link.pull(lane.queue, { batch: 1, waitMs }, (message) => {
      taken = message;
    });
    lane.pulling--;

    // If it was empty, other workers had the rest, save perhaps one that has only just been heard of.
    lane.expected = taken
      ? Math.max(lane.expected, deliveryOf(taken).behind - lane.pulling)
      : Math.min(lane.expected, 1);
    return taken;
  }

  const logDropped = (error: unknown): void =>
    link.logger.debug({ problem: messageOf(error) }, 'ticket dropped');

  async function handle(message: Msg): Promise<void> {
    fill();
    try {
      const ticket = link.decode([message]);
      if (ticket !== undefined) await handlers.ticket(ticket, line);
    } catch (error) {
      logDropped(error);
    }
  }

  async function useSlot(lane: Lane): Promise<void> {
    const message = await pullOne(lane);
    if (!message) {
      const overdue = isDraining ? undefined : takeOverdue(lane);
      return overdue && handle(overdue);
    }
    if (isDraining) return link.respond(message, { data: '-NAK' });

    lane.overdue.delete(message.subject);
    inHand.add(message);
    await handle(message);
    inHand.delete(message);
    // Even after a failure: the host offers it again, and a redelivery would spin while it is away.
    link.respond(message, { data: '+ACK' });
  }

  const isFree = (): boolean => !isDraining && link.isUp && busySlots.size < handlers.slots;

  function occupy(work: Promise<void>): void {
    const slot: Promise<void> = work.finally(() => {
      busySlots.delete(slot);
      fill();
    });
    busySlots.add(slot);
  }

  const freeSlots = offerSlots(link, roles, (handout) => {
    if (!isFree()) return false;
    occupy(handlers.ticket(handout.ticket, granted(line, handout)).catch(logDropped));
    freeSlots.announce(isFree());
    return true;
  });

  /** Tickets that wait in a queue come first. Only a slot that is left over is offered ahead. */
  function fill(): void {
    while (isFree()) {
      const lane = lanes.find(({ expected, needsSweep }) => expected > 0 || needsSweep);
      const [start] = nearby;
      if (lane) {
        // To the back, so that a busy role cannot starve another.
        lanes.push(...lanes.splice(lanes.indexOf(lane), 1));
        occupy(useSlot(lane));
      } else if (start) {
        nearby.delete(start);
        occupy(start());
      } else break;
    }
    freeSlots.announce(isFree());
  }

  const listeners = [
    link.listen(link.layout.workers, (request) => link.respond(request, { data: '' })),
    ...lanes.map((lane) =>
      link.listen(lane.queue.subject, (message) => {
        const { subject } = message;
        if (isLaterCopy(subject))
          lane.overdue.set(subject, { message, heardAt: performance.now() });
        lane.expected++;
        fill();
      }),
    ),
  ];
  const sweeps = setInterval(() => {
    for (const lane of lanes) {
      lane.needsSweep = lane.pulling === 0;
      forgetTaken(lane);
    }
    fill();
  }, SWEEP_MS);
  const extensions = setInterval(() => {
    for (const message of inHand) link.respond(message, { data: '+WPI' });
  }, EXTEND_MS);
  // A ticket that is still in hand when the bus closes must not keep the process alive.
  extensions.unref();

  await link.flush();
  fill();

  return {
    take(ticket, host, orElse) {
      if (!roles.includes(ticket.role)) return orElse();
      const direct: HostLine = {
        claim: async (claim) => (await host.claim(claim)) ?? line.claim(claim),
        report: async (result) =>
          void host.result(result).catch(() => line.report(result).catch(logDropped)),
      };
      const start = (): Promise<void> =>
        Promise.resolve()
          .then(() => handlers.ticket(ticket, direct))
          .catch(logDropped);
      nearby.add(start);
      fill();
      if (nearby.has(start)) setImmediate(() => nearby.delete(start) && orElse());
    },

    async drain() {
      isDraining = true;
      clearInterval(sweeps);
      for (const unlisten of listeners) unlisten();
      await Promise.all([freeSlots.withdraw(), ...busySlots]);
      clearInterval(extensions);
      await link.flush();
    },
  };
}
