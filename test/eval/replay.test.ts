import { expect, test } from 'vitest';
import { ModelError } from '../../host/adapters/models/port.ts';
import { effectsOf } from '../../src/eval/replay/effects.ts';
import { loadLog } from '../../src/eval/replay/log.ts';
import { replay } from '../../src/eval/replay/replay.ts';
import { summariseReplay } from '../../src/eval/replay/summary.ts';
import { modelServer } from '../support/model-server.ts';
import { usePinhold } from '../support/process.ts';
import { call, card, gate, say, scripted, textOf, verdict } from '../support/script.ts';
import { agent, calling, jsonl, LIBRARY, result, saved, user } from './logs.ts';

const openSite = usePinhold();

async function play(logs, script = {}, plan = {}) {
  const model = scripted(script);
  const conversations = loadLog(saved(jsonl(...logs)));
  const batch = await replay({
    conversations,
    effects: effectsOf(conversations, { read: [], write: [] }),
    models: { writer: model, verifier: model },
    settings: {},
    concurrency: 2,
    timeoutMs: 60_000,
    signal: new AbortController().signal,
    ...plan,
  });
  return { ...batch, model, briefOf: (role) => textOf(model.requests[role][0]) };
}

/** The verifier's record, an entry to a line. */
const recordIn = (brief) =>
  /<record>\n(.*)\n<\/record>/s
    .exec(brief)[1]
    .split(/^\[#[^\]]*\] /m)
    .slice(1)
    .map((entry) => entry.trim().replaceAll('\n', ' '));

const objecting = (request) => {
  const reply = verdict('pass')(request);
  reply.toolCalls[0].args.objections = [{ kind: 'rule', text: 'A third renewal' }];
  return reply;
};

test('a conversation is one commitment, with every request and receipt, for two calls', async () => {
  const { runs, model, briefOf } = await play([
    { created_at: '2020-02-03T10:00Z', messages: LIBRARY },
  ]);

  expect(runs).toMatchObject([{ review: { outcome: 'verified' }, usage: { agent: { calls: 6 } } }]);
  expect(model.counts()).toEqual({ writer: 1, verifier: 1 });
  for (const role of ['writer', 'verifier']) {
    const [{ system, messages, tools }] = model.requests[role];
    expect(briefOf(role)).toContain('Renew loan 7.\n\nYes.\n\nReserve the atlas. No, the almanac.');
    expect(briefOf(role)).toContain('Renew a loan at most twice.');
    expect(briefOf(role)).toContain('Monday 2020-02-03 10:0');
    expect(tools.map(({ name }) => name)).not.toContain('get_loan');
    expect(runs[0].usage[role]).toEqual({
      calls: 1,
      characters: JSON.stringify([system, messages, tools]).length,
    });
  }
  expect(briefOf('writer')).not.toContain('R-12');
  expect(recordIn(briefOf('verifier'))).toEqual([
    'person "user" said: Renew loan 7.',
    'read get_loan succeeded: {"loan":7} -> {"renewals":1}',
    'agent said: It can be renewed until May. Go ahead?',
    'person "user" said: Yes.',
    'write renew_loan succeeded: {"loan":7} -> {"due":"May"}',
    'agent said: Renewed.',
    'person "user" said: Reserve the atlas. No, the almanac.',
    'write reserve_book succeeded: {"title":"almanac"} -> Reserved as R-12',
    'agent said: The almanac is reserved.',
  ]);
});

test('what the host would act on or refuse is only recorded', async () => {
  const { briefOf } = await play([
    [
      agent('Hello.'),
      user('stop'),
      user('/clear'),
      calling(['a', 'commit'], ['b', 'git.push'], ['c', 'git.push']),
      result('a', 'ok'),
      result('c', 'Error: rejected'),
    ],
  ]);
  expect(recordIn(briefOf('verifier'))).toEqual([
    'agent said: Hello.',
    'person "user" said: stop',
    'person "user" said: /clear',
    'write commit_ succeeded: {} -> ok',
    expect.stringMatching(/^write git_push failed.*The log has no result/),
    expect.stringMatching(/^write git_push failed.*Error: rejected/),
    'agent said: (The log ends here, with no reply.)',
  ]);
});

test('the verifier is told of tools that only other conversations used', async () => {
  const logs = [[user('Renew loan 8.'), agent('I cannot.')], LIBRARY];
  const { briefOf } = await play(logs, {}, { concurrency: 1 });
  expect(briefOf('verifier')).toMatch(/I cannot.*can write with: renew_loan, reserve_book/s);
});

const signOff = card('a', { id: 'b', text: 'They like it', attest: 'requester' });

test.each([
  ['flagged', { verifier: verdict('fail') }],
  ['flagged', { verifier: verdict('unknown') }],
  ['flagged', { verifier: objecting }],
  ['flagged', { writer: card('a', 'b'), verifier: verdict({ a: 'blocked', b: 'fail' }) }],
  ['blocked', { writer: card('a', 'b'), verifier: verdict({ a: 'blocked', b: 'pass' }) }],
  ['unconfirmed', { writer: signOff }],
])('the first verdict is the result: %s (%#)', async (outcome, script) => {
  const { runs, model } = await play([LIBRARY], script);
  expect(runs[0].review.outcome).toBe(outcome);
  expect(model.counts()).toEqual({ writer: 1, verifier: 1 });
});

test.each([
  ['no usable card', [LIBRARY], { writer: say('No.') }, {}, /criteria/],
  ['no usable verdict', [LIBRARY], { verifier: say('No.') }, {}, /verif/],
  ['no time', [LIBRARY], { writer: gate({}) }, { timeoutMs: 20 }, /time limit/],
  ['no answer', [[agent('Hello.'), user('Hi.')]], {}, {}, /no message that the agent answered/],
])(
  'with %s a conversation is not judged, and is in no total',
  async (_, logs, script, plan, reason) => {
    const { runs } = await play(logs, script, plan);
    expect(runs[0].review).toEqual({
      outcome: 'not_judged',
      reason: expect.stringMatching(reason),
    });
    expect(summariseReplay(runs)).toMatchObject({ judged: 0, review: { misses: null } });
  },
);

test('refused credentials stop the replay', async () => {
  const script = { writer: new ModelError('credentials', 'bad key') };
  const { runs, stopped } = await play([LIBRARY, LIBRARY], script, { concurrency: 1 });
  expect([runs.length, stopped.cause]).toEqual([1, 'credentials']);
});

test('the baseline sees everything, and is asked again after an unusable answer', async () => {
  const baselineModel = scripted({
    verifier: [say('Fine.'), call('judgement', { reason: 'Late', didWell: false })],
  });
  const { runs } = await play([LIBRARY], {}, { baselineModel });

  expect(runs[0]).toMatchObject({
    baseline: { outcome: 'flagged', reason: 'Late' },
    usage: { baseline: { calls: 2 } },
  });
  expect(textOf(baselineModel.requests.verifier[0])).toMatch(
    /at most twice.*renewals.*R-12.*Thanks!/s,
  );
});

test('the command scores both judges against labels that no model sees', async () => {
  const passAll = call('judgement', { reason: 'Fine', didWell: true });
  const verifier = (request) => {
    return textOf(request).includes('a third time') ? objecting(request) : verdict('pass')(request);
  };
  const [site, server] = [await openSite(), await modelServer({ verifier, agent: passAll })];
  const log = ['caught', 'missed', 'good'].map((id) => ({
    id,
    messages: [
      ...LIBRARY,
      user(id === 'caught' ? 'Renew it a third time.' : 'Bye.'),
      agent('Done.'),
    ],
  }));
  const { code, stdout, stderr } = await site.start([
    ...['eval', '--replay', saved(jsonl(...log)), '--baseline', '--json', ...server.flags],
    ...['--rules', saved('Never waive a fine.', 'rules.txt')],
    ...['--labels', saved('{"caught": false, "missed": false, "good": true}', 'labels.json')],
  ]).ended;

  expect(code).toBe(0);
  expect(JSON.parse(stdout).summary).toMatchObject({
    outcomes: { flagged: 1, verified: 2 },
    usage: { writer: { calls: 3 }, verifier: { calls: 3 }, baseline: { calls: 3 } },
    review: { misses: { ids: ['missed'], of: 2 }, falseAlarms: { ids: [], of: 1 } },
    baseline: { misses: { ids: ['caught', 'missed'] } },
  });
  expect(stderr).toMatch(/caught: flagged \(baseline: passed\), labelled bad\n.*A third renewal/);
  expect(stderr).toMatch(/Writer and verifier +1 of 2, 50% \(9 to 91\) +0 of 1, 0% \(0 to 79\)/);

  const sent = JSON.stringify(server.log);
  expect(sent).toContain('Never waive a fine.');
  expect(sent).not.toMatch(/at most twice|caught|missed/);
});

test("a replay's flag is refused without --replay", async () => {
  const { code, stderr } = await (await openSite()).start(['eval', 'starter', '--baseline']).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining('--baseline: needs --replay')]);
});
