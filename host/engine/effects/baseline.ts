/** Takes a commitment's baseline. A new key does not make earlier, unverified changes part of it. */

import { comparesWorkspace } from '../../../actors/core/commitment/admission.ts';
import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import type { TurnEvent } from '../../../actors/core/protocols/turn.ts';
import { hasBaseline, keepBaseline } from '../../../actors/core/tables/baselines.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { requestOf } from '../../../actors/pins/stored.ts';
import type { Unverified } from '../../adapters/workspace/port.ts';
import type { Fingerprints } from '../../adapters/workspace/state.ts';
import type { Core } from '../core.ts';
import type { Task } from '../loop/outbox.ts';
import { foreignChanges, keepSeen, lastSeen, mayHaveWritten, packSeen } from './authorship.ts';
import { commitmentOf } from './checks.ts';

/** How far back to look for the last commitment that had a baseline. */
const RECENT = 1_000;

/** The last with a baseline took over from those before it, apart from what they have done since. */
export function predecessors(reader: AgentReader, id?: string): string[] {
  const recent = reader
    .find('commitments', { agent: reader.agent }, { newestFirst: true, limit: RECENT })
    .filter((row) => row.id !== id);
  const hasChanges = (owner: string): boolean =>
    reader.count('documents', { owner, kind: 'changes' }) > 0;
  // Work that only tracks its changes vouches for none.
  const vouches = (id: string): boolean =>
    !requestOf(reader, id).trackChanges || comparesWorkspace(reader, id);
  const isGuarding = ({ id }: CommitmentRow): boolean => hasBaseline(reader, id) && vouches(id);
  const last = recent.find((row) => isGuarding(row) || (hasChanges(row.id) && vouches(row.id)));
  if (!last) return [];

  const hasWorkedSince = ({ id: commitment, status }: CommitmentRow): boolean => {
    const [latest] = reader.find('history', { commitment }, { newestFirst: true, limit: 1 });
    return status === 'in_progress' || (latest?.ordinal ?? 0) > last.ordinal;
  };
  return recent
    .filter((row) => row.status !== 'completed' && isGuarding(row))
    .filter((row) => row === last || hasWorkedSince(row))
    .map((row) => row.id)
    .reverse();
}

async function unverified(reader: AgentReader, id: string, now: Fingerprints): Promise<Unverified> {
  const baseline = readDocument(reader, id, 'baseline') ?? null;
  const { protect } = requestOf(reader, id);
  const seen = await lastSeen(reader, id);
  if (!seen) return { baseline, protect, isOwn: mayHaveWritten(reader, id, seen) };

  const foreign = await foreignChanges(reader, id, seen, now);
  return { baseline, protect, isOwn: (name) => !foreign.has(name) };
}

export async function storeBaseline(core: Core, task: Task, commitment: string): Promise<void> {
  const { agent } = task.row;
  const owner = commitmentOf(core, task, commitment);
  const workspace = core.agent(agent).workspace?.of(commitment);
  if (!workspace) return;

  const reader = core.loop.view(agent);
  const { protect } = requestOf(reader, commitment);
  const files = await workspace.scan('content');
  const inherits = !workspace.perCommitment && comparesWorkspace(reader, commitment);
  const earlier = inherits ? predecessors(reader, commitment) : [];
  const baseline = await workspace.baseline(
    protect,
    await Promise.all(earlier.map((id) => unverified(reader, id, files))),
  );
  const gzip = await packSeen(files);

  await task.update('baseline', (step) => {
    if (hasBaseline(step, commitment)) return;
    keepBaseline(step, owner, baseline);
    keepSeen(step, owner, { ordinal: 0, attempts: 0, gzip });
  });
}

export async function takeBaseline(core: Core, task: Task<'baseline'>): Promise<TurnEvent> {
  const { commitment } = task.row.effect;
  await storeBaseline(core, task, commitment);
  return { type: 'baseline.taken', commitment };
}
