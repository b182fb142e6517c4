import type { Attribution, CommitmentClosed } from '../../../core/protocols/commitment.ts';
import type { Fault } from '../../../kernel/transaction.ts';
import type { Schedule } from '../../../time/recurrence.ts';
import type { Due } from './when.ts';

export const OPEN_STATUSES = ['pending', 'acknowledged', 'pending_unscheduled'] as const;
export const OBLIGATION_STATUSES = [
  ...OPEN_STATUSES,
  'kept',
  'failed',
  'dropped',
  'expired',
  'superseded',
  'cancelled',
] as const;
export const PROVENANCES = ['user_directed', 'source_observed', 'agent_committed'] as const;
export const KEPT_BASES = ['reported', 'evidenced', 'declared'] as const;
export const DROP_BASES = [
  'not_an_obligation',
  'no_longer_applies',
  'wont_do',
  'duplicate',
] as const;
const EXPIRY_BASES = ['due_passed', 'undated_aged', 'neglect', 'capacity'] as const;
export const BASES = [...KEPT_BASES, ...DROP_BASES, ...EXPIRY_BASES] as const;
export const REVIEW_REASONS = [
  'untrusted_provenance',
  'premise_retracted',
  'agent_committed',
  'later_standing',
  'neglected',
] as const;
export const OCCURRENCE_OUTCOMES = ['satisfied', 'waived', 'missed'] as const;

export type ObligationStatus = (typeof OBLIGATION_STATUSES)[number];
export type ClosedStatus = Exclude<ObligationStatus, (typeof OPEN_STATUSES)[number]>;
export type Provenance = (typeof PROVENANCES)[number];
/** On what ground it was kept, was dropped or expired. */
export type Basis = (typeof BASES)[number];
export type ReviewReason = (typeof REVIEW_REASONS)[number];
export type OccurrenceOutcome = (typeof OCCURRENCE_OUTCOMES)[number];

const WITHHOLDING: ReviewReason[] = [
  'untrusted_provenance',
  'premise_retracted',
  'agent_committed',
];

/** Whether it is kept from the agent, and from acting, until a person decides. */
export function isWithheld({ review }: { review: readonly ReviewReason[] }): boolean {
  return review.some((reason) => WITHHOLDING.includes(reason));
}

/** It holds nobody's words, so that erasing an obligation's row erases them all. */
export interface ObligationInput {
  id: string;
  at: number;
  /** For a duty, the current occurrence. */
  due: Due | null;
  schedule: Schedule | null;
  act: boolean;
  /** Whether its statement is sent when it is due. */
  isSent?: boolean;
  /** Whether it expires when nobody sees to it. */
  ages: boolean;
  review: ReviewReason[];
}

export interface ObligationContext extends Omit<ObligationInput, 'at'> {
  /** When it was recorded, or last rescheduled or reopened. Its age counts from here. */
  since: number;
  /** A duty's occurrence after the current one, unless the rule has run out. */
  following: number | null;
  /** Turns that it has been shown to since anything was last decided about it. */
  showings: number;
  shownAt: number | null;
  hasChangedPremise: boolean;
  /** The commitment that was opened for the current occurrence. */
  commitment: string | null;
  /** Times in a row that no commitment could be opened. */
  refusals: number;
  basis: Basis | null;
}

export type ObligationEvent =
  // From people, or from the agent on their word.
  | ({ type: 'acknowledged' } & Attribution)
  | ({ type: 'rescheduled'; due: Due | null } & Attribution)
  | ({
      type: 'closed';
      status: ClosedStatus;
      basis: Basis | null;
      leavesCommitment?: boolean | undefined;
    } & Attribution)
  | ({ type: 'reopened' } & Attribution)
  | ({ type: 'confirmed' } & Attribution)
  | ({ type: 'satisfied' } & Attribution)
  | ({ type: 'waived' } & Attribution)
  | ({ type: 'premise.changed' } & Attribution)
  | ({ type: 'questioned'; because: ReviewReason } & Attribution)
  | ({ type: 'reworded'; review: ReviewReason[] } & Attribution)
  | ({ type: 'erased' } & Attribution)

  // From the host.
  | { type: 'shown' }
  /** Does what its timers would, where no host is running to fire them. */
  | { type: 'time.passed' }
  | { type: 'commitment.opened'; commitment: string }
  | { type: 'commitment.refused' }
  | { type: 'reminder.sent' }
  | CommitmentClosed
  | Fault;
