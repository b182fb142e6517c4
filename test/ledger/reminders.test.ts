import { describe, expect, test } from 'vitest';
import { capturing, classify, promise } from '../capture/support.ts';
import { spyTool, waitOn } from '../host/fixtures.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../support/rig.ts';
import { call, commit, say, textOf, toolResults } from '../support/script.ts';
import { ledger, obedient, refused, useTool } from './support.ts';

const MUM = { text: 'Call your mum', when: 'Friday at 9' };
const PILLS = { text: 'Take your pills', when: 'at 8', repeat: 'daily' };
const NEWS = { text: 'Summarise the news', when: 'at 8', repeat: 'every weekday', task: true };
const TEAM = { conversation: 'team', audience: ['ann', 'bob'] };

async function assistant(agent = {}, inBackground = () => say('All quiet.')) {
  const play = (request) => {
    const opening = request.messages.findLast(({ role, volatile }) => role === 'user' && !volatile);
    return opening.text.includes('You have been given') ? inBackground(request) : obedient(request);
  };
  const host = await ledger({ agent, script: { agent: play } });
  return Object.assign(host, {
    remind: (args, message) => useTool(host, 'remind', args, message),
    reminders: (args, message) => useTool(host, 'reminders', args, message),
    sent: async (conversation) =>
      (await host.messages(conversation))
        .filter(({ id, role }) => role === 'agent' && id.startsWith('reminder:'))
        .map(({ text }) => text),
  });
}

describe('a reminder', () => {
  test("goes out on time in the person's zone, in its own words, across a restart, with no model call", async () => {
    const host = await assistant({ people: { ann: { timeZone: 'Europe/Berlin' } } });
    const set = await host.remind(MUM);
    expect(set.when).toBe('Friday 2030-01-04 at 09:00 (Europe/Berlin)');

    await host.restartAfter(3 * DAY - HOUR - SECOND);
    expect(await host.sent()).toEqual([]);
    await host.advance(SECOND);
    expect(await host.sent()).toEqual(['Call your mum']);

    await host.restartAfter(30 * DAY);
    expect(await host.sent()).toHaveLength(1);
    expect(await host.notices()).toEqual([]);
    expect(host.model.counts()).toEqual({ agent: 2 });
    expect(await host.commitments()).toEqual([]);
    expect(await host.get(set)).toMatchObject({ reminder: true, status: 'kept' });
  });

  test('is delivered through the connector of its conversation', async () => {
    const texts = [];
    const send = async ({ text }) => ({ messageId: String(texts.push(text)) });
    const connectors = [{ name: 'chat', start: async () => {}, stop: async () => {}, send }];
    const host = await ledger({ script: { agent: obedient }, options: { connectors } });
    const text = JSON.stringify(['remind', MUM]);
    await host.run('sendMessage', {
      id: 'm',
      conversation: 'c',
      from: 'ann',
      text,
      connector: 'chat',
    });
    await host.restartAfter(3 * DAY);

    expect(texts).toEqual(['Noted.', 'Call your mum']);
  });

  test('that repeats comes once after an outage, says that it is late, and carries on', async () => {
    const host = await assistant();
    const set = await host.remind(PILLS);
    expect(set.later).toHaveLength(2);

    await host.restartAfter(5 * DAY);
    expect(await host.sent()).toHaveLength(1);
    expect(await host.notices()).toEqual([expect.stringMatching(/late.*Sunday/)]);
    await host.restartAfter(23 * HOUR);
    expect(await host.sent()).toHaveLength(2);
    expect((await host.occurrences(set)).map(({ outcome }) => outcome).join(' ')).toBe(
      'missed missed missed missed satisfied satisfied',
    );

    await host.say('Done that');
    expect(textOf(host.model.requests.agent.at(-1)).match(/sent the reminder/g)).toHaveLength(1);
  });

  test('can be listed, moved, reworded and cancelled, while the tools stay the same', async () => {
    const host = await assistant();
    const [mum, pills] = [await host.remind(MUM), await host.remind(PILLS)];
    expect((await host.remind(MUM)).id).toBe(mum.id);

    expect(await host.reminders({ id: mum.id, when: 'Saturday at 10', text: '' })).toMatchObject({
      replaces: mum.id,
      next: expect.stringContaining('needs no cancelling'),
    });
    await host.reminders({ id: mum.id, text: 'Call your dad' });
    expect(await host.reminders({ id: pills.id, cancel: true })).toMatchObject({
      status: 'cancelled',
    });
    expect((await host.reminders()).reminders).toMatchObject([
      { text: 'Call your dad', when: 'Saturday 2030-01-05 at 10:00 (UTC)' },
    ]);

    await host.restartAfter(4 * DAY + HOUR);
    expect(await host.sent()).toEqual(['Call your dad']);
    expect((await host.reminders({ id: mum.id, when: '1h' })).error).toEqual(
      refused('not_allowed', /gone off.*call remind/),
    );
    const offered = host.model.requests.agent.map(({ tools }) => JSON.stringify(tools));
    expect(new Set(offered).size).toBe(1);
  });

  test('in a group names its person, who alone can change it, and private ones stay private', async () => {
    const host = await assistant();
    const secret = await host.remind({ ...MUM, text: 'See the doctor' });
    const { id } = await host.remind(MUM, TEAM);
    const bob = { ...TEAM, from: 'bob' };

    expect((await host.reminders({}, TEAM)).reminders).toMatchObject([{ id }]);
    expect((await host.reminders({}, bob)).reminders).toMatchObject([{ id, for: 'ann' }]);
    expect((await host.reminders({ id, cancel: true }, bob)).error.code).toBe('forbidden');
    expect((await host.reminders({ id: secret.id }, TEAM)).error.code).toBe('not_found');

    // From her own chat she can move it, but put no words into the group.
    expect((await host.reminders({ id, text: 'Psst' })).error.code).toBe('forbidden');
    await host.reminders({ id, when: 'in 1 minute' });
    await host.advance(MINUTE);
    expect([await host.sent('team'), await host.sent()]).toEqual([['ann: Call your mum'], []]);
  });

  test('is never sent once its conversation is erased, and leaves no words', async () => {
    const host = await assistant();
    const { id } = await host.remind(PILLS);
    await host.reminders({ id, when: '9am' });
    await host.restartAfter(DAY);
    await host.run('eraseConversation', { conversation: 'main', reason: 'asked' });
    await host.restartAfter(3 * DAY);

    expect(await host.sent()).toEqual(['[withheld]']);
    for (const table of ['obligations', 'messages', 'inbox', 'receipts', 'transcript', 'journal'])
      expect(JSON.stringify(host.store.find(table, {}))).not.toMatch(/pills/i);
  });

  test('is held back when the message that set it is revoked, even if it was moved after a clearing', async () => {
    const host = await assistant();
    const { id } = await host.remind(MUM);
    await host.say('/clear');
    await host.reminders({ id, when: 'tomorrow' });
    await host.run('revokeMaterial', {
      conversation: 'main',
      kind: 'message',
      id: 'm1',
    });
    await host.restartAfter(4 * DAY);

    expect(await host.sent()).toEqual([]);
  });

  test('can be set and moved by an operator', async () => {
    const host = await assistant();
    const set = await host.add({
      statement: 'Stretch',
      due: 'Friday',
      reminder: true,
      by: 'ann',
      audience: [],
      conversation: 'main',
    });
    await host.decide('supersedeObligation', set, { statement: 'Walk', due: 'in 1 minute' });
    expect((await host.reminders()).reminders).toMatchObject([{ text: 'Walk' }]);

    await host.advance(MINUTE);
    expect(await host.sent()).toEqual(['Walk']);
  });

  test('that is part of a commitment is evidence for its verifier', async () => {
    const host = await ledger({ script: { agent: [commit(), call('remind', MUM), say('Set.')] } });
    await host.say('Book a table, and remind me');

    expect(textOf(host.model.requests.verifier[0])).toMatch(
      /write remind succeeded:\n.*\n-> .*2030-01-04/,
    );
  });
});

describe('a task', () => {
  test("is done and verified on each weekday, with its message's context", async () => {
    const news = spyTool('news', 'read');
    const work = ({ messages }) =>
      messages.at(-1).role === 'tool' ? say('All quiet.') : call('news');
    const host = await assistant({ tools: [news] }, work);
    await host.remind(NEWS, { context: { tenant: 'acme' } });

    await host.restartAfter(23 * HOUR);
    for (let day = 0; day < 5; day++) await host.restartAfter(DAY);
    expect(await host.notices()).toEqual(Array(4).fill(expect.stringContaining('All quiet.')));
    expect(news.run.mock.calls[0][1].context).toEqual({ tenant: 'acme' });
  });

  describe("is held to the person's own words", () => {
    const FIRST = 'Every weekday at 8, summarise the news, but no sport';
    const LATER = 'Make it 8:30, and in French';

    async function scheduled() {
      const move = (request) =>
        call('reminders', { id: toolResults(request).at(-1).id, when: '8:30' });
      const agent = [say('Which news?'), call('remind', NEWS), say('Set.'), move, say('Done.')];
      const host = await ledger({ script: { agent } });
      for (const text of [FIRST, 'The local news', LATER, 'Thanks']) await host.say(text);
      return host;
    }
    const wordsFor = (host, role) =>
      /<(requester_words|task)>(.*?)<\/\1>/s.exec(textOf(host.model.requests[role].at(-1)))[2];

    test('which the agent, the writer and the verifier all get', async () => {
      const host = await scheduled();
      await host.restartAfter(DAY);

      for (const role of ['agent', 'writer', 'verifier'])
        expect(wordsFor(host, role).trim().split('\n\n')).toEqual([
          expect.stringMatching(/From the host: this is one run.*"Summarise the news"/),
          ...[FIRST, 'The local news', LATER],
        ]);
    });

    const supersede = (terms) => async (host) => {
      const [task] = await host.list({ open: true });
      const when = { rrule: 'FREQ=DAILY', due: 'tomorrow at 7am', force_terminate: true };
      await host.decide('supersedeObligation', task, { ...when, ...terms });
    };
    test.each([
      ['after an operator has moved it', supersede({ statement: NEWS.text }), true],
      ['unless an operator has reworded it', supersede({ statement: 'Summarise it all' }), false],
      ['unless they were cleared', (host) => host.say('/clear'), false],
    ])('%s', async (_, change, isKept) => {
      const host = await scheduled();
      await change(host);
      await host.restartAfter(DAY);

      expect(wordsFor(host, 'writer')).toContain('Summarise');
      expect(wordsFor(host, 'writer').includes('no sport')).toBe(isKept);
    });
  });

  test('cannot be set, nor a reminder cancelled, with nobody asking', async () => {
    let id: string;
    const steps = [() => call('remind', NEWS), () => call('reminders', { id, cancel: true })];
    const host = await assistant({}, () => steps.shift()?.() ?? say('Done.'));
    ({ id } = await host.remind(MUM));
    await host.remind({ ...NEWS, when: 'in 1 minute', repeat: undefined });
    await host.advance(MINUTE);

    expect(textOf(host.model.requests.agent.at(-1)).match(/"forbidden"/g)).toHaveLength(2);
    expect(await host.list({ open: true })).toMatchObject([{ id }]);
  });

  test('that is cancelled runs no more, and the run that has begun is left to its verdict', async () => {
    const key = 'summarise-the-news';
    const steps = [waitOn('human_input', { question: 'Which?' }, key)];
    const host = await assistant({}, () => steps.shift() ?? say('Asked.'));
    const { id } = await host.remind(NEWS);
    await host.restartAfter(23 * HOUR);

    const cancelled = await host.reminders({ id, cancel: true }, { conversation: 'other' });
    expect(cancelled.running).toContain(key);
    await host.restartAfter(2 * DAY);
    expect(await host.commitments()).toMatchObject([{ status: 'waiting' }]);
  });
});

test('a person has only so many reminders, and so many runs of tasks in a day', async () => {
  const host = await assistant({ reminders: { perPerson: 2, tasksPerDay: 2 } });
  const full = refused('capacity_exhausted');
  expect((await host.remind({ ...NEWS, when: '11pm', repeat: 'hourly' })).error).toEqual(full);
  const { id } = await host.remind(NEWS);
  expect((await host.reminders({ id, repeat: 'every 8 hours' })).error).toEqual(full);

  await host.remind(MUM);
  expect((await host.remind(PILLS, { conversation: 'other' })).error).toEqual(full);
  expect((await host.reminders({ id, when: '7am' })).error).toBeUndefined();
  expect((await host.remind(PILLS, { conversation: 'his', from: 'bob' })).error).toBeUndefined();
});

test('"what do you owe me?" has one answer, with no settings', async () => {
  const host = await assistant();
  await host.remind(MUM);
  await host.add({ statement: 'Send the quote', owedBy: 'default', due: 'in 2 months' });
  await host.add({ statement: 'Not hers to see', owedBy: 'default', audience: [] });

  expect(await useTool(host, 'review_commitments')).toMatchObject({
    items: [],
    reminders: [{ text: 'Call your mum' }],
    obligations: [{ text: 'Send the quote' }],
  });
});

test.each([
  ['by default', {}, 2],
  ['with commitments off', { commitments: false }, 2],
  ['when turned off', { reminders: { enabled: false } }, 0],
  ["beside an agent's own tool of that name", { tools: [spyTool('remind', 'read')] }, 1],
])('the tools that are offered %s', async (_, agent, count) => {
  const host = await assistant(agent);
  await host.say('Hi');
  const offered = host.model.requests.agent[0].tools.filter(({ name }) => /^remind/.test(name));

  expect(offered).toHaveLength(count);
  expect(JSON.stringify(offered).length).toBeLessThanOrEqual(850);
});

test('with capture, a reminder that is set is no promise, though another in that reply is', async () => {
  const reply = 'I will remind you on Friday, and look into the crash.';
  const host = await capturing(
    {
      'Remind me': classify('other'),
      [reply]: promise('Remind Ann to call', 'Look into the crash'),
    },
    { agent: [call('remind', MUM), say(reply)] },
  );
  await host.say('Remind me');

  expect(await host.statuses()).toEqual(['commitment:crash proposed']);
  expect(textOf(host.model.requests.classifier[1])).toMatch(/<scheduled.*\n.*Call your mum/);
});
