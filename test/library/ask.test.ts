import { describe, expect, test } from 'vitest';
import { createHost } from '../../src/index.ts';
import { spyTool, tempFolder, waitOn } from '../host/fixtures.ts';
import { MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, commit, gate, say, scripted, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const question = { id: 'q', conversation: 'main', from: 'ann', text: 'Do it' };

const streaming =
  (...pieces) =>
  (_, { onText }) => {
    for (const piece of pieces) onText(piece);
    return say(pieces.join(''));
  };

async function read(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

const textsIn = (events) => events.filter(({ type }) => type === 'text').map(({ text }) => text);

describe('the stream', () => {
  test('has tool events, provisional text and the verdict, in order, and ends with the outcome', async () => {
    const host = await rig({
      agent: { tools: [spyTool('look', 'read')] },
      script: { agent: [commit(), call('look', { page: 1 }), streaming('Do', 'ne.')] },
    });
    const events = await read((await host.say('Do it')).stream);

    expect(
      events.filter(({ type, name }) => name === 'look' || ['text', 'verdict'].includes(type)),
    ).toMatchObject([
      { type: 'tool.called', args: { page: 1 } },
      { type: 'tool.returned', isError: false },
      { type: 'text', text: 'Do' },
      { type: 'text', text: 'ne.' },
      { type: 'verdict', outcome: 'pass' },
    ]);
  });

  test('gives text while the model is still speaking', async () => {
    const speaking = (_, { onText }) => {
      onText('Well');
      return hang();
    };
    const host = await rig({ script: { agent: speaking } });
    const { stream } = await host.say('Hello');

    for await (const event of stream) if (event.text === 'Well') break;
    expect(await host.messages()).toHaveLength(1);
  });

  test("has nothing of another person's turn", async () => {
    const host = await rig({ script: { agent: [streaming('For ann.'), streaming('For bo.')] } });
    const [ann, bo] = await Promise.all([
      host.say('Hi', { audience: ['bo'] }),
      host.say('Hi', { from: 'bo' }),
    ]);

    expect(textsIn(await read(ann.stream))).toEqual(['For ann.']);
    expect(textsIn(await read(bo.stream))).toEqual(['For bo.']);
  });

  test('of a finished question can still be read after the host has closed', async () => {
    const host = await createHost({ data: ':memory:', model: streaming('Hello.') });
    const { stream, outcome } = await host.agent('default').ask(question);
    await outcome;
    await host.close();

    expect(textsIn(await read(stream))).toEqual(['Hello.']);
  });
});

describe('the outcome', () => {
  test('comes after the reply, and only with the verdict', async () => {
    const pass = gate(verdict('pass'));
    const host = await rig({ script: { agent: [commit(), say('Done.')], verifier: pass } });
    const { reply, outcome } = await host.say('Do it');
    expect(await reply).toMatch(/^Done\..*Not verified yet/s);
    expect(await Promise.race([outcome, host.advance(MINUTE).then(() => 'later')])).toBe('later');

    pass.open();
    expect(await outcome).toMatchObject({
      status: 'verified',
      commitments: [{ key: 'commitment:job' }],
    });
  });

  test('says what a person must do, and the same id follows the work on from there', async () => {
    const host = await rig({
      script: {
        agent: [commit(), waitOn('human_input', { question: 'Which colour?' }), say('Done.')],
      },
    });
    expect(await (await host.say('Do it', question)).outcome).toMatchObject({
      status: 'needs_person',
      reason: expect.stringContaining('Which colour?'),
    });

    await host.say('Blue');
    expect(await (await host.say('Do it', question)).outcome).toMatchObject({ status: 'verified' });
  });

  test('sits out a wait that needs no person', async () => {
    const host = await rig({
      script: { agent: [commit(), waitOn('external', { until: '5s' }), say('Done.')] },
    });
    const { outcome } = await host.say('Do it');
    await host.advance(5 * SECOND);

    expect(await outcome).toMatchObject({ status: 'verified' });
  });

  test('is not verified, with the reason, if no card could be written', async () => {
    const host = await rig({ script: { agent: [commit(), say('Done.')], writer: say('No.') } });

    expect(await (await host.say('Do it')).outcome).toMatchObject({
      status: 'not_verified',
      reason: expect.stringContaining('no usable criteria'),
    });
  });

  test("of a question with a card is judged on that card, with no writer's call", async () => {
    const host = await rig();
    const card = { criteria: [{ id: 'mine', text: 'It is done' }] };

    expect(await (await host.say('Do it', { card })).outcome).toMatchObject({ status: 'verified' });
    expect((await host.commitment()).card).toMatchObject(card);
    expect(host.model.counts()).toEqual({ agent: 1, verifier: 1 });
  });
});

describe('the same id', () => {
  test('finds a question that was acknowledged just before a crash', async () => {
    const host = await rig({ script: { agent: [hang, say('Hello.')] } });
    await host.host.agent('default').ask(question);
    await host.crash();
    const again = await host.say('Other words', { id: 'q' });

    expect(again.duplicate).toBe(true);
    expect(await again.reply).toBe('Hello.');
    expect((await host.messages()).map(({ text }) => text)).toEqual(['Do it', 'Hello.']);
  });

  test('follows unfinished work into the next host, and then costs nothing', async () => {
    const data = tempFolder();
    const model = scripted({ agent: [commit(), say('Done.')], verifier: [hang, verdict('pass')] });
    const lifetime = async (use) => {
      const host = await createHost({ data, model });
      const asked = await host.agent('default').ask(question);
      await use(asked);
      await host.close();
      return asked;
    };

    const first = await lifetime(() => expect.poll(() => model.counts().verifier).toBe(1));
    await expect(first.outcome).rejects.toMatchObject({ code: 'host_closed' });
    for (let hosts = 0; hosts < 2; hosts++) {
      const later = await lifetime(({ outcome }) => outcome);
      expect(await later.reply).toBe(await first.reply);
      expect(await later.outcome).toMatchObject({ status: 'verified' });
    }
    expect(model.counts()).toEqual({ agent: 2, writer: 1, verifier: 2 });
  });
});

test.each([
  [{ id: undefined }, 'invalid_input', /^id: is missing\./],
  [{ form: 'bo' }, 'invalid_input', /^form: is not a field here\. Did you mean "from"/],
  [{ text: ' ' }, 'invalid_input', /^text: /],
  [{ text: 'x'.repeat(256 * 1_024 + 1) }, 'too_large', /^text: /],
  [{ card: { criteria: [] } }, 'invalid_input', /^card\.criteria: /],
  [{ context: { at: new Date() } }, 'invalid_input', /^context/],
  [{ from: 'bo' }, 'forbidden', /audience/],
])(
  'a bad question is refused by field, and nothing is stored (%#)',
  async (fields, code, message) => {
    const host = await rig();
    await host.say('Hello');

    await expect(host.say('Do it', fields)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    expect(await host.messages()).toHaveLength(2);
  },
);
