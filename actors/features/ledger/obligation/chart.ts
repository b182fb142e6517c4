/**
 * An obligation: who owes what to whom, by when. With a schedule it is a duty, and its due is the
 * current occurrence. While it is open, its `standing`, its `term` and its `action` move side by
 * side. A new due enters `open` afresh, which sets every timer anew.
 */

import { defineChart } from '../../../kernel/chart.ts';
import type { ClosedStatus, OccurrenceOutcome } from './protocol.ts';
import { initialContext, obligationSetup } from './rules.ts';

const log = (params: string) => ({ type: 'log', params }) as const;
const afresh = { target: '#open', reenter: true } as const;

const catchUp = {
  ...afresh,
  guard: 'isOvertaken',
  actions: ['recordMissed', 'catchUp', log('missed')],
} as const;

const expire = {
  guard: 'hasAgedOut',
  target: '#closed.expired',
  actions: ['setExpiry', log('expired')],
} as const;

const shown = [
  { guard: 'becomesNeglected', actions: ['countShowing', 'setNeglect', log('neglected')] },
  { actions: ['countShowing', 'project'] },
] as const;

const closeAs = (status: ClosedStatus) =>
  ({
    guard: { type: 'closesAs', params: status },
    target: `#closed.${status}`,
    actions: ['setBasis', log('closed')],
  }) as const;

const LAST_STATUS = { satisfied: 'kept', waived: 'dropped', missed: 'failed' } as const;

/** The current occurrence ends. With none to follow, so does the obligation. */
const endOccurrence = (outcome: OccurrenceOutcome) => {
  const record = { type: 'recordOccurrence', params: outcome } as const;
  return [
    {
      ...afresh,
      guard: { type: 'endsAs', params: { outcome, isLast: false } },
      actions: [record, 'advance', log(outcome)],
    },
    {
      guard: { type: 'endsAs', params: { outcome, isLast: true } },
      target: `#closed.${LAST_STATUS[outcome]}`,
      actions: [record, { type: 'setLast', params: outcome }, log(outcome)],
    },
  ] as const;
};

export const obligationMachine = obligationSetup.createMachine({
  id: 'obligation',
  context: ({ input }) => initialContext(input),
  entry: 'project',
  on: {
    questioned: { actions: ['setQuestion', log('questioned')] },
    reworded: { actions: ['setReview', log('reworded')] },
    erased: { target: '.erased', actions: log('erased') },
  },

  initial: 'open',
  states: {
    open: {
      id: 'open',
      type: 'parallel',
      on: {
        rescheduled: { ...afresh, guard: 'isOneOff', actions: ['moveDue', log('rescheduled')] },
        satisfied: [...endOccurrence('satisfied')],
        waived: [...endOccurrence('waived')],
        closed: [
          closeAs('kept'),
          closeAs('failed'),
          closeAs('dropped'),
          closeAs('expired'),
          closeAs('superseded'),
          closeAs('cancelled'),
        ],
        'time.passed': [catchUp, expire],

        'premise.changed': { actions: ['setPremise', log('premise_changed')] },
        confirmed: { guard: 'isInQuestion', actions: ['clearReview', log('confirmed')] },
      },

      states: {
        standing: {
          initial: 'starting',
          states: {
            starting: {
              always: [{ guard: 'hasDue', target: 'pending' }, { target: 'pending_unscheduled' }],
            },
            pending_unscheduled: { on: { shown } },
            pending: {
              on: {
                shown,
                acknowledged: {
                  target: 'acknowledged',
                  actions: ['setDecision', log('acknowledged')],
                },
              },
            },
            // Somebody has it in hand, so showing it again is no sign of neglect.
            acknowledged: {},
          },
        },

        term: {
          on: { fault: '.stalled' },
          initial: 'starting',
          states: {
            starting: {
              always: [
                { guard: 'hasFollowing', target: 'recurring' },
                { guard: 'ages', target: 'ageing' },
                { target: 'lasting' },
              ],
            },
            recurring: { after: { following: catchUp } },
            ageing: { after: { lifetime: expire } },
            lasting: {},
            // The step that was set aside may have used up its timer.
            stalled: { after: { retry: 'starting' } },
          },
        },

        action: {
          initial: 'passive',
          states: {
            passive: { always: { guard: 'mayAct', target: 'waiting' } },
            // After downtime an overtaken occurrence stays here until `term` has caught up.
            waiting: {
              always: { guard: 'mayNotAct', target: 'passive' },
              after: {
                chance: [
                  { guard: 'isToBeSent', target: 'sending' },
                  { guard: 'isStillCurrent', target: 'opening' },
                ],
              },
              on: { fault: { target: 'waiting', reenter: true, actions: 'countRefusal' } },
            },
            sending: {
              entry: 'sendReminder',
              on: { 'reminder.sent': [...endOccurrence('satisfied')] },
            },
            opening: {
              entry: 'commitToObligation',
              on: {
                'commitment.opened': {
                  target: 'running',
                  actions: ['setCommitment', log('commitment_opened')],
                },
                'commitment.refused': { target: 'waiting', actions: 'countRefusal' },
              },
            },
            running: {
              exit: 'endCommitment',
              on: {
                'commitment.closed': [...endOccurrence('satisfied'), ...endOccurrence('missed')],
              },
            },
          },
        },
      },
    },

    closed: {
      id: 'closed',
      on: {
        reopened: {
          guard: 'isOneOff',
          target: 'open',
          actions: ['moveDue', log('reopened')],
        },
      },
      initial: 'kept',
      states: { kept: {}, failed: {}, dropped: {}, expired: {}, superseded: {}, cancelled: {} },
    },

    erased: { type: 'final', tags: 'ended' },
  },
});

export const obligationChart = defineChart(obligationMachine);
