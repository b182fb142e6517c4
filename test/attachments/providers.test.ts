/** What each provider is sent, through its own SDK, at a server that holds it to its rules. */

import { expect, test } from 'vitest';
import { z } from 'zod';
import { callModel } from '../../host/adapters/models/port.ts';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { createHost, defineTool, withAttachments } from '../../src/index.ts';
import { closing } from '../connectors/support.ts';
import { chat, rawModel } from '../models/raw-server.ts';
import { KEY, requestWith, user } from '../models/support.ts';
import { modelServer } from '../support/model-server.ts';
import { call, calls, say } from '../support/script.ts';
import { base64, gif, hashOf, MB, pdf, png } from './files.ts';

/** The name of each field whose value is that file, bare or as a data URL. */
function fieldsWith(body, file) {
  const fields = [];
  JSON.stringify(body, (field, value) => {
    if ([base64(file), `data:${file.mediaType};base64,${base64(file)}`].includes(value))
      fields.push(field);
    return value;
  });
  return fields;
}

test.each([
  ['anthropic:claude-sonnet-5-5', {}, 'data', 'data', true],
  ['openai:gpt-5.5', { api: 'responses' }, 'image_url', 'file_data', true],
  ['openai:gpt-5.5', { api: 'chat' }, 'url', 'file_data', false],
  ['google:gemini-3.8-flash', {}, 'data', 'data', true],
  ['google:gemini-2.5-flash', {}, 'data', 'data', false],
  ['openai-compatible:m', {}, 'url', 'file_data', false],
])('%s %j gets files from people and tools', async (name, settings, image, document, isNative) => {
  const files = [png(), pdf(), png('snap.png'), pdf('scan.pdf')];
  const server = await modelServer({
    agent: [calls(call('snap'), call('unpin', { key: 'a' })), say('Seen.')],
  });
  const run = () => withAttachments({ ok: true }, files.slice(2));
  const snap = defineTool({
    name: 'snap',
    description: '',
    effect: 'read',
    input: z.object({}),
    run,
  });
  const model = { name, url: server.url, apiKey: KEY, ...settings };
  const agents = [{ id: 'default', tools: [snap] }];
  const host = await closing(createHost({ data: ':memory:', model, agents }));
  const ask = async (id, attachments) => {
    const question = { id, conversation: 'main', from: 'ann', text: 'Look', attachments };
    return (await host.agent('default').ask(question)).reply;
  };

  expect([await ask('a', files.slice(0, 2)), await ask('b', [])]).toEqual(['Seen.', 'Seen.']);
  const { body, carried } = server.log[2];
  expect(files.flatMap((file) => fieldsWith(body, file))).toEqual([
    image,
    document,
    image,
    document,
  ]);
  expect(JSON.stringify(body).includes('Attached to the tool results above')).toBe(!isNative);
  if (name.startsWith('anthropic')) expect(carried).toHaveLength(2);
});

const sent = (file) => ({ ...file, hash: hashOf(file), data: base64(file) });
const looking = (model, ...files) =>
  callModel(model, requestWith({ messages: [user('Look', { attachments: files.map(sent) })] }), {
    signal: new AbortController().signal,
    onText() {},
    callId: 'c',
  });

test.each([
  ['anthropic:claude-sonnet-5-5', png('large.png', 4 * MB)],
  ['google:gemini-3.8-flash', gif()],
])('%s is told of a file that its rules forbid, and is not sent it', async (spec, file) => {
  const server = await modelServer();
  const { reply } = await looking(
    providerModel({ spec, url: server.url, apiKey: KEY }),
    file,
    png(),
  );

  expect(reply.leftOut).toEqual([hashOf(file)]);
  expect(server.log.map(({ body }) => [file, png()].map((one) => fieldsWith(body, one)))).toEqual([
    [[], ['data']],
  ]);
  expect(JSON.stringify(server.log[0].body)).toContain('You cannot see these attachments');
});

test.each([
  [400, 'Invalid content type. image_url is only supported by certain models.'],
  [400, 'messages[1].content must be a string'],
  [404, 'No endpoints found that support image input'],
  [
    500,
    'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj',
  ],
])('a server that answers %i "%s" is asked again in words', async (status, message) => {
  const { model, requests } = await rawModel('openai-compatible:m', [
    { status, json: { error: { message } } },
    chat({ content: 'I cannot see it.' }),
  ]);

  expect((await looking(model, png())).reply.leftOut).toEqual([hashOf(png())]);
  expect(requests[1].body.messages.at(-1).content).toMatch(/^Look\n<host>\nYou cannot see/);
});

test('Ollama gets images beside the text, and is offered no PDF', async () => {
  const { model, requests } = await rawModel('ollama:m', [
    { lines: [{ message: { content: 'Seen.' }, done: true }] },
  ]);
  await looking(model, png());

  expect(requests[0].body.messages.at(-1)).toEqual({
    role: 'user',
    content: 'Look',
    images: [base64(png())],
  });
  expect(model.mediaTypes).not.toContain('application/pdf');
});
