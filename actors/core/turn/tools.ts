/** The turn's host actions around a tool call. */

import { assertEvent } from 'xstate';
import type { Json } from '../../kernel/json.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { clip, headline } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction, hostCheck } from '../../kernel/transaction.ts';
import { blockOn } from '../agent/block.ts';
import { openReceipt } from '../call/actions.ts';
import { writeRefusal } from '../call/authority.ts';
import { ATTACHED, FINAL, type HostToolResult } from '../protocols/host-tool.ts';
import type { ToolCall } from '../protocols/model.ts';
import { mayUse } from '../protocols/named-helpers.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { callInHand, commitmentsOf } from '../protocols/turn-progress.ts';
import { append, CHARACTERS_PER_TOKEN } from '../tables/transcript.ts';
import { hostToolFor, offeredTools } from '../tools/catalog.ts';

/** Hands the call to an actor of its own, which will answer the turn. */
function startCall(
  tx: AgentTransaction,
  turn: TurnContext,
  { name, args }: ToolCall,
): Refusal | undefined {
  const { agentTools } = tx.composition.roles[turn.role];
  const isBarred =
    agentTools === 'none' || (turn.role === 'helper' && !mayUse(tx, turn.conversation, name));
  const tool = isBarred ? undefined : tx.tools.get(name);
  if (!tool) {
    const names = offeredTools(tx, turn).map((spec) => spec.name);
    return refuse(
      'unknown_tool',
      `You have no tool "${headline(name, 80)}". You have: ${names.join(', ')}.`,
    );
  }
  if (agentTools === 'read_only' && (tool.effect !== 'read' || tool.guarded)) {
    return refuse('read_only', `A ${turn.role} may only look. Use a read-only tool.`);
  }

  const commitments = turn.owed ? [] : commitmentsOf(turn);
  const refusal =
    tool.effect === 'read' ? undefined : writeRefusal(tx, turn.conversation, commitments);
  if (refusal) return refusal;

  const { conversation, origin, sender, message } = turn;
  const id = callInHand(turn);
  openReceipt(tx, { id, turn: turn.id, origin, tool: name, args, effect: tool.effect });
  tx.spawn('call', turn.id, {
    id,
    turn: turn.id,
    conversation,
    origin,
    sender,
    message,
    commitments,
    serves: turn.owed ? turn.serves : commitments,
    effect: tool.effect,
    guarded: tool.guarded,
    approvalHours: tx.settings.approval.hours,
    resets: tx.peek('conversation', origin)?.context.resets ?? 0,
  });
  return undefined;
}

/** The host's own tools work while the agent is blocked. */
export const checkBlock = hostCheck('turn', 'call.allowed', (tx, context) => {
  const { name } = must(context.pending[0], 'The tool call in hand');
  const isBlocked = blockOn(tx) && !hostToolFor(tx, context, name);
  return isBlocked ? { type: 'call.refused', because: 'block' } : undefined;
});

export const useTool = hostAction<'turn'>((tx, { context }) => {
  const { id: turn, origin, role } = context;
  const call = must(context.pending[0], 'The tool call in hand');
  const { id: callId, name, args } = call;
  const hostTool = hostToolFor(tx, context, name);

  // A helper's reply may call the work done too.
  const isHeld = tx.settings.holdReplies && name === 'reply';
  const shown = isHeld || tx.composition.roles[role].hidesArguments ? null : args;
  tx.announce(origin, { type: 'tool.called', turn, role, callId, name, args: shown });

  const result = hostTool ? hostTool.run(tx, context, args) : startCall(tx, context, call);
  if (result === undefined) return;

  if (FINAL in result) {
    tx.send('turn', turn, { type: 'final.accepted', result: result[FINAL] });
  } else {
    const { [ATTACHED]: attached, ...fields } = result as Exclude<
      HostToolResult,
      { [FINAL]: unknown }
    >;
    tx.send('turn', turn, {
      type: 'tool.returned',
      result: fields as Json,
      isError: isRefusal(result),
      attached,
    });
  }
});

export const recordToolResult = hostAction<'turn'>((tx, { context, event }) => {
  assertEvent(event, 'tool.returned');
  const { result, isError, attached } = event;
  const { id: callId, name } = must(context.pending[0], 'The tool call in hand');
  const text = JSON.stringify(result);
  const receipt = tx.count('receipts', { id: callInHand(context) }) > 0 && callInHand(context);

  // No request can show more than this, and each would have to read it all. An outside agent gets it whole.
  const most = context.limits.historyTokens * CHARACTERS_PER_TOKEN;
  const isCut = receipt && text.length > most && context.silenceMs === undefined;
  append(tx, context, {
    role: 'tool',
    callId,
    name,
    ...(isCut ? { result: clip(text, most), cutFrom: text.length } : { result }),
    isError,
    ...(attached?.length && { attached }),
  });

  const { id: turn, origin, role } = context;
  const preview = headline(text.slice(0, 400));
  const returned = { turn, role, callId, name, isError, preview, ...(receipt && { receipt }) };
  tx.announce(origin, { type: 'tool.returned', ...returned });
});
