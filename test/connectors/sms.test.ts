import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { openStore } from '../../host/record/open.ts';
import { sms } from '../../src/connectors/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { eventually } from '../support/process.ts';
import { scripted } from '../support/script.ts';
import { json, post } from './platforms/server.ts';
import { ACCOUNT, fakeTwilio, PERSON } from './platforms/twilio.ts';
import { closing, hosting } from './support.ts';

async function onTwilio(options = {}) {
  const stage = await closing(fakeTwilio());
  return { stage, ...(await hosting(sms({ ...stage.options, ...options }))) };
}

function signedFor(url, given) {
  const fields = { MessageSid: 'MM1', From: PERSON, To: ACCOUNT.number, Body: 'Hi', ...given };
  const signedText =
    url +
    Object.keys(fields)
      .sort()
      .map((key) => key + fields[key])
      .join('');
  const signature = createHmac('sha1', ACCOUNT.authToken).update(signedText).digest('base64');
  return post(new URLSearchParams(fields), { 'x-twilio-signature': signature });
}

test('a text comes from its number, and a changed or unsigned one is 401', async () => {
  const { stage, webhook, heard } = await onTwilio();
  const request = await stage.text('Café at 5 + 1 & more 🙂');
  const body = await request.clone().text();

  expect((await webhook(post(body.replace('more', 'less'), request.headers))).status).toBe(401);
  expect((await webhook(post(body))).status).toBe(401);
  expect(heard).toEqual([]);

  expect(await (await webhook(request)).text()).toBe('<Response/>');
  const from = `sms:${PERSON}`;
  expect(heard).toMatchObject([{ from, members: [from], text: 'Café at 5 + 1 & more 🙂' }]);
});

test('the signature is of the public address, with or without its port, and no other', async () => {
  const { webhook } = await onTwilio({ webhookUrl: 'https://127.0.0.1/sms?a=1#rc=3&rp=all' });
  const statusFor = async (url) => (await webhook(signedFor(url))).status;

  expect(await statusFor('https://127.0.0.1/sms?a=1')).toBe(200);
  expect(await statusFor('https://127.0.0.1:443/sms?a=1')).toBe(200);
  expect(await statusFor('https://127.0.0.1/other?a=1')).toBe(401);
});

test('a picture is named, and a status report or a text to another number is ignored', async () => {
  const { stage, webhook, heard } = await onTwilio();
  const others = [{ SmsStatus: 'delivered' }, { To: '+15555550198' }];
  for (const fields of [...others, { Body: '', MediaContentType0: 'image/jpeg' }])
    expect((await webhook(signedFor(stage.options.webhookUrl, fields))).status).toBe(200);
  expect(heard).toMatchObject([{ attachments: ['an MMS attachment (image/jpeg)'] }]);
});

test('texts that came while the host was down are taken at its start, but none from before its first', async () => {
  const stage = await closing(fakeTwilio());
  const store = await closing(openStore(':memory:'));
  const options = { data: ':memory:', model: scripted(), connectors: [sms(stage.options)] };
  const start = async () => closing((await openHost(options, { store })).host);

  await stage.text('For an earlier owner of the number');
  // Twilio's times are in whole seconds.
  const second = () => Math.floor(Date.now() / 1_000);
  const then = second();
  await eventually(() => expect(second()).toBeGreaterThan(then));

  const first = await start();
  await first.webhook('sms', await stage.text('One'));
  await first.close();
  for (const missed of ['Two', 'Three']) await stage.text(missed);

  const { items } = await (await start()).listMessages({
    agent: 'default',
    conversation: `sms:${PERSON}`,
  });
  expect(items.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual([
    'One',
    'Two',
    'Three',
  ]);
});

test('a swallowed send is not mistaken for the same words sent just before', async () => {
  const { stage, webhook, settled } = await onTwilio();
  stage.fail('hang_up');
  stage.fail('swallow');
  await webhook(await stage.text('One'));
  await settled(1);
  await webhook(await stage.text('Two'));

  expect(await settled(2)).toMatchObject([{ state: 'sent' }, { state: 'uncertain' }]);
  expect(await stage.shown()).toEqual(['Done.']);
});

test.each([
  ['has opted out', () => json({ code: 21610, message: 'Unsubscribed recipient' }, 400)],
  ['cannot be reached', () => json({ sid: 'SM1', status: 'failed' }, 201)],
])('a send to someone who %s has failed', async (_, answer) => {
  const { stage, webhook, settled } = await onTwilio();
  stage.fail(answer);
  await webhook(await stage.text('Hi'));
  expect(await settled(1)).toMatchObject([{ state: 'failed' }]);
});

test.each([
  [{ authToken: 'wrong' }, 'authToken was rejected'],
  [{ number: '+15555550198' }, 'does not own +15555550198'],
  [{ webhookUrl: undefined }, 'webhookUrl is missing'],
])('%o stops the start', async (options, words) => {
  await expect(onTwilio(options)).rejects.toThrow(words);
});
