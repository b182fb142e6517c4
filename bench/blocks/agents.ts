/** Many agents, an agent with all the work that it may hold, and a source with the most items. */

import { join } from 'node:path';
import { z } from 'zod';
import { defineTool, ModelError, type ModelReply, UnknownResult } from '../../dist/src/index.js';
import { many } from '../growth/index.ts';
import { addAgents, addWaiting, waitingModel } from '../growth/stock.ts';
import { CRITERIA, call, instantModel, KEY, type Prompt } from '../support/job.ts';
import { type Scene, until } from './stage.ts';

const agent = 'default';

export const agents: Scene = async (stage) => {
  const count = stage.upTo(10_000);
  const host = await stage.open({ model: waitingModel });
  await addAgents(host, count);
  await addWaiting(host, count);

  const size = `${many(count)} agents, each with waiting work`;
  await stage.during(`health: ${size}`, () => stage.fetch('GET', '/api/commitments/health'));
  await stage.during(`metrics: ${size}`, () => stage.fetch('GET', '/metrics'));
  await stage.call('listNeeds', size, { agent: undefined });
  await stage.call('createAgent', size, { id: 'one-more' });
  for (const name of ['listAgents', 'getAgent', 'stopHost', 'resumeHost'] as const)
    await stage.call(name, size);
};

export const decisions: Scene = async (stage) => {
  const pay = defineTool({
    name: 'pay',
    description: 'Pay',
    effect: 'write',
    needsApproval: true,
    input: z.object({ to: z.string() }),
    target: ({ to }) => to,
    run() {
      throw new UnknownResult('The line went dead.');
    },
  });
  const model = (prompt: Prompt): ModelReply => {
    const to = /Pay (ann|bob)/.exec(JSON.stringify(prompt.messages))?.[1];
    if (!to) return waitingModel(prompt);
    if (prompt.role !== 'agent') return instantModel(prompt);
    return prompt.messages.some(({ role }) => role === 'tool')
      ? { text: 'Asked.' }
      : call('pay', { to });
  };
  const post = { name: 'post', send: () => Promise.reject(new Error('The line went dead.')) };
  const host = await stage.open({
    model,
    connectors: [post],
    agents: [{ id: agent, tools: [pay], digest: { conversation: 'ops' } }],
  });

  const open = Math.max(stage.upTo(100), 10);
  await addWaiting(host, open - 3);
  const seen = Array.from({ length: 19 }, (_, n) => ({
    id: `c${n}`,
    text: 'It holds',
    attest: true,
  }));
  const card = { key: KEY, summary: 'Pay', criteria: [...CRITERIA, ...seen] };
  for (const to of ['ann', 'bob']) {
    const question = { id: 'm', conversation: to, from: 'ann', text: `Pay ${to}`, card };
    await (await host.agent(agent).ask(question)).outcome;
  }

  const size = `${open} open commitments`;
  const held = async (status: 'held' | 'uncertain') =>
    (await host.listReceipts({ agent, status })).items.map(({ id }) => id);
  const [approved, denied] = await held('held');
  await stage.call('denyCall', size, { receipt: denied });
  await stage.call('approveCall', size, { receipt: approved }, () =>
    until(async () => (await held('uncertain')).length > 0),
  );
  await stage.call('recordResult', size, { receipt: approved, happened: true });

  const isAttestable = async () =>
    (await host.listNeeds({ agent })).items.find(({ kind }) => kind === 'attestation');
  await until(async () => (await isAttestable()) !== undefined);
  const ids = (await host.listCommitments({ agent, limit: 500 })).items.map(({ id }) => id);
  const attested = (await isAttestable())?.id;
  const decided = [
    ['waiveCriterion', attested, { criterion: 'c0' }],
    ['amendCommitment', ids[0], { criterion: 'done', text: 'It is well done' }],
    ['raiseCommitment', ids[1], { allowance: { attempts: 48 } }],
    ['answerCommitment', ids[2], { answer: 'That one' }],
    ['resumeCommitment', ids[3], {}],
    ['cancelCommitment', ids[4], {}],
    ['closeCommitment', ids[5], {}],
    ['attestCommitment', attested, {}],
  ] as const;
  for (const [name, id = '', fields] of decided) {
    await until(async () => (await host.getCommitment({ id })).status === 'waiting');
    await stage.call(name, size, {
      id,
      version: (await host.getCommitment({ id })).version,
      ...fields,
    });
  }

  const sent = { agent, id: 'm', conversation: 'posted', from: 'ann', text: '/status' };
  await host.sendMessage({ ...sent, connector: 'post' });
  const unsure = async () => (await host.listDeliveries({ agent, state: 'uncertain' })).items[0];
  await until(async () => (await unsure()) !== undefined);
  await stage.call('listDeliveries', size);
  await stage.call('resolveDelivery', size, { id: (await unsure())?.id, action: 'discard' });

  await stage.call('sendSignal', size, { signal: 'go' });
  await stage.call('updateAgent', `${size}, paused`, { settings: { commitments: false } });
  await stage.call('clearPendingWork', size);
  await stage.call('getChart', 'a commitment', { name: 'commitment' });

  const next = await stage.open({
    model: () => Promise.reject(new ModelError('credentials', 'No key')),
    agents: [{ id: agent }, { id: 'visitor', outside: {} }],
  });
  await (
    await next.agent(agent).ask({ id: 'm', conversation: 'refused', from: 'ann', text: 'Hello' })
  ).outcome;
  await stage.call('resumeAgent', 'after refused credentials');

  const visit = { agent: 'visitor', conversation: 'visit', from: 'ann' };
  const body = 'A note. '.repeat(1_024);
  await stage.call('listOutsideTools', 'all', { agent: 'visitor' });
  await stage.call('callOutsideTool', 'a pin of 8 KB', {
    ...visit,
    name: 'pin',
    args: { key: 'note', body },
  });
  await stage.call('getOutsideRegister', 'a pin of 8 KB', visit);
  await stage.call('settleOutside', '256 KB', { ...visit, text: body.repeat(32), waitSeconds: 0 });
};

export const sources: Scene = async (stage) => {
  const items = stage.upTo(2_000);
  const server = {
    command: process.execPath,
    args: [join(import.meta.dirname, 'tracker.js'), `${items}`],
    readOnly: ['whoami', 'issues'],
  };
  const host = await stage.open({
    model: () => new Promise(() => {}),
    agents: [{ id: agent, mcp: { tracker: server } }],
  });
  const definition = {
    connection: 'tracker',
    account: 'bot',
    tenant: 'example',
    verify: { tool: 'whoami', account: '/login', tenant: '/tenant' },
    queries: [
      {
        tool: 'issues',
        items: '/issues',
        fields: { id: '/id', title: '/title', requester: '/by' },
        paging: 'none',
      },
    ],
    identities: { ann: 'ann' },
    delivery: { conversation: 'main' },
  };

  const [size, source] = [`${many(items)} items`, 'issues'];
  const isTakenUp = async () => (await host.listAssignments({ agent, source })).items.length > 0;
  await stage.call('saveSource', size, { source, definition });
  await stage.call('previewSource', size, { source });
  await stage.call('enableSource', size, { source }, () => until(isTakenUp));
  for (const name of ['listSources', 'searchSources'] as const) await stage.call(name, size);
  for (const name of [
    'scanSource',
    'getSource',
    'listAssignments',
    'listSourceWork',
    'disableSource',
    'removeSource',
  ] as const)
    await stage.call(name, size, { source });
};
