import type { ConversationRow } from '../../core/protocols/rows.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { recheck } from './cut-off.ts';

/** Takes the platform's word on who can read a conversation, and cuts off what that rules out. */
export function withMembers(
  tx: AgentTransaction,
  row: ConversationRow,
  members: string[] | undefined,
): ConversationRow {
  if (!members) return row;
  const before = new Set(row.audience);
  if (members.length === before.size && members.every((member) => before.has(member))) return row;

  tx.patch('conversations', { id: row.id }, { audience: members });
  recheck(tx, { origin: row.id });
  recheck(tx, { lender: row.id });
  return { ...row, audience: members };
}
