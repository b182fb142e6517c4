/**
 * Intake: what one message or reply means for the agent's commitments. A classifier is asked once.
 * Whatever becomes of it, the message goes on to be answered.
 */

import { setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Timed } from '../../kernel/transaction.ts';
import * as actions from './actions.ts';
import {
  type Decision,
  decisionIn,
  type IntakeContext,
  type IntakeEvent,
  type IntakeState,
} from './protocol.ts';

const record = (params: IntakeState) => ({ type: 'record', params }) as const;
const end = (state: IntakeState) => ({ type: 'final', entry: record(state) }) as const;

const comesTo = (params: Decision['outcome']) => ({ type: 'comesTo', params }) as const;

const decided = (outcome: Exclude<Decision['outcome'], 'in_doubt'>) =>
  ({ guard: comesTo(outcome), target: `ended.${outcome}`, actions: 'act' }) as const;

const undecided = [
  { guard: 'hasCandidates', target: 'ended.association_unavailable', actions: 'doWithout' },
  { target: 'ended.classifier_unavailable', actions: 'doWithout' },
] as const;

export const intakeMachine = setup({
  types: {} as { context: IntakeContext; events: Timed<IntakeEvent>; input: IntakeContext },
  guards: {
    isShadowed: ({ context, event }) =>
      context.mode === 'shadow' && decisionIn(event) !== undefined,
    comesTo: ({ event }, outcome: Decision['outcome']) =>
      (event.type === 'answered' ? event : decisionIn(event))?.outcome === outcome,
    hasCandidates: ({ context }) => context.candidates.length > 0,
    hasAsked: ({ event }) => event.type === 'turn.ended' && event.asked,
  },
  delays: { patience: LIMITS.offerMs },
  actions,
}).createMachine({
  id: 'intake',
  context: ({ input }) => input,
  initial: 'classifying',
  states: {
    classifying: {
      entry: 'launchClassifier',
      on: {
        'subagent.ended': [
          { guard: 'isShadowed', target: 'ended.shadowed' },
          { guard: comesTo('in_doubt'), target: 'unclear', actions: 'act' },
          decided('ordinary'),
          decided('ignored'),
          decided('admitted'),
          decided('attached'),
          decided('assented'),
          decided('declined'),
          decided('offered'),
          decided('withdrawn'),
          ...undecided,
        ],
        fault: undecided,
        dropped: { target: 'ended.dropped', actions: 'stopClassifier' },
      },
    },

    // The working model is told of the doubt. If it asks the person, their answer decides.
    unclear: {
      after: { patience: 'ended.retired' },
      on: { dropped: 'ended.dropped', fault: 'ended.retired' },
      initial: 'in_doubt',
      states: {
        in_doubt: {
          entry: record('in_doubt'),
          on: {
            'turn.ended': [
              { guard: 'hasAsked', target: 'asked' },
              { target: '#intake.ended.retired' },
            ],
          },
        },
        asked: {
          entry: record('asked'),
          on: {
            answered: [
              { guard: comesTo('admitted'), target: '#intake.ended.admitted' },
              { guard: comesTo('attached'), target: '#intake.ended.attached' },
              { guard: comesTo('withdrawn'), target: '#intake.ended.withdrawn' },
              { target: '#intake.ended.retired' },
            ],
          },
        },
      },
    },

    ended: {
      tags: 'ended',
      initial: 'ordinary',
      states: {
        ordinary: end('ordinary'),
        ignored: end('ignored'),
        admitted: end('admitted'),
        attached: end('attached'),
        assented: end('assented'),
        declined: end('declined'),
        offered: end('offered'),
        withdrawn: end('withdrawn'),
        retired: end('retired'),
        shadowed: end('shadowed'),
        dropped: end('dropped'),
        classifier_unavailable: end('classifier_unavailable'),
        association_unavailable: end('association_unavailable'),
      },
    },
  },
});

export const intakeChart = defineChart(intakeMachine);
