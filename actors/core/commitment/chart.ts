/**
 * A commitment: work that the agent owes. While it is active, its `card`, its `work` and its `clock`
 * move side by side, and the small regions of `standing.ts` show what the work has to reckon with.
 * The only ways to `completed` are a current passing verdict and the last attestation on a verdict
 * that otherwise passes.
 *
 * Tags tell the conversation where the work stands: `ready` for a turn, `suspended` until helpers
 * end, or `underway` with nothing needed from it.
 */

import { defineChart } from '../../kernel/chart.ts';
import { projectCommitment } from './project.ts';
import { initialContext } from './rules.ts';
import { standing } from './standing.ts';
import { newAttempt, pastDeadline, setupWithWaits, tell, waiting } from './waiting.ts';

const state = setupWithWaits.createStateConfig;
const obstructed = { guard: 'isObstructed', target: '#routing' } as const;
const writing = { entry: ['countWriter', 'launchWriter'], exit: 'stopWriter' } as const;
const hearAgain = (target: string) =>
  ({ target, reenter: true, actions: ['openHearing', 'resetTries'] }) as const;
const newVersion = ['keepVersion', 'countVersion', 'announceCard', 'reconsider'] as const;
const unamended = { target: 'pinned', actions: 'reportNoAmendment' } as const;

// Work is judged only while its card is `pinned`. Whenever the requester says more, the writer starts again.
const card = state({
  initial: 'missing',
  states: {
    missing: {
      always: [
        { guard: 'cameWithCard', target: 'pinned', actions: 'announceCard' },
        { target: 'drafting' },
      ],
    },
    drafting: {
      ...writing,
      on: {
        'subagent.ended': [
          { guard: 'isFromEarlierWriter' },
          { guard: 'bringsCard', target: 'pinned', actions: ['keepCard', 'announceCard'] },
          { guard: 'bringsResult', actions: 'passOnReading' },
          { guard: 'isWriterUnreachable', target: 'stalled', actions: 'setWriterOutage' },
          { guard: 'writerHasTriesLeft', target: 'drafting', reenter: true, actions: 'countTries' },
          { target: '#closed.failed', actions: 'setNoCard' },
        ],
        'amendment.asked': hearAgain('drafting'),
        fault: 'stalled',
      },
    },
    stalled: { on: { 'escalation.lifted': 'drafting', 'amendment.asked': hearAgain('drafting') } },
    pinned: {
      tags: 'pinned',
      on: {
        'amendment.asked': hearAgain('amending'),
        overruled: { actions: ['dropVerification', ...newVersion] },
      },
    },
    amending: {
      tags: ['pinned', 'amending'],
      entry: ['dropVerification', ...writing.entry],
      exit: writing.exit,
      on: {
        'subagent.ended': [
          { guard: 'isFromEarlierWriter' },
          { guard: 'bringsResult', actions: 'passOnReading' },
          { guard: 'reportsOutage', ...unamended },
          { guard: 'writerHasTriesLeft', target: 'amending', reenter: true, actions: 'countTries' },
          unamended,
        ],
        amended: { target: 'pinned', actions: newVersion },
        'card.kept': 'pinned',
        'amendment.asked': hearAgain('amending'),
        overruled: { target: 'amending', reenter: true, actions: ['resetTries', ...newVersion] },
        stopped: unamended,
        fault: unamended,
      },
    },
  },
});

const work = state({
  on: {
    paused: '.paused',
    fault: { target: '.escalated', actions: 'setEscalation' },
    stopped: { guard: 'isStoppable', target: '.escalated', actions: 'setEscalation' },
  },

  initial: 'starting',
  states: {
    starting: { always: [{ guard: 'hasTurn', target: 'in_progress' }, { target: 'open' }] },

    open: {
      always: [obstructed, pastDeadline],
      on: {
        'attempt.started': newAttempt,
        'attempt.too_late': '#waiting.deadline',
        'allowance.spent': 'routing',
        'card.changed': 'routing',
      },
      initial: 'checking_allowance',
      states: {
        checking_allowance: {
          tags: 'underway',
          entry: 'checkAllowance',
          on: {
            'allowance.left': [{ guard: 'hasStalled', target: 'backing_off' }, { target: 'ready' }],
          },
        },
        backing_off: { tags: 'underway', after: { backoff: 'ready' } },
        ready: { tags: 'ready', always: { guard: 'isAmending', target: 'awaiting_card' } },
        awaiting_card: { tags: 'underway', always: { guard: 'hasCard', target: 'ready' } },
      },
    },

    in_progress: {
      id: 'in_progress',
      entry: ['beginAttempt', 'liftEscalation'],
      exit: ['releaseAttempt', 'dropTurn'],
      always: { ...pastDeadline, actions: 'endAttempt' },
      initial: 'working',
      states: {
        working: {
          tags: 'underway',
          on: {
            'turn.ended': [
              { guard: 'awaitsHelpers', target: 'awaiting_helpers', actions: 'setTurnEnd' },
              { guard: 'isFromOwner', target: '#routing', actions: ['setTurnEnd', 'endAttempt'] },
            ],
          },
        },
        awaiting_helpers: {
          tags: 'suspended',
          on: { 'attempt.continued': { target: 'working', actions: 'continueAttempt' } },
        },
      },
    },

    // Every attempt and every wait ends here. `route` comes once the other regions have caught up.
    routing: {
      id: 'routing',
      entry: 'route',
      on: {
        route: [
          { guard: 'hasUnsavedWork', target: 'checkpointing' },
          { guard: 'mustEscalate', target: 'escalated' },
          { guard: 'mustWait', target: 'waiting' },
          { guard: 'isUnsettled', target: 'verifying' },
          { target: 'open' },
        ],
      },
    },

    checkpointing: {
      tags: 'underway',
      entry: 'checkpoint',
      on: { checkpointed: { target: 'routing', actions: 'markSaved' } },
    },

    verifying: {
      tags: 'underway',
      exit: 'dropVerification',
      always: [obstructed, pastDeadline],
      on: { 'attempt.started': newAttempt },
      initial: 'gathering',
      states: {
        // The card may be late, or a write that was cut off may not have said how it ended.
        gathering: { always: { guard: 'isReadyToJudge', target: 'judging' } },
        judging: {
          always: [
            obstructed,
            { guard: 'isAmending', target: 'gathering' },
            { guard: 'isJudged', target: 'not_passed' },
          ],
        },
        not_passed: {
          entry: 'settleAttempt',
          always: [
            { guard: 'isBeyondRepair', target: '#escalated', actions: 'setHarm' },
            { guard: 'isBlocked', target: '#routing', actions: 'askRequester' },
            { guard: 'isExcused', target: '#routing' },
            { guard: 'isStuck', target: '#escalated', actions: ['countStall', 'setStuck'] },
            { target: '#routing', actions: 'countStall' },
          ],
        },
      },
    },

    waiting,

    escalated: {
      id: 'escalated',
      entry: ['dropVerification', tell('escalated')],
      on: {
        resumed: { target: 'routing', actions: ['startAfresh', 'liftEscalation', 'passOnWord'] },
        'card.changed': { target: 'routing', actions: 'liftEscalation' },
        'attempt.started': { ...newAttempt, actions: ['startAfresh', 'countAttempt'] },
        adopted: { target: 'routing', actions: 'setAdoption' },
      },
    },

    paused: {
      entry: ['dropVerification', tell('paused')],
      on: {
        unpaused: { target: 'routing', actions: 'countIntervention' },
        adopted: { target: 'paused', reenter: true, actions: 'setAdoption' },
      },
    },
  },
});

const clock = state({
  on: {
    'deadline.moved': { target: '.on_time', actions: 'moveDeadline' },
    'review.due': { actions: tell('review') },
  },
  initial: 'starting',
  states: {
    starting: {
      always: [
        { guard: 'hasReviewDate', target: 'on_time', actions: 'scheduleReview' },
        { target: 'on_time' },
      ],
    },
    on_time: { after: { dueSoon: 'due_soon' }, on: { fault: 'stalled' } },
    due_soon: { after: { due: 'overdue' }, on: { fault: 'stalled' } },
    // The step that was set aside may have used up its timer.
    stalled: { on: { 'escalation.lifted': 'on_time' } },
    overdue: {},
  },
});

export const commitmentMachine = setupWithWaits.createMachine({
  id: 'commitment',
  context: ({ input }) => initialContext(input),
  initial: 'new',
  states: {
    new: { always: [{ guard: 'isOffer', target: 'proposed' }, { target: 'active' }] },

    // An offer: work that awaits its requester's assent. It lapses in silence.
    proposed: {
      after: { offer: { target: 'closed.cancelled', actions: 'setLapse' } },
      on: {
        assented: { target: 'active', actions: 'setAssent' },
        fault: { target: 'closed.cancelled', actions: 'setLapse' },
        cancelled: { target: 'closed.cancelled', actions: 'setClosure' },
        'source.lost': { target: 'closed.failed', actions: 'setLostSource' },
      },
    },

    active: {
      type: 'parallel',
      states: { card, work, clock, ...standing },
      on: {
        // It may come before the turn that chose the wait has ended.
        signalled: { actions: ['endWait', 'passOnWord'] },
        adopted: { actions: 'setAdoption' },
        withdrawn: { target: 'closed.cancelled', actions: 'setClosure' },
        cancelled: { target: 'closed.cancelled', actions: 'setClosure' },
        closed_incomplete: { target: 'closed.closed_incomplete', actions: 'setClosure' },
        'source.lost': { target: 'closed.failed', actions: 'setLostSource' },
      },
    },

    closed: {
      id: 'closed',
      tags: 'ended',
      entry: 'abandonHeldCalls',
      initial: 'completed',
      states: {
        completed: { type: 'final', entry: ['releaseReplies', tell('completed')] },
        cancelled: { type: 'final', entry: tell('cancelled') },
        failed: { type: 'final', entry: tell('failed') },
        closed_incomplete: { type: 'final', entry: tell('closed_incomplete') },
      },
    },
  },
});

export const commitmentChart = defineChart(commitmentMachine, projectCommitment);
