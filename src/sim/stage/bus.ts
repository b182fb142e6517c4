/** The in-process bus, made as unreliable as the protocol allows, with a worker that can die. */

import type { Logger } from 'pino';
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

const WORKER_SLOTS = 16;
/** Some are shorter than a lease on a job, and one is longer. */
const DELAYS_MS = [1, SECOND_MS, 9 * SECOND_MS];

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

export class Network {
  readonly #world: World;
  readonly #logger: Logger;
  readonly #bus: Bus = memoryBus();
  readonly #life: Life;

  /** It carries messages, and keeps a worker going, for as long as `life` lasts. */
  constructor(world: World, life: Life, logger: Logger) {
    this.#world = world;
    this.#life = life;
    this.#logger = logger;
    this.#startWorker();
  }

  async #carry(deliver: () => Promise<void> | void): Promise<void> {
    const { fault } = this.#world.faults.at('bus') ?? {};
    if (fault === 'bus_repeats' || fault === 'bus_delays') {
      const delay = this.#world.dice('bus').pick(DELAYS_MS);
      this.#life
        .sleep(delay)
        .then(deliver)
        .catch(() => {});
    }
    if (fault === undefined || fault === 'bus_repeats') await deliver();
  }

  #unreliable(handlers: WorkerHandlers): WorkerHandlers {
    const lineOver = (line: HostLine): HostLine => ({
      claim: async (claim) => {
        const grant = await line.claim(claim);
        if (this.#world.faults.at('claim')) throw new Error('The answer to the claim was lost');
        return grant;
      },
      report: (result) => this.#carry(() => line.report(result)),
    });
    return { ...handlers, ticket: (message, line) => handlers.ticket(message, lineOver(line)) };
  }

  #startWorker(): void {
    const world = this.#world;
    const life = newLife(world.clock);
    const forget = this.#life.onDeath(life.kill);
    const model = castModel(world, life, () => {
      const death = world.faults.at('job');
      if (!death) return;
      forget();
      life.kill();
      this.#life.clock.after(death.downMs, () => this.#startWorker());
    });

    void startWorker({
      bus: this.busFor(life),
      slots: WORKER_SLOTS,
      modelFor: () => model,
      clock: life.clock,
      ids: world.ids,
      logger: this.#logger,
    });
  }

  /** The bus as one host process sees it. Any number of a cluster's hosts can be on it. */
  busFor(host: Life): Bus {
    const bus = busDuring(host, {
      ...this.#bus,
      work: (handlers) => this.#bus.work(this.#unreliable(handlers)),
    });
    return {
      ...bus,
      outlivesHost: host !== this.#life,
      host: async (handlers, cluster) => {
        const end = await bus.host(handlers, cluster);
        return {
          ...end,
          offer: (ticket) => void (host.isOver || this.#carry(() => end.offer(ticket))),
        };
      },
    };
  }
}
