import { readDocument } from '../../core/protocols/rows.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { BorrowedRow } from './records.ts';

/** Notes that a turn is about to be shown something from elsewhere, so that it can be cut off again. */
export function borrow(
  tx: AgentTransaction,
  { origin, id: turn }: { origin: string; id: string | null },
  source: Pick<BorrowedRow, 'kind' | 'id' | 'lender'>,
): void {
  if (source.lender === origin) return;

  const clears = readDocument(tx, origin, 'clears')?.length ?? 0;
  const key = { origin, clears, kind: source.kind, id: source.id };
  if (tx.get('borrowed', key)) return;
  tx.put('borrowed', {
    ...key,
    ...source,
    agent: tx.agent,
    ordinal: tx.nextOrdinal(),
    turn,
  });
}
