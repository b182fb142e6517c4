/** Any host of a cluster answers as a single host would. */

import { expect, onTestFinished, test, vi } from 'vitest';
import { falling, mergePages } from '../../host/operations/define/merge.ts';
import { operations } from '../../host/operations/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { CARD } from '../api/served.ts';
import { asker, refunder, SOURCE, stuck, tracker } from '../dashboard/cast.ts';
import { gate, say, verdict } from '../support/script.ts';
import { clusterRig, LEASE } from './rig.ts';

const ALL = Object.entries(operations);
const isOptional = (field) => !field || field.safeParse(undefined).success;

test('each operation names its agent or its row, says how to merge, or is known to need neither', () => {
  const others = ALL.filter(
    ([, { input, path, merge }]) =>
      isOptional(input.shape.agent) &&
      !/^\/api\/(commitments\/\{id\}|receipts\/\{receipt\})/.test(path) &&
      !merge,
  );
  expect(others.map(([name]) => name).sort()).toEqual([
    'backup',
    'createAgent',
    'getChart',
    'latestCursor',
    'listEvents',
    'resumeHost',
    'stopHost',
  ]);
});

test('a merged page ends where a shard broke off, even if that shard showed less', () => {
  const page = (keys, next) => ({ items: [...keys].map((key) => ({ key })), next });
  const merge = mergePages('key', falling);
  expect(merge([page('9', '7'), page('85', '5')], { limit: 3 })).toEqual(page('98', '7'));
  expect(merge([page('97', null), page('8', null)], { limit: 2 })).toEqual(page('98', '8'));
});

/** Ids that rise in the order that they are made, as real ones do by the millisecond. */
function countedIds() {
  let made = 0;
  const next = () => String(++made).padStart(16, '0');
  return { id: (prefix) => `${prefix}_${next()}`, token: () => `token-${next()}` };
}

/** Leaves out places in the journal, of which each shard has its own, and names ids by first appearance. */
function comparable(answers) {
  const names = new Map();
  const text = JSON.stringify(answers, (key, value) =>
    key === 'step' || key === 'cursor' ? undefined : value,
  );
  return JSON.parse(
    text.replace(/(?<=[a-z]_)\d{16}/g, (id) => names.get(id) ?? names.set(id, names.size).get(id)),
  );
}

test('the same work gives the same answer to every read, on one host and through each of a cluster', async () => {
  const cast = () => [
    { ...asker('ann'), tools: tracker([]) },
    stuck('bob'),
    stuck('bob-2'),
    refunder().agent,
    { id: 'far', outside: {} },
  ];
  const ids = countedIds();
  const rig = clusterRig({ agents: cast(), shards: 5, ports: { ids } });
  const nodes = [await rig.start(), await rig.start()];
  await rig.advance(LEASE);
  const { host: single } = await openHost(
    { data: ':memory:', model: rig.model, agents: cast() },
    { clock: rig.clock, ids },
  );
  onTestFinished(() => rig.when(single.close()));

  let turn = 0;
  const ways = [() => single, () => nodes[turn++ % 2].host];
  const answers = [[], []];
  /** `input` may be a function of the side's number. */
  async function both(name, input) {
    const given = [];
    for (const [side, way] of ways.entries()) {
      const asked = way()[name](typeof input === 'function' ? input(side) : input);
      given.push(await rig.when(asked.catch(({ code }) => ({ refused: code }))));
      await rig.settle();
      answers[side].push([name, given[side]]);
    }
    return given;
  }

  await both('createAgent', { id: 'cat' });
  await both('createAgent', { id: 'dog', like: 'cat', settings: { persona: 'Barks' } });
  await both('createAgent', { id: 'eel', like: 'bob' });
  await both('createAgent', { id: 'dog', like: 'bob' });
  await both('createAgent', { id: 'fox', like: 'nobody' });
  const agents = ['ann', 'bob', 'bob-2', 'refunder', 'cat', 'dog', 'eel'];
  expect(new Set(agents.map((agent) => rig.ownerOf(agent))).size).toBe(2);

  const place = { conversation: 'main', from: 'ann' };
  for (const [index, agent] of agents.entries()) {
    const work = { card: CARD, commit: { key: 'job' } };
    await both('sendMessage', { agent, id: 'm', ...place, text: `Job of ${agent}`, ...work });
    await both('recordObligation', { agent, statement: 'Pay', due: `2099-01-0${(index % 3) + 1}` });
    if (index % 2) await rig.advance(1_000);
  }
  for (const agent of ['ann', 'cat', 'dog'])
    for (const source of ['x', 'y'])
      await both('saveSource', { agent, source, definition: SOURCE });
  await both('stopHost', { reason: 'a drill' });
  await both('resumeHost', { reason: 'over' });

  const firstOf = async (name, input) => (await both(name, input)).map(({ items }) => items[0]);
  const [commitment, receipt, obligation] = [
    await firstOf('listCommitments', { agent: 'refunder' }),
    await firstOf('listReceipts', { agent: 'refunder', status: 'held' }),
    await firstOf('listObligations', { agent: 'dog' }),
  ];
  const inputFor = (name, { input, path }, side) => {
    const all = {
      ...{ agent: 'dog', conversation: 'main', source: 'x', status: 'held', hash: '0'.repeat(64) },
      ...{ id: 'm', receipt: receipt[side].id, name: 'turn', kind: 'commitment' },
      ...(/outside|register/.test(path) && { agent: 'far' }),
      ...(/actors|^\/api\/commitments/.test(path) && {
        id: commitment[side].id,
        agent: 'refunder',
      }),
      ...(/obligations/.test(path) && { id: obligation[side].id }),
      ...(name === 'exportDue' && { format: 'csv' }),
    };
    return Object.fromEntries(
      Object.entries(all).filter(([field]) => !isOptional(input.shape[field])),
    );
  };

  const refused = [];
  for (const [name, operation] of ALL) {
    if (operation.method !== 'GET' || name === 'listEvents') continue;
    const [whole] = await both(name, (side) => inputFor(name, operation, side));
    if (whole.refused) refused.push(name);
    if (!operation.merge || !whole.items) continue;

    expect(new Set(whole.items.map(({ agent, id }) => agent ?? id)).size, name).toBeGreaterThan(2);
    let pages = [{}, {}];
    do {
      const last = pages;
      const limit = 2;
      pages = await both(name, (side) => ({
        ...inputFor(name, operation, side),
        limit,
        after: last[side].next,
      }));
    } while (pages[0].next);
  }
  await both('denyCall', (side) => ({
    receipt: receipt[side].id,
    version: receipt[side].version,
    reason: 'no',
  }));
  await both('getCommitment', (side) => ({ id: commitment[side].id }));
  await both('getCommitment', { id: 'c_none' });

  expect(refused).toEqual(['getAttachment', 'getNote']);
  expect(comparable(answers[1])).toEqual(comparable(answers[0]));
  await expect(nodes[0].host.backup({ path: 'x' })).rejects.toThrow(/pg_dump.*cluster export/);
});

test("an outside agent's wait for its verdict follows a handover, and ends no second attempt", async () => {
  const slow = gate(verdict('fail'));
  const rig = clusterRig({ script: { verifier: slow }, agents: [{ id: 'default', outside: {} }] });
  for (const _ of [1, 2]) await rig.start();
  await rig.advance(LEASE);
  const owner = rig.ownerOf('default');
  const { host } = rig.nodes.find((node) => node !== owner);
  const place = { agent: 'default', conversation: 'main', from: 'ann' };
  const args = { key: 'job', description: 'Do the job' };
  await rig.when(host.callOutsideTool({ ...place, name: 'commit', args }));

  const settling = host.settleOutside({ ...place, text: 'Done.', waitSeconds: 600 });
  await rig.advance(1_000);
  await rig.when(owner.cluster.member.resign(), LEASE);
  slow.open();

  expect(await rig.when(settling)).toMatchObject({
    held: true,
    text: expect.stringContaining('a was seen to fail'),
  });
  expect((await rig.when(host.listFailedAttempts({}))).items).toMatchObject([{ attempt: 1 }]);
});

test('a stop holds on every shard, also on one that was between hosts, and is audited once', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const slow = gate(say('Hello.'));
  const rig = clusterRig({ script: { agent: slow }, agents: names.map((id) => ({ id })) });
  for (const _ of [1, 2]) await rig.start();
  await rig.advance(LEASE);
  const [lost, { host }] = rig.nodes;
  const send = (id) =>
    rig.when(
      Promise.all(
        names.map((agent) =>
          host.sendMessage({ agent, id, conversation: id, from: 'ann', text: 'Hi' }),
        ),
      ),
    );
  const states = async () => (await rig.when(host.listAgents({}))).items.map(({ state }) => state);
  await send('before');
  await rig.settle();
  expect(rig.model.counts()).toEqual({ agent: 6 });

  // Its model calls are cut off, and the next owner would make them again as it recovers.
  lost.kill();
  const cutOff = names.filter((agent) => rig.served(lost).includes(lost.cluster.shardOf(agent)));
  expect(cutOff).not.toHaveLength(0);
  await rig.when(host.stopHost({ by: 'ann', reason: 'a drill' }));
  await send('during');
  await rig.advance(3 * LEASE);
  expect(await states()).toEqual(names.map(() => 'stopped'));
  expect(rig.model.counts()).toEqual({ agent: 6 });

  slow.open();
  const late = await rig.start();
  await rig.when(late.host.resumeHost({ reason: 'over' }));
  expect(await states()).toEqual(names.map(() => 'serving'));
  await rig.advance(3 * LEASE);
  for (const agent of names) {
    for (const conversation of ['before', 'during']) {
      const { items } = await rig.when(host.listMessages({ agent, conversation }));
      expect(items.filter(({ role }) => role === 'agent')).toHaveLength(1);
    }
  }
  expect((await rig.when(host.listAudit({}))).items).toMatchObject([
    { action: 'host.resumed', agent: null },
    { action: 'host.stopped', by: 'ann' },
  ]);
});

test('a decision about the whole cluster is audited once, though the answer to its entry is lost', async () => {
  const rig = clusterRig();
  for (const _ of [1, 2]) await rig.start();
  await rig.advance(LEASE);
  const owner = rig.ownerOf('*');
  const { host } = rig.nodes.find((node) => node !== owner);
  await rig.when(host.resumeHost({ reason: 'once' }));

  owner.through = (name, run) => (name === 'write' ? run().finally(owner.kill) : run());
  await rig.when(host.resumeHost({ reason: 'twice' }));
  expect(owner.life.isOver).toBe(true);
  const { items } = await rig.when(host.listAudit({}));
  expect(items.map(({ reason }) => reason)).toEqual(['twice', 'once']);
});

test('many calls at once on one host raise no warning of a leak', async () => {
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warn.mockRestore());
  const rig = clusterRig({ shards: 1 });
  const { host } = await rig.start();
  await rig.when(Promise.all(Array.from({ length: 12 }, () => host.listAgents({}))));
  expect(warn).not.toHaveBeenCalled();
});
