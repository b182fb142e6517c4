/** Retention. Who owed what to whom stays, with who closed it and when. */

import { collect, rowsOf, type Sliced } from '../../kernel/slices.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { removeText } from './note/stored.ts';
import { removeChange } from './obligation/project.ts';

/** A duty never closes, but its occurrences do, and each keeps a row that says who closed it. */
export function* expireObligation(
  tx: AgentTransaction,
  id: string,
  cutoff: number,
): Sliced<boolean> {
  const row = tx.get('obligations', { id });
  if (!row || (!row.schedule && (row.closedAt ?? Infinity) >= cutoff)) return false;

  const range = { before: row.version };
  for (const change of rowsOf(tx, 'obligation_changes', { obligation: id }, 'version', range)) {
    if (change.at >= Math.min(cutoff, row.closedAt ?? Infinity)) break;
    removeChange(tx, id, change.version);
    yield;
  }
  return false;
}

/** A note loses its text once all that it gave has closed. One that failed may yet be read on. */
export function* expireNote(tx: AgentTransaction, id: string, cutoff: number): Sliced<boolean> {
  const note = tx.get('notes', { id });
  if (note && (note.status !== 'read' || note.receivedAt >= cutoff)) return false;

  const isRecent = ({ obligation }: { obligation: string }): boolean =>
    (tx.get('obligations', { id: obligation })?.closedAt ?? Infinity) >= cutoff;
  const recent = yield* collect(rowsOf(tx, 'mentions', { note: id }, 'ordinal'), isRecent, 1);
  if (recent.length === 0) removeText(tx, id);
  return recent.length === 0;
}
