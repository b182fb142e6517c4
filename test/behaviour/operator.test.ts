import { describe, expect, test } from 'vitest';
import { refusals, spyTool } from '../host/fixtures.ts';
import { DAY, HOUR, MINUTE, rig } from '../support/rig.ts';
import { call, commit, say, textOf, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const resume = call('resume_commitment', { key: 'job' });

/** Three attempts fail. After them the agent plays `after`, and the verifier passes. */
async function escalated({ after = [say('Done.')], agent = {} } = {}) {
  const host = await rig({
    agent,
    script: {
      agent: [commit(), ...Array(3).fill(say('Done.')), ...after],
      verifier: [...Array(3).fill(verdict('fail')), verdict('pass')],
    },
  });
  await host.say('Do it', { audience: ['bo'] });
  await host.advance(MINUTE);
  expect(await host.commitment()).toMatchObject({ status: 'escalated' });
  return host;
}

const ACTIONS = [
  ['resumeCommitment', {}],
  ['raiseCommitment', { allowance: { attempts: 20 } }],
  ['raiseCommitment', { deadline: '30d' }],
  ['cancelCommitment', {}],
  ['closeCommitment', {}],
];

describe.each(ACTIONS)('%s %j', (operation, fields) => {
  test('is recorded with who and why', async () => {
    const host = await escalated();
    const { version } = await host.commitment();
    await host.operate(operation, { ...fields, by: 'olu', reason: 'agreed by phone' });

    expect((await host.commitment()).history).toContainEqual(
      expect.objectContaining({ version: version + 1, by: 'olu', reason: 'agreed by phone' }),
    );
  });

  test('changes nothing on a stale version, or without a version or a reason', async () => {
    const host = await escalated();
    const before = await host.commitment();
    for (const [wrong, code] of [
      [{ version: before.version - 1 }, 'stale_version'],
      [{ version: undefined }, 'invalid_input'],
      [{ reason: ' ' }, 'invalid_input'],
    ]) {
      await expect(host.operate(operation, { ...fields, ...wrong })).rejects.toMatchObject({
        code,
      });
    }
    expect(await host.commitment()).toEqual(before);
  });

  test('does not reopen what is closed', async () => {
    const host = await escalated();
    await host.operate('closeCommitment');

    await expect(host.operate(operation, fields)).rejects.toThrow('never reopen');
    expect(await host.commitment()).toMatchObject({ status: 'closed_incomplete', actions: [] });
  });
});

describe('an operator', () => {
  test('of two who decide on the same version, one wins', async () => {
    const host = await escalated();
    const { id, version } = await host.commitment();
    const decision = { id, version, reason: 'mine' };
    const results = await Promise.allSettled([
      host.host.raiseCommitment({ ...decision, deadline: '30d' }),
      host.host.cancelCommitment(decision),
    ]);

    expect(results).toMatchObject([{ status: 'fulfilled' }, { reason: { code: 'stale_version' } }]);
  });

  test('resumes within the remaining grant', async () => {
    const host = await escalated();
    await host.operate('resumeCommitment');

    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      allowance: { limit: { attempts: 12 }, used: { attempts: 4 } },
    });
  });

  test('cannot resume when none remains', async () => {
    const host = await escalated({ agent: { allowance: { attempts: 3 } } });

    await expect(host.operate('resumeCommitment')).rejects.toMatchObject({
      code: 'allowance_spent',
    });
  });

  test.each([
    [{ deadline: '2020-01-01' }, /deadline: .*not in the future/],
    [{ allowance: { calls: 5_761 } }, /at most 5760/],
    [{ allowance: { attempts: 2 } }, /below the present 12/],
    [{ allowance: { attempts: 20 }, deadline: 'soon' }, /deadline: cannot read/],
    [{}, /Give a new allowance/],
  ])('who raises by %j is told what is allowed instead', async (fields, message) => {
    const host = await escalated();
    const before = await host.commitment();

    await expect(host.operate('raiseCommitment', fields)).rejects.toThrow(message);
    expect(await host.commitment()).toEqual(before);
  });

  test('who cancels stops the attempt, its tool, its helper and its writer', async () => {
    const signals = [];
    const watched = (_, { signal }) => {
      signals.push(signal);
      return hang();
    };
    const host = await rig({
      agent: { tools: [spyTool('look', 'read', { run: watched })] },
      script: {
        agent: [commit(), call('spawn', { prompt: 'Help' }), call('look')],
        helper: watched,
        writer: watched,
      },
    });
    const asked = await host.say('Do it');
    await host.operate('cancelCommitment', { by: 'olu' });
    await host.advance(HOUR);

    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true]);
    expect(host.model.counts()).toEqual({ agent: 3, helper: 1, writer: 1 });
    expect(await host.pins()).toEqual([]);
    expect(await host.notices()).toEqual([expect.stringContaining('cancelled by olu')]);
    expect(await asked.outcome).toMatchObject({ status: 'not_verified' });
  });
});

describe('resume_commitment', () => {
  const after = [resume, say('Done another way.')];

  test("takes up escalated work on its requester's new direction", async () => {
    const host = await escalated({ after });
    const asked = await host.say('Try it with the other library');

    expect(await asked.outcome).toMatchObject({ status: 'verified' });
    expect((await host.commitment()).allowance).toMatchObject({
      limit: { attempts: 12 },
      used: { attempts: 4 },
    });
  });

  test("is refused in another person's turn", async () => {
    const host = await escalated({ after });
    await host.say('Try again', { from: 'bo' });

    expect(refusals(host)).toEqual(['forbidden']);
    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
  });

  test('is refused in a background turn', async () => {
    const host = await escalated({
      after: [call('pin', { key: 'goal', body: 'Retry' }), say('Noted.'), ...after],
    });
    await host.say('Make a note');

    expect(textOf(host.model.requests.agent.at(-1))).toContain('Still pinned');
    expect(refusals(host)).toEqual(['forbidden']);
    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
  });

  test('does not undo a cancellation', async () => {
    const host = await escalated({ after });
    await host.operate('cancelCommitment');
    await host.say('Try again');

    expect(refusals(host)).toEqual(['not_found']);
    expect(await host.commitments()).toMatchObject([{ status: 'cancelled' }]);
  });

  test('does not add to a spent grant', async () => {
    const host = await escalated({ after, agent: { allowance: { attempts: 3 } } });
    await host.say('Try again');

    expect(refusals(host)).toEqual(['allowance_spent']);
  });

  test('past the deadline it is refused, and the person is still answered', async () => {
    const host = await escalated({ after });
    await host.crash({ downMs: 8 * DAY });
    const asked = await host.say('Try again');

    expect(await asked.reply).toMatch(/^Done another way\./);
    expect((await host.commitment()).allowance.used.attempts).toBe(3);
  });
});
