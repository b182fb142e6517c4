/** The obligation chart's guards, delays and updates to its context. */

import { assertEvent, assign, setup } from 'xstate';
import { pause } from '../../../kernel/delays.ts';
import { backoffMs, HOUR_MS, MINUTE_MS } from '../../../kernel/limits.ts';
import type { ActionArgs, Timed } from '../../../kernel/transaction.ts';
import { occurrenceAfter } from '../../../time/recurrence.ts';
import * as actions from './actions.ts';
import { expiryOf, isOvertaken, occurrencesSoFar } from './lifetime.ts';
import { LEDGER } from './limits.ts';
import { log, project } from './project.ts';
import {
  type ClosedStatus,
  isWithheld,
  type ObligationContext,
  type ObligationEvent,
  type ObligationInput,
  type OccurrenceOutcome,
} from './protocol.ts';
import { dueAt } from './when.ts';

type Now = ActionArgs<'obligation'>;

function mayAct({ context }: Now): boolean {
  return (context.act || context.isSent === true) && context.due !== null && !isWithheld(context);
}

export function initialContext({ at, ...input }: ObligationInput): ObligationContext {
  const { schedule, due } = input;
  return {
    ...input,
    since: at,
    following: (schedule && due && occurrenceAfter(schedule, due.at)) ?? null,
    showings: 0,
    shownAt: null,
    hasChangedPremise: false,
    commitment: null,
    refusals: 0,
    basis: null,
  };
}

function timeOf({ context, event }: Now): number {
  return event.at ?? context.since;
}

function msUntil(time: number, now: Now): number {
  return Math.max(0, time - timeOf(now));
}

/** Any decision shows that somebody is attending to it. */
function decided(context: ObligationContext): ObligationContext {
  const review = context.review.filter((reason) => reason !== 'neglected');
  return { ...context, review, showings: 0, hasChangedPremise: false };
}

function atOccurrence(context: ObligationContext, at: number | null): ObligationContext {
  const { schedule } = context;
  if (!schedule || at === null) return context;
  const [due, following] = [dueAt(at, schedule.timeZone), occurrenceAfter(schedule, at) ?? null];
  return { ...context, due, following, commitment: null, refusals: 0 };
}

/** Where the host acts, its commitment's completion is the only way to satisfy an occurrence. */
function outcomeOf({ context, event }: Now): OccurrenceOutcome | undefined {
  if (event.type === 'commitment.closed') {
    if (event.commitment !== context.commitment) return undefined;
    return event.status === 'completed' ? 'satisfied' : 'missed';
  }
  if (event.type === 'reminder.sent') return 'satisfied';
  if (!context.schedule) return undefined;
  if (event.type === 'waived') return 'waived';
  return context.act ? undefined : 'satisfied';
}

export const obligationSetup = setup({
  types: {} as {
    context: ObligationContext;
    events: Timed<ObligationEvent>;
    input: ObligationInput;
  },

  guards: {
    hasDue: ({ context }) => context.due !== null,
    isOneOff: ({ context }) => context.schedule === null,
    hasFollowing: ({ context }) => context.following !== null,
    ages: ({ context }) => context.ages,
    mayAct,
    mayNotAct: (now) => !mayAct(now),
    isOvertaken: (now) => isOvertaken(now.context, timeOf(now)),
    isStillCurrent: (now) => !isOvertaken(now.context, timeOf(now)),
    isToBeSent: (now) => now.context.isSent === true && !isOvertaken(now.context, timeOf(now)),
    // Stock XState's timer events carry no time, and come when they should.
    hasAgedOut: ({ context, event }) =>
      context.ages && (event.at ?? Infinity) >= expiryOf(context).at,
    isInQuestion: ({ context }) => context.review.length > 0 || context.hasChangedPremise,
    becomesNeglected: ({ context }) => !context.act && context.showings + 1 === LEDGER.neglectAfter,
    closesAs: ({ context, event }, status: ClosedStatus) =>
      event.type === 'closed' && event.status === status && !(context.act && status === 'kept'),
    endsAs: (now, { outcome, isLast }: { outcome: OccurrenceOutcome; isLast: boolean }) =>
      outcomeOf(now) === outcome && (now.context.following === null) === isLast,
  },

  delays: {
    following: (now) => msUntil(now.context.following ?? 0, now),
    lifetime: (now) => msUntil(expiryOf(now.context).at, now),
    retry: pause(() => MINUTE_MS),
    chance: (now) =>
      now.context.refusals > 0
        ? backoffMs(now.context.refusals, MINUTE_MS, HOUR_MS)
        : msUntil(now.context.due?.startsAt ?? 0, now),
  },

  actions: {
    ...actions,
    project,
    log,

    moveDue: assign((now) => ({
      ...decided(now.context),
      due: now.event.type === 'rescheduled' ? now.event.due : null,
      since: timeOf(now),
      commitment: null,
      refusals: 0,
      basis: null,
    })),
    advance: assign(({ context }) => atOccurrence(decided(context), context.following)),
    catchUp: assign((now) =>
      atOccurrence(now.context, occurrencesSoFar(now.context, timeOf(now)).at(-1) ?? null),
    ),

    setBasis: assign(({ event }) => {
      assertEvent(event, 'closed');
      return { basis: event.basis };
    }),
    setExpiry: assign(({ context }) => ({ basis: expiryOf(context).basis })),
    setLast: assign(({ event }, outcome: OccurrenceOutcome) => {
      const satisfied = event.type === 'satisfied' ? 'declared' : 'evidenced';
      return { basis: ({ satisfied, waived: 'wont_do', missed: null } as const)[outcome] };
    }),

    setDecision: assign(({ context }) => decided(context)),
    clearReview: assign(({ context }) => ({ ...decided(context), review: [] })),
    countShowing: assign((now) => ({ showings: now.context.showings + 1, shownAt: timeOf(now) })),
    setNeglect: assign(({ context }) => ({ review: [...context.review, 'neglected' as const] })),
    setPremise: assign({ hasChangedPremise: true }),
    setQuestion: assign(({ context, event }) => {
      assertEvent(event, 'questioned');
      return { review: [...new Set([...context.review, event.because])] };
    }),
    setReview: assign(({ event }) => {
      assertEvent(event, 'reworded');
      return { review: event.review };
    }),

    setCommitment: assign(({ event }) => {
      assertEvent(event, 'commitment.opened');
      return { commitment: event.commitment, refusals: 0 };
    }),
    countRefusal: assign(({ context }) => ({ refusals: context.refusals + 1 })),
  },
});
