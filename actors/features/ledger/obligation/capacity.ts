import { type Refusal, refuse } from '../../../kernel/refusal.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';

/** How many more the ledger holds. Below zero if its capacity was lowered. */
export function roomIn(reader: AgentReader): number {
  const open = reader.count('obligations', { agent: reader.agent, closedAt: null });
  return reader.settings.obligations.capacity - open;
}

export function capacityRefusal(reader: AgentReader): Refusal | undefined {
  if (roomIn(reader) > 0) return undefined;
  return refuse(
    'capacity_exhausted',
    `Nothing was recorded: the ledger is at its capacity of ${reader.settings.obligations.capacity} open obligations. Close some first.`,
  );
}
