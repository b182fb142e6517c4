import { callsIn, first, inAnySchema, strayResult, TOOL_NAME, unansweredCall } from './common.ts';

const MANUAL = 'https://ai-sdk.dev/providers/ai-sdk-providers/openai';
const BAD_SCHEMA = { param: 'tools', code: 'invalid_function_parameters' };

/** Responses lists the provider's own tools beside the functions. */
const functionsIn = (tools) => tools.filter(({ type = 'function' }) => type === 'function');

const BOTH = {
  'there are at most 128 tools': {
    source: 'https://github.com/vishalmysore/Tools4AI/issues/16',
    param: 'tools',
    code: 'array_above_max_length',
    broken: ({ tools: { length } }) =>
      length > 128 &&
      `Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length ${length} instead.`,
  },
  "a tool's name is letters, digits, _ and -, in the history too": {
    source: 'https://github.com/mcp-use/mcp-use/pull/94',
    code: 'invalid_value',
    broken: ({ tools, messages }) =>
      [...functionsIn(tools), ...callsIn(messages)].some(({ name }) => !TOOL_NAME.test(name)) &&
      "Invalid 'name': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.",
  },
  "a tool's schema is an object, and no union": {
    source: 'https://github.com/goruck/home-generative-agent/pull/545',
    ...BAD_SCHEMA,
    broken: ({ tools }) =>
      first(
        functionsIn(tools),
        ({ name, parameters }) =>
          (parameters.type !== 'object' ||
            ['oneOf', 'anyOf', 'allOf', 'enum', 'const', 'not'].some((key) => key in parameters)) &&
          `Invalid schema for function '${name}': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'const'/'not' at the top level.`,
      ),
  },
  "an array's schema has items": {
    source: 'https://github.com/apify/apify-mcp-server/issues/36',
    ...BAD_SCHEMA,
    broken: inAnySchema(
      ({ type, items }, { name, path }) =>
        [type].flat().includes('array') &&
        !items &&
        `Invalid schema for function '${name}': In context=(${path}), array schema missing items.`,
    ),
  },
  'a strict tool has no optional argument': {
    source: `${MANUAL}#strict-structured-outputs`,
    ...BAD_SCHEMA,
    broken: ({ tools }) =>
      inAnySchema(({ properties = {}, required = [] }, { name }) =>
        first(
          Object.keys(properties),
          (key) =>
            !required.includes(key) &&
            `Invalid schema for function '${name}': 'required' must include every key in properties. Missing '${key}'.`,
        ),
      )({ tools: tools.filter(({ strict }) => strict) }),
  },
  "a call's id has at most 64 characters": {
    source: 'https://github.com/jin-bo/agentao/pull/321',
    code: 'string_above_max_length',
    broken: ({ messages }) =>
      first(
        callsIn(messages),
        ({ id: { length } }) =>
          length > 64 &&
          `Invalid 'id': string too long. Expected a string with maximum length 64, but got a string with length ${length} instead.`,
      ),
  },
  'GPT-6 takes no sampling settings': {
    source: `${MANUAL}#responses-models`,
    code: 'unsupported_parameter',
    broken: ({ body }) =>
      /^gpt-6/.test(body.model) &&
      first(
        ['temperature', 'top_p'],
        (key) => key in body && `Unsupported parameter: '${key}' is not supported with this model.`,
      ),
  },
};

export const CHAT_RULES = {
  ...BOTH,
  'the newest models do not both reason and call tools here': {
    source: 'https://github.com/sandialabs/atlas-ui-3/issues/756',
    param: 'reasoning_effort',
    broken({ body: { model, reasoning_effort }, tools }) {
      const effort = reasoning_effort ?? (/^gpt-(5\.6|6)/.test(model) ? 'medium' : 'none');
      return (
        /^gpt-(5\.[4-9]|6)/.test(model) &&
        effort !== 'none' &&
        tools.length > 0 &&
        `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`
      );
    },
  },
  'a list of tools is not empty': {
    source: 'https://github.com/continuedev/continue/issues/3370',
    param: 'tools',
    code: 'empty_array',
    broken: ({ body }) =>
      body.tools?.length === 0 &&
      "Invalid 'tools': empty array. Expected an array with minimum length 1, but got an empty array instead.",
  },
  "a call's result comes straight after it": {
    source: 'https://github.com/aliasrobotics/cai/issues/111',
    param: 'messages',
    broken({ messages }) {
      const id = unansweredCall(messages)?.id;
      return (
        id &&
        `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${id}`
      );
    },
  },
  'a result answers a call of the message before': {
    source: 'https://github.com/openai/openai-go/issues/43',
    param: 'messages',
    broken: ({ messages }) =>
      strayResult(messages) &&
      "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
  },
};

export const RESPONSES_RULES = {
  ...BOTH,
  'an item that was not stored is sent whole': {
    source: 'https://github.com/vercel/ai/issues/7543',
    status: 404,
    param: 'input',
    broken: ({ body: { store, input } }) =>
      store === false &&
      first(
        input,
        ({ type, id, encrypted_content }) =>
          (type === 'item_reference' || (type === 'reasoning' && !encrypted_content)) &&
          `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false. Try again with \`store\` set to true, or remove this item from your input.`,
      ),
  },
  'encrypted reasoning comes back as it was given': {
    source: 'https://github.com/openai/codex/issues/8145',
    code: 'invalid_encrypted_content',
    broken: ({ body, issued }) =>
      first(
        body.input,
        ({ id, encrypted_content: given }) =>
          given &&
          !issued.thoughts.some(({ signature }) => signature === given) &&
          `The encrypted content for item ${id} could not be verified.`,
      ),
  },
  'a call has a result': {
    source: 'https://github.com/openai/openai-agents-python/issues/673',
    param: 'input',
    broken: ({ messages }) =>
      first(
        callsIn(messages),
        ({ id }) =>
          !messages.some(({ callId }) => callId === id) &&
          `No tool output found for function call ${id}.`,
      ),
  },
  'a result has a call': {
    source: 'https://github.com/continuedev/continue/issues/10092',
    param: 'input',
    broken: ({ messages }) =>
      first(
        messages,
        ({ role, callId }, at) =>
          role === 'tool' &&
          !callsIn(messages.slice(0, at)).some(({ id }) => id === callId) &&
          `No tool call found for function call output with call_id ${callId}.`,
      ),
  },
};
