/** The in-process bus. */

import { PinholdError } from '../../kernel/errors.ts';
import type { Bus, HostHandlers, HostLine, WorkerHandlers } from './port.ts';
import type { Grant, Result, Ticket } from './protocol.ts';

interface Puller {
  handlers: WorkerHandlers;
  inHand: Set<Promise<void>>;
}

const noAnswer = (): Error => new Error('No host on the bus has answered');

/** Each is tried in turn, until one has taken it. */
function handOver(result: Result, [host, ...others]: HostHandlers[]): void {
  host?.result(result).catch(() => handOver(result, others));
}

export function memoryBus(): Bus {
  /** By job, so that offering one again does not lengthen the queue. */
  const queue = new Map<string, Ticket>();
  const pullers = new Set<Puller>();
  let hosts: HostHandlers[] = [];
  let theirCluster: string | undefined;

  const line: HostLine = {
    claim: (claim) =>
      Promise.any<Grant>(
        hosts.map(async (host) => (await host.claim(claim)) ?? Promise.reject(noAnswer())),
      ).catch(() => Promise.reject(noAnswer())),
    // As on NATS, the worker's slot is free once the result is handed over. The host sees it stored.
    async report(result) {
      if (hosts.length === 0) throw noAnswer();
      hosts.push(...hosts.splice(0, 1));
      handOver(result, hosts);
    },
  };

  function deal(): void {
    for (const { handlers, inHand } of pullers) {
      for (const ticket of queue.values()) {
        if (inHand.size >= handlers.slots) break;
        if (!handlers.roles.includes(ticket.role)) continue;

        queue.delete(ticket.job);
        const handling: Promise<void> = Promise.resolve()
          .then(() => handlers.ticket(ticket, line))
          .catch(() => {})
          .finally(() => {
            inHand.delete(handling);
            deal();
          });
        inHand.add(handling);
      }
    }
  }

  return {
    description: 'the in-process bus',
    outlivesHost: false,

    async host(handlers, cluster) {
      if (hosts.length > 0 && cluster !== theirCluster)
        throw new PinholdError('bad_config', 'Only the hosts of one cluster can share a bus.');
      hosts = cluster === undefined ? [handlers] : [...hosts, handlers];
      theirCluster = cluster;
      return {
        offer(ticket) {
          queue.set(ticket.job, ticket);
          deal();
        },
        status: async () => ({ connected: true, hasWorkers: pullers.size > 0 }),
        async close() {
          hosts = hosts.filter((host) => host !== handlers);
        },
      };
    },

    async work(handlers) {
      const puller: Puller = { handlers, inHand: new Set() };
      pullers.add(puller);
      deal();
      return {
        async drain() {
          pullers.delete(puller);
          await Promise.all(puller.inHand);
        },
      };
    },

    async close() {
      pullers.clear();
      queue.clear();
    },
  };
}
