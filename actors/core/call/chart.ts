/**
 * One call of an outside tool. It can outlive its turn: a call held for approval, or a write whose
 * result is unknown, stays here until a person decides. A write is never simply tried again.
 */

import { and, assertEvent, assign, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { pause } from '../../kernel/delays.ts';
import { backoffMs, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from '../../kernel/limits.ts';
import type { ActionArgs, Timed } from '../../kernel/transaction.ts';
import type { CallContext, CallEvent, CallInput } from '../protocols/call.ts';
import { subagentEnd } from '../protocols/turn.ts';
import { actions } from './actions.ts';
import { checkReview, launchReview, reviewOf, reviewRefusal, stopReview } from './review.ts';

function isUnknown({ event }: ActionArgs<'call'>): boolean {
  return event.type === 'tool.ended' && event.outcome.status === 'unknown';
}

export const callMachine = setup({
  types: {} as { context: CallContext; events: Timed<CallEvent>; input: CallInput },
  guards: {
    isPlainRead: ({ context }) => context.effect === 'read' && !context.guarded,
    isRead: ({ context }) => context.effect === 'read',
    hasRunBefore: ({ context }) => context.effect !== 'read' && context.tries > 0,
    needsApproval: ({ event }) => event.type === 'vetted' && event.needsApproval,
    needsReview: ({ event }) => event.type === 'vetted' && event.review !== undefined,
    passesReview: (args) => reviewRefusal(subagentEnd(args)) === undefined,
    isClearedToRun: and(['passesReview', 'needsNoApproval']),
    needsNoApproval: ({ context }) => !reviewOf(context).needsApproval,
    reviewHasTriesLeft: (args) => {
      const { ending, triesUsed } = subagentEnd(args);
      const isUnusable = ['failed', 'limited', 'timed_out'].includes(ending);
      return isUnusable && reviewOf(args.context).tries + triesUsed < LIMITS.subagentTries;
    },
    objectsToApprover: ({ context }) => reviewOf(context).onObjection === 'approver',
    canRepeat: (args) =>
      isUnknown(args) && args.context.effect !== 'write' && args.context.tries < LIMITS.toolTries,
    isUnknownWrite: (args) => isUnknown(args) && args.context.effect !== 'read',
  },
  delays: {
    expiry: ({ context }) => context.approvalHours * HOUR_MS,
    backoff: pause(({ context }) => backoffMs(context.tries, SECOND_MS / 4, MINUTE_MS)),
  },
  actions: {
    ...actions,
    checkReview,
    launchReview,
    stopReview,
    setTarget: assign(({ event }) => {
      assertEvent(event, 'vetted');
      return { target: event.target, fingerprint: event.fingerprint };
    }),
    setReview: assign(({ event }) => {
      assertEvent(event, 'vetted');
      const { review: onObjection = 'agent', needsApproval } = event;
      return { review: { onObjection, needsApproval, launches: 0, tries: 0 } };
    }),
    countLaunch: assign(({ context }) => {
      const review = reviewOf(context);
      return { review: { ...review, launches: review.launches + 1 } };
    }),
    countReviewTries: assign((args) => {
      const review = reviewOf(args.context);
      return { review: { ...review, tries: review.tries + subagentEnd(args).triesUsed } };
    }),
    countTry: assign(({ context }) => ({ tries: context.tries + 1 })),
    uncountTry: assign(({ context }) => ({ tries: context.tries - 1 })),
    detach: assign({ detached: true }),
    reattach: assign({ detached: false }),
  },
}).createMachine({
  id: 'call',
  context: ({ input }) => ({
    ...input,
    target: null,
    fingerprint: null,
    tries: 0,
    detached: false,
  }),
  initial: 'made',
  states: {
    made: { always: [{ guard: 'isPlainRead', target: 'running' }, { target: 'checking' }] },

    checking: {
      entry: 'vet',
      on: {
        vetted: [
          { guard: 'needsReview', target: 'in_review', actions: ['setTarget', 'setReview'] },
          { guard: 'needsApproval', target: 'awaiting_approval', actions: 'setTarget' },
          { target: 'running', actions: 'setTarget' },
        ],
        refused: 'settled',
        abandon: { target: 'settled', actions: 'detach' },
        fault: 'settled',
      },
    },

    // Its turn waits, as it would for a slow tool.
    in_review: {
      on: {
        refused: 'settled',
        abandon: { target: 'settled', actions: 'detach' },
        fault: 'settled',
      },
      initial: 'checking_limit',
      states: {
        checking_limit: { entry: 'checkReview', on: { 'review.allowed': 'judging' } },
        judging: {
          entry: ['countLaunch', 'launchReview'],
          exit: 'stopReview',
          on: {
            'subagent.ended': [
              { guard: 'isClearedToRun', target: '#call.running' },
              { guard: 'passesReview', target: '#call.awaiting_approval' },
              {
                guard: 'reviewHasTriesLeft',
                target: 'judging',
                reenter: true,
                actions: 'countReviewTries',
              },
              { guard: 'objectsToApprover', target: '#call.awaiting_approval' },
              { target: '#call.settled' },
            ],
          },
        },
      },
    },

    awaiting_approval: {
      entry: ['askApproval', 'detach'],
      after: { expiry: 'settled' },
      on: {
        approved: { target: 'running', actions: 'recordDecider' },
        denied: { target: 'settled', actions: 'recordDecider' },
        // Only `askApproval` sends this, in place of answering the turn.
        refused: { target: 'settled', actions: 'reattach' },
        abandon: 'settled',
        fault: 'settled',
      },
    },

    running: {
      entry: ['countTry', 'run'],
      on: {
        'tool.ended': [
          { guard: 'canRepeat', target: 'backing_off' },
          { guard: 'isUnknownWrite', target: 'uncertain' },
          { target: 'settled' },
        ],
        refused: 'settled',
        'block.placed': { target: 'suspended', actions: 'uncountTry' },
        abandon: [
          { guard: 'isRead', target: 'settled', actions: 'detach' },
          { target: 'stopping', actions: ['detach', 'interrupt'] },
        ],
        fault: [{ guard: 'isRead', target: 'settled' }, { target: 'uncertain' }],
      },
    },

    // Its agent was stopped before this try began.
    suspended: {
      entry: 'recheckBlock',
      on: {
        'block.lifted': 'running',
        abandon: [
          { guard: 'hasRunBefore', target: 'uncertain', actions: 'detach' },
          { target: 'settled', actions: 'detach' },
        ],
      },
    },

    backing_off: {
      after: { backoff: 'running' },
      on: {
        abandon: [
          { guard: 'isRead', target: 'settled', actions: 'detach' },
          { target: 'uncertain', actions: 'detach' },
        ],
        fault: [{ guard: 'isRead', target: 'settled' }, { target: 'uncertain' }],
      },
    },

    stopping: {
      on: {
        'tool.ended': [{ guard: 'isUnknownWrite', target: 'uncertain' }, { target: 'settled' }],
        fault: 'uncertain',
      },
    },

    uncertain: {
      entry: ['askWhatHappened', 'detach'],
      on: { 'result.recorded': { target: 'settled', actions: 'recordDecider' } },
    },

    settled: { type: 'final', tags: 'ended', entry: 'recordOutcome' },
  },
});

export const callChart = defineChart(callMachine);
