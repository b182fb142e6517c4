import { describe, expect, test, vi } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { spyTool, waitOn, whileStopped } from '../host/fixtures.ts';
import { DAY, MINUTE, rig, SECOND } from '../support/rig.ts';
import { card, commit, say } from '../support/script.ts';
import { hang } from '../support/tools.ts';

async function problems({ host }) {
  const health = await host.health();
  expect(health.ok).toBe(health.problems.length === 0);
  return health.problems.map(({ code }) => code);
}

describe('the scheduler', () => {
  test('idle is healthy, and two minutes without a heartbeat are not', async () => {
    const host = await rig();
    await host.advance(10 * MINUTE);
    host.clock.jump(2 * MINUTE);
    expect(await problems(host)).toEqual([]);

    host.clock.jump(SECOND);
    expect(await problems(host)).toEqual(['no_heartbeat']);
    await host.settle();
    expect(await problems(host)).toEqual([]);
  });

  test('work that is five minutes late is a problem', async () => {
    const host = await rig({
      script: { agent: [commit(), waitOn('external', { until: '1m' }), say('Later.')] },
    });
    await host.say('Do it');
    host.clock.jump(6 * MINUTE);
    expect(await problems(host)).not.toContain('work_late');

    host.clock.jump(SECOND);
    expect(await problems(host)).toContain('work_late');
  });

  test('a folder on which no host runs is not healthy', async () => {
    await whileStopped(await rig(), {}, async (host) => {
      expect(await problems({ host })).toEqual(['no_heartbeat']);
    });
  });
});

describe('unanswered messages', () => {
  test.each([true, false])(
    'with commitments: %s, a failure notice and a later reply are no answer, for a day',
    async (commitments) => {
      const host = await rig({
        agent: { commitments },
        script: { agent: [new Error('broken'), say('Hello.')] },
      });
      await host.say('One');
      await host.say('Two');
      await host.advance(9 * MINUTE);
      expect(await problems(host)).toEqual([]);

      await host.advance(2 * MINUTE);
      expect(await host.host.health()).toMatchObject({
        ok: false,
        unanswered: 1,
        oldest_unanswered_seconds: 660,
      });
      await host.crash({ downMs: DAY });
      expect(await problems(host)).toEqual([]);
    },
  );

  test('those that wait on a paused agent count', async () => {
    const host = await rig({ script: { agent: new ModelError('credentials', 'invalid key') } });
    await host.say('One');
    await host.say('Two');
    await host.advance(11 * MINUTE);

    expect(await host.host.health()).toMatchObject({ ok: false, unanswered: 2 });
  });

  test('a turn that is still working, or that the person stopped, does not', async () => {
    const host = await rig({ script: { agent: hang } });
    await host.say('Think hard');
    await host.advance(20 * MINUTE);
    expect(await problems(host)).toEqual([]);

    await host.say('stop');
    await host.advance(20 * MINUTE);
    expect(await problems(host)).toEqual([]);
  });

  test.each([
    ['a disabled agent', 'updateAgent', { agent: 'default', enabled: false }],
    ['a stopped host', 'stopHost', {}],
  ])('nor does a message to %s', async (_, operation, fields) => {
    const host = await rig();
    await host.host[operation]({ ...fields, reason: 'maintenance' });
    await host.say('Hello');
    await host.advance(20 * MINUTE);

    expect(host.model.counts()).toEqual({});
    expect(await problems(host)).toEqual([]);
  });

  test('nor does a request whose turn failed but whose work was verified', async () => {
    const host = await rig({ script: { agent: [commit(), new Error('broken')] } });
    await host.say('Do it');
    await host.advance(20 * MINUTE);

    expect(await problems(host)).toEqual([]);
  });
});

test('a live card that names a tool that is gone is a problem until it is closed', async () => {
  const host = await rig({
    agent: { tools: [spyTool('look', 'read')] },
    script: {
      agent: [commit(), waitOn('access', { question: 'May I?' }), say('Asked.')],
      writer: card({ id: 'a', text: 'It is there', check: { tool: 'look', op: 'exists' } }),
    },
  });
  await host.say('Do it');
  expect(await problems(host)).toEqual([]);
  // A card that lacked nothing is not read again.
  const { mock } = vi.spyOn(host.store, 'get');
  expect(await problems(host)).toEqual([]);
  expect(mock.calls.filter(([, { kind }]) => kind === 'card')).toEqual([]);

  await host.crash({ agent: {} });
  expect(await problems(host)).toEqual(['missing_tool']);
  expect((await host.host.health()).problems).toEqual([
    { code: 'missing_tool', message: expect.stringMatching(/“Do the job” \(c_.*"look"/) },
  ]);
  await host.operate('closeCommitment');
  expect(await problems(host)).toEqual([]);
});
