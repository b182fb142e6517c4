/** Decisions on many commitments at once. People get one list, never a notice for each. */

import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import { DAY_MS } from '../../kernel/limits.ts';
import { count, headline } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Proposal } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { maySeeWork } from '../tables/audience.ts';
import { notify } from '../tables/notices.ts';

/** A model may only propose to end work. The host lists the batch, and a person confirms it. */
export function propose(tx: AgentTransaction, turn: TurnContext, added: Proposal['items']): void {
  const { id, origin, sender, toolCalls } = turn;
  const earlier = readDocument(tx, origin, 'proposal');
  const kept =
    earlier?.turn === id
      ? earlier.items.filter((item) => added.every((other) => other.id !== item.id))
      : [];
  const items = [...kept, ...added];
  writeDocument(tx, { id: origin, origin }, 'proposal', {
    turn: id,
    at: tx.now,
    sender,
    items,
  });

  const lines = items.map(
    ({ id, key, action, reason }) => `\n- ${action} ${key} (${id}): ${headline(reason)}`,
  );
  const text = `${sender}: the agent proposes to end ${count(items.length, 'commitment')}. Send /confirm to apply this.${lines.join('')}`;
  notify(tx, origin, { id: `proposal:${id}.${toolCalls}`, text, news: false });
}

/** Whatever a person says next instead of `/confirm` declines it, so a later `/confirm` cannot apply it by mistake. */
export function declineProposal(tx: AgentTransaction, conversation: string, from: string): void {
  if (readDocument(tx, conversation, 'proposal')?.sender !== from) return;
  removeDocument(tx, conversation, 'proposal');
}

/** Applies the conversation's proposal and says what came of it. Gives nothing if this person has none. */
export function confirmProposal(
  tx: AgentTransaction,
  conversation: string,
  from: string,
): string | undefined {
  const proposal = readDocument(tx, conversation, 'proposal');
  if (proposal?.sender !== from || tx.now - proposal.at > DAY_MS) return undefined;

  removeDocument(tx, conversation, 'proposal');
  const lines = proposal.items.map(({ id, key, version, action, reason }) => {
    const row = tx.get('commitments', { id });
    if (row?.version !== version)
      return `- ${key}: left as it is, because it has changed (now ${row?.status})`;

    const quiet = row.origin === conversation;
    const type = action === 'cancel' ? 'cancelled' : 'closed_incomplete';
    // The reason is told at the origin, and was made of what is said here.
    const told = quiet ? reason : 'confirmed in another conversation';
    tx.send('commitment', id, { type, by: from, reason: told, quiet });
    return `- ${key}: ${type}`;
  });
  return ['Confirmed.', ...lines].join('\n');
}

/** Once the last of a turn's requested verifications has ended, tells how they all came out. */
export function reportVerifications(tx: AgentTransaction, turn: string): void {
  const batch = readDocument(tx, turn, 'batch');
  const isRunning = (id: string): boolean => {
    const commitment = tx.peek('commitment', id);
    return commitment?.hasTag('verifying') === true && commitment.context.batch === turn;
  };
  if (!batch || batch.commitments.some(isRunning)) return;

  const lines = batch.commitments.flatMap((id) => {
    const row = tx.get('commitments', { id });
    return row && maySeeWork(tx, batch.origin, row)
      ? `\n- ${row.key}: ${row.status === 'completed' ? 'verified' : `not verified (${row.status})`}`
      : [];
  });
  if (lines.length === 0) return;
  const text = `Checked ${count(lines.length, 'commitment')}:${lines.join('')}`;
  notify(tx, batch.origin, { id: `batch:${turn}.${lines.length}`, text });
}
