import { expect, test } from 'vitest';
import { prose } from '../../src/dashboard/ui/prose.ts';
import { asker, poster, refunder, SOURCE, stuck, tracker } from '../dashboard/cast.ts';
import { DAY, HOUR, rig } from '../support/rig.ts';
import { call, commit, say, scripted, verdict } from '../support/script.ts';
import { clientFrom, documentOf } from './described.ts';
import { CARD, once, refusal, served, until, WAIT } from './served.ts';

const AGENTS = ['a', 'a-b', 'b'];

const LISTS = [
  ['searchCommitments', '/api/commitments?', {}, 'falling'],
  ['searchObligations', '/api/obligations?', {}, 'falling'],
  ['searchActors', '/api/actors?kind=commitment&', { kind: 'commitment' }, 'falling'],
  ['searchActors', '/api/actors?kind=source&live=true&', { kind: 'source', live: true }, 'falling'],
  ['searchDue', '/api/due?', {}, 'rising'],
  ['searchSources', '/api/sources?', {}, 'rising'],
  ['listNeeds', '/api/needs?', {}, 'rising'],
];

test('a list of all agents is their own lists merged, from any cursor, and a token sees its own', async () => {
  const api = await served({
    agents: AGENTS.map((id) => ({ ...asker(id), tools: tracker([]) })),
  });
  for (const [index, word] of ['éclair', 'scone'].entries()) {
    for (const agent of AGENTS) {
      await api.say({ conversation: word, text: word, card: CARD, commit: { key: 'job' } }, agent);
      await api.host.recordObligation({ agent, statement: word, due: `2099-01-0${2 - index}` });
      const definition = { ...SOURCE, account: word };
      await api.host.saveSource({ agent, source: ['eclair', 'scone'][index], definition });
    }
  }
  await until(async () => expect((await api.host.listNeeds({})).total).toBe(6));
  const { invoke } = clientFrom(await documentOf(api), api);
  const own = await api.named({ name: 'b', agent: 'b' });
  const keys = ({ items }) => items.map(({ sortKey }) => sortKey);

  for (const [name, path, input, order] of LISTS) {
    const read = (more) => api.host[name]({ ...input, ...more });
    const all = keys(await invoke(name, input));
    expect(new Set(all).size, path).toBe(6);

    for (const [index, after] of [undefined, ...all].entries()) {
      const pages = await Promise.all(AGENTS.map((agent) => read({ agent, after })));
      const merged = pages.flatMap(keys).sort();
      expect(order === 'rising' ? merged : merged.reverse(), path).toEqual(all.slice(index));
      const page = await read({ after, limit: 2 });
      expect(keys(page)).toEqual(all.slice(index, index + 2));
      expect(page.next).toBe(index < 4 ? all[index + 1] : null);
    }

    expect(keys(await read({ search: ' CLAIR' })), path).toHaveLength(3);
    expect(keys(await read({ search: '%' }))).toEqual([]);
    expect((await own.get(path)).body.items).toMatchObject([{ agent: 'b' }, { agent: 'b' }]);
    expect(await own.get(`${path}agent=a`)).toMatchObject(refusal(403, 'forbidden'));
    expect(await api.get(`${path}agent=nobody`)).toMatchObject(refusal(404, 'not_found'));
  }

  const due = (await api.host.searchDue({})).items.map(({ statement }) => statement);
  expect([...new Set(due)]).toEqual(['scone', 'éclair']);
  expect((await api.host.searchCommitments({ search: 'E\u0301CLAIR' })).items).toHaveLength(3);
  expect((await api.host.searchCommitments({ status: 'completed' })).items).toEqual([]);
  expect((await api.host.listAgents({ search: 'B' })).items).toMatchObject([
    { id: 'a-b' },
    { id: 'b' },
  ]);
  expect((await own.get('/api/agents?search=a-b')).body.items).toEqual([]);
});

test('asked for plain words, the host names things by title, and otherwise as it always did', async () => {
  const api = await served({ agents: [stuck(), refunder().agent, poster()] });
  const said = async (agent, status) => {
    const { id, conversation, next } = await api.commitment(status, agent);
    const notices = async (plain) =>
      (await api.host.listMessages({ agent, conversation, plain })).items
        .map(({ text }) => text)
        .join('\n');
    expect(await notices()).toMatch(/\b[cv]_\w{16}/);
    const plain = await api.host.getCommitment({ id, plain: true });
    return { usual: next, next: plain.next, chat: await notices(true) };
  };

  expect(await said('refunder', 'waiting')).toMatchObject({
    usual: expect.stringMatching(/deny v_/),
    next: 'An approver must approve or deny the call to “refund”.',
    chat: expect.stringMatching(
      /refund \{"order":"4417"\}\. This needs approval from one of: operator\.$/m,
    ),
  });
  expect((await said('poster', 'waiting')).chat).toMatch(/operator record the result\.$/m);
  expect((await said('stuck', 'escalated')).chat).toMatch(
    /\nPinhold: Not verified yet: “Hello”\.\nann: work on “Hello” has stopped.*resume or cancel it\.\n.*\n- “It is done”: /,
  );
});

test('a key that was used again is named for the work that it meant then', async () => {
  const agent = [commit('job', 'Wash up'), say('Done.'), commit('job', 'Dry up'), say('Done.')];
  const host = await rig({ script: { agent, verifier: verdict('pass') } });
  await host.say('Wash up');
  await host.advance(HOUR);
  await host.say('Dry up, and mind commitment:job');

  const where = { agent: 'default', conversation: 'main', plain: true };
  const texts = (await host.host.listMessages(where)).items.map(({ text }) => text);
  expect(texts.map((text) => /“.*”|commitment:job/.exec(text)?.[0])).toEqual([
    undefined,
    '“Wash up”',
    '“Wash up”',
    'commitment:job',
    '“Dry up”',
    '“Dry up”',
  ]);
});

test("an id of another agent's work is not looked up, and a call's arguments stay exact", async () => {
  const ids = { other: '', own: '' };
  const ask = () =>
    call('wait_on', { key: 'job', reason: 'human_input', question: `${ids.other}?` });
  const refunds = refunder().agent;
  const api = await served({
    script: { agent: once(WAIT) },
    agents: [
      { id: 'default' },
      { id: 'asker', model: scripted({ agent: (request) => once(ask())(request) }) },
      {
        ...refunds,
        model: scripted({ agent: (request) => once(call('refund', { order: ids.own }))(request) }),
      },
    ],
  });
  ids.other = (await api.commitment('waiting')).id;
  const { id } = await api.commitment('waiting', 'asker');
  expect((await api.host.getCommitment({ id, plain: true })).next).toContain(ids.other);

  ids.own = (await api.commitment('waiting', 'refunder')).id;
  const { conversation } = await api.commitment('waiting', 'refunder');
  const { items } = await api.host.listMessages({ agent: 'refunder', conversation, plain: true });
  expect(items.map(({ text }) => text).join()).toContain(`{"order":"${ids.own}"}`);
});

test('a digest is read without ids, codes or ISO dates, and what is quoted stays exact', async () => {
  const host = await rig({ agent: { ...asker('default'), digest: { conversation: 'digest' } } });
  await host.say('Order chairs', { card: CARD, commit: { key: 'job' } });
  await host.advance(DAY + HOUR);
  const where = { agent: 'default', conversation: 'digest', plain: true };
  const [{ text }] = (await host.host.listMessages(where)).items;
  expect(prose(text)).toMatch(
    /\n- “Order chairs”: waiting on an answer, opened (?!\d{4}-)[^\n]*\d{4}/,
  );

  const exact = [
    'Run send {"at":"2027-03-01T09:00:00Z","as":"wont_do"}.',
    'See logs/2027-03-01/in_progress.txt and 2027-13-45.',
    "Done.\n\nThe agent's answer:\nIt was in_progress on 2027-03-01.",
  ];
  expect(exact.map(prose)).toEqual(exact);
});
