import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { checkUp } from '../../src/cli/doctor/checkup.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { hold, httpError, modelServer } from '../support/model-server.ts';
import { call, card, say, textOf, toolResults, verdict } from '../support/script.ts';
import { useCommand, write } from './support.ts';

const isLong = (request) => request.tools.length === 0;
const take = (step, request) => (typeof step === 'function' ? step(request) : step);
const refusal = (status, message) => httpError(status, { error: { message } });

/** A model that sees only what `cut` leaves of a long prompt, on a server that counts that much. */
const reader =
  (cut = (words) => words, isCounted = true) =>
  (request) => {
    const words = cut(textOf(request).split(/\s+/));
    const codes = words.filter((word) => /^\d{6}$/.test(word));
    return { ...say(codes.join(' ')), usage: { inputTokens: isCounted ? words.length : 0 } };
  };

function worker(request) {
  const [note, written] = toolResults(request);
  if (!note) return call('read_file', { path: 'note.txt' });
  return written ? say('Copied.') : write('answer.txt', /\d{6}/.exec(JSON.stringify(note))[0]);
}

function judge(request) {
  const receipts = /<record>.*<\/record>/s.exec(textOf(request))[0];
  return verdict(new Set(receipts.match(/\b\d{6}\b/g)).size === 1 ? 'pass' : 'fail')(request);
}

/** A capable model, but for the parts that are given. */
function capable({ work = worker, read = reader(), ...roles } = {}) {
  return {
    agent: (request) => take(isLong(request) ? read : work, request),
    writer: card({ id: 'copied', text: 'answer.txt holds the number in note.txt' }),
    verifier: judge,
    second_verifier: judge,
    ...roles,
  };
}

async function examine(script, { flags, config, serving, signal } = {}) {
  const server = await modelServer(script, serving);
  const cwd = mkdtempSync(join(tmpdir(), 'pinhold-test-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  if (config) writeFileSync(join(cwd, 'pinhold.json'), JSON.stringify(config));

  const given = {
    model: 'openai-compatible:scripted',
    modelUrl: server.url,
    nats: 'off',
    ...flags,
  };
  const setup = await loadSetup(given, 'host', { cwd, env: {} });
  const report = await checkUp(
    { setup, agent: setup.agents[0] },
    signal ?? new AbortController().signal,
  );
  // Whether there is a sandbox depends on the machine.
  const others = report.checks.filter(
    ({ name, status }) => status !== 'pass' && name !== 'sandbox',
  );
  const said = ({ status, detail, fix = '' }) => `${status}: ${detail} ${fix}`;
  return {
    ...report,
    server,
    /** Every check that did not pass. */
    found: Object.fromEntries(others.map((check) => [check.name, said(check)])),
  };
}

const matching = (patterns) =>
  Object.fromEntries(
    Object.entries(patterns).map(([name, pattern]) => [name, expect.stringMatching(pattern)]),
  );

test.each(['anthropic', 'openai', 'google', 'openai-compatible'])(
  'a capable model of %s passes every check, in seven calls',
  async (provider) => {
    const flags = { model: `${provider}:scripted`, price: '3,15' };
    const { ok, found, checks, spend, server } = await examine(capable(), { flags });

    expect({ ok, found }).toEqual({ ok: true, found: {} });
    expect(checks.map(({ name }) => name).join(' ')).toBe(
      'connection tool_calls second_call work card verdict_fail verdict_pass context usage sandbox bus',
    );
    expect(server.counts()).toEqual({ agent: 4, writer: 1, verifier: 2 });
    expect(spend).toMatchObject({ calls: 7, outputTokens: 70, estimatedTokens: 0 });
    expect(spend.cost).toBeCloseTo((spend.inputTokens * 3 + 70 * 15) / 1e6, 9);
  },
);

const SKIPPED = { second_call: /^skipped/, work: /^skipped/ };
const afterTool = (step) => (request) =>
  toolResults(request)[0] ? take(step, request) : worker(request);
const tail = (words) => words.slice(-4_096);

test.each([
  [
    'answers in prose',
    { work: say('I would copy it.') },
    { tool_calls: /^fail.*I would copy it.*--jinja.*--model\b/, ...SKIPPED },
  ],
  [
    'refuses tools',
    { work: refusal(400, 'gemma does not support tools') },
    { tool_calls: /^fail.*does not support tools.*--jinja/, ...SKIPPED },
  ],
  [
    'takes tools only in the Responses API',
    { work: refusal(400, 'Function tools are not supported. Please use /v1/responses instead.') },
    { tool_calls: /^fail.*--model-api responses/, ...SKIPPED },
  ],
  [
    'calls tools wrongly',
    { work: call('read_file', { file: 1 }) },
    { tool_calls: /^fail: Its call of read_file was refused.*--model\b/, work: /^skipped/ },
  ],
  [
    'refuses its own reasoning',
    { work: afterTool(refusal(400, 'Invalid signature in thinking block')) },
    { second_call: /^fail.*Invalid signature.*reasoningEffort/, work: /^skipped/ },
  ],
  ['gives up', { work: afterTool(say('Done.')) }, { work: /^fail.*without copying.*--model\b/ }],
  [
    'thinks until its output runs out',
    { writer: { text: 'Let me', finish: 'length' } },
    { card: /^fail.*turn\.outputTokens/ },
  ],
  ['writes no card', { writer: say('Looks easy.') }, { card: /^fail.*Looks easy.*--writer-model/ }],
  ['writes a card about nothing', { writer: card('a') }, { card: /^warn.*--writer-model/ }],
  [
    'passes anything',
    { verifier: verdict('pass') },
    { verdict_fail: /^fail.*"pass".*--verifier-model/ },
  ],
  [
    'fails anything',
    { verifier: verdict('fail') },
    { verdict_pass: /^fail.*"fail".*--verifier-model/ },
  ],
  [
    'can never tell',
    { verifier: verdict('unknown') },
    { verdict_fail: /^warn/, verdict_pass: /^fail.*--verifier-model/ },
  ],
  [
    'gives no verdict',
    { verifier: say('Fine by me.') },
    { verdict_fail: /^fail.*Fine by me/, verdict_pass: /^fail.*Fine by me/ },
  ],
  [
    'drops the start of a long prompt',
    { read: reader(tail) },
    { context: /^fail.*counted 4,096.*OLLAMA_CONTEXT_LENGTH.*--context-tokens/ },
  ],
  [
    'drops the middle and counts nothing',
    { read: reader((words) => [...words.slice(0, 4_096), ...tail(words)], false) },
    { context: /^fail.*8 of the 10.*--context-tokens/, usage: /^warn.*estimates/ },
  ],
  [
    'refuses a long prompt',
    { read: refusal(400, "This model's maximum context length is 8192 tokens") },
    { context: /^fail.*8192.*--context-tokens/ },
  ],
])('a model that %s fails that check alone, with the fix', async (_, parts, expected) => {
  const { ok, found } = await examine(capable(parts));

  expect(found).toEqual(matching(expected));
  expect(ok).toBe(!Object.values(expected).some(({ source }) => source.startsWith('^fail')));
});

test('a short context passes once the setting says so', async () => {
  const script = capable({ read: reader((words) => words.slice(-8_192)) });
  expect((await examine(script)).found).toEqual(matching({ context: /^fail/ }));
  expect((await examine(script, { flags: { contextTokens: '8192' } })).found).toEqual({});
});

test('cached tokens without a price of their own are a warning', async () => {
  const work = (request) => ({ ...worker(request), usage: { cachedTokens: 50 } });
  const priced = async (price) => (await examine(capable({ work }), { flags: { price } })).found;

  expect(await priced('3,15')).toEqual(matching({ usage: /^warn.*CACHED/ }));
  expect(await priced('3,15,0.3')).toEqual({});
});

test.each([
  [refusal(401, 'Incorrect API key'), /HTTP 401.*apiKey/],
  [refusal(404, 'No such model'), /HTTP 404.*name in --model/],
  [refusal(503, 'Overloaded'), /HTTP 503.*Try again/],
])('a model that never answers fails once, and the bus is still tried: %#', async (step, fix) => {
  const { checks, found } = await examine({ agent: step, writer: step, verifier: step });

  expect(found.connection).toMatch(fix);
  const others = checks.filter(({ name }) => name !== 'sandbox');
  expect(others.map(({ status }) => status)).toEqual(['fail', ...Array(8).fill('skipped'), 'pass']);
});

test('a hiccup is no failure', async () => {
  const { writer } = capable();
  const { found } = await examine(capable({ writer: [refusal(503, 'Overloaded'), writer] }));
  expect(found).toEqual({});
});

test('a model that is still silent when time is up is pointed to --timeout', async () => {
  const [silent, limit] = [hold(say('')), new AbortController()];
  silent.reached.then(() => limit.abort());
  const { found } = await examine(capable({ work: afterTool(silent) }), { signal: limit.signal });

  expect(found.tool_calls).toBeUndefined();
  expect(found.second_call).toMatch(/^fail: Time ran out.*--timeout/);
});

test("each role's own model is tried, and one that cannot be opened hides no other", async () => {
  const { url } = await modelServer(capable({ second_verifier: verdict('pass') }));
  const models = {
    writer: 'anthropic:keyless',
    second_verifier: { name: 'openai-compatible:second', url },
  };
  const { checks } = await examine(
    {},
    {
      flags: { model: undefined, modelUrl: undefined },
      config: { model: { name: 'openai-compatible:main', url }, models },
    },
  );

  expect(checks.filter(({ status }) => status !== 'pass')).toMatchObject([
    { role: 'writer', name: 'connection', detail: expect.stringContaining('ANTHROPIC_API_KEY') },
    {
      role: 'second_verifier',
      name: 'verdict_fail',
      model: 'openai-compatible:second',
      fix: expect.stringContaining('models.second_verifier'),
    },
  ]);
});

test('a bus that cannot be reached fails, and the models are still tried', async () => {
  const gone = await modelServer();
  await gone.close();
  const nats = `nats://${new URL(gone.url).host}`;

  expect((await examine(capable(), { flags: { nats } })).found).toEqual(
    matching({ bus: /^fail.*nats/ }),
  );
  expect((await examine(capable(), { flags: { workers: '0' } })).found).toEqual(
    matching({ bus: /^fail.*--workers/ }),
  );
});

describe('the command', () => {
  const openSite = useCommand();

  test('exits with 0 for a capable model, and leaves nothing behind', async () => {
    const [site, server] = await Promise.all([openSite(), modelServer(capable())]);
    const TMPDIR = mkdtempSync(join(site.folder, 'tmp-'));
    const { code, stdout, stderr } = await site.start(['doctor', ...server.flags], { TMPDIR })
      .ended;

    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(/✓ verifier: verdict fail.*✓ bus.*No check failed.*7 model calls/s);
    expect([...readdirSync(site.workspace), ...readdirSync(TMPDIR)]).toEqual([]);
  });

  test('exits with 1 and gives the fix as JSON when no model is set', async () => {
    const { json } = await openSite();
    expect(await json('doctor', '--nats', 'off')).toMatchObject({
      code: 1,
      ok: false,
      checks: [
        { name: 'connection', status: 'fail', fix: expect.stringContaining('--model') },
        { name: 'sandbox' },
        { name: 'bus', status: 'pass' },
      ],
    });
  });

  test('is what a failed run or chat points to', async () => {
    const [site, server] = await Promise.all([openSite(), modelServer({ agent: httpError(401) })]);
    const run = await site.pinhold('run', 'Do it', '--nats', 'off', ...server.flags);
    const chat = await site.chat(['--data', 'other', ...server.flags], 'Hello\n');

    expect(run.code).toBe(1);
    for (const { stdout } of [run, chat]) expect(stdout.match(/pinhold doctor/g)).toHaveLength(1);
  });
});
