/** PostgreSQL with a synchronous standby, and what can befall it. */

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { launchPostgres } from '../../../scripts/postgres-server.ts';
import { eventually } from '../../processes/site.ts';
import { openProxy } from './proxy.ts';

const settings = {
  // Only a power cut would show it.
  fsync: 'off',
  // By name, since `*` would take pg_basebackup for a standby.
  cluster_name: 'trial',
  synchronous_standby_names: process.env.PINHOLD_FAULTS_STANDBY === 'async' ? '' : 'trial',
  wal_keep_size: '64MB',
  wal_retrieve_retry_interval: '100ms',
  shared_buffers: '32MB',
};

export async function openDatabase(stage) {
  let primary = await launchPostgres({ settings });
  let standby: typeof primary | undefined;
  stage.onClose(() => Promise.all([primary.stop(), standby?.stop()]));

  const lines = [];
  async function openLine() {
    const proxy = await openProxy(stage, primary.port);
    lines.push(proxy);
    return { ...proxy, url: primary.url.replace(`:${primary.port}/`, `:${proxy.port}/`) };
  }
  function pointAt(server) {
    for (const line of lines) line.pointAt(server?.port);
  }

  const [replication, own] = await Promise.all([openLine(), openLine()]);
  const pool = new pg.Pool({ connectionString: own.url, max: 1 }).on('error', () => {});
  stage.onClose(() => pool.end());

  const untilReplicating = () =>
    eventually(async () => {
      const { rows: streams } = await pool.query(
        "SELECT FROM pg_stat_replication WHERE application_name = 'trial' AND state = 'streaming'",
      );
      assert.equal(streams.length, 1, 'The standby does not follow');
    });

  async function buildStandby() {
    standby = await launchPostgres({
      settings,
      standbyOf: { ...primary, url: replication.url },
    });
    await untilReplicating();
  }
  await buildStandby();

  return {
    /** A proxy that leads to whichever server is the primary. */
    openLine,

    /** Who holds each shard, as `{shard, owner, name}`. Nothing, while the server is down. */
    async leases() {
      const sql = `
        SELECT shard, owner, profile->>'name' AS name FROM pinhold.leases
        JOIN pinhold.hosts ON id = owner WHERE leases.expires_at > now()`;
      return pool.query(sql).then(
        ({ rows }) => rows,
        () => [],
      );
    },

    async restart(signal, downMs) {
      pointAt(undefined);
      await primary.halt(signal);
      await sleep(downMs);
      // An outgoing connection may have been given its port for a moment.
      await eventually(primary.start);
      pointAt(primary);
      await untilReplicating();
    },

    /** For its last `aloneMs` the primary cannot reach the standby, so it dies with commits that are lost. */
    async failOver(aloneMs) {
      replication.cut('silence');
      await sleep(aloneMs);
      pointAt(undefined);
      await primary.stop();
      replication.mend({ losesConnections: true });

      [primary, standby] = [standby, undefined];
      assert.deepEqual(await primary.query('SELECT pg_promote() AS done'), [{ done: true }]);
      pointAt(primary);
      await buildStandby();
    },
  };
}
