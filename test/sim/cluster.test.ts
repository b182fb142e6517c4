/** The simulator, with several hosts. */

import { describe, expect, test } from 'vitest';
import { SCALE } from '../../props/support/check.ts';
import { replay, simulate } from '../../src/sim/index.ts';
import { planSchema } from '../../src/sim/plans/plan.ts';
import { play } from '../../src/sim/play.ts';

const saved = (plan) => ({ format: 'pinhold-replay/1', plan });
const armed = (fault, more) => ({ type: 'fault', fault, pause: 'none', ...more });
const ask = { type: 'ask', room: 'green', pause: '20s' };

test(
  'seeded runs on three hosts break no guarantee, and a seed decides the digest',
  async () => {
    const options = { seed: 3, hosts: 3, days: 0.01 };
    const { failure, situations } = await simulate({ ...options, runs: 5 * SCALE });
    expect(failure, JSON.stringify(failure?.replay, null, 2)).toBeNull();
    expect(situations.takeover).toBeGreaterThan(0);

    const alone = await simulate({ ...options, runs: 1 });
    const beside = await Promise.all([1, 2].map(() => simulate({ ...options, runs: 1 })));
    expect(beside).toEqual([alone, alone]);
  },
  120_000 * SCALE,
);

test('no request fails while hosts are restarted in turn', async () => {
  const options = { seed: 2, runs: 2, hosts: 3, days: 0.01, faults: ['restart'] };
  const { failure, faults } = await simulate(options);
  expect(failure, JSON.stringify(failure?.replay, null, 2)).toBeNull();
  expect(Object.keys(faults)).toContain('restart');
});

describe('work is done once, after', () => {
  test.each([
    [
      'a write that arrives after a takeover',
      [armed('commit_overtaken', { skip: 1 })],
      'write_fenced',
    ],
    [
      'a write that arrives after later ones',
      [armed('commit_delayed', { down: '2s' })],
      'write_fenced',
    ],
    ['a write whose answer is lost', [armed('commit_unanswered', { times: 2 })], 'write_repeated'],
    ['a freeze past the lease', [armed('freeze_after_commit', { down: '30s' })], 'takeover'],
    ['a freeze in a send', [armed('freeze_in_send', { down: '30s' })], 'uncertain_message'],
    ['an outage', [{ type: 'record_down', for: '10s', pause: '7s' }, ask], 'store_unavailable'],
    ['a handover', [{ type: 'join' }, { type: 'restart', pause: 'none' }], 'read'],
  ])('%s', async (_, trouble, situation) => {
    const plan = {
      hosts: 2,
      hasLookup: true,
      commands: [...trouble, ask, { type: 'look', room: 'green' }],
    };
    const world = await play(planSchema.parse(plan));
    expect(world.violation).toBeUndefined();
    expect(world.counts.situations).toHaveProperty(situation);
    expect(world.commitments.map(({ status }) => status)).toEqual(['completed']);
  });
});

test('a violation in a cluster shrinks to a replay that breaks it again', async () => {
  const setup = () => ({
    invariants: [{ name: 'idle', always: ({ record }) => expect(record.calls).toEqual([]) }],
  });
  const cast = { agent: 'honest', writer: 'sound', verifier: 'sound' };
  const { failure } = await simulate({ setup, cast, hosts: 3, days: 0.001, faults: ['freeze'] });
  expect(failure.replay.plan).toMatchObject({ hosts: 2, shards: 1, commands: [{}] });

  const again = await replay(JSON.parse(JSON.stringify(failure.replay)), { setup });
  expect(again.timeline).toEqual(failure.replay.timeline);
});

test("a cluster's faults are refused without hosts", async () => {
  await expect(simulate({ faults: ['freeze'] })).rejects.toThrow('Only a cluster can have');
  await expect(replay(saved({ commands: [armed('peer_loses')] }))).rejects.toThrow(
    'plan.hosts: must be given',
  );
});
