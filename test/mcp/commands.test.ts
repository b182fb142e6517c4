import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { useCommand } from '../cli/support.ts';
import { modelServer } from '../support/model-server.ts';
import { card, textOf, verdict } from '../support/script.ts';
import { DEFINITION, issue, tracker } from './support.ts';

const openSite = useCommand();

const ANSWERED = {
  id: 'answer',
  text: 'answer.txt holds 42',
  check: {
    tool: 'read_file',
    args: { path: 'answer.txt' },
    path: '/content',
    op: 'equals',
    value: '42',
  },
};

/** A project with no config, so the outside agent is made at first use. */
async function project(script = { writer: card(ANSWERED) }) {
  const [site, model] = [await openSite(), await modelServer(script)];
  const main = join(site.folder, '../dist/src/cli/main.js');
  const hosting = ['--nats', 'off', ...model.flags];
  const flags = ['--data', site.data, ...hosting];

  async function connect(transport) {
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(transport);
    onTestFinished(() => client.close());
    return client;
  }
  return {
    ...site,
    model,
    serve: () => site.serve(hosting, { PINHOLD_TOKEN: 'a-token-for-this-test' }),
    stdio: () =>
      connect(
        new StdioClientTransport({
          command: process.execPath,
          args: [main, 'mcp', ...flags],
          cwd: site.workspace,
          stderr: 'ignore',
        }),
      ),
    async http(server) {
      const [url] = await server.prints(/http:\/\/127\.0\.0\.1:\d+/);
      const requestInit = { headers: { authorization: 'Bearer a-token-for-this-test' } };
      return connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
    },
    /** With no event, its standard input is left open. */
    async gate(event?) {
      const child = spawn(process.execPath, [main, 'gate', ...flags], {
        cwd: site.workspace,
        env: {},
      });
      if (event) child.stdin.end(JSON.stringify(event));
      const printed = [text(child.stdout), text(child.stderr), once(child, 'close')];
      const [stdout, stderr, [code]] = await Promise.all(printed);
      return { code, stdout, stderr };
    },
  };
}

const commit = (client) =>
  client.callTool({ name: 'commit', arguments: { key: 'job', description: 'Write the answer' } });

test.each([
  ['stdio, with no other host', (site) => site.stdio()],
  ['HTTP', async (site) => site.http(await site.serve())],
])(
  'the official client over %s commits, cannot unpin, is held, and is released by a pass',
  async (_, connect) => {
    const site = await project();
    const client = await connect(site);
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(['pin', 'commit', 'submit_answer', 'read_pins']));
    expect(
      names.filter((name) => /resume|resolve_commitments|approve|verdict|spawn/.test(name)),
    ).toEqual([]);

    expect(await commit(client)).toMatchObject({ isError: false });
    const unpinned = await client.callTool({
      name: 'unpin',
      arguments: { key: ' Commitment:job' },
    });
    expect(unpinned.isError).toBe(true);
    expect(JSON.parse(unpinned.content[0].text).error.code).toBe('protected_pin');

    expect(await site.gate({ last_assistant_message: 'Done.' })).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('answer.txt'),
    });
    await writeFile(join(site.workspace, 'answer.txt'), '42');
    expect(await site.gate()).toEqual({ code: 0, stdout: '', stderr: 'Nothing is owed.\n' });

    const { items } = await site.json('commitments', '--data', site.data);
    expect(items).toMatchObject([{ agent: 'outside', status: 'completed' }]);
    expect(site.model.counts()).toEqual({ writer: 1 });
  },
);

test('mcp works beside a serve, carries on when it dies, and the gate then works alone', async () => {
  const site = await project({ verifier: [verdict('fail'), verdict('pass')] });
  const server = await site.serve();
  const client = await site.stdio();
  await commit(client);
  await server.kill();

  const { content } = await client.callTool({ name: 'read_pins' });
  expect(content[0].text).toContain('commitment:job');
  await client.close();

  expect((await site.gate({ last_assistant_message: 'It is 42.' })).code).toBe(2);
  expect(textOf(site.model.requests.verifier[0])).toContain('It is 42.');
  expect((await site.gate({})).code).toBe(0);
});

test("the gate reads the hook's session, and tells the person on stdout what is not verified", async () => {
  const site = await project();
  const client = await site.stdio();
  const { tools } = await client.listTools();
  const marked = (hint, value) =>
    tools.filter(({ annotations }) => annotations[hint] === value).map(({ name }) => name);
  expect(marked('destructiveHint', undefined)).toEqual([]);
  expect(marked('destructiveHint', false)).toEqual(
    expect.arrayContaining(['commit', 'end_attempt']),
  );
  expect(marked('readOnlyHint', true)).toEqual(expect.arrayContaining(['review_commitments']));

  const [a, b] = ['a', 'b'].map((id) => ({
    session_id: id,
    transcript_path: join(site.folder, id),
  }));
  await writeFile(a.transcript_path, JSON.stringify(await commit(client)));
  await writeFile(b.transcript_path, '{"text":"What time is it?"}');
  const told = async (event) => {
    const { code, stdout } = await site.gate(event);
    return { code, ...JSON.parse(stdout) };
  };
  const saying = (pattern) => ({ code: 0, systemMessage: expect.stringMatching(pattern) });

  expect(await told(b)).toEqual(saying(/Another session/));
  const busy = { ...a, background_tasks: [{ id: 't', type: 'shell', status: 'running' }] };
  expect(await told(busy)).toEqual(saying(/background/));

  const [{ id }] = (await site.json('commitments', '--data', site.data)).items;
  await client.close();
  await site.pinhold('commitments', 'cancel', id, '--data', site.data);
  expect(await told(a)).toEqual(saying(/NOT verified \(cancelled\)/));
});

test('a gate that cannot run exits with 1, and one with nothing to hold needs no model', async () => {
  const { pinhold } = await openSite();
  const [free, ...faults] = await Promise.all([
    pinhold('gate'),
    pinhold('gate', '--wait', 'soon'),
    pinhold('gate', '--wiat'),
    pinhold('gate', '--config', 'gone.yaml'),
  ]);
  expect(free.code).toBe(0);
  expect(faults.map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, expect.stringMatching(/^error: --wait/)],
    [1, expect.stringMatching(/^error: unknown option '--wiat'/)],
    [1, expect.stringMatching(/^error: --config/)],
  ]);
});

test('a source is saved, previewed and enabled from the command line, with no host running', async () => {
  const { stdio } = tracker({ issues: [issue(1)] });
  const mcp = { tracker: { ...stdio, readOnly: ['whoami', 'list_issues'] } };
  const { pinhold, json } = await openSite({
    'pinhold.yaml': stringify({ agents: [{ id: 'default', mcp }] }),
    'issues.yaml': Buffer.from(
      `\uFEFF${stringify(DEFINITION).replaceAll('\n', '\r\n')}`,
      'utf16le',
    ),
    'bad.yaml': stringify({ ...DEFINITION, tennant: 'example' }),
  });
  expect(await pinhold('sources', 'save', 'issues', 'bad.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/bad\.yaml:\d+: tennant: .*tenant/),
  });
  await pinhold('sources', 'save', 'issues', 'issues.yaml');
  expect(await pinhold('sources', 'preview', 'issues')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/1 +new +Ann-T +Fix fault 1\nCoverage: complete/),
  });
  expect(await json('sources', 'enable', 'issues')).toMatchObject({ code: 0, state: 'enabled' });
});
