import { expect, onTestFinished, test } from 'vitest';
import { telegram } from '../../src/connectors/index.ts';
import { telegramApi } from '../../src/connectors/telegram/api.ts';
import { eventually } from '../support/process.ts';
import { call, commit, say, textOf } from '../support/script.ts';
import { json, platformServer } from './platforms/server.ts';
import { BOT, declined, fakeTelegram, GROUP, message, TOKEN } from './platforms/telegram.ts';
import { closing, hosting } from './support.ts';

async function onTelegram(script, options = {}) {
  const stage = await closing(fakeTelegram());
  const connector = telegram({ botToken: TOKEN, apiUrl: stage.url, allow: [42, 43], ...options });
  return { stage, ...(await hosting(connector, script)) };
}

const inGroup = (id, text, fields) => message(id, text, { chat: GROUP, ...fields });

test('a reply of 13,000 characters with a 429 on its second part arrives whole, in order, once', async () => {
  const lines = Array.from({ length: 1_000 }, (_, index) => `line ${index} 🙂`.padEnd(12, '.'));
  const text = `${lines.join('\n')}.`;
  const { stage, settled, model } = await onTelegram({ agent: say(text) });
  stage.fail('busy', 1);
  await stage.push(message(1, 'Tell me everything'));

  expect(text).toHaveLength(13_000);
  expect(await settled(1)).toMatchObject([{ state: 'sent' }]);
  expect(stage.shown().join('')).toBe(text);
  expect([stage.sent.length, stage.sends, model.counts()]).toEqual([4, 5, { agent: 1 }]);
});

test("a topic's reply goes to that topic, and a reply chain is no topic", async () => {
  const answer = (request) => say(`About ${/apples|pears|plums/.exec(textOf(request))}`);
  const { stage, settled } = await onTelegram({ agent: answer });
  const topic = (message_thread_id) => ({ message_thread_id, is_topic_message: true });
  await stage.push(
    inGroup(1, '@ScoutTestBot apples', topic(5)),
    inGroup(2, '@ScoutTestBot pears', topic(6)),
    inGroup(3, '@ScoutTestBot plums', { message_thread_id: 1 }),
  );
  await settled(3);

  expect(
    stage.sent.map((sent) => [sent.text, sent.chat_id, sent.message_thread_id]).sort(),
  ).toEqual([
    ['About apples', GROUP.id, 5],
    ['About pears', GROUP.id, 6],
    ['About plums', GROUP.id, undefined],
  ]);
});

test('mentions, replies and commands in a group are for the agent, and its name may be', async () => {
  const { stage, heard } = await onTelegram();
  const replyTo = (fields) => ({ reply_to_message: { message_id: 1, from: BOT, ...fields } });
  const cases = [
    ['@scouttestbot, look', {}, 'yes', 'look'],
    ['ask @ScoutTestBot2', {}, 'no'],
    ['thanks', replyTo(), 'yes'],
    ['in its topic', replyTo({ forum_topic_created: {} }), 'no'],
    ['does scout know?', {}, 'maybe'],
    ['/commitments', {}, 'yes'],
    ['/approve@ScoutTestBot r1', {}, 'yes', '/approve r1'],
    ['/clear@OtherBot', replyTo(), 'no'],
    ['!link ABC', replyTo(), 'yes', '/link ABC'],
    ['/weather', {}, 'no'],
    ['/clear', { forward_origin: {} }, 'no', 'Forwarded: /clear'],
    [
      'see this',
      { entities: [{ offset: 4, length: 4, url: 'https://example.com' }] },
      'no',
      'see this (https://example.com)',
    ],
  ];
  await stage.push(...cases.map(([text, fields], index) => inGroup(index, text, fields)));

  expect(heard.map(({ addressed, text }) => [addressed, text])).toEqual(
    cases.map(([written, , addressed, read = written]) => [addressed, read]),
  );
});

test('those who have spoken in a group are its members until they leave', async () => {
  const { stage, heard } = await onTelegram();
  await stage.push(inGroup(1, 'One'), inGroup(2, 'Two', { user: 43 }));
  stage.gone.push(42);
  await stage.push(
    inGroup(3, undefined, { left_chat_member: { id: 42 } }),
    inGroup(4, 'Three', { user: 43 }),
  );

  const others = `telegram:${GROUP.id}:readers`;
  expect(heard.map(({ members }) => members)).toEqual([
    ['telegram:42', others],
    ['telegram:43', 'telegram:42', others],
    ['telegram:43', others],
  ]);
});

test('work is listed in another topic of its group, and work from a direct chat is not', async () => {
  const waits = (key) => [
    commit(key),
    call('wait_on', { key, reason: 'external', signal: 'later' }),
    say('Waiting.'),
  ];
  const { stage, settled, model } = await onTelegram({
    agent: [...waits('secret'), ...waits('shared'), call('review_commitments'), say('Listed.')],
  });
  const topic = (message_thread_id) => ({ message_thread_id, is_topic_message: true });
  const updates = [
    message(1, 'Do it'),
    inGroup(2, '@ScoutTestBot do it', topic(5)),
    inGroup(3, '@ScoutTestBot what is open?', { user: 43, ...topic(6) }),
  ];
  for (const [index, update] of updates.entries()) {
    await stage.push(update);
    await settled(index + 1);
  }

  const seen = textOf(model.requests.agent.at(-1));
  expect(seen).toContain('commitment:shared');
  expect(seen).not.toContain('commitment:secret');
});

test('no bad update blocks those behind it, and a voice note is named to the model', async () => {
  const { stage, settled, model } = await onTelegram();
  const isPassed = await stage.push(
    { edited_message: message(1, 'An edit').message },
    { message: 'not a message' },
    { something_new: {} },
    message(2, 'A bot', { from: { id: 43, is_bot: true } }),
    message(3, 'A stranger', { user: 99 }),
    message(4, 'x'.repeat(300_000)),
    message(5, undefined, { new_chat_members: [] }),
    message(6, undefined, { voice: { mime_type: 'audio/ogg' } }),
  );
  await settled(1);

  expect(isPassed).toBe(true);
  expect(model.counts()).toEqual({ agent: 1 });
  expect(textOf(model.requests.agent[0])).toContain('voice (audio/ogg)');
});

test('formatting goes as entities, so no text is read as markup', async () => {
  const { stage, settled } = await onTelegram({ agent: say('🙂 **Run** `a_b` <b>[x](y)*') });
  await stage.push(message(1, 'Hi'));
  await settled(1);

  expect(stage.sent[0]).not.toHaveProperty('parse_mode');
  expect(stage.sent[0]).toMatchObject({
    text: '🙂 Run a_b <b>[x](y)*',
    entities: [
      { type: 'bold', offset: 3, length: 3 },
      { type: 'code', offset: 7, length: 3 },
    ],
  });
});

test.each([
  [403, 'failed'],
  [502, 'uncertain'],
])('a send that Telegram answers with %i is %s', async (status, state) => {
  const { stage, settled } = await onTelegram();
  stage.fail(() => declined(status, 'Not today'));
  await stage.push(message(1, 'Hi'));
  expect(await settled(1)).toMatchObject([
    { state, problem: expect.stringContaining('Not today') },
  ]);
});

test('an outage shows in health without the token, and what was owed goes out after it', async () => {
  const { host, stage, settled, deliveries } = await onTelegram();
  await stage.goDown();
  await eventually(async () =>
    expect(JSON.stringify((await host.health()).warnings)).toContain('ECONNREFUSED'),
  );
  expect(JSON.stringify(await host.health())).not.toContain(TOKEN);

  const fields = { conversation: 'telegram:42', from: 'telegram:42', connector: 'telegram' };
  await host.sendMessage({ agent: 'default', id: 'm1', text: 'Hi', ...fields });
  await eventually(async () =>
    expect((await deliveries())[0].problem).toContain('cannot be reached'),
  );
  await stage.comeBack();
  await eventually(async () => expect((await host.health()).warnings).toEqual([]));
  await stage.push(message(1, 'Hi', { user: 43 }));
  expect(await settled(2)).toMatchObject([{ state: 'sent' }, { state: 'sent' }]);
});

test('a webhook without the secret that was registered is 401 and stores nothing', async () => {
  const { stage, webhook, heard } = await onTelegram({}, { webhookUrl: 'https://127.0.0.1/hook' });
  for (const secret of ['', 'wrong', TOKEN])
    expect((await webhook(stage.request(message(1, 'Hi'), secret))).status).toBe(401);
  expect(heard).toEqual([]);
});

test.each([
  ['botToken', '7000:wrong'],
  ['webhookUrl', 'http://127.0.0.1/hook'],
])('a wrong %s stops the start, and is named', async (field, value) => {
  await expect(onTelegram({}, { [field]: value })).rejects.toThrow(`${field} was rejected`);
});

test("a proxy's own JSON is not taken for Telegram's answer", async () => {
  const proxy = await platformServer({
    isSend: () => false,
    answer: () => json({ message: 'Bad gateway' }, 502),
  });
  onTestFinished(proxy.goDown);
  const call = telegramApi(TOKEN, proxy.url);

  await expect(call(new AbortController().signal, (api) => api.getMe())).rejects.toThrow(
    'Telegram did not answer.',
  );
});
