/** Slack's web API by `emulate`, with socket mode and event delivery, which it lacks. */

import { createHmac, randomUUID } from 'node:crypto';
import { createEmulator } from 'emulate';
import { WebSocketServer } from 'ws';
import { comesTrue, forward, json, platformServer, post } from './server.ts';

export const SECRETS = {
  botToken: 'xoxb-for-tests',
  appToken: 'xapp-for-tests',
  signingSecret: 'signing-secret-for-tests',
};
const PEOPLE = ['ann', 'bob', 'eve'];

export function signed(payload, { secret = SECRETS.signingSecret, ageSeconds = 0 } = {}) {
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
  const digest = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
  return post(body, {
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': `v0=${digest}`,
  });
}

export const callback = (event) => ({ type: 'event_callback', event_id: randomUUID(), event });

export async function fakeSlack() {
  const tokenOf = (name) => (name === 'scout' ? SECRETS.botToken : `xoxp-${name}`);
  const names = [...PEOPLE, 'scout'];
  const emulator = await createEmulator({
    service: 'slack',
    port: 0,
    hostname: '127.0.0.1',
    seed: {
      slack: {
        users: names.map((name) => ({ name })),
        tokens: names.map((name) => ({ token: tokenOf(name), user: name })),
      },
    },
  });
  const upstream = emulator.url.replace('localhost', '127.0.0.1');

  const [files, downloads] = [new Map(), []];
  /** Without a token that may read it, Slack answers with its sign-in page. */
  function download({ path, headers }) {
    downloads.push(path);
    if (headers.authorization !== `Bearer ${SECRETS.botToken}`)
      return new Response('<html>Sign in</html>', { headers: { 'content-type': 'text/html' } });
    return new Response(files.get(path), { status: files.has(path) ? 200 : 404 });
  }

  const stage = await platformServer({
    isSend: ({ path }) => path === '/api/chat.postMessage',
    busy: () => json({ ok: false, error: 'ratelimited' }, 429, { 'retry-after': '1' }),
    answer(request) {
      if (request.path.startsWith('/files-pri/')) return download(request);
      const isSocket = request.path === '/api/apps.connections.open';
      const token = isSocket ? SECRETS.appToken : SECRETS.botToken;
      if (request.headers.authorization !== `Bearer ${token}`)
        return json({ ok: false, error: 'invalid_auth' });
      if (isSocket) return json({ ok: true, url: stage.url.replace('http', 'ws') });
      return forward(upstream, request);
    },
  });

  const sockets = new WebSocketServer({ server: stage.server });
  const acknowledged = new Set();
  sockets.on('connection', (socket) => {
    socket.on('message', (data) => acknowledged.add(JSON.parse(data).envelope_id));
    socket.send(JSON.stringify({ type: 'hello' }));
  });
  const live = () => [...sockets.clients].findLast((socket) => socket.readyState === socket.OPEN);

  async function as(name, method, fields = {}) {
    const response = await fetch(`${upstream}/api/${method}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${tokenOf(name)}` },
      body: new URLSearchParams(fields),
    });
    const answer = await response.json();
    if (!answer.ok) throw new Error(`${method}: ${answer.error}`);
    return answer;
  }

  const ids = {};
  for (const name of names) ids[name] = (await as(name, 'auth.test')).user_id;
  const team = (await as('ann', 'auth.test')).team_id;

  return Object.assign(stage, {
    ids,
    team,
    as,
    live,
    downloads,
    /** Keeps a file, and gives it as an event lists it. */
    file({ name, mediaType, data }) {
      const path = `/files-pri/${files.size}`;
      files.set(path, data);
      return { name, mimetype: mediaType, size: data.length, url_private: stage.url + path };
    },
    apiUrl: `${stage.url}/api`,
    identity: (name) => `slack:${team}:${ids[name]}`,

    direct: async (name) => (await as(name, 'conversations.open', { users: ids.scout })).channel.id,
    async channel(name, { is_private = false } = {}) {
      const { id } = (await as('ann', 'conversations.create', { name, is_private })).channel;
      await as('ann', 'conversations.invite', { channel: id, users: `${ids.bob},${ids.scout}` });
      return id;
    },

    /** Posts as a person, and gives the event that Slack would make of it. */
    async write(name, channel, text, fields = {}) {
      const { message } = await as(name, 'chat.postMessage', { channel, text, ...fields });
      return { ...message, type: 'message', channel };
    },

    /** What the bot has posted in a thread, or else at the top of the channel. */
    async posted(channel, ts) {
      const { messages } = ts
        ? await as('scout', 'conversations.replies', { channel, ts })
        : await as('scout', 'conversations.history', { channel });
      return (ts ? messages : messages.reverse()).filter(({ user }) => user === ids.scout);
    },

    /** Sends an envelope down the socket, and gives whether it was acknowledged. */
    async push(payload, type = 'events_api') {
      const envelope_id = randomUUID();
      await comesTrue(live);
      live().send(JSON.stringify({ type, envelope_id, payload }));
      return comesTrue(() => acknowledged.has(envelope_id));
    },

    async close() {
      for (const socket of sockets.clients) socket.terminate();
      await Promise.all([stage.goDown(), emulator.close()]);
    },
  });
}
