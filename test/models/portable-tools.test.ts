import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { portableSchema } from '../../host/adapters/models/portable-schema.ts';
import { withPortableTools } from '../../host/adapters/models/portable-tools.ts';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import { defineTool } from '../../host/adapters/tools/port.ts';
import { rig } from '../support/rig.ts';
import { call, commit, say, scripted } from '../support/script.ts';
import { caller, requestWith } from './support.ts';

const text = { type: 'string' };
const object = (properties, required) => ({ type: 'object', properties, required });
const accepts = (schema, value) => new AjvJsonSchemaValidator().getValidator(schema)(value).valid;

const description = z.string().optional();
const node = z.lazy(() =>
  z.union([
    z.strictObject({ description, type: z.enum(['number', 'integer', 'boolean', 'null']) }),
    z.strictObject({
      description,
      type: z.literal('string'),
      enum: z.array(z.string().min(1)).min(1).optional(),
    }),
    z.strictObject({ description, type: z.literal('array'), items: node }),
    z.strictObject({ description, anyOf: z.array(node).min(2) }),
    objectNode,
  ]),
);
const objectNode = z
  .strictObject({
    description,
    type: z.literal('object'),
    properties: z.record(z.string(), node).optional(),
    required: z.array(z.string()).optional(),
    additionalProperties: z.union([z.literal(true), node]).optional(),
  })
  .refine(({ properties = {}, required = [] }) => required.every((name) => name in properties));

const tree = object({ name: text, children: { type: 'array', items: { $ref: '#/$defs/a%20b' } } });

const ODD = [
  ['no schema', undefined, {}],
  ['a bare one', {}, {}],
  ['a root anyOf', { anyOf: [object({ a: text }, ['a']), object({ b: text }, ['b'])] }, { b: 'x' }],
  [
    'a root oneOf beside fields',
    { ...object({ a: text, b: text }), oneOf: [{ required: ['a'] }, { required: ['b'] }] },
    { a: 'x' },
  ],
  [
    'a root allOf',
    { allOf: [object({ a: text }, ['a']), object({ b: text }, ['b'])] },
    { a: 'x', b: 'y' },
  ],
  [
    'a recursive root $ref',
    { $ref: '#/$defs/a%20b', $defs: { 'a b': tree } },
    { children: [{ children: [{ name: 'x' }] }] },
  ],
  ['a $ref to nowhere', object({ a: { $ref: 'other.json' } }), { a: [1] }],
  ['a list without items', object({ a: { type: 'array' } }), { a: [1, 'x', { b: [] }] }],
  ['a tuple', object({ a: { type: 'array', items: [text, { type: 'number' }] } }), { a: ['x', 1] }],
  ['a mixed enum', object({ a: { enum: ['', 1, true, null] } }), { a: 1 }],
  ['several types', object({ a: { type: ['string', 'array', 'null'], items: text } }), { a: null }],
  ['an unknown type', object({ a: { type: 'int', required: true }, b: true }, ['c']), { c: 1 }],
];

test.each(ODD)('%s becomes portable, and still takes its arguments', async (_, schema, args) => {
  const portable = portableSchema(schema);
  objectNode.parse(portable);
  expect(accepts(portable, args)).toBe(true);
  expect(Object.keys(portable.properties)).toEqual(expect.arrayContaining(Object.keys(args)));

  // Google's package converts schemas itself, and throws on those that it cannot.
  const parts = [{ text: 'Hi' }];
  const fetch = async () =>
    Response.json({ candidates: [{ content: { parts }, finishReason: 'STOP' }] });
  const model = createGoogleGenerativeAI({ apiKey: 'none', fetch })('gemini');
  const { ask } = caller(modelFunction('model', model));
  const tools = [{ name: 'odd', description: '', parameters: schema }];
  expect(await ask({ role: 'helper', tools })).toMatchObject({ text: 'Hi' });
});

test('whatever a schema holds, what is sent keeps to the portable keywords', () => {
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 3 }, fc.jsonValue({ maxDepth: 1 }), tie('schema'));
    const some = fc.array(inner, { maxLength: 2 });
    const name = fc.constantFrom('a', 'b', 'type');
    const type = fc.constantFrom('object', 'array', 'string', 'null', 'any');
    const fields = {
      type: fc.oneof(type, fc.array(type, { maxLength: 2 })),
      $ref: fc.constantFrom('#', '#/properties/a', '#/items', '#/%', 7),
      properties: fc.dictionary(name, inner),
      required: fc.array(name),
      enum: fc.array(fc.jsonValue({ maxDepth: 1 }), { maxLength: 2 }),
      items: fc.oneof(inner, some),
      additionalProperties: inner,
      anyOf: some,
      allOf: some,
      pattern: fc.string(),
    };
    return { schema: fc.record(fields, { requiredKeys: [] }) };
  });
  fc.assert(
    fc.property(schema, (given) => {
      const portable = portableSchema(given);
      fc.pre(portable !== undefined);
      objectNode.parse(portable);
    }),
    { seed: 12, numRuns: 200 },
  );
});

test('what is dropped is told in words', () => {
  const day = { ...text, description: 'The day.', pattern: '^\\d+\\/\\d+$', maxLength: 4_000 };
  const form = (kind, fields) =>
    object({ kind: { const: kind }, ...fields }, ['kind', ...Object.keys(fields)]);
  const schema = { oneOf: [form('on', { day }), form('in', { weeks: { enum: [1, 2] } })] };

  expect(portableSchema(schema)).toEqual({
    type: 'object',
    description: 'The arguments take one of these forms: {kind: "on", day} or {kind: "in", weeks}.',
    properties: {
      kind: { anyOf: ['on', 'in'].map((kind) => ({ ...text, enum: [kind] })) },
      day: { ...text, description: 'The day. (pattern: ^\\d+\\/\\d+$, maxLength: 4000)' },
      weeks: { type: 'integer', description: '(one of: [1,2])' },
    },
    required: ['kind'],
  });
});

const doubling = Object.fromEntries(
  Array.from({ length: 40 }, (_, level) => {
    const next = { $ref: `#/$defs/${level + 1}` };
    return [level, object({ left: next, right: next })];
  }),
);

test.each([
  ['a name that begins with a digit', '1password', object({})],
  ['an odd argument name', 'query', object({ $filter: text })],
  ['a schema too large to write out', 'deep', { $ref: '#/$defs/0', $defs: doubling }],
  ["the dispatcher's own name", 'call_listed_tool', object({})],
])('a tool with %s is listed, and costs no other', async (_, name, parameters) => {
  const odd = { name, description: 'Odd', parameters };
  const request = requestWith({ tools: [odd, ...requestWith().tools] });
  const reply = await withPortableTools(
    { provider: 'anthropic.messages' },
    request,
    async (sent) => {
      expect(sent.tools.map((tool) => tool.name)).toEqual(['look', 'call_listed_tool']);
      expect(sent.system).toContain(JSON.stringify(odd));
      return call('call_listed_tool', { name, arguments: '{"$filter": "x"}' });
    },
  );
  expect(reply.toolCalls).toEqual([{ name, args: { $filter: 'x' } }]);
});

test('of 140 tools none is out of reach, and each request extends the last', async () => {
  const tools = Array.from({ length: 140 }, (_, index) =>
    defineTool({
      name: `tool_${index}`,
      description: '',
      effect: 'read',
      input: z.object({ word: z.string().max(3) }),
      run: ({ word }) => ({ index, word }),
    }),
  );
  const last = (args) => call('call_listed_tool', { name: 'tool_139', arguments: args });
  const agent = [
    last('{"word'),
    last('{"word":"long"}'),
    commit(),
    last('{"word":"ok"}'),
    say('Done.'),
  ];
  const inner = scripted({ agent });
  const model = (request, options) =>
    withPortableTools({ provider: 'openai.chat' }, request, async (sent) => inner(sent, options));
  const host = await rig({ agent: { tools, model } });
  await host.say('Use the last tool');

  for (const request of Object.values(inner.requests).flat()) {
    expect(request.tools.length).toBeLessThanOrEqual(128);
    for (const { parameters } of request.tools) objectNode.parse(parameters);
  }
  const [first, final] = [inner.requests.agent[0], inner.requests.agent.at(-1)];
  expect(first.tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['commit', 'tool_0']));
  expect(final.tools).toEqual(first.tools);
  expect(final.system).toBe(first.system);
  expect(final.messages.filter(({ role }) => role === 'tool')).toMatchObject([
    { name: 'call_listed_tool', result: { error: { code: 'invalid_input' } } },
    { result: { error: { message: expect.stringContaining('word') } } },
    { name: 'commit' },
    { result: { index: 139, word: 'ok' } },
  ]);
  expect(final.messages.findLast(({ role }) => role === 'assistant')).toMatchObject(
    last('{"word":"ok"}'),
  );
  expect(await host.commitment()).toMatchObject({ status: 'completed' });
});
