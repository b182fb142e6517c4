/** Capture's fixed bounds, with their reasons. */

import { SECOND_MS } from '../../kernel/limits.ts';

export const CAPTURE = {
  /** A classifier that is less sure than this changes nothing. */
  confidence: 0.8,
  /** A person is waiting, so a message goes on without its classifier after this long. */
  classifierSeconds: 30,
  /** Messages of one person within this time are held for one another, to share a turn. */
  burstMs: SECOND_MS,
  /** Offers that one person may have before them in a conversation. */
  offers: 10,
} as const;
