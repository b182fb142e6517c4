/** Erasing a conversation: its words go, and who closed what, and when, stays. */

import { ERASED } from '../obligation/traces.ts';
import { type Request, writeDocument } from '../records.ts';
import { type Refusal, refuse } from '../refusal.ts';
import { workspaceOf } from '../workspace/protocol.ts';
import type { World } from '../world.ts';
import { retireStandingNotices } from './standing-notices.ts';

const NO_REQUEST: Request = { description: ERASED, words: [], heard: 0, checks: [], protect: [] };

/** A write must be accounted for before the record of it can go. */
export function erasureRefusal(world: World, origin: string): Refusal | undefined {
  const open = (['started', 'uncertain'] as const)
    .flatMap((status) => world.find('receipts', { agent: world.agent, status, origin }))
    .find(({ effect }) => effect !== 'read');
  if (!open) return undefined;
  const next =
    open.status === 'started' ? 'Try again once it has ended' : 'Record its result first';
  return refuse('not_allowed', `The write ${open.id} has no result yet. ${next}.`);
}

/** For a conversation that has been cleared and is at rest. Gives the ids of its commitments and helpers. */
export function blankRows(world: World, origin: string): string[] {
  const { agent, now } = world;
  const work = world.find('commitments', { agent, origin }).map(({ id }) => id);
  const helpers = world.find('documents', { origin, kind: 'task' }).map(({ owner }) => owner);

  retireStandingNotices(world, origin);
  const blank = { text: '', statusLine: null, extra: null, state: 'withheld' } as const;
  world.patch('messages', { conversation: origin }, blank);
  world.patch('receipts', { agent, origin }, { args: null, result: null, reserves: null });
  world.patch('captures', { agent, conversation: origin }, { decision: null, problem: null });
  world.patch('deliveries', { agent, conversation: origin }, { problem: null });
  world.patch(
    'deliveries',
    { conversation: origin, closedAt: null },
    { state: 'withdrawn', closedAt: now },
  );
  world.remove('transcript', { origin });
  world.remove('borrowed', { origin });
  for (const { owner, kind } of world.find('documents', { origin })) {
    if (kind !== 'clears') world.remove('documents', { owner, kind });
  }

  for (const conversation of [origin, ...helpers]) {
    world.remove('inbox', { conversation });
    world.patch('subagents', { agent, conversation }, { label: ERASED });
  }
  for (const id of work) {
    world.patch('commitments', { id }, { key: 'commitment:erased' });
    world.patch('history', { commitment: id }, { reason: null });
    world.remove('verdicts', { commitment: id });
    world.remove('shares', { commitment: id });
    writeDocument(world, { id, origin }, 'request', NO_REQUEST);
    writeDocument(world, { id, origin }, 'withheld', 'its conversation was erased');
    if (world.hasOwnWorkspaces) world.send('workspace', workspaceOf(id), { type: 'erased' });
  }
  return [...work, ...helpers];
}
