/** The in-process bus, made as unreliable as the protocol allows, with a worker that can die. */

import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { memoryBus } from '../../../host/adapters/bus/memory.ts';
import type {
  Bus,
  HostHandlers,
  HostLine,
  WorkerHandlers,
} from '../../../host/adapters/bus/port.ts';
import { startWorker } from '../../../host/adapters/bus/worker.ts';
import { castModel } from '../cast/model.ts';
import { forever, type Life, newLife } from '../world/clock.ts';
import type { World } from '../world/world.ts';
import { logger } from './parts.ts';

const WORKER_SLOTS = 16;
/** Some are shorter than a lease on a job or a caller's patience, and one is longer. */
export const DELAYS_MS = [1, SECOND_MS, 9 * SECOND_MS];

/** Fails, as a request on a real bus does, if the process that should answer dies first. */
function unlessDead<T>(life: Life, answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = life.onDeath(() => reject(new Error('The host did not answer')));
    answer.then(resolve, reject).finally(forget);
  });
}

/** The bus as a process sees it, whose ends leave the bus when it dies. */
export function busDuring(life: Life, bus: Bus): Bus {
  const lineOver = (line: HostLine): HostLine => ({
    claim: (claim) => (life.isOver ? forever() : line.claim(claim)),
    report: (result) => (life.isOver ? forever() : line.report(result)),
  });
  const atDeath = (leave: () => unknown): unknown => (life.isOver ? leave() : life.onDeath(leave));

  return {
    ...bus,
    async host({ claim, result }, cluster) {
      const handlers: HostHandlers = {
        claim: (message) => unlessDead(life, claim(message)),
        result: (message) => unlessDead(life, result(message)),
      };
      const end = await bus.host(handlers, cluster);
      atDeath(() => end.close());
      return end;
    },
    async work(handlers) {
      const end = await bus.work({
        ...handlers,
        ticket: (message, line) => handlers.ticket(message, lineOver(line)),
      });
      atDeath(() => end.drain());
      return end;
    },
  };
}

/** Gives the bus as one host process sees it. Any number of a cluster's hosts can be on it. */
export type Network = (host: Life) => Bus;

/** It carries messages, and keeps a worker going, for as long as the life of `network` lasts. */
export function openNetwork(world: World, network: Life): Network {
  const wire = memoryBus();

  async function carry(deliver: () => Promise<void> | void): Promise<void> {
    const { fault } = world.faults.at('bus') ?? {};
    if (fault === 'bus_repeats' || fault === 'bus_delays') {
      const delay = world.dice('bus').pick(DELAYS_MS);
      network
        .sleep(delay)
        .then(deliver)
        .catch(() => {});
    }
    if (fault === undefined || fault === 'bus_repeats') await deliver();
  }

  function unreliable(handlers: WorkerHandlers): WorkerHandlers {
    const lineOver = (line: HostLine): HostLine => ({
      claim: async (claim) => {
        const grant = await line.claim(claim);
        if (world.faults.at('claim')) throw new Error('The answer to the claim was lost');
        return grant;
      },
      report: (result) => carry(() => line.report(result)),
    });
    return { ...handlers, ticket: (message, line) => handlers.ticket(message, lineOver(line)) };
  }

  function keepWorker(): void {
    const life = newLife(world.clock);
    const forget = network.onDeath(life.kill);
    const model = castModel(world, life, () => {
      const death = world.faults.at('job');
      if (!death) return;
      forget();
      life.kill();
      network.clock.after(death.downMs, () => keepWorker());
    });

    void startWorker({
      bus: busFor(life),
      slots: WORKER_SLOTS,
      modelFor: () => model,
      clock: life.clock,
      ids: world.ids,
      logger,
    });
  }

  function busFor(host: Life): Bus {
    const bus = busDuring(host, {
      ...wire,
      work: (handlers) => wire.work(unreliable(handlers)),
    });
    return {
      ...bus,
      outlivesHost: host !== network,
      host: async (handlers, cluster) => {
        const end = await bus.host(handlers, cluster);
        return {
          ...end,
          offer: (ticket) => void (host.isOver || carry(() => end.offer(ticket))),
        };
      },
    };
  }

  keepWorker();
  return busFor;
}
