/** An operator takes back something that an agent has been shown. */

import { reviewersOfCall } from '../../core/call/review.ts';
import { isDialogue } from '../../core/prompts/record.ts';
import { react } from '../../core/protocols/feature.ts';
import type { CommitmentRow, MessageRow } from '../../core/protocols/rows.ts';
import { withholdWork } from '../../core/tables/audience.ts';
import { dropUnread } from '../../core/tables/inbox.ts';
import { withhold } from '../../core/tables/messages.ts';
import { readDocument } from '../../kernel/documents.ts';
import { type Refusal, refuse } from '../../kernel/refusal.ts';
import type { Sliced } from '../../kernel/slices.ts';
import { fieldsOf } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { cutOff, cutOffAhead, recheck, reviewersOfWork, wasReviewed } from './cut-off.ts';

export const REVOCABLE = ['message', 'receipt', 'commitment'] as const;

type Revoke = (tx: AgentTransaction, conversation: string, id: string) => Sliced<boolean>;

/** A call is reviewed as it is made, so one whose review outlasted a message came just before it. */
const CALLS_BEFORE = 200;

/** What the agent has only overheard waits in its inbox, but is in a writer's or verifier's record. */
function wasSeenInReview(tx: AgentTransaction, message: MessageRow): boolean {
  if (!isDialogue(message)) return false;
  const { conversation: origin, ordinal } = message;
  const work = tx.find('commitments', { agent: tx.agent, origin });
  const calls = [
    { before: ordinal, newestFirst: true, limit: CALLS_BEFORE },
    { after: ordinal },
  ].flatMap((range) => fieldsOf(tx, 'receipts', { origin }, ['id'], range));
  const reviewers = [
    ...work.flatMap(({ id }) => reviewersOfWork(tx, id)),
    ...calls.flatMap(({ id }) => reviewersOfCall(tx, id)),
  ];
  return wasReviewed(
    tx,
    reviewers,
    { after: ordinal, before: Infinity },
    (entry) => entry === ordinal,
  );
}

/** Work that was withheld for a later source still has its beginnings in the conversation. */
function isCutOffWhole(tx: AgentTransaction, { id, origin, ordinal }: CommitmentRow): boolean {
  const spans = readDocument(tx, origin, 'withheld_spans') ?? [];
  const isCovered = spans.some(({ after, before }) => after < ordinal && ordinal < before);
  return isCovered && readDocument(tx, id, 'withheld') !== undefined;
}

/** Each gives whether there was such a thing. That is marked last, so that a second try is not passed over. */
const REVOKE: Record<(typeof REVOCABLE)[number], Revoke> = {
  *message(tx, conversation, id) {
    const message = tx.get('messages', { conversation, role: 'user', id });
    if (!message || message.state === 'withheld') return message !== undefined;

    const { ordinal, turn } = message;
    const wasRead = !tx.get('inbox', { conversation, ordinal }) || wasSeenInReview(tx, message);
    const source = { kind: 'message', id, ordinal, turn } as const;
    const made = wasRead && (yield* cutOffAhead(tx, conversation, source));

    withhold(tx, message);
    dropUnread(tx, conversation, (item) => item.ordinal === ordinal);
    react(tx, 'message.revoked', { message, wasRead });
    if (made) cutOff(tx, conversation, [source], made);
    return true;
  },

  *receipt(tx, origin, id) {
    const receipt = tx.get('receipts', { id, origin });
    if (!receipt || readDocument(tx, id, 'withheld')) return receipt !== undefined;

    const source = { kind: 'receipt', id, ordinal: receipt.ordinal, turn: receipt.turn } as const;
    const made = yield* cutOffAhead(tx, origin, source);
    withholdWork(tx, receipt, 'it was revoked');
    cutOff(tx, origin, [source], made);
    recheck(tx, { lender: origin, kind: 'receipt', id: receipt.turn }, () => false);
    return true;
  },

  *commitment(tx, origin, id) {
    const row = tx.get('commitments', { id, origin });
    if (!row || isCutOffWhole(tx, row)) return row !== undefined;

    const source = { kind: 'commitment', id, ordinal: row.ordinal - 1, turn: null } as const;
    cutOff(tx, origin, [source], yield* cutOffAhead(tx, origin, source));
    return true;
  },
};

/** The same one again changes nothing. */
export function* revokeMaterial(
  tx: AgentTransaction,
  conversation: string,
  kind: (typeof REVOCABLE)[number],
  id: string,
): Sliced<{ revoked: true } | Refusal> {
  if (yield* REVOKE[kind](tx, conversation, id)) return { revoked: true };
  return refuse('not_found', `id: this conversation has no such ${kind}. Check its kind and id.`);
}
