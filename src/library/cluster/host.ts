/** Opens one host of a cluster. To its callers it is the whole cluster. */

import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { Slots } from '../../../host/adapters/models/slots.ts';
import { charterFor } from '../../../host/control/cluster/charter.ts';
import { Cluster } from '../../../host/control/cluster/cluster.ts';
import { digestsOf } from '../../../host/control/cluster/definitions.ts';
import { valuesBeforeJoining } from '../../../host/control/cluster/shared-values.ts';
import { ClusterWorkers } from '../../../host/control/cluster/workers.ts';
import { SharedWorkspaces } from '../../../host/control/cluster/workspaces.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { claimCopiesFolder } from '../../../host/record/cluster/folder.ts';
import { postgresRecord } from '../../../host/record/cluster/postgres.ts';
import { whenFree } from '../../../host/record/open.ts';
import { withConnectors } from '../../../host/runtime/health.ts';
import type { Auditing, Host } from '../host/host.ts';
import { MEMBERSHIP, type Membership } from '../host/membership.ts';
import { busFor, type HostOptions, type Ports, planOf, resolveAgents } from '../host/options.ts';
import { agentServices, clusterAgents } from './agent.ts';
import { askHostServices, askServices } from './ask.ts';
import { chatServices } from './chat.ts';
import { assertConnectorsHaveAgents, clusterConnectors, connectorServices } from './connectors.ts';
import { clusterEventLog, clusterSubscriptions, eventServices } from './events.ts';
import { clusterHealth, ownPart } from './health.ts';
import { membershipIn, OwnEvents } from './membership.ts';
import { clusterOperations, operationServices } from './operations.ts';
import { diskTrouble, type HostCluster, OpenStores, type Served, serveShard } from './shard.ts';
import { clusterStop, stopServices } from './stop.ts';

export async function openClusterHost(
  options: HostOptions,
  ports: Ports,
): Promise<{ host: Host; cluster: HostCluster }> {
  const plan = planOf(options, ports);
  const { clock, ids, logger, data } = plan;
  const { url, name = hostname(), shards, leaseSeconds } = must(plan.cluster, 'The cluster');
  const { leaseClock = clock, copies } = ports;
  const leaseMs = leaseSeconds * SECOND_MS;
  if (!ports.bus && (plan.nats === 'off' || plan.nats === 'auto'))
    throw new PinholdError(
      'bad_config',
      "nats: a cluster's hosts talk through one NATS server. Give each its URL, as in --nats nats://HOST:4222.",
    );
  assertConnectorsHaveAgents(plan);

  /** In the order that they were opened. */
  const opened: (() => unknown)[] = [];
  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    closing ??= (async () => {
      for (const closeOne of opened.toReversed()) await closeOne();
    })();
    return closing;
  }

  try {
    const folder = copies
      ? { path: copies.folder, release() {} }
      : await whenFree(() => claimCopiesFolder(data), plan.waitForDataSeconds, clock);
    opened.push(folder.release);
    const record = ports.record ?? postgresRecord(url, leaseMs / 2);
    if (!ports.record) opened.push(record.close);
    const charter = await charterFor(record, shards);
    const bus = must(await busFor(plan, ports), 'The bus');
    if (!ports.bus) opened.push(() => bus.close());

    const stores = new OpenStores();
    const workspaces = new SharedWorkspaces(plan.cluster?.workspaces);
    const agents = await resolveAgents(plan, ports, stores.reads, {
      values: await valuesBeforeJoining(record),
      storageFor: (agent) => workspaces.storageFor(agent),
    });
    opened.push(() => Promise.all(agents.map((agent) => agent.close())));
    const slots = new Slots(plan.modelCalls);
    const workers = new ClusterWorkers({ ...plan, bus, agents, slots, charter });

    const definitions = digestsOf(agents, plan.definitions);
    const events = new OwnEvents();
    const cluster: HostCluster = new Cluster<Served>({
      ...{ record, charter, logger, name, leaseMs },
      clock: leaseClock,
      refit: copies?.refit,
      id: ids.id('h'),
      folder: folder.path,
      definitions,
      openPeers: must(bus.openPeers, 'A bus between hosts'),
      services: {
        ...operationServices,
        ...workers.services,
        ...askServices,
        ...chatServices,
        ...agentServices,
        ...eventServices,
        ...connectorServices,
        ...stopServices,
      },
      hostServices: {
        ...askHostServices,
        ...workspaces.hostServices,
        health: () => ownPart(cluster, clock),
      },
      problem: () => workspaces.problem ?? diskTrouble(cluster),
      async serve(parts) {
        await workspaces.prove();
        return serveShard({ plan, cluster, agents, slots, stores, workers }, parts).then(
          events.follow,
        );
      },
    });
    opened.push(() => cluster.close());
    opened.push(() => workers.close());
    await workspaces.open(cluster);
    await workers.open(cluster);
    await cluster.join();
    await workspaces.prove();
    workers.takeResults();

    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    opened.push(() => ending.abort());
    const front = { cluster, plan, closing: ending.signal };
    const stop = clusterStop(cluster, plan);
    const operations = clusterOperations(cluster, record, { ...clusterEventLog(cluster), ...stop });
    const { connect, webhook, connections } = clusterConnectors(front);
    const description = `"${name}" on ${record.description}`;
    const { secret } = charter;

    const host: Auditing & { [MEMBERSHIP]: Membership } = {
      ...stop,
      ...operations,
      agent: clusterAgents(front, operations),
      subscribe: clusterSubscriptions({ ...front, plan: { ...plan, clock: leaseClock } }),
      connect,
      webhook,
      agents: agents.map(({ id }) => id),
      bus: bus.description,
      [MEMBERSHIP]: membershipIn(cluster, { description, clock, events, definitions, secret }),
      health: async () =>
        withConnectors(await clusterHealth(cluster, clock), connections.standings, clock.now()),
      close,
    };
    return { host, cluster };
  } catch (error) {
    await close();
    throw error;
  }
}
