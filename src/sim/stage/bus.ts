/** The in-process bus, made as unreliable as the protocol allows, with a worker that can die. */

import type { Logger } from 'pino';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { memoryBus } from '../../../host/adapters/bus/memory.ts';
import type { Bus, HostLine } from '../../../host/adapters/bus/port.ts';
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

  #lineFor(worker: Life, line: HostLine): HostLine {
    return {
      claim: async (claim) => {
        if (worker.isOver) return forever();
        const grant = await line.claim(claim);
        if (this.#world.faults.at('claim')) throw new Error('The answer to the claim was lost');
        return grant;
      },
      report: (result) => (worker.isOver ? forever() : this.#carry(() => line.report(result))),
    };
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

    const work: Bus['work'] = async (handlers) => {
      const end = await this.#bus.work({
        ...handlers,
        ticket: (message, line) => handlers.ticket(message, this.#lineFor(life, line)),
      });
      life.onDeath(() => void end.drain());
      return end;
    };
    void startWorker({
      bus: { ...this.#bus, work },
      slots: WORKER_SLOTS,
      modelFor: () => model,
      clock: life.clock,
      ids: world.ids,
      logger: this.#logger,
    });
  }

  /** The bus as one host process sees it. */
  busFor(host: Life): Bus {
    return {
      ...this.#bus,
      outlivesHost: host !== this.#life,
      host: async (handlers) => {
        const end = await this.#bus.host({
          claim: (message) => unlessDead(host, handlers.claim(message)),
          result: (message) => unlessDead(host, handlers.result(message)),
        });
        if (host.isOver) void end.close();
        host.onDeath(() => void end.close());
        return {
          ...end,
          offer: (ticket) => void (host.isOver || this.#carry(() => end.offer(ticket))),
        };
      },
    };
  }
}
