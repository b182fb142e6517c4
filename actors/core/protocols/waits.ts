/**
 * Every reason for which a commitment waits. A new one is a row here, its guard and state in
 * `commitment/waiting.ts`, and what the requester is told. The compiler asks for each.
 */

import { instant } from '../../kernel/text.ts';
import type { CallState, CommitmentContext } from './commitment.ts';

export interface Wait {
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

export const WAITS = {
  human_input: {
    endedBy: 'answer',
    need: 'question',
    next: ({ sender, wait }) => `${sender} must answer: ${wait?.question}`,
  },

  external: {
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

  access: {
    endedBy: 'answer',
    need: 'access',
    next: ({ wait }) => `It needs access: ${wait?.question} Resume it once that is granted.`,
  },

  approval: {
    endedBy: 'approval',
    next: (commitment) => `An approver must approve or deny ${callsIn(commitment, 'approval')}.`,
  },

  allowance: {
    endedBy: 'raise',
    need: 'allowance',
    next: () => 'Its allowance is spent. Raise it, or close the commitment.',
  },

  deadline: {
    endedBy: 'new_deadline',
    need: 'deadline',
    next: () => 'Its deadline has passed. Move it, or close the commitment.',
  },

  uncertain_write: {
    endedBy: 'recorded_result',
    next: (commitment) =>
      `Find out whether ${callsIn(commitment, 'uncertain_write')} took effect, and record the result.`,
  },

  attestation: {
    endedBy: 'attestation',
    need: 'attestation',
    next: () => 'A person must confirm the remaining criteria.',
  },
} satisfies Record<string, Wait>;

export type WaitReason = keyof typeof WAITS;

export const WAIT_REASONS = Object.keys(WAITS) as WaitReason[];

/** The agent chooses these with `wait_on`. The host sets the rest. */
export const CHOSEN_WAITS: WaitReason[] = ['human_input', 'access', 'external'];

/** The row of a commitment's own wait, given its `waitingFor`, which may name a sub-agent's instead. */
export function waitFor(reason: string | null | undefined): Wait | undefined {
  return WAITS[reason as WaitReason];
}
