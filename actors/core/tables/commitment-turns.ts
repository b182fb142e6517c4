/** Which turns worked for which commitments. */

import { rowsOf, type Sliced, take } from '../../kernel/slices.ts';
import { must, type Range, type Reads } from '../../kernel/tables.ts';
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

/** A receipt that may lack its arguments or its result, where those are long. */
export type ShortReceipt = Omit<ReceiptRow, 'args' | 'result'> & Partial<ReceiptRow>;

/** The range that gives those. A result may hold a megabyte, and a turn may have hundreds. */
export const SHORT: Range = { longest: 16_384 };

export function wholeReceipt(reads: Reads, receipt: ShortReceipt): ReceiptRow {
  if ('args' in receipt && 'result' in receipt) return receipt as ReceiptRow;
  return must(reads.get('receipts', { id: receipt.id }), `Receipt ${receipt.id}`);
}

function workingTurns(reads: Reads, commitment: string): string[] {
  return reads
    .find('commitment_turns', { commitment })
    .flatMap(({ turn, role }) => (role === 'agent' || role === 'helper' ? turn : []));
}

/** The receipts of all attempts and of their helpers, oldest first. */
export function receiptsOf(reads: Reads, commitment: string): ShortReceipt[] {
  return workingTurns(reads, commitment)
    .flatMap((turn) => reads.find('receipts', { turn }, SHORT))
    .sort((a, b) => a.ordinal - b.ordinal);
}

/** The same, whole. */
export function* readReceipts(reads: Reads, commitment: string): Sliced<ReceiptRow[]> {
  const receipts: ReceiptRow[] = [];
  for (const turn of workingTurns(reads, commitment))
    receipts.push(...(yield* take(rowsOf(reads, 'receipts', { turn }, 'ordinal'), Infinity)));
  return receipts.sort((a, b) => a.ordinal - b.ordinal);
}
