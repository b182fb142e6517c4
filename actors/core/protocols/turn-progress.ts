/** Questions about a turn that its guards, host actions and prompts must all answer alike. */

import { LIMITS } from '../../kernel/limits.ts';
import type { ModelWarning, Reply } from './model.ts';
import type { TurnContext } from './turn.ts';

/** The warning, where a card's or a verdict's author has probably not seen all of its prompt. */
export function cutPrompt({ owed }: TurnContext, { warnings }: Reply): ModelWarning | undefined {
  return owed?.key ? warnings?.find(({ code }) => code === 'prompt_cut') : undefined;
}

export function misfitOf({ typed }: Pick<Reply, 'typed'>): string | undefined {
  return typed && 'misfit' in typed ? typed.misfit : undefined;
}

/** Cut off, empty, ill-typed, an unreadable call, prose from a role that owes a call, or made half blind. */
export function isFlawed(turn: TurnContext, reply: Reply): boolean {
  const { owed } = turn;
  const { text, toolCalls, finish, unreadCall } = reply;
  if (finish === 'length' || unreadCall || misfitOf(reply) || cutPrompt(turn, reply)) return true;
  return toolCalls.length === 0 && (owed !== null || text.trim() === '');
}

/** An agent's turn that has taken on no work. No later attempt would make up for a missing answer. */
export function isQuestionTurn({ role, owns }: TurnContext): boolean {
  return role === 'agent' && owns.length === 0;
}

export function isOutOfTokens({ tokens, limits }: TurnContext, more = 0): boolean {
  return tokens + more >= limits.calls * LIMITS.tokensPerModelCall;
}

/** A question that runs out of tokens sooner than was foreseen still has one call, for its answer. */
export function isOutOfCalls(turn: TurnContext): boolean {
  return turn.calls >= turn.limits.calls || (isOutOfTokens(turn) && !isQuestionTurn(turn));
}

export function isOutOfToolCalls({ toolCalls, limits }: TurnContext): boolean {
  return toolCalls >= limits.calls * LIMITS.toolCallsPerModelCall;
}

/** The last call that a question gets. It is offered no tools, so that it must be the answer. */
export function mustAnswer(turn: TurnContext): boolean {
  const { calls, limits } = turn;
  const isLast = calls >= limits.calls || isOutOfToolCalls(turn);
  return isQuestionTurn(turn) && calls > 1 && isLast;
}

/** Every commitment that the turn's work counts towards. */
export function commitmentsOf({ owns, serves }: TurnContext): string[] {
  return [...owns, ...serves];
}

/** The id of the actor for the tool call in hand. */
export function callInHand({ id, toolCalls }: TurnContext): string {
  return `${id}.${toolCalls + 1}`;
}

/** An attempt in the background is heard of only with its result. */
export function isHeard({ cause, owns }: TurnContext): boolean {
  return cause === 'message' || owns.length === 0;
}
