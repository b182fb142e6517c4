/** OpenAI's chat completions, from the server's side. */

import { dataEvent as event, jsonOrText, pieces, textIn } from './wire.ts';

const ENVELOPE = { id: 'chatcmpl-1', created: 1, model: 'scripted' };

const chunk = (delta, finish_reason = null) =>
  event({ ...ENVELOPE, choices: [{ index: 0, delta, finish_reason }] });

const isSystem = ({ role }) => role === 'system' || role === 'developer';
const finishOf = ({ finish, toolCalls }) =>
  finish ?? (toolCalls.length > 0 ? 'tool_calls' : 'stop');

const usageOf = ({ usage }) => ({
  prompt_tokens: usage.inputTokens,
  completion_tokens: usage.outputTokens,
  prompt_tokens_details: { cached_tokens: usage.cachedTokens },
});

const callOf = ({ id, name, input }, signature) => ({
  id,
  type: 'function',
  function: { name, arguments: input },
  ...(signature && { extra_content: { google: { thought_signature: signature } } }),
});

function readMessage({ role, content, tool_calls = [], tool_call_id }) {
  const text = textIn(content);
  if (role === 'tool') return { role, callId: tool_call_id, result: jsonOrText(text) };
  if (role === 'user') return { role, text };

  const toolCalls = tool_calls.map(({ id, function: called }) => ({
    id,
    name: called.name,
    args: jsonOrText(called.arguments),
  }));
  return { role, text, toolCalls };
}

export const openaiFormat = {
  read: ({ messages, tools = [] }) => ({
    system: textIn(messages.find(isSystem)?.content),
    messages: messages.filter((message) => !isSystem(message)).map(readMessage),
    tools: tools.map((tool) => tool.function),
  }),

  carried: ({ messages }) => messages.flatMap((message) => message.reasoning_content || []),

  whole: (reply) => ({
    ...ENVELOPE,
    choices: [
      {
        index: 0,
        message: {
          role: 'assistant',
          content: reply.text || null,
          reasoning_content: reply.reasoning?.text,
          tool_calls: reply.toolCalls.map((call) => callOf(call, reply.reasoning?.signature)),
        },
        finish_reason: finishOf(reply),
      },
    ],
    usage: usageOf(reply),
  }),

  events: (reply) => ({
    opening: [
      chunk({ role: 'assistant' }),
      ...pieces(reply.reasoning?.text).map((piece) => chunk({ reasoning_content: piece })),
      ...pieces(reply.text).map((piece) => chunk({ content: piece })),
      ...reply.toolCalls.flatMap((call, index) =>
        [
          callOf({ ...call, input: '' }, reply.reasoning?.signature),
          ...pieces(call.input).map((piece) => ({ function: { arguments: piece } })),
        ].map((delta) => chunk({ tool_calls: [{ index, ...delta }] })),
      ),
    ],
    closing: [
      chunk({}, finishOf(reply)),
      event({ ...ENVELOPE, choices: [], usage: usageOf(reply) }),
      'data: [DONE]\n\n',
    ],
  }),

  errorEvent: (error) => event({ error }),
};
