/**
 * What the rest of the host sees of a commitment: its row, its history, its place on its
 * conversation's agenda, and its pin. All follow from the chart, after each of its transitions.
 */

import type { Transition } from '../../kernel/chart.ts';
import { must } from '../../kernel/tables.ts';
import type { ActorView, AgentTransaction } from '../../kernel/transaction.ts';
import { projectPin } from '../../pins/register.ts';
import { watchBacklog } from '../agent/digest.ts';
import type { CommitmentClosed } from '../protocols/commitment.ts';
import { awaitsCard, statusOf, waitReasonOf } from '../protocols/commitment-status.ts';
import type { Phase } from '../protocols/conversation.ts';
import type { CommitmentRow, HistoryRow } from '../protocols/rows.ts';
import { workspaceOf } from '../protocols/workspace.ts';
import { scheduleRelease } from '../tables/baselines.ts';
import { reportVerifications } from './batch.ts';
import { isMoving, reviewHeldReplies } from './held-replies.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    commitments: Table<CommitmentRow, typeof OWNER>;
    history: Table<HistoryRow, typeof OWNER>;
  }
}

type Commitment = ActorView<'commitment'>;

function phaseOf(commitment: Commitment | undefined): Phase | null {
  return (
    (['ready', 'suspended', 'underway'] as const).find((tag) => commitment?.hasTag(tag)) ?? null
  );
}

function projectRow(
  tx: AgentTransaction,
  before: Commitment | undefined,
  after: Commitment,
  event: { type: string; by?: string; reason?: string },
): void {
  const { id, key, conversation, origin, sender, createdAt, closure, escalation } = after.context;
  const status = statusOf(after);
  const isSame =
    before !== undefined &&
    statusOf(before) === status &&
    waitReasonOf(before) === waitReasonOf(after) &&
    before.context.attempts === after.context.attempts &&
    before.context.conversation === conversation;
  if (isSame && event.by === undefined) return;

  const version = before ? must(tx.get('commitments', { id }), `Commitment ${id}`).version + 1 : 1;
  if (!before) {
    tx.table('commitments', OWNER).put({
      id,
      ordinal: tx.nextOrdinal(),
      requester: sender,
      conversation,
      origin,
      key,
      status,
      version,
      createdAt,
      closedAt: null,
    });
  } else {
    tx.table('commitments', OWNER).patch(
      { id },
      {
        status,
        version,
        ...(before.context.conversation !== conversation && { conversation, key }),
        ...(after.hasTag('ended') && { closedAt: tx.now }),
      },
    );
  }

  const because = status === 'escalated' ? escalation : (closure?.reason ?? waitReasonOf(after));
  tx.table('history', OWNER).put({
    commitment: id,
    version,
    ordinal: tx.nextOrdinal(),
    at: tx.now,
    event: before ? event.type : 'opened',
    status,
    by: event.by ?? null,
    reason: event.by === undefined ? (because ?? null) : (event.reason ?? null),
  });
  tx.announce(origin, { type: 'commitment', commitment: id, key, status, version });
  watchBacklog(tx);
}

export function projectCommitment(tx: AgentTransaction, transition: Transition<Commitment>): void {
  const { before, after, event } = transition;
  projectRow(tx, before, after, event);
  projectPin(tx, transition);

  const { id, key, origin, conversation, deadline, attempts: attempt, turn } = after.context;
  if (turn !== null && before?.context.attempts !== attempt) {
    tx.announce(origin, { type: 'attempt', commitment: id, key, attempt, turn });
  }

  const waiter = turn ?? before?.context.turn;
  if (tx.handoff && waiter && awaitsCard(before) && !awaitsCard(after))
    tx.send('turn', waiter, { type: 'drafting.ended' });

  const { batch, hasOwnWorkspace } = after.context;
  const hasClosed = after.hasTag('ended');
  const judgedFor = before?.hasTag('verifying') && before.context.batch;
  if (judgedFor && (!after.hasTag('verifying') || batch !== judgedFor))
    reportVerifications(tx, judgedFor);
  if (hasClosed || (isMoving(before) && !isMoving(after))) reviewHeldReplies(tx, origin);
  if (hasOwnWorkspace && before && (hasClosed || before.context.deadline !== deadline)) {
    tx.send('workspace', workspaceOf(id), {
      type: 'term.changed',
      deadline,
      closedAt: hasClosed ? tx.now : null,
    });
  }

  if (hasClosed) scheduleRelease(tx, id);

  const { watcher } = after.context;
  if (hasClosed && watcher) {
    const closed: CommitmentClosed = {
      type: 'commitment.closed',
      commitment: id,
      status: statusOf(after),
    };
    tx.send(watcher.kind, watcher.id, closed as never);
  }

  const phase = phaseOf(after);
  const wasElsewhere = before?.context.conversation !== conversation;
  if (phase !== phaseOf(before) || wasElsewhere || before?.context.deadline !== deadline) {
    tx.send('conversation', conversation, {
      type: 'agenda.changed',
      commitment: id,
      phase,
      deadline,
    });
  }
}

/** Its key and its reasons are somebody's words. Who closed it, and when, stays. */
export function eraseCommitmentRow(tx: AgentTransaction, id: string): void {
  tx.table('commitments', OWNER).patch({ id }, { key: 'commitment:erased' });
  tx.table('history', OWNER).patch({ commitment: id }, { reason: null });
}

/** Keeps people's decisions, and the entry that closed it. */
export function trimHistory(tx: AgentTransaction, commitment: string): void {
  for (const { version, by } of tx.find('history', { commitment }).slice(0, -1))
    if (by === null) tx.table('history', OWNER).remove({ commitment, version });
}
