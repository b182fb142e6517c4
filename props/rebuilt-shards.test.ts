/** Any shard, rebuilt from the cluster's record alone, is its owner's copy, and holds nothing erased. */

import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stopIn } from '../actors/core/agent/block.ts';
import { DAY_MS, SECOND_MS } from '../actors/kernel/limits.ts';
import { pagesOf } from '../host/record/cluster/port.ts';
import { openWorkingCopy } from '../host/record/cluster/working-copy.ts';
import { SHAPES } from '../host/record/tables.ts';
import { clusterRig, LEASE } from '../test/cluster/rig.ts';
import { tempFolder } from '../test/host/fixtures.ts';
import { call, commit, say, textOf } from '../test/support/script.ts';
import { check, TIMEOUT_MS } from './support/check.ts';

const AGENTS = ['ada', 'bo', 'cy', 'di', 'ed', 'flo'];
const SHARDS = [0, 1, 2];
const TERM_MS = 40 * SECOND_MS;

/** Each message has a word of its own, which the model spreads to wherever it can write. */
function agentModel(request) {
  const [, act, word] = [...textOf(request).matchAll(/(chat|pin|work) (secret\d+x)/g)].at(-1) ?? [];
  const isAnswered = request.messages.at(-1).role === 'tool' || !act || act === 'chat';
  if (isAnswered) return say(`Noted ${word}.`);
  return act === 'pin' ? call('pin', { key: 'goal', body: word }) : commit(word, `See to ${word}`);
}

const place = { agent: fc.constantFrom(...AGENTS), conversation: fc.constantFrom('one', 'two') };
const message = fc.record({ ...place, act: fc.constantFrom('chat', 'pin', 'work') });
const host = fc.constantFrom(0, 1);
const messages = (minLength) => fc.array(message, { minLength, maxLength: minLength + 4 });
const named = (name, ...given) => fc.tuple(fc.constant(name), ...given);
const send = named('send', messages(3));
const erase = named('erase', fc.nat(), messages(0));

/** Every plan has each kind of action, in an order of its own. */
const actions = fc
  .tuple(
    ...[send, send, erase, erase, named('toggleStop'), named('toggleStop')],
    named('wait', fc.constantFrom(TERM_MS / 2, TERM_MS * 1.2)),
    named('restart', host, fc.constant('killed')),
    named('restart', host, fc.constant('closed')),
  )
  .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
const plans = fc.tuple(messages(6), actions);

function contentsOf(store, words) {
  const conversations = store.find('conversations', {}).map(({ id }) => id);
  return {
    ...Object.fromEntries(Object.keys(SHAPES).map((table) => [table, store.find(table, {})])),
    // A search of few conversations and one of many use different words of the index.
    found: [conversations, ...conversations.map((id) => [id])]
      .filter(({ length }) => length > 0)
      .map((within) => store.search.messagesWith(['noted', ...words], within, 5)),
  };
}

/** `spoil` stands between each host and the record. Adds what the plan came across to `reached`. */
async function play([opening, rest], { spoil = (changes) => changes, reached = new Set() }) {
  const rig = clusterRig({
    script: { agent: agentModel },
    agents: AGENTS.map((id) => ({ id })),
    shards: SHARDS.length,
    options: { retention: { days: TERM_MS / DAY_MS } },
  });
  const { write } = rig.record;
  rig.record.write = (tenure, seq, changes) => write(tenure, seq, spoil(changes));
  const nodes = [await rig.start(), await rig.start()];
  const folder = tempFolder();
  const sent = [];
  let isStopped = false;

  const cores = () =>
    nodes.flatMap(({ cluster }) =>
      cluster.member.shards.map(({ tenure, served }) => [tenure.shard, served.core]),
    );

  /** Erasure waits for the disk, which takes real time. */
  async function done(promise) {
    let isOver = false;
    const settled = promise.finally(() => {
      isOver = true;
    });
    while (!isOver) await Promise.race([settled, rig.settle()]);
    await rig.settle();
  }

  function sendAll(some) {
    return some.map(({ act, ...where }) => {
      const word = `secret${sent.length}x`;
      sent.push({ ...where, word });
      const text = `${act} ${word}`;
      return nodes[sent.length % 2].host.sendMessage({
        ...where,
        id: `m${sent.length}`,
        from: 'ann',
        text,
      });
    });
  }

  async function checkErased() {
    let recorded = '';
    for (const shard of SHARDS)
      for await (const page of pagesOf(rig.record, shard)) recorded += JSON.stringify(page);
    for (const { word, isErased } of sent) {
      if (isErased) expect(recorded.includes(word), `The record still has ${word}`).toBe(false);
      else reached.add(recorded.includes(word) ? 'kept words' : 'expired words');
    }
  }

  async function checkCopies() {
    const words = sent.map(({ word }) => word);
    expect(
      cores()
        .map(([shard]) => shard)
        .sort(),
    ).toEqual(SHARDS);
    for (const [shard, { store }] of cores()) {
      const file = join(folder, 'copy.db');
      const copy = await openWorkingCopy(file, pagesOf(rig.record, shard), rig.clock, {});
      const rebuilt = contentsOf(copy, words);
      copy.close();
      const owned = contentsOf(store, words);
      for (const part in owned) expect(rebuilt[part], `Rebuilt ${part}`).toEqual(owned[part]);

      expect(owned.set_aside).toEqual([]);
      if (owned.commitments.some(({ status }) => status === 'completed'))
        reached.add('completed work');
      if (owned.found.flat(2).length > 0) reached.add('search results');
      expect(stopIn(store) !== undefined).toBe(isStopped);
      if (isStopped) reached.add('the stop');
    }
  }

  const ACTIONS = {
    send: (some) => done(Promise.all(sendAll(some))),
    async erase(which, meanwhile) {
      const { agent, conversation } = sent[which % sent.length];
      const isThere = (one) => one.agent === agent && one.conversation === conversation;
      const erasing = nodes[0].host.eraseConversation({ agent, conversation, reason: 'Asked to' });
      await done(Promise.all([erasing, ...sendAll(meanwhile.filter((one) => !isThere(one)))]));
      for (const one of sent.filter(isThere)) one.isErased = true;
      await checkErased();
    },
    wait: (ms) => rig.advance(ms),
    async restart(index, how) {
      // The next owner reads the record, after which any difference would be gone.
      await checkCopies();
      if (how === 'killed') nodes[index].kill();
      else await rig.when(nodes[index].host.close());
      nodes[index] = await rig.start();
      await rig.advance(3 * LEASE);
    },
    async toggleStop() {
      isStopped = !isStopped;
      await done(nodes[1].host[isStopped ? 'stopHost' : 'resumeHost']({ reason: 'A test' }));
    },
  };

  try {
    await rig.advance(LEASE);
    for (const [name, ...given] of [['send', opening], ...rest]) await ACTIONS[name](...given);
    await checkErased();
    await checkCopies();
  } finally {
    for (const node of nodes) node.kill();
  }
}

test(
  "a rebuilt shard equals its owner's copy, and the record holds nothing that was erased",
  async () => {
    const reached = new Set();
    await check(
      fc.asyncProperty(plans, (plan) => play(plan, { reached })),
      3,
      { endOnFailure: true },
    );
    expect([...reached].sort()).toEqual([
      'completed work',
      'expired words',
      'kept words',
      'search results',
      'the stop',
    ]);
  },
  TIMEOUT_MS,
);

const without = (isLost) => (changes) => changes.filter((change) => !isLost(change));

/** Lets no row of the journal change once it is there. */
function appendOnly() {
  const seen = new Set();
  return without(({ table, body }) => {
    const agentAndStep = table === 'journal' && body && JSON.parse(body).slice(2, 4).join();
    return agentAndStep && seen.size === seen.add(agentAndStep).size;
  });
}

/** The rows are the same, but a search finds the oldest first. */
const withRowidsReversed = (changes) =>
  changes.map((change) =>
    change.table === 'messages' && change.body
      ? { ...change, body: change.body.replace(/\d+/, (rowid) => String(1_000 - rowid)) }
      : change,
  );

test.each([
  [
    'a removal that is lost',
    without(({ table, body }) => table === 'outbox' && !body),
    /Rebuilt outbox/,
  ],
  ['a journal that erasure does not reach', appendOnly(), /still has secret/],
  ['rowids that are not kept', withRowidsReversed, /Rebuilt (messages|found)/],
])('it catches %s', async (_, spoil, problem) => {
  const property = fc.asyncProperty(plans, (plan) => play(plan, { spoil }));
  await expect(check(property, 3, { endOnFailure: true })).rejects.toThrow(problem);
});
