import { expect, onTestFinished, test, vi } from 'vitest';
import { runTool } from '../../host/engine/effects/run-tool.ts';
import { systemClock } from '../../host/kernel/ports.ts';
import { openHost } from '../../src/library/create-host.ts';
import { folder, until } from '../api/served.ts';
import { call, card, commit, say, scripted, toolResults } from '../support/script.ts';
import { TOKEN, tracker } from './support.ts';

async function hosting(server, { script = {}, data = ':memory:', ports = {} } = {}) {
  const model = scripted(script);
  const agents = [{ id: 'default', mcp: { tracker: server } }];
  const { host, runtime } = await openHost({ data, model, agents }, ports);
  onTestFinished(() => host.close());

  const { implementations } = runtime.core.agent('default');
  const find = (name) => [...implementations.values()].find((tool) => tool.description === name);
  const { signal } = new AbortController();
  return {
    host,
    model,
    find,
    use: (name, args = {}, fields = {}) =>
      runTool(systemClock, { ...find(name), ...fields }, args, { signal }),
    ask: (text) => host.agent('default').ask({ id: text, conversation: 'main', from: 'ann', text }),
    warnings: async () => (await host.health()).warnings,
  };
}

const comment = (args) => (request) =>
  call(request.tools.find(({ description }) => description === 'issue.comment').name, args);

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('a hosted agent reads freely, writes only under a commitment, and is checked by a read', async () => {
  const server = tracker();
  const check = { tool: 'tracker_whoami', path: '/login', op: 'equals', value: 'bot' };
  const script = {
    agent: [
      call('tracker_whoami'),
      comment({ body: 'Too early' }),
      commit(),
      comment({ body: 7 }),
      comment({ body: 'On it' }),
      say('Done.'),
    ],
    writer: card({ id: 'a', text: 'It is signed in', check }),
  };
  const { ask, model } = await hosting({ ...server.stdio, readOnly: ['whoami'] }, { script });

  expect(await (await ask('Comment')).outcome).toMatchObject({ status: 'verified' });
  expect(server.read().comments).toEqual(['On it']);
  expect(toolResults(model.requests.agent.at(-1))).toMatchObject([
    { login: 'bot' },
    { error: { code: 'commitment_required' } },
    {},
    { error: { code: 'invalid_input', message: expect.stringContaining('body') } },
    { text: 'Noted.' },
  ]);
});

test("a server's read-only hint counts only where it is trusted", async () => {
  const { stdio } = tracker();
  const [wary, trusting] = await Promise.all([
    hosting({
      ...stdio,
      needsApproval: ['grow'],
      needsReview: ['whoami'],
      onObjection: 'approver',
    }),
    hosting({ ...stdio, trustHints: true, tools: ['list_issues', 'whoami'] }),
  ]);
  expect(wary.find('list_issues').effect).toBe('write');
  expect(wary.find('grow').needsApproval).toBe(true);
  expect(wary.find('whoami')).toMatchObject({ needsReview: true, onObjection: 'approver' });
  expect(wary.find('grow').needsReview).toBe(false);
  expect(trusting.find('list_issues').effect).toBe('read');
  expect(trusting.find('whoami').effect).toBe('write');
  expect(trusting.find('grow')).toBeUndefined();

  await wary.use('grow');
  await until(() => expect(wary.find('labels')).toBeDefined());
});

test('a server that dies during a write leaves it uncertain, and it is not made again', async () => {
  const server = tracker();
  const agent = [commit(), comment({ body: 'Once', trouble: 'die' }), say('Unsure.')];
  const { ask, host, use } = await hosting(server.stdio, { script: { agent } });
  await ask('Comment');
  await until(async () => {
    const { items } = await host.listCommitments({ agent: 'default' });
    expect(items).toMatchObject([{ waitingFor: 'uncertain_write' }]);
  });
  expect(await use('status')).toMatchObject({ status: 'succeeded' });
  expect(server.read().comments).toEqual(['Once']);
});

test('a call that hangs fails alone, a frozen server is replaced, and none outlives the host', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'the-key-of-the-host');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { use, host } = await hosting({ ...tracker().stdio, readOnly: ['status'] });
  const soon = { timeoutSeconds: 0.2 };
  const { pid, env } = (await use('status')).result;
  expect(env).toMatchObject({ TRACKER_TOKEN: TOKEN });
  expect(env).not.toHaveProperty('ANTHROPIC_API_KEY');

  expect(await use('issue.comment', { body: '', trouble: 'refuse' })).toMatchObject({
    status: 'failed',
    error: { message: 'The issue is locked.' },
  });
  expect(await use('status', { trouble: 'hang' }, soon)).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining('timed out') },
  });
  expect((await use('issue.comment', { body: '', trouble: 'hang' }, soon)).status).toBe('unknown');
  expect((await use('status')).result.pid).toBe(pid);

  expect((await use('status', { trouble: 'freeze' }, soon)).status).toBe('failed');
  const next = (await use('status')).result.pid;
  expect(next).not.toBe(pid);

  await host.close();
  await until(() => expect([pid, next].filter(isRunning)).toEqual([]));
});

test('a server that is down at the start stops nothing, keeps its tools, and is tried again', async () => {
  const [server, data] = [tracker(), folder()];
  await (await hosting(server.stdio, { data })).host.close();
  server.change({ isDown: true });

  const stopped = await hosting(server.stdio, { data, ports: { bus: null } });
  expect(stopped.find('whoami')).toBeDefined();
  expect(await stopped.warnings()).toEqual([]);
  await stopped.host.close();

  const { use, warnings } = await hosting(server.stdio, { data });
  expect(await warnings()).toEqual([
    { code: 'mcp_unreachable', message: expect.stringContaining('token [redacted] was refused') },
  ]);
  expect(await use('issue.comment', { body: 'Lost' })).toMatchObject({
    error: { code: 'not_run' },
  });
  server.change({ isDown: false });
  await until(async () => expect(await warnings()).toEqual([]));
});

test('if a server comes up without a tool that needs approval, all its writes need it', async () => {
  const server = tracker({ isDown: true });
  const settings = { ...server.stdio, readOnly: ['whoami'], needsApproval: ['issue.coment'] };
  const { find } = await hosting(settings);
  server.change({ isDown: false });

  await until(() => expect(find('issue.comment')).toBeDefined());
  expect(['issue.comment', 'whoami'].map((name) => find(name).needsApproval)).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['is not there', { command: 'no-such-mcp-server' }, /ENOENT/],
  [
    'never answers',
    { command: process.execPath, args: ['-e', 'process.stdin.resume()'], startSeconds: 0.2 },
    /timed out/,
  ],
])('a server that %s is named in health, and the agent still answers', async (_, server, cause) => {
  const { ask, warnings } = await hosting(server);
  expect((await warnings())[0].message).toMatch(cause);
  expect(await (await ask('Hello')).outcome).toMatchObject({ status: 'answered' });
});

test('over HTTP it sends its headers, and tells a write that was lost from one never sent', async () => {
  const server = tracker();
  const { http, port, ended } = await server.listen();
  expect((await (await hosting({ url: http.url })).warnings())[0].message).toMatch(/headers/);

  const { use } = await hosting(http);
  expect((await use('issue.comment', { body: 'Lost', trouble: 'die' })).status).toBe('unknown');
  await ended;
  expect(await use('issue.comment', { body: 'Never' })).toMatchObject({
    error: { code: 'not_run' },
  });

  await server.listen(port);
  expect((await use('issue.comment', { body: 'Back' })).status).toBe('succeeded');
  expect(server.read().comments).toEqual(['Lost', 'Back']);
});

test('a server that takes only the newest protocol is reached on either transport', async () => {
  const server = tracker({ isModernOnly: true });
  for (const options of [server.stdio, (await server.listen()).http])
    expect((await (await hosting(options)).use('whoami')).result).toMatchObject({ login: 'bot' });
});

test('a mistake in its settings is refused with the field and the fix', async () => {
  await expect(hosting({ ...tracker().stdio, needsApproval: ['coment'] })).rejects.toThrow(
    /mcp\.tracker\.needsApproval: the server has no tool "coment"\. It has: .*whoami/,
  );
  await expect(hosting({})).rejects.toThrow(/mcp\.tracker: needs a command to run or a url/);
  await expect(hosting({ command: 'x', readonly: [] })).rejects.toThrow(/readonly/);
});
