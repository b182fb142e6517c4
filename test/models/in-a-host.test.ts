/** What a person sees when a model's server misbehaves. */

import { setTimeout } from 'node:timers/promises';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { describe, expect, onTestFinished, test } from 'vitest';
import { receivedFailure, resultSchema, sentFailure } from '../../host/adapters/bus/protocol.ts';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import { createHost, ModelError } from '../../src/index.ts';
import { HOUR, rig } from '../support/rig.ts';
import { commit, say } from '../support/script.ts';
import { chat, delta, rawModel, rawServer } from './raw-server.ts';
import { caller } from './support.ts';

async function hostOn(answers, settings) {
  const { url, requests } = await rawServer(answers);
  const model = { name: 'openai-compatible:m', url, ...settings };
  const host = await createHost({ data: ':memory:', model, agents: [{ id: 'default' }] });
  onTestFinished(() => host.close());

  let asked = 0;
  const ask = async (text) =>
    (
      await host
        .agent('default')
        .ask({ id: `m${++asked}`, conversation: 'main', from: 'ann', text })
    ).reply;
  const notices = async () =>
    (await host.listMessages({ agent: 'default', conversation: 'main' })).items
      .filter(({ role }) => role === 'notice')
      .map(({ text }) => text);
  return { ask, notices, requests };
}

test('a refusal runs no call, is not retried, and the person is told', async () => {
  const tool_calls = [{ index: 0, id: 'c1', function: { name: 'commit', arguments: '{}' } }];
  const filtered = chat({ content: 'Sure', tool_calls }, { finish: 'content_filter' });
  const { ask, requests } = await hostOn([
    chat({ content: 'Hi' }),
    filtered,
    chat({ content: 'Four.' }),
  ]);
  await ask('Hello');

  expect(await ask('Do harm')).toMatch(/could not answer.*content filter refused/);
  expect(requests).toHaveLength(2);
  expect(await ask('2+2?')).toBe('Four.');
  expect(JSON.stringify(requests[2].body.messages)).not.toMatch(/Sure|c1/);
});

test('a call that cannot be read goes back to the model, and not to the person', async () => {
  const { ask, requests } = await hostOn([
    chat({ content: '<tool_call>{"name": "co' }),
    chat({ content: 'Four.' }),
  ]);

  expect(await ask('2+2?')).toBe('Four.');
  expect(requests[1].body.messages.at(-1).content).toContain('could not be read and nothing ran');
});

test.each([
  ['agent', [new ModelError('billing', 'monthly cap')]],
  ['writer', [commit(), say('Done.')]],
])(
  "a spending cap on the %s's model pauses the agent, and the notice says why",
  async (_, agent) => {
    const host = await rig({ script: { agent, writer: new ModelError('billing', 'monthly cap') } });
    await host.say('Do it');
    await host.advance(HOUR);

    const told = JSON.stringify(await host.notices());
    expect(told).toMatch(/paused: .*spending limit \(monthly cap\).*raise the limit/);
    expect(told).not.toMatch(/credentials|the key/);
    expect(host.model.counts().writer ?? host.model.counts().agent).toBe(1);
  },
);

test.each([
  ['billing', 'credentials'],
  ['refused', 'rejected'],
])('a worker reports %s as a kind that the first release knows', (kind, sentAs) => {
  const failure = sentFailure({ kind, message: 'No' });
  expect(failure.kind).toBe(sentAs);
  expect(
    receivedFailure(resultSchema.parse({ v: 1, job: 'j', token: 't', failure }).failure),
  ).toEqual({ kind, message: 'No' });
});

test('a stream that goes silent is told of, and asked for again', async () => {
  const stalled = { events: [delta({ content: 'Let me' })], hangs: true };
  const { ask, notices } = await hostOn([stalled, chat({ content: 'Four.' })], {
    silenceSeconds: 0.5,
  });

  expect(await ask('2+2?')).toBe('Four.');
  expect(await notices()).toEqual([expect.stringContaining('gone quiet')]);
});

describe("an answer that takes longer than fetch's own limit", () => {
  const slow = async (body) => {
    if (!body.stream) await setTimeout(2_500);
    return chat({ content: 'Heard' })(body);
  };

  function shortenLimit() {
    const key = Symbol.for('undici.globalDispatcher.1');
    // Node makes its dispatcher when it loads fetch.
    new Response();
    const usual = globalThis[key];
    globalThis[key] = new usual.constructor({ headersTimeout: 100 });
    onTestFinished(() => {
      globalThis[key] = usual;
    });
  }

  test("is heard, and from an embedder's model at the next try", async () => {
    shortenLimit();
    const { ask, url } = await rawModel('openai-compatible:m', [slow]);
    const own = caller(
      modelFunction('model', createOpenAICompatible({ name: 'own', baseURL: url })('m')),
    );

    const [heard, cut] = await Promise.all([
      ask({ role: 'verifier' }),
      own.ask({ role: 'verifier' }).catch((error) => error),
    ]);
    expect([heard.text, cut.kind]).toEqual(['Heard', 'outage']);
    expect(await own.ask({ role: 'verifier' })).toMatchObject({ text: 'Heard' });
  });
});

describe('a small context window', () => {
  const long = Array.from({ length: 8_000 }, (_, index) => `word${index}`).join(' ');
  const reading = (prompt_tokens) =>
    chat({ content: 'Read.' }, { usage: { prompt_tokens, completion_tokens: 2 } });

  test.each([
    [4_096, [expect.stringMatching(/read 4096 tokens of a prompt of about \d{5}.*ollama:NAME/)]],
    [20_000, []],
  ])('is told of once if the server reports %i tokens', async (tokens, told) => {
    const { ask, notices } = await hostOn([reading(tokens)]);
    await ask(long);
    await ask('And again');
    expect(await notices()).toEqual(told);
  });

  test('bounds the history and the output, once it is set', async () => {
    const { ask, requests } = await hostOn([chat({ content: 'Read.' })], { contextTokens: 8_192 });
    await ask(long);

    const [{ body }] = requests;
    expect(body.max_tokens).toBe(2_048);
    expect(JSON.stringify(body.messages.slice(1)).length).toBeLessThan(18_000);
  });
});
