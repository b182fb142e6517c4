/**
 * What the rest of the host sees of a commitment: its row, its history, its place on its
 * conversation's agenda, and its pin. All follow from the chart, after each of its transitions.
 */

import type { ActorView, AgentTransaction } from '../../kernel/transaction.ts';
import { renderCommitment } from '../../pins/render.ts';
import { cardOf, lastVerdictOf, requestOf } from '../../pins/stored.ts';
import { watchBacklog } from '../agent/digest.ts';
import {
  type CommitmentClosed,
  type CommitmentStatus,
  WAIT_REASONS,
  type WaitReason,
} from '../protocols/commitment.ts';
import type { Phase } from '../protocols/conversation.ts';
import { must } from '../protocols/rows.ts';
import { workspaceOf } from '../protocols/workspace.ts';
import { reportVerifications } from './batch.ts';

type Commitment = ActorView<'commitment'>;

interface Value {
  closed?: CommitmentStatus;
  active?: { work: string | Record<string, unknown> };
}

/** The state of the `work` region, or how it closed. */
function workOf({ value }: Commitment): CommitmentStatus {
  if (value === 'proposed') return value;
  const { closed, active } = value as Value;
  const work = closed ?? must(active, 'The state of a commitment').work;
  const state = typeof work === 'string' ? work : Object.keys(work)[0];
  return state === 'checkpointing' ? 'in_progress' : (state as CommitmentStatus);
}

export function statusOf(commitment: Commitment): CommitmentStatus {
  const work = workOf(commitment);
  if (work !== 'open' && work !== 'in_progress' && work !== 'verifying') return work;
  if (!commitment.context.hasCard) return 'drafting';
  return commitment.context.verifying ? 'verifying' : work;
}

export function waitReasonOf(commitment: Commitment): WaitReason | undefined {
  if (workOf(commitment) !== 'waiting') return undefined;
  return WAIT_REASONS.find((waiting) => commitment.matches({ active: { work: { waiting } } }));
}

function phaseOf(commitment: Commitment | undefined): Phase | null {
  return (
    (['ready', 'suspended', 'underway'] as const).find((tag) => commitment?.hasTag(tag)) ?? null
  );
}

/** The only writer of `commitment` slots. The pin is there from the card until the close. */
function projectPin(tx: AgentTransaction, before: Commitment | undefined, after: Commitment): void {
  const { id, key, conversation, hasCard, verdict } = after.context;
  const wasPinned = before?.context.hasCard === true;
  const isPinned = hasCard && !after.hasTag('ended');
  const hasMoved = before !== undefined && before.context.conversation !== conversation;

  if (wasPinned && (hasMoved || !isPinned)) {
    tx.remove('pins', { conversation: before.context.conversation, key: before.context.key });
  }
  if (isPinned && (!wasPinned || hasMoved || before.context.verdict !== verdict)) {
    const findings = lastVerdictOf(tx, id)?.findings ?? [];
    const body = renderCommitment(requestOf(tx, id), cardOf(tx, id), findings);
    tx.put('pins', { conversation, agent: tx.agent, key, kind: 'commitment', body });
  }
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
    tx.put('commitments', {
      id,
      agent: tx.agent,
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
    tx.patch(
      'commitments',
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
  tx.put('history', {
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

export function projectCommitment(
  tx: AgentTransaction,
  before: Commitment | undefined,
  after: Commitment,
  event: { type: string },
): void {
  projectRow(tx, before, after, event);
  projectPin(tx, before, after);

  const { id, key, origin, conversation, deadline, attempts: attempt, turn } = after.context;
  if (turn !== null && before?.context.attempts !== attempt) {
    tx.announce(origin, { type: 'attempt', commitment: id, key, attempt, turn });
  }

  const { batch, verifying, hasOwnWorkspace } = after.context;
  const hasClosed = after.hasTag('ended');
  const judgedFor = before?.context.verifying && before.context.batch;
  if (judgedFor && (!verifying || hasClosed || batch !== judgedFor))
    reportVerifications(tx, judgedFor);
  if (hasOwnWorkspace && before && (hasClosed || before.context.deadline !== deadline)) {
    tx.send('workspace', workspaceOf(id), {
      type: 'term.changed',
      deadline,
      closedAt: hasClosed ? tx.now : null,
    });
  }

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
