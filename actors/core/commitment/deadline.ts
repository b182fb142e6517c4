/** A wait must leave time for the attempt that follows it. This is how far the deadline gives way. */

import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../kernel/limits.ts';
import { type Refusal, refuse } from '../../kernel/refusal.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { type Due, describeInstant } from '../../time/due.ts';
import type { CommitmentContext, Deadline } from '../protocols/commitment.ts';

/** A wait that ends this near a deadline, or in the last tenth of a shorter term, is a wait until it. */
const NEAR_MS = 5 * MINUTE_MS;

export function usualDeadline({ now, settings }: AgentReader, from = now): Deadline {
  return { deadline: from + Math.round(settings.deadlineDays * DAY_MS), deadlineKind: 'default' };
}

/** Moves the deadline if the work would have no time left after `until`, or says why it cannot. */
export function makeTimeAfter(
  tx: AgentTransaction,
  { id, createdAt, deadline, deadlineKind }: CommitmentContext,
  until: Pick<Due, 'at' | 'timeZone'>,
): Refusal | undefined {
  const term = deadline - createdAt;
  const near = Math.min(NEAR_MS, term / 10);
  if (until.at < deadline - near) return undefined;

  const say = (at: number): string => describeInstant(at, until.timeZone);
  const move = (to: Deadline): undefined => {
    const reason = `the work waits until ${say(until.at)}`;
    tx.send('commitment', id, { type: 'deadline.moved', ...to, by: 'host', reason });
  };

  if (deadlineKind === 'default') {
    const bound = Math.max(deadline, createdAt + Math.round(tx.settings.maxDeadlineDays * DAY_MS));
    const later = Math.min(usualDeadline(tx, until.at).deadline, bound);
    if (until.at < bound - near) return move({ deadline: Math.max(later, deadline), deadlineKind });
    return refuse(
      'unprocessable',
      `until: this work must be done before ${say(bound)}, the latest that the operator allows. ` +
        'Wait for an earlier time, or tell the requester that an operator must move the deadline.',
    );
  }

  if (deadlineKind === undefined && until.at <= deadline) {
    const grace = Math.min(DAY_MS, Math.max(term, tx.settings.turn.seconds * SECOND_MS));
    return move({ deadline: deadline + grace, deadlineKind: 'grace' });
  }
  return refuse(
    'unprocessable',
    `until: that leaves no time before the deadline that was set for this work, ${say(deadline)}. ` +
      'Wait for an earlier time. If it cannot be done by then, ask the requester with the reason ' +
      '"human_input": an operator can move the deadline, or they can withdraw it and ask anew.',
  );
}
