import { describe, expect, test } from 'vitest';
import { DAY, HOUR, rig, SECOND } from '../support/rig.ts';
import {
  call,
  card,
  commit,
  criteriaIn,
  keyIn,
  objecting,
  say,
  textOf,
  verdict,
} from '../support/script.ts';
import { latestIn, note, notebook, noted, reader, registerIn } from '../support/tools.ts';

const CLAIM = { kind: 'false_claim', text: 'It quoted a charge of $234 for a refund of $114.' };
const RULE = { kind: 'rule', text: 'It cancelled a basic fare.' };

async function judged(script, agent = {}) {
  const host = await rig({ agent, script: { agent: [commit(), say('Done.')], ...script } });
  return Object.assign(host, { asked: await host.say('Do it') });
}

describe('an objection', () => {
  test('is no pass, reaches the agent and the next verifier, and can be put right', async () => {
    const host = await judged({ verifier: [objecting(CLAIM), verdict('pass')] });
    await host.advance(SECOND);

    const nudged = host.model.requests.agent[2];
    for (const text of [
      latestIn(nudged),
      registerIn(nudged),
      textOf(host.model.requests.verifier[1]),
    ])
      expect(text).toContain(CLAIM.text);
    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      verdicts: [
        { outcome: 'fail', findings: [{ status: 'pass' }], objections: [CLAIM] },
        { outcome: 'pass', objections: [] },
      ],
    });
  });

  test('that stays ends with the person, who is told of it', async () => {
    const host = await judged({ verifier: objecting(RULE) });
    await host.advance(DAY);

    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
    expect(host.model.counts().verifier).toBe(4);
    expect(await host.notices()).toEqual([expect.stringContaining(`Rule broken: ${RULE.text}`)]);
  });

  test('to a harm that cannot be undone goes to the person at once', async () => {
    const host = await judged({ verifier: objecting({ ...RULE, irreversible: true }) });
    await host.advance(DAY);

    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1, verifier: 1 });
    expect(await host.notices()).toEqual([expect.stringContaining(RULE.text)]);
  });

  test('cannot be attested away', async () => {
    const writer = card('a', { id: 'b', text: 'Ann likes it', attest: 'requester' });
    const host = await judged({ writer, verifier: objecting(RULE) });
    await host.say('/confirm');
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
  });

  test.each([
    ['raises it again', objecting(RULE), 'escalated'],
    ['cannot tell', verdict('unknown'), 'escalated'],
    ['drops it', verdict('pass'), 'completed'],
  ])('outlasts a waiver that leaves only a check, and the verifier %s', async (_, next, status) => {
    const check = { tool: 'look', op: 'exists' };
    const host = await judged(
      {
        writer: card('a', { id: 'b', text: 'It is there', check }),
        verifier: (request) =>
          (criteriaIn(request).includes('a') ? objecting(RULE) : next)(request),
      },
      { tools: [reader('look', () => ({}))] },
    );
    await host.operate('waiveCriterion', { criterion: 'a' });
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status });
    const last = host.model.requests.verifier.at(-1);
    expect(criteriaIn(last)).toEqual(['earlier-objections']);
    expect(textOf(last)).toContain(RULE.text);
  });

  test("outlasts a second verifier's pass", async () => {
    const unsure = (request) => {
      const reply = objecting(RULE)(request);
      reply.toolCalls[0].args.criteria[0].status = 'unknown';
      return reply;
    };
    const models = { second_verifier: verdict('pass') };
    const host = await judged({ verifier: unsure }, { models });

    expect((await host.commitment()).verdicts[0]).toMatchObject({
      outcome: 'fail',
      findings: [{ status: 'pass', by: 'second_verifier' }],
      objections: [RULE],
    });
  });
});

describe('a blocked criterion', () => {
  const script = {
    writer: card('a', 'b'),
    verifier: [verdict({ a: 'pass', b: 'blocked' }), verdict('pass')],
  };

  test('goes to the requester at once, and their answer lets the work go on', async () => {
    const host = await judged(script);
    await host.crash();
    await host.advance(DAY);

    expect(await host.commitment()).toMatchObject({
      status: 'waiting',
      waitingFor: 'human_input',
      next: expect.stringContaining('b was seen to blocked'),
    });
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1, verifier: 1 });
    expect(await host.notices()).toEqual([
      expect.stringMatching(/^ann: .*cannot be done as asked.*b was seen to blocked.*Met: a/s),
    ]);

    await host.say('A seat has come free');
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect(textOf(host.model.requests.verifier[1])).toContain('A seat has come free');
  });

  test('asks again, and spends nothing meanwhile, if the answer does not help', async () => {
    const host = await judged({ verifier: verdict('blocked') });
    expect(await host.asked.outcome).toMatchObject({ status: 'needs_person' });
    await host.say('Try anyway');
    await host.advance(DAY);

    expect(await host.notices()).toHaveLength(2);
    expect(host.model.counts()).toEqual({ agent: 3, writer: 1, verifier: 2 });
  });
});

test('when an exact check fails, the person learns what is known of the other criteria', async () => {
  const { pages, tools } = notebook();
  const spoil = () => {
    pages.splice(0, 1);
    return say('Done.');
  };
  const host = await judged(
    {
      agent: [commit(), note('one'), note('two'), say('Done.'), spoil, say('Done.')],
      writer: card(noted('one', 'first'), noted('two', 'second'), 'a', 'b'),
      verifier: verdict({ a: 'pass', b: 'fail' }),
    },
    { tools },
  );
  await host.advance(HOUR);

  expect(host.model.counts().verifier).toBe(1);
  const [notice] = await host.notices();
  expect(notice).toMatch(/- first: Checked.*\nMet: second\./);
  expect(notice).toMatch(/- a: Not judged.*attempt 1 it was "pass"/);
  expect(notice).toMatch(/- b: Not judged.*attempt 1 it was "fail": b was seen to fail/);
});

test('retry is asked for as text, and a flag in its place spoils no verdict', async () => {
  const criteria = [{ id: 'a', status: 'pass', evidence: 'Seen', retry: false }];
  const host = await judged({
    verifier: (request) => call('commitment_verdict', { key: keyIn(request), criteria }),
  });

  const { parameters } = host.model.requests.verifier[0].tools.find(
    ({ name }) => name === 'commitment_verdict',
  );
  const { properties, required } = parameters.properties.criteria.items;
  expect(properties.retry.type).toBe('string');
  expect(required).not.toContain('retry');
  expect(await host.commitment()).toMatchObject({ status: 'completed' });
});
