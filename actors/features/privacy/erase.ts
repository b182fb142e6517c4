/** Erasing a conversation: its words go, and who closed what, and when, stays. */

import { eraseCommitmentRow } from '../../core/commitment/project.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import { workspaceOf } from '../../core/protocols/workspace.ts';
import { withholdWork } from '../../core/tables/audience.ts';
import { redactMessages } from '../../core/tables/messages.ts';
import { removeDocumentsOf } from '../../kernel/documents.ts';
import { type Refusal, refuse } from '../../kernel/refusal.ts';
import { rowsOf, type Sliced } from '../../kernel/slices.ts';
import type { Range } from '../../kernel/tables.ts';
import { ERASED } from '../../kernel/text.ts';
import type { AgentTransaction, Rewrite } from '../../kernel/transaction.ts';
import { blankRequest, eraseVerdicts } from '../../pins/stored.ts';
import { eraseShares } from './commands.ts';

/** A write must be accounted for before the record of it can go. */
export function erasureRefusal(tx: AgentTransaction, origin: string): Refusal | undefined {
  const open = (['started', 'uncertain'] as const)
    .flatMap((status) => tx.find('receipts', { agent: tx.agent, status, origin }))
    .find(({ effect }) => effect !== 'read');
  if (!open) return undefined;
  const next =
    open.status === 'started' ? 'Try again once it has ended' : 'Record its result first';
  return refuse('not_allowed', `The write ${open.id} has no result yet. ${next}.`);
}

/** For one that has closed. */
export function blankCommitment(tx: AgentTransaction, work: { id: string; origin: string }): void {
  const { id } = work;
  removeDocumentsOf(tx, id);
  eraseCommitmentRow(tx, id);
  eraseVerdicts(tx, id);
  eraseShares(tx, id);
  blankRequest(tx, work, ERASED);
  withholdWork(tx, work, 'its conversation was erased');
  if (tx.hasOwnWorkspaces) tx.send('workspace', workspaceOf(id), { type: 'erased' });
}

const LABEL = /^- (\S+) commitment:\S+(?=: )/gm;

function isDigest({ role, id }: Pick<MessageRow, 'role' | 'id'>): boolean {
  return role === 'notice' && id.startsWith('digest:');
}

/** A digest names work by its key, which is made of the requester's words. */
function withoutKeys(
  tx: AgentTransaction,
  origin: string,
  { text, extra }: Pick<MessageRow, 'text' | 'extra'>,
): string {
  const isErased = (id: string): boolean => tx.get('commitments', { id })?.origin === origin;
  if (extra?.names?.some(isErased)) return ERASED;
  return text.replace(LABEL, (line, id: string) => (isErased(id) ? `- ${id}` : line));
}

export function blankDigestsIn(
  tx: AgentTransaction,
  conversation: string,
  origin: string,
  range?: Range,
): Sliced {
  const blank = (row: MessageRow): string =>
    isDigest(row) ? withoutKeys(tx, origin, row) : row.text;
  return redactMessages(tx, { conversation, role: 'notice' }, blank, range);
}

export function* blankDigests(tx: AgentTransaction, origin: string): Sliced {
  if (tx.find('commitments', { origin }, { limit: 1 }).length === 0) return;
  // No index has one agent's conversations in this order.
  for (const { id, agent } of rowsOf(tx, 'conversations', {}, 'id')) {
    if (agent === tx.agent) yield* blankDigestsIn(tx, id, origin);
    yield;
  }
}

/** Takes the conversation's events off the record, and the digests that still name its work. */
export function withoutEventsOf(tx: AgentTransaction, erased: string): Rewrite {
  return (origin, said) => {
    if (origin === erased) return null;
    if (said.type !== 'message' || !isDigest(said)) return said;
    const row = tx.get('messages', { conversation: origin, role: 'notice', id: said.id });
    const digest = { text: said.text || (row?.text ?? ''), extra: row?.extra ?? null };
    return withoutKeys(tx, erased, digest) === digest.text ? said : null;
  };
}
