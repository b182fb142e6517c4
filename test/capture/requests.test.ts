import { describe, expect, test } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { rig, SECOND } from '../support/rig.ts';
import { call, gate, say, textOf } from '../support/script.ts';
import { chat, hang, registerIn, release, toolNames } from '../support/tools.ts';
import { briefOf, capturing, classify, other, park, request } from './support.ts';

describe('modes', () => {
  test('with capture off no classifier is called', async () => {
    const host = await rig();
    await host.say('Write it');
    expect(host.model.counts()).toEqual({ agent: 1 });
  });

  test('in enforce a confident request is a commitment before the first model call', async () => {
    const host = await capturing({ 'Write it': request() });
    const asked = await host.say('Write it');

    expect(registerIn(host.model.requests.agent[0])).toContain('this turn is an attempt at it');
    expect(await asked.outcome).toMatchObject({ status: 'verified' });
    expect(await host.commitment()).toMatchObject({
      key: 'commitment:report',
      description: 'Write the report',
      request: ['Write it'],
    });
    expect(host.model.counts()).toEqual({ classifier: 2, agent: 1, writer: 1, verifier: 1 });
    expect([await host.states('user'), await host.states('agent')]).toEqual([
      ['admitted'],
      ['ordinary'],
    ]);
  });

  test.each([
    ['a question', other],
    ['low confidence', classify('request', { confidence: 0.6, work: [{ summary: 'Write' }] })],
    ['a request that names no work', classify('request')],
  ])('%s is an ordinary turn', async (_, reading) => {
    const host = await capturing({ Hello: reading });
    expect(await (await host.say('Hello')).outcome).toMatchObject({ status: 'answered' });
    expect(await host.commitments()).toEqual([]);
  });

  test('in shadow the decision is recorded, and nothing waits for it or follows from it', async () => {
    const slow = gate(request());
    const host = await capturing({ 'Write it': slow }, {}, { capture: 'shadow' });
    expect(await (await host.say('Write it')).reply).toBe('Done.');

    await release(host, slow);
    expect(await host.captures()).toMatchObject([
      { state: 'shadowed', decision: { outcome: 'admitted', job: { key: 'commitment:report' } } },
    ]);
    expect(await host.commitments()).toEqual([]);
  });

  test('a due is read in the zone of the person, and a bad key or due loses no work', async () => {
    const work = (fields) =>
      classify('request', { work: [{ summary: 'Fix the login', ...fields }] });
    const host = await capturing(
      {
        One: work({ key: 'a', due: '2031-07-01 at 9am' }),
        Two: work({ key: '?!', due: 'whenever' }),
      },
      {},
      { timeZone: 'Europe/Berlin' },
    );
    await host.say('One');
    await host.say('Two');

    expect((await host.commitment(0)).deadline).toBe('2031-07-01T07:00:00.000Z');
    expect((await host.commitment(1)).key).toBe('commitment:fix-the-login');
    const told = textOf(host.model.requests.agent[1]);
    expect(told).toContain('due: Tuesday 2031-07-01 at 09:00 (Europe/Berlin)');
    expect(told).toMatch(/cannot read "whenever".*\nThe usual deadline applies/);
  });

  test('at capacity the request is still answered, and the person is told', async () => {
    const host = await capturing(
      { One: request('a'), Two: request('b') },
      { agent: [park('a'), say('Later.'), say('I am full.')] },
      { openCommitments: 1 },
    );
    await host.say('One');
    expect(await (await host.say('Two')).reply).toContain('I am full.');
    expect(textOf(host.model.requests.agent.at(-1))).toContain('capacity_exhausted');
    expect((await host.notices()).at(-1)).toContain('not recorded as a commitment');
  });
});

describe('a classifier that fails', () => {
  test.each([
    ['an outage', new ModelError('outage', 'down')],
    ['bad credentials', new ModelError('credentials', 'no')],
    ['prose', say('It is a request.')],
    ['a malformed call', call('classify', { kind: 'demand' })],
  ])('with %s is asked once, and the message is answered', async (_, failure) => {
    const host = await capturing({ Hello: failure });
    expect(await (await host.say('Hello')).reply).toBe('Done.');
    expect(await host.captures()).toMatchObject([
      { state: 'classifier_unavailable', problem: expect.any(String) },
    ]);
    expect(host.model.counts().classifier).toBe(2);
    expect(await host.notices()).toEqual([]);
  });

  test('again and again is a warning in health, until it works', async () => {
    const host = await capturing({ Hello: say('Hm.'), 'Done.': say('Hm.') });
    const warnings = async () => (await host.host.health()).warnings.map(({ code }) => code);
    await host.say('Hello');
    expect(await warnings()).toEqual([]);
    await host.say('Hello');
    expect(await warnings()).toEqual(['capture_failing']);
    await host.say('Hi');
    expect(await warnings()).toEqual([]);
  });

  test('by never answering holds the message for thirty seconds', async () => {
    const host = await capturing({ Hello: hang });
    await host.say('Hello');
    await host.advance(29 * SECOND);
    expect(await chat(host)).toEqual(['user: Hello']);
    await host.advance(SECOND);
    expect(await chat(host)).toEqual(['user: Hello', 'agent: Done.']);
  });
});

describe('across a crash', () => {
  test('a saved decision is used, not asked for again', async () => {
    const host = await capturing({ 'Write it': request() }, { agent: [hang, say('Done.')] });
    await host.say('Write it');
    await host.crash();

    const asked = host.model.requests.classifier.filter((item) =>
      briefOf(item).includes('<message>'),
    );
    expect(asked).toHaveLength(1);
    expect(await host.statuses()).toEqual(['commitment:report completed']);
  });

  test('an intake that is cut off again and again is given up, and the message answered', async () => {
    const host = await capturing({ Hello: hang });
    await host.say('Hello');
    for (let crashes = 0; crashes < 8; crashes++) {
      await host.crash();
      await host.advance(16 * SECOND);
    }
    const asked = host.model.requests.classifier.filter((item) =>
      briefOf(item).includes('<message>'),
    );
    expect(asked.length).toBeGreaterThan(1);
    // A job has five tries, and a crash forgets the first, which costs no commit.
    expect(asked.length).toBeLessThanOrEqual(6);
    expect(await chat(host)).toEqual(['user: Hello', 'agent: Done.']);
  });
});

describe('order', () => {
  test('messages that arrive together share a turn, whichever is classified first', async () => {
    const slow = gate(other);
    const host = await capturing({ Hi: slow, 'Write it': request() });
    await host.say('Hi');
    await host.say('Write it');
    expect(host.model.requests.agent).toEqual([]);

    await release(host, slow);
    expect(host.model.requests.agent).toHaveLength(1);
    expect(textOf(host.model.requests.agent[0])).toMatch(/^Hi\nWrite it\n/);
    expect(await host.statuses()).toEqual(['commitment:report completed']);
  });

  test('"stop" drops a message that is still being classified', async () => {
    const slow = gate(request());
    const host = await capturing({ 'Write it': slow });
    await host.say('Write it');
    await host.say('stop');
    await release(host, slow);

    expect(await host.states()).toEqual(['dropped']);
    expect(host.model.requests.agent).toEqual([]);
    expect(await host.commitments()).toEqual([]);
  });
});

describe('in a group', () => {
  const group = { audience: ['ann', 'bob'] };

  test('what is not for the agent is only recorded, and is context for its next turn', async () => {
    const host = await capturing({});
    const aside = await host.say('The build is red', { ...group, from: 'bob', addressed: 'no' });
    expect(await aside.outcome).toMatchObject({ status: 'answered' });
    expect(host.model.counts()).toEqual({});

    await host.say('Why?');
    expect(textOf(host.model.requests.agent[0])).toBe(
      '"bob" said, not to you: The build is red\n"ann" says: Why?',
    );
  });

  test('only the last thirty such messages are kept for it', async () => {
    const host = await rig();
    for (let n = 1; n <= 35; n++) await host.say(`Aside ${n}.`, { ...group, addressed: 'no' });
    await host.say('Well?');
    const shown = textOf(host.model.requests.agent[0]);
    expect([shown.includes('Aside 5.'), shown.includes('Aside 6.')]).toEqual([false, true]);
  });

  test('a bare use of its name is classified once, and starts a turn only if meant for it', async () => {
    const host = await capturing({
      'default is slow': classify('other', { addressed: false }),
      'default, hello': classify('other', { addressed: true }),
    });
    await host.say('default is slow', { ...group, addressed: 'maybe' });
    expect(host.model.counts()).toEqual({ classifier: 1 });
    await host.say('default, hello', { addressed: 'maybe' });
    expect(await host.states()).toEqual(['ignored', 'ordinary']);
    expect(host.model.counts().agent).toBe(1);
  });

  test('with capture off a bare use of its name costs nothing', async () => {
    const host = await rig();
    await host.say('default is slow', { ...group, addressed: 'maybe' });
    await host.say('stop', { addressed: 'no' });
    expect(host.model.counts()).toEqual({});
    expect(await host.notices()).toEqual([]);
  });

  test('the model may stay silent, and that is no unanswered message', async () => {
    const host = await rig({ script: { agent: call('stay_silent') } });
    expect(await (await host.say('Thanks all', group)).reply).toBe('');
    await host.advance(3_600 * SECOND);
    expect(await chat(host)).toEqual(['user: Thanks all']);
    expect(await host.host.health()).toMatchObject({ ok: true });

    await host.say('Hello', { conversation: 'direct' });
    expect(toolNames(host.model.requests.agent[1])).not.toContain('stay_silent');
  });
});

test('an attachment that cannot be read is named to the model', async () => {
  const host = await rig();
  await host.say('See this', { attachments: ['plan.pdf (application/pdf)'] });
  expect(textOf(host.model.requests.agent[0])).toContain(
    'cannot read: ["plan.pdf (application/pdf)"]',
  );
});

describe('an agent made at run time', () => {
  test('starts in enforce, with retraction', async () => {
    const { host } = await rig();
    expect(await host.createAgent({ id: 'made' })).toMatchObject({
      settings: { commitments: true, capture: 'enforce', retraction: true },
      problem: null,
    });
    const quiet = await host.createAgent({ id: 'quiet', settings: { capture: 'off' } });
    expect(quiet.settings.capture).toBe('off');
  });

  test('is made with commitments off if they cannot be set up', async () => {
    const { host } = await rig();
    expect(
      await host.createAgent({ id: 'made', settings: { protect: ['test/**'] } }),
    ).toMatchObject({
      settings: { commitments: false },
      problem: expect.stringContaining('workspace'),
    });
  });
});

test('turning commitments on sets capture to enforce and retraction on', async () => {
  const { host } = await rig({ agent: { commitments: false } });
  const change = { agent: 'default', settings: { commitments: true }, reason: 'ready' };
  expect((await host.updateAgent(change)).settings).toMatchObject({
    capture: 'enforce',
    retraction: true,
  });
});

test("a small model's classifier gets a brief whose sections are whole", async () => {
  const host = await rig({
    agent: { capture: 'shadow', turn: { historyTokens: 2_000 } },
    script: { classifier: other },
  });
  for (let sent = 0; sent < 9; sent++) await host.say('and so on, '.repeat(500));

  expect(textOf(host.model.requests.classifier.at(-2))).toMatch(/<\/conversation>.*<message>\n/s);
});
