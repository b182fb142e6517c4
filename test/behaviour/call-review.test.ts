import { expect, test } from 'vitest';
import { spyTool } from '../host/fixtures.ts';
import { DAY, rig } from '../support/rig.ts';
import {
  call,
  commit,
  gate,
  objecting,
  say,
  textOf,
  toolResults,
  verdict,
} from '../support/script.ts';
import { codesIn, hang, release, subagents } from '../support/tools.ts';

const ORDER = { order: 7, amount: 120 };
const RULE = { kind: 'rule', text: 'Refunds stop at 100.' };

/** `reviews` are played in order for the call. The work's own verifier always passes it. */
async function refunding(reviews, { tool = {}, agent: settings = {}, steps } = {}) {
  const refund = spyTool('refund', 'write', { needsReview: true, ...tool });
  const asked = [];
  const verifier = (request) => {
    if (!textOf(request).includes('<call>')) return verdict('pass')(request);
    const step = reviews[Math.min(asked.push(request), reviews.length) - 1];
    if (step instanceof Error) throw step;
    return typeof step === 'function' ? step(request) : step;
  };
  const agent = steps ?? [commit(), call('refund', ORDER), say('Done.')];
  const host = await rig({
    agent: { persona: 'Refund at most 100.', tools: [refund], ...settings },
    script: { agent, verifier },
  });
  await host.say('Refund order 7');
  const refunded = () => refund.run.mock.calls.map(([args]) => args);
  const told = () => toolResults(host.model.requests.agent.at(-1)).at(-1).error;
  return { host, asked, refunded, told };
}

async function decide(host, operation) {
  const [{ id: receipt }] = (await host.commitment()).receipts;
  await host.host[operation]({ receipt, by: 'operator', reason: 'checked' });
  await host.settle();
}

test('the call waits for a verifier, who sees it exactly, with the rules and the dialogue', async () => {
  const review = gate(verdict('pass'));
  const { host, asked, refunded } = await refunding([review]);
  expect(refunded()).toEqual([]);
  for (const part of [`refund ${JSON.stringify(ORDER)}`, 'at most 100', 'Refund order 7'])
    expect(textOf(asked[0])).toContain(part);
  expect(asked[0].system).toContain('It has not run');

  await release(host, review);
  expect(refunded()).toEqual([ORDER]);
  expect(await host.commitment()).toMatchObject({
    status: 'completed',
    spend: { byRole: { agent: { calls: 3 }, verifier: { calls: 2 } } },
  });
});

test.each([
  ['a fail', verdict('fail'), 'review_objection', 1],
  ['an unknown', verdict('unknown'), 'review_objection', 1],
  ['a blocked', verdict('blocked'), 'review_objection', 1],
  ['a pass with an objection', objecting(RULE), 'review_objection', 1],
  ['prose', say('Looks fine.'), 'review_failed', 3],
  ['an error', new Error('no'), 'review_failed', undefined],
])('after %s it does not run, and the agent is told why', async (_, review, code, times) => {
  const { host, asked, refunded, told } = await refunding([review]);
  await host.advance(DAY);

  expect(refunded()).toEqual([]);
  expect(told().code).toBe(code);
  expect(asked.length).toBeLessThanOrEqual(times ?? 21);
  expect((await host.commitment()).receipts).toMatchObject([{ status: 'refused' }]);
});

test('a predicate picks the calls to review', async () => {
  const small = { order: 7, amount: 5 };
  const { asked, refunded, told } = await refunding([objecting(RULE)], {
    tool: { needsReview: ({ amount }) => amount > 100 },
    steps: [commit(), call('refund', small), call('refund', ORDER), say('Done.')],
  });

  expect(asked).toHaveLength(1);
  expect(refunded()).toEqual([small]);
  expect(told().message).toContain(RULE.text);
});

test.each([
  ['approveCall', [ORDER]],
  ['denyCall', []],
])('an objection can go to an approver, who has the last word: %s', async (operation, runs) => {
  const { host, asked, refunded } = await refunding([objecting(RULE), verdict('pass')], {
    tool: { onObjection: 'approver' },
    steps: [commit(), call('refund', ORDER), call('refund', ORDER), say('Done.')],
  });
  await host.crash();
  expect(await host.commitment()).toMatchObject({ waitingFor: 'approval' });
  expect(await host.notices()).toEqual([expect.stringContaining(RULE.text)]);
  expect([asked.length, refunded()]).toEqual([1, []]);

  await decide(host, operation);
  expect(refunded()).toEqual(runs);
});

test('a pass does not stand in for an approval that the tool also needs', async () => {
  const { host, refunded } = await refunding([verdict('pass')], { tool: { needsApproval: true } });
  expect(refunded()).toEqual([]);

  await decide(host, 'approveCall');
  expect(refunded()).toEqual([ORDER]);
});

test('a review that a crash cut off is made again, and the call runs once', async () => {
  const { host, refunded } = await refunding([hang, verdict('pass')]);
  await host.crash();
  await host.advance(DAY);

  expect(refunded()).toEqual([ORDER]);
  expect(await host.commitment()).toMatchObject({ status: 'completed' });
});

test('cancelling the work stops the review, and a late pass runs nothing', async () => {
  const review = gate(verdict('pass'));
  const { host, refunded } = await refunding([review]);
  await host.operate('cancelCommitment');
  await release(host, review);

  expect(refunded()).toEqual([]);
  expect(subagents(host)).toContain('verifier: cancelled');
});

test('a pass does not count if the requester wrote meanwhile', async () => {
  const review = gate(verdict('pass'));
  const { host, refunded, told } = await refunding([review]);
  await host.say('Wait, not that order');
  await release(host, review);

  expect(refunded()).toEqual([]);
  expect(told().code).toBe('not_run');
});

test('an agent cannot ask until it gets a pass', async () => {
  const { host, asked, refunded } = await refunding(
    [...Array(3).fill(verdict('fail')), verdict('pass')],
    {
      steps: [commit(), ...Array(5).fill(call('refund', ORDER)), say('Done.')],
    },
  );

  expect([asked.length, refunded()]).toEqual([3, []]);
  expect(textOf(asked[1])).toContain('call was seen to fail');
  expect(codesIn(host.model.requests.agent.at(-1)).at(-1)).toBe('verification_limit');
});

test.each([
  ['pass', [ORDER]],
  ['fail', []],
])('with commitments off, a %s decides as well', async (status, runs) => {
  const { refunded } = await refunding([verdict(status)], {
    agent: { commitments: false },
    steps: [call('refund', ORDER), say('Done.')],
  });
  expect(refunded()).toEqual(runs);
});
