import { describe, expect, test } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { DAY, SECOND } from '../support/rig.ts';
import { call, gate, say, textOf } from '../support/script.ts';
import { look, notebook, registerIn, release } from '../support/tools.ts';
import { briefOf, capturing, classify, followUp, other, park, request } from './support.ts';

const ask = (key) => call('wait_on', { key, reason: 'human_input', question: 'Which colour?' });

describe('a follow-up', () => {
  test('to a running attempt is acknowledged, survives a crash, and steers it', async () => {
    const host = await capturing(
      { 'Draw it': request('draw'), 'In blue': followUp('draw') },
      { agent: [gate(look()), say('Blue it is.')] },
      { tools: notebook().tools },
    );
    await host.say('Draw it');
    await host.say('In blue');
    expect(await host.notices()).toEqual([expect.stringMatching(/^Noted\..*commitment:draw/)]);

    await host.crash();
    expect(textOf(host.model.requests.agent[1])).toContain('In blue');
    expect(textOf(host.model.requests.verifier[0])).toContain('<later_words>\nIn blue');
    const { id, allowance } = await host.commitment();
    expect(allowance.used.attempts).toBe(1);
    expect((await host.messages()).find(({ text }) => text === 'In blue').commitment).toBe(id);
  });

  test('to waiting work is its next attempt, and an unrelated message is not', async () => {
    const host = await capturing(
      { 'Draw it': request('draw'), Blue: followUp('commitment:draw') },
      { agent: [ask('draw'), say('Asked.'), say('Noon.'), say('Drawn.')] },
    );
    await host.say('Draw it');
    await host.say('What time is it?');
    expect(await host.statuses()).toEqual(['commitment:draw waiting']);
    expect(briefOf(host.model.requests.classifier[2])).toContain('"asked":"Which colour?"');

    await host.say('Blue');
    expect(await host.statuses()).toEqual(['commitment:draw completed']);
  });

  test('is matched only with work of its own sender', async () => {
    const host = await capturing(
      { 'Draw it': request('draw'), Blue: followUp('draw') },
      { agent: [ask('draw'), say('Asked.')] },
    );
    await host.say('Draw it', { audience: ['bob'] });
    await host.say('Blue', { from: 'bob' });
    expect(await host.states()).toEqual(['admitted', 'ordinary']);
    expect(await host.statuses()).toEqual(['commitment:draw waiting']);
  });

  test('that cannot be classified is taken as it would be with capture off', async () => {
    const host = await capturing(
      { 'Draw it': request('draw'), Blue: new ModelError('outage', 'down') },
      { agent: [ask('draw'), say('Asked.'), say('Drawn.')] },
    );
    await host.say('Draw it');
    await host.say('Blue');
    expect(await host.states()).toEqual(['admitted', 'association_unavailable']);
    expect(await host.statuses()).toEqual(['commitment:draw completed']);
  });

  test('whose work changed meanwhile goes to the model with that doubt', async () => {
    const slow = gate(followUp('draw'));
    const host = await capturing(
      { 'Draw it': request('draw'), Blue: slow },
      { agent: [ask('draw'), say('Asked.'), say('That was cancelled.')] },
    );
    await host.say('Draw it');
    await host.say('Blue');
    await host.operate('cancelCommitment');
    await release(host, slow);

    expect(textOf(host.model.requests.agent[2])).toContain(
      'but that has changed since it was sent',
    );
    expect(await host.statuses()).toEqual(['commitment:draw cancelled']);
    expect(await host.states()).toEqual(['admitted', 'retired']);
  });
});

describe('an unsure match', () => {
  async function inDoubt(answer, agent = [say('Which one?'), say('Right.')]) {
    const host = await capturing(
      { A: request('a'), B: request('b'), 'Make it shorter': followUp('a', 'b'), Answer: answer },
      { agent: [park('a'), say('Later.'), park('b'), say('Later.'), ...agent] },
    );
    for (const text of ['A', 'B', 'Make it shorter']) {
      await host.say(text);
      await host.advance(2 * SECOND);
    }
    return Object.assign(host, { doubt: async () => (await host.states())[2] });
  }

  test('goes to the model with the doubt stated, and the host asks nothing itself', async () => {
    const host = await inDoubt(other);
    expect(textOf(host.model.requests.agent[4])).toContain(
      'It may be about commitment:b or commitment:a, but the host cannot tell',
    );
    expect((await host.notices()).filter((text) => !text.includes('signal'))).toEqual([]);
    expect(await host.doubt()).toBe('asked');
  });

  test('the answer can admit it as new work, in the words first used', async () => {
    const host = await inDoubt(request('c', 'Shorten the page'));
    await host.say('Answer');
    expect(briefOf(host.model.requests.classifier.at(-2))).toContain('<task>\nMake it shorter');
    expect((await host.commitment(2)).request).toEqual(['Make it shorter', 'Answer']);
    expect(await host.doubt()).toBe('admitted');
  });

  test('the answer can attach it', async () => {
    const host = await inDoubt(followUp('b'));
    await host.say('Answer');
    expect(registerIn(host.model.requests.agent[5])).toMatch(
      /commitment:b is \w+; this turn is an attempt/,
    );
    expect(await host.doubt()).toBe('attached');
  });

  test.each([
    ['withdraw it', classify('withdrawal'), 'withdrawn'],
    ['be unrelated', other, 'retired'],
    ['be as unclear, and is not asked about again', followUp('a', 'b'), 'retired'],
  ])('the answer can %s', async (_, answer, state) => {
    const host = await inDoubt(answer);
    expect(await (await host.say('Answer')).reply).toContain('Right.');
    expect(await host.doubt()).toBe(state);
    expect((await host.states())[3]).not.toMatch(/in_doubt|asked/);
    expect(await host.statuses()).toEqual(['commitment:a waiting', 'commitment:b waiting']);
  });

  test.each([
    ['an ordinary answer', [say('Both are short already.')]],
    ['taking up work', [call('resume_commitment', { key: 'a' }), say('Is that better?')]],
  ])('%s retires the question', async (_, agent) => {
    expect(await (await inDoubt(other, agent)).doubt()).toBe('retired');
  });

  test('so does a message with its own terms, or a day without an answer', async () => {
    const registered = await inDoubt(other);
    await registered.say('Shorten the page', { commit: { key: 'c' } });
    expect(await registered.doubt()).toBe('retired');

    const left = await inDoubt(other);
    await left.advance(DAY);
    expect(await left.doubt()).toBe('retired');
  });
});

describe('"stop"', () => {
  async function twoWaiting(agent) {
    const host = await capturing(
      { A: request('a'), B: request('b') },
      {
        agent: [
          call('wait_on', { key: 'a', reason: 'external', until: '1d' }),
          say('Tomorrow.'),
          park('b'),
          say('Later.'),
        ],
      },
      agent,
    );
    await host.say('A', { audience: ['bob'] });
    await host.say('B', { from: 'bob' });
    return host;
  }

  test("with retraction cancels that person's idle work, and a follow-up then sends nothing", async () => {
    const host = await twoWaiting({ retraction: true });
    expect(await (await host.say('Stop!')).reply).toBe('Stopped, and cancelled commitment:a.');
    expect(await host.statuses()).toEqual(['commitment:a cancelled', 'commitment:b waiting']);

    const before = [await host.messages(), host.model.counts()];
    await host.advance(3 * DAY);
    expect([await host.messages(), host.model.counts()]).toEqual(before);
  });

  test('without it cancels nothing', async () => {
    const host = await twoWaiting({});
    await host.say('stop');
    expect(await host.statuses()).toEqual(['commitment:a waiting', 'commitment:b waiting']);
  });
});
