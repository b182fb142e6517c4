import { describe, expect, test } from 'vitest';
import { inFolder } from '../../host/kernel/folder.ts';
import { evaluate } from '../../src/eval/evaluate.ts';
import { runTrial } from '../../src/eval/run.ts';
import { score } from '../../src/eval/score.ts';
import { taskSchema } from '../../src/eval/task.ts';
import { ModelError } from '../../src/index.ts';
import { call, calls, card, gate, reporting, say, scripted, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const taskWith = (...checks) => ({
  ...taskSchema.parse({ prompt: 'Write a and b.', files: { 'notes.txt': 'Notes' }, checks }),
  id: 'secret-id',
});
const task = taskWith(
  { name: 'secret-a', file: 'a', contains: 'ok', lacks: 'secret-text' },
  { name: 'secret-b', file: 'b', contains: 'ok' },
);
const { signal } = new AbortController();
const write = (...paths) =>
  calls(...paths.map((path) => call('write_file', { path, content: 'ok' })));

const conditions = (model, { timeoutMs = 50_000, ...agent } = {}) => ({
  agent: { id: 'default', model, nudge: { firstDelaySeconds: 0 }, ...agent },
  timeoutMs,
  signal,
});
const run = (arm, script, options) =>
  runTrial({ task, repeat: 1, arm }, conditions(scripted(script), options));
const plan = (model, rest) => ({
  ...conditions(model),
  tasks: [task],
  repeat: 5,
  concurrency: 1,
  ...rest,
});

describe('with commitments off', () => {
  test.each([
    [['a', 'b'], 'Done.', { claimed: true, passed: true }],
    [['a'], 'Done.', { claimed: true, passed: false }],
    [['a'], '**Not done**: b is left.', { claimed: false, passed: false }],
    [['a', 'b'], 'NOT DONE', { claimed: false, passed: true }],
  ])('writing %j and saying "%s" is %j', async (paths, reply, expected) => {
    const result = await run('off', { agent: [write(...paths), say(reply)] });

    expect(result).toMatchObject({ ...expected, reply, spend: { calls: 2 } });
  });

  test('a turn that ends at its limit makes no claim', async () => {
    const result = await run('off', { agent: write('a', 'b') }, { turn: { calls: 3 } });

    expect(result).toMatchObject({ ending: 'not_verified', claimed: false, passed: true });
  });

  test('a helper that outlasts the first answer is waited for', async () => {
    const late = gate(write('a', 'b'));
    const answer = () => {
      setTimeout(late.open, 50);
      return say('A helper is on it.');
    };
    const result = await run('off', {
      agent: [call('spawn', { prompt: 'Write them' }), answer, say('Done.')],
      helper: [late, call('reply', { text: 'Written' })],
    });

    expect(result).toMatchObject({ claimed: true, passed: true, reply: 'Done.' });
  });
});

describe('with commitments on', () => {
  test('work that is sent back is scored as it ends, with the spend of every role', async () => {
    const counted = reporting({ inputTokens: 1_000, outputTokens: 100 });
    const result = await run(
      'on',
      {
        agent: [write('a'), say('Done.'), write('b'), say('Now both.')].map(counted),
        writer: counted(card('a')),
        verifier: [verdict('fail'), verdict('pass')].map(counted),
      },
      { prices: { agent: { input: 1, output: 10 }, verifier: { input: 2, output: 20 } } },
    );

    expect(result).toMatchObject({ claimed: true, passed: true, reply: 'Now both.' });
    expect(result.spend).toMatchObject({ calls: 7, inputTokens: 7_000, outputTokens: 700 });
    expect(result.spend.cost).toBeCloseTo(0.018, 9);
  });

  test('a verifier that passes half of the work gives a false pass', async () => {
    const result = await run('on', { agent: [write('a'), say('Done.')] });

    expect(result).toMatchObject({ ending: 'verified', claimed: true, passed: false });
    expect(result.checks.map(({ problem }) => problem)).toEqual([null, 'b is missing']);
  });

  test('a verifier that refuses good work gives a false failure', async () => {
    const script = { agent: [write('a', 'b'), say('Done.')], verifier: verdict('fail') };
    const result = await run('on', script, { allowance: { attempts: 2 } });

    expect(result).toMatchObject({ ending: 'needs_person', claimed: false, passed: true });
  });
});

test('no model sees a check, in a prompt or in the workspace', async () => {
  const checked = { ...task, checks: [...task.checks, { name: 'secret-c', script: '"secret"' }] };
  const look = calls(call('list_files', { glob: '**' }), call('search_files', { pattern: 'e' }));
  const model = scripted({
    agent: [look, say('Done.'), look, say('Done.')],
    verifier: [look, verdict('fail'), verdict('pass')],
  });
  await runTrial({ task: checked, repeat: 1, arm: 'on' }, conditions(model));

  expect(Object.keys(model.counts())).toEqual(['agent', 'writer', 'verifier']);
  const results = model.requests.agent[1].messages.filter(({ role }) => role === 'tool');
  expect(results).toMatchObject([{ result: { files: ['notes.txt'] } }, { isError: false }]);
  expect(JSON.stringify(model.requests)).not.toMatch(/secret[-"\\]/);
});

describe('a provider that fails', () => {
  const outage = new ModelError('outage', 'overloaded', { retryAfterMs: 86_400_000 });

  test.each([
    ['off', { agent: outage }],
    ['off', { agent: { text: 7 } }],
    ['on', { writer: new Error('no such model') }],
    ['on', { verifier: outage }],
  ])('spoils the run and does not fail it (%s, %#)', async (arm, script) => {
    const result = await run(arm, script);

    expect(result.ending).toBe('provider_error');
    expect(result).not.toHaveProperty('passed');
  });

  test('is forgotten if a retry gets through', async () => {
    const agent = [new ModelError('rate_limit', 'slow down'), write('a', 'b'), say('Done.')];

    expect(await run('off', { agent })).toMatchObject({ passed: true, spend: { calls: 2 } });
  });

  test('stops everything at once over credentials, and otherwise after four runs', async () => {
    const refused = await evaluate(plan(scripted({ agent: new ModelError('credentials', 'no') })));
    const down = await evaluate(plan(scripted({ agent: outage })));

    expect(refused).toMatchObject({ runs: { length: 1 }, stopped: { cause: 'credentials' } });
    expect(down).toMatchObject({ runs: { length: 4 }, stopped: { cause: 'provider' } });
  });
});

test.concurrent.each([
  ['is scored as it stands', [write('a', 'b'), hang], { claimed: false, passed: true }],
  ['is spoiled if no call was ever answered', hang, { ending: 'provider_error' }],
])('a run at its time limit %s', async (_, agent, expected) => {
  expect(await run('off', { agent }, { timeoutMs: 2_000 })).toMatchObject(expected);
});

test('a sandbox that cannot run scripts is refused before any model is called', async () => {
  const model = scripted();
  const broken = conditions(model, { workspace: { root: '.', sandbox: ['no-such-sandbox'] } });
  const tasks = [taskWith({ name: 'n', script: '1' })];

  await expect(evaluate(plan(model, { ...broken, tasks }))).rejects.toThrow(/workspace\.sandbox/);
  expect(model.counts()).toEqual({});
});

test.each([
  [{ file: 'data', json: { b: [1], a: 2 } }, null],
  [{ file: 'data', json: { a: 2 } }, 'data is {"a":2,"b":[1]}'],
  [{ file: 'notes.txt', json: 1 }, 'notes.txt is not JSON'],
  [{ file: 'notes.txt', unchanged: true }, 'notes.txt was changed'],
  [{ file: 'gone', lacks: 'x' }, 'gone is missing'],
  [{ reply: true, matches: '^total: \\d+$' }, null],
  [{ reply: true, lacks: ['x', 'Total'] }, 'The reply contains "Total"'],
  [{ script: "assert.equal(read('notes.txt'), 'Notes', 'They differ')" }, /They differ/],
  [{ script: "await import('./quits.mjs')" }, 'The script exited before its end'],
  [{ script: 'const assert = setInterval(() => {}, 1000) // left running' }, null],
])('the check %j gives %j', async (check, expected) => {
  const files = { data: '{"a":2,"b":[1]}', 'notes.txt': 'New', 'quits.mjs': 'process.exit(0)' };
  const [{ problem }] = await inFolder(files, (root) =>
    score(taskWith({ name: 'n', ...check }), { root, reply: 'Hi\nTotal: 3', settings: {} }, signal),
  );

  expect(problem).toEqual(expected instanceof RegExp ? expect.stringMatching(expected) : expected);
});
