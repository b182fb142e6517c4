/** Leases, takeovers and the fence, with real hosts on a record in memory. */

import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { StoreFailure } from '../../host/record/port.ts';
import { defineTool } from '../../src/index.ts';
import { folder } from '../api/served.ts';
import { call, gate, say } from '../support/script.ts';
import { clusterRig, LEASE, refusing } from './rig.ts';

const message = (id, agent = 'default') => ({
  agent,
  id,
  conversation: 'main',
  from: 'ann',
  text: `text ${id}`,
});
const textsAt = async (rig, { host }, agent = 'default') =>
  (await rig.when(host.listMessages({ agent, conversation: 'main' }))).items.map(
    ({ text }) => text,
  );
const codeOf = (rig, promise) =>
  rig.when(
    promise.then(
      () => 'ok',
      ({ code }) => code,
    ),
  );

async function hosts(count, settings) {
  const rig = clusterRig(settings);
  for (let made = 0; made < count; made++) await rig.start();
  await rig.advance(LEASE);
  const owner = rig.ownerOf('default');
  return { rig, owner, other: rig.nodes.find((node) => node !== owner) };
}

/** Holds the host's writes until `release`, and lets all else through. */
function holdWrites(node) {
  let release: () => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  node.through = (name, run) => (name === 'write' ? released.then(run) : run());
  return release;
}

/** A write that is not idempotent, and that can tell after a crash whether it has happened so far. */
function payments(ready = () => {}) {
  const paid = [];
  const tool = defineTool({
    name: 'pay',
    description: 'Pay',
    effect: 'write',
    input: z.object({}),
    async run() {
      await ready();
      return paid.push(1);
    },
    recover: () => (paid.length > 0 ? { happened: true, result: 1 } : { happened: false }),
  });
  return {
    paid,
    settings: {
      agents: [{ id: 'default', tools: [tool], commitments: false }],
      script: { agent: [call('pay'), say('Paid.')] },
    },
  };
}

describe('shards', () => {
  test('are spread evenly as hosts join and leave', async () => {
    const { rig } = await hosts(3, { shards: 8 });
    expect(rig.nodes.map((node) => rig.served(node).length).sort()).toEqual([2, 3, 3]);

    await rig.when(rig.nodes[0].host.close());
    await rig.settle();
    expect(rig.nodes.map((node) => rig.served(node).length)).toEqual([0, 4, 4]);
    expect(rig.nodes.flatMap(rig.served).sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });

  test('outlive every host, and a new one with an empty disk has it all', async () => {
    const { rig, owner, other } = await hosts(2);
    await rig.when(other.host.sendMessage(message('1')));
    await rig.settle();
    owner.kill();
    other.kill();

    expect(await textsAt(rig, await rig.start())).toEqual(['text 1', 'Done.']);
  });

  test('are handed over with no request failing', async () => {
    const { rig, owner, other } = await hosts(2);
    const sent = [];
    const closing = owner.host.close();
    for (let id = 0; id < 5; id++) {
      sent.push(
        other.host.sendMessage(message(`${id}`)),
        other.host.resumeAgent({ agent: 'default', reason: 'why not' }).catch(({ code }) => code),
      );
      await new Promise(setImmediate);
    }
    const answers = await rig.when(Promise.all([...sent, closing]));

    expect(answers).not.toContain('outcome_unknown');
    expect(answers).not.toContain('store_unavailable');
    expect((await textsAt(rig, other)).filter((text) => text !== 'Done.')).toHaveLength(5);
  });

  test('are handed over even if their copies cannot be closed', async () => {
    const refit = (store) =>
      Object.assign(Object.create(store), {
        close() {
          store.close();
          throw new Error('EROFS: read-only file system');
        },
      });
    const { rig, owner, other } = await hosts(2, {
      ports: { copies: { folder: folder(), refit } },
    });
    await rig.when(owner.host.close());
    await rig.settle();
    expect(rig.served(other)).toHaveLength(4);
  });

  test('stay where they are when the record comes back after an outage', async () => {
    const { rig, owner, other } = await hosts(2);
    const epochs = () =>
      rig.nodes.map(({ cluster }) => cluster.member.shards.map(({ tenure }) => tenure));
    const before = epochs();
    for (const node of rig.nodes) node.through = refusing;
    await rig.advance(5 * LEASE);

    other.through = (_, run) => run();
    await rig.advance(LEASE / 2);
    owner.through = other.through;
    await rig.advance(2 * LEASE);
    expect(epochs()).toEqual(before);
  });

  test('leave a host whose disk is full, and are offered to it ever more rarely', async () => {
    const disks = [];
    const copies = () => {
      const disk = { isFull: false, tries: 0 };
      const refuse = () => {
        throw new StoreFailure('the disk is full');
      };
      const refit = (store) => {
        if (disk.isFull && ++disk.tries) refuse();
        return Object.create(store, {
          commit: { value: (...args) => (disk.isFull ? refuse() : store.commit(...args)) },
        });
      };
      disks.push(disk);
      return { folder: rig.newFolder(), refit };
    };
    const rig = clusterRig();
    for (const _ of [1, 2]) await rig.start({}, { copies: copies() });
    await rig.advance(LEASE);
    const owner = rig.ownerOf('default');
    const disk = disks[rig.nodes.indexOf(owner)];

    disk.isFull = true;
    expect(await codeOf(rig, owner.host.sendMessage(message('1')))).toBe('store_unavailable');
    await rig.advance(50 * LEASE);
    expect(await codeOf(rig, owner.host.sendMessage(message('1')))).toBe('ok');
    expect([rig.served(owner), disk.tries < 10]).toEqual([[], true]);

    disk.isFull = false;
    await rig.advance(100 * LEASE);
    expect(rig.served(owner)).toHaveLength(2);
  });

  test('of another format are refused', async () => {
    const rig = clusterRig();
    await rig.record.found({ format: 99, shards: 4, secret: 's' });
    await expect(rig.start()).rejects.toMatchObject({ code: 'data_too_new' });
  });
});

describe('before the record has a step', () => {
  test('it is not acknowledged, shown or acted on', async () => {
    const { rig, owner } = await hosts(1);
    await rig.when(owner.host.sendMessage(message('1')));
    await rig.settle();

    const release = holdWrites(owner);
    let isAcknowledged = false;
    const sent = owner.host.sendMessage(message('2')).then(() => {
      isAcknowledged = true;
    });
    await rig.advance(LEASE / 4);
    const turns = await owner.host.listActors({ agent: 'default', kind: 'turn' });
    const { core } = owner.cluster.member.shard(owner.cluster.shardOf('default')).served;
    const [conversation] = core.store.find('conversations', {});

    expect(await textsAt(rig, owner)).toEqual(['text 1', 'Done.']);
    expect([isAcknowledged, turns.items.length, rig.model.counts().agent]).toEqual([false, 1, 1]);
    expect(core.loop.view('default').peek('conversation', conversation.id).context.turns).toBe(1);

    release();
    await rig.when(sent);
    await rig.settle();
    expect(await textsAt(rig, owner)).toEqual(['text 1', 'Done.', 'text 2', 'Done.']);
  });

  test('a write whose answer is lost is sent again, and takes effect once', async () => {
    const { rig, owner } = await hosts(1);
    let lost = 0;
    owner.through = (name, run) =>
      name === 'write' && lost++ % 2 === 0 ? run().then(refusing) : run();
    await rig.when(owner.host.sendMessage(message('1')));
    await rig.advance(LEASE);
    owner.kill();

    expect(await textsAt(rig, await rig.start())).toEqual(['text 1', 'Done.']);
  });
});

describe('without the record', () => {
  test('callers are told quickly whether anything was stored, and the host recovers by itself', async () => {
    const { rig, owner } = await hosts(1);
    const startedAt = rig.clock.now();
    owner.through = refusing;
    expect(await codeOf(rig, owner.host.sendMessage(message('1')))).toBe('outcome_unknown');
    expect(await codeOf(rig, owner.host.sendMessage(message('2')))).toBe('store_unavailable');
    expect(rig.clock.now() - startedAt).toBeLessThan(1_000);

    await rig.advance(10 * LEASE);
    expect(await codeOf(rig, owner.host.listPins({ agent: 'default' }))).toBe('store_unavailable');
    owner.through = (_, run) => run();
    await rig.advance(LEASE);
    expect(await textsAt(rig, owner)).toEqual(['text 1', 'Done.']);
  });

  test('a write that ends during the outage keeps its result', async () => {
    const paying = gate();
    const { paid, settings } = payments(paying);
    const { rig, owner } = await hosts(1, settings);
    await rig.when(owner.host.sendMessage(message('1')));
    await rig.settle();

    owner.through = refusing;
    await rig.advance(2 * LEASE);
    paying.open();
    await rig.advance(2 * LEASE);
    owner.through = (_, run) => run();
    await rig.advance(LEASE);
    expect([paid, await textsAt(rig, owner)]).toEqual([[1], ['text 1', 'Paid.']]);
  });

  test('a host can still close', async () => {
    const { rig, owner } = await hosts(1);
    owner.through = refusing;
    const sent = codeOf(rig, owner.host.sendMessage(message('1')));
    await rig.when(Promise.all([owner.host.close(), sent]));
    expect(rig.clock.pending()).toBe(0);
  });
});

describe('a host that is cut off', () => {
  test('discards what it had not committed', async () => {
    const { rig, owner, other } = await hosts(2);
    await rig.when(other.host.sendMessage(message('1')));
    await rig.settle();

    owner.through = refusing;
    await codeOf(rig, owner.host.sendMessage(message('never stored')));
    await rig.advance(2 * LEASE);
    expect(rig.ownerOf('default')).not.toBe(undefined);
    await rig.when(other.host.sendMessage(message('2')));
    owner.through = (_, run) => run();
    await rig.advance(2 * LEASE);

    for (const node of rig.nodes)
      expect(await textsAt(rig, node)).toEqual(['text 1', 'Done.', 'text 2', 'Done.']);
  });

  test('starts no effect after its lease, even for a step that the record has', async () => {
    const { rig, owner } = await hosts(2);
    const hearing = gate();
    owner.through = (name, run) =>
      name === 'write' ? run().then((is) => hearing().then(() => is)) : refusing();
    await codeOf(rig, owner.host.sendMessage(message('1')));
    await rig.advance(3 * LEASE);
    expect(rig.model.counts().agent).toBe(1);

    hearing.open();
    await rig.advance(LEASE);
    expect(rig.model.counts().agent).toBe(1);
  });

  test('may yet finish its write, so the next owner does not repeat one that has not happened', async () => {
    const paying = gate();
    const { paid, settings } = payments(paying);
    const { rig, owner, other } = await hosts(2, settings);
    await rig.when(other.host.sendMessage(message('1')));
    await rig.settle();

    owner.through = refusing;
    await rig.advance(3 * LEASE);
    paying.open();
    await rig.advance(LEASE);

    const { items } = await rig.when(
      other.host.listReceipts({ agent: 'default', status: 'uncertain' }),
    );
    expect([paid, items.length]).toEqual([[1], 1]);
  });
});

test.each(['shared', 'beat', 'take', 'read'])(
  'a host whose first "%s" fails names the record as the cause, or starts and recovers',
  async (failing) => {
    const rig = clusterRig();
    const starting = rig.start();
    const [node] = rig.nodes;
    node.through = (name, call) => (name === failing ? refusing() : call());
    if (failing === 'shared')
      return expect(starting).rejects.toThrow(/^cluster: cannot use .*connection refused/);

    await starting;
    expect(rig.served(node)).toEqual([]);
    node.through = (_name, call) => call();
    await rig.advance(3 * LEASE);
    expect(rig.served(node)).toHaveLength(4);
  },
);
