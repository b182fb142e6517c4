/** The ledger's actors, rows and announcements. */

import type { Schedule } from '../../../time/recurrence.ts';
import type {
  Basis,
  ObligationContext,
  ObligationEvent,
  ObligationInput,
  ObligationStatus,
  OccurrenceOutcome,
  Provenance,
  ReviewReason,
} from './protocol.ts';
import type { Due } from './when.ts';

export interface Premise {
  text: string;
  state: 'holds' | 'changed' | 'retracted';
}

/** All of an obligation that is somebody's words. */
export interface Wording {
  statement: string;
  owedBy: string;
  owedTo: string;
  passage: string | null;
  premises: Premise[];
}

/** Its wording, and a projection of its chart. */
export interface ObligationRow extends Wording {
  id: string;
  agent: string;
  ordinal: number;
  /** The conversation whose audience may see it. */
  origin: string;
  /** On whose authority its commitments run. */
  requester: string;
  /** Set if the agent recorded it. */
  turn: string | null;
  kind: 'promise' | 'meeting';
  provenance: Provenance;
  /** The note that its wording came from. */
  note: string | null;
  /** The same for two records that say the same thing. */
  fingerprint: string;
  leadMs: number;
  schedule: Schedule | null;
  act: boolean;
  /** Its statement is sent when it is due, or with `act` is done. Its requester can change it in chat. */
  reminder: boolean;
  createdAt: number;

  status: ObligationStatus;
  version: number;
  due: Due | null;
  review: ReviewReason[];
  basis: Basis | null;
  successor: string | null;
  commitment: string | null;
  /** Why no commitment could be opened for it. */
  problem: string | null;
  expiresAt: number | null;
  closedAt: number | null;
  erased: boolean;
}

export interface ChangeRow {
  agent: string;
  obligation: string;
  version: number;
  at: number;
  event: string;
  status: ObligationStatus;
  by: string;
  reason: string | null;
}

/** How one occurrence of a duty ended. Written once. */
export interface OccurrenceRow {
  agent: string;
  obligation: string;
  dueAt: number;
  outcome: OccurrenceOutcome;
  at: number;
  by: string;
  commitment: string | null;
}

/** An index of the open obligations, so that a turn reads only those that could matter to it. */
export interface CueRow {
  obligation: string;
  cue: string;
  agent: string;
  origin: string;
  /** What the rows of one cue are ordered by. */
  rank: number;
}

/** A conversation whose model has seen an obligation, and the last turn that was shown it unasked. */
export interface ExposureRow {
  agent: string;
  obligation: string;
  conversation: string;
  turn: string | null;
}

/** What one note says of one obligation. */
export interface MentionRow {
  agent: string;
  obligation: string;
  note: string;
  ordinal: number;
  /** Set where the note states the obligation. */
  wording: Wording | null;
  dueAt: number | null;
  /** Set where it suggests that the obligation no longer stands as recorded. */
  question: { suggests: 'kept' | 'changed' | 'dropped'; passage: string | null } | null;
}

declare module '../../../kernel/transaction.ts' {
  interface Actors {
    obligation: { context: ObligationContext; event: ObligationEvent; input: ObligationInput };
  }
  /** Ids and states only, so that the journal holds none of the ledger's words. */
  interface Announcements {
    obligation: {
      type: 'obligation';
      obligation: string;
      status: ObligationStatus;
      version: number;
    };
  }
}
