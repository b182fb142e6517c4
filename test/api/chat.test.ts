/** The AI SDK's own client, against the library call and against the route. */

import {
  AbstractChat,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  validateUIMessages,
} from 'ai';
import { describe, expect, test } from 'vitest';
import { base64, png } from '../attachments/files.ts';
import { rig } from '../support/rig.ts';
import {
  call,
  calls,
  commit,
  gate,
  say,
  scripted,
  toolResults,
  verdict,
} from '../support/script.ts';
import { refundTool, refusal, served, until } from './served.ts';

function client(transport, messages = []) {
  const state = {
    status: 'ready',
    messages,
    pushMessage: (message) => state.messages.push(message),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
    snapshot: structuredClone,
  };
  return new (class extends AbstractChat {})({
    id: 'main',
    state,
    transport: new DefaultChatTransport(transport),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
}

/** A page of the embedder's own server, as it is after a load. */
async function page(t, from = 'ann', options = {}) {
  const agent = () => t.host.agent('default');
  const fetch = (_, { body }) =>
    body
      ? agent().chat(JSON.parse(body), { from, ...options })
      : agent().resumeChat('main', { from });
  return client({ fetch }, await agent().chatMessages('main', { from }));
}

/** Lets the host and the client take turns until `isSo` holds. */
const reach = (t, isSo) =>
  until(async () => {
    await t.advance(1_000);
    expect(isSo()).toBeTruthy();
  });

async function ended(t, request) {
  let isOver = false;
  request.then(() => (isOver = true));
  await reach(t, () => isOver);
}

const shown = (chat, index = -1) =>
  chat.messages
    .at(index)
    .parts.filter(({ type }) => type !== 'data-notice')
    .map((part) => part.text ?? `${part.type} ${part.state ?? part.data.status}`);

const streaming =
  (pieces, reply = say(pieces.join(''))) =>
  (request, { onText }) => {
    for (const piece of pieces) onText(piece);
    return typeof reply === 'function' ? reply(request) : reply;
  };

const CENTS = { properties: { cents: { type: 'integer' } }, required: ['cents'] };
const TYPED = 'Refunded.\n```json\n{"cents": 42}\n```';
const REFUND = [commit(), call('refund', { order: '7' }), say('It needs approval.')];
const approvalIn = (chat, index = -1) =>
  chat.messages.at(index).parts.find((part) => part.approval).approval;

async function desk(agent, approvers = ['ann']) {
  const { tool, runs } = refundTool();
  const t = await rig({ script: { agent }, agent: { tools: [tool], approval: { approvers } } });
  const chat = await page(t);
  await ended(t, chat.sendMessage({ text: 'Refund order 7' }));
  return { t, chat, runs };
}

describe('useChat', () => {
  test('streams text as it comes, and shows it once', async () => {
    const rest = gate(say('Hello, Ann.'));
    const t = await rig({ script: { agent: [streaming(['Hel', 'lo'], rest), say('Bye.')] } });
    const chat = await page(t);
    const sent = chat.sendMessage({ text: 'Hi' });
    await reach(t, () => shown(chat)[0] === 'Hello');
    rest.open();
    await ended(t, sent);
    await ended(t, chat.sendMessage({ text: 'Thanks' }));
    await ended(t, chat.regenerate());

    expect([shown(chat, 1), shown(chat)]).toEqual([['Hello, Ann.'], ['Bye.']]);
    expect(chat.lastMessage.metadata).toEqual({ outcome: 'answered' });
    expect(t.model.counts()).toEqual({ agent: 2 });

    await ended(t, chat.sendMessage({ text: 'Other words', messageId: chat.messages[0].id }));
    expect(chat.error.message).toContain('cannot be changed');
  });

  test('takes an approval, and goes on in the same message to the verified answer', async () => {
    const { t, chat, runs } = await desk([...REFUND, streaming(['Refunded.'])]);
    expect(shown(chat)).toEqual([
      'data-commitment waiting',
      'tool-refund approval-requested',
      'It needs approval.',
    ]);
    expect(approvalIn(chat).descriptor).toEqual({ mayDecide: true });

    await chat.addToolApprovalResponse({ id: approvalIn(chat).id, approved: true });
    await reach(t, () => chat.lastMessage.metadata.outcome === 'verified');
    const whole = [
      'data-commitment completed',
      'tool-refund output-available',
      'It needs approval.',
      'Refunded.',
    ];
    expect(shown(chat)).toEqual(whole);
    expect(chat.lastMessage.parts[1]).toMatchObject({ input: { order: '7' }, output: 1 });
    expect(runs).toHaveLength(1);
    expect((await t.host.listAudit({})).items).toMatchObject([
      { action: 'call.approved', by: 'ann' },
    ]);

    const reloaded = await page(t);
    expect(reloaded.messages.map(({ id }) => id)).toEqual(chat.messages.map(({ id }) => id));
    expect(shown(reloaded)).toEqual(whole);
    await validateUIMessages({ messages: reloaded.messages });
    expect((await t.host.agent('default').resumeChat('main', { from: 'ann' })).status).toBe(204);
  });

  test('takes a denial after a reload', async () => {
    const { t, runs } = await desk([...REFUND, say('I may not.')]);
    const chat = await page(t);
    await chat.addToolApprovalResponse({ id: approvalIn(chat).id, approved: false });
    await reach(
      t,
      () => shown(chat).includes('tool-refund output-denied') && chat.status === 'ready',
    );
    expect(runs).toEqual([]);
  });

  test('lets nobody but an approver decide, and nobody outside the audience read', async () => {
    const { t, chat, runs } = await desk(REFUND, ['boss']);
    expect(approvalIn(chat).descriptor).toEqual({ mayDecide: false });
    await chat.addToolApprovalResponse({ id: approvalIn(chat).id, approved: true });
    await reach(t, () => chat.error);
    expect(chat.error.message).toContain('not an approver');
    expect(runs).toEqual([]);

    await expect(page(t, 'bob')).rejects.toThrow('audience');
    expect((await t.host.agent('default').resumeChat('main', { from: 'bob' })).status).toBe(403);
  });

  test('resumes in the middle of a model call, and across a crash', async () => {
    const lost = streaming(['Hel'], gate(say('lost')));
    const rest = gate(say('Hello.'));
    const t = await rig({ script: { agent: [lost, streaming(['Hel'], rest)] } });
    const first = await page(t);
    first.sendMessage({ text: 'Hi' });
    await reach(t, () => shown(first)[0] === 'Hel');
    await t.crash();

    const chat = await page(t);
    const resumed = chat.resumeStream();
    await reach(t, () => chat.messages.length === 2);
    rest.open();
    await ended(t, resumed);
    expect(shown(chat)).toEqual(['Hello.']);
  });

  test('resumes a response that ended between loading the history and resuming', async () => {
    const verifier = gate(verdict('pass'));
    const t = await rig({ script: { agent: [commit(), say('Done.')], verifier } });
    await t.say('Do it');
    const chat = await page(t);
    expect(shown(chat)).toEqual(['data-commitment verifying', 'Done.']);
    verifier.open();
    await t.settle();
    await ended(t, chat.resumeStream());
    expect(chat.messages).toHaveLength(2);
    expect(shown(chat)).toEqual(['data-commitment completed', 'Done.']);
  });

  test('waits for a helper, and tells of a failure in words', async () => {
    const agent = [call('spawn', { prompt: 'Look' }), say('Checking.'), say('It is 42.'), say('')];
    const t = await rig({ script: { agent, helper: call('reply', { text: '42' }) } });
    const chat = await page(t);
    await ended(t, chat.sendMessage({ text: 'How much?' }));
    expect(shown(chat)).toEqual(['Checking.', 'It is 42.']);
    await ended(t, chat.sendMessage({ text: 'And now?' }));
    expect(shown(chat)).toEqual([expect.stringContaining('could not answer')]);
  });

  test('never carries a reply that is held and then fails', async () => {
    const agent = [commit(), streaming(['A false done.']), streaming(['Truly done.'])];
    const script = { agent, verifier: [verdict('fail'), verdict('pass')] };
    const t = await rig({ script, agent: { holdReplies: true, voice: 'plain' } });
    const chat = await page(t);
    await ended(t, chat.sendMessage({ text: 'Do it' }));
    expect(shown(chat)).toEqual(['data-commitment completed', 'Truly done.']);
    expect(JSON.stringify([chat.messages, (await page(t)).messages])).not.toContain('false done');
  });

  test('holds a typed reply about a photo through a restart and an approval in words', async () => {
    const script = { agent: [...REFUND, say('Untyped.'), streaming([TYPED])] };
    const model = Object.assign(scripted(script), { mediaTypes: ['image/png'] });
    const [tools, approval] = [[refundTool().tool], { approvers: ['ann'] }];
    const t = await rig({ model, agent: { tools, approval, holdReplies: true, voice: 'plain' } });
    const photo = base64(png());
    const files = [{ type: 'file', mediaType: 'image/png', url: `data:image/png;base64,${photo}` }];
    const first = await page(t, 'ann', { output: CENTS });
    await ended(t, first.sendMessage({ text: 'It came broken', files }));
    await t.crash();

    const chat = await page(t);
    await ended(t, chat.sendMessage({ text: 'approve' }));
    expect(shown(chat)).toEqual(['Thanks, going ahead.', 'Refunded.']);
    expect(JSON.stringify(chat.messages)).not.toMatch(/It needs approval|Untyped|cents/);
    expect(JSON.stringify(model.requests.verifier)).toContain(photo);
    const { id } = chat.messages[0];
    expect(await t.host.getOutcome({ agent: 'default', conversation: 'main', id })).toMatchObject({
      status: 'verified',
      answer: 'Refunded.',
      output: { cents: 42 },
    });
  });

  test('does not stream the value of a typed answer', async () => {
    const t = await rig({ script: { agent: streaming([TYPED]) } });
    const chat = await page(t, 'ann', { output: CENTS });
    await ended(t, chat.sendMessage({ text: 'How much?' }));
    expect(shown(chat)).toEqual(['Refunded.']);
  });

  test('stops for somebody who has left the conversation', async () => {
    const slow = gate(say('For Ann alone.'));
    const connectors = [{ name: 'chat', send: async () => ({ messageId: 'p' }) }];
    const t = await rig({ script: { agent: slow }, options: { connectors } });
    await t.say('Hi', { connector: 'chat', members: ['bob'] });
    const chat = await page(t, 'bob');
    const resumed = chat.resumeStream();
    await reach(t, () => chat.status !== 'ready');
    await t.say('Bob has gone', { connector: 'chat', members: [] });
    slow.open();
    await ended(t, resumed);
    expect(chat.error.message).toContain('no longer in');
    expect(JSON.stringify(chat.messages)).not.toContain('For Ann');
  });

  test('hands files to the agent, and leaves out of the history what was revoked', async () => {
    const t = await rig({ model: Object.assign(scripted(), { mediaTypes: ['application/pdf'] }) });
    const chat = await page(t);
    const url = `data:application/pdf;base64,${btoa('%PDF-1.4')}`;
    const file = { type: 'file', filename: 'bill.pdf', mediaType: 'application/pdf', url };
    await ended(t, chat.sendMessage({ files: [file] }));
    expect(JSON.stringify(t.model.requests.agent[0])).toContain(btoa('%PDF-1.4'));
    expect((await page(t)).messages[0].parts[0]).toEqual(file);

    const { id } = chat.messages[0];
    await t.host.revokeMaterial({ agent: 'default', conversation: 'main', kind: 'message', id });
    expect(JSON.stringify((await page(t)).messages)).not.toMatch(/bill\.pdf|Done\./);
  });
});

test('the routes serve the same client, within the rights of its token', async () => {
  const { tool, runs } = refundTool();
  const verifier = gate(verdict('pass'));
  const api = await served({
    script: { agent: [...REFUND, say('Refunded.')], verifier },
    agents: [{ id: 'default', tools: [tool] }, { id: 'other' }],
  });
  const path = '/api/agents/default/chat';
  const transport = { api: api.api.url + path, headers: { authorization: `Bearer ${api.token}` } };
  const chat = client(transport);
  await chat.sendMessage({ text: 'Refund order 7' });

  const approval = { id: approvalIn(chat).id, approved: true };
  const parts = [{ type: 'tool-refund', state: 'approval-responded', approval }];
  const body = { id: 'main', from: 'operator', messages: [{ ...chat.lastMessage, parts }] };
  for (const rights of [
    { name: 'app' },
    { name: 'r', readOnly: true },
    { name: 'o', agent: 'other' },
  ])
    expect(await (await api.named(rights)).post(path, body)).toMatchObject(
      refusal(403, 'forbidden'),
    );
  expect(await api.post(path, { id: 'main' })).toMatchObject(
    refusal(400, 'invalid_input', /messages/),
  );
  expect(runs).toEqual([]);

  await chat.addToolApprovalResponse(approval);
  await until(() => expect(shown(chat)[0]).toBe('data-commitment verifying'));
  await chat.stop();

  const reloaded = client(transport, (await api.get(`${path}/main/messages`)).body.messages);
  const resumed = reloaded.resumeStream();
  verifier.open();
  await resumed;
  expect(shown(reloaded).at(-1)).toBe('Refunded.');
  expect((await api.get(`${path}/unknown/stream`)).status).toBe(204);
});

test('a stream gets nothing more once its token is revoked', async () => {
  const slow = gate(say('Not for the revoked.'));
  const api = await served({ script: { agent: slow } });
  const headers = { authorization: `Bearer ${(await api.named({ name: 'app' })).token}` };
  const chat = client({ api: `${api.api.url}/api/agents/default/chat`, headers });
  const sent = chat.sendMessage({ text: 'Hi' });
  await until(() => expect(api.model.counts()).toEqual({ agent: 1 }));

  await api.delete('/api/tokens/app');
  slow.open();
  await sent;
  expect(chat.error.message).toContain('no longer valid');
  expect(JSON.stringify(chat.messages)).not.toContain('revoked');
});

test("a named token cannot decide in another's name by plain words, on either route", async () => {
  const { tool, runs } = refundTool();
  const api = await served({
    script: { agent: [...REFUND, say('Noted.')] },
    agents: [{ id: 'default', tools: [tool], voice: 'plain', approval: { approvers: ['ann'] } }],
  });
  const question = { id: 'q', conversation: 'main', from: 'ann', text: 'Refund order 7' };
  await (await api.host.agent('default').ask(question)).outcome;

  const app = await api.named({ name: 'app' });
  const refused = refusal(403, 'forbidden', /^from: /);
  const messages = [{ id: 'c', role: 'user', parts: [{ type: 'text', text: 'Approved!' }] }];
  expect(await app.say({ text: 'approve', mayDecide: true })).toMatchObject(refused);
  expect(
    await app.post('/api/agents/default/chat', { id: 'main', from: 'ann', messages }),
  ).toMatchObject(refused);
  expect((await app.say({ text: 'yes', conversation: 'other' })).status).toBe(202);
  expect(runs).toEqual([]);

  await (await api.named({ name: 'ann' })).say({ text: 'approve' });
  await until(() => expect(runs).toHaveLength(1));
});

test('a typed result is asked for and read over HTTP', async () => {
  const slow = gate(say(TYPED));
  const api = await served({ script: { agent: [say('Untyped.'), slow] } });
  const outcomeOf = (id) =>
    api.get(`/api/agents/default/conversations/main/messages/${id}/outcome`);
  for (const output of ['number', { type: 'nmber' }])
    expect(await api.say({ output })).toMatchObject(
      refusal(400, 'invalid_input', /^output: must be a JSON Schema/),
    );

  await api.say({ id: 'q', output: CENTS });
  expect((await outcomeOf('q')).body).toEqual({ status: 'pending', answer: '', commitments: [] });
  slow.open();
  await until(async () =>
    expect((await outcomeOf('q')).body).toMatchObject({
      status: 'answered',
      output: { cents: 42 },
    }),
  );
  expect(await outcomeOf('other')).toMatchObject(refusal(404, 'not_found', /^id: /));
});

test.each([
  ['share nothing without a sender', undefined, false],
  ['of one sender are searched together', 'ann', true],
])('chats %s', async (_, from, isShared) => {
  const remind = call('remind', { text: 'Renew X123', when: 'in 2h' });
  const look = calls(call('search_history', { query: 'passport' }), call('reminders'));
  const agent = ({ messages }) => {
    const last = messages.findLast(({ volatile }) => !volatile);
    if (last.role === 'user') return last.text.startsWith('My passport') ? remind : look;
    return say(JSON.stringify(toolResults({ messages })));
  };
  const api = await served({ script: { agent } });
  const answer = async (id, text) => {
    const messages = [{ id: 'm1', role: 'user', parts: [{ type: 'text', text }] }];
    const response = await fetch(`${api.api.url}/api/agents/default/chat`, {
      method: 'POST',
      headers: { authorization: `Bearer ${api.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ id, messages, from }),
    });
    return response.text();
  };

  expect(await answer('one', 'My passport is X123')).toContain('wait for it. Tell the person');
  const seen = await answer('two', 'What do you know?');
  expect([seen.includes('is X123'), seen.includes('Renew X123')]).toEqual([isShared, isShared]);
});
