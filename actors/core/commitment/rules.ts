/** The commitment chart's guards, delays and updates to its context. */

import { and, assertEvent, assign, not, or, raise, setup, stateIn } from 'xstate';
import { raiseNow } from '../../kernel/chart.ts';
import { pause } from '../../kernel/delays.ts';
import { extended } from '../../kernel/extended.ts';
import { backoffMs, DAY_MS, LIMITS, MINUTE_MS, SECOND_MS } from '../../kernel/limits.ts';
import { count } from '../../kernel/text.ts';
import type { ActionArgs, Timed } from '../../kernel/transaction.ts';
import type {
  CallState,
  CommitmentContext,
  CommitmentEvent,
  CommitmentInput,
  Impasse,
} from '../protocols/commitment.ts';
import { subagentEnd } from '../protocols/turn.ts';
import type { WaitReason } from '../protocols/waits.ts';
import * as actions from './actions.ts';
import * as amendment from './amendment.ts';
import { impasseIn, isAwaited, isCurrent, verdictStands, writerOf } from './evidence.ts';
import { releaseReplies } from './held-replies.ts';
import { tell } from './notices.ts';

type Now = ActionArgs<'commitment'>;

export function initialContext(input: CommitmentInput): CommitmentContext {
  const { at, hasCard, isOffer: _, ...terms } = input;
  return extended(terms, {
    createdAt: at,
    cameWithCard: hasCard,
    cardVersion: 1,
    writers: 0,
    writerTries: 0,
    attempts: input.turn === null ? 0 : 1,
    calls: {},
    evidenceVersion: { writes: 0, evidence: 0 },
    verifications: 0,
    verificationsThisAttempt: 0,
    verdict: null,
    achieved: [],
    achievedThisAttempt: 0,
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
  });
}

/** The last day, or the last fifth of a shorter term. */
function dueSoonAt({ deadline, createdAt }: CommitmentContext): number {
  return deadline - Math.min(DAY_MS, Math.floor((deadline - createdAt) / 5));
}

function msUntil(time: number, { event }: Now, unstamped: number): number {
  return Math.max(0, time - (event.at ?? unstamped));
}

function callsAfter({ context, event }: Now): CommitmentContext['calls'] {
  assertEvent(event, 'call.changed');
  const { [event.call]: _, ...calls } = context.calls;
  return event.state ? { ...calls, [event.call]: event.state } : calls;
}

/** A batch's report says what was not verified. The work itself has met no obstacle then. */
function whyNoVerdict({ context, event }: Now): string | false {
  return (
    event.type === 'no_verdict' && isAwaited(context, event) && !context.batch && event.because
  );
}

export const isIn = (path: string) => stateIn(`#commitment.active.${path}`);

export const commitmentSetup = setup({
  types: {} as {
    context: CommitmentContext;
    events: Timed<CommitmentEvent>;
    input: CommitmentInput;
  },

  guards: {
    // Where the regions stand.
    hasCard: isIn('card.pinned'),
    isAmending: isIn('card.amending'),
    isOpen: isIn('work.open'),
    isInProgress: stateIn('#in_progress'),
    isEscalated: stateIn('#escalated'),
    isUnsettled: isIn('attempt.unsettled'),
    isVerifying: isIn('verification.running'),
    wasOvertaken: isIn('verification.overtaken'),
    hasNoCalls: isIn('calls.none'),
    hasHeldCall: isIn('calls.approval'),
    hasUncertainWrite: isIn('calls.uncertain_write'),
    isShort: isIn('allowance.spent'),
    isEscalationDue: isIn('escalation.due'),
    hasUnsavedWork: isIn('workspace.unsaved'),

    // What follows from that.
    isOverdue: or([isIn('clock.overdue'), 'comesTooLate']),
    isInTime: not('isOverdue'),
    isBetweenAttempts: not('isInProgress'),
    isStoppable: not(or(['isEscalated', isIn('work.paused')])),
    isObstructed: or(['hasUncertainWrite', 'hasHeldCall', 'isEscalationDue', 'isShort']),
    mustEscalate: and(['isEscalationDue', not('hasUncertainWrite'), not('hasHeldCall')]),
    mayAttest: and(['hasCard', not('isVerifying')]),
    completesByAttesting: and(['mayAttest', 'isLastAttestation']),
    needsLastLook: and([isIn('work.waiting.attestation'), 'completesByAttesting', 'restsOnFiles']),
    failsLastLook: and(['isVerifying', 'isAwaited', not('isCurrentPass')]),
    hasWorkToJudge: and(['isBetweenAttempts', 'hasBeenAttempted']),
    isReadyToJudge: and(['hasCard', 'hasNoCalls']),
    mayVerify: and(['hasCard', not('isVerifying'), not('isObstructed'), 'isWorthVerifying']),
    needsVerdict: and([isIn('work.verifying.judging'), 'mayVerify']),
    mayVerifyEarly: and(['isInProgress', 'isReadyToJudge', 'mayVerify']),
    mayVerifyAsIs: and([
      or(['isOpen', stateIn('#waiting'), 'isEscalated']),
      not(isIn('work.waiting.attestation')),
      not('isVerifying'),
      'isReadyToJudge',
    ]),
    isJudged: and([not('isVerifying'), or(['wasOvertaken', not('isWorthVerifying')])]),
    isOvertaken: and(['isUnsettled', 'isAwaited', 'missedAMessage']),
    isBlocked: and([not('wasOvertaken'), { type: 'hasImpasse', params: 'blocked' as const }]),
    isBeyondRepair: and([
      not('wasOvertaken'),
      { type: 'hasImpasse', params: 'irreversible' as const },
    ]),
    isExcused: or(['wasOvertaken', 'hasProgressed']),
    isWriterUnreachable: and([isIn('card.drafting'), 'reportsOutage']),
    isVerifierUnpaid: and(['isVerifying', 'reportsNoMoney']),
    isVerifierUnusable: and(['isVerifying', 'reportsNoUse']),

    // What the event and the counts say.
    isOffer: ({ event }) => (event as { input?: CommitmentInput }).input?.isOffer === true,
    cameWithCard: ({ context }) => context.cameWithCard,
    hasOwnWorkspace: ({ context }) => context.hasOwnWorkspace,
    hasTurn: ({ context }) => context.turn !== null,
    hasBeenAttempted: ({ context }) => context.attempts > 0,
    isFromEarlierWriter: (now) => subagentEnd(now).turn !== writerOf(now.context),
    bringsResult: (now) => subagentEnd(now).result !== null,
    bringsCard: (now) => 'card' in (subagentEnd(now).result ?? {}),
    reportsOutage: (now) => !subagentEnd(now).result && subagentEnd(now).ending === 'unreachable',
    writerHasTriesLeft: (now) =>
      now.context.writerTries + subagentEnd(now).triesUsed < LIMITS.subagentTries,

    isFromOwner: ({ context, event }) => event.type === 'turn.ended' && event.turn === context.turn,
    awaitsHelpers: ({ context, event }) =>
      event.type === 'turn.ended' && event.turn === context.turn && event.awaitsHelpers,

    isCurrentPass: ({ context, event }) =>
      event.type === 'verdict' && event.outcome === 'pass' && isCurrent(context, event),
    isAwaited: ({ context, event }) => 'verification' in event && isAwaited(context, event),
    missedAMessage: ({ event }) => event.type === 'verdict' && event.unread,
    reportsNoMoney: (now) => whyNoVerdict(now) === 'allowance',
    reportsNoUse: (now) => whyNoVerdict(now) === 'unusable',
    isWorthVerifying: ({ context }) =>
      !verdictStands(context) && context.verificationsThisAttempt < LIMITS.verificationsPerAttempt,
    hasProgressed: ({ context }) =>
      context.achievedThisAttempt > 0 || Boolean(context.verdict?.unattested.length),
    hasImpasse: ({ context }, kind: Impasse['kind']) =>
      verdictStands(context) && context.verdict?.impasse?.kind === kind,
    hasStalled: ({ context }) => context.stalls > 0,
    isStuck: ({ context }) => context.stalls + 1 >= context.nudge.escalateAfter,

    // After downtime the clock region catches up timer by timer, so the event's own time counts too.
    comesTooLate: ({ context, event }) => (event.at ?? 0) >= context.deadline,
    leavesCall: (now, state: CallState) => Object.values(callsAfter(now)).includes(state),
    lacksOnlyAttestation: ({ context }) =>
      verdictStands(context) && context.verdict?.unattested.length !== 0,
    isLastAttestation: ({ context, event }) =>
      event.type === 'attested' &&
      event.accepted &&
      verdictStands(context) &&
      (context.verdict?.unattested ?? []).every((id) => event.criteria.includes(id)),
    restsOnFiles: ({ context }) => context.verdict?.restsOnFiles === true,
    chooses: ({ event }, reason: WaitReason) =>
      event.type === 'wait.chosen' && event.wait.reason === reason,
    hasReviewDate: ({ context }) => context.reviewAt !== null,
  },

  delays: {
    review: ({ context: { reviewAt, createdAt } }) => (reviewAt ?? 0) - createdAt,
    offer: LIMITS.offerMs,
    backoff: pause(({ context: { stalls, nudge } }) =>
      backoffMs(stalls, nudge.firstDelaySeconds * SECOND_MS, nudge.longestDelaySeconds * SECOND_MS),
    ),
    poll: pause(({ context }) => backoffMs(context.polls + 1, 5 * SECOND_MS, 15 * MINUTE_MS)),
    // A wait with no end time lasts until the deadline takes over.
    until: (now) =>
      msUntil(now.context.wait?.until ?? now.context.deadline, now, now.context.createdAt),
    dueSoon: (now) => msUntil(dueSoonAt(now.context), now, now.context.createdAt),
    due: (now) => msUntil(now.context.deadline, now, dueSoonAt(now.context)),
  },

  actions: {
    ...actions,
    ...amendment,
    tell,
    releaseReplies,

    route: raiseNow('route'),
    beginAttempt: raiseNow('attempt.begun'),
    endAttempt: raiseNow('attempt.ended'),
    settleAttempt: raiseNow('attempt.settled'),
    dropVerification: raiseNow('verification.dropped'),
    reconsider: raiseNow('card.changed'),
    endWait: raiseNow('wait.ended'),
    askRequester: raiseNow('verdict.blocked'),
    liftEscalation: raiseNow('escalation.lifted'),
    markSaved: raiseNow('workspace.saved'),
    scheduleReview: raise({ type: 'review.due' }, { id: 'review', delay: 'review' }),

    setAssent: assign(({ event }) => {
      assertEvent(event, 'assented');
      const { turn, deadline, deadlineKind } = event;
      return { turn, attempts: 1, deadline, deadlineKind };
    }),
    setLapse: assign({ closure: { by: 'host', reason: 'the offer lapsed' }, quiet: true }),
    setLostSource: assign(({ event }) => {
      assertEvent(event, 'source.lost');
      return { closure: { by: 'host', reason: event.reason } };
    }),

    countWriter: assign(({ context }) => ({ writers: context.writers + 1 })),
    countTries: assign((now) => ({
      writerTries: now.context.writerTries + subagentEnd(now).triesUsed,
    })),

    resetTries: assign({ writerTries: 0 }),
    // A new version counts as progress, since no attempt has yet had the chance to meet it.
    countVersion: assign(({ context }) => ({
      cardVersion: context.cardVersion + 1,
      verdict: null,
      verificationsThisAttempt: 0,
      achieved: [],
      achievedThisAttempt: 1,
      stalls: 0,
      interventions: context.interventions + 1,
    })),
    clearShortfall: assign({ shortOf: null }),

    setNoCard: assign((now) => ({
      closure: {
        by: 'host',
        reason: `no usable criteria could be written: ${subagentEnd(now).problem}`,
      },
    })),
    setWriterOutage: assign((now) => ({
      escalation: `its criteria could not be written, because ${subagentEnd(now).problem}`,
    })),

    countAttempt: assign(({ context, event }) => {
      assertEvent(event, 'attempt.started');
      return {
        attempts: context.attempts + 1,
        turn: event.turn,
        batchSuffices: false,
        verificationsThisAttempt: 0,
        verdict: null,
        achievedThisAttempt: 0,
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
        breakdown: event.breakdown,
        evidenceVersion: {
          ...evidenceVersion,
          evidence: evidenceVersion.evidence + (event.answered ? 1 : 0),
        },
      };
    }),
    countChosenWait: assign(({ context }) => ({
      chosenWaits: context.chosenWaits + (context.wait ? 1 : 0),
    })),
    dropTurn: assign({ turn: null }),
    setCall: assign(({ context, event }) => {
      assertEvent(event, 'call.changed');
      const before = context.calls[event.call];
      const wrote =
        event.state === 'writing' || before === 'writing' || before === 'uncertain_write';
      const { writes, evidence } = context.evidenceVersion;
      return {
        calls: callsAfter({ context, event }),
        evidenceVersion: { writes: writes + (wrote ? 1 : 0), evidence: evidence + 1 },
      };
    }),
    setWait: assign(({ event }) => {
      assertEvent(event, 'wait.chosen');
      return { wait: event.wait, polls: 0 };
    }),
    setQuestion: assign(({ context }) => {
      const question = context.verdict?.impasse?.question ?? null;
      return {
        wait: { reason: 'human_input' as const, question, until: null, check: null, signal: null },
      };
    }),
    countPoll: assign(({ context }) => ({ polls: context.polls + 1 })),
    clearWait: assign({ wait: null }),

    countVerification: assign(({ context }) => ({ verifications: context.verifications + 1 })),
    // One that a person asks for, in a batch, is not one of the attempt's own.
    countOwn: assign(({ context }) => ({
      batch: null,
      verificationsThisAttempt: context.verificationsThisAttempt + 1,
    })),
    uncountOwn: assign(({ context }) => ({
      verificationsThisAttempt: Math.max(0, context.verificationsThisAttempt - 1),
    })),
    setBatch: assign(({ context, event }) => {
      assertEvent(event, 'verification.requested');
      return { batch: event.turn, batchSuffices: event.origin === context.origin };
    }),
    quietIfInBatch: assign(({ context }) => ({
      quiet: context.batch !== null && context.batchSuffices,
    })),
    setVerdict: assign(({ context, event }) => {
      assertEvent(event, 'verdict');
      if (!isCurrent(context, event)) return {};
      const fresh = event.achieved.filter((id) => !context.achieved.includes(id));
      const unattested = event.outcome === 'attestation' ? event.unattested : [];
      const impasse = impasseIn(event);
      return {
        verdict: {
          evidenceVersion: event.evidenceVersion,
          unattested,
          ...(impasse && { impasse }),
          ...(unattested.length > 0 && event.restsOnFiles && { restsOnFiles: true }),
        },
        achieved: [...context.achieved, ...fresh],
        achievedThisAttempt: context.achievedThisAttempt + fresh.length,
        ...(fresh.length > 0 && { stalls: 0, chosenWaits: 0 }),
      };
    }),
    setNoVerdict: assign(({ event }) => {
      assertEvent(event, 'no_verdict');
      return { escalation: `the verifier gave no usable verdict: ${event.problem}` };
    }),
    countStall: assign(({ context }) => ({ stalls: context.stalls + 1 })),
    setStuck: assign(({ context }) => ({
      escalation: `${count(context.stalls, 'attempt')} in a row made no progress${context.breakdown ? `, and in the last ${context.breakdown}` : ''}`,
    })),
    setHarm: assign({ escalation: 'it broke a rule in a way that the agent cannot put right' }),
    forgetVerdict: assign({ verdict: null }),
    setAttestation: assign(({ context: { verdict }, event }) => {
      assertEvent(event, 'attested');
      if (!verdict || !event.accepted) return { verdict: null };
      const unattested = verdict.unattested.filter((id) => !event.criteria.includes(id));
      return { verdict: { ...verdict, unattested } };
    }),

    setShortfall: assign(({ event }) => ({
      shortOf: event.type === 'allowance.spent' ? event.measure : 'cost',
    })),
    // Whoever raises an allowance pays for the work directly from then on.
    setRaise: assign(({ context }) => ({
      shortOf: null,
      sponsors: [],
      interventions: context.interventions + 1,
    })),
    moveDeadline: assign(({ context, event }) => {
      assertEvent(event, 'deadline.moved');
      const { deadline, deadlineKind } = event;
      return { deadline, deadlineKind, interventions: context.interventions + 1 };
    }),
    countIntervention: assign(({ context }) => ({ interventions: context.interventions + 1 })),
    setEscalation: assign(({ event }) => {
      assertEvent(event, ['fault', 'stopped']);
      const what = event.type === 'fault' ? 'the host set a step aside' : `${event.by} stopped it`;
      return { escalation: `${what} (${event.reason})` };
    }),
    clearEscalation: assign({ escalation: null }),
    startAfresh: assign(({ context }) => ({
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
