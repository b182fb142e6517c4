/** One shard of a cluster, served as a single host serves its whole store. */

import type { Reads } from '../../../actors/kernel/tables.ts';
import type { Slots } from '../../../host/adapters/models/slots.ts';
import type { Agent } from '../../../host/control/agents.ts';
import type { Cluster } from '../../../host/control/cluster/cluster.ts';
import type { ShardParts } from '../../../host/control/cluster/shard.ts';
import type { ClusterWorkers } from '../../../host/control/cluster/workers.ts';
import type { Core } from '../../../host/engine/core.ts';
import { startRuntime } from '../../../host/runtime/start.ts';
import { type Auditing, hostOn } from '../host/host.ts';
import type { HostPlan } from '../host/options.ts';
import { shardConnections } from './connectors.ts';
import { StopMirror } from './stop.ts';

export interface Served {
  host: Auditing;
  core: Core;
  cluster: HostCluster;
  stop: StopMirror;
  close(): Promise<void>;
}

export type HostCluster = Cluster<Served>;

/** A host as its callers meet it, whichever shards it serves. */
export interface Front {
  cluster: HostCluster;
  plan: HostPlan;
  /** Aborts when the host closes. */
  closing: AbortSignal;
}

/** The stores that are open on this host, read as one. It serves for rows that are found by an id. */
export class OpenStores {
  readonly all: Set<Reads> = new Set();

  readonly reads: Reads = {
    get: (table, where) => [...this.all].map((store) => store.get(table, where)).find(Boolean),
    find: (table, where, range) =>
      [...this.all].flatMap((store) => store.find(table, where, range)),
    count: (table, where) =>
      [...this.all].reduce((sum, store) => sum + store.count(table, where), 0),
  };
}

export function diskTrouble({ member }: HostCluster): string | undefined {
  const trouble = member.shards.map(({ served }) => served?.core.loop.trouble).find(Boolean);
  return trouble && `its working copies take no commits: ${trouble}`;
}

/** What all the shards on one host have in common. */
export interface Surroundings {
  plan: HostPlan;
  cluster: HostCluster;
  agents: readonly Agent[];
  slots: Slots;
  stores: OpenStores;
  workers: ClusterWorkers;
}

/** Its tools and servers are the whole host's, and outlast the shard. Its runner's processes do not. */
function forShard(agent: Agent): Agent {
  const own = agent.runner?.forShard?.();
  return { ...agent, runner: own ?? agent.runner, close: async () => own?.close() };
}

export async function serveShard(
  { plan, cluster, agents, slots, stores, workers }: Surroundings,
  { shard, store, fence }: ShardParts,
): Promise<Served> {
  const bus = workers.busFor(shard, fence);
  const stop = new StopMirror(cluster.shared);
  const release = async (): Promise<void> => {
    stop.close();
    stores.all.delete(store);
  };
  stores.all.add(store);

  try {
    const runtime = await startRuntime({
      ...plan,
      store,
      bus,
      workers: 0,
      slots,
      agents: agents.map(forShard),
      share: {
        includes: (agent) => cluster.shardOf(agent) === shard,
        fence,
        prepare: (core) => stop.begin(core),
      },
    });
    const host = hostOn(runtime, shardConnections(cluster, plan, runtime.core), bus, release);
    stop.run();
    return { host, cluster, stop, core: runtime.core, close: () => host.close() };
  } catch (error) {
    await release();
    throw error;
  }
}
