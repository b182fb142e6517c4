/** The turn chart's guards, delays and updates to its context. */

import { assertEvent, assign, cancel, raise, setup } from 'xstate';
import { pause, timeLimit } from '../../kernel/delays.ts';
import { extended } from '../../kernel/extended.ts';
import { backoffMs, LIMITS, MINUTE_MS, SECOND_MS } from '../../kernel/limits.ts';
import { headline } from '../../kernel/text.ts';
import type { ActionArgs, Timed } from '../../kernel/transaction.ts';
import type { ModelFailure } from '../protocols/model.ts';
import type { AttemptBudget, TurnContext, TurnEvent, TurnInput } from '../protocols/turn.ts';
import {
  cutPrompt,
  isFlawed,
  isOutOfCalls,
  isOutOfTokens,
  isOutOfToolCalls,
  isQuestionTurn,
  misfitOf,
} from '../protocols/turn-progress.ts';
import { nextUtcMidnight } from '../tables/accounts.ts';
import * as calling from './calling.ts';
import * as external from './external.ts';
import { finish } from './finish.ts';
import * as tools from './tools.ts';

function withBudget(context: TurnContext, budget: AttemptBudget): TurnContext {
  const calls =
    context.owns.length > 0 ? Math.min(context.limits.calls, budget.calls) : budget.calls;
  return {
    ...context,
    owns: [...context.owns, budget.commitment],
    accounts: [...new Set([...context.accounts, ...budget.accounts])],
    unprepared: budget.needsBaseline
      ? [...context.unprepared, budget.commitment]
      : context.unprepared,
    limits: { ...context.limits, calls },
  };
}

export function initialContext({ at, budgets = [], ...input }: TurnInput): TurnContext {
  return budgets.reduce(
    withBudget,
    extended(input, {
      owns: [],
      unprepared: [],
      pending: [],
      calls: 0,
      toolCalls: 0,
      tokens: 0,
      retries: 0,
      squeezes: 0,
      repairs: 0,
      strikes: 0,
      workedMs: 0,
      markedAt: at,
      problem: null,
    }),
  );
}

/** A call that is likely to use up a question's tokens is its last, so that it is the answer. */
function limitsOfNextCall(turn: TurnContext): TurnContext['limits'] {
  const { calls, tokens, limits } = turn;
  const isLast = calls > 0 && isQuestionTurn(turn) && isOutOfTokens(turn, tokens / calls);
  return isLast ? { ...limits, calls: calls + 1 } : limits;
}

function failureOf({ event }: ActionArgs<'turn'>): ModelFailure {
  assertEvent(event, 'model.failed');
  return event.failure;
}

function afterMisfit({ repairs }: TurnContext, misfit: string): Partial<TurnContext> {
  return { repairs: repairs + 1, problem: `its value did not fit (${headline(misfit, 300)})` };
}

function isTransient(args: ActionArgs<'turn'>): boolean {
  return ['rate_limit', 'outage'].includes(failureOf(args).kind);
}

/** Such a turn is never held or retried: whoever started it goes on without it. */
function cannotWait({ context }: ActionArgs<'turn'>): boolean {
  return context.owed?.mayWait === false;
}

function hasRetriesLeft({ context: { role, retries } }: ActionArgs<'turn'>): boolean {
  return retries < (role === 'agent' ? LIMITS.agentRetries : LIMITS.subagentRetries);
}

export const turnSetup = setup({
  types: {} as { context: TurnContext; events: Timed<TurnEvent>; input: TurnInput },

  guards: {
    needsBaseline: ({ context }) => context.unprepared.length > 0,
    isAwaited: ({ context }) => context.cause === 'message' || context.role !== 'agent',
    isOutside: ({ context }) => context.silenceMs !== undefined,
    awaitsOutsider: ({ context }) => context.handoff !== undefined && context.pending.length === 0,
    isUnattended: ({ context }) => context.silenceMs === undefined && !context.handoff,
    isOffTheClock: ({ context }) => context.handoff?.isWaiting ?? true,
    cannotWait,
    canWait: (args) => !cannotWait(args),
    hasPendingTool: ({ context }) => context.pending.length > 0 && !isOutOfToolCalls(context),
    isOutOfTries: ({ context: { owed, strikes, repairs } }) =>
      owed ? strikes >= owed.tries : repairs > LIMITS.repairs,
    isAtLimit: ({ context }) => isOutOfCalls(context) || context.pending.length > 0,
    isFinalAnswer: ({ context, event }) => {
      assertEvent(event, 'model.replied');
      return event.reply.toolCalls.length === 0 && !isFlawed(context, event.reply);
    },
    lostItsCall: ({ context, event }) =>
      context.role === 'agent' && event.type === 'host.started' && !event.parked,
    isRefusedFor: ({ event }, because: string) =>
      event.type === 'call.refused' && event.because === because,
    isBadCredentials: (args) =>
      ['credentials', 'billing'].includes(failureOf(args).kind) && !cannotWait(args),
    // A refusal of unknown cause may be about the history too, and would then meet every later call.
    // So may an outage that waiting did not cure. The shorter history is kept only if it is answered.
    canSqueeze: (args) => {
      const { context, event } = args;
      assertEvent(event, 'model.failed');
      const { kind, isFinal, retryAfterMs } = event.failure;
      const isUnexplained = isTransient(args)
        ? !hasRetriesLeft(args) && retryAfterMs === undefined
        : kind === 'rejected' && !isFinal;
      const mayHelp = kind === 'context' || (isUnexplained && event.canShorten === true);
      return mayHelp && context.squeezes < LIMITS.squeezes;
    },
    wasRefused: (args) => failureOf(args).kind === 'refused',
    isTransient,
    canRetry: (args) => {
      const isTooFar = (failureOf(args).retryAfterMs ?? 0) > LIMITS.retryAfterMs;
      return !cannotWait(args) && isTransient(args) && hasRetriesLeft(args) && !isTooFar;
    },
    mustHalt: ({ context, event }) => {
      assertEvent(event, 'commitment.left');
      const isLast = context.owns.length === 1 && context.owns[0] === event.commitment;
      const isBackground = context.cause !== 'message';
      return (
        isLast && (event.halt === 'always' || (event.halt === 'in_background' && isBackground))
      );
    },
  },

  delays: {
    backoff: pause((args) =>
      Math.max(
        failureOf(args).retryAfterMs ?? 0,
        backoffMs(args.context.retries, SECOND_MS, LIMITS.retryDelayMs),
      ),
    ),
    patience: pause(() => MINUTE_MS),
    timeLeft: timeLimit(({ context }) => Math.max(0, context.limits.ms - context.workedMs)),
    silence: timeLimit(({ context }) => context.silenceMs ?? context.handoff?.silenceMs ?? 0),
    tomorrow: ({ context, event }) => {
      const now = event.at ?? context.markedAt;
      return nextUtcMidnight(now) - now;
    },
  },

  actions: {
    ...calling,
    ...tools,
    finish,
    ...external,

    markTime: assign(({ context, event }) => ({ markedAt: event.at ?? context.markedAt })),
    moveMark: assign(({ context, event }) => {
      assertEvent(event, 'clock.jumped');
      return { markedAt: context.markedAt + event.by };
    }),
    countTime: assign(({ context: { workedMs, markedAt }, event: { at = markedAt } }) => ({
      workedMs: workedMs + Math.max(0, at - markedAt),
      markedAt: at,
    })),
    startClock: raise({ type: 'time.up' }, { id: 'clock', delay: 'timeLeft' }),
    stopClock: cancel('clock'),

    countCall: assign(({ context }) => ({
      calls: context.calls + 1,
      limits: limitsOfNextCall(context),
      retries: 0,
      squeezes: 0,
    })),
    setPaid: assign(({ context }) => ({ retries: Math.max(context.retries, 1) })),
    countSqueeze: assign(({ context }) => ({ squeezes: context.squeezes + 1 })),
    setFailure: assign((args) => ({
      retries: args.context.retries + 1,
      problem: headline(failureOf(args).message, 400),
    })),
    setFault: assign(({ event }) => {
      assertEvent(event, 'fault');
      return { problem: event.reason };
    }),
    setHandoff: assign(({ event }) => {
      assertEvent(event, 'handoff.allowed');
      return { handoff: { silenceMs: event.silenceMs, isWaiting: false } };
    }),
    setHeard: assign(({ context: { handoff }, event }) => {
      assertEvent(event, 'outside.heard');
      return handoff ? { handoff: { ...handoff, isWaiting: event.isWaiting ?? false } } : {};
    }),
    setCall: assign(({ event }) => {
      assertEvent(event, 'outside.called');
      return { pending: [event.call] };
    }),
    setOutsideProblem: assign(({ context: { handoff }, event }) => ({
      problem:
        event.type === 'outside.failed'
          ? event.problem
          : `it gave no sign of life for ${(handoff?.silenceMs ?? 0) / SECOND_MS} s`,
    })),
    dropHandoff: assign(({ context }) => (context.handoff ? { handoff: undefined } : {})),
    countMisfit: assign(({ context, event }) => {
      assertEvent(event, 'outside.paused');
      return event.misfit ? afterMisfit(context, event.misfit) : {};
    }),
    // An ended turn's snapshot keeps none of the model's words.
    forgetCalls: assign({ pending: [] }),
    setBaseline: assign(({ context }) => ({ unprepared: context.unprepared.slice(1) })),

    setReply: assign(({ context, event }) => {
      assertEvent(event, 'model.replied');
      const { toolCalls, usage } = event.reply;
      const tokens = context.tokens + usage.inputTokens + usage.outputTokens;
      if (!isFlawed(context, event.reply)) return { tokens, pending: toolCalls };

      const misfit = misfitOf(event.reply);
      if (misfit) return { tokens, ...afterMisfit(context, misfit) };

      const problem = cutPrompt(context, event.reply)
        ? "its model's server probably cut the prompt short"
        : 'it did not make the call it owes';
      return context.owed
        ? { tokens, strikes: context.strikes + 1, problem }
        : {
            tokens,
            repairs: context.repairs + 1,
            problem: event.reply.unreadCall
              ? 'its tool calls could not be read'
              : 'its output was empty or cut off',
          };
    }),
    setToolResult: assign(({ context, event }) => {
      assertEvent(event, 'tool.returned');
      const done = { pending: context.pending.slice(1), toolCalls: context.toolCalls + 1 };
      // The calls that are left would end the turn before its answer. The model sees them as not run.
      if (isQuestionTurn(context) && isOutOfToolCalls({ ...context, ...done })) done.pending = [];
      const finalCalls = [context.owed?.call, 'commitment_withdrawn'];
      const isStrike = event.isError && finalCalls.includes(context.pending[0]?.name);
      if (!context.owed || !isStrike) return done;

      const { error } = event.result as { error: { message: string } };
      return {
        ...done,
        strikes: context.strikes + 1,
        problem: headline(error.message, 400).replace(/\.$/, ''),
      };
    }),

    join: assign(({ context, event }) => {
      assertEvent(event, 'commitment.joined');
      return withBudget(context, event.budget);
    }),
    leave: assign(({ context, event }) => {
      assertEvent(event, 'commitment.left');
      const owns = context.owns.filter((id) => id !== event.commitment);
      if (owns.length > 0) return { owns };

      const { limits } = context;
      const calls = Math.min(limits.calls, context.calls + limits.conversationCalls);
      return { owns, limits: { ...limits, calls } };
    }),
  },
});
