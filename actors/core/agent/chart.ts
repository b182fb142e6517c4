/** The root of one agent's actors: whether it may work, whether it keeps commitments, and its digest. */

import { assertEvent, assign, setup } from 'xstate';
import { defineChart } from '../../kernel/chart.ts';
import { DAY_MS } from '../../kernel/limits.ts';
import { hostAction, type Timed } from '../../kernel/transaction.ts';
import type { AgentContext, AgentEvent } from '../protocols/agent.ts';
import { noticeBacklog, sendDigest } from './digest.ts';

const liftBlocks = hostAction<'agent'>((tx) => {
  for (const id of tx.live('turn')) tx.send('turn', id, { type: 'block.lifted' });
  for (const id of tx.live('call')) tx.send('call', id, { type: 'block.lifted' });
});

const tellCommitments = hostAction<'agent', 'paused' | 'unpaused'>((tx, _, type) => {
  for (const id of tx.live('commitment')) tx.send('commitment', id, { type });
});

const tell = (params: 'paused' | 'unpaused') => ({ type: 'tellCommitments', params }) as const;

export const agentMachine = setup({
  types: {} as { context: AgentContext; events: Timed<AgentEvent>; input: { id: string } },
  delays: { day: DAY_MS },
  actions: {
    liftBlocks,
    tellCommitments,
    sendDigest,
    noticeBacklog,
    countPause: assign(({ context }) => ({ pauses: context.pauses + 1 })),
    countDecision: assign(({ context }) => ({ version: context.version + 1 })),
    setProblem: assign(({ event }) => {
      assertEvent(event, 'credentials.rejected');
      return { problem: event.problem, isOutOfCredit: event.isOutOfCredit ?? false };
    }),
    forgetProblem: assign({ problem: null }),
    configure: assign(({ context, event }) => {
      assertEvent(event, 'configured');
      return { overrides: event.overrides, like: event.like ?? context.like };
    }),
  },
}).createMachine({
  id: 'agent',
  type: 'parallel',
  context: ({ input }) => ({
    id: input.id,
    like: null,
    overrides: {},
    version: 1,
    pauses: 0,
    problem: null,
  }),
  states: {
    service: {
      // A new host or new settings may have lifted what a turn was held for.
      on: {
        'host.started': { actions: ['liftBlocks', 'noticeBacklog'] },
        'host.resumed': { actions: 'liftBlocks' },
        // The step that was set aside may have been one of these, and nothing sends it again.
        fault: { actions: 'liftBlocks' },
        configured: { actions: ['configure', 'countDecision', 'liftBlocks', 'noticeBacklog'] },
      },
      initial: 'serving',
      states: {
        serving: {
          on: {
            'credentials.rejected': { target: 'paused', actions: 'setProblem' },
            disabled: { target: 'disabled', actions: 'countDecision' },
          },
        },
        paused: {
          entry: 'countPause',
          exit: ['forgetProblem', 'liftBlocks'],
          on: {
            // A new host may have a new key.
            'host.started': { target: 'serving', actions: 'noticeBacklog' },
            resumed: { target: 'serving', actions: 'countDecision' },
            disabled: { target: 'disabled', actions: 'countDecision' },
          },
        },
        disabled: {
          entry: 'countPause',
          exit: 'liftBlocks',
          on: { enabled: { target: 'serving', actions: 'countDecision' } },
        },
      },
    },

    commitments: {
      initial: 'on',
      states: {
        on: { on: { 'commitments.off': { target: 'off', actions: tell('paused') } } },
        off: { on: { 'commitments.on': { target: 'on', actions: tell('unpaused') } } },
      },
    },

    digest: {
      initial: 'quiet',
      states: {
        quiet: { on: { 'attention.needed': 'daily' } },
        daily: {
          after: {
            day: {
              target: 'daily',
              reenter: true,
              actions: { type: 'sendDigest', params: 'daily' },
            },
          },
          on: { 'attention.over': 'quiet', fault: { target: 'daily', reenter: true } },
        },
      },
    },

    load: {
      initial: 'light',
      states: {
        light: { on: { 'load.high': 'heavy' } },
        heavy: { entry: { type: 'sendDigest', params: 'load' }, on: { 'load.eased': 'light' } },
      },
    },
  },
});

export const agentChart = { ...defineChart(agentMachine), isStanding: true };
