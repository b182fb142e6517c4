import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import { modelFor } from '../../src/config/models.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { createHost } from '../../src/index.ts';
import { commit, say, scripted } from '../support/script.ts';
import { chat, rawModel, rawServer } from './raw-server.ts';
import { caller, historyAfter } from './support.ts';

const DOWN = { status: 500, json: {} };

async function requestOf(spec, options) {
  const { ask, requests } = await rawModel(spec, [DOWN], options);
  await expect(ask()).rejects.toMatchObject({ kind: 'outage' });
  return requests[0];
}

test.each([
  ['anthropic:claude-sonnet-5-5', {}, { output_config: { effort: 'low' } }],
  ['openai:gpt-5.5', {}, { reasoning_effort: 'low' }],
  ['openai:gpt-5.5', { api: 'responses' }, { reasoning: { effort: 'low' } }],
  [
    'google:gemini-3.8-flash',
    {},
    { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } },
  ],
  [
    'google:gemini-2.5-pro',
    {},
    { generationConfig: { thinkingConfig: { thinkingBudget: 1_024 } } },
  ],
  ['openai-compatible:m', {}, { reasoning_effort: 'low' }],
  ['ollama:m', {}, { think: 'low', options: { num_ctx: 32_768 } }],
])('%s with %j is told the reasoning effort in its own words', async (spec, options, body) => {
  expect(await requestOf(spec, { reasoningEffort: 'low', ...options })).toMatchObject({ body });
});

test('OpenAI at another address keeps Chat Completions, and Responses stores nothing', async () => {
  expect(await requestOf('openai:gpt-5.5')).toMatchObject({ path: '/v1/chat/completions' });
  expect(await requestOf('openai:gpt-5.5', { api: 'responses' })).toMatchObject({
    path: '/v1/responses',
    body: { store: false, include: ['reasoning.encrypted_content'], tools: [{ strict: false }] },
  });
});

describe("Anthropic's thinking", () => {
  const binding = { block_binding: { prefix_mismatch_behavior: 'drop_block' } };

  test.each([
    ['claude-sonnet-5-5', undefined, binding],
    ['claude-sonnet-5-5', { type: 'adaptive' }, { type: 'adaptive', ...binding }],
    ['claude-sonnet-5-5', { type: 'between_tools' }, { type: 'between_tools' }],
    ['claude-sonnet-4-5', undefined, undefined],
  ])('on %s with %j is asked for as %j', async (name, thinking, sent) => {
    const providerOptions = thinking && { anthropic: { thinking } };
    expect((await requestOf(`anthropic:${name}`, { providerOptions })).body.thinking).toEqual(sent);
  });

  test('goes back in its place, and a block that was dropped is told of', async () => {
    const thought = (signature) => ({ type: 'thinking', thinking: '', signature });
    const use = (id) => ({ type: 'tool_use', id, name: 'look', input: {} });
    const content = [
      thought('a'),
      { type: 'text', text: 'Two' },
      use('t1'),
      thought('b'),
      use('t2'),
    ];
    const json = {
      type: 'message',
      content,
      stop_reason: 'tool_use',
      usage: { input_tokens: 9, output_tokens: 9 },
      input_transformations: [{ type: 'thinking_dropped', path: 'messages.1', reason: 'mismatch' }],
    };
    const { ask, requests } = await rawModel('anthropic:claude-sonnet-5-5', [{ json }]);
    const reply = await ask({ role: 'helper' });
    await ask({ role: 'helper', messages: historyAfter(reply) });

    expect(reply.warnings).toMatchObject([{ code: 'reasoning_dropped' }]);
    expect(requests[1].body.messages[1].content).toEqual(content);
  });
});

test.each(['host', 'worker'])(
  "a config gives each role's model its settings, in a %s",
  async (purpose) => {
    const { url, requests } = await rawServer([chat({ content: 'Hi' })]);
    const folder = await mkdtemp(join(tmpdir(), 'pinhold-models-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const config = join(folder, 'pinhold.yaml');
    await writeFile(
      config,
      `model:
  name: openai-compatible:small
  url: ${url}
  temperature: 0.7
  contextTokens: 8192
  providerOptions: { openai-compatible: { top_k: 20 } }
models:
  writer: openai-compatible:large
  verifier: { temperature: 0, reasoningEffort: High }
`,
    );
    const setup = await loadSetup({ config }, purpose);

    const roles = ['agent', 'writer', 'verifier', 'second_verifier'];
    const models = roles.map((role) => modelFor(setup, undefined, role, () => {}));
    for (const model of models) await caller(model).ask();

    expect(
      requests.map(({ body }) => [body.model, body.temperature, body.reasoning_effort, body.top_k]),
    ).toEqual([
      ['small', 0.7, undefined, 20],
      ['large', undefined, undefined, undefined],
      ['small', 0, 'high', 20],
      ['small', 0, 'high', 20],
    ]);
    expect(models.map(({ contextTokens }) => contextTokens)).toEqual([
      8_192,
      undefined,
      8_192,
      8_192,
    ]);
  },
);

test("the library gives each role's model its settings", async () => {
  const script = scripted({ agent: [commit(), say('Done.')] });
  const seen = {};
  const model = (request, options) => {
    seen[request.role] = options.tuning.temperature;
    return script(request, options);
  };
  const agents = [{ id: 'default', models: { verifier: { temperature: 0 } } }];
  const host = await createHost({ data: ':memory:', model: { model, temperature: 1 }, agents });
  onTestFinished(() => host.close());

  const question = { id: 'm1', conversation: 'main', from: 'ann', text: 'Do the job' };
  await (await host.agent('default').ask(question)).outcome;
  expect(seen).toEqual({ agent: 1, writer: 1, verifier: 0 });
});

test.each([
  [{ name: 'ollama:m', temprature: 1 }, /temprature/],
  [{ name: 'ollama:m', providerOptions: { top_k: 1 } }, /under the name of its provider/],
  [{ name: 'ollama:m', api: 'responses' }, /only openai/],
  [{ temperature: 1 }, /must be an AI SDK model/],
])('the model %j is refused', (model, message) => {
  expect(() => modelFunction('model', model)).toThrow(message);
});
