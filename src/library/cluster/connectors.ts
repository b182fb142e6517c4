/** Connectors, on a cluster. Each is connected at the host that serves its agent, and moves with it. */

import type { Connector } from '../../../host/adapters/connectors/port.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import type { Core } from '../../../host/engine/core.ts';
import { checkOptions } from '../../../host/kernel/check-input.ts';
import { hostClosed, PinholdError } from '../../../host/kernel/errors.ts';
import { abortable } from '../../../host/kernel/ports.ts';
import { agentOf, Connections } from '../../../host/runtime/connections.ts';
import { type Arrival, type Intake, intakeOf } from '../../../host/runtime/inbound.ts';
import { errorResponse } from '../host/error-response.ts';
import type { Host } from '../host/host.ts';
import { type HostPlan, lateConnectorSchema } from '../host/options.ts';
import type { Front, HostCluster, Served } from './shard.ts';

interface Carried {
  headers: [string, string][];
  body: ArrayBuffer | null;
}

type Webhook = Carried & { name: string; url: string; method: string };

async function carried(message: Request | Response): Promise<Carried> {
  return { headers: [...message.headers], body: message.body && (await message.arrayBuffer()) };
}

export const connectorServices: Services<Served> = {
  take: ({ core }, arrival: Arrival) => intakeOf(core).take(arrival),
  has: ({ core }, arrival: Parameters<Intake['has']>[0]) => intakeOf(core).has(arrival),
  async webhook({ host }, { name, url, ...init }: Webhook, { signal }) {
    // Its message waits for the next owner, so a handover must not wait for it.
    const response = await abortable(host.webhook(name, new Request(url, init)), signal);
    return { status: response.status, ...(await carried(response)) };
  },
};

/** A connector may name any agent in a message, so each goes to its agent's shard. */
function routed(cluster: HostCluster): Pick<Intake, 'take' | 'has'> {
  const call = <T>(service: string, arrival: Pick<Arrival, 'agent'>): Promise<T> =>
    cluster.call(cluster.shardOf(arrival.agent), service, arrival);
  return { take: (arrival) => call('take', arrival), has: (arrival) => call('has', arrival) };
}

const configuredIds = ({ definitions }: HostPlan): string[] => definitions.map(({ id }) => id);

/** Connects those whose agent the shard has, for as long as its lease is held. */
export function shardConnections(cluster: HostCluster, plan: HostPlan, core: Core): Connections {
  const connections = new Connections({ ...intakeOf(core), ...routed(cluster) });
  for (const connector of plan.connectors) {
    const agent = agentOf(connector, configuredIds(plan));
    if (core.share?.includes(agent)) connections.keep(connector, agent, core.share.fence);
  }
  return connections;
}

/** `connections` are those that were added to this host alone. */
type Connecting = Pick<Host, 'connect' | 'webhook'> & { connections: Connections };

export function clusterConnectors({ cluster, plan, closing }: Front): Connecting {
  const connections = new Connections({
    ...routed(cluster),
    clock: plan.clock,
    logger: plan.logger,
    agents: () => configuredIds(plan),
    view() {
      throw new PinholdError(
        'not_allowed',
        'In a cluster, a connector that looks conversations up must be among the `connectors` of createHost.',
      );
    },
  });
  closing.addEventListener('abort', () => connections.close());

  return {
    connections,

    async connect(connector: Connector) {
      if (closing.aborted) throw hostClosed();
      checkOptions(lateConnectorSchema, connector, 'Connector');
      return connections.open(connector);
    },

    async webhook(name, request) {
      const connector = plan.connectors.find((one) => one.name === name);
      if (!connector?.webhook) return connections.webhook(name, request);

      const shard = cluster.shardOf(agentOf(connector, configuredIds(plan)));
      try {
        const { url, method } = request;
        const sent: Webhook = { name, url, method, ...(await carried(request)) };
        const { body, ...init } = await cluster.call<Carried>(shard, 'webhook', sent);
        return new Response(body, init);
      } catch (error) {
        plan.logger.error({ connector: name, err: error }, 'a webhook failed');
        return errorResponse(
          'store_unavailable',
          'The host could not take this request. Send it again.',
        );
      }
    },
  };
}

/** A configured connector whose agent is not configured would be connected by no host. */
export function assertConnectorsHaveAgents(plan: HostPlan): void {
  const ids = configuredIds(plan);
  const stray = plan.connectors.find((connector) => !ids.includes(agentOf(connector, ids)));
  if (!stray) return;
  throw new PinholdError(
    'bad_config',
    `Connector "${stray.name}": in a cluster its agent must be a configured one. There are: ${ids.slice(0, 20).join(', ')}.`,
  );
}
