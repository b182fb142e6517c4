import { blocksIn, thinkingIn } from '../thinking-blocks.ts';
import { isObject } from '../wire.ts';
import { callsIn, first, repeated, strayResult, unansweredCall } from './common.ts';

const MANUAL = 'https://ai-sdk.dev/providers/ai-sdk-providers/anthropic';
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const ALWAYS_THINKS = /claude-(sonnet-5-5|opus-5-5|fable-5-[12])/;

const inAnyBlock =
  (type, complain) =>
  ({ body }) =>
    first(blocksIn(body), ({ block, path }) => block.type === type && complain(block, path));

/** The provider's own tools have a type and no schema. */
const inAnyTool =
  (complain) =>
  ({ tools }) =>
    first(tools, (tool, index) => !tool.type && complain(tool, `tools.${index}.custom`));

export const ANTHROPIC_RULES = {
  'a thinking block comes back as it was signed': {
    source: 'https://github.com/anthropics/anthropic-sdk-python/issues/1598',
    broken: ({ body, issued }) =>
      first(
        thinkingIn(body, issued),
        ({ problem, path }) =>
          problem === 'forged' && `${path}: Invalid \`signature\` in \`thinking\` block`,
      ),
  },
  'nothing before a thinking block changes, unless it may be dropped': {
    source: `${MANUAL}#thinking-block-binding`,
    broken: ({ body, issued }) =>
      body.thinking?.block_binding?.prefix_mismatch_behavior !== 'drop_block' &&
      first(
        thinkingIn(body, issued),
        ({ problem, path, why }) =>
          problem === 'unbound' &&
          `${path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation. ${why}`,
      ),
  },
  'block binding needs its beta header': {
    source: 'https://github.com/anomalyco/opencode/issues/48637',
    broken: ({ body, headers }) =>
      body.thinking?.block_binding &&
      !headers['anthropic-beta']?.includes(BINDING_BETA) &&
      `thinking.block_binding: requires ${BINDING_BETA} in the anthropic-beta header`,
  },
  'the newest models think adaptively': {
    source: `${MANUAL}#adaptive-only-models`,
    broken: ({ body: { model, thinking } }) =>
      ALWAYS_THINKS.test(model) &&
      ['enabled', 'disabled'].includes(thinking?.type) &&
      `"thinking.type.${thinking.type}" is not supported for this model.`,
  },
  'the newest models cannot be forced to call a tool': {
    source: `${MANUAL}#structured-outputs-and-tool-input-streaming`,
    broken: ({ body: { model, tool_choice } }) =>
      ALWAYS_THINKS.test(model) &&
      ['any', 'tool'].includes(tool_choice?.type) &&
      'tool_choice: type "tool" and "any" are not supported for this model.',
  },
  'the newest models take no sampling settings': {
    source: 'https://github.com/vercel/ai/tree/main/packages/anthropic (getModelCapabilities)',
    broken: ({ body }) =>
      ALWAYS_THINKS.test(body.model) &&
      first(
        ['temperature', 'top_p', 'top_k'],
        (key) => key in body && `\`${key}\` is not supported for this model.`,
      ),
  },
  'a message has content, and no text is blank': {
    source: 'https://github.com/Zipstack/unstract/pull/2199',
    broken: ({ body }) =>
      (body.messages.some(({ content }) => content.length === 0) ||
        [...(body.system ?? []), ...blocksIn(body).map(({ block }) => block)].some(
          ({ type, text }) => type === 'text' && text.trim() === '',
        )) &&
      'messages: text content blocks must be non-empty',
  },
  "a call's result opens the next message": {
    source: 'https://github.com/anthropics/claude-code/issues/8612',
    broken({ messages }) {
      const id = unansweredCall(messages)?.id;
      return (
        id &&
        `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`
      );
    },
  },
  'a result answers a call of the message before': {
    source: 'https://github.com/anthropics/claude-code/issues/18947',
    broken({ messages }) {
      const id = strayResult(messages)?.callId;
      return id && `unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}.`;
    },
  },
  "the last message is the user's": {
    source: 'https://github.com/agenticloops-ai/agentic-ai-engineering/issues/43',
    broken: ({ body }) =>
      body.messages.at(-1)?.role !== 'user' &&
      'This model does not support assistant message prefill. The conversation must end with a user message.',
  },
  'no two calls share an id': {
    source: 'https://github.com/anomalyco/opencode/issues/1279',
    broken: ({ messages }) =>
      repeated(callsIn(messages).map(({ id }) => id)) && '`tool_use` ids must be unique',
  },
  "a call's id is letters, digits, _ and -": {
    source: 'https://github.com/maximhq/bifrost/issues/5097',
    broken: inAnyBlock(
      'tool_use',
      ({ id }, path) =>
        !/^[\w-]+$/.test(id) &&
        `${path}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`,
    ),
  },
  "a call's input is an object": {
    source: 'https://github.com/anthropics/anthropic-sdk-typescript/issues/648',
    broken: inAnyBlock(
      'tool_use',
      ({ input }, path) =>
        !isObject(input) && `${path}.tool_use.input: Input should be a valid dictionary`,
    ),
  },
  'at most four blocks are marked for the cache': {
    source: 'https://github.com/continuedev/continue/pull/6937',
    broken({ body, tools }) {
      const blocks = [
        ...(body.system ?? []),
        ...tools,
        ...blocksIn(body).map(({ block }) => block),
      ];
      const { length } = blocks.filter((block) => block.cache_control);
      return (
        length > 4 && `A maximum of 4 blocks with cache_control may be provided. Found ${length}.`
      );
    },
  },
  "a tool's name is letters, digits, _ and -": {
    source: 'https://github.com/home-assistant/core/issues/147760',
    broken: inAnyTool(
      ({ name }, path) =>
        !/^[\w-]{1,128}$/.test(name) &&
        `${path}.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'`,
    ),
  },
  'no two tools share a name': {
    source: 'https://github.com/eclipse-theia/theia/issues/16122',
    broken: ({ tools }) =>
      repeated(tools.map(({ name }) => name)) && 'tools: Tool names must be unique.',
  },
  "a tool's schema is an object, and no union": {
    source: 'https://github.com/dearlordylord/huly-mcp/issues/66',
    broken: inAnyTool(({ input_schema: { type, anyOf, oneOf, allOf } }, path) => {
      if (anyOf || oneOf || allOf)
        return `${path}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`;
      return type !== 'object' && `${path}.input_schema.type: Field required`;
    }),
  },
  "an argument's name is letters, digits, _, . and -": {
    source: 'https://github.com/diegosouzapw/OmniRoute/issues/13552',
    broken: inAnyTool(
      ({ input_schema: { properties = {} } }, path) =>
        Object.keys(properties).some((key) => !/^[\w.-]{1,64}$/.test(key)) &&
        `${path}.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`,
    ),
  },
};
