import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineAgent, defineTool } from '../../src/index.ts';
import { DAY, HOUR, MINUTE, rig } from '../support/rig.ts';
import { card, gate, textOf, verdict } from '../support/script.ts';

const never = () => new Promise(() => {});
const WORK = { commit: { key: 'job' } };

/** `steps` are the runner's runs in order, and the last is repeated. */
async function hosting(steps, { tool, agent, ...settings } = {}) {
  const [runs, sent] = [[], []];
  const send = defineTool({
    name: 'send',
    description: 'Send it',
    effect: 'write',
    input: z.object({ to: z.string() }),
    run: ({ to }) => ({ sent: sent.push(to) }),
    ...tool,
  });
  const runner = (input) => steps[Math.min(runs.push(input), steps.length) - 1](input);
  return Object.assign(await rig({ ...settings, agent: { runner, tools: [send], ...agent } }), {
    runs,
    sent,
  });
}

const done = () => ({ text: 'Done.' });
const sending = async ({ callTool }) => ({
  text: JSON.stringify(await callTool('send', { to: 'bob' })),
});

test('it waits for its card, is nudged, and its calls are receipts', async () => {
  const writer = gate(card('sent'));
  const host = await hosting([done, sending], {
    script: { writer, verifier: [verdict('fail'), verdict('pass')] },
  });
  const { outcome } = await host.say('Send it to bob', WORK);
  expect(host.runs).toEqual([]);
  writer.open();
  await host.advance(MINUTE);

  expect(await outcome).toMatchObject({ status: 'verified' });
  const [first, second] = host.runs;
  expect(first.prompt).toMatch(/Send it to bob.*sent holds/s);
  expect(second.prompt).toMatch(/Send it to bob.*sent was seen to fail/s);
  expect(second.latest).not.toContain('You run inside a host');
  expect(second.session).toBe(first.session);
  expect((await host.commitment()).receipts).toMatchObject([{ tool: 'send', status: 'succeeded' }]);
  expect(textOf(host.model.requests.verifier[1])).toContain('"to":"bob"');
  expect(host.model.counts()).toEqual({ writer: 1, verifier: 2 });
});

test('it is not run for work that got no card', async () => {
  const host = await hosting([done], { script: { writer: { text: 'No.' } } });
  expect(await (await host.say('Send it', WORK)).outcome).toMatchObject({ status: 'not_verified' });
  expect(host.runs).toEqual([]);
});

test('it has the authority of a hosted agent, and calls made at once each get their own result', async () => {
  let results: unknown[];
  const host = await hosting([
    async ({ callTool }) => {
      results = await Promise.all([
        callTool('send', { to: 'early' }),
        callTool('commit', { key: 'job', description: 'Send it' }),
        callTool('send', { to: 7 }),
        callTool('send', { to: 'bob' }),
        callTool('unpin', { key: 'commitment:job' }),
        callTool('commitment_verdict', {}),
        callTool('spawn', { prompt: 'Help' }),
      ]);
      return done();
    },
  ]);
  expect(await (await host.say('Send it')).outcome).toMatchObject({ status: 'verified' });
  expect(results.map(({ error }) => error?.code)).toEqual([
    'commitment_required',
    undefined,
    'invalid_input',
    undefined,
    'protected_pin',
    'unknown_tool',
    'unknown_tool',
  ]);
  expect(host.sent).toEqual(['bob']);
});

test('a call that needs approval is held, and runs once', async () => {
  const host = await hosting([sending, done], { tool: { needsApproval: true } });
  await host.say('Send it', WORK);
  const { waitingFor, receipts } = await host.commitment();
  expect([waitingFor, host.sent]).toEqual(['approval', []]);

  await host.host.approveCall({ receipt: receipts[0].id, reason: 'fine' });
  await host.advance(MINUTE);
  expect([(await host.commitment()).status, host.sent]).toEqual(['completed', ['bob']]);
});

test('no verdict is begun while it runs, or until it has stopped', async () => {
  const ending = gate(done);
  const host = await hosting(
    [
      async ({ callTool }) => {
        await callTool('verify_commitment', { key: 'job' });
        return ending();
      },
    ],
    { agent: { turn: { seconds: 60 } } },
  );
  await host.say('Send it', WORK);
  await host.advance(MINUTE + 1);
  expect([host.runs[0].signal.aborted, (await host.commitment()).status]).toEqual([
    true,
    'verifying',
  ]);
  expect(host.model.counts().verifier).toBeUndefined();
  ending.open();
  await host.settle();
  expect(host.model.counts().verifier).toBe(1);
});

test('it hears of a message by asking, or else is run again with it', async () => {
  const [one, two] = [gate(), gate()];
  let heard: string[];
  const host = await hosting([
    async ({ news }) => {
      await one();
      heard = [await news(), await news()];
      await two();
      return done();
    },
    done,
  ]);
  await host.say('Send it', WORK);
  await host.say('To bob');
  one.open();
  await host.settle();
  await host.say('And to eve');
  two.open();
  await host.settle();
  expect(heard).toEqual([expect.stringMatching(/From "ann".*\nTo bob/s), '']);
  expect(host.runs[1].latest).toContain('And to eve');
  expect(await host.commitment()).toMatchObject({
    status: 'completed',
    allowance: { used: { attempts: 1 } },
  });
});

test('it can say that it is blocked', async () => {
  const host = await hosting([() => ({ text: '', blocked: 'To whom?' })]);
  await host.say('Send it', WORK);
  await host.advance(DAY);
  expect(await host.commitment()).toMatchObject({ waitingFor: 'human_input' });
  expect(host.runs).toHaveLength(1);
});

describe('after a crash of the host', () => {
  test('it is run again in its session, and told what it had done', async () => {
    const host = await hosting([(input) => sending(input).then(never), done]);
    await host.say('Send it', WORK);
    await host.crash({ downMs: 2 * DAY });
    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      allowance: { used: { attempts: 1, calls: 2 } },
    });
    expect(host.runs[1].session).toBe(host.runs[0].session);
    expect(host.runs[1].prompt).toMatch(/send returned: \{"sent":1\}.*You were cut off/s);
  });

  test('a write that was cut off is not repeated', async () => {
    let tries = 0;
    const host = await hosting([sending], { tool: { run: () => never(tries++) } });
    await host.say('Send it', WORK);
    await host.crash();
    await host.advance(HOUR);
    expect([(await host.commitment()).waitingFor, tries]).toEqual(['uncertain_write', 1]);
  });

  test('each new run is paid for', async () => {
    const host = await hosting([never], {
      agent: { allowance: { calls: 3 } },
      script: { verifier: verdict('fail') },
    });
    await host.say('Send it', WORK);
    for (let crash = 0; crash < 6; crash++) await host.crash({ downMs: MINUTE });
    expect([(await host.commitment()).waitingFor, host.runs.length]).toEqual(['allowance', 3]);
  });

  test('a turn that was opened without the runner is taken by it', async () => {
    const host = await rig({ script: { agent: never } });
    await host.say('Send it', WORK);
    await host.crash({ agent: { runner: done } });
    expect((await host.commitment()).status).toBe('completed');
    expect(host.model.counts().agent).toBe(1);
  });
});

describe('whatever it does, its spend is bounded and a person is told', () => {
  const spam = async ({ callTool }) => {
    for (;;) await callTool('send', { to: 'bob' });
  };
  const fails = () => Promise.reject(new Error('no key'));
  const costly = () => ({ ...done(), usage: { inputTokens: 600_000, outputTokens: 0 } });

  test.each([
    ['lies', done, 3, /3 attempts in a row made no progress/],
    ['throws', fails, 3, /in the last its runner threw: no key/],
    ['never returns', never, 3, /in the last it ran out of time/],
    ['calls tools for ever', spam, 3, /no progress/],
    ['returns nothing', () => {}, 1, /must return \{text\}/],
    ['spends tokens', costly, 2, /allowance of tokens or money is spent/],
  ])('it %s', async (_, step, runs, notice) => {
    const agent = { turn: { calls: 2 }, allowance: { tokens: 1_000_000 } };
    const host = await hosting([step], { agent, script: { verifier: verdict('fail') } });
    const { outcome } = await host.say('Send it', WORK);
    await host.advance(5 * DAY);

    expect(await outcome).toMatchObject({ status: 'needs_person' });
    expect((await host.notices()).at(-1)).toMatch(notice);
    expect(host.runs).toHaveLength(runs);
    expect(host.runs.every(({ signal }) => signal.aborted)).toBe(true);
    expect(host.sent.length).toBeLessThanOrEqual(runs * 16);
    expect(host.store.find('outbox', {})).toEqual([]);
    await expect(host.runs[0].callTool('send', { to: 'late' })).rejects.toThrow();
  });

  test('a disabled agent has its run stopped, and starts no other until it is enabled', async () => {
    const host = await hosting([never, done]);
    await host.say('Send it', WORK);
    await host.host.updateAgent({ agent: 'default', enabled: false, reason: 'test' });
    await host.advance(HOUR);
    expect(host.runs.map(({ signal }) => signal.aborted)).toEqual([true]);
    await host.host.updateAgent({ agent: 'default', enabled: true, reason: 'test' });
    await host.settle();
    expect((await host.commitment()).status).toBe('completed');
  });
});

describe('with no model', () => {
  const look = defineTool({
    name: 'look',
    description: '',
    effect: 'read',
    input: z.object({}),
    run: () => 1,
  });
  const check = { tool: 'look', args: {}, op: 'equals', value: 1 };
  const bare = () => hosting([done], { options: { model: undefined }, agent: { tools: [look] } });

  test('exact checks decide, and the notice says what was not judged', async () => {
    const host = await bare();
    expect(await (await host.say('Do it', { commit: { checks: [check] } })).outcome).toMatchObject({
      status: 'verified',
    });
    expect((await host.notices()).at(-1)).toMatch(
      /Not judged, as no model is set: whether the work does all/,
    );
  });

  test.each([WORK, { card: { criteria: [{ id: 'nice', text: 'It is nice' }] } }])(
    'work that only a model could judge is refused: %j',
    async (terms) => {
      await expect((await bare()).say('Do it', terms)).rejects.toThrow(
        /No model is set, so nothing can judge/,
      );
    },
  );
});

test.each([
  ['opencode acp', /runner: must be a function, or \{acp/],
  [{ acp: [] }, /runner.acp: must name a program/],
  [{ acp: ['x'], allow: ['everything'] }, /runner.allow/],
])('the runner %j is refused', (runner, problem) => {
  expect(() => defineAgent({ id: 'a', runner })).toThrow(problem);
});
