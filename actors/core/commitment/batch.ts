/** Decisions on many commitments at once. People get one list, never a notice for each. */

import { readDocument } from '../../kernel/documents.ts';
import { DAY_MS } from '../../kernel/limits.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { NamedWork, Notice } from '../protocols/notices.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { maySeeWork } from '../tables/audience.ts';
import { aboutCommitment, audit } from '../tables/audit.ts';
import { nameWork, notify } from '../tables/notices.ts';
import { dropProposal, keepProposal, type Proposal } from '../tables/proposals.ts';

function named(reads: Reads, { id, key }: Proposal['items'][number]): NamedWork {
  return nameWork(reads, { id, key, requester: reads.get('commitments', { id })?.requester ?? '' });
}

/** A model may only propose to end work. The host lists the batch, and a person confirms it. */
export function propose(tx: AgentTransaction, turn: TurnContext, added: Proposal['items']): void {
  const { id, origin, sender, toolCalls } = turn;
  const earlier = readDocument(tx, origin, 'proposal');
  const kept =
    earlier?.turn === id
      ? earlier.items.filter((item) => added.every((other) => other.id !== item.id))
      : [];
  const items = [...kept, ...added];
  keepProposal(tx, origin, { turn: id, at: tx.now, sender, items });

  const listed = items.map((item) => ({
    work: named(tx, item),
    action: item.action,
    reason: item.reason,
  }));
  const notice = { kind: 'ending_proposed', requester: sender, items: listed } as const;
  notify(tx, origin, { id: `proposal:${id}.${toolCalls}`, notice, news: false });
}

/** Whatever a person says next instead of `/confirm` declines it, so a later `/confirm` cannot apply it by mistake. */
export function declineProposal(tx: AgentTransaction, conversation: string, from: string): void {
  if (readDocument(tx, conversation, 'proposal')?.sender !== from) return;
  dropProposal(tx, conversation);
}

/** Applies the conversation's proposal and says what came of it. Gives nothing if this person has none. */
export function confirmProposal(
  tx: AgentTransaction,
  conversation: string,
  from: string,
): Notice | undefined {
  const proposal = readDocument(tx, conversation, 'proposal');
  if (proposal?.sender !== from || tx.now - proposal.at > DAY_MS) return undefined;

  dropProposal(tx, conversation);
  const items = proposal.items.map((item) => {
    const { id, version, action, reason } = item;
    const [row, work] = [tx.get('commitments', { id }), named(tx, item)];
    if (row?.version !== version) return { work, status: row?.status, changed: true };

    const quiet = row.origin === conversation;
    const type = action === 'cancel' ? 'cancelled' : 'closed_incomplete';
    // The reason is told at the origin, and was made of what is said here.
    const told = quiet ? reason : 'confirmed in another conversation';
    tx.send('commitment', id, { type, by: from, reason: told, quiet });
    const ended = action === 'cancel' ? 'commitment.cancelled' : 'commitment.closed';
    audit(tx, { action: ended, ...aboutCommitment(row), by: from, reason: told });
    return { work, status: type, changed: false } as const;
  });
  return { kind: 'ending_confirmed', items };
}

/** Once the last of a turn's requested verifications has ended, tells how they all came out. */
export function reportVerifications(tx: AgentTransaction, turn: string): void {
  const batch = readDocument(tx, turn, 'batch');
  const isRunning = (id: string): boolean => {
    const commitment = tx.peek('commitment', id);
    return commitment?.hasTag('verifying') === true && commitment.context.batch === turn;
  };
  if (!batch || batch.commitments.some(isRunning)) return;

  const items = batch.commitments.flatMap((id) => {
    const row = tx.get('commitments', { id });
    return row && maySeeWork(tx, batch.origin, row)
      ? { work: nameWork(tx, row), status: row.status }
      : [];
  });
  if (items.length === 0) return;
  notify(tx, batch.origin, {
    id: `batch:${turn}.${items.length}`,
    notice: { kind: 'checked', items },
  });
}
