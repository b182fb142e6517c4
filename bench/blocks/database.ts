/** A database of about 300 MB, a tenth of whose work was done in one conversation. */

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { ModelReply } from '../../dist/src/index.js';
import { many } from '../growth/index.ts';
import {
  ANSWER,
  call,
  cycleOn,
  hasToolResult,
  instantModel,
  type Prompt,
  REQUEST,
} from '../support/job.ts';
import { drive, MB, repeat } from '../support/measure.ts';
import { bytesIn } from '../support/processes.ts';
import { type Scene, until } from './stage.ts';

const agent = 'default';
const DAY_MS = 86_400_000;
const agents = [{ id: agent, turn: { historyTokens: 4_000 }, memory: { summaries: false } }];

function model(prompt: Prompt): ModelReply {
  const reply = instantModel(prompt);
  return reply.text === ANSWER ? { text: ANSWER.padEnd(4_000, ' And more.') } : reply;
}

export const database: Scene = async (stage) => {
  const host = await stage.open({ model, agents });
  const [cycles, long] = [stage.upTo(10_000), stage.upTo(1_000)];
  await cycleOn(host, agent, 'short');
  await Promise.all([
    drive(
      1,
      (begun) => begun < long,
      () => cycleOn(host, agent, 'long'),
    ),
    repeat(cycles - long, () => cycleOn(host)),
  ]);

  const size = `${many(cycles)} cycles in ${Math.round(bytesIn(stage.folder) / MB)} MB`;
  const id = (await host.listCommitments({ agent, limit: 1 })).items[0]?.id;
  await stage.call('listCommitments', `${size}, none matching`, { search: 'no such words' });
  await stage.call('listCommitments', size);
  await stage.call('listConversations', size);
  await stage.call('listActors', `${size}, none matching`, { kind: 'note' });
  const nothing = { agent: undefined, search: 'no such words' };
  await stage.call('searchCommitments', size, { agent: undefined, plain: true });
  await stage.call('searchCommitments', `${size}, none matching`, nothing);
  await stage.call('searchActors', `${size}, none matching`, { ...nothing, kind: 'commitment' });
  await stage.call('getActor', size, { id });
  await stage.call('listMoves', size, { id });
  await stage.call('listSubagents', size, { id });
  await stage.call('getActivity', size, { hours: 31 * 24 });
  for (const name of ['listFailedAttempts', 'listEvents', 'latestCursor', 'listCaptures'] as const)
    await stage.call(name, size);
  await stage.call('backup', size, { path: join(stage.folder, 'backup') });

  await stage.call('eraseConversation', `one cycle among ${size}`, { conversation: 'short' });
  const [first] = (await host.listMessages({ agent, conversation: 'long', limit: 1 })).items;
  const revoked = { conversation: 'long', kind: 'message', id: first?.id };
  await stage.call('revokeMaterial', `the first of ${many(long)} cycles`, revoked);
  await stage.call('eraseConversation', `${many(long)} cycles among ${size}`, {
    conversation: 'long',
  });

  await stage.close();
  await stage.during(`retention: ${size}`, async () => {
    const later = await stage.open({ model, agents, retention: { days: 1 } }, 2 * DAY_MS);
    await until(async () => {
      const { items } = await later.listMoves({ agent, id: agent, after: '2' });
      return items.length === 0;
    });
  });
};

/** A chat draws on another at its start, and much later is joined by people who may not see that. */
export const members: Scene = async (stage) => {
  let isRecalling = false;
  const host = await stage.open({
    model: (prompt) =>
      isRecalling && !hasToolResult(prompt)
        ? call('search_history', { query: 'job' })
        : model(prompt),
    agents,
    connectors: [{ name: 'chat', send: async () => ({ messageId: randomUUID() }) }],
  });
  const said = { conversation: 'long', connector: 'chat', from: 'bench', text: REQUEST };
  const ask = async (id: string) => (await host.agent(agent).ask({ ...said, id })).outcome;

  await cycleOn(host, agent, 'private');
  isRecalling = true;
  await ask('recall');
  isRecalling = false;
  const cycles = stage.upTo(1_000);
  for (let n = 0; n < cycles; n++) await ask(`m${n}`);

  const joining = Array.from({ length: stage.upTo(10_000) }, (_, n) => `person-${n}`);
  const size = `${many(joining.length)} new members cut off ${many(cycles)} cycles`;
  await stage.call('sendMessage', size, { ...said, id: 'new', members: joining }, () => ask('new'));
  const { items } = await host.listMessages({ agent, conversation: 'long', limit: 2 });
  if (items[1]?.text !== '[withheld]') throw new Error('Nothing was cut off.');
};
