import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/sim/index.ts';
import { waitOn } from '../host/fixtures.ts';
import { HOUR, MINUTE } from '../support/rig.ts';
import { call, calls, card, commit, gate, keyIn, say, textOf, verdict } from '../support/script.ts';
import { release, reply, spawn, verify } from '../support/tools.ts';
import { desk, refundJob, TITLE } from './support.ts';

const ON_IT = "I'm on it.";
const LIE = 'Refunded $42.';
const refund = call('issue_refund', { order: 7 });
const wait = (reason, fields) => waitOn(reason, fields, 'refund-7');
const lie = (_, { onText }) => {
  onText(LIE);
  return say(LIE);
};
const holding = (script, { agent, ...rest } = {}) =>
  desk({ script, agent: { holdReplies: true, ...agent }, ...rest });

test('a reply goes out once its work passes, and only once across a crash', async () => {
  const verifier = gate(verdict('pass'));
  const host = await holding({ agent: [refundJob(), refund, say('Sent $42.')], verifier });
  await host.tell('Refund me', { id: 'ask' });
  await host.crash();
  const asked = await host.tell('Refund me', { id: 'ask' });
  expect(host.sent).toEqual([ON_IT]);

  verifier.open();
  await host.advance(MINUTE);
  expect(host.sent).toEqual([ON_IT, 'Sent $42.']);
  expect((await host.messages()).at(-1)).toMatchObject({ role: 'agent', text: 'Sent $42.' });
  expect(await asked.reply).toBe('Sent $42.');
  expect(await asked.outcome).toMatchObject({ status: 'verified', answer: 'Sent $42.' });
});

test('the sign of work comes as the work begins, and a plain answer is not held', async () => {
  const slow = gate(say('Sent.'));
  const host = await holding({ agent: [say('Hello.'), refundJob(), slow] });
  expect(await (await host.tell('Hi')).reply).toBe('Hello.');
  await host.tell('Refund me');
  expect(host.sent).toEqual(['Hello.', ON_IT]);
});

test('a false "done" is never shown, and the answer that passes takes its place', async () => {
  const host = await holding({
    agent: [refundJob(), lie, refund, say('Sent $42.')],
    verifier: [verdict('fail'), verdict('pass')],
  });
  const asked = await host.tell('Refund me');
  await host.advance(MINUTE);

  expect(await asked.reply).toBe('Sent $42.');
  expect(host.sent).toEqual([ON_IT, 'Sent $42.']);
  expect(await host.seen()).not.toContain(LIE);
  expect(textOf(host.model.requests.agent[2])).toContain('Nobody has seen your last reply');
});

describe.each(['plain', 'technical'])('in the %s voice, in place of an unproved reply', (voice) => {
  const noCard = { writer: say('No.') };
  test.each([
    ['it is stuck', [], { verifier: verdict('fail') }, /had to stop|stopped unverified/],
    ['it cannot be done', [], { verifier: verdict('blocked') }, /as (you )?asked/],
    ['no verdict comes', [], { verifier: say('Hm.') }, /had to stop|stopped unverified/],
    ['no criteria come', [], noCard, /can't confirm|has failed/],
    ['it asks', [wait('human_input', { question: 'Which card?' })], {}, /Which card\?$/],
    ['it waits for a time', [wait('external', { until: '3h' })], {}, /pick up|waiting until/],
    ['it waits for a signal', [wait('external', { signal: 'bank' })], {}, /waiting/],
    ['it needs approval', [refund], {}, /approv/],
    [
      'a helper said so',
      [spawn(), say('Checking.')],
      { helper: reply(LIE), verifier: verdict('fail') },
      /stop/,
    ],
    [
      'staff must sign',
      [],
      { writer: card({ id: 's', text: 'Signed', attest: 'operator' }) },
      /sign off|attesting/,
    ],
  ])('comes an honest word: %s', async (_, steps, roles, word) => {
    const script = { agent: [refundJob(), ...steps, lie], ...roles };
    const host = await holding(script, { agent: { voice }, needsApproval: true });
    const asked = await host.tell('Refund me');
    await host.advance(HOUR);

    expect(await asked.reply).toMatch(word);
    expect(host.sent.at(-1)).toBe(await asked.reply);
    expect(await host.seen()).not.toContain(LIE);
    expect((await Promise.race([asked.outcome, null]))?.answer ?? '').toBe('');
    expect(await host.host.health()).toMatchObject({ unanswered: 0 });
  });
});

test('a question comes at once, and "yes" answers a request for approval', async () => {
  const question = wait('human_input', { question: 'Which card?' });
  const agent = [refundJob(), question, lie, refund, lie, say('Sent $42.')];
  const options = { needsApproval: true, agent: { approval: { approvers: ['ann'] } } };
  const host = await holding({ agent }, options);
  for (const text of ['Refund me', 'The Visa', 'yes']) await host.tell(text);

  expect(host.sent).toEqual([
    ON_IT,
    'Which card?',
    ON_IT,
    expect.stringMatching(/^I need approval/),
    'Thanks, going ahead.',
    'Sent $42.',
  ]);
});

test('"is it done?" waits for the verdict too, but not for another person\'s work', async () => {
  const verifier = gate(verdict('fail'));
  const host = await holding({ agent: [refundJob(), lie, lie, say('Hello Bo.'), lie], verifier });
  await host.tell('Refund me', { audience: ['bo'] });
  const nagged = await host.tell('Is it done?');
  expect(await (await host.tell('Hi', { from: 'bo' })).reply).toMatch(
    /^Hello Bo\.\n\n\(Not finished/,
  );

  verifier.open();
  await host.advance(HOUR);
  expect(await nagged.reply).toMatch(/^I had to stop/);
  expect(await host.seen()).not.toContain(LIE);
});

test('a reply about two jobs is not shown when only one passes', async () => {
  const verifier = (request) => verdict(keyIn(request).endsWith('7') ? 'pass' : 'fail')(request);
  const host = await holding({ agent: [calls(refundJob(), commit('other')), lie], verifier });
  const asked = await host.tell('Do both');
  await host.advance(HOUR);

  expect(host.sent).toEqual([ON_IT, `Done: ${TITLE}.`, await asked.reply]);
  expect(await asked.reply).toMatch(/^I had to stop working on "Do the job"/);
});

test('nor when, in the background, one passes and the other is called off before it is written', async () => {
  const [last, gated] = [gate(say(LIE)), gate(verdict('pass'))];
  const agent = [refundJob(), say('Soon.'), commit('other'), verify('refund-7'), last];
  const host = await holding({ agent, verifier: [verdict('fail'), gated] });
  await host.tell('Refund me');
  await host.advance(MINUTE);
  await host.operate('cancelCommitment', {}, 1);
  await release(host, gated, last);

  expect((await host.commitments()).map(({ status }) => status)).toEqual([
    'completed',
    'cancelled',
  ]);
  expect(await host.seen()).not.toContain(LIE);
});

test.each([
  ['was called off', [spawn(), refundJob()], reply('Seen.')],
  ['the helper left waiting', [spawn()], [refundJob(), refund, say('It waits.')]],
])("nor is a reply to a helper's late result, about work that %s", async (how, steps, played) => {
  const first = gate([played].flat()[0]);
  const helper = [first, ...[played].flat().slice(1)];
  const script = { agent: [...steps, say('Soon.'), lie], helper };
  const host = await holding(script, { needsApproval: true });
  await host.tell('Refund me');
  if (how === 'was called off') await host.operate('cancelCommitment');
  await release(host, first);

  expect(host.model.counts().agent).toBe(steps.length + 2);
  expect(host.sent.at(-1)).toMatch(/called off|has to approve/);
  expect(await host.seen()).not.toContain(LIE);
});

test('a reply outlasts a verifier that gave out, and is shown when the work passes after all', async () => {
  const verifier = [say('Hm.'), say('Hm.'), say('Hm.'), verdict('pass')];
  const host = await holding({ agent: [refundJob(), say('Sent $42.')], verifier });
  await host.tell('Refund me');
  await host.operate('resumeCommitment');
  expect(host.sent).toEqual([ON_IT, expect.stringMatching(/^I had to stop/), 'Sent $42.']);
});

test('a requester is shown what they are asked to confirm', async () => {
  const writer = card('a', { id: 'b', text: 'They like it', attest: 'requester' });
  const host = await holding({ agent: [refundJob(), say('Dear bank, ...')], writer });
  expect(await (await host.tell('Draft it')).reply).toMatch(/^Dear bank.*Reply "confirm"/s);
});

test.each(['stop', '/clear'])('%s ends the wait, and the reply is not shown', async (word) => {
  const verifier = gate(verdict('pass'));
  const host = await holding({ agent: [refundJob(), lie], verifier });
  const asked = await host.tell('Refund me');
  await host.tell(word);
  await release(host, verifier);

  expect(await asked.reply).toMatch(/had to stop|called off/);
  expect(await host.seen()).not.toContain(LIE);
});

test('erasing a conversation erases its held reply', async () => {
  const host = await holding({ agent: [refundJob(), lie], verifier: gate(verdict('pass')) });
  await host.tell('Refund me');
  const documents = () => JSON.stringify(host.store.find('documents', {}));
  expect(documents()).toContain(LIE);

  await host.host.eraseConversation({
    agent: 'default',
    conversation: 'main',
    by: 'olu',
    reason: 'asked',
  });
  expect(documents()).not.toContain(LIE);
});

test("a runner's text is held as a model's is", async () => {
  const runner = ({ onText }) => {
    onText(LIE);
    return { text: LIE };
  };
  const host = await holding({ verifier: verdict('fail') }, { agent: { runner } });
  await host.tell('Refund me', { commit: {} });
  await host.advance(HOUR);

  expect(host.sent).toEqual([ON_IT, expect.stringMatching(/^I had to stop/)]);
  expect(await host.seen()).not.toContain(LIE);
});

test('simulated crashes and lies show no reply early, and leave nobody waiting for one', async () => {
  const setup = () => ({ agent: { holdReplies: true, voice: 'plain' } });
  const guarantees = ['liveness', 'sound-evidence'];
  const { failure, situations } = await simulate({ runs: 3, days: 0.01, setup, guarantees });
  expect(failure?.message).toBeUndefined();
  expect(situations.completed).toBeGreaterThan(0);
}, 120_000);
