import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { slack } from '../../src/connectors/index.ts';
import { eventually } from '../support/process.ts';
import { call, commit, gate, say, textOf } from '../support/script.ts';
import { json, post } from './platforms/server.ts';
import { callback, fakeSlack, SECRETS, signed } from './platforms/slack.ts';
import { closing, hosting } from './support.ts';

async function onSlack(script, options = {}) {
  const stage = await closing(fakeSlack());
  const allow = [stage.ids.ann, stage.ids.bob];
  const hosted = await hosting(
    slack({ ...SECRETS, apiUrl: stage.apiUrl, allow, ...options }),
    script,
  );
  async function tell(...written) {
    const event = await stage.write(...written);
    expect(await stage.push(callback(event))).toBe(true);
    return event;
  }
  const texts = async (...place) => (await stage.posted(...place)).map(({ text }) => text);
  return { ...hosted, stage, tell, texts, bot: `<@${stage.ids.scout}>` };
}

test("each thread's reply is posted in that thread and nowhere else", async () => {
  const answer = (request) => say(`About ${/apples|pears|plums/.exec(textOf(request))}`);
  const slow = gate(answer);
  const { stage, tell, texts, settled, bot } = await onSlack({ agent: [slow, answer] });
  const [channel, direct] = [await stage.channel('fruit'), await stage.direct('ann')];

  const apples = await tell('ann', channel, `${bot} apples?`);
  const pears = await tell('bob', channel, `${bot} pears?`);
  await tell('ann', direct, 'plums?');
  await settled(2);
  slow.open();
  await settled(3);

  expect(await texts(channel, apples.ts)).toEqual(['About apples']);
  expect(await texts(channel, pears.ts)).toEqual(['About pears']);
  expect(await texts(channel)).toEqual([]);
  expect(await texts(direct)).toEqual(['About plums']);
});

test('mentions and replies are for the agent, its name may be, and the rest is only recorded', async () => {
  const { stage, tell, heard, bot } = await onSlack();
  const channel = await stage.channel('team');
  const { ts: thread_ts } = await tell('ann', channel, 'The build is red');
  const reply = (name, text) => tell(name, channel, text, { thread_ts });

  await reply('bob', 'Still scouting for the cause');
  await reply('ann', `Can you look, ${bot}?`);
  await reply('bob', 'And the logs too');
  await reply('bob', `<@${stage.ids.ann}> lunch?`);
  await tell('bob', channel, 'Maybe Scout knows');

  expect(heard.map(({ addressed }) => addressed)).toEqual([
    'no',
    'no',
    'yes',
    'yes',
    'no',
    'maybe',
  ]);
  expect(heard[2]).toMatchObject({
    text: 'Can you look, @scout?',
    conversation: heard[0].conversation,
  });
});

test('the members of a private channel are listed, and a public one has unlisted readers too', async () => {
  const { stage, tell, heard, bot } = await onSlack();
  const [open, closed] = [
    await stage.channel('open'),
    await stage.channel('closed', { is_private: true }),
  ];
  const [ann, bob, eve] = ['ann', 'bob', 'eve'].map(stage.identity);

  await tell('ann', await stage.direct('ann'), 'Hi');
  await tell('ann', open, `${bot} hi`);
  await tell('ann', closed, `${bot} hi`);
  await stage.as('ann', 'conversations.invite', { channel: closed, users: stage.ids.eve });
  await stage.push(callback({ type: 'member_joined_channel', channel: closed }));
  await tell('ann', closed, `${bot} hi again`);
  await stage.push(
    callback({ ...(await stage.write('ann', open, `${bot} hi`)), channel: 'C0GONE' }),
  );

  expect(heard.map(({ members }) => members)).toEqual([
    [ann],
    [ann, bob, `slack:${stage.team}:${open}:readers`],
    [ann, bob],
    [ann, bob, eve],
    [ann, `slack:${stage.team}:C0GONE:readers`],
  ]);
});

test('a channel whose members cannot be listed for now loses none of those on record', async () => {
  const { stage, tell, heard, bot } = await onSlack();
  const closed = await stage.channel('closed', { is_private: true });
  const first = await stage.write('ann', closed, `${bot} hi`);
  await stage.push(callback(first));

  await stage.as('ann', 'conversations.kick', { channel: closed, user: stage.ids.scout });
  await stage.push(callback({ type: 'member_left_channel', channel: closed }));
  await tell('ann', closed, `${bot} again`, { thread_ts: first.ts });

  const readers = `slack:${stage.team}:${closed}:readers`;
  expect(heard.at(-1).members).toEqual([...['ann', 'bob'].map(stage.identity), readers]);
});

test('edits, bots, its own echo and unknown events are acknowledged and ignored', async () => {
  const { stage, heard } = await onSlack();
  const event = await stage.write('ann', await stage.direct('ann'), 'Hi');
  const ignored = [
    { type: 'message', subtype: 'message_changed', channel: event.channel, message: event },
    { ...event, type: 'app_mention', edited: { ts: '2.0' } },
    { ...event, subtype: 'channel_join' },
    { ...event, bot_id: 'B1' },
    { ...event, user: stage.ids.scout },
    { ...event, ts: 7 },
    { type: 'brand_new_thing' },
    null,
  ];
  for (const one of ignored) expect(await stage.push(callback(one))).toBe(true);
  expect(await stage.push({ command: '/other' }, 'slash_commands')).toBe(true);
  expect(heard).toEqual([]);

  await stage.push(callback(event));
  expect(heard).toHaveLength(1);
});

test('a bad, old or missing signature is 401 and stores nothing', async () => {
  const { stage, webhook, heard } = await onSlack();
  const payload = callback(await stage.write('ann', await stage.direct('ann'), 'Hi'));
  const requests = [
    signed(payload, { secret: 'another secret' }),
    signed(payload, { ageSeconds: 400 }),
    signed(payload, { ageSeconds: -400 }),
    post(JSON.stringify({ ...payload, event_id: 'changed' }), signed(payload).headers),
    post(JSON.stringify(payload)),
  ];
  for (const request of requests) expect((await webhook(request)).status).toBe(401);
  expect(heard).toEqual([]);

  expect((await webhook(signed('{not json'))).status).toBe(200);
  const verified = await webhook(signed({ type: 'url_verification', challenge: 'abc' }));
  expect(await verified.json()).toEqual({ challenge: 'abc' });
});

test('with no signing secret no webhook is taken, not even one signed with an empty secret', async () => {
  const { webhook } = await onSlack({}, { signingSecret: undefined });
  expect((await webhook(signed(callback({}), { secret: '' }))).status).toBe(401);
});

test('markup is read as what was typed, and a file is named to the model', async () => {
  const { stage, heard, model, settled } = await onSlack();
  const channel = await stage.direct('ann');
  const markup = '1 &lt; 2 &amp;amp; <#C1|ops> <https://example.com/a?b&amp;c|the page> <!here>';
  const files = [{ name: 'report.pdf', mimetype: 'application/pdf' }];

  await stage.push(callback({ ...(await stage.write('ann', channel, 'x')), text: '', files }));
  await settled(1);
  expect(textOf(model.requests.agent[0])).toContain('report.pdf (application/pdf)');
  await stage.push(callback(await stage.write('ann', channel, markup)));
  expect(heard[1].text).toBe('1 < 2 &amp; #ops the page (https://example.com/a?b&c) @here');
});

test('a reply never becomes a mass mention or markup, and is stored as written', async () => {
  const text = '<!channel> @here *a_b_* **Note** `x<y` https://example.com.\n```sh\nls\n```';
  const { stage, tell, settled } = await onSlack({ agent: say(text) });
  const channel = await stage.direct('ann');
  await tell('ann', channel, 'Hi');
  expect(await settled(1)).toMatchObject([{ text }]);

  const [posted] = await stage.posted(channel);
  expect(posted).toMatchObject({ mrkdwn: false, unfurl_links: false });
  expect(posted.text).not.toMatch(/[<>]/);
  expect(posted.blocks[0].elements.flatMap(({ elements }) => elements)).toEqual([
    { type: 'text', text: '<!channel> @here *a_b_* ' },
    { type: 'text', text: 'Note', style: { bold: true } },
    { type: 'text', text: ' ' },
    { type: 'text', text: 'x<y', style: { code: true } },
    { type: 'text', text: ' ' },
    { type: 'link', url: 'https://example.com' },
    { type: 'text', text: '.\n' },
    { type: 'text', text: 'ls' },
  ]);
});

test('commands are written with "!" or after a mention, and notices suggest them so', async () => {
  const decisions = (request) => {
    const [, id] = /"id":"(c_\w+)"/.exec(textOf(request));
    return call('resolve_commitments', {
      decisions: [{ id, version: versions.at(-1), action: 'cancel', reason: 'asked' }],
    });
  };
  const waits = call('wait_on', { key: 'job', reason: 'external', signal: 'later' });
  const { host, stage, tell, texts, settled, model, bot } = await onSlack({
    agent: [commit(), waits, say('Waiting.'), call('review_commitments'), decisions, say('Asked.')],
  });
  const versions = [];
  host.subscribe((event) => event.type === 'commitment' && versions.push(event.version));
  const channel = await stage.channel('team');
  const { ts: thread_ts } = await tell('ann', channel, `${bot} do it`);
  const last = async () => (await texts(channel, thread_ts)).at(-1);
  await settled(1);

  await tell('ann', channel, 'Drop it', { thread_ts });
  await eventually(async () => expect(await last()).toContain('Asked.'));
  expect((await texts(channel, thread_ts)).join()).toContain('Send !confirm');

  const spent = model.counts();
  await tell('ann', channel, '!confirm', { thread_ts });
  await tell('ann', channel, `${bot} /commitments`, { thread_ts });
  await eventually(async () => expect(await last()).toContain('Nothing is owed'));
  expect(model.counts()).toEqual(spent);
});

test.each([
  ['not_in_channel', 'failed', 1, expect.stringContaining('Invite the app')],
  ['service_unavailable', 'sent', 2, null],
])('a send that Slack answers with %s ends as %s', async (error, state, sends, problem) => {
  const { stage, tell, settled } = await onSlack();
  stage.fail(() => json({ ok: false, error }));
  await tell('ann', await stage.direct('ann'), 'Hi');
  expect(await settled(1)).toMatchObject([{ state, problem }]);
  expect(stage.sends).toBe(sends);
});

test('a send in a thread whose answer is lost is found there', async () => {
  const { stage, tell, settled, bot } = await onSlack();
  const channel = await stage.channel('team');
  stage.fail('hang_up');
  const { ts } = await tell('ann', channel, `${bot} hi`);

  const [{ platformId }] = await settled(1);
  expect(await stage.posted(channel, ts)).toMatchObject([{ ts: platformId }]);
});

test('when Slack ends the socket another is opened, and closing the host leaves none', async () => {
  const { host, stage, tell, settled } = await onSlack();
  const connected = async () => (await host.health()).connectors[0].connected;

  stage.live().send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  await eventually(async () => expect(await connected()).toBe(false));
  await eventually(async () => expect(await connected()).toBe(true));
  await tell('ann', await stage.direct('ann'), 'Hi');
  await settled(1);

  await host.close();
  await eventually(() => expect(stage.live()).toBeUndefined());
});

test.each(['botToken', 'appToken'])('a wrong %s stops the start, and is named', async (field) => {
  await expect(onSlack({}, { [field]: 'wrong' })).rejects.toMatchObject({
    code: 'bad_config',
    message: expect.stringContaining(`${field} was rejected`),
  });
});

test('the manifest asks to read and list each kind of chat whose messages it subscribes to', () => {
  const page = readFileSync(new URL('../../docs/slack.md', import.meta.url), 'utf8');
  const { oauth_config, settings } = parse(/```yaml\n(display_information.*?)```/s.exec(page)[1]);
  const kinds = settings.event_subscriptions.bot_events.flatMap(
    (event) => /^message\.(\w+)/.exec(event)?.[1] ?? [],
  );
  expect(kinds).toEqual(['channels', 'groups', 'im', 'mpim']);
  expect(oauth_config.scopes.bot).toEqual(
    expect.arrayContaining([
      'chat:write',
      ...kinds.flatMap((kind) => [`${kind}:history`, `${kind}:read`]),
    ]),
  );
});
