import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { describe, expect, test } from 'vitest';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import { chat, delta, rawModel, rawServer } from './raw-server.ts';
import { caller, historyAfter, user } from './support.ts';

const compatible = (answers, options) => rawModel('openai-compatible:m', answers, options);
const refusal = (message, status = 400) => ({ status, json: { error: { message } } });

const look = {
  name: 'look',
  description: 'Look',
  parameters: {
    type: 'object',
    properties: {
      at: { type: 'string' },
      depth: { type: 'integer' },
      criteria: {
        type: 'array',
        items: { type: 'object', properties: { must: { type: 'boolean' } } },
      },
      either: { anyOf: [{ type: 'string' }, { type: 'array' }, { type: 'null' }] },
    },
  },
};
const tools = [look];
const CALL = '{"name": "look", "arguments": {"at": "x", "depth": 2}}';
const callWith = (args, name = 'look') => ({
  tool_calls: [{ index: 0, id: 'c1', function: { name, arguments: args } }],
});

describe.each(['agent', 'helper'])("in the %s's reply", (role) => {
  async function replyTo(message, ending) {
    const { ask, streamed } = await compatible([chat(message, ending)]);
    return { ...(await ask({ role, tools })), shown: streamed.join('') };
  }

  test.each([
    ['<think>2+2, so </thin k</think>Four.', 'Four.'],
    ['\n<think>\n\n</think>\n\nFour.', 'Four.'],
    ['[THINK]Hm[/THINK]Four.', 'Four.'],
    ['<reasoning>Hm</reasoning>Four.', 'Four.'],
    ['<|channel>thought\nHm<channel|>Four.', 'Four.'],
    [
      '<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Four.',
      'Four.',
    ],
    ['<think>Never done', ''],
    [`<think>Shall I send ${CALL}?</think>No.`, 'No.'],
  ])('the reasoning of %j is never shown', async (content, text) => {
    const shown = role === 'agent' ? text : '';
    expect(await replyTo({ content })).toMatchObject({ text, shown, toolCalls: [] });
  });

  test.each(['Two and two.\n</think>\n\nFour.', 'Two and two. </think>Four.'])(
    'the reasoning of %j is left out, and once that is known, never shown',
    async (content) => {
      const { ask, streamed } = await compatible([
        chat({ content }),
        chat({ content }),
        chat({ content: 'Five.' }),
      ]);
      expect(await ask({ role })).toMatchObject({ text: 'Four.' });

      streamed.length = 0;
      await ask({ role });
      await ask({ role });
      expect(streamed.join('')).toBe(role === 'agent' ? 'Four.Five.' : '');
    },
  );

  test.each([
    'Wrap it in <think>these</think> tags.',
    'Close it with `</think>`, as 1 <',
    'Close it with </think> at the end.',
    'Qwen uses the <tool_call> tag, and 1 + 1 = 2.',
    '{"action": "look", "reason": "It is new"}',
    'look(s)',
    `{"steps": [${CALL}]}`,
    `It looks like this:\n\`\`\`\n<tool_call>${CALL}</tool_call>\n\`\`\`\nThat is all.`,
    '{"name": "Ann", "age": 3}',
    '{"name": "look", "description": "Look", "parameters": {}}',
    '[1, 2]',
  ])('%j is an answer, word for word', async (content) => {
    const reply = await replyTo({ content });
    expect(reply).toMatchObject({
      text: content,
      shown: role === 'agent' ? content : '',
      toolCalls: [],
    });
    expect(reply.unreadCall).toBeUndefined();
  });

  test.each([
    CALL,
    `\`\`\`json\n${CALL}\n\`\`\``,
    `<think>Hm</think><tool_call>\n${CALL}\n</tool_call>`,
    `\`\`\`xml\n<tool_call>${CALL}</tool_call>\n\`\`\``,
    `{"tool_call": ${CALL}}`,
    CALL.replace('name', 'tool_name'),
    CALL.replace('name', 'action').replace('arguments', 'action_input'),
    `[TOOL_CALLS][${CALL}]`,
    '[TOOL_CALLS]look[ARGS]{"at": "x", "depth": 2}',
    '<|python_tag|>{"type": "function", "name": "look", "parameters": {"at": "x", "depth": "2"}}',
    '<tool_call>\n<function=look>\n<parameter=at>\nx\n</parameter>\n<parameter=depth>\n2\n</parameter>\n</function>\n</tool_call>',
  ])('%j is a call', async (content) => {
    expect(await replyTo({ content })).toMatchObject({
      text: '',
      shown: '',
      toolCalls: [
        { id: expect.stringMatching(/^\w{9}$/), name: 'look', args: { at: 'x', depth: 2 } },
      ],
    });
  });

  test.each([
    CALL.replace('look', 'unknown'),
    CALL.slice(0, -3),
    `[${CALL}, ${CALL}]`,
    `<tool_call>${CALL}</tool_call><tool_call>${CALL}</tool_call>`,
    '<tool_call><function=look><parameter=at>x</function></tool_call>',
    `I could send:\n\`\`\`json\n${CALL}\n\`\`\``,
    '[look(at="x")]',
    '```tool_code\nlook(at="x")\n```',
    'look({"at": "x"})',
    '{"look": {"at": "x"}}',
    '{"name": "look", "at": "x"}',
    `<tools>${CALL}</tools>`,
    '{"arguments": {"at": "x"}, "name": "look"',
    '<function_calls><invoke name="look"></invoke></function_calls>',
  ])('%j is neither run nor an answer', async (content) => {
    expect(await replyTo({ content })).toMatchObject({ toolCalls: [], unreadCall: true });
  });

  test.each([
    ['{"criteria": "[{\\"must\\": \\"true\\"}]"}', { criteria: [{ must: true }] }],
    [JSON.stringify('{"at": "x"}'), { at: 'x' }],
    ['{"criteria": {"must": true}, "at": {}}', { criteria: [{ must: true }], at: {} }],
    [{ at: 'x' }, { at: 'x' }],
    [{ name: 'functions.look', arguments: { at: 'x' } }, { at: 'x' }],
    [null, {}],
    ['{"at": null, "either": null}', { either: null }],
    ['{"at": "[1]", "either": "[1]", "other": "1"}', { at: '[1]', either: '[1]', other: '1' }],
    [
      '{"depth": "1234567890123456789", "criteria": "1"}',
      { depth: '1234567890123456789', criteria: '1' },
    ],
  ])('the arguments %j are read as %j', async (given, args) => {
    const { toolCalls } = await replyTo(callWith(given, 'functions.look'));
    expect(toolCalls).toEqual([{ id: 'c1', name: 'look', args }]);
  });

  test.each([
    { role: 'model', tool_calls: [{ function: { name: 'look' } }] },
    { tool_calls: [{ id: 7, name: 'look', arguments: {} }] },
    { function_call: { name: 'look', arguments: '{}' } },
  ])('%j is read', async (message) => {
    expect(await replyTo(message)).toMatchObject({ toolCalls: [{ name: 'look', args: {} }] });
  });

  test('a refusal beside a call is a refusal', async () => {
    const replied = replyTo({ refusal: 'No.', ...callWith('{}') }, { finish: 'tool_calls' });
    await expect(replied).rejects.toMatchObject({ kind: 'refused' });
  });

  test("a server's own reasons for stopping are understood", async () => {
    const endedBy = (finish) => replyTo({ content: 'So' }, { finish });
    expect(await endedBy('model_length')).toMatchObject({ finish: 'length' });
    await expect(replyTo({}, { finish: 'length' })).rejects.toMatchObject({ kind: 'context' });
    await expect(endedBy('insufficient_system_resource')).rejects.toMatchObject({ kind: 'outage' });
  });
});

test("a plan's limit on context does not pass for a bad key", async () => {
  const { ask } = await compatible([refusal('Over the context length of your plan', 403)]);
  await expect(ask()).rejects.toMatchObject({ kind: 'context' });
});

test('the arguments of a listed tool are read like any others', async () => {
  const args = { name: '2look', arguments: '{"depth": "2"}' };
  const { ask } = await compatible([chat(callWith(args, 'call_listed_tool'))]);
  expect(await ask({ tools: [{ ...look, name: '2look' }] })).toMatchObject({
    toolCalls: [{ name: '2look', args: { depth: 2 } }],
  });
});

describe('a stream with no finish reason', () => {
  const usage = { prompt_tokens: 9, completion_tokens: 2 };
  const events = [delta({ content: 'Four.' }), { choices: [], usage }, '[DONE]'];

  test.each([
    [events],
    [[{ ...delta({ content: 'Four.' }, ''), error: null, created: 'now' }, { usage }, '[DONE]']],
  ])('is an answer if it is whole: %j', async (events) => {
    const { ask } = await compatible([{ events }]);
    expect(await ask()).toMatchObject({ text: 'Four.', finish: 'stop', usage: { inputTokens: 9 } });
  });

  test("is an answer from an embedder's model too", async () => {
    const { url } = await rawServer([{ events }]);
    const model = createOpenAICompatible({ name: 'own', baseURL: url })('m');
    expect(await caller(modelFunction('model', model)).ask()).toMatchObject({ text: 'Four.' });
  });

  test('is cut off if it used every token, and an outage if it just stops', async () => {
    const { ask } = await compatible([{ events }, { events: events.slice(0, 1) }]);
    expect(await ask({ maxOutputTokens: 2 })).toMatchObject({ finish: 'length' });
    await expect(ask()).rejects.toMatchObject({ kind: 'outage' });
  });
});

describe('an owed call', () => {
  const owing = { role: 'verifier', tools, owedCall: 'look' };
  const choices = (requests) => requests.map(({ body }) => body.tool_choice);

  test.each(['{"criteria": []}', '```json\n{"look": {"criteria": []}}\n```'])(
    'is read from %j',
    async (content) => {
      const { ask } = await compatible([chat({ content })]);
      expect(await ask(owing)).toMatchObject({
        toolCalls: [{ name: 'look', args: { criteria: [] } }],
      });
      expect(await ask({ tools })).toMatchObject({ toolCalls: [] });
    },
  );

  test('is not read from JSON that the reply only quotes', async () => {
    const { ask } = await compatible([chat({ content: 'The agent wrote {"criteria": []}' })]);
    expect(await ask(owing)).toMatchObject({ toolCalls: [] });
  });

  test('is forced, until the server shows that it cannot be', async () => {
    const { ask, requests } = await compatible([
      refusal('Thinking mode does not support this'),
      chat(callWith('{}')),
    ]);
    await ask(owing);
    await ask(owing);
    expect(choices(requests)).toEqual(['required', undefined, undefined]);
  });

  test('is still forced after a refusal that had another cause', async () => {
    const { ask, requests } = await compatible([
      refusal('No'),
      refusal('No'),
      chat(callWith('{}')),
    ]);
    await expect(ask(owing)).rejects.toMatchObject({ kind: 'rejected' });
    await ask(owing);
    expect(choices(requests)).toEqual(['required', undefined, 'required']);
  });

  test.each([
    ['claude-sonnet-4-5', undefined, { type: 'any' }],
    ['claude-sonnet-4-6', { anthropic: { thinking: { type: 'adaptive' } } }, undefined],
    ['claude-opus-5', undefined, undefined],
  ])(
    'on %s with %j is not forced at the cost of thinking',
    async (name, providerOptions, choice) => {
      const { ask, requests } = await rawModel(`anthropic:${name}`, [refusal('Down', 500)], {
        providerOptions,
      });
      await expect(ask(owing)).rejects.toThrow();
      expect(choices(requests)).toEqual([choice]);
    },
  );
});

describe('a request that a server refuses for a detail', () => {
  const first = chat({ reasoning_content: 'Hm', ...callWith('{}') });
  const replies = ({ messages }) => messages.filter(({ role }) => role === 'assistant');

  test.each([
    [
      'Tool call id was c1 but must be a-z, A-Z, 0-9, with a length of 9.',
      (body) =>
        replies(body)[0].tool_calls[0].id.length === 9 &&
        body.messages[3].tool_call_id === replies(body)[0].tool_calls[0].id,
    ],
    [
      'extra_forbidden: body.messages.2.reasoning_content',
      (body) => replies(body).every((reply) => !reply.reasoning_content),
    ],
    [
      'The `reasoning_content` in the thinking mode must be passed back',
      (body) => replies(body).every((reply) => reply.reasoning_content),
    ],
    ['stream_options: Extra inputs are not permitted', (body) => !body.stream_options],
    [
      "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
      (body) => !body.max_tokens && body.max_completion_tokens === 1_000,
    ],
  ])('is changed once and for all: %s', async (complaint, isFine) => {
    const strict = (body) => (isFine(body) ? chat({ content: 'Fine' })(body) : refusal(complaint));
    const { ask, requests } = await compatible([first, strict]);
    const messages = [
      ...historyAfter(await ask()),
      { role: 'assistant', text: 'Seen', toolCalls: [] },
      user('And?'),
    ];

    expect([await ask({ messages }), await ask({ messages })]).toMatchObject([
      { text: 'Fine' },
      { text: 'Fine' },
    ]);
    expect(requests).toHaveLength(4);
  });

  test('fails if the change does not help', async () => {
    const { ask, requests } = await compatible([refusal('stream_options')]);
    await expect(ask()).rejects.toMatchObject({ kind: 'rejected' });
    expect(requests).toHaveLength(2);
  });
});

test('a server that gives every call the same id gets distinct ones back, which stay', async () => {
  const { ask, requests } = await compatible([chat(callWith('{}'))]);
  const once = historyAfter(await ask());
  await ask({ messages: [...once, ...once.slice(1)] });
  await ask({ messages: [...once, ...once.slice(1), ...once.slice(1)] });

  const [, shorter, longer] = requests.map(({ body }) => body.messages);
  const ids = longer.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  expect(new Set(ids).size).toBe(3);
  expect(longer.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(ids);
  expect(longer.slice(0, shorter.length)).toEqual(shorter);
});

describe('Ollama', () => {
  const call = (at) => ({
    message: { tool_calls: [{ function: { name: 'look', arguments: { at } } }] },
  });
  const done = { done: true, done_reason: 'stop', prompt_eval_count: 30, eval_count: 5 };

  test('is told the context size on its own API, and not to cut the prompt', async () => {
    const lines = [
      { message: { thinking: 'Hm' } },
      { message: { content: 'On it' } },
      call('a'),
      call('b'),
      done,
    ];
    const { ask, requests } = await rawModel(
      'ollama:qwen3:8b',
      [{ lines }, { json: { ...call('c'), ...done } }],
      {
        contextTokens: 16_384,
        reasoningEffort: 'none',
        providerOptions: { ollama: { keep_alive: '1h', options: { top_k: 5 } } },
      },
    );

    const reply = await ask();
    expect(reply).toMatchObject({
      text: 'On it',
      toolCalls: [{ args: { at: 'a' } }, { args: { at: 'b' } }],
      usage: { inputTokens: 30, outputTokens: 5 },
    });
    expect(await ask({ role: 'helper', messages: historyAfter(reply) })).toMatchObject({
      toolCalls: [{ args: { at: 'c' } }],
    });
    expect(requests[1]).toMatchObject({
      path: '/api/chat',
      body: {
        model: 'qwen3:8b',
        stream: false,
        think: false,
        truncate: false,
        keep_alive: '1h',
        options: { num_ctx: 16_384, num_predict: 1_000, top_k: 5 },
        messages: [
          { role: 'system' },
          { role: 'user' },
          { thinking: 'Hm', tool_calls: [{ function: { arguments: { at: 'a' } } }, {}] },
          { role: 'tool', tool_name: 'look' },
          { role: 'tool', tool_name: 'look' },
        ],
      },
    });
  });

  test('may fail in the middle of a stream', async () => {
    const { ask } = await rawModel('ollama:m', [
      { lines: [call('a'), { error: 'runner stopped' }] },
    ]);
    await expect(ask()).rejects.toMatchObject({ kind: 'outage', message: 'runner stopped' });
  });
});
