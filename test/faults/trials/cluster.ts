/** A three-node NATS cluster loses the node that leads the job stream, and work goes on without it. */

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { DEFAULT_PREFIX, layoutOf } from '../../../host/adapters/bus/nats/layout.ts';
import { eventually } from '../../processes/site.ts';
import { killableNats } from '../services.ts';

const NODES = 3;
/** More than are ever under way at once, so that some begin and end with the node down. */
const ORDERS_WITHOUT_IT = 24;
const { stream: JOBS } = layoutOf(DEFAULT_PREFIX).jobs('*');

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

async function startCluster(stage) {
  const ports = await freePorts(NODES);
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`).join(', ');
  return Promise.all(
    ports.map(async (port, index) => {
      const name = `node${index}`;
      const cluster = `cluster { name: trial, listen: "127.0.0.1:${port}", routes: [${routes}] }`;
      const node = await killableNats(stage.site.folder, name, `server_name: ${name}\n${cluster}`);
      stage.onClose(node.stop);
      return node;
    }),
  );
}

async function withManager(nodes, use) {
  const connection = await connect({ servers: nodes.map(({ url }) => url) });
  try {
    return await use(await jetstreamManager(connection));
  } finally {
    await connection.close();
  }
}

/** Waits until every copy of the job stream is up to date. */
function leaderOf(nodes) {
  return eventually(async () => {
    const { cluster } = await withManager(nodes, (manager) => manager.streams.info(JOBS));
    assert.equal(cluster.replicas.filter(({ current }) => current).length, NODES - 1);
    return nodes.find(({ name }) => name === cluster.leader) ?? assert.fail('No node leads');
  });
}

/** The nodes' stores go with the trial, so a stall is reported with what they say of the queues. */
async function describeQueues(manager) {
  const lines = [];
  for await (const { config, state, cluster } of manager.streams.list()) {
    const { messages, first_seq, last_seq } = state;
    lines.push(`${config.name} on ${cluster.leader}: ${messages} in ${first_seq}..${last_seq}`);
    for await (const one of manager.consumers.list(config.name)) {
      const { name, delivered, num_pending, num_ack_pending, num_waiting } = one;
      lines.push(
        `  ${name} on ${one.cluster.leader}: at ${delivered.stream_seq}, ${num_pending} to deliver, ` +
          `${num_ack_pending} unacknowledged, ${num_waiting} pulls`,
      );
    }
  }
  return lines.join('\n');
}

export async function run(stage, _dice, size) {
  const nodes = await startCluster(stage);
  const nats = { url: nodes.map(({ url }) => url).join(','), replicas: NODES };
  const host = stage.keepHost({ nats });
  stage.keepWorker(nats);
  stage.keepWorker(nats);
  const load = stage.startLoad(host);
  await stage.progress(1);

  const losses = Math.ceil(size / 40);
  let slowestMs = 0;
  for (let loss = 1; loss <= losses; loss++) {
    const leader = await leaderOf(nodes);
    await leader.kill();
    const lostAt = Date.now();
    await stage.progress(ORDERS_WITHOUT_IT).catch(async ({ message }) => {
      assert.fail(`${message}\n${await withManager(nodes, describeQueues).catch(String)}`);
    });
    slowestMs = Math.max(slowestMs, Date.now() - lostAt);
    if (loss < losses) await leader.restart();
  }
  return { losses, slowestMs, ...(await stage.audit(host, load)) };
}
