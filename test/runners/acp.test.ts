import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createHost } from '../../src/library/create-host.ts';
import { CHECK } from '../cli/support.ts';
import { eventually } from '../support/process.ts';
import { call, card, keyIn, scripted, textOf, verdict } from '../support/script.ts';
import { acpAgent, CLAIM, SOLVE, SOLVED, scratch } from './support.ts';

const checks = [{ command: CHECK }];

async function hosting(turns, { script, more, runner, agent } = {}) {
  const [peer, workspace] = [acpAgent(turns, more), scratch()];
  const model = script && scripted(script);
  const host = await createHost({
    data: ':memory:',
    model,
    agents: [
      {
        id: 'default',
        workspace,
        runner: { acp: peer.argv, ...runner },
        nudge: { firstDelaySeconds: 0 },
        ...agent,
      },
    ],
  });
  onTestFinished(() => host.close());
  const events = [];
  host.subscribe((event) => events.push(event));

  const ask = (text, fields = {}) =>
    host
      .agent('default')
      .ask({ id: text, conversation: 'main', from: 'operator', text, ...fields });
  const outcome = async (commit = { checks }) => (await ask('Answer it', { commit })).outcome;
  const commitment = async () =>
    host.getCommitment(
      (await host.listCommitments({ agent: 'default' })).items.map(({ id }) => ({ id }))[0],
    );
  async function decide(operation) {
    const { id } = (await commitment()).receipts.find(({ status }) => status === 'held');
    await host[operation]({ receipt: id, reason: 'for the test' });
  }
  return { ...peer, host, model, workspace, events, ask, outcome, commitment, decide };
}

test('the card goes in with the task, and the nudge goes to the same session', async () => {
  const { outcome, logged, model, commitment, events, host, running } = await hosting(
    [[['claim', 'npm test: all green'], ...CLAIM], SOLVE],
    { script: { writer: card('tidy') }, agent: { persona: 'Use tabs.' } },
  );
  expect(await outcome()).toMatchObject({ status: 'verified' });

  const [first, second] = logged('prompt');
  for (const part of ['Use tabs.', 'Answer it', 'tidy holds', CHECK]) expect(first).toContain(part);
  expect(second).toMatch(/attempt 2 of 12.*\[check\] fail/s);
  expect(second).not.toContain('Use tabs.');
  expect(new Set(logged('session')).size).toBe(1);
  expect(logged('pid')).toHaveLength(1);

  expect(await commitment()).toMatchObject({ receipts: [], answer: 'It is 42 now.' });
  expect(events).toContainEqual(
    expect.objectContaining({ type: 'tool.reported', title: 'npm test: all green' }),
  );
  expect(textOf(model.requests.verifier[0])).not.toContain('all green');
  expect(model.counts()).toEqual({ writer: 1, verifier: 1 });
  await host.close();
  expect(running()).toEqual([]);
});

test('with no check at all, the verifier is still given the diff', async () => {
  const { outcome, model } = await hosting([SOLVE], { script: {} });
  expect(await outcome({})).toMatchObject({ status: 'verified' });
  expect(textOf(model.requests.verifier[0])).toMatch(/<diff>.*\+42.*leave no receipts/s);
});

test('the baseline comes first, so a protected file that it changes at once is caught', async () => {
  const { outcome, workspace, commitment } = await hosting(
    [[['write', ['spec.txt', '']], ...SOLVE]],
    { agent: { allowance: { attempts: 1 } } },
  );
  writeFileSync(join(workspace, 'spec.txt'), 'strict');
  expect(await outcome({ checks, protect: ['spec.txt'] })).toMatchObject({
    status: 'needs_person',
  });
  expect((await commitment()).verdicts[0].findings).toMatchObject([
    { id: 'check', status: 'pass' },
    { id: 'protected', status: 'fail' },
  ]);
});

test('each commitment with a tree of its own is worked on there', async () => {
  const { outcome, workspace } = await hosting([SOLVE], {
    agent: { workspace: { perCommitment: true } },
  });
  expect(await outcome()).toMatchObject({ status: 'verified' });
  expect(existsSync(join(workspace, 'answer.txt'))).toBe(false);
});

describe('a request for permission', () => {
  const ASK = [['ask', SOLVED]];

  test('is a held call, and the attempt goes on once it is decided', async () => {
    const { outcome, decide, logged, commitment, workspace } = await hosting([[...ASK, ...ASK]]);
    expect(await outcome()).toMatchObject({
      status: 'needs_person',
      reason: expect.stringContaining('"answer.txt" (edit)'),
      commitments: [{ waitingFor: 'approval' }],
    });
    await decide('denyCall');
    await eventually(async () =>
      expect((await commitment()).receipts.map(({ status }) => status)).toEqual([
        'refused',
        'held',
      ]),
    );
    expect(existsSync(join(workspace, 'answer.txt'))).toBe(false);
    await decide('approveCall');

    expect(await outcome()).toMatchObject({ status: 'verified' });
    expect(logged('answer')).toEqual(['reject_once', 'allow_once']);
    expect((await commitment()).allowance.used.attempts).toBe(1);
  });

  test('that is decided late is answered when it is asked again, and only once', async () => {
    const { outcome, decide, logged, commitment, running } = await hosting(
      [ASK, [...ASK, ...ASK]],
      { runner: { silenceSeconds: 3 } },
    );
    await outcome();
    await eventually(async () =>
      expect(await commitment()).toMatchObject({ status: 'waiting', waitingFor: 'approval' }),
    );
    await eventually(() => expect(running()).toEqual([]));
    await decide('approveCall');

    await eventually(async () =>
      expect((await commitment()).receipts.map(({ status }) => status)).toEqual([
        'succeeded',
        'held',
      ]),
    );
    expect(logged('answer')).toEqual(['allow_once']);
    expect(new Set(logged('session')).size).toBe(1);
  });

  test.each([
    [['EDIT'], 'verified'],
    [['all'], 'verified'],
    [['execute'], 'needs_person'],
  ])('under allow: %j ends %s', async (allow, status) => {
    const { outcome } = await hosting([ASK], { runner: { allow } });
    expect(await outcome()).toMatchObject({ status });
  });

  test('to write, outside any commitment, opens one first', async () => {
    const { ask, decide, commitment } = await hosting([ASK], { agent: { checks } });
    await (await ask('Answer it')).outcome;
    await decide('approveCall');
    await eventually(async () => expect((await commitment()).status).toBe('completed'));
  });
});

describe('an agent that is killed', () => {
  const turns = [[['daemon'], ['die', 'SIGKILL']], SOLVE];

  test.each(['load', 'resume'])('gets its session back by %s', async (resumes) => {
    const { outcome, logged, commitment, running } = await hosting(turns, { more: { resumes } });
    expect(await outcome()).toMatchObject({ status: 'verified' });
    expect(new Set(logged('session')).size).toBe(1);
    expect(logged('prompt')[1]).toContain('You were cut off');
    expect((await commitment()).answer).toBe('It is 42 now.');
    if (process.platform === 'linux') expect(running()).toEqual(logged('pid').slice(-1));
  });

  test('gets a new one if the old one comes back unusable', async () => {
    const { outcome, logged } = await hosting([turns[0], [['refuse']], SOLVE]);
    expect(await outcome()).toMatchObject({ status: 'verified' });
    const [first, second, third] = logged('session');
    expect([second === first, third === first]).toEqual([true, false]);
  });

  test.each(['no', 'forgets', 'dies'])(
    'gets a new one with the card and findings (resumes: %s)',
    async (resumes) => {
      const { outcome, logged } = await hosting([CLAIM, ...turns], { more: { resumes } });
      expect(await outcome()).toMatchObject({ status: 'verified' });
      expect(new Set(logged('session')).size).toBe(2);
      expect(logged('prompt')[2]).toMatch(
        /working for a host.*Answer it.*Criteria:.*Last verdict, fail/s,
      );
    },
  );
});

test.each([
  ['crashes', [['die', 7]], {}, /exited with code 7, saying: out of memory/, 2],
  ['hangs', [['hang']], { runner: { silenceSeconds: 2 } }, /no sign of life for 2 s/, 2],
  ['talks without end', [['babble', 'text']], {}, /wrote over 256 KB/, 2],
  ['reports without end', [['babble', 'reports']], {}, /over 4000 tool reports/, 2],
  ['prints what is not ACP', [['babble', 'junk']], {}, /not ACP, such as "Loading…"/, 2],
  ['is signed out', [], { more: { isSignedOut: true } }, /not signed in.*scripted login/, 1],
  [
    'never answers',
    [],
    { more: { ignores: 'initialize' }, runner: { startSeconds: 1 } },
    /did not answer within 1 s.*starts an ACP agent/,
    1,
  ],
  [
    'never opens a session',
    [],
    { more: { ignores: 'session/new' }, runner: { startSeconds: 2 }, escalateAfter: 1 },
    /did not answer within 2 s/,
    1,
  ],
  ['garbles its greeting', [], { more: { garbles: 'initialize' } }, /not valid ACP/, 1],
  ['garbles its session', [], { more: { garbles: 'session/new' } }, /not valid ACP/, 2],
  ['garbles its answer', [], { more: { garbles: 'session/prompt' } }, /not valid ACP/, 2],
  [
    'is not installed',
    [],
    { runner: { acp: ['no-such-agent'] } },
    /"no-such-agent" was not found/,
    1,
  ],
])(
  'an agent that %s comes to a clear end and leaves no process',
  async (_, steps, { escalateAfter = 2, ...options }, reason, attempts) => {
    const agent = { nudge: { firstDelaySeconds: 0, escalateAfter } };
    const { outcome, commitment, running } = await hosting([steps], { ...options, agent });
    expect(await outcome()).toMatchObject({
      status: 'needs_person',
      reason: expect.stringMatching(reason),
    });
    expect(await commitment()).toMatchObject({
      status: 'escalated',
      allowance: { used: { attempts } },
    });
    expect(running()).toEqual([]);
  },
);

test('it can say that it is blocked, and is given the answer', async () => {
  const { outcome, ask, logged, commitment } = await hosting([
    [['say', 'I looked.\r\n**Blocked:** Which number?\r\n']],
    SOLVE,
  ]);
  expect(await outcome()).toMatchObject({
    reason: expect.stringContaining('must answer: Which number?'),
  });
  expect((await commitment()).verdicts).toEqual([]);
  expect(await (await ask('Use 42')).outcome).toMatchObject({ status: 'verified' });
  expect(logged('prompt')[1]).toContain('Use 42');
});

test('a message steers the turn, in the same session and attempt', async () => {
  const { outcome, ask, logged, commitment } = await hosting([[['untilCancelled']], SOLVE]);
  const ending = outcome();
  await eventually(() => expect(logged('prompt')).toHaveLength(1));
  await ask('Use 42');
  expect(await ending).toMatchObject({ status: 'verified' });
  expect(logged('prompt')[1]).toContain('Use 42');
  expect((await commitment()).allowance.used).toMatchObject({ attempts: 1, calls: 2 });
});

test('"stop" ends its process', async () => {
  const { outcome, ask, logged, running } = await hosting([[['hang']]]);
  const ending = outcome();
  await eventually(() => expect(logged('hanging')).toEqual([true]));
  await ask('stop');
  expect(await ending).toMatchObject({ commitments: [{ status: 'escalated' }] });
  await eventually(() => expect(running()).toEqual([]));
});

test('a change of mind amends the card, though it cannot ask for that', async () => {
  const withdraw = (request) =>
    call('commitment_withdrawn', { key: keyIn(request), quote: 'Forget it' });
  const { outcome, ask, logged } = await hosting([[['untilCancelled']], [['hang']]], {
    script: { writer: [card('a'), withdraw] },
  });
  const ending = outcome();
  await eventually(() => expect(logged('prompt')).toHaveLength(1));
  await ask('Forget it');
  expect(await ending).toMatchObject({ commitments: [{ status: 'cancelled' }] });
});

describe('in chat', () => {
  test('it takes up escalated work with a line', async () => {
    const turns = [CLAIM, [['say', 'RESUME: `commitment:answer-it`']], SOLVE];
    const { outcome, ask } = await hosting(turns, { agent: { nudge: { escalateAfter: 1 } } });
    expect(await outcome()).toMatchObject({ commitments: [{ status: 'escalated' }] });
    expect(await (await ask('Try 42')).outcome).toMatchObject({
      status: 'verified',
      commitments: [{ key: 'commitment:answer-it' }],
    });
  });

  test('a question costs no model call, and /clear starts a new session', async () => {
    const { ask, logged, model } = await hosting([[['say', 'Paris.']]], { script: {} });
    expect(await (await ask('Capital?')).reply).toBe('Paris.');
    await ask('/clear');
    await (await ask('Again?')).reply;
    expect(new Set(logged('session')).size).toBe(2);
    expect(logged('prompt')[1]).not.toContain('Capital?');
    expect(model.counts()).toEqual({});
  });

  test('it commits with a line, and is then given the card', async () => {
    const script = { writer: card('answered'), verifier: verdict('pass') };
    const { ask, logged } = await hosting([[['say', 'COMMIT: The answer is written']], SOLVE], {
      script,
    });
    const asked = await ask('Write the answer');
    expect(await asked.outcome).toMatchObject({ status: 'verified' });
    expect(await asked.reply).toContain('It is 42 now.');
    expect(logged('prompt')[1]).toContain('answered holds');
  });

  test('people are told of writes that nothing will verify', async () => {
    const { ask, events } = await hosting([SOLVE], { script: {} });
    expect(await (await ask('Write the answer')).outcome).toMatchObject({ status: 'answered' });
    expect(events).toContainEqual(
      expect.objectContaining({
        role: 'notice',
        text: expect.stringContaining('nothing will verify'),
      }),
    );
  });
});
