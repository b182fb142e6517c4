import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ModelError } from '../../src/index.ts';
import { refusals, spyTool } from '../host/fixtures.ts';
import { DAY, HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, card, commit, say, textOf, toolResults, verdict } from '../support/script.ts';

const outage = new ModelError('outage', 'overloaded');
const badKey = new ModelError('credentials', 'invalid key');
const limited = (retryAfterMs) => new ModelError('rate_limit', 'slow down', { retryAfterMs });

describe('rate limits and outages', () => {
  test('the waits double, and end with a word to the person', async () => {
    const times = [];
    const failing = () => {
      times.push(host.clock.now());
      return outage;
    };
    const host = await rig({ script: { agent: failing } });
    const asked = await host.say('Hello');
    await host.advance(HOUR);

    const waits = times.slice(1).map((time, index) => (time - times[index]) / SECOND);
    expect(waits).toEqual([1, 2, 4, 8, 16, 32]);
    expect(await asked.reply).toMatch(/could not answer.*overloaded/);
    expect(await host.notices()).toHaveLength(1);
  });

  test('Retry-After is honoured, also across a restart', async () => {
    const host = await rig({ script: { agent: [limited(40 * SECOND), say('Hello.')] } });
    await host.say('Hello');
    await host.crash({ downMs: 10 * SECOND });
    await host.advance(29 * SECOND);
    expect(host.model.counts()).toEqual({ agent: 1 });

    await host.advance(SECOND);
    expect((await host.messages()).at(-1)).toMatchObject({ role: 'agent', text: 'Hello.' });
  });

  test('a Retry-After of a day is not waited for in silence', async () => {
    const host = await rig({ script: { agent: limited(DAY) } });

    expect(await (await host.say('Hello')).reply).toMatch(/could not answer.*slow down/);
  });

  test('a Retry-After that is not a number is ignored', async () => {
    const host = await rig({ script: { agent: [limited(Number.NaN), say('Hello.')] } });
    const asked = await host.say('Hello');
    await host.advance(SECOND);

    expect(await asked.reply).toBe('Hello.');
  });

  test('retries are not charged to the allowance', async () => {
    const host = await rig({ script: { agent: [commit(), outage, outage, say('Done.')] } });
    await host.say('Do it');
    await host.advance(MINUTE);

    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      allowance: { used: { calls: 2 } },
    });
  });

  test("a verifier's outage is a visible wait, told once, and uses no try", async () => {
    const host = await rig({
      script: {
        agent: [commit(), say('Done.')],
        verifier: [...Array(10).fill(outage), verdict('pass')],
      },
    });
    await host.say('Do it');
    await host.advance(10 * MINUTE);
    expect(await host.commitment()).toMatchObject({ status: 'verifying', waitingFor: 'provider' });

    await host.advance(HOUR);
    expect(await host.notices()).toEqual([
      expect.stringContaining('unavailable'),
      expect.stringMatching(/^Verified/),
    ]);
  });

  test('a verifier that says nothing for a minute is told of, once', async () => {
    const host = await rig({
      script: { agent: [commit(), say('Done.')], verifier: () => new Promise(() => {}) },
    });
    await host.say('Do it');
    await host.advance(50 * SECOND);
    expect(await host.notices()).toEqual([]);

    await host.advance(12 * MINUTE);
    expect(await host.notices()).toEqual([expect.stringMatching(/verifier.*over a minute/)]);
  });

  test.each([
    ['an error of no known kind', new Error('no such model'), 'no such model'],
    ['a reply of the wrong shape', { text: 7 }, 'malformed: text'],
  ])('%s is not retried', async (_, step, reason) => {
    const host = await rig({ script: { agent: step } });
    const asked = await host.say('Hello');
    await host.advance(HOUR);

    expect(await asked.reply).toContain(reason);
    expect(host.model.counts()).toEqual({ agent: 1 });
  });
});

describe('bad credentials', () => {
  test('pause the agent with one notice, and nothing is lost', async () => {
    const host = await rig({ script: { agent: [badKey, say('Hello.')] } });
    const asked = await host.say('One');
    await host.say('Two');
    await host.say('Three', { conversation: 'other' });
    await host.advance(DAY);

    expect(host.model.counts()).toEqual({ agent: 1 });
    expect(await host.notices()).toEqual([expect.stringMatching(/paused.*invalid key/)]);
    expect(await asked.outcome).toMatchObject({ status: 'needs_person' });
    expect((await host.host.health()).agents).toMatchObject([{ paused: true }]);

    await host.host.resumeAgent({ agent: 'default', reason: 'new key' });
    await host.settle();
    for (const conversation of ['main', 'other'])
      expect((await host.messages(conversation)).at(-1)).toMatchObject({ text: 'Hello.' });
  });

  test('met by a writer are told once, and a restart tries the new key', async () => {
    const host = await rig({
      script: { agent: [commit(), say('Done.')], writer: [badKey, card('a')] },
    });
    await host.say('Do it');
    await host.advance(HOUR);
    expect(await host.notices()).toHaveLength(1);
    expect(await host.commitment()).toMatchObject({ status: 'drafting', waitingFor: 'agent' });

    await host.crash();
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('an overlong context', () => {
  test('is trimmed until it fits, and keeps the question', async () => {
    const tooLong = new ModelError('context', 'too long');
    let most = Infinity;
    const host = await rig({
      script: { agent: (request) => (textOf(request).length > most ? tooLong : say('Fine.')) },
    });
    for (let n = 0; n < 10; n++) await host.say('x'.repeat(2_000));
    most = 6_000;

    expect(await (await host.say('The last question')).reply).toBe('Fine.');
    expect(textOf(host.model.requests.agent.at(-1))).toContain('The last question');
  });

  test.each([outage, limited()])('is also found behind a lasting $kind', async (failure) => {
    const host = await rig({
      script: { agent: (request) => (textOf(request).length > 12_000 ? failure : say('Fine.')) },
    });
    for (let n = 0; n < 10; n++) {
      const asked = await host.say('x'.repeat(2_000));
      await host.advance(2 * MINUTE);
      expect(await asked.reply).toBe('Fine.');
    }
    expect(host.model.counts().agent).toBeGreaterThan(10);
  });

  test('is not what a real outage is taken for: no history is lost', async () => {
    let isDown = false;
    const host = await rig({ script: { agent: () => (isDown ? outage : say('Fine.')) } });
    for (let n = 0; n < 10; n++) await host.say(`Number ${n} ${'x'.repeat(2_000)}`);
    isDown = true;
    await host.say('Hello?');
    await host.advance(HOUR);
    isDown = false;

    expect(await (await host.say('Again')).reply).toBe('Fine.');
    expect(textOf(host.model.requests.agent.at(-1))).toContain('Number 0');
  });

  test('that never fits ends the turn', async () => {
    const host = await rig({ script: { agent: new ModelError('context', 'too long') } });

    expect(await (await host.say('Hello')).reply).toMatch(/could not answer.*too long/);
    expect(host.model.counts()).toEqual({ agent: 5 });
  });
});

describe('flawed output', () => {
  test('malformed arguments go back to the model, which can correct them', async () => {
    const look = spyTool('look', 'read', { input: z.object({ page: z.int() }) });
    const host = await rig({
      agent: { tools: [look] },
      script: {
        agent: [
          call('look', '{"page": '),
          call('look', { page: 'one' }),
          call('look', { page: 1 }),
          say('Seen.'),
        ],
      },
    });

    expect(await (await host.say('Look')).reply).toBe('Seen.');
    expect(refusals(host)).toEqual(['invalid_input', 'invalid_input']);
    expect(toolResults(host.model.requests.agent[2])[1].error.message).toMatch(/^page: /);
    expect(look.run).toHaveBeenCalledOnce();
  });

  test('output that was cut off is neither shown nor run', async () => {
    const look = spyTool('look', 'read');
    const host = await rig({
      agent: { tools: [look] },
      script: { agent: [{ text: 'The ans', ...call('look'), finish: 'length' }, say('Four.')] },
    });

    expect(await (await host.say('Two and two?')).reply).toBe('Four.');
    expect(textOf(host.model.requests.agent[1])).toContain('cut off');
    expect(look.run).not.toHaveBeenCalled();
  });

  test.each([
    ['empty', say(' \n')],
    ['cut off', { text: 'The ans', finish: 'length' }],
  ])('output that is always %s is repaired three times', async (_, step) => {
    const host = await rig({ agent: { turn: { conversationCalls: 20 } }, script: { agent: step } });

    expect(await (await host.say('Hello')).reply).toMatch(/could not answer.*empty or cut off/);
    expect(host.model.counts()).toEqual({ agent: 4 });
  });
});
