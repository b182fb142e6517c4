/** What follows an obligation between conversations, so that it can be taken back. */

import type { Range } from '../../../core/protocols/rows.ts';
import type { AgentTransaction } from '../../../kernel/transaction.ts';
import { borrow } from '../../privacy/borrow.ts';
import type { ObligationRow } from './kinds.ts';

/** Notes that a turn reads the obligation. `isUnasked` puts it in the turn's prompt. */
export function recordExposure(
  tx: AgentTransaction,
  turn: { id: string; origin: string },
  { id, origin: lender }: ObligationRow,
  isUnasked = false,
): void {
  borrow(tx, turn, { kind: 'obligation', id, lender });
  const key = { obligation: id, conversation: turn.origin };
  if (isUnasked || !tx.get('obligation_exposures', key))
    tx.put('obligation_exposures', { ...key, turn: isUnasked ? turn.id : null });
}

/** Withholds what the agent recorded while it drew on a source that is now cut off. Gives the ids. */
export function withholdRecorded(tx: AgentTransaction, origin: string, span: Range): string[] {
  const derived = tx
    .find('obligations', { agent: tx.agent, origin }, span)
    .filter(({ turn }) => turn !== null);
  for (const { id } of derived) {
    tx.send('obligation', id, {
      type: 'questioned',
      because: 'untrusted_provenance',
      by: 'host',
      reason: 'it drew on a source that may no longer be shown',
    });
  }
  return derived.map(({ id }) => id);
}
