/**
 * One message on its way to a conversation that lives on an outside platform. Messages go one at a
 * time and in order, and a long one part by part. A send whose result is unknown is never just made
 * again.
 */

import { assign, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { pause } from '../../kernel/delays.ts';
import { backoffMs, LIMITS, SECOND_MS } from '../../kernel/limits.ts';
import type { Timed } from '../../kernel/transaction.ts';
import type {
  DeliveryContext,
  DeliveryEvent,
  DeliveryInput,
  DeliveryState,
} from '../protocols/delivery.ts';
import { recordState, send } from './actions.ts';

const record = (params: DeliveryState) => ({ type: 'recordState', params }) as const;

export const deliveryMachine = setup({
  types: {} as { context: DeliveryContext; events: Timed<DeliveryEvent>; input: DeliveryInput },
  guards: {
    canRetry: ({ context, event }) =>
      event.type === 'send.refused' &&
      event.retryAfterMs !== undefined &&
      context.tries < LIMITS.sendTries,
    isLastPart: ({ context, event }) =>
      context.partsSent + 1 >= (('parts' in event && event.parts) || context.parts || Infinity),
  },
  delays: {
    asTold: pause(({ context, event }) =>
      Math.max(
        (event.type === 'send.refused' && event.retryAfterMs) || 0,
        backoffMs(context.tries, SECOND_MS, LIMITS.retryDelayMs),
      ),
    ),
  },
  actions: {
    recordState,
    send,
    countTry: assign(({ context }) => ({ tries: context.tries + 1 })),
    resetTries: assign({ tries: 0 }),
    countPart: assign(({ context }) => ({ partsSent: context.partsSent + 1, tries: 0 })),
    setParts: assign(({ context, event }) => ({
      parts: ('parts' in event && event.parts) || context.parts,
    })),
  },
}).createMachine({
  id: 'delivery',
  context: ({ input }) => ({ ...input, tries: 0, partsSent: 0, parts: null }),
  initial: 'owed',
  states: {
    owed: { entry: record('owed'), on: { next: 'sending', discarded: 'withdrawn' } },

    sending: {
      entry: record('sending'),
      initial: 'in_flight',
      states: {
        in_flight: {
          entry: ['countTry', 'send'],
          on: {
            outdated: '#delivery.withdrawn',
            'nothing.left': '#delivery.sent',
            'send.succeeded': [
              { guard: 'isLastPart', target: '#delivery.sent' },
              { target: 'in_flight', reenter: true, actions: ['countPart', record('sending')] },
            ],
            'send.refused': [
              { guard: 'canRetry', target: 'backing_off' },
              { target: '#delivery.failed' },
            ],
            'send.unknown': '#delivery.uncertain',
            fault: '#delivery.uncertain',
          },
        },
        backing_off: {
          entry: record('sending'),
          after: { asTold: 'in_flight' },
          // A fault has used up the timer, and the messages behind this one must not wait for it.
          on: { discarded: '#delivery.withdrawn', fault: '#delivery.failed' },
        },
      },
    },

    uncertain: {
      entry: ['setParts', record('uncertain')],
      on: {
        confirmed: [
          { guard: 'isLastPart', target: 'sent' },
          { target: 'owed', actions: 'countPart' },
        ],
        resent: { target: 'owed', actions: 'resetTries' },
        discarded: 'withdrawn',
      },
    },
    failed: {
      entry: record('failed'),
      on: { resent: { target: 'owed', actions: 'resetTries' }, discarded: 'withdrawn' },
    },

    sent: { type: 'final', tags: 'ended', entry: record('sent') },
    withdrawn: { type: 'final', tags: 'ended', entry: record('withdrawn') },
  },
});

export const deliveryChart = defineChart(deliveryMachine);
