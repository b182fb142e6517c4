/**
 * One call of an outside tool. It can outlive its turn: a call held for approval, or a write whose
 * result is unknown, stays here until a person decides. A write is never simply tried again.
 */

import { assertEvent, assign, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { backoffMs, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from '../../kernel/limits.ts';
import type { ActionArgs, Timed } from '../../kernel/transaction.ts';
import type { CallContext, CallEvent, CallInput } from '../protocols/call.ts';
import {
  askApproval,
  askWhatHappened,
  interrupt,
  recheckBlock,
  recordDecider,
  recordOutcome,
  run,
  vet,
} from './actions.ts';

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
    canRepeat: (args) =>
      isUnknown(args) && args.context.effect !== 'write' && args.context.tries < LIMITS.toolTries,
    isUnknownWrite: (args) => isUnknown(args) && args.context.effect !== 'read',
  },
  delays: {
    expiry: ({ context }) => context.approvalHours * HOUR_MS,
    backoff: ({ context }) => backoffMs(context.tries, SECOND_MS / 4, MINUTE_MS),
  },
  actions: {
    vet,
    run,
    interrupt,
    recheckBlock,
    askApproval,
    askWhatHappened,
    recordDecider,
    recordOutcome,
    setTarget: assign(({ event }) => {
      assertEvent(event, 'vetted');
      return { target: event.target, fingerprint: event.fingerprint };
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
          { guard: 'needsApproval', target: 'awaiting_approval', actions: 'setTarget' },
          { target: 'running', actions: 'setTarget' },
        ],
        refused: 'settled',
        abandon: { target: 'settled', actions: 'detach' },
        fault: 'settled',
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
