/** Three hosts that are kept running, each with its own disk and its own lines to PostgreSQL and NATS. */

import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { answering, eventually } from '../../processes/site.ts';
import { startNats } from '../../support/nats.ts';
import { openDatabase } from './database.ts';
import { openProxy } from './proxy.ts';

export const LEASE_MS = 2_000;
export const AGENTS = Array.from({ length: 24 }, (_, number) => `clerk-${number}`);
export const LOOK_MS = 200;
const NAMES = ['a', 'b', 'c'];
const SHARDS = 6;
const SETTLE_MS = 120_000;
/** The longest that a write or a send is on its way. Most are quick, and a few outlast their host's lease. */
const TRANSIT_MS = 2 * LEASE_MS;

async function openHost(stage, name, database, nats) {
  const lines = { postgres: await database.openLine(), nats: await openProxy(stage, nats.port) };
  const data = join(stage.site.folder, name);
  const { url } = lines.postgres;
  const env = {
    ...stage.environment(`nats://127.0.0.1:${lines.nats.port}`),
    CLUSTER: JSON.stringify({ url, name, shards: SHARDS, leaseSeconds: LEASE_MS / 1_000 }),
    PINHOLD_DEBUG: '1',
    AGENTS: AGENTS.join(),
    TRANSIT_MS: String(TRANSIT_MS),
  };
  const args = ['serve', '--data', data, '--port', '0', ...stage.flags];
  const service = stage.keep(() => stage.site.start(args, env), answering);
  return Object.assign(service, {
    name,
    lines,
    removeDisk: () => rmSync(data, { recursive: true }),
  });
}

export async function openFleet(stage, dice) {
  const nats = await startNats();
  stage.onClose(nats.stop);
  const database = await openDatabase(stage);
  const hosts = await Promise.all(NAMES.map((name) => openHost(stage, name, database, nats)));

  return {
    hosts,
    database,
    /** Frozen and cut-off hosts are asked too. */
    anyHost: () => dice.pick(hosts.flatMap(({ up }) => up ?? [])),

    /** Resolves once each host serves its share, and says that all is well. */
    settled: () =>
      eventually(async () => {
        await sleep(LOOK_MS);
        for (const host of hosts) {
          const response = await (await host.ready()).send('/commitments/health');
          const { problems, warnings, cluster } = await response.json();
          const shares = cluster.hosts.filter(({ state }) => state !== 'lost');
          assert.deepEqual(problems, []);
          assert(!warnings.some(({ code }) => code === 'shards_silent'), 'A shard is silent');
          assert.deepEqual(
            shares.map(({ shards }) => shards.length),
            NAMES.map(() => SHARDS / NAMES.length),
          );
        }
      }, SETTLE_MS),
  };
}
