/** One server with the rules of Mistral's API and of llama-server, each refusing in its own shape. */

import { isObject } from '../wire.ts';
import { callsIn, first, inAnySchema, strayResult, TOOL_NAME, unansweredCall } from './common.ts';

const VALIDATOR =
  'https://github.com/mistralai/mistral-common/blob/06a90b1/src/mistral_common/protocol/instruct/validator.py';
const BAD_GRAMMAR = 'Failed to initialize samplers: failed to parse grammar';
const MOST_REPEATS = 1_999;

const mistral = (type, status = 400) => ({
  status,
  errorBody: (message) => ({ object: 'error', message, type, param: null }),
});
const llama = (type, status = 400) => ({
  status,
  errorBody: (message) => ({ error: { code: status, message, type } }),
});

const MAY_FOLLOW = {
  system: ['system', 'user', 'assistant'],
  user: ['system', 'user', 'assistant'],
  assistant: ['user', 'assistant', 'tool'],
  tool: ['assistant', 'tool'],
};

export const COMPATIBLE_RULES = {
  'each role may follow the one before, and no user follows a tool': {
    source: VALIDATOR,
    ...mistral('invalid_request_message_order'),
    broken: ({ body: { messages } }) =>
      first(
        messages.slice(1),
        ({ role }, before) =>
          !MAY_FOLLOW[messages[before].role]?.includes(role) &&
          `Unexpected role '${role}' after role '${messages[before].role}'`,
      ),
  },
  'each call has one result': {
    source: VALIDATOR,
    ...mistral('invalid_request_message_order'),
    broken: ({ messages }) =>
      (unansweredCall(messages) || strayResult(messages)) &&
      'Not the same number of function calls and responses',
  },
  "the last message is a user's or a tool's": {
    source: VALIDATOR,
    ...mistral('invalid_request_message_order'),
    broken: ({ messages }) =>
      messages.at(-1)?.role === 'assistant' &&
      'Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant',
  },
  "an assistant's message has text or calls": {
    source: VALIDATOR,
    ...mistral('invalid_request_assistant_message'),
    broken: ({ messages }) =>
      messages.some(
        ({ role, text, toolCalls }) => role === 'assistant' && !text && !toolCalls[0],
      ) && 'Assistant message must have either content or tool_calls, but not none.',
  },
  // A script may give ids of another kind, to play another server, which would take them back.
  "a call's id is nine letters and digits": {
    source: VALIDATOR,
    ...mistral('invalid_function_call'),
    broken: ({ messages, issued }) =>
      first(
        callsIn(messages),
        ({ id }) =>
          !/^[A-Za-z0-9]{9}$/.test(id) &&
          !issued.callIds.has(`compatible ${id}`) &&
          `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
      ),
  },
  "a tool's name is letters, digits, _ and -, in the history too": {
    source: VALIDATOR,
    ...mistral('invalid_function_call'),
    broken: ({ tools, messages }) =>
      first(
        [...tools, ...callsIn(messages)],
        ({ name }) =>
          !TOOL_NAME.test(name) &&
          `Function name was ${name} but must be a-z, A-Z, 0-9, or contain underscores and dashes, with a maximum length of 64.`,
      ),
  },
  "OpenAI's newer fields are not sent": {
    source: 'https://github.com/Gitlawb/openclaude/issues/739',
    status: 422,
    errorBody: (field) => ({
      object: 'error',
      message: {
        detail: [
          { type: 'extra_forbidden', loc: ['body', field], msg: 'Extra inputs are not permitted' },
        ],
      },
      type: 'invalid_request_error',
    }),
    broken: ({ body }) => ['store', 'max_completion_tokens'].find((field) => field in body),
  },
  'apart from calls and results, user and assistant alternate': {
    source: 'https://github.com/mistralai/mistral-vibe/issues/1006',
    ...llama('server_error', 500),
    broken: ({ messages }) =>
      messages
        .filter(({ role, toolCalls }) => role !== 'tool' && !toolCalls?.length)
        .some(({ role }, at) => role !== (at % 2 === 0 ? 'user' : 'assistant')) &&
      'Jinja Exception: After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.',
  },
  "a call's arguments are a JSON object": {
    source: 'https://github.com/ggml-org/llama.cpp/issues/25510',
    ...llama('server_error', 500),
    broken: ({ messages }) =>
      callsIn(messages).some(({ args }) => !isObject(args)) &&
      'Failed to parse tool call arguments as JSON',
  },
  'no length or count in a schema reaches 2,000': {
    source: 'https://github.com/unslothai/unsloth/pull/9923',
    ...llama('invalid_request_error'),
    broken: inAnySchema(
      ({ minLength, maxLength, minItems, maxItems }) =>
        [minLength, maxLength, minItems, maxItems].some((bound) => bound > MOST_REPEATS) &&
        BAD_GRAMMAR,
    ),
  },
  'a pattern is anchored at both ends': {
    source: 'https://github.com/ggml-org/llama.cpp/issues/25746',
    ...llama('invalid_request_error'),
    broken: inAnySchema(
      ({ pattern }) =>
        pattern && !/^\^.*\$$/s.test(pattern) && "Pattern must start with '^' and end with '$'",
    ),
  },
  'a pattern has no shorthand class': {
    source: 'https://github.com/ggml-org/llama.cpp/issues/27580',
    ...llama('invalid_request_error'),
    broken: inAnySchema(({ pattern = '' }) => /\\[dwsb]/i.test(pattern) && BAD_GRAMMAR),
  },
  'a pattern has no escaped slash': {
    source: 'https://github.com/ggml-org/llama.cpp/issues/27397',
    ...llama('invalid_request_error'),
    broken: inAnySchema(({ pattern = '' }) => pattern.includes('\\/') && BAD_GRAMMAR),
  },
};
