/** What follows an obligation between conversations, so that it can be taken back. */

import { react } from '../../../core/protocols/feature.ts';
import type { Range } from '../../../kernel/tables.ts';
import type { AgentTransaction } from '../../../kernel/transaction.ts';
import type { ExposureRow, ObligationRow } from './kinds.ts';

const OWNER = Symbol();

declare module '../../../kernel/tables.ts' {
  interface Tables {
    obligation_exposures: Table<ExposureRow, typeof OWNER>;
  }
}

/** Notes that a turn reads the obligation. `isUnasked` puts it in the turn's prompt. */
export function recordExposure(
  tx: AgentTransaction,
  turn: { id: string; origin: string },
  { id, origin: lender }: ObligationRow,
  isUnasked = false,
): void {
  react(tx, 'source.read', {
    origin: turn.origin,
    turn: turn.id,
    source: { kind: 'obligation', id, lender },
  });
  const key = { obligation: id, conversation: turn.origin };
  if (isUnasked || !tx.get('obligation_exposures', key))
    tx.table('obligation_exposures', OWNER).put({ ...key, turn: isUnasked ? turn.id : null });
}

/** Withholds what the agent recorded while it drew on a source that is now cut off.  */
export function withholdRecorded(tx: AgentTransaction, origin: string, span: Range): void {
  const derived = tx
    .find('obligations', { agent: tx.agent, origin }, span)
    .filter(({ turn }) => turn !== null);
  // A reminder that was moved keeps its words, however much later that was.
  for (const { reminder, successor: id } of derived) {
    const moved = reminder && id !== null && tx.get('obligations', { id });
    if (moved && !derived.some((row) => row.id === id)) derived.push(moved);
  }
  for (const { id } of derived) {
    tx.send('obligation', id, {
      type: 'questioned',
      because: 'untrusted_provenance',
      by: 'host',
      reason: 'it drew on a source that may no longer be shown',
    });
  }
  for (const { id } of derived)
    react(tx, 'source.withdrawn', { source: { lender: origin, kind: 'obligation', id } });
}

export function eraseExposures(tx: AgentTransaction, obligation: string): void {
  tx.table('obligation_exposures', OWNER).remove({ obligation });
}
