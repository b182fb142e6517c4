import { describe, expect, test } from 'vitest';
import { call, commit, gate, say } from '../support/script.ts';
import { CARD, once, refusal, served, until, WAIT } from './served.ts';

const MESSAGES = '/api/agents/default/messages';
const COMMITMENTS = '/api/agents/default/commitments';
const transcript = (id) => `/api/agents/default/conversations/${encodeURIComponent(id)}/messages`;
const MESSAGE = { id: 'm', conversation: 'main', from: 'ann', text: 'Grüße ☕' };

describe('messages', () => {
  test('a message is accepted and answered, and the same id again changes nothing', async () => {
    const api = await served();
    expect(await api.post(MESSAGES, MESSAGE)).toMatchObject({
      status: 202,
      body: { id: 'm', duplicate: false },
    });
    const before = await until(async () => {
      const { body } = await api.get(transcript('main'));
      expect(body).toMatchObject({
        items: [
          { id: 'm', role: 'user', text: MESSAGE.text },
          { role: 'agent', text: 'Done.' },
        ],
        next: null,
      });
      return body;
    });

    const again = await api.post(MESSAGES, { ...MESSAGE, text: 'Something else' });
    expect(again).toMatchObject({ status: 202, body: { duplicate: true } });
    expect((await api.get(transcript('main'))).body).toEqual(before);
    expect(api.model.counts()).toEqual({ agent: 1 });
  });

  test('any text up to 256 characters names a conversation of its own', async () => {
    const api = await served();
    const ids = [
      'a/b',
      'a%2Fb',
      '%',
      '%25',
      '.',
      '..',
      '../x',
      'a?b#c',
      ' ',
      'a\\b',
      'a\nb',
      '*',
      '会'.repeat(256),
      '🙂',
    ];
    for (const id of ids) expect((await api.say({ id, conversation: id })).status).toBe(202);
    for (const id of ids) expect((await api.get(transcript(id))).body.items[0].id).toBe(id);

    expect(
      (await api.get('/api/agents/default/conversations/%2E%2E/messages')).body.items[0].id,
    ).toBe('..');
    expect(await api.say({ id: 'x'.repeat(257) })).toMatchObject(
      refusal(400, 'invalid_input', /^id: /),
    );
  });

  test('a conversation is private to its first sender unless it states an audience', async () => {
    const api = await served();
    await api.say();
    await api.say({ conversation: 'shared', audience: ['bob'] });
    expect(await api.say({ from: 'bob' })).toMatchObject(refusal(403, 'forbidden'));
    expect((await api.say({ conversation: 'shared', from: 'bob' })).status).toBe(202);
  });

  test('a full queue is 429 with a time to retry', async () => {
    const held = gate(say('Done.'));
    const api = await served({ script: { agent: held } });
    const fill = (n) => api.host.sendMessage({ ...MESSAGE, agent: 'default', id: `q${n}` });
    await fill('first');
    await Promise.all(Array.from({ length: 1_000 }, (_, n) => fill(n)));

    expect(await api.say()).toMatchObject({
      ...refusal(429, 'queue_full'),
      headers: { 'retry-after': '5' },
    });
  });
});

describe('bodies', () => {
  const json = JSON.stringify(MESSAGE);

  test.each([
    ['no content type', json, {}],
    ['the content type of a form', json, { 'content-type': 'application/x-www-form-urlencoded' }],
    ['a BOM', `\uFEFF${json}\r\n`, {}],
    ['UTF-16', Buffer.from(`\uFEFF${json}`, 'utf16le'), {}],
    ['big-endian UTF-16 and no BOM', Buffer.from(json, 'utf16le').swap16(), {}],
    ['chunks that part a character', [...Buffer.from(json)].map((byte) => Buffer.of(byte)), {}],
  ])('a body with %s is read', async (_, body, headers) => {
    const api = await served();
    expect((await api.post(MESSAGES, body, headers)).status).toBe(202);
    expect((await api.get(transcript('main'))).body.items[0].text).toBe(MESSAGE.text);
  });

  const deep = `${json.slice(0, -1)},"context":${'['.repeat(500_000)}${']'.repeat(500_000)}}`;
  const padding = ' '.repeat(1_024 * 1_024);

  test.each([
    ['broken JSON', '{"id":', 400, 'invalid_input', /^body: must be JSON/],
    ['bytes that are not UTF-8', Buffer.from(json, 'latin1'), 400, 'invalid_input', /UTF-8/],
    ['a list', '[]', 400, 'invalid_input', /^body: must be a JSON object/],
    ['nothing', undefined, 400, 'invalid_input', /^id: /],
    ['an unknown field', { ...MESSAGE, txet: 'x' }, 400, 'invalid_input', /txet/],
    ['another agent than its path', { ...MESSAGE, agent: 'b' }, 400, 'invalid_input', /^agent: /],
    ['deep nesting', deep, 400, 'invalid_input', /64 deep/],
    ['a text over 256 KB', { ...MESSAGE, text: 'x'.repeat(262_145) }, 413, 'too_large', /^text: /],
    ['over 2 MB', json + padding + padding, 413, 'too_large', /2 MB/],
    ['over 2 MB in chunks', [json, padding, padding], 413, 'too_large', /2 MB/],
    [
      'terms that cannot be met',
      { ...MESSAGE, commit: { protect: ['*'] } },
      422,
      'unprocessable',
      /workspace/,
    ],
  ])('a body of %s is refused and nothing is stored', async (_, body, status, code, message) => {
    const api = await served();
    expect(await api.post(MESSAGES, body)).toMatchObject(refusal(status, code, message));
    expect((await api.get(transcript('main'))).status).toBe(404);
  });

  test.each([
    [{ from: undefined }, 'from: is missing. Give text.'],
    [{ audience: 'bob' }, 'audience: must be a list.'],
    [
      { commit: true, txet: 'x' },
      'commit: must be an object. txet: is not a field here. Did you mean "text"?',
    ],
    [{ addressed: 'loudly' }, 'addressed: must be one of: yes, maybe, no.'],
    [{ attachments: ['x'.repeat(513)] }, 'attachments[0]: must have at most 512 characters.'],
  ])('a wrong field is refused in a sentence that gives the fix (%#)', async (fields, message) => {
    const api = await served();
    expect((await api.say(fields)).body.error).toEqual({ code: 'invalid_input', message });
  });

  test('a body with a great many unknown fields gets a short refusal', async () => {
    const api = await served();
    const fields = Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`field${n}`, n]));
    expect(await api.say(fields)).toMatchObject(
      refusal(400, 'invalid_input', /^.{1,3000}And 49990 more\.$/),
    );
  });

  test('a body of exactly 2 MB is read', async () => {
    const api = await served();
    const body = json + ' '.repeat(2 * padding.length - Buffer.byteLength(json));
    expect((await api.post(MESSAGES, body)).status).toBe(202);
  });
});

describe('lists', () => {
  test('following next gives every item once', async () => {
    const api = await served({
      script: { agent: once(call('pin', { key: 'note', body: 'Keep' })) },
    });
    for (const conversation of ['a', 'b', 'c']) await api.say({ conversation });
    await until(async () =>
      expect((await api.get('/api/agents/default/pins')).body.items).toHaveLength(3),
    );

    const seen = [];
    for (let after = ''; after !== null; ) {
      const { body } = await api.get(
        `/api/agents/default/pins?limit=2&after=${encodeURIComponent(after)}`,
      );
      seen.push(
        ...body.items.map(({ key, kind, conversation }) => `${conversation} ${key} ${kind}`),
      );
      after = body.next;
    }
    expect(seen.sort()).toEqual(['a note ordinary', 'b note ordinary', 'c note ordinary']);
  });

  test('a bad query is refused by the name of its field', async () => {
    const api = await served();
    const queries = [
      'limit=0',
      'limit=501',
      'limit=ten',
      'limit=1.5',
      'limit=1&limit=2',
      'after=x',
      'open=maybe',
      'status=done',
      'lmit=1',
    ];
    for (const query of queries) {
      const field = new RegExp(query.split('=')[0]);
      expect(await api.get(`${COMMITMENTS}?${query}`)).toMatchObject(
        refusal(400, 'invalid_input', field),
      );
    }
    expect((await api.get(`${COMMITMENTS}?limit=500&open=True`)).status).toBe(200);
  });

  test('an unknown route, agent or commitment is 404 in the shape of every error', async () => {
    const api = await served();
    for (const path of [
      '/nothing',
      '/api/nothing',
      MESSAGES,
      '/api/agents/nobody/pins',
      '/api/commitments/%E0%A4%A',
    ]) {
      expect(await api.get(path)).toMatchObject(refusal(404, 'not_found'));
    }
  });
});

describe('commitments', () => {
  test('130 simultaneous requests record exactly 100 commitments, and all are answered', async () => {
    const agent = ({ messages }) => {
      const results = messages.filter(({ role }) => role === 'tool').map(({ result }) => result);
      if (results[0]?.error) return say(results[0].error.code);
      return [commit(), WAIT][results.length] ?? say('recorded');
    };
    const api = await served({ script: { agent } });
    const conversations = Array.from({ length: 130 }, (_, n) => `c${n}`);
    const accepted = await Promise.all(
      conversations.map((conversation) => api.say({ conversation })),
    );
    expect(accepted.map(({ status }) => status)).toEqual(conversations.map(() => 202));

    const answers = [];
    for (const conversation of conversations) {
      const answer = async () =>
        (await api.get(transcript(conversation))).body.items.find(({ role }) => role === 'agent')
          .text;
      answers.push(await until(answer));
    }
    expect(answers.filter((text) => text.startsWith('recorded'))).toHaveLength(100);
    expect(answers.filter((text) => text.startsWith('capacity_exhausted'))).toHaveLength(30);
    expect((await api.get(`${COMMITMENTS}?limit=500`)).body.items).toHaveLength(100);
    expect((await api.get('/api/commitments/health')).body.agents).toMatchObject([
      { id: 'default', open: 100, capacity: 100 },
    ]);
  });

  test('a stale version is 409 and changes nothing', async () => {
    const api = await served({ script: { agent: once(WAIT) } });
    const before = await api.commitment('waiting');
    const { id, version } = before;
    const cancel = (version) =>
      api.post(`/api/commitments/${id}/cancel`, { version, reason: 'Not needed' });

    expect(await cancel(version - 1)).toMatchObject(refusal(409, 'stale_version'));
    expect((await api.get(`/api/commitments/${id}`)).body).toEqual(before);

    const { body } = await cancel(version);
    expect(body.history.at(-1)).toMatchObject({ status: 'cancelled', by: 'operator' });
    expect(await cancel(body.version)).toMatchObject(refusal(409, 'not_allowed', /never reopen/));
  });

  test('a signal wakes the work that waits on it, and the list shows it closed', async () => {
    const api = await served({ script: { agent: [WAIT, say('Waiting.'), say('Done.')] } });
    const { id } = await api.commitment('waiting');
    expect((await api.post('/api/agents/default/signals', { signal: 'go' })).body).toEqual({
      woken: [id],
    });

    await until(async () =>
      expect((await api.get(COMMITMENTS)).body.items).toMatchObject([
        { id, key: 'commitment:job', status: 'completed' },
      ]),
    );
    expect((await api.get(`${COMMITMENTS}?open=true`)).body.items).toEqual([]);
  });
});

describe('availability', () => {
  test('health is 200 while work is being done and 503 when it is not', async () => {
    const running = await served();
    const idle = await served({ ports: { bus: null } });
    expect(await running.get('/api/commitments/health')).toMatchObject({
      status: 200,
      body: { ok: true },
    });
    expect(await idle.get('/api/commitments/health')).toMatchObject({
      status: 503,
      body: { ok: false, problems: [{ code: 'no_heartbeat' }] },
    });
  });

  test('a host that has closed is 503', async () => {
    const api = await served();
    await api.host.close();
    expect(await api.say({ card: CARD })).toMatchObject({
      ...refusal(503, 'host_closed'),
      headers: { 'retry-after': '5' },
    });
  });
});
