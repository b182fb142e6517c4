/** The ledger's fixed bounds, with their reasons. */

import { DAY_MS, MINUTE_MS } from '../../../kernel/limits.ts';

export const LEDGER = {
  premises: 10,
  partyCharacters: 128,
  passageCharacters: 1_000,

  // How long a record that nobody sees to stays open.
  pastDueMs: 14 * DAY_MS,
  undatedMs: 90 * DAY_MS,
  longestMs: 365 * DAY_MS,
  /** How long a note cannot bring back what was dropped. */
  stayAwayMs: 30 * DAY_MS,

  /** A reminder that goes out later than this says when it was due. */
  lateMs: 5 * MINUTE_MS,

  shownPerTurn: 5,
  /** Showings with no decision, after which a person should look. */
  neglectAfter: 5,
  /** An undated record comes up unprompted no more often than this. */
  undatedEveryMs: 14 * DAY_MS,

  /** Missed occurrences that one step records, so that a long outage does not stall the loop. */
  missedPerStep: 100,
  /** Occurrences that may already have passed when a duty is recorded. */
  backlog: 400,
} as const;
