/** What time does to an obligation. Guards, host actions and views all ask here. */

import { occurrencesBetween } from '../../../time/recurrence.ts';
import { LEDGER } from './limits.ts';
import type { Basis, ObligationContext } from './protocol.ts';

export function expiryOf({ due, since, review }: ObligationContext): { at: number; basis: Basis } {
  const natural = due ? Math.max(due.at, since) + LEDGER.pastDueMs : since + LEDGER.undatedMs;
  const at = Math.min(natural, since + LEDGER.longestMs);
  if (at < natural || review.includes('neglected')) return { at, basis: 'neglect' };
  return { at, basis: due ? 'due_passed' : 'undated_aged' };
}

/** Whether a later occurrence than the current one has come. */
export function isOvertaken({ following }: ObligationContext, now: number): boolean {
  return following !== null && now >= following;
}

/** The current occurrence and those that have come since, as many as one step takes. */
export function occurrencesSoFar({ schedule, due }: ObligationContext, now: number): number[] {
  if (!schedule || !due) return [];
  return [due.at, ...occurrencesBetween(schedule, due.at, now, LEDGER.missedPerStep)];
}
