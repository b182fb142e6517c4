import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { splitAnswer } from '../../actors/core/prompts/output.ts';
import { defineTool } from '../../src/index.ts';
import { spyTool } from '../host/fixtures.ts';
import { hasFeature, rig } from '../support/rig.ts';
import { call, commit, gate, say, textOf, verdict } from '../support/script.ts';

const output = z.object({ cents: z.int().positive() });
const giving = (value, text = 'Here it is.') =>
  say(`${text}\n\n\`\`\`json\n${JSON.stringify(value)}\n\`\`\``);
const spawn = call('spawn', { prompt: 'Look it up' });
const found = call('reply', { text: 'It is 42.' });

describe('the answer', () => {
  test('is what the agent says after its helper, even if somebody else has written since', async () => {
    const helper = gate(found);
    const agent = [spawn, say('Checking.'), say('Hello, Bob.'), say('It is 42.')];
    const t = await rig({ script: { agent, helper } });
    const asked = await t.say('How much?', { audience: ['bob'] });
    const other = await t.say('Hi', { from: 'bob' });
    expect(await other.outcome).toMatchObject({ status: 'answered', answer: 'Hello, Bob.' });

    helper.open();
    await t.settle();
    expect(await asked.reply).toBe('Checking.');
    expect(await asked.outcome).toEqual({
      status: 'answered',
      answer: 'It is 42.',
      commitments: [],
    });
  });

  test('is that of the attempt which passed, without the host’s words', async () => {
    const agent = [commit(), spawn, say('Checking.'), say('Refunded.')];
    const t = await rig({ script: { agent, helper: found } });
    const asked = await t.say('Refund it');
    expect(await asked.outcome).toMatchObject({ status: 'verified', answer: 'Refunded.' });
  });

  test("is not yet given while a helper's call awaits approval", async () => {
    const refund = spyTool('refund', 'write', { needsApproval: true });
    const agent = [spawn, say('Checking.'), say('It awaits approval.'), say('Refunded.')];
    const script = { agent, helper: [call('refund'), found] };
    const t = await rig({ script, agent: { tools: [refund], commitments: false } });
    const outcome = async () => (await t.say('Refund it', { id: 'q' })).outcome;
    expect(await outcome()).toMatchObject({ status: 'needs_person' });

    const { items } = await t.host.listReceipts({ agent: 'default', status: 'held' });
    await t.host.approveCall({ receipt: items[0].id, reason: 'fine' });
    expect(await outcome()).toMatchObject({ status: 'answered', answer: 'Refunded.' });
  });

  test('does not count as given when the turn after the helper fails', async () => {
    const t = await rig({ script: { agent: [spawn, say('Checking.'), say('')], helper: found } });
    expect(await (await t.say('How much?')).outcome).toMatchObject({ status: 'not_verified' });
  });
});

describe('output', () => {
  test.each([
    ['{"a":1}', '{"a":1}', { a: 1 }],
    ['42', '42', 42],
    ['Done.\r\n```JSON\r\n[1]\r\n```\r\n', 'Done.', [1]],
    ['Run:\n```sh\nls\n```\nOk.\n```\n"```"\n```', 'Run:\n```sh\nls\n```\nOk.', '```'],
    ['See [1]: {"a":[1]}', 'See [1]:', { a: [1] }],
    ['Both: [{"a":1},{"a":2}]', 'Both:', [{ a: 1 }, { a: 2 }]],
  ])('is read from %j', (answer, text, value) => {
    expect(splitAnswer(answer)).toEqual({ text, value });
  });

  test('sends the agent back until the value fits, and people see only the text', async () => {
    const even = output.refine(async ({ cents }) => cents % 2 === 0, 'must be even');
    const agent = [say('It is 42.'), giving({ cents: 41 }), giving({ cents: 42 }), say('Bye.')];
    const t = await rig({ script: { agent } });
    const asked = await t.say('How much?', { output: even.transform(({ cents }) => cents / 100) });

    expect(await asked.outcome).toMatchObject({ status: 'answered', output: 0.42 });
    expect((await t.messages()).map(({ text }) => text)).toEqual(['How much?', 'Here it is.']);
    const [first, , third] = t.model.requests.agent;
    expect(textOf(first)).toContain('"required":["cents"]');
    expect(textOf(third)).toContain('must be even');

    expect(await (await t.say('Thanks')).reply).toBe('Bye.');
    const { system, tools } = t.model.requests.agent.at(-1);
    expect(first).toMatchObject({ system, tools });
  });

  test('gives up after four answers that do not fit a JSON Schema', async () => {
    const t = await rig({ script: { agent: giving({ cents: 'many' }) } });
    const schema = { properties: { cents: { type: 'integer' } }, required: ['cents'] };
    const outcome = await (await t.say('How much?', { output: schema })).outcome;
    expect(outcome).toMatchObject({ status: 'not_verified', answer: '' });
    expect(outcome.reason).toContain('cents must be integer');
    expect(t.model.counts()).toEqual({ agent: 4 });
  });

  test('is enforced and found again after a crash', async () => {
    const agent = [gate(say('lost')), giving({ cents: -1 }), giving({ cents: 7 })];
    const t = await rig({ script: { agent } });
    await t.say('How much?', { id: 'q', output });
    await t.crash();
    const again = await t.say('How much?', { id: 'q', output });
    expect(await again.outcome).toMatchObject({ status: 'answered', output: { cents: 7 } });

    const stricter = output.refine(({ cents }) => cents > 10);
    const refused = await t.say('How much?', { id: 'q', output: stricter });
    expect(await refused.outcome).toMatchObject({ status: 'not_verified' });
  });

  test('is owed after a helper, and each question gets its own', async () => {
    const helper = gate(found);
    const other = gate(giving(true));
    const agent = [spawn, say('Checking.'), other, say('It is 42.'), giving({ cents: 42 })];
    const t = await rig({ script: { agent, helper } });
    const first = await t.say('How much?', { output });
    const second = await t.say('Are you there?', { output: z.boolean() });
    for (const held of [helper, other]) {
      held.open();
      await t.settle();
    }
    expect((await first.outcome).output).toEqual({ cents: 42 });
    expect((await second.outcome).output).toBe(true);
  });

  test('of work comes from the attempt that passed, after a question and an approval', async () => {
    const refund = defineTool({
      name: 'refund',
      description: 'Refund',
      input: z.object({}),
      effect: 'write',
      needsApproval: true,
      run: () => ({ ok: true }),
    });
    const agent = [
      commit(),
      call('wait_on', { key: 'job', reason: 'human_input', question: 'Which order?' }),
      say('Which order?'),
      call('refund'),
      say('It awaits approval.'),
      say('Refunded.'),
      giving({ cents: 1 }),
      giving({ cents: 4200 }, 'Refunded $42.'),
    ];
    const verifier = [verdict('fail'), verdict('pass')];
    const t = await rig({ script: { agent, verifier }, agent: { tools: [refund] } });
    const asked = await t.say('Refund it', { id: 'q', output });
    expect(await asked.outcome).toMatchObject({ status: 'needs_person', answer: 'Which order?' });

    await t.say('Order 7');
    const [{ id: receipt }] = (await t.host.listReceipts({ agent: 'default', status: 'held' }))
      .items;
    await t.host.approveCall({ receipt, by: 'operator', reason: 'fine' });
    await t.advance(5_000);
    expect(await (await t.say('Refund it', { id: 'q', output })).outcome).toMatchObject({
      status: 'verified',
      answer: 'Refunded $42.',
      output: { cents: 4200 },
    });
    expect(textOf(t.model.requests.verifier[1])).toContain('{"cents":4200}');
  });

  test.runIf(hasFeature('runners'))('is asked of a runner too', async () => {
    const prompts = [];
    const runner = ({ prompt }) => (prompts.push(prompt) < 2 ? say('42') : giving({ cents: 42 }));
    const t = await rig({ agent: { runner } });
    expect((await (await t.say('How much?', { output })).outcome).output).toEqual({ cents: 42 });
    expect(prompts[1]).toContain('does not fit');
  });

  test('is refused if it is no schema, or comes too late', async () => {
    const t = await rig();
    for (const bad of ['number', { type: 'nmber' }, { parse() {} }])
      await expect(t.say('Hi', { output: bad })).rejects.toThrow(/^output: must be a zod 4/);
    await t.say('Hi', { id: 'q' });
    await expect(t.say('Hi', { id: 'q', output })).rejects.toThrow('first asked without');
  });
});

describe('a check function', () => {
  const card = (name) => ({
    criteria: [{ id: 'sum', text: 'It adds up', check: { function: name, args: { cents: 42 } } }],
  });

  test('decides its criterion, and its evidence sends the agent back', async () => {
    const seen = [];
    const addsUp = ({ cents }, { output: given, answer, context }) => {
      seen.push([answer, context]);
      return { pass: given.cents === cents, evidence: `got ${given.cents}` };
    };
    const script = { agent: [giving({ cents: 41 }), giving({ cents: 42 })] };
    const t = await rig({ script, agent: { checkFunctions: { addsUp } } });
    const asked = await t.say('Add it up', { card: card('addsUp'), output, context: { shop: 1 } });
    await t.advance(5_000);

    expect(await asked.outcome).toMatchObject({ status: 'verified', output: { cents: 42 } });
    expect(textOf(t.model.requests.agent[1])).toContain('got 41');
    expect(seen[0]).toEqual(['Here it is.', { shop: 1 }]);
    expect(t.model.counts()).toEqual({ agent: 2 });
    await expect(t.say('Again', { card: card('nope') })).rejects.toThrow('There are: addsUp.');
  });

  test.each([
    ['throws', () => Promise.reject(new Error('down'))],
    ['returns something else', () => 'yes'],
  ])('passes nothing when it %s', async (_, check) => {
    const t = await rig({ agent: { checkFunctions: { check } } });
    const asked = await t.say('Do it', { card: card('check') });
    await t.advance(60_000);
    expect((await asked.outcome).status).toBe('needs_person');

    await t.crash({ agent: {} });
    expect(JSON.stringify(await t.host.health())).toContain('the check function');
  });
});

test('a signal ends the waiting, and not the work', async () => {
  const slow = gate(say('Late.'));
  const t = await rig({ script: { agent: slow } });
  const controller = new AbortController();
  const asked = await t.say('Hi', { id: 'q', signal: controller.signal });
  controller.abort(new Error('enough'));
  await expect(asked.outcome).rejects.toThrow('enough');
  await expect(asked.reply).rejects.toThrow('enough');
  for await (const event of asked.stream) expect(event.type).not.toBe('turn.ended');

  slow.open();
  expect((await (await t.say('Hi', { id: 'q' })).outcome).answer).toBe('Late.');
  await expect(t.say('Never', { signal: controller.signal })).rejects.toThrow('enough');
  expect(await t.messages()).toHaveLength(2);
});

test('history seeds a new conversation once, for the agent, its people and the verifier', async () => {
  const history = [
    { role: 'assistant', text: 'How can I help?' },
    { role: 'user', text: '/clear order 7' },
    { role: 'agent', text: 'Shall I refund it?' },
  ];
  const t = await rig({ script: { agent: [commit(), say('Done.')] } });
  await t.say('Yes', { history });
  await t.say('Thanks', { history });

  const said = t.model.requests.agent[0].messages.filter(({ volatile }) => !volatile);
  expect(said.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant', 'user']);
  expect(textOf(t.model.requests.verifier[0])).toMatch(/order 7.*Shall I refund it\?/s);
  expect((await t.messages()).filter(({ text }) => text.includes('order 7'))).toHaveLength(1);
});
