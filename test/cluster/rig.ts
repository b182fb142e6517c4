import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { memoryBus } from '../../host/adapters/bus/memory.ts';
import { memoryPeers } from '../../host/adapters/peers/memory.ts';
import { memoryRecord } from '../../host/record/cluster/memory.ts';
import { openClusterHost } from '../../src/library/cluster/host.ts';
import { busDuring } from '../../src/sim/stage/bus.ts';
import { newLife, virtualClock } from '../../src/sim/world/clock.ts';
import { scripted } from '../support/script.ts';

export const LEASE = 6_000;

/** Real hosts of one cluster, on a record and a network in memory and a virtual clock. */
export function clusterRig({
  script,
  model = scripted(script),
  agents = [{ id: 'default' }],
  shards = 4,
  options = {},
  ports = {},
} = {}) {
  const clock = virtualClock();
  const record = memoryRecord(clock);
  const bus = memoryBus();
  const nodes = [];
  const nodeOf = (id) => nodes.find(({ cluster }) => cluster?.id === id);
  const isOnNetwork = (id) => !nodeOf(id)?.life.isOver && !nodeOf(id)?.isOffNetwork;
  const openPeers = memoryPeers(clock, (deliver, from, to) =>
    clock.soon(() => isOnNetwork(from) && isOnNetwork(to) && deliver()),
  );

  /** Lets time pass until the promise has settled. */
  async function when(promise, withinMs = 20 * LEASE) {
    let isOver = false;
    const over = () => {
      isOver = true;
    };
    promise.then(over, over);
    await clock.advance(withinMs, () => isOver);
    if (!isOver) throw new Error(`It did not settle in ${withinMs} ms`);
    return promise;
  }

  /** `node.through(name, call)` stands between the host and the record, and can fail or hold any call. */
  async function start(own = {}, ownPorts = {}) {
    const life = newLife(clock);
    const node = { life, kill: life.kill, isOffNetwork: false, through: (_name, call) => call() };
    const line = Object.fromEntries(
      Object.entries(record).map(([name, member]) => [
        name,
        typeof member === 'function'
          ? (...args) =>
              life.isOver ? new Promise(() => {}) : node.through(name, () => member(...args))
          : member,
      ]),
    );
    nodes.push(node);
    const cluster = { url: 'postgres://unused', shards, name: `host ${nodes.length}` };
    const opening = openClusterHost(
      { data: newFolder(), model, agents, cluster, ...options, ...own },
      {
        ...ports,
        ...ownPorts,
        clock: life.clock,
        record: line,
        bus: { ...busDuring(life, bus), openPeers },
      },
    );
    Object.assign(node, await opening);
    await clock.advance(0);
    return node;
  }

  const folder = mkdtempSync(join(tmpdir(), 'pinhold-cluster-'));
  const newFolder = () => mkdtempSync(join(folder, 'host-'));
  onTestFinished(() => {
    for (const node of nodes) node.kill();
    rmSync(folder, { recursive: true, force: true });
  });

  const served = ({ cluster }) =>
    cluster.member.shards
      .filter(({ state }) => state === 'serving')
      .map(({ tenure }) => tenure.shard);

  return {
    ...{ clock, record, bus, model, nodes, start, when, served, newFolder },
    advance: (ms) => clock.advance(ms),
    settle: () => clock.advance(0),
    ownerOf: (agent) =>
      nodes.findLast(
        (node) => !node.life.isOver && served(node).includes(node.cluster.shardOf(agent)),
      ),
  };
}

/** For `node.through`: the record cannot be reached. */
export const refusing = () => Promise.reject(new Error('connection refused'));
