/**
 * A conversation runs one turn at a time. Its `idle` state is the nudge: the one list of reasons
 * to call the model, for every role and kind of pin. With none of them, the agent costs nothing.
 * A helper is a conversation with a task, and only such a conversation ever ends.
 */

import { assertEvent, assign, raise, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { pause, timeLimit } from '../../kernel/delays.ts';
import { extended } from '../../kernel/extended.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { type ActionArgs, hostAction, type Timed } from '../../kernel/transaction.ts';
import type {
  AgendaItem,
  ConversationContext,
  ConversationEvent,
  ConversationInput,
} from '../protocols/conversation.ts';
import { turnOf } from '../protocols/conversation.ts';
import { react } from '../protocols/feature.ts';
import type { SubagentOutcome } from '../protocols/rows.ts';
import type { Cause } from '../protocols/turn.ts';
import { dropUnread } from '../tables/inbox.ts';
import { endHelper } from './helpers.ts';
import { abandonTurn, openTurn } from './open-turn.ts';
import { copyHistory } from './seed.ts';

const NOTHING_UNREAD = { messages: false, results: false };

function ready({ agenda }: ConversationContext): AgendaItem[] {
  return agenda.filter(({ phase }) => phase === 'ready');
}

function isOwnTurn({ context, event }: ActionArgs<'conversation'>): boolean {
  return event.type === 'turn.ended' && event.turn === turnOf(context);
}

/** Nothing else has a claim on the model: no helper is out and no commitment is under way. */
function isFree({ helpers, agenda }: ConversationContext): boolean {
  return helpers === 0 && agenda.length === 0;
}

const start = (params: Cause) => ['countTurn', { type: 'openTurn', params }] as const;
const end = (params: SubagentOutcome) =>
  ({ type: 'final', entry: { type: 'endHelper', params } }) as const;

const lostDeadline = { guard: 'hasLostDeadline', target: '#conversation.ended.timed_out' } as const;

export const conversationMachine = setup({
  types: {} as {
    context: ConversationContext;
    events: Timed<ConversationEvent>;
    input: ConversationInput;
  },

  guards: {
    isHelper: ({ context }) => context.helperTask !== null,
    // Its deadline is the only input of a helper's own, so a fault that names no child used that up.
    hasLostDeadline: ({ context, event }) =>
      context.helperTask !== null && event.type === 'fault' && event.child === undefined,
    hasMessage: ({ context }) => context.unread.messages,
    hasResult: ({ context: { unread, helpers, agenda } }) =>
      unread.results || (helpers === 0 && agenda.some(({ phase }) => phase === 'suspended')),
    hasReadyCommitment: ({ context }) => context.helpers === 0 && ready(context).length > 0,
    owesReply: ({ context }) => context.helperTask !== null && isFree(context),
    isOutOfReminders: ({ context }) =>
      context.helperTask !== null && isFree(context) && context.reminders >= LIMITS.reminders,
    pinsNeedAttention: ({ context }) =>
      isFree(context) && context.changedPins.length > 0 && context.pinNudges < LIMITS.pinNudges,

    isOwnTurn,
    bringsReply: (args) => isOwnTurn(args) && 'reply' in args.event && args.event.reply !== null,
    // A helper whose turn broke off, with no commitment to take it further, has nothing to remind.
    hasBrokenOff: (args) =>
      isOwnTurn(args) &&
      'problem' in args.event &&
      args.event.problem !== null &&
      args.context.helperTask !== null &&
      isFree(args.context),
  },

  delays: {
    helperTask: timeLimit(({ context }) => context.helperTask?.deadlineMs ?? 0),
    nextStep: pause(() => 0),
  },

  actions: {
    openTurn,
    abandonTurn,
    endHelper,
    copyHistory,
    reportFault: hostAction<'conversation'>((tx, { context }) => {
      react(tx, 'conversation.faulted', { conversation: context.id });
    }),
    dropNews: hostAction<'conversation'>((tx, { context }) => {
      dropUnread(tx, context.id, ({ kind }) => kind === 'news');
    }),

    startDeadline: raise({ type: 'deadline.passed' }, { id: 'deadline', delay: 'helperTask' }),

    setSeeded: assign(({ event }) =>
      event.type === 'history.left' ? { seeded: event.after } : {},
    ),
    countTurn: assign(({ context }) => ({ turns: context.turns + 1, changedPins: [] })),
    countPinNudge: assign(({ context }) => ({ pinNudges: context.pinNudges + 1 })),
    countReminder: assign(({ context }) => ({ reminders: context.reminders + 1 })),
    setTriggeringMessage: assign(({ event }) => {
      assertEvent(event, 'triggered');
      const { sender, message, turn } = event;
      return { triggeringMessage: { sender, message, turn }, pinNudges: 0 };
    }),

    // Each ready commitment has one attempt in a round, the most urgent first.
    pickCommitment: assign(({ context }) => {
      const waiting = ready(context).sort((a, b) => a.deadline - b.deadline);
      const unserved = waiting.find(({ commitment }) => !context.served.includes(commitment));
      const next = unserved ?? waiting[0];
      if (!next) return {};

      const listed = context.served.filter((id) =>
        context.agenda.some((item) => item.commitment === id),
      );
      return {
        served: [...(unserved ? listed : []), next.commitment],
        agenda: context.agenda.map((item) =>
          item === next ? { ...item, phase: 'underway' as const } : item,
        ),
      };
    }),
    takeUpSuspended: assign(({ context }) => ({
      agenda: context.agenda.map((item) =>
        item.phase === 'suspended' ? { ...item, phase: 'underway' as const } : item,
      ),
    })),
    updateAgenda: assign(({ context, event }) => {
      assertEvent(event, 'agenda.changed');
      const { commitment, phase, deadline } = event;
      const others = context.agenda.filter((item) => item.commitment !== commitment);
      return { agenda: phase ? [...others, { commitment, phase, deadline }] : others };
    }),

    setMessage: assign(({ context }) => ({ unread: { ...context.unread, messages: true } })),
    setResult: assign(({ context }) => ({ unread: { ...context.unread, results: true } })),
    setTurnEnd: assign(({ context, event }) => {
      assertEvent(event, 'turn.ended');
      const agenda = context.agenda.map((item) =>
        event.suspended.includes(item.commitment) ? { ...item, phase: 'suspended' as const } : item,
      );
      return { unread: event.unread, agenda };
    }),
    setPin: assign(({ context, event }) => {
      assertEvent(event, ['pin.changed', 'pin.dropped']);
      const others = context.changedPins.filter((key) => key !== event.key);
      return { changedPins: event.type === 'pin.changed' ? [...others, event.key] : others };
    }),
    countHelperIn: assign(({ context }) => ({ helpers: context.helpers + 1 })),
    countHelperOut: assign(({ context: { helpers, unread }, event }) => {
      assertEvent(event, 'helper.ended');
      return {
        helpers: helpers - 1,
        unread: { ...unread, results: unread.results || event.hasResult },
      };
    }),
    reset: assign(({ context }) => ({
      resets: context.resets + 1,
      unread: NOTHING_UNREAD,
      agenda: [],
      served: [],
      changedPins: [],
      pinNudges: 0,
    })),
  },
}).createMachine({
  id: 'conversation',
  context: ({ input }) =>
    extended(input, {
      helperTask: input.helperTask ?? null,
      resets: 0,
      turns: 0,
      unread: NOTHING_UNREAD,
      helpers: 0,
      agenda: [],
      served: [],
      changedPins: [],
      pinNudges: 0,
      reminders: 0,
      triggeringMessage: null,
    }),

  initial: 'open',
  states: {
    open: {
      on: {
        'message.arrived': { actions: 'setMessage' },
        'result.arrived': { actions: 'setResult' },
        triggered: { actions: 'setTriggeringMessage' },
        'agenda.changed': { actions: 'updateAgenda' },
        'pin.changed': { actions: 'setPin' },
        'pin.dropped': { actions: 'setPin' },
        'helper.started': { actions: 'countHelperIn' },
        'helper.ended': { actions: 'countHelperOut' },
        cleared: { target: '.idle', actions: 'reset' },
        'news.dropped': { actions: 'dropNews' },

        fault: [lostDeadline, { actions: 'reportFault' }],
        dismissed: { guard: 'isHelper', target: 'ended.dismissed' },
        'deadline.passed': { guard: 'isHelper', target: 'ended.timed_out' },
      },

      initial: 'new',
      states: {
        new: {
          always: [
            {
              guard: 'isHelper',
              target: 'running',
              actions: ['startDeadline', ...start('brief')],
            },
            { target: 'idle' },
          ],
        },

        seeding: {
          after: { nextStep: { actions: 'copyHistory' } },
          on: {
            'history.left': { target: 'seeding', reenter: true, actions: 'setSeeded' },
            'history.copied': 'idle',
            'outside.arrived': { target: 'running', actions: start('outside') },
            fault: { target: 'idle', actions: 'reportFault' },
          },
        },

        idle: {
          on: {
            'history.left': { target: 'seeding', actions: 'setSeeded' },
            'outside.arrived': { target: 'running', actions: start('outside') },
          },
          always: [
            { guard: 'hasMessage', target: 'running', actions: start('message') },
            {
              guard: 'hasResult',
              target: 'running',
              actions: [...start('result'), 'takeUpSuspended'],
            },
            {
              guard: 'hasReadyCommitment',
              target: 'running',
              actions: ['pickCommitment', ...start('attempt')],
            },
            { guard: 'isOutOfReminders', target: '#conversation.ended.failed' },
            {
              guard: 'owesReply',
              target: 'running',
              actions: ['countReminder', ...start('reminder')],
            },
            {
              guard: 'pinsNeedAttention',
              target: 'running',
              actions: ['countPinNudge', ...start('pins')],
            },
          ],
        },

        running: {
          on: {
            'turn.ended': [
              { guard: 'bringsReply', target: '#conversation.ended.replied' },
              { guard: 'hasBrokenOff', target: '#conversation.ended.failed' },
              { guard: 'isOwnTurn', target: 'idle', actions: 'setTurnEnd' },
            ],
            fault: [lostDeadline, { actions: ['abandonTurn', 'reportFault'] }],
          },
        },
      },
    },

    ended: {
      tags: 'ended',
      initial: 'replied',
      states: {
        replied: end('result'),
        failed: end('failure'),
        timed_out: end('timeout'),
        dismissed: end('cancelled'),
      },
    },
  },
});

export const conversationChart = { ...defineChart(conversationMachine), isStanding: true };
