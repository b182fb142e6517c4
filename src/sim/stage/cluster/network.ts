/** What NATS is to a cluster: the bus that its hosts share, and the messages between them. */

import { SECOND_MS } from '../../../../actors/kernel/limits.ts';
import type { Bus, HostHandlers } from '../../../../host/adapters/bus/port.ts';
import { memoryPeers } from '../../../../host/adapters/peers/memory.ts';
import type { OpenPeers } from '../../../../host/adapters/peers/port.ts';
import type { World } from '../../world/world.ts';
import type { Network } from '../bus.ts';
import type { Machine } from './machine.ts';

/** Some are shorter than a caller's patience, and one is longer. */
const DELAYS_MS = [1, SECOND_MS, 9 * SECOND_MS];

const isCutOff = (machine: Machine): boolean => machine.has('peers refused', 'peers silent');

export class ClusterNetwork {
  readonly #world: World;
  readonly #network: Network;
  readonly #openPeers: OpenPeers;
  /** By the id that each has in the cluster. */
  readonly #machines: Map<string, Machine> = new Map();

  constructor(world: World, network: Network) {
    this.#world = world;
    this.#network = network;
    this.#openPeers = memoryPeers(world.clock, (...message) => this.#carry(...message));
  }

  #carry(deliver: () => void, from: string, to: string): void {
    const world = this.#world;
    const [sender, receiver] = [this.#machines.get(from), this.#machines.get(to)];
    if (!sender || !receiver || sender.life.isOver || isCutOff(sender)) return;

    const arrive = (): unknown => isCutOff(receiver) || receiver.life.clock.soon(deliver);
    const { fault } = world.faults.at('peer') ?? {};
    if (fault === 'peer_repeats' || fault === 'peer_delays') {
      world.clock.after(world.dice('peers').pick(DELAYS_MS), () => {
        world.leaseTime.stir();
        arrive();
      });
    }
    if (fault === undefined || fault === 'peer_repeats') arrive();
  }

  /** A host that is frozen hears its messages when it thaws, long after their senders gave up. */
  #reaching(machine: Machine, handlers: HostHandlers): HostHandlers {
    const world = this.#world;
    function hear<T>(handle: () => Promise<T>): Promise<T> {
      if (!machine.has('frozen') && !isCutOff(machine)) return handle();
      if (!isCutOff(machine)) machine.whenAwake(() => handle().catch(() => {}));
      return Promise.reject(new Error('The host did not answer'));
    }
    return {
      claim: (message) =>
        hear(async () => {
          const grant = await handlers.claim(message);
          if (grant?.status === 'granted') world.check('onEffect', 'A job', machine.life);
          return grant;
        }),
      result: (message) => hear(() => handlers.result(message)),
    };
  }

  busFor(machine: Machine): Bus {
    const bus = this.#network.busFor(machine.life);
    return {
      ...bus,
      host: async (handlers, cluster) => {
        const end = await bus.host(this.#reaching(machine, handlers), cluster);
        return { ...end, offer: (...ticket) => void (isCutOff(machine) || end.offer(...ticket)) };
      },
      openPeers: async (options) => {
        this.#machines.set(options.self, machine);
        return {
          ...(await this.#openPeers(options)),
          get isUp() {
            return !machine.has('peers refused');
          },
        };
      },
    };
  }
}
