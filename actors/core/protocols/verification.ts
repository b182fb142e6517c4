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
}

export interface VerificationContext extends VerificationInput {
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
  | { type: 'inspected'; findings: Finding[]; moved?: string }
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
