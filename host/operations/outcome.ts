/** What has come of one message, read from the store alone so that it survives a restart. */

import { z } from 'zod';
import { blockOn } from '../../actors/core/agent/block.ts';
import { nameSchema } from '../../actors/core/conversation/accept.ts';
import { MOVING } from '../../actors/core/protocols/commitment-status.ts';
import { askFeatures } from '../../actors/core/protocols/feature.ts';
import type { Notice } from '../../actors/core/protocols/notices.ts';
import type { CommitmentRow, MessageRow, ReceiptRow } from '../../actors/core/protocols/rows.ts';
import { waitFor } from '../../actors/core/protocols/waits.ts';
import {
  commitmentIdsOf,
  finalAnswerTo,
  isFor,
  turnsFor,
} from '../../actors/core/tables/follow-ups.ts';
import { awaitsHeldReply } from '../../actors/core/tables/held-replies.ts';
import { shownText } from '../../actors/core/tables/messages.ts';
import { technically, voiced } from '../../actors/core/tables/notices.ts';
import { liveHelpers } from '../../actors/core/tables/subagents.ts';
import { readDocument } from '../../actors/kernel/documents.ts';
import { type Json, jsonSchema } from '../../actors/kernel/json.ts';
import { fieldsOf } from '../../actors/kernel/tables.ts';
import type { AgentReader } from '../../actors/kernel/transaction.ts';
import { type CommitmentItem, commitmentSchema } from './core/commitment-shapes.ts';
import { commitmentItem } from './core/commitment-view.ts';
import { conversationId } from './core/conversations.ts';
import { operation, orNotFound } from './define/operation.ts';

/** `Output` is the type of the value that the question's `output` asked for. */
export type Outcome<Output = unknown> = {
  commitments: CommitmentItem[];
  /** The agent's final text, without the host's words. Empty if it gave none, or it is held. */
  answer: string;
} /** It was answered, and no work was taken on. */ & (
  | { status: 'answered'; output: Output }
  /** All the work that was taken on has been proved, apart from any criteria that it lists as `waived`. */
  | { status: 'verified'; output: Output }
  /** Work is open and will not move until a person acts. Ask again afterwards to keep following it. */
  | { status: 'needs_person'; reason: string; output?: undefined }
  /** There was no answer, or work ended without proof. */
  | { status: 'not_verified'; reason: string; output?: undefined }
);

type Standing = { commitments: CommitmentItem[] } & (
  | { status: 'answered' | 'verified' }
  | { status: 'needs_person' | 'not_verified'; reason: string }
);

function commitmentsOf(view: AgentReader, message: MessageRow): CommitmentRow[] {
  return commitmentIdsOf(view, message).flatMap((id) => view.get('commitments', { id }) ?? []);
}

function isPending(view: AgentReader, message: MessageRow): boolean {
  return message.state === 'queued' || message.state === 'taken' || awaitsHeldReply(view, message);
}

function obstacleTo(view: AgentReader, message: MessageRow): Notice | undefined {
  const block = blockOn(view);
  if (block || !view.handoff) return block?.notice;
  const turn = { id: message.turn, owns: commitmentIdsOf(view, message) };
  return askFeatures(view, (feature) => feature.awaited?.(view, message.conversation, turn));
}

/** The agent's answer as people see it, or the host's reason why there is none. */
export function replyTo(view: AgentReader, message: MessageRow): string | undefined {
  const say = (notice: Notice | undefined): string | undefined =>
    notice && (voiced(view, message.conversation, notice) ?? '');
  if (isPending(view, message)) return say(obstacleTo(view, message));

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

/** The calls for a message that have yet to end, its helpers' among them. */
function openCallsFor(view: AgentReader, message: MessageRow): ReceiptRow[] {
  const { agent, conversation: origin, ordinal: after } = message;
  if (fieldsOf(view, 'receipts', { origin }, ['id'], { after, limit: 1 }).length === 0) return [];
  const open = (['held', 'started', 'uncertain'] as const).flatMap((status) =>
    view.find('receipts', { agent, status, origin }, { after }),
  );
  const turns = open.length > 0 ? turnsFor(view, message) : [];
  return open.filter(
    ({ id, turn }) =>
      turns.includes(turn) || isFor(view, message, view.peek('call', id)?.context.message),
  );
}

/** Whether the agent has more to say: a helper or an approved call is out, or a turn is under way. */
function isFollowedUp(view: AgentReader, message: MessageRow, work: CommitmentRow[]): boolean {
  const { conversation } = message;
  const turns = turnsFor(
    view,
    message,
    work.map(({ id }) => id),
  );
  const latest = view.peek('turn', turns.at(-1) ?? '');
  // The turn of an agent that calls in from outside stays open after its work.
  if (latest?.matches('running')) return latest.context.silenceMs === undefined;

  const isOwn = (id: string | null | undefined): boolean => isFor(view, message, id ?? undefined);
  return (
    liveHelpers(view, conversation).some((id) =>
      isOwn(view.peek('conversation', id)?.context.helperTask?.message),
    ) ||
    view.find('inbox', { conversation, kind: 'result' }).some(({ answers }) => isOwn(answers)) ||
    openCallsFor(view, message).some(({ status, decidedBy }) => status === 'started' && decidedBy)
  );
}

/** Whether the host is at work for the message, and not just waiting for a time or an event. */
export function isUnderway(view: AgentReader, message: MessageRow): boolean {
  const rows = commitmentsOf(view, message);
  const isMoving = rows.some(({ status }) => MOVING.includes(status));
  if (!isPending(view, message) && !isMoving && !isFollowedUp(view, message, rows)) return false;
  return !obstacleTo(view, message);
}

function standingOf(view: AgentReader, message: MessageRow): Standing | undefined {
  const obstacle = obstacleTo(view, message);
  const paused = obstacle && technically(view, obstacle);
  const isAwaited = isPending(view, message);
  if (isAwaited && !paused) return undefined;

  const rows = commitmentsOf(view, message);
  const isMoving = rows.some(({ status }) => MOVING.includes(status));
  if (isMoving && !paused) return undefined;

  const commitments = rows.map((row) => commitmentItem(view, row));
  if (paused && (isMoving || isAwaited))
    return { status: 'needs_person', reason: paused, commitments };

  const stuck = commitments.find(needsPerson);
  if (stuck) return { status: 'needs_person', reason: `${stuck.key}: ${stuck.next}`, commitments };
  if (commitments.some(({ closedAt }) => closedAt === null)) return undefined;

  const call =
    commitments.length === 0 &&
    openCallsFor(view, message).find(({ reserves }) => reserves !== null);
  if (call) {
    const need = call.status === 'held' ? 'awaits approval' : 'has an unknown result';
    return {
      status: 'needs_person',
      reason: `The call ${call.id} (${call.tool}) ${need}.`,
      commitments,
    };
  }

  const unproved = commitments.find(({ status }) => status !== 'completed');
  if (unproved) {
    const { id: commitment, version } = unproved;
    const closure =
      view.peek('commitment', commitment)?.context.closure ??
      view.get('history', { commitment, version });
    return {
      status: 'not_verified',
      reason: `${unproved.key} is ${unproved.status}: ${closure?.reason ?? 'its reason is no longer kept'}`,
      commitments,
    };
  }
  if (isFollowedUp(view, message, rows))
    return paused ? { status: 'needs_person', reason: paused, commitments } : undefined;
  if (commitments.length > 0) return { status: 'verified', commitments };

  if (message.state !== 'answered' && message.state !== 'silent')
    return { status: 'not_verified', reason: replyTo(view, message) ?? '', commitments };
  const turns = turnsFor(view, message);
  const followUp = turns.length > 1 ? view.peek('turn', turns.at(-1) ?? '') : undefined;
  if (
    followUp &&
    !followUp.matches({ ended: 'answered' }) &&
    !followUp.matches({ ended: 'delivered' })
  ) {
    const reason = `The agent could not finish its answer: ${followUp.context.problem ?? 'its turn ended first'}.`;
    return { status: 'not_verified', reason, commitments };
  }
  if (!message.extra?.work) return { status: 'answered', commitments };
  return {
    status: 'not_verified',
    reason: 'No commitment was recorded: the agent is full or has commitments off.',
    commitments,
  };
}

/** Nothing, while the host is still at it. Its `output` is the value as the agent gave it. */
export function outcomeOf(
  view: AgentReader,
  message: MessageRow,
): Outcome<Json | undefined> | undefined {
  const standing = standingOf(view, message);
  if (!standing) return undefined;

  const final = finalAnswerTo(view, message);
  const [answer, { status, commitments }] = [final?.text ?? '', standing];
  if ('reason' in standing) return { ...standing, answer };
  if (!message.extra?.output) return { ...standing, answer } as Outcome<undefined>;

  // A value from an earlier attempt says nothing of the work as it passed.
  const last = turnsFor(view, message).at(-1);
  const given = final && final.turn === last && readDocument(view, final.turn, 'output');
  if (given) return { ...standing, answer, output: given.value };

  const reason =
    status === 'verified'
      ? 'The work was verified, but the agent gave no value that fits output.'
      : 'The agent gave no value that fits output.';
  return { status: 'not_verified', reason, commitments, answer };
}

export const outcomeOperations = {
  getOutcome: operation({
    summary: "What has come of a person's message so far.",
    route: 'GET /api/agents/{agent}/conversations/{conversation}/messages/{id}/outcome',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), conversation: nameSchema, id: nameSchema }),
    output: z.object({
      status: z.enum(['pending', 'answered', 'verified', 'needs_person', 'not_verified']),
      reason: z.string().optional(),
      answer: z.string().describe("The agent's final text. Empty if there is none to show"),
      output: jsonSchema.optional().describe('The value that the message asked for'),
      commitments: z.array(commitmentSchema),
    }),
    run(core, { agent, conversation: name, id }) {
      const conversation = conversationId(core, agent, name);
      const view = core.loop.view(agent);
      const message = orNotFound(
        view.get('messages', { conversation, role: 'user', id }),
        `id: nobody sent a message "${id}" here. Give the id that it was sent with.`,
      );
      const outcome = outcomeOf(view, message);
      if (outcome) return outcome;

      const commitments = commitmentsOf(view, message).map((row) =>
        commitmentItem(view, row, core.slots),
      );
      return { status: 'pending' as const, answer: '', commitments };
    },
  }),
};
