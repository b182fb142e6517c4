import type { ActorKind, Fault } from '../../kernel/transaction.ts';
import type { Card } from '../../pins/cards.ts';
import type { ToolCheck } from '../../pins/checks.ts';
import type { Judgement } from '../../pins/verdicts.ts';
import type { Amounts } from './rows.ts';
import type { Settings } from './settings.ts';
import type { Principal, SubagentEnded } from './turn.ts';
import type { WaitReason } from './waits.ts';

export const COMMITMENT_STATUSES = [
  'proposed',
  'drafting',
  'open',
  'in_progress',
  'verifying',
  'waiting',
  'escalated',
  'paused',
  'completed',
  'cancelled',
  'failed',
  'closed_incomplete',
] as const;

export type CommitmentStatus = (typeof COMMITMENT_STATUSES)[number];

/** A wait of the agent's choosing. */
export interface ChosenWait {
  reason: WaitReason;
  question: string | null;
  until: number | null;
  check: ToolCheck | null;
  signal: string | null;
}

/** Where a tool call stands, while it keeps the commitment from being judged. */
export type CallState = 'writing' | 'approval' | 'uncertain_write';

/** Counts changes to the evidence. A verdict is bound to the version that it was made under. */
export interface EvidenceVersion {
  /** A later write makes a verdict history. */
  writes: number;
  /** Any later receipt or answer makes a failed verdict worth asking for again. */
  evidence: number;
}

/** Why a verdict leaves nothing for another attempt to do: a harm that stays, or what to ask. */
export type Impasse =
  { kind: 'irreversible'; question?: never } | { kind: 'blocked'; question: string };

export interface CommitmentInput extends Principal {
  id: string;
  at: number;
  key: string;
  /** The register that holds its pin. */
  conversation: string;
  /** Accounts that pay for its calls besides its own. */
  sponsors: string[];
  deadline: number;
  /** Left out where a person set it. With `grace`, theirs has given way once, to a wait until it. */
  deadlineKind?: 'default' | 'grace';
  reviewAt: number | null;
  nudge: Settings['nudge'];
  /** Whether the card came with the request, so that no writer is needed. */
  hasCard: boolean;
  hasOwnWorkspace: boolean;
  /** The turn that makes the first attempt. Without one, it waits for its conversation to be free. */
  turn: string | null;
  /** Set for work that is only proposed, until its requester assents. */
  isOffer?: boolean;
  /** An actor that gets `commitment.closed`. */
  watcher: { kind: ActorKind; id: string } | null;
}

/** Its terms, ids, counts and words. Where it stands is in its state. */
export interface CommitmentContext
  extends Omit<CommitmentInput, 'at' | 'turn' | 'hasCard' | 'isOffer'> {
  createdAt: number;
  cameWithCard: boolean;
  cardVersion: number;
  writers: number;
  writerTries: number;

  attempts: number;
  /** The turn that owns it now. */
  turn: string | null;
  calls: Record<string, CallState>;
  evidenceVersion: EvidenceVersion;

  verifications: number;
  verificationsThisAttempt: number;
  /** This attempt's latest verdict, unless it was history when it came. */
  verdict: {
    evidenceVersion: EvidenceVersion;
    unattested: string[];
    impasse?: Impasse;
    restsOnFiles?: boolean;
  } | null;

  /** Every criterion that has ever passed. A new one is progress. */
  achieved: string[];
  achievedThisAttempt: number;
  stalls: number;
  /** How its latest attempt broke down after it was handed off, if it did. */
  breakdown?: string;
  chosenWaits: number;
  polls: number;

  wait: ChosenWait | null;
  /** What ran out, while its allowance is spent. */
  shortOf: keyof Amounts | null;
  /** The reason, while an escalation is due. */
  escalation: string | null;
  /** Times that people have set it going again. A stop after each is a new occasion to tell them. */
  interventions: number;
  closure: Attribution | null;
  /** The turn that asked, among other decisions, for the present verification. */
  batch: string | null;
  /** Whether that turn's report tells the origin all that a notice of its own would. */
  batchSuffices: boolean;
  /** Set when it closes as part of a batch, whose one list tells of it. */
  quiet: boolean;
}

export type Deadline = Pick<CommitmentInput, 'deadline' | 'deadlineKind'>;

export interface Attribution {
  by: string;
  reason: string;
}

export interface CommitmentClosed {
  type: 'commitment.closed';
  commitment: string;
  status: CommitmentStatus;
}

export type CommitmentEvent =
  // From its turns and their tool calls.
  | { type: 'attempt.started'; turn: string }
  | { type: 'attempt.continued'; turn: string }
  | {
      type: 'turn.ended';
      turn: string;
      clean: boolean;
      answered: boolean;
      awaitsHelpers: boolean;
      breakdown?: string;
    }
  | { type: 'call.changed'; call: string; state: CallState | null }
  | { type: 'verification.asked' }
  | { type: 'verification.requested'; turn: string; origin: string }
  | { type: 'wait.chosen'; wait: ChosenWait }

  // From its sub-agents.
  | SubagentEnded
  | ({
      type: 'verdict';
      verification: string;
      evidenceVersion: EvidenceVersion;
      summary: string;
      unread: boolean;
      /** The workspace changed while it was being made. */
      outdated?: boolean;
      /** Something was judged in a workspace, which may change before a person has attested the rest. */
      restsOnFiles?: boolean;
    } & Judgement)
  | {
      type: 'no_verdict';
      verification: string;
      because: 'unusable' | 'allowance';
      problem: string | null;
    }

  // From the host.
  | { type: 'allowance.left' }
  | { type: 'allowance.spent'; measure: keyof Amounts }
  /** Its turn came after the deadline and before the timer, as it can after a restart. */
  | { type: 'attempt.too_late' }
  | { type: 'polled'; passed: boolean }
  | { type: 'adopted'; conversation: string; key: string }
  | { type: 'review.due' }
  /** The requester's later words change nothing. */
  | { type: 'card.kept' }
  /** Something that it drew on may no longer be shown here. */
  | { type: 'source.lost'; reason: string }
  | { type: 'checkpointed' }
  | { type: 'paused' }
  | { type: 'unpaused' }
  | Fault

  // From one of its regions to the others.
  | {
      type:
        | 'route'
        | 'card.changed'
        | 'wait.ended'
        | 'verdict.blocked'
        | 'escalation.lifted'
        | 'workspace.saved';
    }
  | { type: 'attempt.begun' | 'attempt.ended' | 'attempt.settled' | 'verification.dropped' }

  // From people.
  | ({ type: 'assented'; turn: string } & Deadline & Attribution)
  | ({ type: 'resumed' } & Attribution)
  | ({ type: 'stopped' } & Attribution)
  | ({ type: 'signalled' } & Attribution)
  | ({ type: 'allowance.raised' } & Attribution)
  | ({ type: 'deadline.moved' } & Deadline & Attribution)
  | ({ type: 'attested'; criteria: string[]; accepted: boolean } & Attribution)
  /** The agent asks that the requester's words be read, up to the message with this ordinal. */
  | ({ type: 'amendment.asked'; through: number } & Attribution)
  | ({ type: 'amended'; card: Card; words: string[] } & Attribution)
  | ({ type: 'withdrawn' } & Attribution)
  /** An operator has amended or waived one criterion. */
  | ({ type: 'overruled'; card: Card; criterion: string } & Attribution)
  | ({ type: 'cancelled'; quiet?: boolean } & Attribution)
  | ({ type: 'closed_incomplete'; quiet?: boolean } & Attribution);

declare module '../../kernel/transaction.ts' {
  interface Actors {
    commitment: { context: CommitmentContext; event: CommitmentEvent; input: CommitmentInput };
  }
}
