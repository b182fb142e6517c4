/** What a commitment keeps outside its snapshot. */

import {
  must,
  type Reads,
  type Request,
  readDocument,
  type VerdictRow,
} from '../core/protocols/rows.ts';
import type { Card } from './cards.ts';

export function requestOf(reads: Reads, commitment: string): Request {
  return must(readDocument(reads, commitment, 'request'), `The request of ${commitment}`);
}

export function cardOf(reads: Reads, commitment: string): Card {
  return must(readDocument(reads, commitment, 'card'), `The card of ${commitment}`);
}

/** The latest verdict that was current when it came. */
export function lastVerdictOf(reads: Reads, commitment: string): VerdictRow | undefined {
  return reads.find('verdicts', { commitment, current: true }, { newestFirst: true, limit: 1 })[0];
}

/** How many commitments count against the agent's capacity. An offer is not yet one. */
export function openCount(reads: Reads, agent: string): number {
  const where = { agent, closedAt: null };
  const all = reads.count('commitments', where);
  return all === 0 ? 0 : all - reads.count('commitments', { ...where, status: 'proposed' });
}
