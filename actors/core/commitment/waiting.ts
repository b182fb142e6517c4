/** The `waiting` state of a commitment's work: for each reason, the guard that leads there, and its state. */

import { and, not, or } from 'xstate';
import type { WaitReason } from '../protocols/waits.ts';
import type { Topic } from './notices.ts';
import { commitmentSetup, isIn } from './rules.ts';

/** What leads to each wait. Where several hold, the work waits for the first. */
const WAIT_GUARDS = {
  uncertain_write: 'hasUncertainWrite',
  approval: 'hasHeldCall',
  deadline: 'isOverdue',
  allowance: 'isShort',
  human_input: 'choseToAsk',
  access: 'choseAccess',
  external: 'choseExternal',
  attestation: 'awaitsAttestation',
} as const satisfies Record<WaitReason, string>;

export const setupWithWaits = commitmentSetup.extend({
  guards: {
    mustWait: or(Object.values(WAIT_GUARDS)),
    choseToAsk: isIn('wait.human_input'),
    choseAccess: isIn('wait.access'),
    choseExternal: isIn('wait.external'),
    hasNoUncertainWrite: not('hasUncertainWrite'),
    isApprovalOver: or(['hasNoCalls', 'hasUncertainWrite']),
    awaitsAttestation: and([not('isUnsettled'), 'lacksOnlyAttestation']),

    hasCheckToPoll: ({ context }) => Boolean(context.wait?.check),
    hasPollPassed: ({ event }) => event.type === 'polled' && event.passed,
    hasEndTime: ({ context }) => Boolean(context.wait?.until),
  },
});

const state = setupWithWaits.createStateConfig;

export const tell = (params: Topic) => ({ type: 'tell', params }) as const;

export const newAttempt = {
  guard: 'isInTime',
  target: '#in_progress',
  actions: 'countAttempt',
} as const;
export const pastDeadline = { guard: 'isOverdue', target: '#waiting.deadline' } as const;
const wake = { target: '#routing', actions: ['endWait', 'passOnWord'] } as const;
const wakeUnasked = { target: '#routing', actions: ['reportWake', 'endWait'] } as const;
const rethink = { target: '#routing', actions: 'endWait' } as const;

const judgeAgain = {
  guard: 'failsLastLook',
  target: '#routing',
  actions: ['forgetVerdict', 'endAttempt'],
} as const;

/** An attempt that ends in a wait is neither verified nor counted against the agent. */
const chosen = (reason: WaitReason) =>
  ({
    entry: ['settleAttempt', tell(reason), tell('many_waits')],
    always: pastDeadline,
    on: { 'attempt.started': newAttempt, resumed: wake, overruled: rethink },
  }) as const;

const waits = {
  // The tool call's own chart asks the person in these two.
  uncertain_write: state({
    entry: 'settleAttempt',
    always: { guard: 'hasNoUncertainWrite', target: '#routing' },
  }),
  approval: state({
    entry: 'settleAttempt',
    always: { guard: 'isApprovalOver', target: '#routing' },
  }),

  deadline: state({ entry: tell('deadline'), on: { 'deadline.moved': '#routing' } }),
  allowance: state({
    entry: tell('allowance'),
    on: { 'allowance.raised': '#routing', 'card.changed': '#routing' },
  }),

  human_input: chosen('human_input'),
  access: chosen('access'),
  external: state({
    ...chosen('external'),
    on: { signalled: wake, amended: rethink, ...chosen('external').on },
    after: { until: { guard: 'hasEndTime', ...wakeUnasked } },
    initial: 'starting',
    states: {
      starting: {
        always: [{ guard: 'hasCheckToPoll', target: 'sleeping' }, { target: 'listening' }],
      },
      listening: {},
      sleeping: { after: { poll: 'polling' } },
      polling: {
        entry: 'poll',
        exit: 'stopPoll',
        on: {
          polled: [
            { guard: 'hasPollPassed', ...wakeUnasked },
            { target: 'sleeping', actions: 'countPoll' },
          ],
        },
      },
    },
  }),

  attestation: state({
    entry: tell('attestation'),
    on: {
      attested: [
        // The `verification` region looks at the workspace once more.
        { guard: 'needsLastLook', actions: 'startAfresh' },
        {
          guard: 'completesByAttesting',
          target: '#closed.completed',
          actions: ['recordAttestation', 'setClosure'],
        },
        {
          guard: 'mayAttest',
          target: '#routing',
          actions: ['recordAttestation', 'setAttestation'],
        },
      ],
      verdict: judgeAgain,
      no_verdict: judgeAgain,
      'card.changed': '#routing',
      'attempt.started': newAttempt,
    },
  }),
} satisfies Record<WaitReason, object>;

export const waiting = state({
  id: 'waiting',
  entry: 'dropVerification',
  // A helper's commitment tells no person. Once adopted, it says again what it needs.
  on: { adopted: { target: 'routing', actions: 'setAdoption' } },
  initial: 'starting',
  states: {
    starting: {
      always: Object.entries(WAIT_GUARDS).map(([target, guard]) => ({ guard, target })),
    },
    ...waits,
  },
});
