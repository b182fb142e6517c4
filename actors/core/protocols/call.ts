import type { Json } from '../../kernel/json.ts';
import type { Refusal } from '../../kernel/refusal.ts';
import type { Fault } from '../../kernel/transaction.ts';
import type { Upload } from './attachments.ts';
import type { Attribution } from './commitment.ts';
import type { ToolEffect } from './rows.ts';
import type { Principal, SubagentEnded } from './turn.ts';

export interface CallInput extends Principal {
  id: string;
  turn: string;
  conversation: string;
  /** The commitments for which its receipt is evidence. */
  commitments: string[];
  /** The same, or for a verifier's look, the commitment that it judges. */
  serves: string[];
  effect: ToolEffect;
  guarded: boolean;
  approvalHours: number;
  /** Times its origin had been cleared when it was made. After another, no model hears of it. */
  resets: number;
}

/** Who hears of it when a review does not pass a call. */
export type ObjectionRoute = 'agent' | 'approver';

export interface Review {
  onObjection: ObjectionRoute;
  /** Whether an approver must accept it even if it passes. */
  needsApproval: boolean;
  /** Verifiers launched, and their unusable answers. */
  launches: number;
  tries: number;
}

export interface CallContext extends CallInput {
  /** Set for a call that a verifier judges before it runs. */
  review?: Review;
  /** What the write touches, and a digest of the tool with its exact arguments. */
  target: string | null;
  fingerprint: string | null;
  tries: number;
  /** Set once the turn has stopped waiting. The result then reaches the model as news. */
  detached: boolean;
}

export type ToolOutcome =
  | { status: 'succeeded'; result: Json; cut: boolean; uploads?: Upload[] }
  | ({ status: 'failed' } & Refusal)
  /** It may or may not have happened. */
  | { status: 'unknown'; reason: string };

export type CallEvent =
  | {
      type: 'vetted';
      target: string;
      fingerprint: string;
      needsApproval: boolean;
      review?: ObjectionRoute;
    }
  | { type: 'review.allowed' }
  | SubagentEnded
  | { type: 'refused'; refusal: Refusal }
  | { type: 'tool.ended'; outcome: ToolOutcome }
  | ({ type: 'approved' } & Attribution)
  | ({ type: 'denied' } & Attribution)
  | ({ type: 'result.recorded'; happened: boolean; result: Json } & Attribution)
  | { type: 'block.placed' }
  | { type: 'block.lifted' }
  | { type: 'abandon' }
  | Fault;

declare module '../../kernel/transaction.ts' {
  interface Actors {
    call: { context: CallContext; event: CallEvent; input: CallInput };
  }
}
