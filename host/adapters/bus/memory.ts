/** The in-process bus. */

import type { Bus, HostHandlers, HostLine, WorkerHandlers } from './port.ts';
import type { Ticket } from './protocol.ts';

interface Puller {
  handlers: WorkerHandlers;
  inHand: Set<Promise<void>>;
}

export function memoryBus(): Bus {
  /** By job, so that offering one again does not lengthen the queue. */
  const queue = new Map<string, Ticket>();
  const pullers = new Set<Puller>();
  let host: HostHandlers | undefined;

  function present(): HostHandlers {
    if (!host) throw new Error('No host is on the bus');
    return host;
  }
  const line: HostLine = {
    claim: async (claim) => present().claim(claim),
    // As on NATS, the worker's slot is free once the result is handed over. The host sees it stored.
    async report(result) {
      present()
        .result(result)
        .catch(() => {});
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

    async host(handlers) {
      host = handlers;
      return {
        offer(ticket) {
          queue.set(ticket.job, ticket);
          deal();
        },
        status: async () => ({ connected: true, hasWorkers: pullers.size > 0 }),
        async close() {
          host = undefined;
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
