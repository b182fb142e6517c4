import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { MockLanguageModelV3 } from 'ai/test';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import { hold, modelServer } from '../support/model-server.ts';
import { call, calls, say } from '../support/script.ts';
import { caller, connect, historyAfter, PROVIDERS, user } from './support.ts';

describe.each(PROVIDERS)('%s', (provider) => {
  describe.each([
    ['streamed', 'agent'],
    ['whole', 'verifier'],
  ])('a %s reply', (_, role) => {
    test('brings its text, calls and usage', async () => {
      const usage = { inputTokens: 900, outputTokens: 40, cachedTokens: 700 };
      const reply = { ...calls(call('look', { at: 'é' }), call('look', '')), text: 'On it', usage };
      const { ask, server, streamed } = await connect(provider, reply);

      expect(await ask({ role })).toMatchObject({
        text: 'On it',
        toolCalls: [
          { id: expect.stringMatching(/^call/), name: 'look', args: { at: 'é' } },
          { name: 'look', args: {} },
        ],
        finish: 'stop',
        usage,
      });
      expect(streamed).toEqual(role === 'agent' ? ['On ', 'it'] : []);
      expect(server.log).toMatchObject([
        { system: 'Be brief.', messages: [user('Hello')], tools: [{ name: 'look' }] },
      ]);
      expect(Boolean(server.log[0].body.stream)).toBe(role === 'agent');
    });

    test('says when it was cut off at the limit', async () => {
      const { ask } = await connect(provider, { text: 'And th', finish: 'length' });
      expect(await ask({ role })).toMatchObject({ text: 'And th', finish: 'length' });
    });

    test('is refused when a content filter stops it, whatever came first', async () => {
      for (const before of [{}, { ...call('look'), text: 'Sure, here' }]) {
        const { ask } = await connect(provider, { ...before, finish: 'content_filter' });
        await expect(ask({ role })).rejects.toMatchObject({ kind: 'refused' });
      }
    });
  });

  test('malformed and unknown calls are passed on, and can be shown to the model again', async () => {
    const made = calls(call('look', '{"at": '), call('look', '[1]'), call('no.such tool'));
    const { ask, server } = await connect(provider, [made, say('Sorry.')]);

    const reply = await ask();
    expect(reply.toolCalls).toMatchObject([
      { args: '{"at": ' },
      { args: '[1]' },
      { name: 'no.such tool', args: {} },
    ]);
    expect(await ask({ messages: historyAfter(reply) })).toMatchObject({ text: 'Sorry.' });
    expect(server.log[1].messages[1].toolCalls[0].args).toEqual({ malformed_arguments: '{"at": ' });
  });

  test('a history with blank messages, and a request with no tools, are accepted', async () => {
    const { ask } = await connect(provider, say('Fine.'));
    const messages = [user(' '), { role: 'assistant', text: '\n', toolCalls: [] }, user('Well?')];
    expect(await ask({ system: '', messages, tools: [] })).toMatchObject({ text: 'Fine.' });
  });

  test('plain JSON in answer to a streaming request is used, with no second request', async () => {
    const reply = { ...call('look', { at: 1 }), text: 'Whole' };
    const { ask, server, streamed } = await connect(provider, reply, { streams: false });

    expect(await ask()).toMatchObject({ text: 'Whole', toolCalls: [{ args: { at: 1 } }] });
    expect(streamed).toEqual(['Whole']);
    expect(server.log).toHaveLength(1);
  });

  test('an aborted call ends with the reason for aborting', async () => {
    const held = hold(say('Late'));
    const { ask } = await connect(provider, held);
    const stop = new AbortController();

    const asked = ask({}, stop.signal);
    await held.reached;
    stop.abort(new Error('enough'));
    await expect(asked).rejects.toMatchObject({ name: 'Error', message: 'enough' });
  });

  test('nothing is printed, whatever the provider makes of the request', async () => {
    const spies = [
      ...['log', 'info', 'warn', 'error'].map((method) => vi.spyOn(console, method)),
      vi.spyOn(process, 'emitWarning'),
    ];
    onTestFinished(() => vi.restoreAllMocks());
    const { ask } = await connect(provider, [say('Hi'), { text: 'Hi', breaks: 'end' }]);

    await ask({ maxOutputTokens: 10_000_000 });
    await expect(ask()).rejects.toThrow();
    expect(spies.flatMap((spy) => spy.mock.calls)).toEqual([]);
  });
});

describe.each(['agent', 'verifier'])("the %s's reasoning", (role) => {
  const thoughtful = { ...call('look'), reasoning: { text: 'Let me see', signature: 'signed' } };

  test('goes back to Anthropic with its signature, and is never shown', async () => {
    const { ask, server, streamed } = await connect('anthropic', thoughtful);
    const reply = await ask({ role });
    await ask({ role, messages: historyAfter(reply) });

    expect([reply.text, streamed]).toEqual(['', []]);
    expect(server.log[1].body.messages[1].content).toMatchObject([
      { type: 'thinking', thinking: 'Let me see', signature: 'signed' },
      { type: 'tool_use' },
    ]);
  });

  test('goes back to a compatible server with its signature', async () => {
    const { ask, server } = await connect('openai-compatible', thoughtful);
    await ask({ role, messages: historyAfter(await ask({ role })) });

    expect(server.log[1].body.messages[2]).toMatchObject({
      reasoning_content: 'Let me see',
      tool_calls: [{ extra_content: { google: { thought_signature: 'signed' } } }],
    });
  });

  test('is not handed to another model', async () => {
    const { ask, server } = await connect('anthropic', thoughtful);
    const other = caller(providerModel({ spec: 'anthropic:other', url: server.url, env: {} }));
    await other.ask({ role, messages: historyAfter(await ask({ role })) });

    expect(server.log[1].body.messages[1].content).toMatchObject([{ type: 'tool_use' }]);
  });
});

test("Anthropic's cache ends after the system prompt, the last request and the last message", async () => {
  const { ask, server } = await connect('anthropic', call('look'));
  const reply = await ask();
  await ask({
    messages: [...historyAfter(reply), user('<host>Your register</host>', { volatile: true })],
  });

  const marked = ({ body }) =>
    [...body.system, ...body.messages.flatMap(({ content }) => content)]
      .filter((block) => block.cache_control)
      .map((block) => block.text ?? block.tool_use_id);
  expect(server.log.map(marked)).toEqual([
    ['Be brief.', 'Hello'],
    ['Be brief.', 'Hello', reply.toolCalls[0].id],
  ]);
});

describe("an embedder's own model object", () => {
  test('on a server that cannot stream is asked to stream only once', async () => {
    const server = await modelServer({ agent: say('Whole') }, { streams: false });
    const model = createOpenAICompatible({ name: 'own', baseURL: server.url })('scripted');
    const { ask } = caller(modelFunction('model', model));

    expect([await ask(), await ask()]).toMatchObject([{ text: 'Whole' }, { text: 'Whole' }]);
    expect(server.log.map(({ body }) => Boolean(body.stream))).toEqual([true, false, false]);
  });

  test('need not implement streaming', async () => {
    const model = new MockLanguageModelV3({
      doGenerate: {
        content: [{ type: 'text', text: 'Mocked' }],
        finishReason: { unified: 'stop' },
        usage: { inputTokens: { total: 3 }, outputTokens: {} },
      },
    });
    expect(await caller(modelFunction('model', model)).ask()).toMatchObject({
      text: 'Mocked',
      usage: { inputTokens: 3, outputTokens: 0 },
    });
  });

  test("may be of the SDK's previous version", async () => {
    const model = {
      specificationVersion: 'v2',
      doGenerate: async () => ({
        content: [{ type: 'text', text: 'Older' }],
        finishReason: 'length',
        usage: { inputTokens: 5, outputTokens: 2, cachedInputTokens: 4 },
      }),
    };
    expect(await caller(modelFunction('model', model)).ask({ role: 'writer' })).toEqual({
      text: 'Older',
      toolCalls: [],
      finish: 'length',
      usage: { inputTokens: 5, outputTokens: 2, cachedTokens: 4, cacheWriteTokens: 0 },
    });
  });
});
