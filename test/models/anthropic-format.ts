/** Anthropic's messages, from the server's side. */

import { bindingOf, thinkingIn } from './thinking-blocks.ts';
import { namedEvent as event, jsonOrText, pieces, textIn } from './wire.ts';

const ENVELOPE = { id: 'msg_1', type: 'message', role: 'assistant', model: 'scripted' };

function stopOf({ finish, toolCalls }) {
  if (finish) return { length: 'max_tokens', content_filter: 'refusal' }[finish];
  return toolCalls.length > 0 ? 'tool_use' : 'end_turn';
}

/** Here cached tokens are counted apart from the rest of the input. */
const usageOf = ({ usage }) => ({
  input_tokens: usage.inputTokens - usage.cachedTokens - (usage.cacheWriteTokens ?? 0),
  cache_creation_input_tokens: usage.cacheWriteTokens,
  cache_read_input_tokens: usage.cachedTokens,
  output_tokens: usage.outputTokens,
});

/** Each block as it is when whole, as it starts in a stream, and the deltas that complete it. */
function blocksOf({ reasoning, text, toolCalls }) {
  const thinking = reasoning && {
    whole: { type: 'thinking', thinking: reasoning.text, signature: reasoning.signature },
    start: { type: 'thinking', thinking: '' },
    deltas: [
      ...pieces(reasoning.text).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
      { type: 'signature_delta', signature: reasoning.signature },
    ],
  };
  const words = text && {
    whole: { type: 'text', text },
    start: { type: 'text', text: '' },
    deltas: pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
  };
  const uses = toolCalls.map(({ id, name, input }) => ({
    whole: { type: 'tool_use', id, name, input: jsonOrText(input || '{}') },
    start: { type: 'tool_use', id, name, input: {} },
    deltas: pieces(input).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
  }));
  return [thinking, words, ...uses].filter(Boolean);
}

function readMessage({ role, content }) {
  if (role === 'user') {
    return content.map((block) =>
      block.type === 'tool_result'
        ? { role: 'tool', callId: block.tool_use_id, result: jsonOrText(textIn(block.content)) }
        : { role, text: block.text },
    );
  }
  const toolCalls = content
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => ({ id, name, args: input }));
  return { role, text: textIn(content), toolCalls };
}

export const anthropicFormat = {
  read: ({ system, messages, tools = [] }) => ({
    system: textIn(system),
    messages: messages.flatMap(readMessage),
    tools,
  }),

  bindingOf,

  carried: (body, issued) =>
    thinkingIn(body, issued)
      .filter(({ problem }) => !problem)
      .map(({ block }) => block.thinking),

  whole: (reply) => ({
    ...ENVELOPE,
    content: blocksOf(reply).map(({ whole }) => whole),
    stop_reason: stopOf(reply),
    usage: usageOf(reply),
  }),

  events: (reply) => ({
    opening: [
      event('message_start', {
        message: { ...ENVELOPE, content: [], usage: { ...usageOf(reply), output_tokens: 1 } },
      }),
      ...blocksOf(reply).flatMap(({ start, deltas }, index) => [
        event('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => event('content_block_delta', { index, delta })),
        event('content_block_stop', { index }),
      ]),
    ],
    closing: [
      event('message_delta', {
        delta: { stop_reason: stopOf(reply) },
        usage: { output_tokens: reply.usage.outputTokens },
      }),
      event('message_stop'),
    ],
  }),

  errorEvent: (error) => event('error', { error }),
};
