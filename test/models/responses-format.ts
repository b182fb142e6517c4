/** OpenAI's Responses, from the server's side. */

import { jsonOrText, namedEvent, pieces, textIn } from './wire.ts';

const ENVELOPE = { id: 'resp_1', object: 'response', created_at: 1, model: 'scripted' };
const WHY_INCOMPLETE = { length: 'max_output_tokens', content_filter: 'content_filter' };

let itemsMade = 0;

const isSystem = ({ role }) => role === 'system' || role === 'developer';
const event = (type, fields) => namedEvent(`response.${type}`, fields);

/** Reasoning can be read back only from its encrypted form, which must be asked for. */
function outputOf({ reasoning, text, toolCalls }, { include = [] }) {
  const thought = reasoning && {
    type: 'reasoning',
    id: `rs_${++itemsMade}`,
    summary: [],
    encrypted_content: include.includes('reasoning.encrypted_content') ? reasoning.signature : null,
  };
  const words = text && {
    type: 'message',
    id: `msg_${++itemsMade}`,
    role: 'assistant',
    status: 'completed',
    content: [{ type: 'output_text', text, annotations: [] }],
  };
  const calls = toolCalls.map(({ id, name, input }) => ({
    type: 'function_call',
    id: `fc_${++itemsMade}`,
    call_id: id,
    name,
    arguments: input,
    status: 'completed',
  }));
  return [thought, words, ...calls].filter(Boolean);
}

const whole = (reply, body) => ({
  ...ENVELOPE,
  status: reply.finish ? 'incomplete' : 'completed',
  incomplete_details: reply.finish ? { reason: WHY_INCOMPLETE[reply.finish] } : null,
  output: outputOf(reply, body),
  usage: {
    input_tokens: reply.usage.inputTokens,
    input_tokens_details: { cached_tokens: reply.usage.cachedTokens },
    output_tokens: reply.usage.outputTokens,
  },
});

function itemEvents(item, output_index) {
  const delta = (type) => (piece) => event(type, { item_id: item.id, output_index, delta: piece });
  const empty = { message: { content: [] }, function_call: { arguments: '' } }[item.type];
  return [
    event('output_item.added', { output_index, item: { ...item, ...empty } }),
    ...pieces(textIn(item.content)).map(delta('output_text.delta')),
    ...pieces(item.arguments).map(delta('function_call_arguments.delta')),
    event('output_item.done', { output_index, item }),
  ];
}

/** One reply of the model's is several items: its text, and then each of its calls. */
function messagesIn(input) {
  const messages = [];
  for (const { type, role, content, call_id, name, arguments: args, output } of input) {
    if (role === 'user') messages.push({ role, text: textIn(content) });
    if (role === 'assistant') messages.push({ role, text: textIn(content), toolCalls: [] });
    if (type === 'function_call_output')
      messages.push({ role: 'tool', callId: call_id, result: jsonOrText(textIn(output)) });
    if (type !== 'function_call') continue;

    if (messages.at(-1)?.role !== 'assistant')
      messages.push({ role: 'assistant', text: '', toolCalls: [] });
    messages.at(-1).toolCalls.push({ id: call_id, name, args: jsonOrText(args) });
  }
  return messages;
}

export const responsesFormat = {
  read: ({ instructions, input, tools = [] }) => ({
    system: instructions ?? textIn(input.find(isSystem)?.content),
    messages: messagesIn(input),
    tools,
  }),

  carried: ({ input }, issued) =>
    input.flatMap(
      (item) =>
        issued.thoughts.find(({ signature }) => signature === item.encrypted_content)?.text ?? [],
    ),

  whole,

  events(reply, body) {
    const response = whole(reply, body);
    return {
      opening: [event('created', { response: ENVELOPE }), ...response.output.flatMap(itemEvents)],
      closing: [event(response.status, { response })],
    };
  },

  errorEvent: (error) =>
    namedEvent('error', { sequence_number: 1, error: { code: error.type, ...error } }),
};
