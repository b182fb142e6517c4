import { tmpdir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { runProcess } from '../../host/adapters/workspace/process.ts';
import { ModelError } from '../../src/index.ts';
import { waitOn } from '../host/fixtures.ts';
import { HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import { card, commit, gate, say, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

describe('a clock that is set back', () => {
  test("does not lengthen a model's back-off", async () => {
    const busy = () => Promise.reject(new ModelError('outage', 'busy'));
    const host = await rig({ script: { agent: [busy, say('Hello.')] } });
    await host.say('Hello');
    host.clock.skew(-HOUR);
    await host.advance(3 * SECOND);

    expect((await host.messages()).at(-1).text).toBe('Hello.');
  });

  test('does not lengthen the pause before a nudge', async () => {
    const script = {
      agent: [commit(), say('Done.')],
      writer: card('a'),
      verifier: verdict('fail'),
    };
    const [steady, skewed] = [await rig({ script }), await rig({ script })];
    for (const host of [steady, skewed]) await host.say('Do it');
    const before = steady.model.counts().agent;
    skewed.clock.skew(-HOUR);
    for (const host of [steady, skewed]) await host.advance(MINUTE);

    expect(steady.model.counts().agent).toBeGreaterThan(before);
    expect(skewed.model.counts()).toEqual(steady.model.counts());
  });
});

test.each([HOUR, -HOUR])('a turn has its 1,800 s across a jump of %i ms', async (jump) => {
  const first = gate(commit());
  const host = await rig({ script: { agent: [first, hang], writer: card('a') } });
  await host.say('Do it');
  await host.advance(100 * SECOND);
  host.clock.skew(jump);
  first.open();
  await host.advance(100 * SECOND);
  expect((await host.host.health()).problems).toEqual([]);

  // A restart sets the limit anew, from the time that the turn has counted.
  await host.crash();
  await host.advance(1_699 * SECOND);
  expect(await host.notices()).toEqual([]);
  await host.advance(SECOND);
  expect(await host.notices()).toContainEqual(expect.stringContaining('ran out of time'));
});

test('sleeping through a model call costs the work only the calls that it made', async () => {
  const done = gate(say('Done.'));
  const script = { agent: [commit(), done], writer: card('a'), verifier: verdict('pass') };
  const host = await rig({ script });
  await host.say('Do it');
  host.clock.skew(HOUR);
  await host.advance(MINUTE);
  done.open();
  await host.settle();

  expect(await host.commitment()).toMatchObject({
    status: 'completed',
    allowance: { used: { attempts: 1, calls: 2 } },
  });
});

test.each([
  [HOUR, 'completed'],
  [-HOUR, 'waiting'],
])('a wait until a time follows a clock that jumps by %i ms', async (jump, status) => {
  const agent = [commit(), waitOn('external', { until: '30m' }), say('Later.'), say('Done.')];
  const host = await rig({ script: { agent, writer: card('a'), verifier: verdict('pass') } });
  await host.say('Do it');
  host.clock.skew(jump);
  await host.advance(jump > 0 ? MINUTE : HOUR);

  expect((await host.commitment()).status).toBe(status);
});

test('a command is not timed out by the time that the host was frozen', async () => {
  const launch = { argv: ['sleep', '2.3'], cwd: tmpdir(), env: process.env, timeoutSeconds: 2 };
  const ended = runProcess(launch, new AbortController().signal);
  await new Promise((resolve) => setTimeout(resolve, 50));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2_200);

  expect(await ended).toMatchObject({ how: 'exited', exitCode: 0 });
});

test('a card that comes after the deadline, ahead of its timer, still stops the turn', async () => {
  const writer = gate(card('a'));
  const host = await rig({ script: { agent: hang, writer } });
  const asked = await host.say('Do it', { commit: { deadline: '1s' } });
  host.clock.skew(SECOND - 1);
  await host.advance(1);
  writer.open();
  await host.settle();

  expect(await asked.outcome).toMatchObject({ commitments: [{ waitingFor: 'deadline' }] });
}, 5_000);
