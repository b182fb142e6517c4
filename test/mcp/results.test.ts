import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { decideCheck } from '../../actors/pins/checks.ts';
import { mcpServersSchema } from '../../host/adapters/mcp/options.ts';
import { openServers } from '../../host/adapters/mcp/servers.ts';
import type { McpServer } from '../../host/adapters/mcp/tool-name.ts';
import { readTool, runTool } from '../../host/engine/effects/run-tool.ts';
import { systemClock } from '../../host/kernel/ports.ts';

const ODD = fileURLToPath(new URL('odd.mjs', import.meta.url));
const ID = '1234567890123456789';

const text = (text) => ({ type: 'text', text });
/** Raw JSON, with the id as a bare number wherever `#` stands. */
const result = (fields) => ({
  raw: `"result":${JSON.stringify(fields).replaceAll('"#"', ID)}`,
});

describe.each(['stdio', 'json', 'sse'])('over %s', (mode) => {
  let server: McpServer;
  let child: ChildProcess | false;

  beforeAll(async () => {
    child = mode !== 'stdio' && spawn(process.execPath, [ODD, mode]);
    const odd = child
      ? { url: `http://127.0.0.1:${Number(String(await once(child.stdout, 'data')))}` }
      : { command: process.execPath, args: [ODD] };
    [server] = await openServers(mcpServersSchema.parse({ odd }), { agent: 'a', onChange() {} });
  });
  afterAll(async () => {
    await server.close();
    if (child) child.kill();
  });

  function use(name, args, how = runTool) {
    const tool = server.tools.find((one) => one.name === `odd_${name}`);
    return how(systemClock, tool, args, { signal: new AbortController().signal });
  }

  test('an odd tool hides no other, and is still checked against its own schema', async () => {
    expect(server.tools.map(({ name }) => name.slice(4)).join(' ')).toBe(
      'answer bare echo either loose missing slow',
    );
    for (const name of ['bare', 'missing', 'either', 'loose'])
      expect(await use(name, { b: 'x' })).toMatchObject({ status: 'succeeded' });
    for (const name of ['either', 'loose'])
      expect(await use(name, { b: 1 })).toMatchObject({ error: { code: 'invalid_input' } });
  });

  test('a tool that runs only as a task is waited for', async () => {
    expect((await use('slow', {})).result.text).toMatch(/tasks\/result.*task-1/);
  });

  const image = { type: 'image', mimeType: 'image/png', data: btoa('\x89PNG\r\n') };
  const blob = { uri: 'a://b', mimeType: 'text/plain', blob: btoa('Hi') };

  test.each([
    [
      'long numbers in text',
      { content: [text(`{"id":${ID},"n":7,"x":0.1,"pi":3.14159265358979323846,"s":"\\" ${ID}"}`)] },
      { id: ID, n: 7, x: 0.1, pi: '3.14159265358979323846', s: `" ${ID}` },
    ],
    ['a long number in data', { content: [], structuredContent: { ids: ['#'] } }, { ids: [ID] }],
    [
      'text beside data',
      { content: [text('Only page 1.')], structuredContent: { n: 1 } },
      { text: 'Only page 1.', n: 1 },
    ],
    [
      'text beside data that has a text',
      { content: [text('Only page 1.')], structuredContent: { text: 'Own' } },
      { _text: 'Only page 1.', text: 'Own' },
    ],
    [
      'text that repeats the data',
      { content: [text(`{ "id": ${ID} }`)], structuredContent: { id: '#' } },
      { id: ID },
    ],
    ['data that is null', { content: [text('Hi')], structuredContent: null }, { text: 'Hi' }],
    [
      'an image that the data repeats',
      { content: [image], structuredContent: { image } },
      { text: '[attachment: image/png]', image: { ...image, data: '[left out]' } },
    ],
    [
      'links, resources and unknown kinds',
      {
        content: [
          { type: 'resource_link', uri: 'a://a', name: 'Plan', description: 'For May' },
          { type: 'resource', resource: blob },
          { type: 'chart', bars: 2 },
        ],
      },
      {
        text: '[link a://a | Plan | For May]\n[resource a://b | text/plain]\nHi\n{"type":"chart","bars":2}',
      },
    ],
  ])('a model reads %s', async (_, given, shown) => {
    const { uploads = [], ...outcome } = await use('answer', result(given));
    expect(uploads.map(({ data }) => data)).toEqual(
      given.content?.includes(image) ? [image.data] : [],
    );
    expect(outcome).toEqual({
      status: 'succeeded',
      result: shown,
      cut: false,
    });
  });

  test('an error keeps its text and its data', async () => {
    const failure = { isError: true, content: [text('Locked.')], structuredContent: { by: '#' } };
    expect((await use('answer', result(failure))).error.message).toBe(`Locked.\n{"by":"${ID}"}`);

    const message = 'Wrong. '.repeat(100);
    const raw = `"error":{"code":-32602,"message":"${message}","data":{"id":${ID}}}`;
    expect((await use('answer', { raw })).error.message).toContain(`${message}\n{"id":"${ID}"}`);
  });

  test('a long number goes back whole, and one that was rounded does not go', async () => {
    const { result } = await use('echo', { ids: [ID, 7], label: ID });
    expect(result.text).toContain(`{"ids":[${ID},7],"label":"${ID}"}`);
    expect((await use('echo', { ids: [Number(ID)] })).error.message).toContain('as a string');
  });

  test.each([
    ['', 'equals', { id: Number(ID) }, true],
    ['/text', 'absent', undefined, true],
    ['/id', 'at_least', 1e18, true],
    ['/id', 'at_most', 1e18, false],
    ['/id', 'equals', ID, true],
    ['/id', 'equals', '1234567890123456788', false],
  ])('the check "%s" %s %j is decided on the data alone', async (path, op, value, passed) => {
    const given = result({ content: [text('Found.')], structuredContent: { id: '#' } });
    const read = await use('answer', given, readTool);
    expect(
      decideCheck({ tool: 'odd_answer', args: {}, path, op, value }, read.result),
    ).toMatchObject({ passed });
  });
});
