import pino from 'pino';
import { describe, expect, test } from 'vitest';
import { composition } from '../../actors/features/composition.ts';
import { defineAgent } from '../../src/index.ts';
import { waitOn } from '../host/fixtures.ts';
import { DAY, MINUTE, rig } from '../support/rig.ts';
import { call, calls, card, commit, say, textOf, toolResults, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';
import { desk, MACHINERY, refundJob, TITLE } from './support.ts';

const refund = (order) => call('issue_refund', { order_id: order });
const APPROVED_BY_ANN = { needsApproval: true, agent: { approval: { approvers: ['ann'] } } };

describe('every kind of notice, in the plain voice', () => {
  const work = { id: 'c_0123456789ab', key: 'commitment:k', title: 'Tea', requester: 'operator' };
  const jargon = 'the verifier says that commitment:k needs an operator';
  const held = { id: 'v_0123456789ab.1.2', tool: 'pour', args: { cups: 2 }, number: 2 };
  const findings = [{ id: 'a', status: 'fail', evidence: jargon, by: 'verifier' }];
  const item = { ...work, work, status: 'escalated', action: 'cancel', reason: jargon };
  const FACTS = {
    ...{ work, call: held, calls: [held], items: [item], open: [work], ended: [item] },
    ...{ cancelled: [work], findings, verdict: { attempt: 1, findings, objections: [] } },
    ...{ reason: jargon, summary: jargon, message: jargon, problem: jargon, change: jargon },
    ...{ by: 'operator', requester: 'operator', owner: 'operator', role: 'verifier', id: work.id },
    ...{ check: jargon, signal: jargon, deadline: 1e12, until: 1e12, answer: null, concern: null },
    ...{ question: 'Milk?', promise: 'Tea', title: 'Tea', text: 'Tea', number: 1 },
    ...{ criteria: [{ text: 'It is hot', attester: 'requester' }], isApproverHere: true },
  };
  // Nobody need act on these, or wonder why the work stands still.
  const SILENT = ['first_criteria_amended', 'broke_off', 'model_warning'];
  // The one is for operators, and the other is the line to send.
  const EXEMPT = ['digest', 'link_code'];

  test('names none of the machinery, and is silent only where that is harmless', () => {
    const said = Object.entries(composition.wordings)
      .filter(([kind]) => !EXEMPT.includes(kind))
      .map(([kind, { plain }]) => [kind, plain(FACTS, { timeZone: 'UTC' })]);

    expect(said.filter(([, text]) => text === null).map(([kind]) => kind)).toEqual(SILENT);
    const isBad = (text) => MACHINERY.test(text) || /undefined|\[object/.test(text);
    expect(said.filter(([, text]) => text !== null && isBad(text))).toEqual([]);
  });
});

test('a customer reads of the work in everyday words, and the model still gets its key', async () => {
  const script = { agent: [refundJob(), refund(7), say('Refunded $42.'), say('Bye.')] };
  const host = await desk({ script });
  await host.tell('Refund me');
  await host.tell('Thanks');

  expect(host.sent).toEqual([
    "Refunded $42.\n\n(I'm still checking this, and will confirm.)",
    `Done: ${TITLE}.`,
    'Bye.',
  ]);
  expect(textOf(host.model.requests.agent.at(-1))).toContain('Verified: commitment:refund-7');
});

test('only the plain voice adds to the prompt, and by at most 150 characters', async () => {
  const systemOf = async (agent) => {
    const host = await rig({ agent });
    await host.say('Hi');
    return host.model.requests.agent[0].system;
  };
  const added = (await systemOf({ voice: 'plain' })).length - (await systemOf({})).length;
  expect(added).toBeGreaterThan(0);
  expect(added).toBeLessThanOrEqual(150);
});

test("a time is told in the requester's zone", async () => {
  const agent = { deadlineDays: 1, people: { ann: { timeZone: 'Asia/Tokyo' } } };
  const question = waitOn('human_input', { question: 'Which card?' }, 'refund-7');
  const host = await desk({ agent, script: { agent: [refundJob(), question, say('One thing.')] } });
  const { at } = (await host.tell('Refund me')) && (await host.messages())[0];
  await host.advance(DAY);

  const hour = (new Date(at).getUTCHours() + 9) % 24;
  expect(host.sent.slice(0, 2)).toEqual([
    `One thing.\n\n(Not finished yet: ${TITLE}.)`,
    'Which card?',
  ]);
  expect(host.sent[2]).toMatch(
    new RegExp(`^Sorry, I didn't finish .* by \\w+day.* 0?${hour}:\\d\\d\\.`),
  );
});

test('scheduled work is named without what the model is told of it', async () => {
  const task = call('remind', { text: 'Summarise the news', when: 'in 1 hour', task: true });
  const host = await desk({ script: { agent: [task, say('Will do.'), say('All quiet.')] } });
  await host.tell('News in an hour, please');
  await host.advance(DAY);
  expect(host.sent).toEqual(['Will do.', 'Done: "Summarise the news".\n\nAll quiet.']);
});

describe('an approver', () => {
  const script = { agent: [refundJob(), refund(7), say('Anything else?'), say('Done.')] };

  test.each([
    ['Approve.', [{ order_id: 7 }]],
    [' "approved" ', [{ order_id: 7 }]],
    ['/approve', [{ order_id: 7 }]],
    ['deny', []],
  ])('is shown the exact call, and decides it with %j', async (word, refunded) => {
    const host = await desk({ ...APPROVED_BY_ANN, script });
    await host.tell('Refund me');
    expect(host.sent[0]).toBe(
      'I need approval for this: issue refund (order id: 7).\nReply "approve" or "deny".',
    );
    await host.crash();
    await host.tell(word, { addressed: word.startsWith('/') ? 'yes' : 'no' });

    expect(host.refunded()).toEqual(refunded);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect(host.sent.join('\n')).not.toMatch(MACHINERY);
  });

  test('approves with "yes" only where it can mean nothing else', async () => {
    const host = await desk({ ...APPROVED_BY_ANN, script });
    await host.tell('Refund me');
    await host.tell('yes');
    expect(host.refunded()).toEqual([]);

    await host.tell('yes', { replyTo: (await host.messages())[1].id });
    expect(host.refunded()).toEqual([{ order_id: 7 }]);
  });

  test('must say which of two calls is meant, and a repeated word falls on no other', async () => {
    const both = { agent: [refundJob(), calls(refund(7), refund(8)), say('Asked.')] };
    const host = await desk({ ...APPROVED_BY_ANN, script: both });
    await host.tell('Refund both');
    expect(host.sent[1]).toContain('Reply "approve 2"');

    await host.tell('approve');
    expect(host.sent.at(-1)).toMatch(/^Which do you mean.*\n1: .*7\)\n2: .*8\)$/);
    for (const word of ['approve 1', 'approve 1', 'approve']) await host.tell(word);
    expect(host.refunded()).toEqual([{ order_id: 7 }]);
    await host.tell('approve 2');
    expect(host.refunded()).toHaveLength(2);
  });

  test('cannot approve by a word what has not reached them', async () => {
    const options = { connectors: [{ name: 'chat', send: hang }] };
    const host = await desk({ ...APPROVED_BY_ANN, script, options });
    await host.tell('Refund me');
    await host.tell('approve');
    expect(host.refunded()).toEqual([]);
  });

  test('who is elsewhere is not named, and the customer cannot stand in', async () => {
    const host = await desk({ needsApproval: true, script });
    await host.tell('Refund me');
    await host.tell('approve');

    expect(host.sent[0]).toMatch(/^A person has to approve/);
    expect(host.sent.at(-1)).toBe('Sorry, someone else has to decide that.');
    expect(host.refunded()).toEqual([]);
  });

  test('needs the command in the technical voice, where the word is a message', async () => {
    const agent = { ...APPROVED_BY_ANN.agent, voice: 'technical' };
    const host = await desk({ needsApproval: true, agent, script });
    await host.tell('Refund me');
    await host.tell('approve');
    expect(host.refunded()).toEqual([]);
  });
});

test.each(['confirm', 'Yes please!'])('a requester confirms with %j', async (word) => {
  const writer = card('a', { id: 'b', text: 'The money arrived', attest: 'requester' });
  const host = await desk({ script: { agent: [refundJob(), say('Sent.')], writer } });
  await host.tell('Refund me', { audience: ['bo'] });
  expect(host.sent[1]).toMatch(/- The money arrived\nReply "confirm"/);

  await host.tell(word);
  expect(host.sent.slice(2)).toEqual(['Thanks for confirming.', `Done: ${TITLE}.`]);
});

test('a requester confirms the end of work that they want dropped', async () => {
  const drop = (request) => {
    const [{ id, version }] = toolResults(request).at(-1).items;
    return call('resolve_commitments', { decisions: [{ id, version, action: 'cancel' }] });
  };
  const wait = waitOn('external', { signal: 'bank' }, 'refund-7');
  const agent = [
    refundJob(),
    wait,
    say('Waiting.'),
    call('review_commitments'),
    drop,
    say('Sure.'),
  ];
  const host = await desk({ script: { agent } });
  for (const text of ['Refund me', '/commitments', 'Forget it', 'confirm']) await host.tell(text);

  expect(await host.commitment()).toMatchObject({ status: 'cancelled' });
  expect(host.sent).toContain(`Still open:\n- ${TITLE}: waiting`);
  expect(host.sent.join('\n')).not.toMatch(MACHINERY);
});

test('work is shared by words of its title, and only by its requester', async () => {
  const host = await desk({ script: { agent: [refundJob(), say('Done.')] } });
  await host.tell('Refund me');
  const inTeam = async (from) =>
    (await host.tell('/share Order 7', { conversation: 'team', from, audience: ['ann', 'bo'] }))
      .reply;

  expect(await inTeam('bo')).toMatch(/^I can't tell which/);
  expect(await inTeam('ann')).toBe(`Everyone here can now see ${TITLE}.`);
});

describe("an embedder's voice", () => {
  const script = { agent: [refundJob(), say('Erstattet.')], verifier: verdict('fail') };

  test('words notices and the status line from their facts', async () => {
    const voice = (notice, { locale, conversation }) =>
      `${notice.kind} ${(notice.work ?? notice.open[0]).title} ${locale} ${conversation}`;
    const host = await desk({ agent: { voice, locale: 'de-DE' }, script });
    await host.tell('Bitte erstatten');
    await host.advance(MINUTE);

    expect(host.sent).toEqual([
      'Erstattet.\n\nstatus_line Refund order 7 de-DE main',
      'escalated Refund order 7 de-DE main',
    ]);
  });

  test.each([
    ['throws', () => JSON.parse('{'), true],
    ['gives nothing', () => undefined, false],
    ['gives null', () => null, false],
    ['gives a blank', () => ' \n', true],
    ['gives a number', () => 7, true],
    ['gives too much', () => 'x'.repeat(300_000), true],
    ['rejects', () => Promise.reject(new Error('later')), true],
    ['changes the facts', (notice) => void Object.assign(notice.work ?? {}, { title: 'x' }), false],
  ])('that %s loses no notice', async (_, voice, isLogged) => {
    const lines = [];
    const logger = pino({ level: 'warn' }, { write: (line) => lines.push(line) });
    const host = await desk({ agent: { voice }, script, options: { logger } });
    await host.tell('Refund me');
    await host.advance(MINUTE);

    expect(host.sent).toEqual([
      expect.stringContaining('still checking'),
      expect.stringContaining(`I had to stop working on ${TITLE}`),
    ]);
    expect(lines.some((line) => line.includes('the voice'))).toBe(isLogged);
  });

  test('leaves no erased key in a digest that it reworded', async () => {
    const voice = ({ kind, items }) => (kind === 'digest' ? `Offen: ${items[0].key}` : null);
    const agent = { voice, digest: { conversation: 'ops', audience: ['ann'] } };
    const wait = waitOn('external', { signal: 'bank' }, 'secret');
    const host = await desk({ agent, script: { agent: [commit('secret'), wait, say('Ok.')] } });
    await host.tell('Do it');
    await host.advance(DAY);
    expect(await host.notices('ops')).toEqual(['Offen: commitment:secret']);

    const who = { by: 'olu', reason: 'asked to' };
    await host.host.eraseConversation({ agent: 'default', conversation: 'main', ...who });
    expect(await host.notices('ops')).toEqual(['[erased]']);
  });

  test('must be a known name or a function', () => {
    expect(() => defineAgent({ id: 'desk', voice: 'friendly' })).toThrow(/voice: .*"plain"/);
  });
});
