import { describe, expect, test } from 'vitest';
import { ModelError } from '../../src/index.ts';
import { DAY, HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import {
  call,
  calls,
  card,
  commit,
  criteriaIn,
  gate,
  say,
  scripted,
  textOf,
  toolResults,
  verdict,
} from '../support/script.ts';
import {
  codesIn,
  hang,
  look,
  note,
  notebook,
  pin,
  registerIn,
  release,
  subagents,
  toolNames,
  verify,
} from '../support/tools.ts';

const DONE = [commit(), say('Done.')];
const passed = (id) => ({ id, status: 'pass', evidence: 'Seen' });
const report = (criteria, key = 'job') => call('commitment_verdict', { key, criteria });

/** An agent that commits and then takes each step only once the host is at rest. */
async function stepwise(steps, script = {}) {
  const gates = steps.map(gate);
  const host = await rig({
    agent: { tools: notebook().tools },
    script: { agent: [commit(), ...gates, hang], ...script },
  });
  await host.say('Do it');
  await release(host, ...gates);
  return host;
}

const lastResults = (host) => toolResults(host.model.requests.agent.at(-1)).slice(1);

describe('asking for a verdict', () => {
  test('it takes the key alone, returns at once, and starts one verifier at a time', async () => {
    const biased = call('verify_commitment', { key: 'job', evidence: 'Trust me' });
    const host = await stepwise([biased, verify()], { verifier: hang });

    const { parameters } = host.model.requests.agent[0].tools.find(
      ({ name }) => name === 'verify_commitment',
    );
    expect(Object.keys(parameters.properties)).toEqual(['key']);
    expect(lastResults(host)).toMatchObject([{ status: 'verifying' }, { status: 'verifying' }]);
    expect(host.model.requests.verifier.map(textOf)).toEqual([
      expect.not.stringContaining('Trust me'),
    ]);
  });

  test('the verifier gets the card, the request, the reply and the receipts of all attempts', async () => {
    const host = await rig({
      agent: { tools: notebook().tools },
      script: {
        agent: [commit(), note('first'), say('One.'), note('second'), say('Both are in.')],
        verifier: [verdict('fail'), verdict('pass')],
      },
    });
    await host.say('Note two things');
    await host.advance(SECOND);

    expect(textOf(host.model.requests.verifier[1])).toMatch(
      /a holds.*Note two things.*Both are in\..*"noted":"first".*"noted":"second"/s,
    );
  });

  test('unchanged evidence gets the stored verdict', async () => {
    const host = await stepwise([verify(), verify()], { verifier: verdict('fail') });

    expect(lastResults(host)[1].findings).toContain('a was seen to fail');
    expect(host.model.counts().verifier).toBe(1);
  });

  test('an attempt has three verifications, and the next has its own', async () => {
    const again = calls(note('more'), verify());
    const host = await stepwise([again, again, again, again, say('Done.'), verify()], {
      verifier: verdict('fail'),
    });
    expect(codesIn(host.model.requests.agent[5]).at(-1)).toBe('verification_limit');
    expect(host.model.counts().verifier).toBe(3);

    await host.advance(SECOND);
    expect(host.model.counts().verifier).toBe(4);
  });

  test('asked while the card is being written, it waits for the end of the turn', async () => {
    const [writer, answer] = [gate(card('a')), gate(say('Done.'))];
    const host = await rig({ script: { agent: [commit(), verify(), answer], writer } });
    await host.say('Do it');
    await release(host, writer);
    expect(lastResults(host)).toMatchObject([{ status: 'drafting' }]);
    expect(host.model.counts().verifier).toBeUndefined();

    await release(host, answer);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('the host derives the outcome', () => {
  test('the pass is the verdict on record, and the one that the requester is told of', async () => {
    const host = await rig({ script: { agent: DONE, writer: card('a', 'b') } });
    await host.say('Do it');

    expect(await host.commitment()).toMatchObject({
      verdicts: [{ outcome: 'pass', current: true }],
    });
    expect(await host.notices()).toEqual([expect.stringContaining('all 2 criteria pass')]);
  });

  test.each(['fail', 'unknown'])(
    'one %s among passes is a usable verdict and no pass',
    async (b) => {
      const host = await rig({
        script: {
          agent: [...DONE, hang],
          writer: card('a', 'b'),
          verifier: verdict({ a: 'pass', b }),
        },
      });
      await host.say('Do it');

      expect(await host.commitment()).toMatchObject({
        closedAt: null,
        verdicts: [{ outcome: 'fail' }],
      });
      expect(host.model.counts().verifier).toBe(1);
    },
  );

  test.each([
    ['a missing id', report([passed('a')])],
    ['an id given twice', report([passed('a'), { ...passed('b'), status: 'fail' }, passed('b')])],
    ['another key', report([passed('a'), passed('b')], 'other')],
    ['a status of its own', report([passed('a'), { ...passed('b'), status: 'mostly' }])],
    ['prose', say('PASS: everything holds.')],
    ['an error', new Error('the provider said no')],
    ['a time-out', hang],
  ])(
    '%s gets three tries and escalates; resuming retries only the verification',
    async (_, bad) => {
      const host = await rig({
        script: { agent: DONE, writer: card('a', 'b'), verifier: [bad, bad, bad, verdict('pass')] },
      });
      await host.say('Do it');
      await host.advance(DAY);
      expect(await host.commitment()).toMatchObject({ status: 'escalated', verdicts: [] });
      expect(await host.notices()).toEqual([
        ...(bad === hang ? [expect.stringContaining('over a minute')] : []),
        expect.stringContaining('no usable verdict'),
      ]);

      await host.operate('resumeCommitment');
      expect(await host.commitment()).toMatchObject({ status: 'completed' });
      expect(host.model.counts()).toEqual({ agent: 2, writer: 1, verifier: 4 });
    },
  );

  test('an agent that keeps asking gets a useless verifier no more than its three tries', async () => {
    const host = await stepwise([...Array(5).fill(verify()), say('Done.')], {
      verifier: say('Fine by me.'),
    });

    expect(host.model.counts().verifier).toBe(3);
    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
  });

  test('an outage uses no try, and is a visible wait', async () => {
    const down = Array(9).fill(new ModelError('outage', '503'));
    const host = await rig({
      script: { agent: DONE, verifier: [say('Hm.'), say('Hm.'), ...down, verdict('pass')] },
    });
    await host.say('Do it');
    await host.advance(MINUTE);
    expect(await host.commitment()).toMatchObject({ status: 'verifying', waitingFor: 'provider' });

    await host.advance(HOUR);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test('an absent worker uses no try, and is a visible wait', async () => {
    const options = { workers: 0 };
    const host = await rig({ options, script: { agent: say('Done.') } });
    await host.say('Do it', { card: { criteria: [{ id: 'a', text: 'It is done' }] } });
    await host.advance(HOUR);
    expect(await host.commitment()).toMatchObject({ status: 'verifying', waitingFor: 'worker' });
    expect(await host.notices()).toEqual([expect.stringContaining('waiting for a worker')]);

    options.workers = 1;
    await host.crash();
    await host.advance(MINUTE);
    expect(subagents(host)).toEqual(['verifier: result']);
  });

  test('a verifier that only ever looks is stopped by a call limit of its own', async () => {
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: DONE, verifier: look() },
    });
    await host.say('Do it');
    await host.advance(DAY);

    expect(host.model.counts().verifier).toBe(3 * 8);
    expect(await host.commitment()).toMatchObject({
      status: 'escalated',
      allowance: { used: { calls: 2 } },
    });
  });
});

describe('a verdict is bound to its evidence', () => {
  test('a later write makes a pass history, and the work is verified again', async () => {
    const stale = gate(verdict('pass'));
    const host = await stepwise([verify(), note('undo it'), say('Done.')], {
      verifier: [stale, verdict('fail')],
    });
    await release(host, stale);

    expect(await host.commitment()).toMatchObject({
      closedAt: null,
      verdicts: [
        { outcome: 'pass', current: false },
        { outcome: 'fail', current: true },
      ],
    });
  });

  test('so does a write that is still running', async () => {
    const [ask, stale] = [gate(verify()), gate(verdict('pass'))];
    const host = await rig({
      agent: { tools: notebook({ ready: hang }).tools },
      script: { agent: [commit(), ask, note('undo it')], verifier: stale },
    });
    await host.say('Do it');
    await release(host, ask, stale);

    expect(await host.commitment()).toMatchObject({
      closedAt: null,
      verdicts: [{ current: false }],
    });
  });

  test('a later read does not', async () => {
    const pass = gate(verdict('pass'));
    const host = await stepwise([verify(), look(), say('Done.')], { verifier: pass });
    await release(host, pass);

    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      verdicts: [{ current: true }],
    });
  });

  test.each([
    ['mid-turn', [verify()]],
    ['after the turn', [say('Done.')]],
  ])('an unread message makes a pass history, %s', async (_, steps) => {
    const stale = gate(verdict('pass'));
    const host = await stepwise(steps, { verifier: stale });
    await host.say('Wait, make it blue');
    await release(host, stale);

    expect(await host.commitment()).toMatchObject({
      closedAt: null,
      verdicts: [{ outcome: 'pass', current: false }],
    });
  });

  test('a pass for a cancelled commitment does nothing for the next under its key', async () => {
    const stale = gate(verdict('pass'));
    const host = await rig({ script: { agent: [...DONE, ...DONE], verifier: [stale, hang] } });
    await host.say('Do it');
    await host.operate('cancelCommitment');
    await host.say('Do it again');
    await release(host, stale);

    expect(await host.commitments()).toMatchObject([
      { status: 'cancelled' },
      { status: 'verifying' },
    ]);
    expect(await host.pins()).toContainEqual(expect.objectContaining({ key: 'commitment:job' }));
  });
});

describe('a verdict is projected before any model hears of it', () => {
  test('a running turn finds a failure in its pin and its news at the next step', async () => {
    const host = await stepwise([verify(), look()], { verifier: verdict('fail') });

    const next = host.model.requests.agent.at(-1);
    expect(registerIn(next)).toContain('a was seen to fail');
    expect(textOf(next)).toContain('commitment:job has not passed yet');
  });

  test('a pass clears the pin while the agent is still in its call', async () => {
    const host = await stepwise([verify()]);

    expect(await host.pins()).toEqual([]);
    expect(host.model.counts()).toEqual({ agent: 3, writer: 1, verifier: 1 });
  });

  test('a host that was down gets its verdict without calling the agent', async () => {
    const host = await rig({ script: { agent: DONE, verifier: [hang, verdict('pass')] } });
    await host.say('Do it');
    await host.crash({ downMs: HOUR });
    await host.advance(MINUTE);

    expect(await host.pins()).toEqual([]);
    expect(await host.notices()).toEqual([expect.stringMatching(/^Verified/)]);
    expect(host.model.counts().agent).toBe(2);
  });

  test('a pass in the middle of an attempt is not announced with the answer that failed', async () => {
    const host = await rig({
      agent: { tools: notebook().tools },
      script: {
        agent: [...DONE, say('I gave up.'), calls(note('fixed'), verify()), hang],
        verifier: [verdict('fail'), verdict('fail'), verdict('pass')],
      },
    });
    await host.say('Do it');
    await host.advance(MINUTE);

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect((await host.notices()).join()).not.toContain('I gave up.');
  });
});

describe('the verifier', () => {
  test("it starts blank, looks for itself, cannot write, and is told that a claim isn't evidence", async () => {
    const { pages, tools } = notebook();
    const host = await rig({
      agent: { tools },
      script: {
        agent: [say('Hi.'), calls(commit(), pin('goal', 'heron'), note('hello')), say('Done.')],
        verifier: [calls(look(), note('forged'), pin('goal')), verdict('pass')],
      },
    });
    await host.say('Hello');
    await host.say('Note it');

    const [first, second] = host.model.requests.verifier;
    expect(toolNames(first)).toEqual(['read_evidence', 'commitment_verdict', 'pages']);
    expect(textOf(first)).not.toContain('heron');
    expect(first.system).toContain('never evidence');
    expect(toolResults(second)[0]).toEqual({ pages: ['hello'] });
    expect(codesIn(second)).toEqual(['ok', 'read_only', 'unknown_tool']);
    expect(pages).toEqual(['hello']);
  });

  test("an agent's own card or verdict is refused", async () => {
    const own = call('commitment_card', { key: 'job', criteria: [{ id: 'a', text: 'Anything' }] });
    const host = await stepwise([own, report([passed('a')])]);

    expect(codesIn(host.model.requests.agent.at(-1))).toEqual([
      'ok',
      'unknown_tool',
      'unknown_tool',
    ]);
    expect(await host.commitment()).toMatchObject({ status: 'in_progress', verdicts: [] });
  });

  test.each([
    [{ a: 'pass', b: 'unknown' }, verdict('pass'), [['b']], 'pass'],
    [{ a: 'fail', b: 'unknown' }, verdict('pass'), [['b']], 'fail'],
    [{ a: 'pass', b: 'unknown' }, say('Fine.'), [['b'], ['b'], ['b']], 'fail'],
    [{ a: 'pass', b: 'fail' }, verdict('pass'), [], 'fail'],
  ])(
    'a second one takes only what the first left unknown: %j',
    async (first, second, asked, outcome) => {
      const strong = scripted({ second_verifier: second });
      const host = await rig({
        agent: { models: { second_verifier: strong } },
        script: { agent: [...DONE, hang], writer: card('a', 'b'), verifier: verdict(first) },
      });
      await host.say('Do it');

      expect(strong.requests.second_verifier.map(criteriaIn)).toEqual(asked);
      expect(await host.commitment()).toMatchObject({ verdicts: [{ outcome }] });
    },
  );
});
