import { anthropic, createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI, openai } from '@ai-sdk/openai';
import { expect, test } from 'vitest';
import { withPortableTools } from '../../host/adapters/models/portable-tools.ts';
import { rig } from '../support/rig.ts';
import { card, scripted, textOf, verdict } from '../support/script.ts';
import { requestWith } from './support.ts';

const tools = { web_search: anthropic.tools.webSearch_20250305({ maxUses: 2 }) };
const page = { url: 'https://example.com/tides', title: 'Tides' };

const thinking = (signature) => ({ type: 'thinking', thinking: 'Hm.', signature });
const text = (text) => ({ type: 'text', text });
const use = (id, name, input) => ({ type: 'tool_use', id, name, input });
const commit = use('t1', 'commit', { key: 'job', description: 'Find the tides' });
const search = { type: 'server_tool_use', id: 's1', name: 'web_search', input: { query: 'tides' } };
const found = {
  type: 'web_search_tool_result',
  tool_use_id: 's1',
  content: [{ type: 'web_search_result', ...page, page_age: null, encrypted_content: 'sealed' }],
};

function events(content, stop_reason) {
  const usage = { input_tokens: 5_000, output_tokens: 5 };
  const blocks = content.flatMap((block, index) => {
    const deltas = [
      block.text && { type: 'text_delta', text: block.text },
      block.thinking && { type: 'thinking_delta', thinking: block.thinking },
      block.signature && { type: 'signature_delta', signature: block.signature },
      block.input && { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
    ].filter(Boolean);
    const content_block = { ...block, ...(block.input && { input: {} }) };
    return [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
  });
  return [
    { type: 'message_start', message: { id: 'm', model: 'm', usage } },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
}

/** The real provider package, over a `fetch` that streams each of `replies` in turn. */
async function hosting(create, tools, replies) {
  const sent = [];
  async function fetch(_, { body }) {
    const reply = replies[sent.push(JSON.parse(body)) - 1];
    const stream = reply.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
    return new Response(stream, { headers: { 'content-type': 'text/event-stream' } });
  }
  const others = scripted({ writer: card('a'), verifier: verdict('pass') });
  const model = create({ apiKey: 'none', fetch })('any');
  const host = await rig({ agent: { tools, model, models: { writer: others, verifier: others } } });
  const spends = [];
  host.host.subscribe(({ type, spend }) => type === 'spend' && spends.push(spend));
  const asked = await host.say('Find the tides');

  await asked.outcome;
  const { items: receipts } = await host.host.listReceipts({
    agent: 'default',
    status: 'succeeded',
  });
  return { sent, receipts, others, spends };
}

const saidIn = ({ messages }) =>
  messages.filter(({ role }) => role === 'assistant').map(({ content }) => content);
const pin = use('t2', 'pin', { key: 'tide', body: 'Noon' });

test.each([
  ['at once', [[thinking('a'), text('Looking.'), search, found, thinking('b'), commit], [pin]]],
  [
    'in its next reply',
    [
      [search, commit],
      [found, pin],
    ],
  ],
])(
  'a search that the provider answers %s has a receipt, and is replayed as it came',
  async (_, said) => {
    const replies = [
      ...said.map((one) => events(one, 'tool_use')),
      events([text('Noon.')], 'end_turn'),
    ];
    const { sent, receipts, others } = await hosting(createAnthropic, tools, replies);

    expect(sent[0].tools.at(-1)).toEqual({
      type: 'web_search_20250305',
      name: 'web_search',
      max_uses: 2,
    });
    expect(saidIn(sent[1])).toEqual(said.slice(0, 1));
    expect(saidIn(sent[2])).toEqual(said);
    expect(receipts).toMatchObject([{ tool: 'web_search', args: search.input, result: [page] }]);

    const [brief] = others.requests.verifier;
    expect(textOf(brief)).toContain(page.url);
    expect(textOf(brief)).not.toContain('sealed');
    expect(brief.tools.map(({ name }) => name)).toEqual(['read_evidence', 'commitment_verdict']);
  },
);

test('a paused reply goes on from where it stopped, and is one reply', async () => {
  const before = [thinking('a'), text('Looking.'), search];
  const after = [found, thinking('b'), commit];
  const { sent, receipts, spends } = await hosting(createAnthropic, tools, [
    events(before, 'pause_turn'),
    events(after, 'tool_use'),
    events([text('Noon.')], 'end_turn'),
  ]);
  expect(sent[1].messages).toEqual([...sent[0].messages, { role: 'assistant', content: before }]);
  expect(saidIn(sent[2])).toEqual([[...before, ...after]]);
  expect(receipts).toMatchObject([{ tool: 'web_search', args: search.input }]);
  expect(spends[0]).toMatchObject({ inputTokens: 10_000, outputTokens: 10 });
});

test('a reply that stays paused is no answer, and leaves no call without its result', async () => {
  const { sent, receipts } = await hosting(createAnthropic, tools, [
    events([search, pin], 'tool_use'),
    events([found, text('Still looking')], 'pause_turn'),
    ...Array(3).fill(events([text('.')], 'pause_turn')),
    events([text('Noon.')], 'end_turn'),
  ]);
  expect(saidIn(sent[5])).toEqual([[pin], [text('Still looking...')]]);
  expect(receipts).toHaveLength(1);
});

test("OpenAI's search has a receipt too", async () => {
  const action = { type: 'search', query: 'tides' };
  const item = { type: 'web_search_call', id: 'ws', status: 'completed', action };
  const message = { type: 'message', id: 'm' };
  const { sent, receipts } = await hosting(createOpenAI, { search: openai.tools.webSearch() }, [
    [
      { type: 'response.output_item.added', output_index: 0, item },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.output_item.added', output_index: 1, item: message },
      { type: 'response.output_text.delta', item_id: 'm', delta: 'Noon.' },
      { type: 'response.output_item.done', output_index: 1, item: message },
      {
        type: 'response.completed',
        response: { usage: { input_tokens: 5_000, output_tokens: 5 } },
      },
    ],
  ]);
  expect(sent[0].tools.at(-1)).toEqual({ type: 'web_search' });
  expect(receipts).toMatchObject([{ tool: 'search', result: { action } }]);
});

test.each([
  ['gemini-3-pro', 'google.google_search', ['look', 'search']],
  ['gemini-2.5-pro', 'google.google_search', ['look']],
  ['gemini-3-pro', 'openai.web_search', ['look']],
])('on %s, %s costs no other tool', async (modelId, id, names) => {
  const search = { name: 'search', description: '', parameters: {}, provider: { id, args: {} } };
  const request = requestWith({ tools: [search, ...requestWith().tools] });
  const reply = await withPortableTools(
    { provider: 'google.generative-ai', modelId },
    request,
    async (sent) => ({ toolCalls: sent.tools }),
  );
  expect(reply.toolCalls.map(({ name }) => name)).toEqual(names);
});

test.each([{ effect: 'write' }, { needsApproval: true }])(
  'one with %j is refused',
  async (fields) => {
    const agent = { tools: { web_search: { ...tools.web_search, ...fields } } };
    await expect(rig({ agent })).rejects.toThrow(/its provider runs it/);
  },
);
