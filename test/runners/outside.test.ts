import { expect, test } from 'vitest';
import { DAY, HOUR, rig, SECOND } from '../support/rig.ts';
import { card, gate, textOf, verdict } from '../support/script.ts';

const place = { agent: 'default', conversation: 'main' };

async function outside(script = {}, agent = {}) {
  const host = await rig({ script, agent: { outside: {}, ...agent } });
  const settled = async (pending, ms = 0) => {
    await host.advance(ms);
    return pending;
  };
  const use = (name, args) =>
    settled(host.host.callOutsideTool({ ...place, from: 'ann', name, args }));
  return Object.assign(host, {
    use,
    commit: (key = 'job') => use('commit', { key, description: `Do the ${key}` }),
    stop: (fields = {}, ms = 0) => settled(host.host.settleOutside({ ...place, ...fields }), ms),
  });
}

test('it is held until a pass, and the host calls no model for it', async () => {
  const host = await outside({ verifier: [verdict('fail'), verdict('pass')] });
  expect(await host.commit()).toMatchObject({ isError: false, result: { key: 'commitment:job' } });
  expect(await host.use('unpin', { key: 'commitment:job' })).toMatchObject({
    isError: true,
    result: { error: { code: 'protected_pin' } },
  });
  expect((await host.host.getOutsideRegister(place)).text).toContain('a holds');

  const first = await host.stop({ text: 'Done.' });
  expect(first).toMatchObject({ held: true, text: expect.stringContaining('a was seen to fail') });
  expect(await host.stop()).toEqual({ held: false, text: 'Nothing is owed.' });
  expect(await host.commitment()).toMatchObject({ status: 'completed', receipts: [] });
  expect(host.model.counts()).toEqual({ writer: 1, verifier: 2 });
});

test('it has no operator verb and no helper', async () => {
  const host = await outside();
  const { items } = await host.host.listOutsideTools({ agent: 'default' });
  const names = items.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['pin', 'commit', 'submit_answer']));
  for (const name of ['spawn', 'resume_commitment', 'resolve_commitments', 'commitment_verdict']) {
    expect(names).not.toContain(name);
    expect((await host.use(name, {})).result.error.code).toBe('unknown_tool');
  }
});

test('each stop settles one attempt of all its work, and an escalation lets it go', async () => {
  const host = await outside({ verifier: verdict('fail') });
  await host.commit('one');
  await host.commit('two');
  const held = [await host.stop(), await host.stop(), await host.stop()].map((stop) => stop.held);

  expect(held).toEqual([true, true, false]);
  expect((await host.commitments()).map(({ status }) => status)).toEqual([
    'escalated',
    'escalated',
  ]);
  expect(host.model.counts().verifier).toBe(6);
});

test('submitted text is judged as a reply, and voids a verdict on the text before it', async () => {
  const slow = gate(verdict('pass'));
  const host = await outside({ verifier: [slow, verdict('pass')] });
  await host.commit();
  await host.use('submit_answer', { key: 'job', text: 'First draft' });
  await host.use('verify_commitment', { key: 'job' });
  await host.use('submit_answer', { key: 'job', text: 'Second draft' });
  slow.open();
  await host.settle();
  expect((await host.commitment()).status).toBe('in_progress');

  await host.stop();
  const brief = textOf(host.model.requests.verifier[1]);
  expect(brief).toMatch(/<agent_reply>\nSecond draft/);
  expect(brief).toContain('which leave no receipts');
});

test('a verdict that is late holds it within the bound, and costs no attempt', async () => {
  const slow = gate(card('a'));
  const host = await outside({ writer: slow });
  await host.commit();
  expect(await host.stop({ waitSeconds: 5 }, 5 * SECOND)).toMatchObject({ held: true });

  const again = host.host.settleOutside(place);
  await host.settle();
  slow.open();
  await host.settle();
  expect(await again).toMatchObject({ held: false });
  expect((await host.commitment()).allowance.used.attempts).toBe(1);
});

test('while the host may not verify, a stop is an error that names the cause, and loses nothing', async () => {
  const host = await outside();
  await host.commit();
  await host.host.stopHost({ reason: 'for the test' });
  const refused = host.host.settleOutside(place).catch((error) => error);
  await host.advance(120 * SECOND);
  expect(await refused).toMatchObject({ message: expect.stringMatching(/not verified.*stopped/) });

  await host.host.resumeHost({ reason: 'for the test' });
  await host.settle();
  expect((await host.commitment()).status).toBe('completed');
});

test('a wait lets it go, and the answer reaches it', async () => {
  const host = await outside({ verifier: verdict('fail') });
  await host.commit();
  await host.use('wait_on', { key: 'job', reason: 'human_input', question: 'Which colour?' });
  expect(await host.stop()).toEqual({ held: false, text: 'commitment:job is waiting.' });

  await host.say('Teal');
  expect((await host.host.getOutsideRegister(place)).text).toContain('"ann" says: Teal');
});

test('a long silence escalates, across a restart, and each call puts it off', async () => {
  const host = await outside();
  await host.commit();
  await host.advance(20 * HOUR);
  await host.use('pin', { key: 'goal', body: 'Keep going' });
  await host.crash({ downMs: 20 * HOUR });
  expect((await host.commitment()).status).toBe('in_progress');

  await host.advance(DAY);
  expect(await host.notices()).toEqual([expect.stringContaining('not called in for 24 hours')]);
  expect((await host.commitment()).status).toBe('escalated');
});

test('a hosted agent cannot be driven this way', async () => {
  const { host } = await rig();
  await expect(host.settleOutside(place)).rejects.toThrow(/runs in the host/);
});

const attemptsOf = async (host) => {
  const details = (await host.commitments()).map(({ id }) => host.host.getCommitment({ id }));
  return (await Promise.all(details)).map(({ verdicts }) => verdicts.length);
};
const by = (session, more = {}) => ({ hook: { session, ...more } });

test("a session's stop settles its own work, and never another's", async () => {
  const host = await outside({ verifier: [verdict('fail'), verdict('fail'), verdict('pass')] });
  await host.commit('one');
  const stranger = await host.stop(by('b', { mentions: [] }));
  expect(stranger).toMatchObject({
    held: false,
    message: expect.stringContaining('Another session'),
  });
  expect(JSON.stringify(stranger)).not.toContain('commitment:one');
  expect((await host.stop(by('a', { mentions: ['commitment:one'] }))).held).toBe(true);

  await host.crash();
  await host.commit('two');
  const nudged = await host.stop(by('b'));
  expect(nudged).toMatchObject({
    held: true,
    text: expect.stringContaining('Leave commitment:one alone'),
  });
  expect((await host.stop(by('b'))).held).toBe(false);
  expect(await attemptsOf(host)).toEqual([1, 2]);
  expect((await host.commitments()).map(({ status }) => status)).toEqual([
    'in_progress',
    'completed',
  ]);

  expect(await host.stop(by('a'))).toEqual({ held: false, text: 'Nothing is owed.' });
  expect(await attemptsOf(host)).toEqual([2, 2]);
});

test.each([
  ['its session ends', (host) => host.stop(by('a', { isOver: true }))],
  ['it is committed to again', (host) => host.commit()],
  [
    'its session stays away',
    async (host) => {
      await host.advance(20 * HOUR);
      await host.use('pin', { key: 'goal', body: 'Keep going' });
      await host.advance(5 * HOUR);
    },
  ],
])('work passes to another session when %s', async (_, release) => {
  const host = await outside({ verifier: [verdict('fail'), verdict('pass')] });
  await host.commit();
  await host.stop(by('a'));
  await host.stop(by('b'));
  await release(host);
  expect(await attemptsOf(host)).toEqual([1]);

  await host.stop(by('b'));
  expect((await host.commitment()).status).toBe('completed');
});

test('a background task puts the verdict off, but not for ever', async () => {
  const host = await outside({ verifier: verdict('fail') });
  await host.commit();
  for (let stops = 0; stops < 4; stops++) {
    const { held, message } = await host.stop(by('a', { tasks: ['server'] }));
    expect([held, message]).toEqual([false, expect.stringMatching(/NOT verified yet.*background/)]);
  }
  expect(await attemptsOf(host)).toEqual([0]);

  await host.advance(HOUR);
  expect((await host.stop(by('a', { tasks: ['server'] }))).held).toBe(true);
});

test('a hook is given what to tell the person of work that escalates, and once of work that closes unverified', async () => {
  const host = await outside({ verifier: verdict('fail') });
  await host.commit();
  await host.stop({ hook: {} });
  await host.stop({ hook: {} });
  expect((await host.stop({ hook: {} })).message).toMatch(
    /commitment:job is NOT verified \(escalated\).*a was seen to fail/s,
  );

  const { id, version } = await host.commitment();
  await host.host.cancelCommitment({ id, version, reason: 'Not needed' });
  await host.stop();
  expect((await host.stop({ hook: {} })).message).toMatch(/NOT verified \(cancelled\).*Not needed/);
  expect(await host.stop({ hook: {} })).toEqual({ held: false, text: 'Nothing is owed.' });
});
