import { expect, test } from 'vitest';
import { SendRefused } from '../../host/adapters/connectors/port.ts';
import { workOperations } from '../../host/operations/core/work.ts';
import { asker, poster, refunder, stuck } from '../dashboard/cast.ts';
import { DAY, HOUR, MINUTE, rig } from '../support/rig.ts';
import { call, commit, gate, say, verdict } from '../support/script.ts';
import { reply, spawn } from '../support/tools.ts';
import { clientFrom, documentOf } from './described.ts';
import { CARD, once, refusal, served, until, WAIT } from './served.ts';

const agent = 'default';

async function paged(read, input = {}) {
  const items = [];
  let after: string | undefined;
  do {
    const page = await read({ ...input, limit: 1, after });
    items.push(...page.items);
    after = page.next ?? undefined;
  } while (after);
  return items;
}

test('all that waits for a person is in one list, and what waits on the world is not', async () => {
  const api = await served({
    script: { agent: once(WAIT) },
    agents: [{ id: agent }, asker(), stuck(), refunder().agent, poster()],
    connectors: [{ name: 'chat', send: () => Promise.reject(new SendRefused('No such channel')) }],
  });
  for (const id of [agent, 'asker', 'refunder', 'poster']) await api.commitment('waiting', id);
  await api.commitment('escalated', 'stuck');
  await api.say({ connector: 'chat' }, 'stuck');
  await api.host.recordObligation({ agent, statement: 'Send the deck', trusted: false });
  await api.host.recordObligation({ agent, statement: 'Book the room' });

  await until(async () => expect((await api.host.listNeeds({})).total).toBe(6));
  expect(await paged(api.host.listNeeds)).toMatchObject([
    { kind: 'uncertain_write', agent: 'poster', title: 'post' },
    { kind: 'failed_send', detail: expect.stringContaining('No such channel') },
    { kind: 'approval', detail: expect.stringContaining('4417') },
    { kind: 'question', detail: 'Which?' },
    { kind: 'escalation', agent: 'stuck' },
    { kind: 'obligation_review', title: 'Send the deck' },
  ]);
});

test('work is up for review from its review date until a person does something about it', async () => {
  const host = await rig({ script: { agent: once(WAIT) } });
  const kinds = async () => (await host.host.listNeeds({})).items.map(({ kind }) => kind);
  await host.say('Do it', { card: CARD, commit: { key: 'job', review: '2h' } });
  expect(await kinds()).toEqual([]);
  await host.advance(3 * HOUR);
  expect(await kinds()).toEqual(['commitment_review']);
  await host.operate('resumeCommitment');
  expect(await kinds()).toEqual([]);
});

test('activity has spend by role and the attempts that failed, each in its hour', async () => {
  const verifier = [verdict('fail'), verdict('fail'), verdict('pass')];
  const host = await rig({ script: { agent: [commit(), say('Done.')], verifier } });
  await host.say('Do it');
  await host.advance(MINUTE);
  await host.advance(2 * HOUR);

  const { hours } = await host.host.getActivity({ hours: 3 });
  expect(hours).toMatchObject([
    {
      passed: 1,
      failed: 2,
      spend: { agent: { calls: 4 }, writer: { calls: 1 }, verifier: { calls: 3 } },
    },
    { passed: 0, failed: 0 },
    { passed: 0, failed: 0 },
  ]);
  expect(await paged(host.host.listFailedAttempts)).toMatchObject([
    { attempt: 2, title: 'Do the job', findings: [{ evidence: 'a was seen to fail' }] },
    { attempt: 1 },
  ]);

  await host.advance(DAY);
  expect(
    (await host.host.getActivity({})).hours.flatMap(({ spend }) => Object.keys(spend)),
  ).toEqual([]);
});

test("a commitment's sub-agents are its writer, its helpers and its verifier", async () => {
  const host = await rig({
    script: { agent: [commit(), spawn('Count them'), say('Done.')], helper: reply('Seven') },
  });
  await host.say('Do it');
  await host.advance(MINUTE);
  expect(await paged(host.host.listSubagents, { id: (await host.commitment()).id })).toMatchObject([
    { role: 'writer', outcome: 'result' },
    { role: 'helper', label: 'Count them', outcome: 'result' },
    { role: 'verifier', outcome: 'result' },
  ]);
});

test('commitments are found by their words in any case, and a wildcard is only a character', async () => {
  const host = await rig();
  for (const text of ['Fix the ÉCLAIR page', 'Cut costs by 5%', 'Fix the footer'])
    await host.say(text, { conversation: text, commit: {} });
  const found = async (search) =>
    (await paged(host.host.listCommitments, { agent, search, newestFirst: true })).map(
      ({ title }) => title,
    );

  expect(await found('fix THE')).toEqual(['Fix the footer', 'Fix the ÉCLAIR page']);
  expect(await found('éclair')).toEqual(['Fix the ÉCLAIR page']);
  expect(await found('%')).toEqual(['Cut costs by 5%']);
});

test('conversations come latest first, and one tells of its running turn and its pins', async () => {
  const answer = gate(say('Noted.'));
  const pin = call('pin', { key: 'goal', body: 'Ship' });
  const host = await rig({ script: { agent: [say('Hi.'), say('Hi.'), pin, answer] } });
  for (const conversation of ['one', 'two', 'one']) await host.say('Hello', { conversation });

  expect(await paged(host.host.listConversations, { agent })).toMatchObject([
    { id: 'one', busy: true, latest: { text: 'Hello' } },
    { id: 'two', busy: false, latest: { text: 'Hi.' } },
  ]);
  const one = { agent, conversation: 'one' };
  expect((await host.host.getConversation(one)).pins).toEqual([
    { key: 'goal', kind: 'ordinary', body: 'Ship' },
  ]);
  expect(await paged(host.host.listMessages, { ...one, newestFirst: true })).toEqual(
    (await host.messages('one')).toReversed(),
  );
});

test('each overview answers as the OpenAPI document says', async () => {
  const api = await served({ agents: [stuck(agent)] });
  const { id, conversation } = await api.commitment('escalated');
  const { invoke, called } = clientFrom(await documentOf(api), api);
  for (const name of [
    'listNeeds',
    ...Object.keys(workOperations),
    'listConversations',
    'getConversation',
  ]) {
    const answer = await invoke(name, { agent, id, conversation });
    expect(answer.items ?? answer.hours ?? answer.pins, name).not.toHaveLength(0);
  }
  expect(called.size).toBe(7);
});

test("a single-agent token's overviews leave the other agents out", async () => {
  const api = await served({ agents: [{ id: agent }, stuck()] });
  const { id } = await api.commitment('escalated', 'stuck');
  const own = await api.named({ name: 'own', agent });

  expect((await own.get('/api/caller')).body).toEqual({
    name: 'own',
    agent,
    isOperator: false,
    readOnly: false,
  });
  expect((await own.get('/api/needs')).body.total).toBe(0);
  expect((await own.get('/api/failed-attempts')).body.items).toEqual([]);
  expect(JSON.stringify((await own.get('/api/activity')).body)).not.toMatch(/calls|"failed":1/);
  expect(await own.get('/api/needs?agent=stuck')).toMatchObject(refusal(403, 'forbidden'));
  expect(await own.get(`/api/commitments/${id}/subagents`)).toMatchObject(
    refusal(404, 'not_found'),
  );
});
