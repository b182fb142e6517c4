/** Questions about a turn that its guards, host actions and prompts must all answer alike. */

import { LIMITS } from '../../kernel/limits.ts';
import type { Reply } from './model.ts';
import type { TurnContext } from './turn.ts';

/** Cut off, empty, an unreadable call, or prose from a role that owes a call. */
export function isFlawed(
  { owed }: TurnContext,
  { text, toolCalls, finish, unreadCall }: Reply,
): boolean {
  if (finish === 'length' || unreadCall) return true;
  return toolCalls.length === 0 && (owed !== null || text.trim() === '');
}

export function isOutOfCalls({ calls, tokens, limits }: TurnContext): boolean {
  return calls >= limits.calls || tokens >= limits.calls * LIMITS.tokensPerModelCall;
}

export function isOutOfToolCalls({ toolCalls, limits }: TurnContext): boolean {
  return toolCalls >= limits.calls * LIMITS.toolCallsPerModelCall;
}

/** Every commitment that the turn's work counts towards. */
export function commitmentsOf({ owns, serves }: TurnContext): string[] {
  return [...owns, ...serves];
}

/** The id of the actor for the tool call in hand. */
export function callInHand({ id, toolCalls }: TurnContext): string {
  return `${id}.${toolCalls + 1}`;
}
