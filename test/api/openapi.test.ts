import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { SendRefused } from '../../host/adapters/connectors/port.ts';
import { ModelError } from '../../host/adapters/models/port.ts';
import { defineTool, UnknownResult } from '../../host/adapters/tools/port.ts';
import { chartOperations } from '../../host/operations/core/charts.ts';
import { workOperations } from '../../host/operations/core/work.ts';
import { ledgerDecisions } from '../../host/operations/features/ledger/decisions.ts';
import { ledgerReads } from '../../host/operations/features/ledger/lists.ts';
import { noteOperations } from '../../host/operations/features/ledger/notes.ts';
import { runnerOperations } from '../../host/operations/features/runners.ts';
import { sourceOperations } from '../../host/operations/features/sources.ts';
import { operations } from '../../host/operations/index.ts';
import { base64, hashOf, png } from '../attachments/files.ts';
import { call, say, scripted } from '../support/script.ts';
import { clientFrom, documentOf, ENDPOINTS, operationsIn } from './described.ts';
import { folder, once, refundTool, served, until } from './served.ts';

test('the document has every operation, and each reference in it leads somewhere', async () => {
  const document = await documentOf(await served());
  const described = operationsIn(document);
  expect(described.map(({ operationId }) => operationId)).toEqual(
    expect.arrayContaining(Object.keys(operations)),
  );

  for (const [, pointer] of JSON.stringify(document).matchAll(/"\$ref":"([^"]*)"/g)) {
    expect(
      pointer
        .split('/')
        .slice(1)
        .reduce((node, key) => node?.[key], document),
      pointer,
    ).toBeDefined();
  }
  for (const { path, parameters = [] } of described) {
    const declared = parameters
      .filter((field) => field.in === 'path')
      .map(({ name }) => `{${name}}`);
    expect(declared.sort()).toEqual((path.match(/\{\w+\}/g) ?? []).sort());
  }
  const { schema } =
    document.paths['/api/agents/{agent}/messages'].post.requestBody.content['application/json'];
  expect(schema.required).toEqual(['id', 'conversation', 'from', 'text']);
});

test('every operation answers as the document says', async () => {
  const post = defineTool({
    name: 'post',
    description: 'Posts a letter',
    effect: 'write',
    input: z.object({}),
    run: () => Promise.reject(new UnknownResult('The line went dead')),
  });
  const ask = call('wait_on', { key: 'job', reason: 'human_input', question: 'Which?' });
  let orders = 0;
  const api = await served({
    script: {
      agent: [
        call('pin', { key: 'note', body: 'Keep' }),
        call('unpin', { key: 'note' }),
        say('Done.'),
      ],
    },
    agents: [
      { id: 'default' },
      { id: 'asker', model: scripted({ agent: once(ask) }) },
      {
        id: 'locked',
        model: scripted({ agent: [new ModelError('credentials', 'Bad key'), say('Hi')] }),
      },
      { id: 'poster', tools: [post], model: scripted({ agent: once(call('post')) }) },
      {
        id: 'refunder',
        tools: [refundTool().tool],
        model: scripted({
          agent: (request) => once(call('refund', { order: String(orders++) }))(request),
        }),
      },
    ],
    connectors: [{ name: 'chat', send: () => Promise.reject(new SendRefused('No such channel')) }],
  });
  const document = await documentOf(api);
  const { invoke, called } = clientFrom(document, api);
  const reason = 'For the test';
  const agent = 'default';
  const first = (name, input) => until(async () => (await invoke(name, input)).items[0].id);
  const decide = async (name, fields) => {
    const { id, version } = await api.commitment('waiting', 'asker');
    return invoke(name, { id, version, ...fields });
  };

  await invoke('getCommitment', { id: (await api.commitment('completed')).id });
  await invoke('getChanges', { id: (await api.commitment('completed')).id });
  await decide('answerCommitment', { answer: 'The blue one' });
  await decide('resumeCommitment', { reason });
  await decide('raiseCommitment', { reason, allowance: { attempts: 20 } });
  await decide('cancelCommitment', { reason });
  await decide('closeCommitment', { reason });
  for (const name of ['listPins', 'listCommitments']) await first(name, { agent: 'asker' });
  await invoke('sendSignal', { agent, signal: 'go' });

  const card = {
    criteria: ['a', 'b'].map((id) => ({ id, text: `${id} looks right`, attest: true })),
  };
  await invoke('sendMessage', {
    agent,
    id: 'm',
    conversation: 'main',
    from: 'ann',
    text: 'Paint it',
    card,
    connector: 'chat',
  });
  const attested = await invoke('getCommitment', {
    id: await first('listCommitments', { agent, status: 'waiting' }),
  });
  const about = { id: attested.id, criterion: 'b', reason };
  const { version } = await invoke('waiveCriterion', { ...about, version: attested.version });
  const reworded = { ...about, criterion: 'a', text: 'It looks fine', version };
  const amended = await invoke('amendCommitment', reworded);
  await invoke('attestCommitment', { id: attested.id, version: amended.version, reason });
  for (const name of ['listMessages', 'listConversations', 'getConversation'])
    await invoke(name, { agent, conversation: 'main' });
  await invoke('getOutcome', { agent, conversation: 'main', id: 'm' });
  const photo = png();
  await api.say({ conversation: 'photos', attachments: [{ ...photo, data: base64(photo) }] });
  await invoke('listMessages', { agent, conversation: 'photos' });
  await invoke('getAttachment', { agent, conversation: 'photos', hash: hashOf(photo) });
  const id = await first('listDeliveries', { agent, state: 'failed' });
  await invoke('resolveDelivery', { agent, id, action: 'discard', reason });

  const receiptOf = async (agent) => (await api.commitment('waiting', agent)).receipts[0].id;
  const receipt = await receiptOf('poster');
  await first('listReceipts', { agent: 'poster', status: 'uncertain' });
  await invoke('getReceipt', { receipt });
  await invoke('recordResult', { receipt, happened: true, result: { sent: 1 }, reason });
  await invoke('approveCall', { receipt: await receiptOf('refunder'), reason });
  await invoke('denyCall', { receipt: await receiptOf('refunder'), reason });

  await api.say({}, 'locked');
  await until(async () =>
    expect((await invoke('getAgent', { agent: 'locked' })).state).toBe('paused'),
  );
  await invoke('resumeAgent', { agent: 'locked', reason });
  await invoke('createAgent', { id: 'made', settings: { persona: 'Brief' } });
  await invoke('updateAgent', { agent: 'made', enabled: false, reason });
  await invoke('clearPendingWork', { agent: 'asker', reason });
  await invoke('sendMessage', {
    agent: 'made',
    id: 'm',
    conversation: 'main',
    from: 'ann',
    text: 'Hi',
  });
  await first('listCaptures', { agent: 'made' });
  await invoke('revokeMaterial', { agent, conversation: 'main', kind: 'message', id: 'm' });
  await invoke('eraseConversation', { agent, conversation: 'main', reason });
  await invoke('createToken', { name: 'app', agent });
  for (const name of ['listAgents', 'listTokens', 'latestCursor', 'getHealth']) await invoke(name);
  await invoke('revokeToken', { name: 'app' });
  await invoke('stopHost', { reason });
  await invoke('resumeHost', { reason });
  await invoke('listEvents', { limit: 500 });
  const trail = (await invoke('listAudit', { limit: 500 })).items;
  expect(new Set(trail.map(({ action }) => action))).toEqual(
    new Set([
      ...[
        'answered',
        'resumed',
        'limits_changed',
        'cancelled',
        'closed',
        'criterion_waived',
        'criterion_amended',
        'attested',
      ].map((verb) => `commitment.${verb}`),
      'delivery.discarded',
      ...['call.result_recorded', 'call.approved', 'call.denied'],
      ...['agent.resumed', 'agent.created', 'agent.disabled', 'agent.work_cleared'],
      ...['conversation.material_revoked', 'conversation.erased'],
      ...['token.created', 'token.revoked', 'host.stopped', 'host.resumed'],
    ]),
  );
  const { path } = await invoke('backup', { path: join(folder(), 'copy') });
  expect(existsSync(join(path, 'pinhold.db'))).toBe(true);

  // Each of these areas holds its own operations to the document.
  const elsewhere = [
    ledgerReads,
    ledgerDecisions,
    noteOperations,
    runnerOperations,
    sourceOperations,
    { listNeeds: operations.listNeeds },
    workOperations,
    chartOperations,
  ].flatMap(Object.keys);
  expect([...called, ...elsewhere].sort()).toEqual([...Object.keys(ENDPOINTS), 'getHealth'].sort());
});
