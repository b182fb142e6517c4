import type { Sliced } from '../../kernel/slices.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { ConversationRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    conversations: Table<ConversationRow, typeof OWNER>;
  }
}

interface Start {
  /** What the outside world calls it. */
  conversation: string;
  from: string;
  audience?: string[];
  connector?: string;
}

export function startConversation(
  tx: AgentTransaction,
  { conversation: name, from, audience = [], connector }: Start,
): ConversationRow {
  const row = {
    id: tx.newId('v'),
    agent: tx.agent,
    name,
    owner: from,
    audience: [...new Set([from, ...audience])],
    connector: connector ?? null,
  };
  tx.table('conversations', OWNER).put(row);
  tx.spawn('conversation', tx.agent, { id: row.id, helperTask: null });
  return row;
}

export function setAudience(tx: AgentTransaction, id: string, audience: string[]): void {
  tx.table('conversations', OWNER).patch({ id }, { audience });
}

/** Takes the platform's word on who can read a conversation. */
export function* withMembers(
  tx: AgentTransaction,
  row: ConversationRow,
  members: string[] | undefined,
): Sliced<ConversationRow> {
  if (!members) return row;
  const before = new Set(row.audience);
  if (members.length === before.size && members.every((member) => before.has(member))) return row;

  for (const feature of tx.composition.features)
    if (feature.beforeMembers) yield* feature.beforeMembers(tx, row, members);
  setAudience(tx, row.id, members);
  return { ...row, audience: members };
}
