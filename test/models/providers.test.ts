import { describe, expect, onTestFinished, test } from 'vitest';
import { defaultModelSpec, providerModel } from '../../host/adapters/models/providers.ts';
import { createHost } from '../../src/index.ts';
import { httpError, modelServer } from '../support/model-server.ts';
import { commit, say, textOf, verdict } from '../support/script.ts';
import { caller, PROVIDERS } from './support.ts';

async function requestMadeBy({ path = '', ...options }) {
  const server = await modelServer();
  await caller(providerModel({ env: {}, ...options, url: server.url + path })).ask();
  return server.log[0];
}

test.each([
  [{ spec: 'gpt-5' }, /^--model: "gpt-5" is not PROVIDER:NAME.*anthropic, openai/],
  [{ spec: 'qwen3:8b' }, /^--model: /],
  [{ spec: 'constructor:x' }, /^--model: /],
  [{ spec: 'openai:' }, /^--model: /],
  [{ spec: 'openai-compatible:x' }, /^--model-url: is needed/],
  [{ spec: 'openai:x', url: 'localhost:11434/v1' }, /^--model-url: must begin with http/],
  [{ spec: 'openai:x', url: 'http://me:hush@localhost/v1' }, /^--model-url: (?!.*hush)/],
  [{ spec: 'anthropic:x' }, /^ANTHROPIC_API_KEY: is not set/],
  [{ spec: 'openai:x', env: { OPENAI_API_KEY: ' ' } }, /^OPENAI_API_KEY: is not set/],
  [{ spec: 'openai:x', env: { OPENAI_API_KEY: 'a\nb' } }, /^OPENAI_API_KEY: holds a character/],
])('%j is refused at once, with the fix', (options, message) => {
  expect(() => providerModel({ env: {}, ...options })).toThrow(
    expect.objectContaining({ code: 'bad_config', message: expect.stringMatching(message) }),
  );
});

test.each([
  ['anthropic', 'ANTHROPIC_API_KEY', { 'x-api-key': 'key' }],
  ['openai', 'OPENAI_API_KEY', { authorization: 'Bearer key' }],
  ['openai-compatible', 'OPENAI_COMPATIBLE_API_KEY', { authorization: 'Bearer key' }],
])('%s takes its key from %s', async (provider, variable, headers) => {
  const env = { [variable]: 'key\r\n' };
  expect(await requestMadeBy({ spec: `${provider}:x`, env })).toMatchObject({ headers });
});

test("a compatible server needs no key, gets no other provider's, and is asked for usage", async () => {
  const env = { OPENAI_API_KEY: 'not yours' };
  const { headers, body } = await requestMadeBy({ spec: 'OpenAI-Compatible:qwen3:8B', env });

  expect(headers.authorization).toBeUndefined();
  expect(body).toMatchObject({ model: 'qwen3:8B', stream_options: { include_usage: true } });
});

test('a connection to a local server is not kept, since llama-server drops it', async () => {
  const { headers } = await requestMadeBy({ spec: 'openai-compatible:x' });
  expect(headers.connection).toBe('close');
});

test.each(['/', '/chat/completions'])('an address may end in %s', async (path) => {
  expect(await requestMadeBy({ spec: 'openai:x', path })).toMatchObject({ answered: true });
});

test('the default model is that of the provider whose key is set', () => {
  expect(defaultModelSpec({ ANTHROPIC_API_KEY: 'a', OPENAI_API_KEY: 'b' })).toMatch(/^anthropic:./);
  expect(defaultModelSpec({ ANTHROPIC_API_KEY: '', OPENAI_API_KEY: 'b' })).toMatch(/^openai:./);
  expect(defaultModelSpec({ OPENAI_COMPATIBLE_API_KEY: 'c' })).toBeUndefined();
});

describe.each(PROVIDERS)('on %s', (provider) => {
  test('a commitment outlasts a rate limit, is failed, nudged and verified', async () => {
    const server = await modelServer({
      agent: [
        httpError(429, undefined, { 'retry-after-ms': '1' }),
        commit(),
        say('Done.'),
        say('Now it is.'),
      ],
      verifier: [verdict('fail'), verdict('pass')],
    });
    const host = await createHost({
      data: ':memory:',
      model: providerModel({ spec: `${provider}:scripted`, url: server.url, env: {} }),
      agents: [{ id: 'default', nudge: { firstDelaySeconds: 0 } }],
    });
    onTestFinished(() => host.close());

    const question = { id: 'm1', conversation: 'main', from: 'ann', text: 'Do the job' };
    const asked = await host.agent('default').ask(question);

    expect(await asked.outcome).toMatchObject({ status: 'verified' });
    expect(server.counts()).toEqual({ agent: 4, writer: 1, verifier: 2 });
    expect(textOf(server.requests.agent[3])).toContain('a was seen to fail');
  });
});
