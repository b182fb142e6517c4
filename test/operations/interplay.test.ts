/** Where pauses, stops, restarts, deliveries and a person's decisions meet. */

import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool, SendRefused } from '../../src/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { HOUR, MINUTE, rig } from '../support/rig.ts';
import { call, calls, card, commit, gate, say, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const why = { reason: 'for the test' };
const asks = (key, question = 'Which one?') =>
  call('wait_on', { key, reason: 'human_input', question });
const listens = (key) => call('wait_on', { key, reason: 'external', signal: key });

function counted(name, fields) {
  const uses = { runs: 0 };
  const run = () => ({ runs: ++uses.runs });
  return [defineTool({ name, description: '', input: z.object({}), run, ...fields }), uses];
}

/** An agent that makes whatever calls the test queues, and then answers. */
async function directed({ script, ...settings } = {}) {
  const queue = [];
  const host = await rig({
    ...settings,
    script: { agent: () => queue.shift() ?? say('Done.'), ...script },
  });
  const settled = async (done) => {
    await done;
    await host.settle();
  };

  return Object.assign(host, {
    queue,
    act(replies, fields) {
      queue.push(calls(...replies));
      return host.say('Please', fields);
    },
    async resolve(action, fields, index = 0) {
      const { id, version } = await host.commitment(index);
      const decisions = [{ id, version, action }];
      await host.act([call('resolve_commitments', { decisions })], fields);
    },
    update: (change) => settled(host.host.updateAgent({ agent: 'default', ...why, ...change })),
    signal: (signal) => settled(host.host.sendSignal({ agent: 'default', signal })),
    held: async () =>
      (await host.host.listReceipts({ agent: 'default', status: 'held' })).items[0].id,

    /** Kills the host, lets `decide` act on its store while nothing runs, and starts another. */
    async whileDown(decide) {
      host.kill();
      const agents = [{ id: 'default', ...settings.agent }];
      const opened = await openHost(
        { data: ':memory:', model: host.model, agents, ...settings.options },
        { store: host.store, clock: host.clock, bus: null },
      );
      host.host = opened.host;
      await decide();
      await host.start();
    },
  });
}

/** A platform that puts off every send while it is `busy`. */
async function onPlatform() {
  const platform = { busy: false, sent: [] };
  const connector = {
    name: 'chat',
    async send({ text }) {
      if (platform.busy) throw new SendRefused('slow down', { retryAfterMs: MINUTE });
      return { messageId: `p${platform.sent.push(text)}` };
    },
  };
  return [await directed({ options: { connectors: [connector] } }), platform];
}

async function awaitingApproval() {
  const [refund, uses] = counted('refund', { effect: 'write', needsApproval: true });
  const host = await directed({ agent: { tools: [refund] } });
  await host.act([commit(), call('refund')]);
  return [host, uses, await host.held()];
}

describe('under a host-wide stop', () => {
  test.each(['agent', 'verifier'])(
    "a restart does not repeat the %s's call that was in flight",
    async (role) => {
      const replies = {
        agent: [commit(), hang, say('Done.')],
        verifier: [hang, verdict('pass')],
      };
      const host = await rig({
        script: { agent: [commit(), say('Done.')], [role]: replies[role] },
      });
      await host.say('Do it');
      await host.host.stopHost(why);
      const spent = host.model.counts();
      await host.crash();
      await host.advance(HOUR);
      expect(host.model.counts()).toEqual(spent);

      await host.host.resumeHost(why);
      await host.advance(HOUR);
      expect(await host.commitment()).toMatchObject({ status: 'completed' });
    },
  );

  test('a call that waits for a free slot is not started', async () => {
    const first = gate(say('Done.'));
    const host = await rig({
      script: { agent: [first, say('Done.')] },
      options: { modelCalls: 1 },
    });
    await host.say('One', { conversation: 'one' });
    await host.say('Two', { conversation: 'two' });
    await host.host.stopHost(why);
    first.open();
    await host.settle();
    expect(host.model.counts()).toEqual({ agent: 1 });
  });

  test('an approved write waits until the stop is lifted', async () => {
    const [host, uses, receipt] = await awaitingApproval();
    await host.host.stopHost(why);
    await host.host.approveCall({ receipt, ...why });
    await host.advance(MINUTE);
    expect(uses.runs).toBe(0);

    await host.host.resumeHost(why);
    await host.settle();
    expect(uses.runs).toBe(1);
  });

  test('a wait does not go on polling its tool', async () => {
    const [look, uses] = counted('look', { effect: 'read' });
    const host = await directed({ agent: { tools: [look] } });
    const check = { tool: 'look', args: {}, path: '/runs', op: 'equals', value: -1 };
    await host.act([commit(), call('wait_on', { key: 'job', reason: 'external', check })]);
    await host.advance(MINUTE);
    const polled = uses.runs;
    expect(polled).toBeGreaterThan(0);

    await host.host.stopHost(why);
    await host.advance(HOUR);
    expect(uses.runs).toBe(polled);
  });

  test('a signal, a pause, a disabling and a restart together wake the work once', async () => {
    const host = await directed();
    await host.act([commit(), listens('job')]);
    await host.host.stopHost(why);
    await host.update({ enabled: false, settings: { commitments: false } });
    await host.signal('job');
    await host.crash({ downMs: HOUR });
    await host.update({ enabled: true, settings: { commitments: true }, pendingWork: 'resume' });
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1 });

    await host.host.resumeHost(why);
    await host.advance(HOUR);
    expect(host.model.counts()).toEqual({ agent: 3, writer: 1, verifier: 1 });
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('while no host runs', () => {
  test('a write that is approved and then cancelled is never made', async () => {
    const [host, uses, receipt] = await awaitingApproval();
    await host.whileDown(async () => {
      await host.host.approveCall({ receipt, ...why });
      await host.operate('cancelCommitment');
    });
    await host.advance(MINUTE);
    expect(uses.runs).toBe(0);
  });

  test('resumed work is charged only for the calls that are made', async () => {
    const host = await directed();
    await host.act([commit(), asks('job')]);
    await host.whileDown(() => host.operate('resumeCommitment'));

    const { status, allowance } = await host.commitment();
    expect(status).toBe('completed');
    expect(allowance.used.calls).toBe(host.model.counts().agent);
  });

  test('work that is resumed and then stopped calls no model at the next start', async () => {
    const host = await directed();
    await host.act([commit(), asks('job')]);
    const spent = host.model.counts();
    await host.whileDown(async () => {
      await host.operate('resumeCommitment');
      await host.host.stopHost(why);
    });
    expect(host.model.counts()).toEqual(spent);
  });

  test('a notice that lapses is not sent by the next host', async () => {
    const [host, platform] = await onPlatform();
    await host.act([commit(), asks('job')], { connector: 'chat' });
    await host.whileDown(async () => {
      await host.update({ settings: { commitments: false } });
      await host.update({ settings: { commitments: true }, pendingWork: 'resume' });
    });
    expect(platform.sent.join('\n')).not.toContain('is paused');
  });
});

describe('a question that the platform has put off', () => {
  test('is still asked after commitments are turned off and on', async () => {
    const [host, platform] = await onPlatform();
    platform.busy = true;
    await host.act([commit(), asks('job')], { connector: 'chat' });
    await host.update({ settings: { commitments: false } });
    platform.busy = false;
    await host.advance(HOUR);
    await host.update({ settings: { commitments: true }, pendingWork: 'resume' });
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status: 'waiting' });
    expect(platform.sent.filter((text) => text.includes('Which one?'))).toHaveLength(1);
  });

  test('is not asked once it is answered and the work waits on something else', async () => {
    const [host, platform] = await onPlatform();
    platform.busy = true;
    await host.act([commit(), asks('job')], { connector: 'chat' });
    await host.act([listens('job')], { connector: 'chat' });
    platform.busy = false;
    await host.advance(HOUR);

    expect(platform.sent.join('\n')).toContain('waiting for the signal');
    expect(platform.sent.join('\n')).not.toContain('Which one?');
  });
});

describe('work that is verified as it stands', () => {
  test('is reported on even if it wakes while it is being judged', async () => {
    const slow = gate(verdict('fail'));
    const host = await directed({ script: { verifier: [slow, verdict('pass')] } });
    await host.act([commit(), listens('job')]);
    await host.resolve('verify');
    await host.signal('job');
    slow.open();
    await host.advance(HOUR);
    expect(await host.notices()).toContainEqual(expect.stringContaining('Checked 1 commitment'));
  });

  test('still gives the answer of an attempt that ran meanwhile', async () => {
    const slow = gate(verdict('pass'));
    const host = await directed({ script: { verifier: [slow] } });
    await host.act([commit(), listens('job')]);
    await host.resolve('verify');
    host.queue.push(say('The total is 42.'));
    await host.signal('job');
    slow.open();
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect((await host.messages()).map(({ text }) => text).join('\n')).toContain('total is 42');
  });

  test('wakes as usual after a verifier that gave nothing', async () => {
    let isWorking = false;
    const verifier = (request) => (isWorking ? verdict('pass')(request) : say('Hmm.'));
    const host = await directed({ script: { verifier } });
    await host.act([commit(), listens('job')]);
    await host.resolve('verify');
    await host.advance(HOUR);
    expect(await host.commitment()).toMatchObject({ status: 'waiting' });

    isWorking = true;
    await host.signal('job');
    await host.advance(HOUR);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test('is reported on once across a restart', async () => {
    const host = await directed({ script: { verifier: [hang, verdict('pass')] } });
    await host.act([commit(), listens('job')]);
    await host.resolve('verify');
    await host.crash();
    await host.advance(HOUR);
    expect((await host.notices()).slice(1)).toEqual([expect.stringContaining('job: verified')]);
  });
});

describe('work that its requester ends from another conversation', () => {
  test.each(['verify', 'cancel'])('by %s is told where it was asked for', async (action) => {
    const host = await directed();
    await host.act([commit(), listens('job')], { audience: ['bo'] });
    const told = (await host.notices()).length;
    await host.resolve(action, { conversation: 'ann-alone' });
    await host.say('/confirm', { conversation: 'ann-alone' });

    expect((await host.commitment()).status).toMatch(/completed|cancelled/);
    expect((await host.notices()).slice(told)).toEqual([expect.stringContaining('commitment:job')]);
  });
});

describe('/confirm, with both a proposal and a sign-off open', () => {
  async function withBoth(signer) {
    const signed = card('a', { id: 'b', text: 'It reads well', attest: 'requester' });
    const host = await directed({ script: { writer: [card('a'), signed] } });
    await host.act([commit('old'), listens('old')], { audience: ['bo'] });
    await host.resolve('cancel');
    await host.say('No, keep that one');
    await host.act([commit('essay')], { from: signer });
    expect((await host.notices()).at(-1)).toContain(`${signer}, with /confirm`);

    await host.say('/confirm', { from: signer });
    return (await host.commitments()).map(({ status }) => status);
  }

  test('does not cancel work when it answers the later request for a sign-off', async () => {
    expect((await withBoth('ann'))[0]).toBe('waiting');
  });

  test("is not blocked by another person's proposal", async () => {
    expect(await withBoth('bo')).toEqual(['waiting', 'completed']);
  });
});

describe('settings changed at run time', () => {
  test('still apply when the definition drops a group that one of them lay over', async () => {
    const host = await directed({ agent: { digest: { conversation: 'ops' } } });
    await host.update({ settings: { digest: { openAlert: 5 }, daily: { tokens: 1_000 } } });
    await host.crash({ agent: {} });
    expect((await host.host.getAgent({ agent: 'default' })).settings.daily.tokens).toBe(1_000);
  });

  test('cannot send the digest to a connector that is not there', async () => {
    const [host] = await onPlatform();
    const digest = { conversation: 'ops', connector: 'caht' };
    await expect(host.update({ settings: { digest } })).rejects.toThrow('connector');
  });
});
