/** A commitment's state, as the rest of the host names it. */

import { must } from '../../kernel/tables.ts';
import type { ActorView } from '../../kernel/transaction.ts';
import type { CommitmentStatus } from './commitment.ts';
import { WAIT_REASONS, type WaitReason } from './waits.ts';

type Commitment = ActorView<'commitment'>;

/** The host is at work on it, so a result will come without anybody's doing. */
export const MOVING: CommitmentStatus[] = ['drafting', 'open', 'in_progress', 'verifying'];

interface Value {
  closed?: CommitmentStatus;
  active?: { work: string | Record<string, unknown> };
}

/** The state of the `work` region, or how it closed. */
function workOf(commitment: Commitment): CommitmentStatus {
  // All has been attested, and the host is looking at the workspace once more.
  if (commitment.matches({ active: { work: { waiting: 'attestation' }, verification: 'running' } }))
    return 'verifying';
  const { value } = commitment;
  if (value === 'proposed') return value;
  const { closed, active } = value as Value;
  const work = closed ?? must(active, 'The state of a commitment').work;
  const state = typeof work === 'string' ? work : Object.keys(work)[0];
  return state === 'checkpointing' ? 'in_progress' : (state as CommitmentStatus);
}

export function statusOf(commitment: Commitment): CommitmentStatus {
  const work = workOf(commitment);
  if (work !== 'open' && work !== 'in_progress' && work !== 'verifying') return work;
  if (!commitment.hasTag('pinned') || commitment.hasTag('amending')) return 'drafting';
  return commitment.hasTag('verifying') ? 'verifying' : work;
}

export function waitReasonOf(commitment: Commitment): WaitReason | undefined {
  if (workOf(commitment) !== 'waiting') return undefined;
  return WAIT_REASONS.find((waiting) => commitment.matches({ active: { work: { waiting } } }));
}

/** Whether its first card has yet to come, and still may. */
export function awaitsCard(commitment: ActorView<'commitment'> | undefined): boolean {
  return ['proposed', { active: { card: 'drafting' } }].some((state) => commitment?.matches(state));
}
