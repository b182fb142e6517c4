/** A database of about 300 MB, a tenth of whose work was done in one conversation. */

import { join } from 'node:path';
import type { ModelReply } from '../../dist/src/index.js';
import { many } from '../growth/index.ts';
import { ANSWER, cycleOn, instantModel, type Prompt } from '../support/job.ts';
import { drive, MB, repeat } from '../support/measure.ts';
import { bytesIn } from '../support/processes.ts';
import { type Scene, until } from './stage.ts';

const agent = 'default';
const DAY_MS = 86_400_000;

function model(prompt: Prompt): ModelReply {
  const reply = instantModel(prompt);
  return reply.text === ANSWER ? { text: ANSWER.padEnd(4_000, ' And more.') } : reply;
}

export const database: Scene = async (stage) => {
  const agents = [{ id: agent, turn: { historyTokens: 4_000 }, memory: { summaries: false } }];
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
