import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { DAY, HOUR, rig } from '../support/rig.ts';
import { call, commit, gate, say, verdict } from '../support/script.ts';

const why = { reason: 'for the test' };
const update = async (host, change) => {
  const agent = await host.host.updateAgent({ agent: 'default', ...why, ...change });
  await host.settle();
  return agent;
};

describe('an agent made at run time', () => {
  test('has the models of a configured one and its own settings, also after a restart', async () => {
    const host = await rig({ agent: { persona: 'You are terse.', turn: { calls: 9 } } });
    await host.host.createAgent({ id: 'billing', settings: { persona: 'You do the books.' } });
    await host.crash();

    const asked = await host.host
      .agent('billing')
      .ask({ id: '1', conversation: 'c', from: 'ann', text: 'Hello' });
    expect(await asked.reply).toBe('Done.');
    expect(host.model.requests.agent[0].system).toMatch(/^You do the books/);
    expect(await host.host.getAgent({ agent: 'billing' })).toMatchObject({
      like: 'default',
      settings: { turn: { calls: 9 } },
    });
  });

  test('is not made if its settings are wrong or its id is taken', async () => {
    const { host } = await rig();
    await expect(host.createAgent({ id: 'a', settings: { turn: { calls: 500 } } })).rejects.toThrow(
      'turn.calls',
    );
    await expect(host.createAgent({ id: 'default' })).rejects.toMatchObject({
      code: 'not_allowed',
    });
    expect(host.agents).toEqual(['default']);

    await host.createAgent({ id: 'a' });
    expect(host.agents).toEqual(['default', 'a']);
  });
});

describe('changed settings', () => {
  test('lie over the definition until they are set to null', async () => {
    const host = await rig({ agent: { turn: { calls: 9, seconds: 90 } } });
    expect((await update(host, { settings: { turn: { calls: 20 } } })).settings.turn).toMatchObject(
      { calls: 20, seconds: 90 },
    );
    expect((await update(host, { settings: { turn: { calls: null } } })).settings.turn.calls).toBe(
      9,
    );
  });

  test('do not touch a running turn', async () => {
    const first = gate(call('pin', { key: 'goal', body: 'x' }));
    const host = await rig({ script: { agent: [first, call('unpin', { key: 'goal' })] } });
    await host.say('Think');
    await update(host, { settings: { turn: { conversationCalls: 50 } } });
    first.open();
    await host.settle();

    expect(host.model.counts()).toEqual({ agent: 20 });
  });

  test('are refused on a stale version or a misspelt name, and nothing changes', async () => {
    const host = await rig();
    const { version } = await update(host, { settings: { persona: 'One' } });
    await expect(
      update(host, { version: version - 1, settings: { persona: 'Two' } }),
    ).rejects.toMatchObject({ code: 'stale_version' });
    await expect(update(host, { settings: { persona: 'Two', turns: {} } })).rejects.toThrow(
      'turns',
    );
    expect(await host.host.getAgent({ agent: 'default' })).toMatchObject({
      version,
      settings: { persona: 'One' },
    });
  });
});

describe.each([
  [
    'a disabled agent',
    (host) => update(host, { enabled: false }),
    (host) => update(host, { enabled: true }),
  ],
  ['a stopped host', (host) => host.host.stopHost(why), (host) => host.host.resumeHost(why)],
])('%s', (_, halt, lift) => {
  test('keeps messages, says so once, calls no model, stays healthy, and answers afterwards', async () => {
    const host = await rig();
    await halt(host);
    const asked = await host.say('Hello');
    await host.crash();
    await host.advance(HOUR);

    expect(await asked.outcome).toMatchObject({ status: 'needs_person' });
    expect(await host.notices()).toEqual([expect.stringContaining('Nothing is lost')]);
    expect(host.model.counts()).toEqual({});
    expect(await host.host.health()).toMatchObject({ ok: true, unanswered: 0 });

    await lift(host);
    await host.settle();
    expect((await host.messages()).at(-1)).toMatchObject({ role: 'agent', text: 'Done.' });
  });

  test('does not run the tool that a call in flight asks for until afterwards', async () => {
    let runs = 0;
    const deploy = defineTool({
      name: 'deploy',
      description: '',
      effect: 'write',
      input: z.object({}),
      run: () => ++runs,
    });
    const asksToDeploy = gate(call('deploy'));
    const host = await rig({
      agent: { tools: [deploy] },
      script: { agent: [commit(), asksToDeploy, say('Done.')] },
    });
    await host.say('Deploy');
    await halt(host);
    asksToDeploy.open();
    await host.advance(HOUR);
    expect(runs).toBe(0);

    await lift(host);
    await host.settle();
    expect(runs).toBe(1);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('turning commitments off', () => {
  async function paused() {
    const host = await rig({
      script: { agent: [commit(), say('Done.')], verifier: [verdict('fail'), verdict('pass')] },
    });
    await host.say('Do it');
    await update(host, { settings: { commitments: false } });
    return host;
  }

  test('pauses open work, which keeps its pin and costs nothing', async () => {
    const host = await paused();
    await host.crash();
    await host.advance(DAY);

    expect(await host.commitment()).toMatchObject({ status: 'paused' });
    expect(await host.pins()).toHaveLength(1);
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1, verifier: 1 });
    expect(await host.notices()).toEqual([expect.stringContaining('is paused')]);
  });

  test('and on again asks what to do with it', async () => {
    await expect(update(await paused(), { settings: { commitments: true } })).rejects.toThrow(
      '"resume" or "start_fresh"',
    );
  });

  test.each([
    ['resume', 'completed'],
    ['start_fresh', 'cancelled'],
  ])('and on again with %s leaves it %s', async (pendingWork, status) => {
    const host = await paused();
    await update(host, { settings: { commitments: true }, pendingWork });
    await host.advance(HOUR);
    expect(await host.commitment()).toMatchObject({ status });
  });

  test('still lets pending work be cleared, on the record', async () => {
    const host = await paused();
    await host.host.clearPendingWork({ agent: 'default', by: 'olu', reason: 'new quarter' });

    expect((await host.commitment()).history.at(-1)).toMatchObject({
      status: 'cancelled',
      by: 'olu',
      reason: 'new quarter',
    });
    expect(await host.pins()).toEqual([]);
  });
});
