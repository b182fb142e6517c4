/**
 * Every reason for which a commitment waits. A new one is a row here, a state under `waiting` in the
 * commitment's chart, and the guard that leads there. The compiler asks for all three.
 */

import { count, headline, instant } from '../../kernel/text.ts';
import type { Criterion } from '../../pins/cards.ts';
import { describeCheck } from '../../pins/checks.ts';
import type { CallState, CommitmentContext } from './commitment.ts';
import type { Amounts } from './rows.ts';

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

/** What a notice may quote from the record. */
export interface OnRecord {
  used(): Amounts;
  criteria(): Criterion[];
  /** Text to append, or none: that tokens were estimated, what is unmet, an answer held back. */
  caveat(): string;
  unmet(): string;
  answer(): string;
}

export interface Wait {
  /** The agent chooses its own with `wait_on`. */
  setBy: 'agent' | 'host';
  /** With `answer`, the requester's next message ends it. With `call`, a decision on a tool call. */
  endedBy: 'answer' | 'call' | 'attester' | 'operator' | 'outside';
  /** Its kind in the list of what needs a person, unless it needs nobody or is listed as its call. */
  need?: 'question' | 'access' | 'allowance' | 'deadline' | 'attestation';
  /** What the requester is told, unless the call's own chart does the telling. */
  notice?(commitment: CommitmentContext, record: OnRecord): string | undefined;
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
    notice: ({ key, sender, wait, verdict }, record) =>
      verdict?.impasse?.question === wait?.question
        ? `${sender}: ${key} needs your answer. It cannot be done as asked, so how should it go on?${record.unmet()}${record.answer()}`
        : `${sender}: ${key} needs your answer. ${wait?.question}`,
    next: ({ sender, wait }) => `${sender} must answer: ${wait?.question}`,
  },

  access: {
    setBy: 'agent',
    endedBy: 'answer',
    need: 'access',
    notice: ({ id, key, sender, wait }) =>
      `${sender}: ${key} needs access. ${wait?.question}\nSay so here once it is granted, or have an operator resume ${id}.`,
    next: ({ wait }) => `It needs access: ${wait?.question} Resume it once that is granted.`,
  },

  external: {
    setBy: 'agent',
    endedBy: 'outside',
    notice: ({ key, wait }) => {
      if (wait?.signal) return `${key} is waiting for the signal "${wait.signal}".`;
      return wait?.check
        ? `${key} is waiting until ${headline(describeCheck(wait.check), 300)}.`
        : undefined;
    },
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
    endedBy: 'call',
    next: (commitment) => `An approver must approve or deny ${callsIn(commitment, 'approval')}.`,
  },

  uncertain_write: {
    setBy: 'host',
    endedBy: 'call',
    next: (commitment) =>
      `Find out whether ${callsIn(commitment, 'uncertain_write')} took effect, and record the result.`,
  },

  allowance: {
    setBy: 'host',
    endedBy: 'operator',
    need: 'allowance',
    notice: ({ id, key, sender, shortOf }, record) => {
      const { attempts, calls } = record.used();
      const isCounted = shortOf === 'attempts' || shortOf === 'calls';
      const measure = isCounted ? shortOf : 'tokens or money';
      return (
        `${sender}: ${key} has stopped unverified, because its allowance of ${measure} is spent ` +
        `(${count(attempts, 'attempt')}, ${count(calls, 'call')}).${isCounted ? '' : record.caveat()} ` +
        `An operator can raise the allowance of ${id} or close it.${record.unmet()}`
      );
    },
    next: () => 'Its allowance is spent. Raise it, or close the commitment.',
  },

  deadline: {
    setBy: 'host',
    endedBy: 'operator',
    need: 'deadline',
    notice: ({ id, key, sender, deadline }, record) =>
      `${sender}: ${key} has stopped unverified, because its deadline passed at ${instant(deadline)}. ` +
      `An operator can move the deadline of ${id} or close it.${record.unmet()}`,
    next: () => 'Its deadline has passed. Move it, or close the commitment.',
  },

  attestation: {
    setBy: 'host',
    endedBy: 'attester',
    need: 'attestation',
    notice: ({ key, sender, verdict }, record) => {
      const lines = record
        .criteria()
        .filter(({ id }) => verdict?.unattested.includes(id))
        .map(({ text, attest }) => {
          const how =
            attest === 'requester' ? `${sender}, with /confirm` : 'an operator, by attesting';
          return `\n- ${headline(text, 300)} (${how})`;
        });
      return `${key} passes all that can be checked, and awaits confirmation of:${lines.join('')}${record.answer()}`;
    },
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
