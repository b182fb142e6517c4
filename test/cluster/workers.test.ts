/** Workers serve all of a cluster's hosts. */

import { describe, expect, onTestFinished, test } from 'vitest';
import { SUBAGENT_ROLES } from '../../actors/features/composition.ts';
import { systemClock } from '../../host/kernel/ports.ts';
import { memoryRecord } from '../../host/record/cluster/memory.ts';
import { openClusterHost } from '../../src/library/cluster/host.ts';
import { fixtures, until } from '../bus/support.ts';
import { hasNats } from '../support/nats.ts';
import { card, commit, gate, say, scripted, toolResults } from '../support/script.ts';
import { clusterRig, LEASE, refusing } from './rig.ts';

const AGENT = [commit(), say('Done.')];
const message = (agent = 'default') => ({
  agent,
  id: 'm1',
  conversation: 'main',
  from: 'ann',
  text: 'Do it',
});
const statusesAt = async ({ host }, agent = 'default') =>
  (await host.listCommitments({ agent })).items.map(({ status }) => status);

/** Hosts with no worker. The last to join, which owns nothing, is given `last`. */
async function hosts(settings, last = {}) {
  const rig = clusterRig({ shards: 1, options: { workers: 0 }, ...settings });
  const owner = await rig.start();
  const other = await rig.start(last);
  await rig.advance(LEASE);
  return { rig, owner, other };
}

/** A worker that the test moves by hand. */
async function byHand(rig) {
  const taken = [];
  await rig.bus.work({
    roles: ['writer'],
    slots: 8,
    ticket: async (ticket, line) => void taken.push({ ticket, line }),
  });
  const claim = (renew = false) =>
    taken[0].line.claim({ ...taken[0].ticket, claim: 'mine', renew }).then(
      ({ status }) => status,
      () => 'no answer',
    );
  return { taken, claim };
}

describe('a cluster', () => {
  test("runs one host's jobs on another's worker, and none where there is no worker", async () => {
    const there = scripted();
    const { rig, owner } = await hosts({ script: { agent: AGENT } }, { workers: 1, model: there });
    await rig.when(owner.host.sendMessage(message()));
    await rig.settle();

    expect(await statusesAt(owner)).toEqual(['completed']);
    expect(there.counts()).toEqual({ writer: 1, verifier: 1 });
    expect(Object.keys(rig.model.counts())).toEqual(['agent']);
  });

  test("gives a host's shards its worker's slots between them", async () => {
    const writer = gate(card('a'));
    const agents = ['a', 'b', 'c', 'd'].map((id) => ({
      id,
      model: scripted({ agent: AGENT }),
    }));
    const model = scripted({ writer });
    const rig = clusterRig({
      agents: agents.map((agent) => ({ ...agent, models: { writer: model } })),
      options: { workers: 2 },
    });
    const node = await rig.start();
    for (const { id } of agents) await rig.when(node.host.sendMessage(message(id)));
    await rig.settle();

    expect(new Set(agents.map(({ id }) => node.cluster.shardOf(id))).size).toBeGreaterThan(1);
    expect(model.counts()).toEqual({ writer: 2 });
    writer.open();
    await rig.settle();
    expect(model.counts()).toEqual({ writer: 4 });
  });

  test('finds the model of an agent that was made at run time on another host', async () => {
    const special = scripted();
    const agents = [{ id: 'default' }, { id: 'clerk', models: { verifier: special } }];
    const { rig, owner } = await hosts({ agents, script: { agent: AGENT } }, { workers: 1 });
    const { host } = owner.cluster.member.shard(0).served;
    await rig.when(host.createAgent({ id: 'new', like: 'clerk', reason: 'a new customer' }));
    await rig.when(host.sendMessage(message('new')));
    await rig.settle();

    expect(await statusesAt(owner, 'new')).toEqual(['completed']);
    expect(special.counts()).toEqual({ verifier: 1 });
  });

  test.each([
    ['is killed', (owner) => owner.kill()],
    ['hands over', (owner) => void owner.host.close()],
  ])('keeps a result that arrives while its owner %s', async (_, remove) => {
    const writer = gate(card('a'));
    const { rig, owner, other } = await hosts({ script: { agent: AGENT, writer } }, { workers: 1 });
    await rig.when(owner.host.sendMessage(message()));
    await rig.settle();
    remove(owner);
    writer.open();
    await rig.advance(3 * LEASE);

    expect(await statusesAt(other)).toEqual(['completed']);
    expect(rig.model.counts().writer).toBe(1);
  });

  test('lets a host that is leaving finish the call that its worker is making', async () => {
    const writer = gate(card('a'));
    const { rig, owner, other } = await hosts({ script: { agent: AGENT, writer } }, { workers: 1 });
    await rig.when(owner.host.sendMessage(message()));
    await rig.settle();
    const closing = other.host.close();
    await rig.advance(LEASE);
    writer.open();
    await rig.when(closing);
    await rig.start({ workers: 1 });
    await rig.advance(3 * LEASE);

    expect(await statusesAt(owner)).toEqual(['completed']);
    expect(rig.model.counts().writer).toBe(1);
  });

  test('grants no job while its lease has lapsed', async () => {
    const rig = clusterRig({ script: { agent: AGENT }, options: { workers: 0 } });
    const node = await rig.start();
    const { claim } = await byHand(rig);
    await rig.when(node.host.sendMessage(message()));
    await rig.settle();

    node.through = refusing;
    await rig.advance(LEASE);
    expect(await rig.when(claim())).toBe('no answer');
    node.through = (_name, run) => run();
    await rig.advance(LEASE);
    expect(await rig.when(claim())).toBe('granted');
  });

  test('acknowledges no copy of a result before the first is stored', async () => {
    const rig = clusterRig({ script: { agent: AGENT }, options: { workers: 0 } });
    const { host } = rig.bus;
    let handlers: { result(message: unknown): Promise<void> };
    rig.bus.host = (given, name) => {
      handlers = given;
      return host(given, name);
    };
    const node = await rig.start();
    const { taken, claim } = await byHand(rig);
    await rig.when(node.host.sendMessage(message()));
    await rig.settle();
    await rig.when(claim());

    const write = gate();
    node.through = (name, run) => (name === 'write' ? write().then(run) : run());
    let acknowledged = 0;
    const result = { ...taken[0].ticket, failure: { kind: 'rejected', message: 'no' } };
    for (const copy of [result, result]) void handlers.result(copy).then(() => acknowledged++);
    await rig.settle();
    expect(acknowledged).toBe(0);
    write.open();
    await rig.settle();
    expect(acknowledged).toBe(2);
  });
});

describe.runIf(hasNats())('a cluster on NATS', () => {
  /** Looking through the roles' queues may take a slot for each. */
  const SLOTS = SUBAGENT_ROLES.length + 1;

  /** One host, which has been asked for twice as many commitments as its worker has slots. */
  async function crowded(script = {}) {
    const made = fixtures();
    const { url } = await made.server();
    const agent = (request) => (toolResults(request).length > 0 ? say('Done.') : commit());
    const node = await openClusterHost(
      {
        data: ':memory:',
        nats: url,
        cluster: { url: 'postgres://unused', shards: 1 },
        model: scripted({ agent, ...script }),
        workers: SLOTS,
      },
      { record: memoryRecord(systemClock) },
    );
    onTestFinished(() => node.host.close());
    const { connection } = await made.client(url);
    const heard = ['jobs.>', 'handouts.>', 'claims', 'results'].map((subject) =>
      connection.subscribe(`pinhold.${subject}`, { callback() {} }),
    );
    await connection.flush();

    const rooms = Array.from({ length: 2 * SLOTS }, (_, index) => `room${index}`);
    await Promise.all(
      rooms.map((conversation) => node.host.sendMessage({ ...message(), conversation })),
    );
    return {
      completion: () =>
        until(async () => expect(await statusesAt(node)).toEqual(rooms.map(() => 'completed'))),
      crossings: () => connection.flush().then(() => heard.map((one) => one.getReceived())),
    };
  }

  test("runs quick jobs on the owner's own worker without crossing the server", async () => {
    const { completion, crossings } = await crowded();
    await completion();
    expect(await crossings()).toEqual([0, 0, 0, 0]);
  });

  test('queues a job for all workers while its own stays busy', async () => {
    const writer = gate(card('a'));
    const { completion, crossings } = await crowded({ writer });
    await until(async () => expect((await crossings())[0]).toBeGreaterThan(0));
    writer.open();
    await completion();
  });

  test('is served by an outside worker through handouts, and shares its prefix with nobody', async () => {
    const made = fixtures();
    const { url } = await made.server();
    const ids = ['a', 'b', 'c', 'd'];
    const open = async (record, nats = url) => {
      const node = await openClusterHost(
        {
          ...{ data: ':memory:', nats, workers: 0 },
          cluster: { url: 'postgres://unused', shards: 2 },
          agents: ids.map((id) => ({ id, model: scripted({ agent: AGENT }) })),
        },
        { record },
      );
      onTestFinished(() => node.host.close());
      return node;
    };
    const record = memoryRecord(systemClock);
    const nodes = [await open(record), await open(record)];
    const served = ({ cluster }) => cluster.member.shards.map(({ state }) => state);
    await until(() => expect(nodes.map(served)).toEqual([['serving'], ['serving']]));
    expect(new Set(ids.map((id) => nodes[0].cluster.shardOf(id))).size).toBe(2);

    const { connection } = await made.client(url);
    const queued = connection.subscribe('pinhold.jobs.>', { callback() {} });
    const worker = await made.worker(url, {}, 32);
    await until(async () => {
      const handout = await connection.request('pinhold.handouts.writer', '{}');
      expect(handout.string()).toBe('declined');
    });
    for (const id of ids) await nodes[0].host.sendMessage(message(id));
    for (const id of ids)
      await until(async () => expect(await statusesAt(nodes[1], id)).toEqual(['completed']));
    expect(worker.model.counts()).toEqual({ writer: 4, verifier: 4 });
    expect(queued.getReceived()).toBe(0);

    await expect(made.host(url)).rejects.toThrow('nats.prefix: a cluster is answering');
    await expect(open(memoryRecord(systemClock))).rejects.toThrow('another cluster is answering');
    await made.host({ url, prefix: 'single' });
    await expect(open(record, { url, prefix: 'single' })).rejects.toThrow(
      'another host is answering',
    );
  });
});
