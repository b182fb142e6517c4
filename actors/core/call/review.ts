/** A call's review before it runs: who judges it, and what their answer comes to. */

import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must, type Reads } from '../../kernel/tables.ts';
import { type AgentTransaction, hostAction, hostCheck } from '../../kernel/transaction.ts';
import { briefEntry } from '../prompts/attached-evidence.ts';
import { CALL_CRITERION, callReviewBrief } from '../prompts/call-review.ts';
import type { CallContext, Review } from '../protocols/call.ts';
import type { SubagentRow } from '../protocols/rows.ts';
import type { SubagentEnded } from '../protocols/turn.ts';
import { launchSubagent } from '../subagents/launch.ts';
import { SHORT } from '../tables/commitment-turns.ts';
import { APPROVAL_PENDING, isAlreadyHeld } from './authority.ts';

/** A verdict names a commitment, and a call may serve none. */
const NO_COMMITMENT = 'commitment:none';

export function reviewOf({ review }: CallContext): Review {
  return must(review, "The call's review");
}

function reviewerOf(context: CallContext): string {
  return `${context.id}.r${reviewOf(context).launches}`;
}

/** Every verifier that has been launched for the call, whether or not it serves a commitment. */
export function reviewersOfCall(reads: Reads, call: string): SubagentRow[] {
  const reviewers: SubagentRow[] = [];
  for (;;) {
    const next = reads.get('subagents', { id: `${call}.r${reviewers.length + 1}` });
    if (!next) return reviewers;
    reviewers.push(next);
  }
}

/** Why the call may not run on this answer. Only a pass without objections leaves no reason. */
export function reviewRefusal({ result, problem }: SubagentEnded): Refusal | undefined {
  if (!result || !('report' in result))
    return refuse('review_failed', `It needs a review, and the verifier gave none: ${problem}.`);

  const { findings, objections } = result.report;
  const reasons = [
    ...findings
      .filter(({ status }) => status !== 'pass')
      .map(({ evidence, retry }) => `${evidence}${retry ? ` Next: ${retry}` : ''}`),
    ...objections.map(({ text }) => text),
  ];
  if (reasons.length === 0) return undefined;
  return refuse('review_objection', `The verifier did not let it run: ${reasons.join('\n')}`);
}

function stoppedThisTurn(tx: AgentTransaction, { turn }: CallContext): number {
  return tx
    .find('receipts', { turn }, SHORT)
    .filter(({ status }) => status === 'held' || status === 'refused')
    .filter(({ result }) => isRefusal(result) && result.error.code.startsWith('review_')).length;
}

/** Asking again and again must neither run up a bill nor wear the verifier down. */
export const checkReview = hostCheck('call', 'review.allowed', (tx, context) => {
  if (isAlreadyHeld(tx, context)) return { type: 'refused', refusal: APPROVAL_PENDING };
  if (stoppedThisTurn(tx, context) < LIMITS.stoppedCallsPerTurn) return undefined;

  const message = `Review has stopped ${LIMITS.stoppedCallsPerTurn} calls of this turn, so no more are reviewed or run. Tell the requester what stands in the way.`;
  return { type: 'refused', refusal: refuse('verification_limit', message) };
});

export const launchReview = hostAction<'call'>((tx, { context }) => {
  const { id, turn, conversation, origin, sender, message, commitments } = context;
  const { accounts } = must(tx.peek('turn', turn), 'The turn').context;
  const receipt = must(tx.get('receipts', { id }), `Receipt ${id}`);
  const key =
    (commitments[0] && tx.get('commitments', { id: commitments[0] })?.key) || NO_COMMITMENT;

  const work = { key, conversation, origin, sender, message, commitments, accounts };
  launchSubagent(tx, {
    id: reviewerOf(context),
    role: 'verifier',
    parent: { kind: 'call', id },
    work,
    brief: briefEntry(tx, 'verifier', work, callReviewBrief(tx, key, work, receipt)),
    criteria: [CALL_CRITERION.id],
    tries: LIMITS.subagentTries - reviewOf(context).tries,
  });
});

export const stopReview = hostAction<'call'>((tx, { context }) => {
  tx.send('turn', reviewerOf(context), { type: 'stop' });
});
