/** What NATS is to a cluster: the bus that its hosts share, and the messages between them. */

import type { Bus, HostHandlers } from '../../../../host/adapters/bus/port.ts';
import { memoryPeers } from '../../../../host/adapters/peers/memory.ts';
import type { World } from '../../world/world.ts';
import { DELAYS_MS, type Network } from '../bus.ts';
import type { Machine } from './machine.ts';

const isCutOff = (machine: Machine): boolean => machine.has('peers refused', 'peers silent');

export function clusterNetwork(world: World, network: Network): (machine: Machine) => Bus {
  const openPeers = memoryPeers(world.clock, carry);
  /** By the id that each has in the cluster. */
  const machines = new Map<string, Machine>();

  function carry(deliver: () => void, from: string, to: string): void {
    const [sender, receiver] = [machines.get(from), machines.get(to)];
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
  function reaching(machine: Machine, handlers: HostHandlers): HostHandlers {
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
      // A fault's harm can outlast it, as when a lost heartbeat ends a lease some seconds later.
      result: (message) =>
        hear(() => handlers.result(message)).catch((error: unknown) => {
          world.check('onJobsInDoubt');
          throw error;
        }),
    };
  }

  return (machine) => {
    const bus = network(machine.life);
    return {
      ...bus,
      host: async (handlers, cluster) => {
        const end = await bus.host(reaching(machine, handlers), cluster);
        return { ...end, offer: (...ticket) => void (isCutOff(machine) || end.offer(...ticket)) };
      },
      openPeers: async (options) => {
        machines.set(options.self, machine);
        return {
          ...(await openPeers(options)),
          get isUp() {
            return !machine.has('peers refused');
          },
        };
      },
    };
  };
}
