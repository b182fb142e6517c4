/**
 * Every reason for which a commitment waits. A new one is a row here, its guard and state in
 * `commitment/waiting.ts`, and what the requester is told. The compiler asks for each.
 */

import { instant } from '../../kernel/text.ts';
import type { CallState, CommitmentContext } from './commitment.ts';

export const WAIT_REASONS = [
  'human_input',
  'external',
  'access',
  'approval',
  'allowance',
  'deadline',
  'uncertain_write',
  'attestation',
] as const;

export type WaitReason = (typeof WAIT_REASONS)[number];

export interface Wait {
  /** The agent chooses its own with `wait_on`. */
  setBy: 'agent' | 'host';
  /** An `answer` is the requester's next message. Only `outside` needs no person. */
  endedBy:
    | 'answer'
    | 'approval'
    | 'recorded_result'
    | 'attestation'
    | 'raise'
    | 'new_deadline'
    | 'outside';
  /** Its kind in the list of what needs a person, unless it needs nobody or is listed as its call. */
  need?: 'question' | 'access' | 'allowance' | 'deadline' | 'attestation';
  /** What an operator reads under "next". */
  next(commitment: CommitmentContext): string;
}

function callsIn({ calls }: CommitmentContext, state: CallState): string {
  return Object.keys(calls)
    .filter((id) => calls[id] === state)
    .join(', ');
}

export const WAITS: Record<WaitReason, Wait> = {
  human_input: {
    setBy: 'agent',
    endedBy: 'answer',
    need: 'question',
    next: ({ sender, wait }) => `${sender} must answer: ${wait?.question}`,
  },

  access: {
    setBy: 'agent',
    endedBy: 'answer',
    need: 'access',
    next: ({ wait }) => `It needs access: ${wait?.question} Resume it once that is granted.`,
  },

  external: {
    setBy: 'agent',
    endedBy: 'outside',
    next: ({ wait }) => {
      const ends = [
        wait?.until && `at ${instant(wait.until)}`,
        wait?.check && 'when its check passes',
        wait?.signal && `on the signal "${wait.signal}"`,
      ];
      return `It wakes ${ends.filter(Boolean).join(' or ')}.`;
    },
  },

  approval: {
    setBy: 'host',
    endedBy: 'approval',
    next: (commitment) => `An approver must approve or deny ${callsIn(commitment, 'approval')}.`,
  },

  uncertain_write: {
    setBy: 'host',
    endedBy: 'recorded_result',
    next: (commitment) =>
      `Find out whether ${callsIn(commitment, 'uncertain_write')} took effect, and record the result.`,
  },

  allowance: {
    setBy: 'host',
    endedBy: 'raise',
    need: 'allowance',
    next: () => 'Its allowance is spent. Raise it, or close the commitment.',
  },

  deadline: {
    setBy: 'host',
    endedBy: 'new_deadline',
    need: 'deadline',
    next: () => 'Its deadline has passed. Move it, or close the commitment.',
  },

  attestation: {
    setBy: 'host',
    endedBy: 'attestation',
    need: 'attestation',
    next: () => 'A person must confirm the remaining criteria.',
  },
};

export const CHOSEN_WAITS: WaitReason[] = (Object.keys(WAITS) as WaitReason[]).filter(
  (reason) => WAITS[reason].setBy === 'agent',
);

/** The row of a commitment's own wait, given its `waitingFor`, which may name a sub-agent's instead. */
export function waitFor(reason: string | null | undefined): Wait | undefined {
  return WAITS[reason as WaitReason];
}
