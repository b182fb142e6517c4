/**
 * A turn: model calls and tool calls, up to a final answer. Agents and sub-agents of every role
 * run this chart. Each reply and each tool result is a checkpoint.
 */

import { type Chart, defineChart } from '../../kernel/chart.ts';
import type { Ending, TurnContext } from '../protocols/turn.ts';
import { initialContext, turnSetup } from './rules.ts';

const ending = (params: Ending) =>
  ({ type: 'final', entry: [{ type: 'finish', params }, 'forgetCalls'] }) as const;

/** The turn's time limit counts work, not waiting for what is out of its hands. */
const offTheClock = {
  entry: ['countTime', 'stopClock'],
  exit: ['markTime', 'startClock', { type: 'showWait', params: null }],
} as const;

const holdFor = (params: 'card' | 'block' | 'daily_cap', target: string) =>
  ({ guard: { type: 'isRefusedFor', params }, target, actions: 'dropCall' }) as const;

const heldBy = (params: 'block' | 'daily_cap') =>
  [
    { type: 'showWait', params: 'agent' },
    { type: 'explainWait', params },
  ] as const;

export const turnMachine = turnSetup.createMachine({
  id: 'turn',
  context: ({ input }) => initialContext(input),
  initial: 'running',
  states: {
    running: {
      entry: ['announceStart', 'startClock', 'showWork'],
      on: {
        'commitment.joined': { actions: ['join', 'showWork'] },
        'commitment.left': [
          { guard: 'mustHalt', target: 'ended.stopped', actions: 'leave' },
          { actions: 'leave' },
        ],
        // The time that the host was down is not the turn's.
        'host.started': { actions: ['markTime', 'stopClock', 'startClock', 'dropHandoff'] },
        'clock.jumped': { actions: 'moveMark' },
        'outside.finished': 'ended.answered',
        'outside.failed': { target: 'ended.failed', actions: 'setOutsideProblem' },
        'outside.paused': { actions: ['dropHandoff', 'countMisfit'] },
        'outside.spent': { actions: 'recordUsage' },
        'time.up': 'ended.timed_out',
        stop: 'ended.stopped',
        fault: { target: 'ended.failed', actions: 'setFault' },
      },

      initial: 'deciding',
      states: {
        deciding: {
          always: [
            { guard: 'needsBaseline', target: 'preparing' },
            { guard: 'isOutside', target: 'attending' },
            { guard: 'isOutOfTries', target: '#turn.ended.failed' },
            { guard: 'hasPendingTool', target: 'using_tool' },
            { guard: 'awaitsOutsider', target: 'attending' },
            { guard: 'isAtLimit', target: '#turn.ended.limited' },
            { target: 'calling', actions: 'countCall' },
          ],
        },

        preparing: {
          entry: 'requestBaseline',
          on: { 'baseline.taken': { target: 'deciding', actions: ['setBaseline', 'countTime'] } },
        },

        // An outside turn: its agent calls in, or it was handed off. Its tool calls come as inputs.
        attending: {
          always: [
            { guard: 'needsBaseline', target: 'preparing' },
            { guard: 'isUnattended', target: 'deciding' },
          ],
          after: {
            silence: [
              { guard: 'isOutside', target: '#turn.ended.stopped', actions: 'escalateSilence' },
              // Its call stays held, and the work waits for the approver as any other would.
              { guard: 'isOffTheClock', target: '#turn.ended.answered' },
              { target: '#turn.ended.failed', actions: 'setOutsideProblem' },
            ],
          },
          on: {
            'outside.heard': { target: 'attending', reenter: true, actions: 'setHeard' },
            'outside.called': { target: 'deciding', actions: ['recordCall', 'setCall'] },
          },
          initial: 'working',
          states: {
            working: { always: { guard: 'isOffTheClock', target: 'waiting' } },
            waiting: { ...offTheClock, on: { 'host.started': { actions: 'dropHandoff' } } },
          },
        },

        calling: {
          on: {
            'model.replied': [
              { guard: 'isFinalAnswer', target: '#turn.ended.answered', actions: 'recordReply' },
              { target: 'deciding', actions: ['recordReply', 'setReply', 'countTime'] },
            ],
            'model.heard': { actions: 'countTime' },
            'model.silent': {
              guard: 'isAwaited',
              actions: { type: 'explainWait', params: 'silence' },
            },
            'model.failed': [
              {
                guard: 'isBadCredentials',
                target: 'held.until_resumed',
                actions: ['setFailure', 'pauseAgent'],
              },
              {
                guard: 'canSqueeze',
                target: 'calling',
                reenter: true,
                actions: ['setFailure', 'countSqueeze'],
              },
              { guard: 'canRetry', target: 'held.backing_off', actions: 'setFailure' },
              { guard: 'isTransient', target: '#turn.ended.unreachable', actions: 'setFailure' },
              {
                guard: 'wasRefused',
                target: '#turn.ended.failed',
                actions: ['setFailure', 'recordRefusal'],
              },
              { target: '#turn.ended.failed', actions: 'setFailure' },
            ],
            'block.placed': [
              { guard: 'cannotWait', target: '#turn.ended.stopped' },
              { target: 'held.until_resumed', actions: ['setPaid', 'recheckBlock'] },
            ],
            'call.refused': [
              { guard: 'cannotWait', target: '#turn.ended.stopped' },
              holdFor('card', 'held.until_pinned'),
              holdFor('block', 'held.until_resumed'),
              holdFor('daily_cap', 'held.until_tomorrow'),
              { target: '#turn.ended.out_of_allowance' },
            ],
            // The call died with the old host. It may have been billed, so its repeat counts anew.
            'host.started': {
              guard: 'lostItsCall',
              target: 'deciding',
              actions: ['markTime', 'stopClock', 'startClock'],
            },
          },

          initial: 'paying',
          states: {
            paying: {
              entry: 'payForCall',
              on: {
                'call.allowed': { target: 'asked', actions: 'callModel' },
                'handoff.allowed': {
                  target: '#turn.running.attending',
                  actions: ['dropCall', 'setHandoff', 'handOff'],
                },
              },
            },
            asked: {
              on: { 'job.unclaimed': { guard: 'canWait', target: 'awaiting_worker' } },
            },
            awaiting_worker: {
              entry: [...offTheClock.entry, { type: 'showWait', params: 'worker' }],
              exit: offTheClock.exit,
              after: { patience: { actions: { type: 'explainWait', params: 'worker' } } },
              on: { 'job.claimed': 'asked', 'host.started': {} },
            },
          },
        },

        held: {
          ...offTheClock,
          on: { 'host.started': {} },
          initial: 'backing_off',
          states: {
            backing_off: {
              entry: { type: 'showWait', params: 'provider' },
              after: {
                backoff: '#turn.running.calling',
                patience: { actions: { type: 'explainWait', params: 'provider' } },
              },
            },
            until_resumed: {
              entry: heldBy('block'),
              on: { 'block.lifted': '#turn.running.calling' },
            },
            until_pinned: { on: { 'drafting.ended': '#turn.running.calling' } },
            before_tool: {
              entry: heldBy('block'),
              on: { 'block.lifted': '#turn.running.using_tool' },
            },
            until_tomorrow: {
              entry: heldBy('daily_cap'),
              after: { tomorrow: '#turn.running.calling' },
              on: { 'block.lifted': '#turn.running.calling' },
            },
          },
        },

        using_tool: {
          on: {
            'tool.returned': {
              target: 'deciding',
              actions: ['recordToolResult', 'setToolResult', 'countTime'],
            },
            'final.accepted': '#turn.ended.delivered',
            'call.refused': 'held.before_tool',
          },
          initial: 'checking_block',
          states: {
            checking_block: { entry: 'checkBlock', on: { 'call.allowed': 'started' } },
            started: { entry: 'useTool' },
          },
        },
      },
    },

    ended: {
      tags: 'ended',
      initial: 'answered',
      states: {
        answered: ending('answered'),
        delivered: ending('delivered'),
        limited: ending('limited'),
        out_of_allowance: ending('out_of_allowance'),
        timed_out: ending('timed_out'),
        unreachable: ending('unreachable'),
        failed: ending('failed'),
        stopped: ending('stopped'),
      },
    },
  },
});

export const turnChart: Chart = {
  ...defineChart(turnMachine),
  outlasting: [
    'message',
    'thread',
    'opening',
    'accounts',
    'problem',
  ] satisfies (keyof TurnContext)[],
};
