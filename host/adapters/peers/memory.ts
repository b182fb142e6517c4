/** Peers in one process, for simulations and tests. */

import type { Clock } from '../../kernel/ports.ts';
import type { OpenPeers } from './port.ts';

/** Gives the way onto one network. `carry` is how a message gets there, or fails to. */
export function memoryPeers(
  clock: Clock,
  carry: (deliver: () => void, from: string, to: string) => void = (deliver) => clock.soon(deliver),
): OpenPeers {
  const hosts = new Map<string, (message: unknown) => void>();
  return async ({ self, onMessage }) => {
    hosts.set(self, onMessage);
    return {
      isUp: true,
      send(host, message) {
        const copy = structuredClone(message);
        carry(() => hosts.get(host)?.(copy), self, host);
      },
      close: async () => void hosts.delete(self),
    };
  };
}
