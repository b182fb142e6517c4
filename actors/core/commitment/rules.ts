/** The commitment chart's guards, delays and updates to its context. */

import { assertEvent, assign, raise, setup } from 'xstate';
import { extended } from '../../kernel/extended.ts';
import { backoffMs, DAY_MS, LIMITS, MINUTE_MS, SECOND_MS } from '../../kernel/limits.ts';
import { count } from '../../kernel/text.ts';
import type { ActionArgs, Timed } from '../../kernel/transaction.ts';
import type {
  ChosenWait,
  CommitmentContext,
  CommitmentEvent,
  CommitmentInput,
} from '../protocols/commitment.ts';
import type { SubagentEnded } from '../protocols/turn.ts';
import * as actions from './actions.ts';
import {
  hasCall,
  hasOpenCalls,
  hasVerificationsLeft,
  isAwaited,
  isCurrent,
  verdictStands,
} from './evidence.ts';
import { tell } from './notices.ts';

type Now = ActionArgs<'commitment'>;

export function initialContext({ at, ...input }: CommitmentInput): CommitmentContext {
  return extended(input, {
    createdAt: at,
    overdue: false,
    writers: 0,
    writerTries: 0,
    attempts: input.turn === null ? 0 : 1,
    calls: {},
    evidenceVersion: { writes: 0, evidence: 0 },
    unsettled: false,
    verifying: false,
    verifications: 0,
    verificationsThisAttempt: 0,
    verdict: null,
    overtaken: false,
    achieved: [],
    progressed: false,
    stalls: 0,
    chosenWaits: 0,
    polls: 0,
    wait: null,
    shortOf: null,
    escalation: null,
    interventions: 0,
    closure: null,
    batch: null,
    batchSuffices: false,
    quiet: false,
    unsaved: false,
  });
}

function writerEnd({ event }: Now): SubagentEnded {
  assertEvent(event, 'subagent.ended');
  return event;
}

/** The last day, or the last fifth of a shorter term. */
function dueSoonAt({ deadline, createdAt }: CommitmentContext): number {
  return deadline - Math.min(DAY_MS, Math.floor((deadline - createdAt) / 5));
}

function msUntil(time: number, { event }: Now, unstamped: number): number {
  return Math.max(0, time - (event.at ?? unstamped));
}

/** After downtime the clock region catches up timer by timer, so the event's own time counts too. */
function isOverdue({ context, event }: Now): boolean {
  return context.overdue || (event.at ?? 0) >= context.deadline;
}

function needsVerification({ context }: Now): boolean {
  return !context.verifying && !verdictStands(context) && hasVerificationsLeft(context);
}

export const commitmentSetup = setup({
  types: {} as {
    context: CommitmentContext;
    events: Timed<CommitmentEvent>;
    input: CommitmentInput;
  },

  guards: {
    isOffer: ({ context }) => context.isOffer === true,
    hasCard: ({ context }) => context.hasCard,
    hasTurn: ({ context }) => context.turn !== null,
    bringsCard: (now) => writerEnd(now).result !== null,
    isWriterUnreachable: (now) => writerEnd(now).ending === 'unreachable',
    writerHasTriesLeft: (now) =>
      now.context.writerTries + writerEnd(now).triesUsed < LIMITS.subagentTries,

    isFromOwner: ({ context, event }) => event.type === 'turn.ended' && event.turn === context.turn,
    awaitsHelpers: ({ context, event }) =>
      event.type === 'turn.ended' && event.turn === context.turn && event.awaitsHelpers,

    isCurrentPass: ({ context, event }) =>
      event.type === 'verdict' && event.outcome === 'pass' && isCurrent(context, event),
    isAwaited: ({ context, event }) => 'verification' in event && isAwaited(context, event),
    needsVerification,
    mayVerifyEarly: (now) =>
      now.context.hasCard && !hasOpenCalls(now.context) && needsVerification(now),
    mayVerifyAsIs: ({ context }) => context.hasCard && !context.verifying && !hasOpenCalls(context),
    hasUnsavedWork: ({ context }) => context.unsaved,
    isReadyToJudge: ({ context }) => context.hasCard && !hasOpenCalls(context),
    isJudged: (now) => !now.context.verifying && (now.context.overtaken || !needsVerification(now)),
    isObstructed: ({ context }) =>
      context.escalation !== null ||
      context.shortOf !== null ||
      hasCall(context, 'uncertain_write') ||
      hasCall(context, 'approval'),

    isOverdue,
    isInTime: (now) => !isOverdue(now),
    isBackAtWork: ({ context }) => context.escalation === null,
    isEscalated: ({ context }) => context.escalation !== null,
    isShort: ({ context }) => context.shortOf !== null,
    isUnsettled: ({ context }) => context.unsettled,
    hasStalled: ({ context }) => context.stalls > 0,
    hasUncertainWrite: ({ context }) => hasCall(context, 'uncertain_write'),
    hasNoUncertainWrite: ({ context }) => !hasCall(context, 'uncertain_write'),
    awaitsApproval: ({ context }) => hasCall(context, 'approval'),
    isApprovalOver: ({ context }) => !hasOpenCalls(context) || hasCall(context, 'uncertain_write'),
    awaitsAttestation: ({ context }) =>
      verdictStands(context) && context.verdict?.unattested.length !== 0,
    isLastAttestation: ({ context, event }) =>
      event.type === 'attested' &&
      event.accepted &&
      verdictStands(context) &&
      (context.verdict?.unattested ?? []).every((id) => event.criteria.includes(id)),
    waitsOn: ({ context }, reason: ChosenWait['reason']) => context.wait?.reason === reason,
    hasCheckToPoll: ({ context }) => Boolean(context.wait?.check),
    hasPollPassed: ({ event }) => event.type === 'polled' && event.passed,
    hasReviewDate: ({ context }) => context.reviewAt !== null,
    hasEndTime: ({ context }) => Boolean(context.wait?.until),
  },

  delays: {
    review: ({ context: { reviewAt, createdAt } }) => (reviewAt ?? 0) - createdAt,
    offer: LIMITS.offerMs,
    backoff: ({ context: { stalls, nudge } }) =>
      backoffMs(stalls, nudge.firstDelaySeconds * SECOND_MS, nudge.longestDelaySeconds * SECOND_MS),
    poll: ({ context }) => backoffMs(context.polls + 1, 5 * SECOND_MS, 15 * MINUTE_MS),
    // A wait with no end time lasts until the deadline takes over.
    until: (now) =>
      msUntil(now.context.wait?.until ?? now.context.deadline, now, now.context.createdAt),
    dueSoon: (now) => msUntil(dueSoonAt(now.context), now, now.context.createdAt),
    due: (now) => msUntil(now.context.deadline, now, dueSoonAt(now.context)),
  },

  actions: {
    ...actions,
    tell,

    scheduleReview: raise({ type: 'review.due' }, { id: 'review', delay: 'review' }),

    setAssent: assign(({ event }) => {
      assertEvent(event, 'assented');
      return { turn: event.turn, attempts: 1, deadline: event.deadline };
    }),
    setLapse: assign({ closure: { by: 'host', reason: 'the offer lapsed' }, quiet: true }),
    setLostSource: assign(({ event }) => {
      assertEvent(event, 'source.lost');
      return { closure: { by: 'host', reason: event.reason } };
    }),

    countWriter: assign(({ context }) => ({ writers: context.writers + 1 })),
    countWriterTries: assign((now) => ({
      writerTries: now.context.writerTries + writerEnd(now).triesUsed,
    })),

    setCard: assign({ hasCard: true }),
    setNoCard: assign((now) => ({
      closure: {
        by: 'host',
        reason: `no usable criteria could be written: ${writerEnd(now).problem}`,
      },
    })),
    setWriterOutage: assign((now) => ({
      escalation: `its criteria could not be written, because ${writerEnd(now).problem}`,
    })),

    beginAttempt: assign(({ context, event }) => {
      assertEvent(event, 'attempt.started');
      return {
        attempts: context.attempts + 1,
        turn: event.turn,
        unsettled: false,
        batchSuffices: false,
        verificationsThisAttempt: 0,
        verdict: null,
        overtaken: false,
        progressed: false,
        wait: null,
        // A writer that could not be reached is worth another try.
        escalation: context.hasCard ? context.escalation : null,
      };
    }),
    continueAttempt: assign(({ event }) => {
      assertEvent(event, 'attempt.continued');
      return { turn: event.turn };
    }),
    setTurnEnd: assign(({ context: { evidenceVersion }, event }) => {
      assertEvent(event, 'turn.ended');
      return {
        turn: null,
        evidenceVersion: {
          ...evidenceVersion,
          evidence: evidenceVersion.evidence + (event.answered ? 1 : 0),
        },
      };
    }),
    endAttempt: assign(({ context }) => ({
      unsettled: true,
      chosenWaits: context.chosenWaits + (context.wait ? 1 : 0),
    })),
    dropTurn: assign(({ context }) => ({ turn: null, unsaved: context.hasOwnWorkspace })),
    setSaved: assign({ unsaved: false }),
    setCall: assign(({ context, event }) => {
      assertEvent(event, 'call.changed');
      const { [event.call]: before, ...calls } = context.calls;
      const wrote =
        event.state === 'writing' || before === 'writing' || before === 'uncertain_write';
      const { writes, evidence } = context.evidenceVersion;
      return {
        calls: event.state ? { ...calls, [event.call]: event.state } : calls,
        evidenceVersion: { writes: writes + (wrote ? 1 : 0), evidence: evidence + 1 },
      };
    }),
    setWait: assign(({ event }) => {
      assertEvent(event, 'wait.chosen');
      return { wait: event.wait, polls: 0 };
    }),
    countPoll: assign(({ context }) => ({ polls: context.polls + 1 })),
    endWait: assign({ wait: null }),
    // An attempt that ends in a wait is neither verified nor counted against the agent.
    excuseAttempt: assign({ unsettled: false }),

    countVerification: assign(({ context }) => ({
      verifying: true,
      batch: null,
      verifications: context.verifications + 1,
      verificationsThisAttempt: context.verificationsThisAttempt + 1,
      overtaken: false,
    })),
    // It is a person's request, so it is not one of the attempt's own verifications.
    setBatch: assign(({ context, event }) => {
      assertEvent(event, 'verification.requested');
      return {
        batch: event.turn,
        batchSuffices: event.origin === context.origin,
        verifying: true,
        verifications: context.verifications + 1,
      };
    }),
    quietIfInBatch: assign(({ context }) => ({
      quiet: context.batch !== null && context.batchSuffices,
    })),
    dropVerification: assign(({ context: { verifying, verificationsThisAttempt } }) => ({
      verifying: false,
      verificationsThisAttempt: Math.max(0, verificationsThisAttempt - (verifying ? 1 : 0)),
    })),
    setVerdict: assign(({ context, event }) => {
      assertEvent(event, 'verdict');
      if (!isCurrent(context, event)) {
        return { verifying: false, overtaken: event.unread && context.unsettled };
      }
      const fresh = event.achieved.filter((id) => !context.achieved.includes(id));
      const unattested = event.outcome === 'attestation' ? event.unattested : [];
      return {
        verifying: false,
        verdict: { evidenceVersion: event.evidenceVersion, unattested },
        achieved: [...context.achieved, ...fresh],
        ...(fresh.length > 0 && { progressed: true, stalls: 0, chosenWaits: 0 }),
      };
    }),
    setNoVerdict: assign(({ context, event }) => {
      assertEvent(event, 'no_verdict');
      // The batch's report says that it was not verified. The work itself has met no obstacle.
      if (context.batch !== null) return {};
      return event.because === 'allowance'
        ? { shortOf: 'cost' as const }
        : { escalation: `the verifier gave no usable verdict: ${event.problem}` };
    }),
    settle: assign(({ context }) => {
      const { progressed, overtaken, verdict } = context;
      if (progressed || overtaken || verdict?.unattested.length) return { unsettled: false };

      const stalls = context.stalls + 1;
      const isStuck = stalls >= context.nudge.escalateAfter;
      const escalation = isStuck ? `${count(stalls, 'attempt')} in a row made no progress` : null;
      return { unsettled: false, stalls, escalation };
    }),
    setAttestation: assign(({ context: { verdict }, event }) => {
      assertEvent(event, 'attested');
      if (!verdict || !event.accepted) return { verdict: null };
      const unattested = verdict.unattested.filter((id) => !event.criteria.includes(id));
      return { verdict: { ...verdict, unattested } };
    }),

    setShortfall: assign(({ event }) => {
      assertEvent(event, 'allowance.spent');
      return { shortOf: event.measure };
    }),
    // Whoever raises an allowance pays for the work directly from then on.
    setRaise: assign(({ context }) => ({
      shortOf: null,
      sponsors: [],
      interventions: context.interventions + 1,
    })),
    setOverdue: assign({ overdue: true }),
    moveDeadline: assign(({ context, event }) => {
      assertEvent(event, 'deadline.moved');
      return { deadline: event.deadline, overdue: false, interventions: context.interventions + 1 };
    }),
    countIntervention: assign(({ context }) => ({ interventions: context.interventions + 1 })),
    setEscalation: assign(({ event }) => {
      assertEvent(event, ['fault', 'stopped']);
      const what = event.type === 'fault' ? 'the host set a step aside' : `${event.by} stopped it`;
      return { escalation: `${what} (${event.reason})` };
    }),
    startAfresh: assign(({ context }) => ({
      escalation: null,
      stalls: 0,
      verificationsThisAttempt: 0,
      interventions: context.interventions + 1,
    })),
    setAdoption: assign(({ event }) => {
      assertEvent(event, 'adopted');
      return { conversation: event.conversation, key: event.key };
    }),
    setClosure: assign(({ event }) =>
      'by' in event
        ? {
            closure: { by: event.by, reason: event.reason },
            quiet: 'quiet' in event && event.quiet === true,
          }
        : {},
    ),
  },
});
