import type { Happenings } from '../../core/protocols/feature.ts';
import { readDocument } from '../../kernel/documents.ts';
import type { Range } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { BorrowedRow } from './records.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    borrowed: Table<BorrowedRow, typeof OWNER>;
  }
}

/** Notes that a turn is about to be shown something from elsewhere, so that it can be cut off again. */
export function borrow(
  tx: AgentTransaction,
  { origin, turn, source }: Happenings['source.read'],
): void {
  if (source.lender === origin) return;

  const clears = readDocument(tx, origin, 'clears')?.length ?? 0;
  const key = { origin, clears, kind: source.kind, id: source.id };
  if (tx.get('borrowed', key)) return;
  tx.table('borrowed', OWNER).put({
    ...key,
    ...source,

    ordinal: tx.nextOrdinal(),
    turn,
  });
}

/** Forgets what a conversation borrowed within a span of ordinals, or ever. */
export function forgetBorrowed(tx: AgentTransaction, origin: string, span?: Range): void {
  for (const { clears, kind, id } of tx.find('borrowed', { origin }, span))
    tx.table('borrowed', OWNER).remove({ origin, clears, kind, id });
}
