import type { Fault } from '../../kernel/transaction.ts';
import type { Finding, Objection } from '../../pins/verdicts.ts';
import type { EvidenceVersion } from './commitment.ts';
import type { SubagentEnded } from './turn.ts';

export interface VerificationInput {
  id: string;
  commitment: string;
  origin: string;
  /** The state of the evidence that it judges. */
  evidenceVersion: EvidenceVersion;
  needsInspection: boolean;
  /** Whether a verifier's pass must be confirmed against the workspace. */
  hasWorkspace?: boolean;
  /** The criteria that a model judges, unless the inspection decides them. */
  forModel: string[];
  hasSecondVerifier: boolean;
  /** Whether an earlier objection stands. A verifier is then asked even if no criterion needs one. */
  isObjectedTo?: boolean;
  /** Where a person has just attested the last criterion: all that was found. Only the last look is left. */
  attested?: { findings: Finding[]; summary: string };
}

export interface VerificationContext extends Omit<VerificationInput, 'attested'> {
  findings: Finding[];
  objections: Objection[];
  summary: string;
  /** Verifiers launched, and unusable answers from the present one. */
  launches: number;
  tries: number;
  problem: string | null;
  /** The files that changed while it was being judged. */
  moved?: string;
}

export type VerificationEvent =
  | { type: 'inspected'; findings: Finding[]; partial?: string[]; moved?: string }
  | SubagentEnded
  | { type: 'stop' }
  | Fault;

declare module '../../kernel/transaction.ts' {
  interface Actors {
    verification: {
      context: VerificationContext;
      event: VerificationEvent;
      input: VerificationInput;
    };
  }
}
