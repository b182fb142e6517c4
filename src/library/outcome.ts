/** What has come of one message, read from the store alone so that it survives a restart. */

import { blockOn } from '../../actors/core/agent/block.ts';
import type { Notice } from '../../actors/core/protocols/notices.ts';
import type { MessageRow } from '../../actors/core/protocols/rows.ts';
import { waitFor } from '../../actors/core/protocols/waits.ts';
import { shownText } from '../../actors/core/tables/messages.ts';
import { technically, voiced } from '../../actors/core/tables/notices.ts';
import {
  heldPermissions,
  type PermissionRequest,
} from '../../actors/features/runners/permissions.ts';
import type { AgentReader } from '../../actors/kernel/transaction.ts';
import type { CommitmentItem } from '../../host/operations/core/commitment-shapes.ts';
import { commitmentItem } from '../../host/operations/core/commitment-view.ts';

export type Outcome =
  /** It was answered, and no work was taken on. */
  | { status: 'answered'; commitments: CommitmentItem[] }
  /** All the work that was taken on has been proved, apart from any criteria that it lists as `waived`. */
  | { status: 'verified'; commitments: CommitmentItem[] }
  /** Work is open and will not move until a person acts. Ask again afterwards to keep following it. */
  | { status: 'needs_person'; reason: string; commitments: CommitmentItem[] }
  /** There was no answer, or work ended without proof. */
  | { status: 'not_verified'; reason: string; commitments: CommitmentItem[] };

export function commitmentIdsOf(view: AgentReader, { turn }: MessageRow): string[] {
  return turn === null
    ? []
    : view.find('commitment_turns', { turn }).map(({ commitment }) => commitment);
}

function isPending({ state }: MessageRow): boolean {
  return state === 'queued' || state === 'taken';
}

/** What a runner is waiting to be allowed, for this message or its work. */
function permissionAwaited(view: AgentReader, message: MessageRow): Notice | undefined {
  if (!view.runner) return undefined;
  const owns = commitmentIdsOf(view, message);
  const [held] = heldPermissions(view, message.conversation, { id: message.turn, owns });
  if (!held) return undefined;
  const { kind, title } = held.args as PermissionRequest;
  return { kind: 'awaiting_permission', call: held.id, title, action: kind };
}

function obstacleTo(view: AgentReader, message: MessageRow): Notice | undefined {
  return blockOn(view)?.notice ?? permissionAwaited(view, message);
}

/** The agent's answer as people see it, or the host's reason why there is none. */
export function replyTo(view: AgentReader, message: MessageRow): string | undefined {
  const say = (notice: Notice | undefined): string | undefined =>
    notice && (voiced(view, message.conversation, notice) ?? '');
  if (isPending(message)) return say(obstacleTo(view, message));

  if (message.state === 'silent') return '';
  if (message.state === 'withheld') return shownText(message);

  const { conversation, reply: ordinal } = message;
  const reply = ordinal === null ? undefined : view.get('messages', { conversation, ordinal });
  return reply ? shownText(reply) : say({ kind: 'stopped_unanswered' });
}

function needsPerson({ status, waitingFor }: CommitmentItem): boolean {
  return (
    status === 'escalated' ||
    status === 'paused' ||
    (status === 'waiting' && waitFor(waitingFor)?.endedBy !== 'outside')
  );
}

/** Nothing, while the host is still at it. */
export function outcomeOf(view: AgentReader, message: MessageRow): Outcome | undefined {
  const obstacle = obstacleTo(view, message);
  const paused = obstacle && technically(view, obstacle);
  if (isPending(message) && !paused) return undefined;

  const rows = commitmentIdsOf(view, message).flatMap(
    (id) => view.get('commitments', { id }) ?? [],
  );
  const isMoving = rows.some(({ status }) =>
    ['drafting', 'open', 'in_progress', 'verifying'].includes(status),
  );
  if (isMoving && !paused) return undefined;

  const commitments = rows.map((row) => commitmentItem(view, row));
  if (paused && (isMoving || isPending(message)))
    return { status: 'needs_person', reason: paused, commitments };

  const stuck = commitments.find(needsPerson);
  if (stuck) return { status: 'needs_person', reason: `${stuck.key}: ${stuck.next}`, commitments };
  if (commitments.some(({ closedAt }) => closedAt === null)) return undefined;

  const call =
    message.turn &&
    view.find('receipts', { turn: message.turn }).find(({ reserves }) => reserves !== null);
  if (call && commitments.length === 0) {
    const need = call.status === 'held' ? 'awaits approval' : 'has an unknown result';
    return {
      status: 'needs_person',
      reason: `The call ${call.id} (${call.tool}) ${need}.`,
      commitments,
    };
  }

  const unproved = commitments.find(({ status }) => status !== 'completed');
  if (unproved) {
    const closure = view.peek('commitment', unproved.id)?.context.closure;
    return {
      status: 'not_verified',
      reason: `${unproved.key} is ${unproved.status}: ${closure?.reason}`,
      commitments,
    };
  }
  if (commitments.length > 0) return { status: 'verified', commitments };

  if (message.state !== 'answered' && message.state !== 'silent')
    return { status: 'not_verified', reason: replyTo(view, message) ?? '', commitments };
  if (!message.extra?.work) return { status: 'answered', commitments };
  return {
    status: 'not_verified',
    reason: 'No commitment was recorded: the agent is full or has commitments off.',
    commitments,
  };
}
