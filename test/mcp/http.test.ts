import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { runnerOperations } from '../../host/operations/features/runners.ts';
import { sourceOperations } from '../../host/operations/features/sources.ts';
import { clientFrom, documentOf } from '../api/described.ts';
import { refusal, served, until } from '../api/served.ts';
import { textOf, verdict } from '../support/script.ts';
import { DEFINITION, issue, tracker } from './support.ts';

async function connected({ api }, token, { query = '', mode = 'legacy' } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${api.url}/mcp${query}`), { requestInit }),
  );
  onTestFinished(() => client.close());
  return async (name, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return { isError, text: content[0].text };
  };
}

test.each(['legacy', 'auto'])(
  'a %s client with no stop hook submits text, and is held and released by end_attempt',
  async (mode) => {
    const api = await served({ script: { verifier: [verdict('fail'), verdict('pass')] } });
    const use = await connected(api, api.token, { mode });
    await use('commit', { key: 'poem', description: 'Write a poem' });
    await use('submit_answer', { key: 'poem', text: 'Roses are red' });

    expect(JSON.parse((await use('end_attempt', { text: 'There.' })).text)).toEqual({
      held: true,
      text: expect.stringMatching(/a was seen to fail.*a holds/s),
    });
    expect(textOf(api.model.requests.verifier[0])).toMatch(/<agent_reply>\nRoses are red/);
    expect((await use('read_pins')).text).toContain('a holds');
    expect(JSON.parse((await use('end_attempt')).text).held).toBe(false);

    expect(await use('end_attempt', { text: 7 })).toMatchObject({ isError: true });
    expect((await use('cancelCommitment')).text).toContain('unknown_tool');
    expect(api.model.counts()).toEqual({ writer: 1, verifier: 2 });
  },
);

test('a token reaches only the outside agent that it is for, under its own name', async () => {
  const agents = [{ id: 'default' }, { id: 'one', outside: {} }, { id: 'two', outside: {} }];
  const api = await served({ agents });
  const own = await api.named({ name: 'coder', agent: 'two' });
  const use = await connected(api, own.token, { query: '?conversation=mine' });
  await use('commit', { key: 'job', description: 'Do the job' });
  expect((await api.host.listCommitments({ agent: 'two' })).items).toMatchObject([
    { conversation: 'mine', requester: 'coder' },
  ]);

  const reader = await api.named({ name: 'reader', readOnly: true });
  expect(await api.as('wrong').post('/mcp', {})).toMatchObject(refusal(401, 'unauthorized'));
  expect(await reader.post('/mcp', {})).toMatchObject(refusal(403, 'forbidden'));
  expect(await own.post('/mcp?agent=one', {})).toMatchObject(refusal(403, 'forbidden'));
  expect((await api.post('/mcp?agent=default', {})).body.error.message).toMatch(/runs in the host/);
  expect(await api.post('/mcp', '{')).toMatchObject(refusal(400, 'invalid_input'));
  expect((await api.get('/mcp')).status).toBe(405);
});

test("an outside agent's token can decide nothing, and read nothing, through the API", async () => {
  const api = await served({ agents: [{ id: 'default', outside: {} }] });
  const own = await api.named({ name: 'coder', agent: 'default' });
  const use = await connected(api, own.token);
  await use('commit', { key: 'job', description: 'Do the job' });
  const { paths } = await documentOf(api);
  const { '/ready': _needsNoToken, ...guarded } = paths;

  for (const [path, methods] of Object.entries(guarded)) {
    for (const method of Object.keys(methods)) {
      const ask = own[method](path.replace(/\{\w+\}/g, 'default'));
      expect(await ask, `${method} ${path}`).toMatchObject(refusal(403, 'forbidden', /\/mcp/));
    }
  }
  const watcher = await api.named({ name: 'watcher', agent: 'default', readOnly: true });
  expect((await watcher.get('/api/agents/default/commitments')).body.items).toHaveLength(1);
});

test("a client can neither read the pins of another's conversation nor end its attempt", async () => {
  const api = await served({ agents: [{ id: 'default', outside: {} }] });
  const as = async (name) => connected(api, (await api.named({ name, agent: 'default' })).token);
  const [first, second] = [await as('first'), await as('second')];
  await first('commit', { key: 'job', description: 'Do the job' });

  for (const name of ['read_pins', 'end_attempt'])
    expect(await second(name)).toEqual({ isError: true, text: expect.stringMatching(/forbidden/) });
  expect(api.model.requests.verifier).toEqual([]);
  expect((await first('read_pins')).text).toContain('commitment:job');
});

test('every operation for an outside agent answers as the document says', async () => {
  const api = await served({ agents: [{ id: 'default', outside: {} }] });
  const { invoke, called } = clientFrom(await documentOf(api), api);
  const place = { agent: 'default', conversation: 'main' };
  const args = { key: 'job', description: 'Do the job' };

  await invoke('listOutsideTools', { agent: 'default' });
  await invoke('callOutsideTool', { ...place, from: 'ann', name: 'commit', args });
  await invoke('getOutsideRegister', place);
  expect(await invoke('settleOutside', place)).toMatchObject({ held: false });
  expect([...called]).toEqual(Object.keys(runnerOperations));
});

test('every source operation answers as the document says, on a real server', async () => {
  const server = tracker({ issues: [1, 2, 3].map((number) => issue(number)) });
  const mcp = { tracker: { ...server.stdio, readOnly: ['whoami', 'list_issues'] } };
  const api = await served({ agents: [{ id: 'default', mcp }] });
  const { invoke, called } = clientFrom(await documentOf(api), api);
  const place = { agent: 'default', source: 'issues' };
  const decision = { ...place, reason: 'For the test' };

  await invoke('saveSource', { ...place, definition: DEFINITION });
  expect((await invoke('previewSource', place)).items).toHaveLength(3);
  const own = await api.named({ name: 'app', agent: 'default' });
  expect((await own.post('/api/agents/default/sources/issues/enable', decision)).status).toBe(403);

  await invoke('enableSource', decision);
  await until(async () => {
    const { items } = await invoke('listAssignments', place);
    expect(items.map(({ state }) => state)).toEqual(['completed', 'completed', 'completed']);
  });
  for (const name of ['scanSource', 'getSource']) await invoke(name, place);
  await invoke('listSources', { agent: 'default' });
  await invoke('searchSources', {});
  await invoke('listSourceWork', place);
  await invoke('disableSource', decision);
  const { items } = await invoke('listEvents', { limit: 500 });
  expect(items.at(-1)).toMatchObject({ type: 'source', state: 'disabled', conversation: 'main' });

  await invoke('removeSource', decision);
  expect([...called]).toEqual(expect.arrayContaining(Object.keys(sourceOperations)));
});
