/** Reads a commitment for an operator. */

import { allowedActions, needsAttempt } from '../../../actors/core/commitment/decisions.ts';
import type { CommitmentStatus } from '../../../actors/core/protocols/commitment.ts';
import { waitReasonOf } from '../../../actors/core/protocols/commitment-status.ts';
import { askFeatures } from '../../../actors/core/protocols/feature.ts';
import type { CommitmentRow, ReceiptRow } from '../../../actors/core/protocols/rows.ts';
import { WAITS, waitFor } from '../../../actors/core/protocols/waits.ts';
import {
  addSpend,
  NO_SPEND,
  readAccount,
  shortfall,
} from '../../../actors/core/tables/accounts.ts';
import { attachmentsAt } from '../../../actors/core/tables/attachments.ts';
import { auditOfCalls } from '../../../actors/core/tables/audit.ts';
import { readReceipts } from '../../../actors/core/tables/commitment-turns.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import type { Sliced } from '../../../actors/kernel/slices.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import type { ActorView, AgentReader } from '../../../actors/kernel/transaction.ts';
import { amendmentsOf, requestOf } from '../../../actors/pins/stored.ts';
import type { Slots } from '../../adapters/models/slots.ts';
import type { Core } from '../../engine/core.ts';
import { orNotFound, shaped } from '../define/operation.ts';
import type { CommitmentDetail, CommitmentItem, ReceiptItem } from './commitment-shapes.ts';
import {
  amendmentSchema,
  commitmentSchema,
  pastVerdictSchema,
  receiptSchema,
} from './commitment-shapes.ts';
import { holdupOf, providerTrouble } from './holdups.ts';

export function receiptItem(row: ReceiptRow): ReceiptItem {
  return shaped(receiptSchema, row, { at: instant(row.at) });
}

const SUBAGENT_WAITS = {
  worker: 'It is waiting for a worker. Start one with `pinhold worker`.',
  provider: 'A model provider is unavailable. The host keeps trying.',
  agent: 'The agent is stopped, disabled, paused or at its daily cap.',
};

function nextStep(commitment: ActorView<'commitment'>, status: CommitmentStatus): string {
  const { escalation, closure, sender } = commitment.context;
  const steps: Partial<Record<CommitmentStatus, string>> = {
    proposed: `It is an offer, and starts if ${sender} says yes.`,
    drafting: 'A writer is setting its criteria.',
    open: 'The agent will make its next attempt.',
    in_progress: 'The agent is working on it.',
    verifying: 'It is being verified.',
    waiting: waitFor(waitReasonOf(commitment))?.next(commitment.context),
    escalated: `It stopped because ${escalation}. Resume or close it.`,
    paused: 'Commitments are off for its agent. Turn them on to resume it.',
    completed: 'Nothing: it is verified.',
  };
  return steps[status] ?? `Nothing: it was closed by ${closure?.by} (${closure?.reason}).`;
}

/** The chart waits on until an approved call has ended, but by then no person is needed. */
function isApproved(view: AgentReader, { context }: ActorView<'commitment'>): boolean {
  return Object.keys(context.calls).every((id) => view.get('receipts', { id })?.status !== 'held');
}

/** `slots` matter only for work that may be in a model call. */
export function commitmentItem(
  view: AgentReader,
  row: CommitmentRow,
  slots?: Slots,
): CommitmentItem {
  const { id, status, requester, conversation, closedAt } = row;
  const commitment = view.peek('commitment', id);
  const running = closedAt === null ? view.find('subagents', { conversation, outcome: null }) : [];
  const subagents = running.filter(({ commitments }) => commitments.includes(id));
  const stuckOn = subagents.find(({ waitingFor }) => waitingFor)?.waitingFor;
  // An outside turn is kept waiting for its approver, so its attempt goes on meanwhile.
  const isAsking =
    status === 'in_progress' &&
    askFeatures(view, (feature) => feature.awaited?.(view, row.origin, { id: null, owns: [id] }));
  const ownWait = isAsking ? 'approval' : commitment && waitReasonOf(commitment);
  const awaitsResult = commitment && ownWait === 'approval' && isApproved(view, commitment);

  const isResting = commitment && (status === 'escalated' || status === 'waiting');
  const spent =
    isResting &&
    (ownWait === 'allowance' || needsAttempt(commitment)) &&
    shortfall(view, commitment.context);

  const criteria = readDocument(view, id, 'card')?.criteria ?? [];
  const waived = criteria.flatMap((criterion) => (criterion.waived ? criterion.id : []));

  let next =
    closedAt === null ? 'Its snapshot is set aside: see health.' : 'Nothing: it is closed.';
  if (commitment) next = nextStep(commitment, status);
  if (commitment && (status === 'open' || status === 'in_progress'))
    next = holdupOf(view, [commitment.context.turn], slots) ?? next;
  if (status === 'drafting' || status === 'verifying') {
    const turns = subagents.map((subagent) => subagent.id);
    next = providerTrouble(view, turns, slots)?.message ?? next;
  }
  if (spent && status === 'escalated')
    next = `It stopped because ${commitment?.context.escalation}. It has used up its ${spent}, so raise that limit before you resume it, or close it.`;
  if (commitment?.hasTag('amending'))
    next = `A writer is reading what ${requester} has said since.`;
  if (status === 'completed' && waived.length > 0)
    next = `Nothing: it is verified, apart from what was waived (${waived.join(', ')}).`;
  if (commitment && isAsking) next = WAITS.approval.next(commitment.context);
  if (stuckOn && !ownWait) next = SUBAGENT_WAITS[stuckOn];
  if (awaitsResult) next = 'It wakes when the approved call has ended.';

  return shaped(commitmentSchema, row, {
    title: headline(requestOf(view, id).description),
    conversation: view.get('conversations', { id: row.origin })?.name ?? row.origin,
    waitingFor: awaitsResult ? 'external' : (ownWait ?? stuckOn ?? null),
    next,
    spent: spent || null,
    waived,
    createdAt: instant(row.createdAt),
    closedAt: closedAt === null ? null : instant(closedAt),
  });
}

function spendOf(view: AgentReader, commitment: string): CommitmentDetail['spend'] {
  const turns = view
    .find('commitment_turns', { commitment })
    .flatMap(({ turn }) => view.get('usage', { turn }) ?? []);
  const byRole: CommitmentDetail['spend']['byRole'] = {};
  for (const usage of turns) byRole[usage.role] = addSpend(byRole[usage.role] ?? NO_SPEND, usage);

  const byTurn = turns
    .sort((a, b) => a.at - b.at)
    .map(({ agent: _agent, at: _at, ...usage }) => usage);
  return { total: turns.reduce(addSpend, NO_SPEND), byRole, byTurn };
}

/** A decision about a call moves no version, so it has that of the entry before it. */
function historyOf(view: AgentReader, row: CommitmentRow): CommitmentDetail['history'] {
  const own = view.find('history', { commitment: row.id });
  const calls = auditOfCalls(view, row).map(({ ordinal, at, action, by, reason, ...call }) => {
    const { version, status } = own.findLast((entry) => entry.ordinal < ordinal) ?? row;
    const about = { receipt: String(call.subject), ...call.details };
    return { ordinal, version, at, event: action, status, by, reason, call: about };
  });
  return [...own.map(({ agent: _agent, commitment: _id, ...entry }) => entry), ...calls]
    .sort((a, b) => a.ordinal - b.ordinal)
    .map(({ ordinal: _ordinal, ...entry }) => ({ ...entry, at: instant(entry.at) }));
}

export function* commitmentDetail(core: Core, id: string): Sliced<CommitmentDetail> {
  // These may be many and long. The rest is read after them, at once.
  const receipts = yield* readReceipts(core.store, id);
  const row = commitmentRow(core, id);
  const view = core.loop.view(row.agent);
  const commitment = view.peek('commitment', id);
  const { description, words, heard } = requestOf(view, id);
  const asked = view.get('messages', { conversation: row.origin, ordinal: heard });
  const hasFiles = view.get('attachments', { origin: row.origin }) !== undefined;
  const { limit, used, reserved } = readAccount(view, id);
  const { deadline, reviewAt } = commitment?.context ?? {};
  const amendments = amendmentsOf(view, id);

  return {
    ...commitmentItem(view, row, core.slots),
    description,
    request: words,
    attachments: asked && asked.state !== 'withheld' ? attachmentsAt(view, row.origin, heard) : [],
    audience: view.get('conversations', { id: row.origin })?.audience ?? [],
    deadline: deadline ? instant(deadline) : null,
    reviewAt: reviewAt ? instant(reviewAt) : null,
    card: readDocument(view, id, 'card') ?? null,
    cardVersion: amendments.length + 1,
    amendments: amendments.map((one, index) =>
      shaped(amendmentSchema, one, { version: index + 2, at: instant(one.at) }),
    ),
    answer: readDocument(view, id, 'answer')?.text ?? null,
    actions: commitment ? allowedActions(commitment) : [],
    allowance: { limit, used, reservedCalls: reserved },
    spend: spendOf(view, id),
    verdicts: view.find('verdicts', { commitment: id }).map((verdict) => {
      const cardVersion = amendments.filter(({ ordinal }) => ordinal < verdict.ordinal).length + 1;
      return shaped(pastVerdictSchema, verdict, { at: instant(verdict.at), cardVersion });
    }),
    receipts: receipts.map((receipt) => {
      const attachments = hasFiles ? attachmentsAt(view, receipt.origin, receipt.ordinal) : [];
      return { ...receiptItem(receipt), ...(attachments.length > 0 && { attachments }) };
    }),
    resources: readDocument(view, id, 'resources') ?? [],
    history: historyOf(view, row),
  };
}

/** The commitment that an operation's `id` names. */
export function commitmentRow({ store }: Core, id: string): CommitmentRow {
  return orNotFound(
    store.get('commitments', { id }),
    `id: there is no commitment "${id}". List the commitments to find it.`,
  );
}
