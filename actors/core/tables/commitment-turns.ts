/** Which turns worked for which commitments. */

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
  return reads
    .find('commitment_turns', { commitment })
    .filter(({ role }) => role === 'agent' || role === 'helper')
    .flatMap(({ turn }) => reads.find('receipts', { turn }))
    .sort((a, b) => a.ordinal - b.ordinal);
}
