/** A tool call's host actions: its receipt, and who hears of it. This module owns the receipts. */

import { readDocument } from '../../kernel/documents.ts';
import { fence } from '../../kernel/fence.ts';
import type { Json } from '../../kernel/json.ts';
import { ADVICE_TO_MODEL } from '../../kernel/quotes.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { clip, headline } from '../../kernel/text.ts';
import { type ActionArgs, type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { blockOn } from '../agent/block.ts';
import type { Attachment } from '../protocols/attachments.ts';
import type { CallContext } from '../protocols/call.ts';
import type { CallState } from '../protocols/commitment.ts';
import type { ProviderCall } from '../protocols/model.ts';
import type { NamedCall } from '../protocols/notices.ts';
import type { ReceiptRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { callInHand } from '../protocols/turn-progress.ts';
import { attach, referenceTo } from '../tables/attachments.ts';
import { mayRead } from '../tables/audience.ts';
import { leaveResult, readable, tellModel } from '../tables/inbox.ts';
import { nameCall, notify } from '../tables/notices.ts';
import { technicalCall } from '../voice/phrases.ts';
import { APPROVAL_PENDING, approvalReserve, isAlreadyHeld, writeRefusal } from './authority.ts';
import { numberRequest } from './requests.ts';
import { reviewRefusal } from './review.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    receipts: Table<ReceiptRow, typeof OWNER>;
  }
}

/** A receipt begins when its call is made, before anything is known of it. */
export function openReceipt(
  tx: AgentTransaction,
  call: Pick<ReceiptRow, 'id' | 'turn' | 'origin' | 'tool' | 'args' | 'effect'>,
): void {
  const blank = { result: null, cut: false, reserves: null, decidedBy: null };
  tx.table('receipts', OWNER).put({
    ...call,
    ...blank,
    ordinal: tx.nextOrdinal(),
    at: tx.now,
    status: 'checking',
  });
}

/** The provider ran it within its reply, so there is nothing to vet or wait for. */
export function recordProviderCall(
  tx: AgentTransaction,
  { id: turn, origin, role }: TurnContext,
  { id: callId, name, args, result, isError, cut }: ProviderCall,
): void {
  const id = `${turn}.p${tx.nextOrdinal()}`;
  openReceipt(tx, { id, turn, origin, tool: name, args, effect: 'read' });
  tx.table('receipts', OWNER).patch(
    { id },
    { status: isError ? 'failed' : 'succeeded', result, cut },
  );

  const preview = headline(JSON.stringify(result).slice(0, 400));
  tx.announce(origin, { type: 'tool.called', turn, role, callId, name, args });
  tx.announce(origin, { type: 'tool.returned', turn, role, callId, name, isError, preview });
}

/** For a host tool whose work can be asked for, and so must be there for a verifier to see. */
export function withReceipt<T extends Json>(
  tx: AgentTransaction,
  turn: TurnContext,
  run: () => T,
  kept: (result: T) => Json,
): T {
  const { name: tool, args } = must(turn.pending[0], 'The tool call in hand');
  const id = callInHand(turn);
  openReceipt(tx, { id, turn: turn.id, origin: turn.origin, tool, args, effect: 'write' });
  const result = run();
  const status = isRefusal(result) ? 'refused' : 'succeeded';
  tx.table('receipts', OWNER).patch({ id }, { status, result: kept(result) });
  return result;
}

export function eraseReceipt(tx: AgentTransaction, id: string): void {
  tx.table('receipts', OWNER).patch({ id }, { args: null, result: null, reserves: null });
}

export function removeReceipt(tx: AgentTransaction, id: string): void {
  tx.table('receipts', OWNER).remove({ id });
}

function named(tx: AgentTransaction, { id }: CallContext): NamedCall {
  return nameCall(tx, must(tx.get('receipts', { id }), `Receipt ${id}`));
}

function tellCommitments(
  tx: AgentTransaction,
  { id, commitments }: CallContext,
  state: CallState | null,
): void {
  for (const commitment of commitments) {
    tx.send('commitment', commitment, { type: 'call.changed', call: id, state });
  }
}

function answerTurn(
  tx: AgentTransaction,
  call: CallContext,
  result: Json,
  isError: boolean,
  attached?: Attachment[],
): void {
  if (!call.detached)
    tx.send('turn', call.turn, { type: 'tool.returned', result, isError, attached });
}

function reservedRefusal(tx: AgentTransaction, { target }: CallContext): Refusal | undefined {
  if (target === null || !tx.get('receipts', { agent: tx.agent, reserves: target }))
    return undefined;
  return refuse(
    'target_reserved',
    'An earlier write to the same target has an unknown result. It stays reserved until a person records what happened.',
  );
}

const vet = hostAction<'call'>((tx, { context }) => tx.request(context.id, { kind: 'vet' }));

const interrupt = hostAction<'call'>((tx, { context }) => tx.interrupt(context.id));

/** The block may have been lifted since the effect met it. If not, the call's people hear of it. */
const recheckBlock = hostAction<'call'>((tx, { context }) => {
  const block = blockOn(tx);
  if (!block) return tx.send('call', context.id, { type: 'block.lifted' });
  notify(tx, context.origin, { id: block.id, notice: block.notice, news: false });
});

const askApproval = hostAction<'call'>((tx, { context, event }) => {
  const { id, origin, commitments } = context;
  const refusal = isAlreadyHeld(tx, context) ? APPROVAL_PENDING : reservedRefusal(tx, context);
  if (refusal) return tx.send('call', id, { type: 'refused', refusal });

  // While it is held, its receipt shows the approver what the review found.
  const result = (event.type === 'subagent.ended' && reviewRefusal(event)) || null;
  const found = result ? `\n${result.error.message}` : '';
  const reserves = approvalReserve(context);
  tx.table('receipts', OWNER).patch({ id }, { status: 'held', reserves, result });
  tellCommitments(tx, context, 'approval');
  answerTurn(tx, context, refuse('approval_pending', APPROVAL_PENDING.error.message + found), true);

  const { approvers } = tx.settings.approval;
  notify(tx, origin, {
    id: `approval:${id}`,
    premise: { table: 'receipts', id, status: 'held' },
    notice: {
      kind: 'approval_needed',
      call: named(tx, context),
      approvers,
      isApproverHere: approvers.some((approver) => mayRead(tx, origin, approver)),
      number: numberRequest(tx, origin, id),
      concern: result?.error ?? null,
    },
    commitment: commitments[0],
    news: false,
  });
});

/** A review speaks for the dialogue that it saw. */
function overtakenRefusal(
  tx: AgentTransaction,
  { conversation, sender }: CallContext,
): Refusal | undefined {
  if (!readable(tx, conversation, sender).some(({ kind }) => kind === 'message')) return undefined;
  return refuse(
    'not_run',
    'The requester wrote while it was being reviewed. Read that, and call again if it is still wanted.',
  );
}

/** Journals the call before it starts. Its authority is checked again, as it may have waited. */
const run = hostAction<'call'>((tx, { context, event }) => {
  const { id, effect, conversation, commitments, tries } = context;
  const isNewWrite = effect !== 'read' && tries === 1;
  const refusal =
    (event.type === 'subagent.ended' && overtakenRefusal(tx, context)) ||
    (isNewWrite && (writeRefusal(tx, conversation, commitments) ?? reservedRefusal(tx, context)));
  if (refusal) return tx.send('call', id, { type: 'refused', refusal });

  tx.table('receipts', OWNER).patch({ id }, { status: 'started', reserves: null, result: null });
  if (effect !== 'read') tellCommitments(tx, context, 'writing');
  tx.request(id, { kind: 'tool' });
});

const recordDecider = hostAction<'call'>((tx, { context, event }) => {
  if ('by' in event) tx.table('receipts', OWNER).patch({ id: context.id }, { decidedBy: event.by });
});

function whyUnknown({ event }: ActionArgs<'call'>): string {
  if (event.type === 'fault') return event.reason;
  const outcome = event.type === 'tool.ended' ? event.outcome : undefined;
  return outcome?.status === 'unknown' ? outcome.reason : 'it was cut off';
}

const askWhatHappened = hostAction<'call'>((tx, args) => {
  const { id, origin, sender, target, commitments } = args.context;
  const reason = headline(whyUnknown(args), 400);
  const result = refuse(
    'result_unknown',
    `The result of this write is unknown: ${reason}.${ADVICE_TO_MODEL}`,
  );

  tx.table('receipts', OWNER).patch({ id }, { status: 'uncertain', reserves: target, result });
  tellCommitments(tx, args.context, 'uncertain_write');
  answerTurn(tx, args.context, result, true);
  notify(tx, origin, {
    id: `uncertain:${id}`,
    premise: { table: 'receipts', id, status: 'uncertain' },
    notice: { kind: 'result_unknown', call: named(tx, args.context), requester: sender, reason },
    commitment: commitments[0],
    news: false,
  });
});

function conclude({
  event,
}: ActionArgs<'call'>): Pick<ReceiptRow, 'status' | 'result'> & { cut?: boolean } {
  const failed = (result: Json) => ({ status: 'failed', result }) as const;
  const refused = (result: Refusal) => ({ status: 'refused', result }) as const;

  switch (event.type) {
    case 'tool.ended':
      if (event.outcome.status === 'succeeded') return event.outcome;
      if (event.outcome.status === 'failed') return failed({ error: event.outcome.error });
      return failed(refuse('tool_failed', `It gave no result: ${event.outcome.reason}.`));
    case 'result.recorded': {
      const { happened, by, reason, result } = event;
      const status = happened ? 'succeeded' : 'failed';
      return { status, result: { happened, recordedBy: by, reason, result } };
    }
    case 'refused':
      return refused(event.refusal);
    case 'subagent.ended':
      return refused(must(reviewRefusal(event), "The review's reason"));
    case 'denied':
      return refused(
        refuse('approval_denied', `${event.by} denied it (${event.reason}). Do not retry it.`),
      );
    case 'abandon':
    case 'fault':
      return refused(refuse('not_run', 'It was stopped before it gave a result.'));
    default:
      return refused(refuse('approval_expired', 'Nobody approved it in time. Tell the requester.'));
  }
}

const recordOutcome = hostAction<'call'>((tx, args) => {
  const { context, event } = args;
  const { id, conversation, origin, commitments, detached } = context;
  const { status, result, cut = false } = conclude(args);

  const receipt = tx.get('receipts', { id });
  const uploads =
    (event.type === 'tool.ended' && 'uploads' in event.outcome && event.outcome.uploads) || [];
  if (receipt) attach(tx, receipt, uploads);
  const attached = uploads.map(referenceTo);

  const wasHeldOrStarted = receipt?.status !== 'checking';
  tx.table('receipts', OWNER).patch({ id }, { status, result, cut, reserves: null });
  tellCommitments(tx, context, null);
  answerTurn(tx, context, result, status !== 'succeeded', attached);
  const wasCleared = tx.peek('conversation', origin)?.context.resets !== context.resets;
  if (!detached || !wasHeldOrStarted || wasCleared || event.type === 'abandon') return;
  if (readDocument(tx, id, 'withheld')) return;

  const news = `Your call ${technicalCall(named(tx, context), 300)} ${status === 'refused' ? 'was refused' : status}:\n${fence('result', clip(JSON.stringify(result), 6_000))}`;
  const hearer = tx.peek('conversation', conversation)?.matches('open') ? conversation : origin;
  // A commitment wakes the model itself. Without one, only a person's decision is worth a turn.
  const wasDecided = tx.get('receipts', { id })?.decidedBy !== null;
  const isWorthATurn = commitments.length === 0 && wasDecided;
  const ordinal = isWorthATurn
    ? leaveResult(tx, hearer, news, context.message)
    : tellModel(tx, hearer, news);
  attach(tx, { origin, ordinal }, attached);
  if (isWorthATurn) tx.send('conversation', hearer, { type: 'result.arrived' });
});

export const actions = {
  vet,
  run,
  interrupt,
  recheckBlock,
  askApproval,
  askWhatHappened,
  recordDecider,
  recordOutcome,
};
