import { describe, expect, test } from 'vitest';
import { refusals, spyTool, waitOn } from '../host/fixtures.ts';
import { DAY, HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { commit, gate, say, textOf, verdict } from '../support/script.ts';

/** An agent that commits, waits, and says "Done." at every call after that. */
async function waiting(wait, { agent = {}, script = {}, message = {} } = {}) {
  const host = await rig({
    agent,
    script: { agent: [commit(), wait, say('Waiting.'), say('Done.')], ...script },
  });
  await host.say('Do it', message);
  return host;
}

const ASLEEP = { agent: 3, writer: 1 };
const WOKEN_ONCE = { agent: 4, writer: 1, verifier: 1 };
const lastPrompt = ({ model }) => textOf(model.requests.agent.at(-1));
const signal = async (host, name) => {
  const { woken } = await host.host.sendSignal({ agent: 'default', signal: name });
  await host.settle();
  return woken;
};

describe('for a time', () => {
  test('it wakes on the minute, and not before', async () => {
    const host = await waiting(waitOn('external', { until: '10m' }));
    await host.advance(10 * MINUTE - SECOND);
    expect(host.model.counts()).toEqual(ASLEEP);
    expect(await host.commitment()).toMatchObject({ status: 'waiting', waitingFor: 'external' });

    await host.advance(SECOND);
    expect(host.model.counts()).toEqual(WOKEN_ONCE);
  });

  test.each([
    ['up', (host) => host.advance(17 * MINUTE).then(() => host.crash())],
    ['down', (host) => host.crash({ downMs: 17 * MINUTE })],
  ])(
    'ten minutes, with restarts at minutes 3 and 20 and the host %s between, wake once',
    async (_, toMinute20) => {
      const host = await waiting(waitOn('external', { until: '10m' }));
      await host.advance(3 * MINUTE);
      await host.crash();
      expect(host.model.counts()).toEqual(ASLEEP);

      await toMinute20(host);
      await host.advance(HOUR);
      expect(host.model.counts()).toEqual(WOKEN_ONCE);
      expect(await host.notices()).toEqual([expect.stringMatching(/^Verified/)]);
    },
  );

  test('thirty days, with one conversation idle and one waiting, cost no call and no attempt', async () => {
    const host = await waiting(waitOn('external', { until: '40d' }), {
      agent: { deadlineDays: 60 },
    });
    await host.say('Hello', { conversation: 'idle' });
    const before = [host.model.counts(), await host.commitment()];
    await host.advance(30 * DAY);

    expect([host.model.counts(), await host.commitment()]).toEqual(before);
  });
});

describe('for the outside world', () => {
  test('a check is polled less and less often, with no model, until it passes', async () => {
    const build = spyTool('build', 'read', { run: () => ({ state: 'running' }) });
    const check = { tool: 'build', args: {}, path: '/state', op: 'equals', value: 'green' };
    const host = await waiting(waitOn('external', { check }), { agent: { tools: [build] } });
    const pollsIn = async (ms) => {
      build.run.mockClear();
      await host.advance(ms);
      return build.run.mock.calls.length;
    };
    const early = await pollsIn(HOUR);
    await host.crash();
    const late = await pollsIn(HOUR);
    expect(late).toBeGreaterThan(0);
    expect(late).toBeLessThan(early);
    expect(host.model.counts()).toEqual(ASLEEP);

    build.run.mockReturnValue({ state: 'green' });
    expect(await pollsIn(HOUR)).toBe(1);
    expect(host.model.counts()).toEqual(WOKEN_ONCE);
  });

  test('a signal wakes it once, and another name does not', async () => {
    const host = await waiting(waitOn('external', { signal: 'paid', until: '1h' }));
    expect(await host.notices()).toEqual([expect.stringContaining('signal "paid"')]);
    expect(await signal(host, 'shipped')).toEqual([]);

    expect(await signal(host, 'paid')).toEqual([(await host.commitment()).id]);
    expect(await signal(host, 'paid')).toEqual([]);
    await host.advance(2 * HOUR);
    expect(host.model.counts()).toEqual(WOKEN_ONCE);
  });

  test('a signal that comes before the turn has ended is not lost', async () => {
    const lastWord = gate(say('Waiting.'));
    const agent = [commit(), waitOn('external', { signal: 'paid' }), lastWord, say('Done.')];
    const host = await waiting(undefined, { script: { agent } });
    await signal(host, 'paid');
    lastWord.open();
    await host.advance(MINUTE);

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test.each([
    ['with nothing to end it', 'external', {}, 'invalid_input'],
    ['for a past time', 'external', { until: '2020-01-01' }, 'unprocessable'],
    [
      'on a check that writes',
      'external',
      { check: { tool: 'post', op: 'exists' } },
      'invalid_input',
    ],
    ['with no question', 'human_input', {}, 'invalid_input'],
    [
      "for a reason that is the host's to give",
      'approval',
      { question: 'May I?' },
      'invalid_input',
    ],
  ])('a wait %s goes back to the model', async (_, reason, fields, code) => {
    const host = await waiting(waitOn(reason, fields), {
      agent: { tools: [spyTool('post', 'write')] },
    });

    expect(refusals(host)).toEqual([code]);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('for a person', () => {
  const question = waitOn('human_input', { question: 'Which colour?' });

  test.each(['human_input', 'access'])(
    '%s is asked for once, and the answer is the next attempt',
    async (reason) => {
      const host = await waiting(waitOn(reason, { question: 'Which colour?' }));
      await host.crash({ downMs: DAY });
      expect(await host.notices()).toEqual([expect.stringMatching(/^ann: .*Which colour\?/)]);
      expect(await host.commitment()).toMatchObject({ waitingFor: reason });

      const answer = await host.say('Blue');
      expect(await answer.outcome).toMatchObject({ status: 'verified' });
      expect(host.model.counts()).toEqual(WOKEN_ONCE);
      expect((await host.commitment()).allowance.used.attempts).toBe(2);
    },
  );

  test('an answer unblocks, and does not complete', async () => {
    const host = await waiting(question, { script: { verifier: verdict('fail') } });
    await host.say('Blue, and consider it done');

    expect(await host.commitment()).toMatchObject({ status: 'open' });
  });

  test('another person, another conversation and a command are no answer', async () => {
    const host = await waiting(question, { message: { audience: ['bo'] } });
    await host.say('Red', { from: 'bo' });
    await host.say('Red', { conversation: 'other' });
    await host.say('/commitments');

    expect(await host.commitment()).toMatchObject({
      status: 'waiting',
      allowance: { used: { attempts: 1 } },
    });
  });

  test('of two questions, the latest is answered first', async () => {
    const ask = (key) => [waitOn('human_input', { question: `${key}?` }, key), say('Asked.')];
    const host = await rig({ script: { agent: [...ask('one'), ...ask('two'), say('Done.')] } });
    for (const key of ['one', 'two']) {
      await host.say('Do it', { commit: { key } });
      await host.advance(SECOND);
    }
    await host.say('Blue');
    expect(await host.commitments()).toMatchObject([
      { status: 'waiting' },
      { status: 'completed' },
    ]);

    await host.say('Round');
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test('an operator can answer by id', async () => {
    const host = await waiting(question);
    const { id, version } = await host.commitment();
    await host.host.answerCommitment({ id, version, answer: 'Use ultramarine' });
    await host.settle();

    expect(lastPrompt(host)).toContain('Use ultramarine');
    expect(host.model.counts()).toEqual(WOKEN_ONCE);
  });

  test('an answer with no attempt left is still answered, and the question is not put again', async () => {
    const host = await waiting(question, { agent: { allowance: { attempts: 1 } } });
    expect(await (await host.say('Blue')).reply).toMatch(/^Done\./);
    expect(await host.commitment()).toMatchObject({ waitingFor: 'allowance' });

    await host.operate('raiseCommitment', { allowance: { attempts: 2 } });
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('at the deadline', () => {
  test('a wait stops with one notice, and goes on when the deadline is moved', async () => {
    const host = await waiting(waitOn('external', { signal: 'go' }), {
      agent: { deadlineDays: 1 },
    });
    await host.advance(DAY);
    await host.crash({ downMs: 2 * DAY });
    expect(await host.commitment()).toMatchObject({ status: 'waiting', waitingFor: 'deadline' });
    expect((await host.notices()).slice(1)).toEqual([expect.stringContaining('deadline passed')]);
    expect(host.model.counts()).toEqual(ASLEEP);

    await host.operate('raiseCommitment', { deadline: '1d' });
    await signal(host, 'go');
    expect(host.model.counts()).toEqual(WOKEN_ONCE);
  });

  test('a host that was down past both the wait and the deadline calls no model', async () => {
    const host = await waiting(waitOn('external', { until: '1h' }));
    await host.crash({ downMs: 8 * DAY });

    expect(await host.commitment()).toMatchObject({
      waitingFor: 'deadline',
      allowance: { used: { attempts: 1 } },
    });
    expect(host.model.counts()).toEqual(ASLEEP);
  });
});

test('background attempts and timed waits say nothing until there is a result', async () => {
  const nap = waitOn('external', { until: '1m' });
  const host = await rig({
    script: {
      agent: [commit(), say('First.'), say('Second.'), nap, say('Napping.'), say('Third.')],
      verifier: [verdict('fail'), verdict('fail'), verdict('pass')],
    },
  });
  await host.say('Do it');
  await host.advance(HOUR);

  expect((await host.messages()).map(({ text }) => text)).toEqual([
    'Do it',
    expect.stringMatching(/^First\./),
    expect.stringMatching(/^Verified.*Third\.$/s),
  ]);
});
