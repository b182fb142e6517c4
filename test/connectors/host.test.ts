/** What the host does for any connector, in virtual time. */

import { describe, expect, test } from 'vitest';
import { serveApi } from '../../src/api/serve.ts';
import { createHost, PinholdError, SendRefused } from '../../src/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, commit, gate, say } from '../support/script.ts';
import { closing } from './support.ts';

/** A platform that takes one word at a time, and meets each send with the next of `fates`. */
async function onPlatform({ fates = [], script = { agent: say('a b c') }, ...members } = {}) {
  const platform = { tried: [], inbox: undefined, connections: [], failure: undefined };
  const connector = {
    name: 'chat',
    allow: ['chat:*'],
    async connect(inbox, connection) {
      platform.inbox = inbox;
      platform.connections.push(connection);
      if (platform.failure) throw platform.failure;
    },
    split: (text) => text.split(' '),
    async send({ text }) {
      platform.tried.push(text);
      const fate = fates.shift();
      if (fate instanceof Error) throw fate;
      return fate ?? { messageId: `p${platform.tried.length}` };
    },
    ...members,
  };
  const host = await rig({ script, options: { connectors: [connector] } });
  let sent = 0;

  const deliveries = async () => (await host.host.listDeliveries({ agent: 'default' })).items;
  return Object.assign(platform, {
    host,
    deliveries,
    async tell(text, fields) {
      const message = { id: `m${++sent}`, conversation: 'main', from: 'chat:ann', text, ...fields };
      const reception = await platform.inbox.receive(message);
      await host.settle();
      return reception;
    },
    async resolve(action) {
      const [{ id }] = await deliveries();
      await host.host.resolveDelivery({ agent: 'default', id, action, reason: 'looked' });
      await host.settle();
    },
  });
}

const busy = () => new SendRefused('slow down', { retryAfterMs: MINUTE });
const cutOff = () => new Error('socket hang up');

describe('a message in parts', () => {
  test('waits as told, and goes on from the same part after a restart', async () => {
    const { host, tell, tried, deliveries } = await onPlatform({ fates: [undefined, busy()] });
    await tell('Hi');
    await host.crash();
    await host.advance(MINUTE - SECOND);
    expect(tried).toEqual(['a', 'b']);

    await host.advance(SECOND);
    expect(tried).toEqual(['a', 'b', 'b', 'c']);
    expect(await deliveries()).toMatchObject([{ state: 'sent', platformId: 'p4' }]);
  });

  test('has its tries afresh for each part', async () => {
    const each = [...Array.from({ length: 8 }, busy), undefined];
    const { host, tell, deliveries } = await onPlatform({ fates: [...each, ...each, ...each] });
    await tell('Hi');
    await host.advance(HOUR);
    expect(await deliveries()).toMatchObject([{ state: 'sent' }]);
  });

  test.each([
    ['confirm', 2, 'a b c'],
    ['confirm', 3, 'a b c'],
    ['resend', 2, 'a b b c'],
  ])('goes on when an operator says %s of uncertain part %i', async (action, part, sends) => {
    const fates = [...Array(part - 1), cutOff()];
    const { tell, tried, deliveries, resolve } = await onPlatform({ fates });
    await tell('Hi');
    expect(await deliveries()).toMatchObject([
      { state: 'uncertain', problem: `part ${part} of 3: socket hang up` },
    ]);

    await resolve(action);
    expect(tried.join(' ')).toBe(sends);
    expect(await deliveries()).toMatchObject([{ state: 'sent' }]);
  });

  test('is not sent again if the platform shows a part only a little later', async () => {
    const looks = [null, { messageId: 'late' }];
    const { host, tell, tried } = await onPlatform({
      fates: [cutOff()],
      lookup: async () => looks.shift(),
    });
    await tell('Hi');
    await host.advance(MINUTE);
    expect(tried).toEqual(['a', 'b', 'c']);
  });

  test.each(['silent', 'withheld'])('goes no further once it is %s', async (state) => {
    const { host, tell, tried, deliveries } = await onPlatform({ fates: [busy()] });
    await tell('Hi');
    const patch = { op: 'patch', table: 'messages', where: { role: 'agent' }, fields: { state } };
    host.store.transaction(() => host.store.apply(patch));
    await host.advance(HOUR);

    expect(tried).toEqual(['a']);
    expect(await deliveries()).toMatchObject([{ state: 'withdrawn' }]);
  });

  test('is left owed by a host that only operates the stopped folder, which connects nothing', async () => {
    const { host, tell, tried, deliveries } = await onPlatform({ fates: [cutOff()] });
    await tell('Hi');
    const [{ id }] = await deliveries();
    host.kill();

    const used = [];
    const connectors = [
      { name: 'chat', connect: () => used.push('connect'), send: () => used.push('send') },
    ];
    const ports = { store: host.store, clock: host.clock, bus: null };
    const { host: stopped } = await openHost({ model: host.model, connectors }, ports);
    await stopped.resolveDelivery({ agent: 'default', id, action: 'resend', reason: 'looked' });
    await host.advance(HOUR);
    await stopped.close();
    expect(used).toEqual([]);

    await host.start();
    expect(tried).toEqual(['a', 'a', 'b', 'c']);
  });
});

describe('a message that comes in', () => {
  test.each([
    [undefined, 'chat:ann', 'refused'],
    [['chat:ann'], 'chat:ann', 'stored'],
    [['chat:ann'], 'chat:anna', 'refused'],
    [['chat:+1.'], 'chat:11x', 'refused'],
    [['chat:*:ann'], 'chat:T1:ann', 'stored'],
    [['*'], 'anyone', 'stored'],
  ])('with the allow-list %j, from %s, is %s', async (allow, from, status) => {
    const { host, tell } = await onPlatform({ allow });
    expect(await tell('Hi', { from })).toMatchObject({ status });
    expect(host.store.count('messages', { role: 'user' })).toBe(status === 'stored' ? 1 : 0);
  });

  test('is refused in a plain sentence if it is malformed', async () => {
    const { tell } = await onPlatform();
    expect(await tell(7)).toEqual({
      status: 'refused',
      code: 'invalid_input',
      message: 'text: must be text.',
    });
  });

  test('does not join a conversation of the same name that was begun elsewhere', async () => {
    const { host, tell } = await onPlatform();
    await host.say('Mine', { audience: ['*'] });
    expect(await tell('Hi')).toMatchObject({ status: 'refused', code: 'forbidden' });
  });

  test('answers the question that it replies to on the platform, and not the latest', async () => {
    const asks = (key) => [
      commit(key),
      call('wait_on', { key, reason: 'human_input', question: `Which ${key}?` }),
      say('Asked.'),
    ];
    const { host, tell, deliveries } = await onPlatform({
      split: undefined,
      script: { agent: [...asks('first'), ...asks('second'), gate(say('Done.'))] },
    });
    await tell('Do one', { members: ['chat:bob'] });
    await tell('Do another', { commit: { key: 'second' } });
    const question = (await deliveries()).find(({ text }) => text.includes('Which first?'));
    await tell('The red one', { inReplyTo: question.platformId });

    expect((await host.commitments()).map(({ status }) => status)).toEqual([
      'in_progress',
      'waiting',
    ]);
  });

  test('to a full queue is refused, and the chat is told once', async () => {
    const { tell, inbox, tried } = await onPlatform({
      split: undefined,
      script: { agent: gate(say('Done.')) },
    });
    await tell('First');
    const message = { conversation: 'main', from: 'chat:ann', text: 'More' };
    await Promise.all(
      Array.from({ length: 1_000 }, (_, n) => inbox.receive({ ...message, id: `n${n}` })),
    );

    for (const text of ['One too many', 'Another'])
      expect(await tell(text)).toMatchObject({ code: 'queue_full' });
    expect(tried).toEqual([expect.stringContaining('Send it again later')]);
  });

  test('after the host has closed is not to be acknowledged', async () => {
    const { host, tell } = await onPlatform();
    await host.host.close();
    await expect(tell('Hi')).rejects.toMatchObject({ code: 'host_closed' });
  });
});

describe('a connection', () => {
  test('that is lost is tried again ever more slowly, and fails health after a minute', async () => {
    const platform = await onPlatform();
    const { host, connections } = platform;
    platform.failure = new PinholdError('bad_config', 'the token was revoked');
    connections[0].lost(new Error('it dropped'));
    expect(connections[0].signal.aborted).toBe(true);
    expect(await host.host.health()).toMatchObject({
      ok: true,
      warnings: [{ code: 'connector_down' }],
    });

    await host.advance(2 * MINUTE);
    expect(connections).toHaveLength(7);
    expect(await host.host.health()).toMatchObject({
      ok: false,
      problems: [{ message: expect.stringContaining('the token was revoked') }],
      connectors: [{ name: 'chat', connected: false }],
    });

    platform.failure = undefined;
    await host.advance(MINUTE);
    expect(await host.host.health()).toMatchObject({ ok: true, connectors: [{ connected: true }] });
  });

  test('that had been steady is opened again at once', async () => {
    const { host, connections } = await onPlatform();
    await host.advance(HOUR);
    connections[0].lost(new Error('it was recycled'));
    await host.settle();
    expect(connections).toHaveLength(2);
  });

  test('is not tried again once the host has closed', async () => {
    const { host, connections } = await onPlatform();
    connections[0].lost(new Error('it dropped'));
    await host.host.close();
    await host.advance(HOUR);
    expect(connections).toHaveLength(1);
  });

  test('that fails for now lets the host start, and an empty allow-list is pointed out', async () => {
    const { host } = await onPlatform({ allow: [], connect: () => Promise.reject(cutOff()) });
    expect((await host.host.health()).warnings).toMatchObject([
      { code: 'connector_down' },
      { code: 'connector_closed' },
    ]);
  });
});

const send = async () => ({ messageId: '1' });
const opening = (connectors) =>
  createHost({ data: ':memory:', model: () => say('Hi'), connectors });

test.each([
  [[{ name: 'a' }], 'must have connect, webhook or send'],
  [
    [
      { name: 'a', send },
      { name: 'a', send },
    ],
    'names must be unique',
  ],
  [[{ name: 'a', send, agent: 'nobody' }], 'there is no agent "nobody". There are: default'],
])('the connectors %j are refused', async (connectors, words) => {
  await expect(opening(connectors)).rejects.toThrow(words);
});

test('a webhook needs no token, gets its exact bytes, and is bounded', async () => {
  const webhook = async (request) => new Response(await request.arrayBuffer());
  const host = await closing(opening([{ name: 'echo', webhook }]));
  const { url } = await closing(serveApi(host, { data: ':memory:', port: 0 }));
  const post = (name, body) => fetch(`${url}/webhooks/${name}`, { method: 'POST', body });

  const bytes = new Uint8Array([0xef, 0xbb, 0xbf, 0xff, 13, 10]);
  expect(new Uint8Array(await (await post('echo', bytes)).arrayBuffer())).toEqual(bytes);
  expect((await post('echo', 'x'.repeat(3_000_000))).status).toBe(413);
  expect((await post('other', '')).status).toBe(404);
  expect((await host.health()).connectors.map(({ name }) => name)).toEqual(['echo', 'http']);
  await expect(host.connect({ name: 'late', send })).rejects.toThrow('createHost');
});
