/** A cluster on this machine: PostgreSQL as it comes, which syncs each commit, NATS, and hosts. */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findNatsServer, HOW_TO_INSTALL } from '../../host/adapters/bus/nats/find-server.ts';
import { launchServer } from '../../host/adapters/bus/nats/server-process.ts';
import { shardOf } from '../../host/control/cluster/balance.ts';
import { launchPostgres, type PostgresServer } from '../../scripts/postgres-server.ts';
import type { HostCommands, HostSettings } from './cluster-host.ts';

/** The default. */
const SHARDS = 24;

export type RemoteHost = HostCommands & { data: string; kill(): Promise<unknown> };

/** As many of the names that `addAgents` gives as it takes to have one in each shard. */
export function agentOfEachShard(): string[] {
  const agents = new Map<number, string>();
  for (let index = 0; agents.size < SHARDS; index++) {
    const shard = shardOf(`agent-${index}`, SHARDS);
    if (!agents.has(shard)) agents.set(shard, `agent-${index}`);
  }
  return [...agents.values()];
}

export async function startHost(settings: HostSettings): Promise<RemoteHost> {
  const child = fork(join(import.meta.dirname, 'cluster-host.ts'), [JSON.stringify(settings)]);
  const ended = once(child, 'exit');
  const failure = ended.then(() => Promise.reject(new Error('A host ended: see above.')));
  failure.catch(() => {});

  const answer = async () => (await Promise.race([once(child, 'message'), failure]))[0][0];
  const command = (name: keyof HostCommands) => (input?: unknown) => {
    child.send([name, input]);
    return answer();
  };
  const kill = (): Promise<unknown> => {
    child.kill('SIGKILL');
    return ended;
  };

  await answer();
  return {
    data: settings.data,
    pace: command('pace'),
    cycles: command('cycles'),
    secondsToWholeHealth: command('secondsToWholeHealth'),
    residentBytes: command('residentBytes'),
    close: () => command('close')().then(kill),
    kill,
  } as RemoteHost;
}

export interface ClusterStage {
  postgres: PostgresServer;
  /** Resolves once so many more hosts have joined, and all serve even shares. */
  addHosts(count: number, settings?: Omit<HostSettings, 'data' | 'servers'>): Promise<RemoteHost[]>;
  close(): Promise<void>;
}

export async function openClusterStage(folder: string): Promise<ClusterStage> {
  const program = findNatsServer();
  if (!program) throw new Error(`This needs nats-server: ${HOW_TO_INSTALL}.`);
  const args = ['--jetstream', '--store_dir', join(folder, 'nats')];
  const nats = await launchServer({ program, args, folder });
  const postgres = await launchPostgres();
  const servers = { cluster: postgres.url, nats: `nats://127.0.0.1:${nats.port}` };
  const hosts: RemoteHost[] = [];

  async function isEven(): Promise<boolean> {
    const shares = await postgres.query(`
      SELECT count(*)::int - json_array_length(min(profile::text)::json -> 'loading') AS serving
      FROM pinhold.leases JOIN pinhold.hosts ON id = owner GROUP BY id`);
    return (
      shares.length === hosts.length &&
      shares.every(({ serving }) => serving === SHARDS / hosts.length)
    );
  }

  return {
    postgres,
    async addHosts(count, settings) {
      const places = Array.from({ length: count }, (_, index) =>
        join(folder, `host-${hosts.length + index}`),
      );
      const added = await Promise.all(
        places.map((data) => startHost({ ...settings, data, servers })),
      );
      hosts.push(...added);
      while (!(await isEven())) await sleep(250);
      return added;
    },
    async close() {
      await Promise.all(hosts.map((host) => host.kill()));
      await Promise.all([nats.stop(), postgres.stop()]);
    },
  };
}
