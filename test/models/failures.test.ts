import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ModelError } from '../../host/adapters/models/port.ts';
import { httpError } from '../support/model-server.ts';
import { call, say } from '../support/script.ts';
import { rawModel } from './raw-server.ts';
import { connect, KEY, PROVIDERS } from './support.ts';

const body = (message, type = 'invalid_request_error', code = undefined) => ({
  type: 'error',
  error: { type, message, code },
});

async function failureOf(provider, step, role = 'agent') {
  const { ask, server } = await connect(provider, step);
  const error = await ask({ role }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelError);
  expect(server.log).toHaveLength(1);
  return error;
}

describe.each(PROVIDERS)('%s', (provider) => {
  test.each([
    [429, 'rate_limit'],
    [408, 'outage'],
    [500, 'outage'],
    [529, 'outage'],
    [401, 'credentials'],
    [402, 'billing'],
    [403, 'credentials'],
    [413, 'context'],
    [400, 'rejected'],
    [404, 'rejected'],
  ])('a %i counts as %s, and is not retried here', async (status, kind) => {
    for (const role of ['agent', 'writer']) {
      expect(await failureOf(provider, httpError(status, body('No.')), role)).toMatchObject({
        kind,
        message: `HTTP ${status}: No.`,
      });
    }
  });

  test.each([
    ['ends early', 'end'],
    ['loses its connection', 'reset'],
    ['reports an error', { type: 'overloaded_error', message: 'Overloaded' }],
  ])('a stream that %s is an outage, and its calls are dropped', async (_, breaks) => {
    const error = await failureOf(provider, { ...call('look'), text: 'So far', breaks });
    expect(error.kind).toBe('outage');
  });

  test('a page that is no reply at all is an outage', async () => {
    const page = httpError(200, '<h1>Back soon</h1>', { 'content-type': 'text/html' });
    for (const role of ['agent', 'writer'])
      expect(await failureOf(provider, page, role)).toMatchObject({ kind: 'outage' });
  });

  test('a server that is down is an outage', async () => {
    const { ask, server } = await connect(provider, say('Hi'));
    await server.close();
    await expect(ask()).rejects.toMatchObject({
      kind: 'outage',
      message: expect.stringContaining('ECONNREFUSED'),
    });
  });

  test('an error is short, and holds no key and no prompt', async () => {
    const said = `Bad key ${KEY}, or sk-proj-abc123def. ${'More. '.repeat(500)}`;
    const error = await failureOf(provider, httpError(401, body(said)));

    expect(error.message).toMatch(/^HTTP 401: Bad key \[key\], or \[key\]/);
    expect(error.message.length).toBeLessThanOrEqual(300);
    expect(inspect(error, { depth: 9 })).not.toMatch(/secret|Be brief/);
  });
});

describe('a rate limit', () => {
  const waitFor = async (headers) =>
    (await failureOf('openai', httpError(429, body('Slow down'), headers))).retryAfterMs;

  test.each([
    [{ 'retry-after': '7' }, 7_000],
    [{ 'retry-after': '0' }, 0],
    [{ 'retry-after': '7', 'retry-after-ms': '6500' }, 6_500],
    [{ 'retry-after': 'Thu, 01 Jan 2015 00:00:00 GMT' }, 0],
    [{ 'retry-after': 'soon' }, undefined],
    [{}, undefined],
  ])('with %j asks for a wait of %s ms', async (headers, ms) => {
    expect(await waitFor(headers)).toBe(ms);
  });

  test('with a date asks for a wait until then', async () => {
    const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
    expect((await waitFor({ 'retry-after': inAnHour })) / 3_600_000).toBeCloseTo(1, 1);
  });
});

const google = (code, status, message, ...details) => ({
  error: { code, message, status, details },
});
const quota = (quotaId) =>
  google(
    429,
    'RESOURCE_EXHAUSTED',
    'You exceeded your current quota, please check your plan and billing details.',
    { violations: [{ quotaId }] },
    { retryDelay: '34s' },
  );

async function failureFor(provider, status, said) {
  const { ask } = await rawModel(`${provider}:m`, [{ status, json: said }]);
  return ask().catch((error) => error);
}

test.each([
  ['billing', 'openai', 429, body('You exceeded your current quota.', 'insufficient_quota')],
  ['billing', 'anthropic', 400, body('Your credit balance is too low to access the API.')],
  [
    'billing',
    'anthropic',
    429,
    {
      type: 'error',
      error: {
        type: 'rate_limit_error',
        message: 'No.',
        details: { error_code: 'enforced_spend_limit_reached' },
      },
    },
  ],
  [
    'billing',
    'google',
    429,
    google(429, 'RESOURCE_EXHAUSTED', 'Your project has exceeded its monthly spending cap.'),
  ],
  ['billing', 'google', 429, quota('GenerateRequestsPerDayPerProjectPerModel')],
  ['rate_limit', 'google', 429, quota('GenerateRequestsPerMinutePerProjectPerModel')],
  [
    'context',
    'openai',
    429,
    body(
      'Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000.',
      'tokens',
      'rate_limit_exceeded',
    ),
  ],
  [
    'rate_limit',
    'openai',
    429,
    body(
      'Rate limit reached for m on tokens per min (TPM): Limit 30000, Used 29000, Requested 4000.',
      'tokens',
      'rate_limit_exceeded',
    ),
  ],
  [
    'credentials',
    'google',
    400,
    google(400, 'INVALID_ARGUMENT', 'API key not valid.', { reason: 'API_KEY_INVALID' }),
  ],
  ['refused', 'openai', 400, body('No.', null, 'content_filter')],
  [
    'refused',
    'openai-compatible',
    403,
    { error: { code: 403, message: 'm requires moderation. Your input was flagged.' } },
  ],
  [
    'context',
    'openai-compatible',
    400,
    {
      error:
        'Trying to keep the first 9000 tokens when context overflows. However, the model is loaded with context length of only 8192 tokens.',
    },
  ],
  [
    'context',
    'openai-compatible',
    400,
    {
      error: {
        message: 'Provider returned error',
        metadata: { raw: JSON.stringify(body('prompt is too long')) },
      },
    },
  ],
  ['rate_limit', 'openai-compatible', 200, { error: { code: 429, message: 'Busy upstream' } }],
  [
    'rejected',
    'openai-compatible',
    422,
    { detail: [{ loc: ['body', 'x'], msg: 'Bad', input: 'my spending cap and context length' }] },
  ],
])('it is a matter of %s when %s answers %i with %j', async (kind, provider, status, said) => {
  expect(await failureFor(provider, status, said)).toMatchObject({ kind });
});

test.each(['google', 'openai', 'openai-compatible'])(
  "Gemini's errors keep their words and their wait on %s",
  async (provider) => {
    const said = [google(400, 'INVALID_ARGUMENT', 'Function call is missing a thought_signature')];
    expect((await failureFor(provider, 400, said)).message).toBe(
      'HTTP 400: Function call is missing a thought_signature',
    );
    expect((await failureFor(provider, 429, [quota('PerMinute')])).retryAfterMs).toBe(34_000);
  },
);

test.each([
  ['Anthropic', 'anthropic', 400, body('prompt is too long: 210000 tokens > 200000 maximum')],
  ['OpenAI', 'openai', 400, body('Too many tokens.', undefined, 'context_length_exceeded')],
  [
    'llama.cpp',
    'openai-compatible',
    500,
    body('the request exceeds the available context size, try increasing it', 'server_error', 500),
  ],
  [
    'vLLM',
    'openai-compatible',
    400,
    { object: 'error', message: "This model's maximum context length is 4096 tokens." },
  ],
  ['Ollama', 'openai-compatible', 400, { error: 'the input length exceeds the context length' }],
])('%s is understood when it calls a prompt too long', async (_, provider, status, said) => {
  expect(await failureOf(provider, httpError(status, said))).toMatchObject({ kind: 'context' });
});

test('a prompt called too long inside a stream is not taken for an outage', async () => {
  const breaks = { type: 'exceed_context_size_error', message: 'Too much', code: 400 };
  expect(await failureOf('openai-compatible', { breaks })).toMatchObject({ kind: 'context' });
});

test("an error in a server's own shape keeps its words", async () => {
  const error = await failureOf('openai-compatible', httpError(404, { error: 'no such model' }));
  expect(error.message).toContain('no such model');
});
