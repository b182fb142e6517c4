/** The bus over NATS JetStream. docs/worker-protocol.md describes what goes over the wire. */

import type { Logger } from 'pino';
import { messageOf, PinholdError } from '../../../kernel/errors.ts';
import type { NatsOptions } from '../options.ts';
import type { Bus, HostEnd, WorkerEnd } from '../port.ts';
import { serverNameOf } from './connect.ts';
import { openHostEnd } from './host-end.ts';
import { Link } from './link.ts';
import { openPeers } from './peers.ts';
import { openWorkerEnd } from './worker-end.ts';

function explain(error: unknown, place: string): string {
  // The client does not export this error's class.
  if (error instanceof Error && error.name === 'JetStreamNotEnabled') {
    return `JetStream is off at ${place}. Start the server with --jetstream, and enable it for this account.`;
  }
  return `${place} would not set up the streams (${messageOf(error)}). Check nats.replicas, this account's limits and permissions, and that no other stream has subjects under nats.prefix.`;
}

export async function natsBus(options: NatsOptions, logger: Logger): Promise<Bus> {
  const place = serverNameOf(options);
  const link = await Link.open(options, logger);
  try {
    await link.ensure();
  } catch (error) {
    await link.close();
    throw new PinholdError('bus_unreachable', `nats: ${explain(error, place)}`);
  }

  const hosts: HostEnd[] = [];
  const workers: WorkerEnd[] = [];

  return {
    description: `NATS at ${place}${options.prefix ? ` (prefix ${options.prefix})` : ''}`,
    outlivesHost: true,

    async host(handlers, cluster) {
      const end = await openHostEnd(link, handlers, cluster);
      hosts.push(end);
      return end;
    },

    async work(handlers) {
      const end = await openWorkerEnd(link, handlers);
      workers.push(end);
      return end;
    },

    openPeers: (peer) => openPeers(link, peer),

    async close() {
      // Not awaited: whoever wants the tickets in hand finished drains before closing.
      for (const worker of workers) worker.drain();
      await Promise.all(hosts.map((host) => host.close()));
      await link.close();
    },
  };
}
