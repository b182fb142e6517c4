import { describe, expect, test } from 'vitest';
import { modelServer } from '../../support/model-server.ts';
import { call } from '../../support/script.ts';
import { SERVICES } from '../services.ts';
import { EXCHANGES } from './breaches.ts';

/** A stand-in that has answered `steps` requests, and the body of the next. */
async function exchangeWith(service, steps = 1) {
  const { path, history, opening, after } = EXCHANGES[service];
  const server = await modelServer({ agent: call('look') }, { service, refuses: true });
  const post = (body, headers = {}) =>
    fetch(server.url + path, { method: 'POST', body: JSON.stringify(body), headers });

  const body = structuredClone(opening);
  for (let step = 0; step < steps; step++)
    body[history].push(...after(await (await post(body)).json()));
  return { server, post, body };
}

describe.each(Object.entries(SERVICES))('%s', (service, { rules, hidesReasoning }) => {
  test('takes a request that keeps its rules, and the reasoning in it', async () => {
    const { server, post, body } = await exchangeWith(service);

    expect((await post(body)).status).toBe(200);
    expect(server.log[1].carried).toEqual(
      hidesReasoning ? [] : [expect.stringMatching(/^Thought/)],
    );
  });

  test.each(Object.entries(rules))('refuses a request unless %s', async (name, rule) => {
    const { server, post, body } = await exchangeWith(service);
    EXCHANGES[service].breaches[name](body);
    const response = await post(body);

    expect(server.refusals).toMatchObject([{ rule: name }]);
    expect(response.status).toBe(rule.status ?? 400);
    expect(await response.text()).toContain(JSON.stringify(server.refusals[0].message));
    expect(rule.source).toMatch(/^https:/);
  });
});

describe("Anthropic's thinking blocks", () => {
  const withoutThinking = (at) => (body) => body.messages[at].content.shift();

  test.each([
    ['tools', (body) => Object.assign(body.tools[0], { description: 'New' })],
    ['messages', (body) => body.messages[2].content.push({ type: 'text', text: 'A note' })],
    ['messages', (body) => body.messages.splice(1, 2)],
    ['thinking', withoutThinking(3)],
  ])('are bound to the %s before them', async (part, change) => {
    const { server, post, body } = await exchangeWith('anthropic', 3);
    change(body);
    await post(body);

    expect(server.refusals[0].message).toContain(`different conversation. The \`${part}\``);
  });

  test.each([
    ['a cache mark moves', (body) => Object.assign(body.system[0], { cache_control: {} }), 3],
    ['the oldest is left out', withoutThinking(1), 2],
  ])('stay valid when %s', async (_, change, carried) => {
    const { server, post, body } = await exchangeWith('anthropic', 3);
    change(body);
    await post(body);

    expect(server.log[3].carried).toHaveLength(carried);
  });

  test('are dropped from a change onwards, where the request allows it', async () => {
    const { server, post, body } = await exchangeWith('anthropic', 3);
    body.messages[2].content[0].content = 'Something else';
    body.thinking = { block_binding: { prefix_mismatch_behavior: 'drop_block' } };
    await post(body, { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' });

    expect(server.log[3].carried).toEqual([server.log[0].thought]);
  });
});
