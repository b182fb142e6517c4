/**
 * For each service: an exchange written by hand that keeps its rules, and for each rule a change to
 * the second request that breaks it. `opening` is the first request, and `after` gives the messages
 * that follow its reply, which is one call of `look`.
 */

const schema = () => ({ type: 'object', properties: { at: { type: 'string' } } });
const set = (fields) => (body) => Object.assign(body, fields);
const HELLO = { role: 'user', content: 'Hello' };

const text = (words, fields) => ({ type: 'text', text: words, ...fields });
const toolUse = (body) => body.messages[1].content[1];
const anthropicTool = (fields) => (body) =>
  body.tools.push({ name: 'b', input_schema: schema(), ...fields });

/** A change to the tools also unbinds any thinking, so these send none. */
const unthinking = (change) => (body) => {
  body.messages[1].content.shift();
  change(body);
};

const anthropic = {
  path: '/messages',
  history: 'messages',
  opening: {
    model: 'claude-sonnet-5-5',
    system: [text('Be brief.')],
    tools: [{ name: 'look', input_schema: schema() }],
    messages: [{ role: 'user', content: [text('Hello')] }],
  },
  after: ({ content }) => [
    { role: 'assistant', content },
    {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: content[1].id, content: 'Seen' }],
    },
  ],
  breaches: {
    'a thinking block comes back as it was signed': (body) => {
      body.messages[1].content[0].thinking += ' And more.';
    },
    'nothing before a thinking block changes, unless it may be dropped': set({
      system: [text('Be long.')],
    }),
    'block binding needs its beta header': set({
      thinking: { block_binding: { prefix_mismatch_behavior: 'drop_block' } },
    }),
    'the newest models think adaptively': set({ thinking: { type: 'enabled' } }),
    'the newest models cannot be forced to call a tool': set({ tool_choice: { type: 'any' } }),
    'the newest models take no sampling settings': set({ temperature: 0 }),
    'a message has content, and no text is blank': (body) =>
      body.messages[2].content.push(text(' ')),
    "a call's result opens the next message": (body) =>
      body.messages[2].content.unshift(text('First')),
    'a result answers a call of the message before': (body) =>
      body.messages[2].content.push({ type: 'tool_result', tool_use_id: 'other', content: 'Seen' }),
    "the last message is the user's": (body) =>
      body.messages.push({ role: 'assistant', content: [text('So')] }),
    'no two calls share an id': (body) => body.messages[1].content.push(toolUse(body)),
    "a call's id is letters, digits, _ and -": (body) => {
      toolUse(body).id = 'functions.look:0';
      body.messages[2].content[0].tool_use_id = 'functions.look:0';
    },
    "a call's input is an object": (body) => Object.assign(toolUse(body), { input: '{' }),
    'at most four blocks are marked for the cache': (body) =>
      body.messages[2].content.push(...Array(5).fill(text('More', { cache_control: {} }))),
    "a tool's name is letters, digits, _ and -": unthinking(anthropicTool({ name: 'files.read' })),
    'no two tools share a name': unthinking(anthropicTool({ name: 'look' })),
    "a tool's schema is an object, and no union": unthinking(
      anthropicTool({ input_schema: { type: 'object', anyOf: [schema()] } }),
    ),
    "an argument's name is letters, digits, _, . and -": unthinking(
      anthropicTool({ input_schema: { type: 'object', properties: { $filter: {} } } }),
    ),
  },
};

/** `toolOf` finds the declaration of `look` in a body. */
const argumentOf = (toolOf) => (at) => (body) => {
  toolOf(body).parameters.properties.at = at;
};

const openaiBreaches = (toolOf, setCallId) => ({
  'there are at most 128 tools': (body) => body.tools.push(...Array(128).fill(body.tools[0])),
  "a tool's name is letters, digits, _ and -, in the history too": (body) =>
    Object.assign(toolOf(body), { name: 'files.read' }),
  "a tool's schema is an object, and no union": (body) =>
    Object.assign(toolOf(body).parameters, { anyOf: [schema()] }),
  "an array's schema has items": argumentOf(toolOf)({ type: 'array' }),
  'a strict tool has no optional argument': (body) => Object.assign(toolOf(body), { strict: true }),
  "a call's id has at most 64 characters": setCallId('x'.repeat(65)),
  'GPT-6 takes no sampling settings': set({
    model: 'gpt-6-sol',
    reasoning_effort: 'none',
    temperature: 0,
  }),
});

const chatTool = (body) => body.tools[0].function;
const chatCall = (body) => body.messages[1].tool_calls[0];
const chatCallId = (id) => (body) => {
  chatCall(body).id = id;
  body.messages[2].tool_call_id = id;
};
const append =
  (...messages) =>
  (body) =>
    body.messages.push(...messages);

const chatExchange = {
  path: '/chat/completions',
  history: 'messages',
  opening: {
    model: 'gpt-5.5',
    tools: [{ type: 'function', function: { name: 'look', parameters: schema() } }],
    messages: [HELLO],
  },
  after: ({ choices: [{ message }] }) => [
    message,
    { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Seen' },
  ],
};

const chat = {
  ...chatExchange,
  breaches: {
    ...openaiBreaches(chatTool, chatCallId),
    'the newest models do not both reason and call tools here': set({ model: 'gpt-5.6-sol' }),
    'a list of tools is not empty': set({ tools: [] }),
    "a call's result comes straight after it": (body) => body.messages.splice(2, 1, HELLO),
    'a result answers a call of the message before': (body) => body.messages.splice(1, 1),
  },
};

const chatArgument = argumentOf(chatTool);

const compatible = {
  ...chatExchange,
  breaches: {
    'each role may follow the one before, and no user follows a tool': append(HELLO),
    'each call has one result': (body) => body.messages.splice(2, 1, HELLO),
    "the last message is a user's or a tool's": append({ role: 'assistant', content: 'So' }),
    "an assistant's message has text or calls": append({ role: 'assistant', content: '' }, HELLO),
    "a call's id is nine letters and digits": chatCallId('call_0123456789'),
    "a tool's name is letters, digits, _ and -, in the history too": (body) =>
      Object.assign(chatCall(body).function, { name: 'files.read' }),
    "OpenAI's newer fields are not sent": set({ max_completion_tokens: 10 }),
    'apart from calls and results, user and assistant alternate': (body) =>
      body.messages.unshift(HELLO),
    "a call's arguments are a JSON object": (body) =>
      Object.assign(chatCall(body).function, { arguments: '{' }),
    'no length or count in a schema reaches 2,000': chatArgument({
      type: 'array',
      items: { type: 'string', maxLength: 2_000 },
    }),
    'a pattern is anchored at both ends': chatArgument({ type: 'string', pattern: '^a' }),
    'a pattern has no shorthand class': chatArgument({ type: 'string', pattern: '^\\d+$' }),
    'a pattern has no escaped slash': chatArgument({ type: 'string', pattern: '^a\\/b$' }),
  },
};

const responses = {
  path: '/responses',
  history: 'input',
  opening: {
    model: 'gpt-5.5',
    store: false,
    include: ['reasoning.encrypted_content'],
    tools: [{ type: 'function', name: 'look', parameters: schema() }],
    input: [HELLO],
  },
  after: ({ output }) => [
    ...output,
    { type: 'function_call_output', call_id: output[1].call_id, output: 'Seen' },
  ],
  breaches: {
    ...openaiBreaches(
      (body) => body.tools[0],
      (id) => (body) => {
        for (const item of body.input.slice(2)) item.call_id = id;
      },
    ),
    'an item that was not stored is sent whole': (body) =>
      body.input.splice(1, 1, { type: 'item_reference', id: body.input[1].id }),
    'encrypted reasoning comes back as it was given': (body) =>
      Object.assign(body.input[1], { encrypted_content: 'other' }),
    'a call has a result': (body) => body.input.pop(),
    'a result has a call': (body) => body.input.splice(2, 1),
  },
};

const declaration = (body) => body.tools[0].functionDeclarations[0];
const googleArgument = argumentOf(declaration);
const signature = (thoughtSignature) => (body) =>
  Object.assign(body.contents[1].parts[0], { thoughtSignature });
const turn = (role, words) => (body) => body.contents.push({ role, parts: [{ text: words }] });

const google = {
  path: '/models/gemini-3-pro-preview:generateContent',
  history: 'contents',
  opening: {
    tools: [{ functionDeclarations: [{ name: 'look', parameters: schema() }] }],
    contents: [{ role: 'user', parts: [{ text: 'Hello' }] }],
  },
  after: ({ candidates: [{ content }] }) => [
    content,
    {
      role: 'user',
      parts: [{ functionResponse: { name: 'look', response: { content: 'Seen' } } }],
    },
  ],
  breaches: {
    'the first call of each step in this turn has its signature': signature(undefined),
    'a signature comes back as it was given': signature('other'),
    "a call follows a user's turn or a result": (body) => body.contents.shift(),
    'a result follows a call': (body) => body.contents.splice(1, 1),
    'the next turn has one result for each call': (body) =>
      body.contents[1].parts.push({ functionCall: { name: 'look', args: {} } }),
    "the last turn is the user's": turn('model', 'So'),
    'no turn or part is empty': turn('user', ''),
    "a tool's name starts with a letter or _": (body) =>
      Object.assign(declaration(body), { name: '2fa' }),
    "a schema has only the fields of Google's subset": googleArgument({
      type: 'string',
      const: 'a',
    }),
    'a schema has a type, or is a union': googleArgument({}),
    "an array's schema has one schema for its items": googleArgument({ type: 'array' }),
    'a required property is defined': googleArgument({ type: 'object', required: ['id'] }),
    "an enum's values are strings": googleArgument({ type: 'integer', enum: [1] }),
  },
};

export const EXCHANGES = {
  anthropic,
  'openai-chat': chat,
  'openai-responses': responses,
  google,
  compatible,
};
