/** Which turns worked for which commitments. */

import { atOnce, rowsOf, type Sliced, take } from '../../kernel/slices.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Role } from '../protocols/model.ts';
import type { CommitmentTurnRow, ReceiptRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    commitment_turns: Table<CommitmentTurnRow, typeof OWNER>;
  }
}

export function tieTurn(
  tx: AgentTransaction,
  commitment: string,
  turn: { id: string; role: Role },
): void {
  tx.table('commitment_turns', OWNER).put({ commitment, turn: turn.id, role: turn.role });
}

/** The receipts of all attempts and of their helpers, oldest first. */
export function receiptsOf(reads: Reads, commitment: string): ReceiptRow[] {
  return atOnce(readReceipts(reads, commitment));
}

export function* readReceipts(reads: Reads, commitment: string): Sliced<ReceiptRow[]> {
  const receipts: ReceiptRow[] = [];
  for (const { turn, role } of reads.find('commitment_turns', { commitment })) {
    if (role === 'agent' || role === 'helper')
      receipts.push(...(yield* take(rowsOf(reads, 'receipts', { turn }, 'ordinal'), Infinity)));
  }
  return receipts.sort((a, b) => a.ordinal - b.ordinal);
}
