/** What lasts longer than a request: questions, subscriptions, chat responses and connections. */

import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { gate, say } from '../support/script.ts';
import { clusterRig, LEASE, refusing } from './rig.ts';

const said = (id, fields = {}) => ({
  id,
  conversation: 'main',
  from: 'ann',
  text: `text ${id}`,
  ...fields,
});
const AGENTS = ['default', 'a', 'b', 'c', 'd', 'e'].map((id) => ({ id }));

async function twoHosts(settings) {
  const rig = clusterRig(settings);
  for (const _ of [1, 2]) await rig.start();
  await rig.advance(LEASE);
  const owner = rig.ownerOf('default');
  return { rig, owner, other: rig.nodes.find((node) => node !== owner) };
}

const never = () => new Promise(() => {});
const streaming =
  (text, then) =>
  (_request, { onText }) => {
    onText(text);
    return then();
  };
const LOSSES = {
  'a handover': (rig, owner) => rig.when(owner.host.close()),
  'a crash': (_rig, owner) => owner.kill(),
};

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

describe('ask', () => {
  test('streams text from the host that has the agent', async () => {
    const { rig, other } = await twoHosts({
      script: { agent: [streaming('Hel', () => say('Hello'))] },
    });
    const handle = await rig.when(other.host.agent('default').ask(said('1')));
    const events = await rig.when(all(handle.stream));

    expect(events.filter(({ type }) => type === 'text').map(({ text }) => text)).toEqual(['Hel']);
    expect([handle.duplicate, await handle.reply, (await handle.outcome).status]).toEqual([
      false,
      'Hello',
      'answered',
    ]);
  });

  test.each(Object.keys(LOSSES))('gets its outcome after %s', async (loss) => {
    const { rig, owner, other } = await twoHosts({ script: { agent: [never, say('Hello')] } });
    const handle = await rig.when(other.host.agent('default').ask(said('1')));
    await rig.settle();
    await LOSSES[loss](rig, owner);

    expect(await rig.when(handle.outcome)).toMatchObject({ status: 'answered', answer: 'Hello' });
  });

  test("holds the agent to the asker's own refinements, on another host", async () => {
    const { rig, other } = await twoHosts({
      script: { agent: [say('{"n": 3}'), say('{"n": 4}')] },
    });
    const output = z.object({
      n: z
        .number()
        .refine((n) => n % 2 === 0, 'must be even')
        .transform(String),
    });
    const handle = await rig.when(other.host.agent('default').ask(said('1', { output })));

    expect(await rig.when(handle.outcome)).toMatchObject({ output: { n: '4' } });
  });

  test('is refused for an agent that there is not, and ends when its own host closes', async () => {
    const { rig, other } = await twoHosts({ script: { agent: [never] } });
    await expect(rig.when(other.host.agent('nobody').ask(said('1')))).rejects.toMatchObject({
      code: 'not_found',
    });

    const handle = await rig.when(other.host.agent('default').ask(said('1')));
    await rig.when(other.host.close());
    await expect(handle.outcome).rejects.toMatchObject({ code: 'host_closed' });
  });
});

describe('events', () => {
  const sendToAll = (rig, { host }, id) =>
    rig
      .when(Promise.all(AGENTS.map(({ id: agent }) => host.sendMessage({ agent, ...said(id) }))))
      .then(rig.settle);
  const briefly = ({ agent, type, id, turn }) => `${agent} ${type} ${id ?? turn}`;

  async function logAfter(rig, { host }, after, limit) {
    const events = [];
    for (let next = after; next !== null; ) {
      const page = await rig.when(host.listEvents({ after: next, limit }));
      events.push(...page.items);
      next = page.next;
    }
    return events;
  }

  test('are paged in one order, and any cursor goes on at another host after a takeover', async () => {
    const { rig, owner, other } = await twoHosts({ agents: AGENTS });
    for (const id of '12345') await sendToAll(rig, owner, id).then(() => rig.advance(1));
    const whole = await logAfter(rig, owner, undefined, 500);
    const { cursor } = await rig.when(owner.host.latestCursor({}));
    owner.kill();

    expect(whole.filter(({ type }) => type === 'message')).toHaveLength(60);
    expect(whole.map(({ at }) => at)).toEqual(whole.map(({ at }) => at).sort());
    expect(await logAfter(rig, other, whole[20].cursor, 37)).toEqual(whole.slice(21));

    await rig.when(other.host.sendMessage({ agent: 'default', ...said('6') }));
    const later = await logAfter(rig, other, cursor, 500);
    expect(later.find(({ type }) => type === 'message').id).toBe('6');
    await expect(other.host.listEvents({ after: '7.0' })).rejects.toThrow(
      /not one of this cluster's cursors/,
    );
  });

  test.each(Object.keys(LOSSES))('reach a subscriber once each across %s', async (loss) => {
    const { rig, owner, other } = await twoHosts({ agents: AGENTS });
    const heard = [];
    other.host.subscribe((event) => heard.push(briefly(event)));
    await sendToAll(rig, other, '1');

    other.isOffNetwork = true;
    await rig.when(owner.host.sendMessage({ agent: 'default', ...said('unheard') }));
    await rig.settle();
    other.isOffNetwork = false;
    await LOSSES[loss](rig, owner);
    await sendToAll(rig, other, '2');
    await rig.advance(2 * LEASE);

    expect(heard).toContain('default message unheard');
    expect(heard.sort()).toEqual((await logAfter(rig, other, undefined, 500)).map(briefly).sort());
  });

  test("an agent's snapshot is the last that a subscriber got", async () => {
    const { rig, other } = await twoHosts();
    const agent = other.host.agent('default');
    expect(() => agent.getSnapshot()).toThrow(/Subscribe first/);

    const states = [];
    agent.subscribe((snapshot) => states.push(snapshot.matches({ service: 'serving' })));
    await rig.settle();
    await rig.when(other.host.updateAgent({ agent: 'default', enabled: false, reason: 'test' }));
    await rig.settle();
    expect([
      states[0],
      states.at(-1),
      agent.getSnapshot().matches({ service: 'disabled' }),
    ]).toEqual([true, false, true]);
  });
});

describe('a chat response', () => {
  const body = {
    id: 'main',
    messages: [{ id: '1', role: 'user', parts: [{ type: 'text', text: 'Hi' }] }],
  };
  const script = { agent: [streaming('Hel', never), say('Hello')] };

  async function chunksAfter(loss) {
    const { rig, owner, other } = await twoHosts({ script });
    const response = await rig.when(other.host.agent('default').chat(body, { from: 'ann' }));
    await rig.settle();
    await LOSSES[loss](rig, owner);
    const frames = (await rig.when(response.text())).match(/^data: \{.*/gm);
    return frames
      .map((frame) => JSON.parse(frame.slice(6)))
      .map(({ type, delta }) => delta ?? type);
  }

  test('goes on unbroken through a handover', async () => {
    expect(await chunksAfter('a handover')).toEqual([
      'start',
      'text-start',
      'Hel',
      'text-end',
      'text-start',
      'Hello',
      'text-end',
      'finish',
    ]);
  });

  test('says that it was broken off by a crash', async () => {
    expect(await chunksAfter('a crash')).toEqual(['start', 'text-start', 'Hel', 'error']);
  });
});

describe('a connector', () => {
  function platform() {
    const [open, sent] = [new Set(), []];
    const connector = {
      name: 'chat',
      allow: ['*'],
      async connect(inbox, { signal }) {
        open.add(inbox);
        signal.addEventListener('abort', () => open.delete(inbox));
      },
      webhook: async (request, inbox) =>
        Response.json(await inbox.receive(await request.json()), { status: 201 }),
      send: async ({ agent, text }) => ({ messageId: String(sent.push(`${agent}: ${text}`)) }),
    };
    return { open, sent, settings: { agents: AGENTS, options: { connectors: [connector] } } };
  }

  test('is held by one host, which lets go before another takes it', async () => {
    const { open, sent, settings } = platform();
    const { rig, owner } = await twoHosts(settings);
    const counts = [open.size];
    owner.through = refusing;
    for (let tick = 0; tick < 60; tick++)
      counts.push(await rig.advance(LEASE / 30).then(() => open.size));
    expect(counts.filter((count, at) => count !== counts[at - 1])).toEqual([1, 0, 1]);

    const [inbox] = open;
    await rig.when(
      Promise.all(AGENTS.map(({ id: agent }) => inbox.receive({ agent, ...said('1') }))),
    );
    await rig.settle();
    expect(sent.sort()).toEqual(AGENTS.map(({ id }) => `${id}: Done.`).sort());
  });

  test('does not hold a handover up with a webhook that has yet to store its message', async () => {
    const { sent, settings } = platform();
    const [connector] = settings.options.connectors;
    const [{ webhook }, downloading] = [connector, gate()];
    connector.webhook = (...args) => downloading().then(() => webhook(...args));
    const { rig, owner, other } = await twoHosts(settings);
    const body = JSON.stringify(said('1'));
    const response = other.host.webhook(
      'chat',
      new Request('http://host', { method: 'POST', body }),
    );
    await rig.advance(100);
    const closing = owner.host.close();
    await rig.advance(100);
    downloading.open();

    expect((await rig.when(response, 1_000)).status).toBe(201);
    await rig.when(closing);
    await rig.advance(LEASE);
    expect(sent).toHaveLength(1);
  });

  test('gets its webhooks through any host', async () => {
    const { rig, other } = await twoHosts(platform().settings);
    const request = new Request('http://host/webhooks/chat', {
      method: 'POST',
      body: JSON.stringify(said('1')),
    });
    const response = await rig.when(other.host.webhook('chat', request));
    expect([response.status, await response.json()]).toEqual([201, { status: 'stored' }]);
  });
});
