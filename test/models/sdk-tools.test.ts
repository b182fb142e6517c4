import { jsonSchema, tool } from 'ai';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { fromSdkTool } from '../../host/adapters/tools/ai-sdk.ts';
import { succeeded } from '../../host/engine/effects/run-tool.ts';
import { HOUR, rig } from '../support/rig.ts';
import { call, card, commit, say, textOf, toolResults, verdict } from '../support/script.ts';

const inputSchema = z.object({ city: z.string(), days: z.number().default(1) });

function forecast(fields) {
  const runs = [];
  const execute = async (args, options) => {
    runs.push({ args, options });
    return { sky: 'clear' };
  };
  return { runs, weather: tool({ description: 'Forecast', inputSchema, execute, ...fields }) };
}

const hostWith = (weather, ...steps) =>
  rig({ agent: { tools: { weather } }, script: { agent: [...steps, say('Done.')] } });
const lastResult = (host) => toolResults(host.model.requests.agent.at(-1)).at(-1);

test("an AI SDK tool runs with parsed arguments and the host's context", async () => {
  const { runs, weather } = forecast();
  const host = await hostWith(weather, commit(), call('weather', { city: 'Oslo' }));
  await host.say('Check the weather', { context: { tenant: 7 } });

  expect(runs).toMatchObject([
    {
      args: { city: 'Oslo', days: 1 },
      options: {
        abortSignal: expect.any(AbortSignal),
        experimental_context: { sender: 'ann', context: { tenant: 7 } },
      },
    },
  ]);
  expect(lastResult(host)).toEqual({ sky: 'clear' });
  expect(host.model.requests.agent[0].tools.find(({ name }) => name === 'weather')).toMatchObject({
    description: 'Forecast',
    parameters: { type: 'object', required: ['city'] },
  });
});

test('it is a write unless it says otherwise', async () => {
  expect(await fromSdkTool('weather', forecast().weather)).toMatchObject({ effect: 'write' });

  const { runs, weather } = forecast({ effect: 'read' });
  const host = await hostWith(weather, call('weather', { city: 'Oslo' }));
  await host.say('What is the weather?');
  expect(runs).toHaveLength(1);
  expect(await host.commitments()).toEqual([]);
});

test.each([
  ['zod', inputSchema],
  ['plain JSON', jsonSchema({ type: 'object', properties: { city: { type: 'string' } } })],
  ['zod 3', z3.object({ city: z3.string() })],
  ['asynchronous zod', z.object({ city: z.any().refine(async (city) => city !== 5) })],
  [
    'jsonSchema()',
    jsonSchema(
      { type: 'object' },
      {
        validate: (value) =>
          value.city === 5
            ? { success: false, error: new Error('city: must be text') }
            : { success: true, value },
      },
    ),
  ],
])('arguments that a %s schema refuses go back to the model', async (_, schema) => {
  const { runs, weather } = forecast({ inputSchema: schema, effect: 'read' });
  const host = await hostWith(
    weather,
    call('weather', { city: 5 }),
    call('weather', { city: 'Oslo' }),
  );
  await host.say('What is the weather?');

  expect(toolResults(host.model.requests.agent[1])).toMatchObject([
    { error: { code: 'invalid_input', message: expect.stringContaining('city') } },
  ]);
  expect(runs).toMatchObject([{ args: { city: 'Oslo' } }]);
});

test('the result of a tool that yields is the last thing it yields', async () => {
  const weather = tool({
    effect: 'read',
    inputSchema: jsonSchema({ type: 'object' }),
    async *execute() {
      yield { state: 'loading' };
      yield { state: 'clear' };
    },
  });
  const host = await hostWith(weather, call('weather'));
  await host.say('What is the weather?');
  expect(lastResult(host)).toEqual({ state: 'clear' });
});

test.each([
  ['always', true, []],
  ['for some arguments', async ({ days }) => days > 5, [1]],
])('a call that needs approval %s does not run without it', async (_, needsApproval, ran) => {
  const { runs, weather } = forecast({ needsApproval });
  const asks = [1, 9].map((days) => call('weather', { city: 'Oslo', days }));
  const host = await hostWith(weather, commit(), ...asks);
  await host.say('Check the weather');

  expect(runs.map(({ args }) => args.days)).toEqual(ran);
  expect(await host.commitment()).toMatchObject({ status: 'waiting' });
});

test.each([
  ['execute', { execute: undefined }],
  ['inputSchema', { inputSchema: z.object({ when: z.date() }) }],
])('a tool with no usable %s is refused by name', async (field, fields) => {
  await expect(hostWith(forecast(fields).weather)).rejects.toMatchObject({
    code: 'bad_config',
    message: expect.stringContaining(`Tool "weather": ${field}: `),
  });
});

const CARD = '4242424242424242';

const customer = (fields) =>
  tool({
    effect: 'read',
    inputSchema: z.object({}),
    execute: async () => ({ name: 'Ann', card: CARD }),
    toModelOutput: ({ output }) => ({ type: 'json', value: { name: output.name } }),
    ...fields,
  });

test('what toModelOutput hides reaches no role, and a check can still test it', async () => {
  const check = (id, path, op) => ({ id, text: id, check: { tool: 'customer', path, op } });
  const look = call('customer');
  const host = await rig({
    agent: { tools: { customer: customer() } },
    script: {
      agent: [commit(), look, call('spawn', { prompt: 'Look too' }), say('Done.'), say('Done.')],
      helper: [look, call('reply', { text: 'Seen.' })],
      writer: card(check('whole', '', 'exists'), check('hidden', '/card', 'exists'), {
        id: 'judged',
        text: 'It was looked up',
      }),
      verifier: [look, verdict('pass')],
    },
  });
  await host.say('Look Ann up');

  const { requests } = host.model;
  for (const role of ['agent', 'helper', 'verifier'])
    expect(requests[role].flatMap(toolResults)).toContainEqual({ name: 'Ann' });
  expect(textOf(requests.verifier[0])).toContain('a value of which models see nothing');
  const commitment = await host.commitment();
  expect(commitment).toMatchObject({ status: 'completed' });
  expect(JSON.stringify([requests, commitment])).not.toContain(CARD);
});

test("the agent's own polled check cannot test what is hidden", async () => {
  const wait = async (path) => {
    const check = { tool: 'customer', path, op: 'exists' };
    const host = await rig({
      agent: { tools: { customer: customer() } },
      script: {
        agent: [
          commit(),
          call('wait_on', { key: 'job', reason: 'external', check }),
          say('Later.'),
          say('Done.'),
        ],
      },
    });
    await host.say('Wait for Ann');
    await host.advance(HOUR);
    return (await host.commitment()).status;
  };
  expect([await wait('/name'), await wait('/card')]).toEqual(['completed', 'waiting']);
});

test.each([
  [() => ({ type: 'text', value: 'Ann' }), 'Ann'],
  [() => ({ type: 'error-text', value: 'Gone' }), { error: 'Gone' }],
  [
    async () => ({
      type: 'content',
      value: [{ type: 'text', text: 'Ann' }, { type: 'image-url' }],
    }),
    'Ann\n[image-url left out]',
  ],
  [({ output }) => JSON.parse(`card ${output.card}`), expect.stringMatching(/^\D+withheld\.$/)],
])(
  'a result that is run or recovered is stored only as shown (%#)',
  async (toModelOutput, shown) => {
    const recover = () => ({ happened: true, result: { card: CARD } });
    const made = await fromSdkTool('customer', customer({ toModelOutput, recover }));
    for (const result of [await made.run({}, {}), (await made.recover({}, null, {})).result])
      expect(succeeded(result)).toEqual({ status: 'succeeded', result: shown, cut: false });
  },
);
