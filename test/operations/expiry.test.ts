import { expect, test } from 'vitest';
import { SHAPES } from '../../host/record/tables.ts';
import { waitOn } from '../host/fixtures.ts';
import { found, ledger } from '../ledger/support.ts';
import { DAY, HOUR, rig } from '../support/rig.ts';
import { call, calls, card, commit, say, textOf } from '../support/script.ts';
import { look, note, notebook, reply, spawn } from '../support/tools.ts';

const MARKER = 'zanzibar';
const PICTURE = {
  name: 'dot.png',
  mediaType: 'image/png',
  data: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
};

const everything = ({ store }) =>
  JSON.stringify(Object.keys(SHAPES).map((table) => store.find(table, {})));
const rowCounts = ({ store }) =>
  Object.fromEntries(
    Object.keys(SHAPES).flatMap((table) =>
      store.count(table, {}) ? [[table, store.count(table, {})]] : [],
    ),
  );

/** Verified work with a helper, a tool call and a picture, and then a plain question. */
async function afterWork(retention) {
  const opened = await rig({
    options: { retention },
    agent: { tools: notebook().tools, capture: 'shadow' },
    script: {
      agent: [
        calls(commit('job', 'Plan the trip'), note(MARKER), spawn(MARKER)),
        say(MARKER),
        say(MARKER),
        look(),
        say(MARKER),
        say('Fresh.'),
      ],
      helper: [reply(MARKER)],
      writer: card(MARKER),
      classifier: call('classify', { kind: 'request', confidence: 1, work: [{ summary: MARKER }] }),
    },
  });
  await opened.say(MARKER, { attachments: [PICTURE] });
  await opened.say(MARKER);
  expect((await opened.commitment()).status).toBe('completed');
  return opened;
}

test('with one term for all, what is left says only who closed what, when, and at what cost', async () => {
  const opened = await afterWork({ days: 1 });
  const before = await opened.commitment();
  await opened.advance(0.9 * DAY);
  expect(await opened.commitment()).toEqual(before);

  opened.clock.slice = () => () => true;
  await opened.advance(0.4 * DAY);
  expect(everything(opened)).not.toContain(MARKER);
  const { id, key, title, requester, closedAt, spend } = before;
  expect(await opened.commitment()).toMatchObject({
    ...{ id, key, title, requester, closedAt, spend },
    status: 'completed',
    history: [before.history.at(-1)],
  });
  expect(Object.keys(rowCounts(opened)).sort()).toEqual([
    'accounts',
    'actors',
    'agents',
    'commitment_turns',
    'commitments',
    'conversations',
    'documents',
    'history',
    'journal',
    'usage',
  ]);
  expect(rowCounts(opened)).toMatchObject({ actors: 2, documents: 1 });
  expect((await opened.host.listEvents({})).items).toEqual([]);
  expect(await (await opened.say('Hello')).reply).toBe('Fresh.');
});

test('a term for work leaves the conversation as it is', async () => {
  const opened = await afterWork({ workDays: 1 });
  const [messages, events] = [await opened.messages(), opened.store.count('journal', {})];
  await opened.advance(1.3 * DAY);

  expect(await opened.messages()).toEqual(messages);
  expect(await opened.commitment()).toMatchObject({ card: null, verdicts: [], receipts: [] });
  expect(opened.store.count('journal', {})).toBeGreaterThan(events);
  expect(rowCounts(opened)).toMatchObject({ blobs: 1, receipts: 1 });
  expect(await (await opened.say(MARKER, { id: 'm1' })).outcome).toMatchObject({
    status: 'verified',
  });
});

test('a term for conversations leaves the work as it is', async () => {
  const opened = await afterWork({ conversationDays: 1 });
  const before = await opened.commitment();
  await opened.advance(1.3 * DAY);

  expect(await opened.messages()).toEqual([]);
  // The picture was the message's own.
  expect(await opened.commitment()).toEqual({ ...before, attachments: [] });
  await opened.say('Hello');
  expect(textOf(opened.model.requests.agent.at(-1))).not.toContain(MARKER);
});

test('open work keeps what led up to it, and a decision keeps its name and reason', async () => {
  const agent = [
    say('Hi.'),
    commit(),
    waitOn('human_input', { question: 'Which?' }),
    say('Asked.'),
  ];
  const opened = await rig({ options: { retention: { days: 1 } }, script: { agent } });
  await opened.say('Hello');
  await opened.advance(DAY / 2);
  await opened.say('Do it');
  const [messages, before] = [await opened.messages(), await opened.commitment()];
  await opened.advance(3 * DAY);
  expect((await opened.messages()).slice(0, messages.length)).toEqual(messages);
  expect((await opened.commitment()).card).toEqual(before.card);

  await opened.operate('cancelCommitment', { by: 'bob' });
  await opened.advance(1.3 * DAY);
  expect(await opened.messages()).toEqual([]);
  expect((await opened.commitment()).history).toMatchObject([
    { status: 'cancelled', by: 'bob', reason: 'for the test' },
  ]);
});

test('a conversation that never rests stops growing', async () => {
  const opened = await rig({
    options: { retention: { days: 1 } },
    agent: { turn: { historyTokens: 2_000 } },
    script: { agent: say('word '.repeat(200)) },
  });
  const after = async (messages) => {
    for (let count = 0; count < messages; count++) {
      await opened.say('Tell me more');
      await opened.advance(4 * HOUR);
    }
    const { accounts: _days, ...counts } = rowCounts(opened);
    return Object.values(counts).reduce((sum, count) => sum + count);
  };
  const early = await after(15);
  expect(await after(30)).toBeLessThan(early * 1.2);
  expect((await opened.messages()).length).toBeGreaterThanOrEqual(10);
});

test('a note loses its text, and an obligation its earlier history, once they have been closed', async () => {
  const opened = await ledger({
    options: { retention: { workDays: 1 } },
    script: { reader: [found({ statement: 'Wire the deposit' })] },
  });
  const { id, obligations } = await opened.note(`Wire the deposit for ${MARKER}`);
  await opened.advance(1.3 * DAY);
  expect((await opened.run('getNote', { id })).text).toContain(MARKER);

  await opened.decide('closeObligation', obligations[0], { status: 'kept', by: 'ann' });
  await opened.advance(1.3 * DAY);
  expect((await opened.run('getNote', { id })).text).toBe('');
  expect(await opened.run('getObligation', { id: obligations[0].id })).toMatchObject({
    statement: 'Wire the deposit',
    history: [{ status: 'kept', by: 'ann' }],
  });
});

test("an outside session's account goes with its turn, and not while that runs", async () => {
  const opened = await rig({ options: { retention: { days: 0.25 } }, agent: { outside: {} } });
  const place = { agent: 'default', conversation: 'main' };
  const accounts = () => opened.store.find('accounts', {}).map(({ id }) => id);
  const callIn = () =>
    opened.host.callOutsideTool({ ...place, from: 'ann', name: 'review_commitments' });
  await callIn();
  await opened.host.settleOutside(place);
  const [first] = accounts();
  await callIn();
  const second = accounts().filter((id) => id !== first);
  expect(second).toHaveLength(1);

  await opened.advance(DAY / 2);
  expect(accounts()).toEqual(second);

  await opened.host.settleOutside(place);
  await opened.advance(DAY / 2);
  expect(accounts()).toEqual([]);
});
