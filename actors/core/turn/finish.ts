/** What follows from a turn's end: the answer goes out, then its commitments and parent hear. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import type { Json } from '../../kernel/json.ts';
import { count } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { holdReply } from '../commitment/held-replies.ts';
import { statusLine } from '../commitment/notices.ts';
import { react } from '../protocols/feature.ts';
import type { MessageRow, SubagentOutcome } from '../protocols/rows.ts';
import type { Ending, FinalCall, TurnContext, TurnEvent } from '../protocols/turn.ts';
import { callInHand } from '../protocols/turn-progress.ts';
import { keepAnswer } from '../tables/answers.ts';
import { unreadIn } from '../tables/inbox.ts';
import { moveMessage, post } from '../tables/messages.ts';
import { notify } from '../tables/notices.ts';
import { liveHelpers, recordEnd } from '../tables/subagents.ts';
import { truncate } from '../tables/transcript.ts';
import { fetchedBy } from '../tools/evidence.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** Kept by the turn whose answer it came with. */
    output: Document<{ value: Json }, typeof OWNER>;
  }
}

/** After these the host knows every call that was made, so the rest can be given back. */
const CLEAN: Ending[] = ['answered', 'delivered', 'limited', 'out_of_allowance', 'stopped'];

const OUTCOMES: Partial<Record<Ending, SubagentOutcome>> = {
  delivered: 'result',
  timed_out: 'timeout',
  stopped: 'cancelled',
};

function explain(ending: Ending, { problem, limits, calls }: TurnContext): string {
  switch (ending) {
    case 'limited':
      return `it reached the limit of its turn after ${count(calls, 'model call')}`;
    case 'out_of_allowance':
      return 'its allowance is spent';
    case 'timed_out':
      return `it ran out of time after ${Math.round(limits.ms / 1000)} s`;
    case 'unreachable':
      return `its model stayed unavailable (${problem})`;
    case 'stopped':
      return 'it was stopped';
    default:
      return problem ?? 'it failed';
  }
}

/** Tells those who wait on the turn why there is no answer, or posts the answer and gives it. */
function respond(
  tx: AgentTransaction,
  turn: TurnContext,
  ending: Ending,
  answer: string | null,
): MessageRow | undefined {
  const { id, origin, role, cause, owns } = turn;
  if (role !== 'agent') return undefined;

  const isAwaited = tx.get('messages', { turn: id, state: 'taken' }) !== undefined;
  const isFollowUp = cause === 'result' && owns.length === 0;
  // Its work passed while it was still writing this answer, so the notice of the result lacked it.
  const isLateResult =
    answer !== null &&
    owns.length === 0 &&
    tx
      .find('commitment_turns', { turn: id })
      .some(({ commitment }) => tx.get('commitments', { id: commitment })?.status === 'completed');
  if (!isAwaited && !isFollowUp && !isLateResult) return undefined;

  // With no text to give, such an ending is a choice: to stay silent, or to let the work speak.
  if (answer === null && (ending === 'answered' || ending === 'delivered')) {
    moveMessage(tx, { turn: id }, 'turn stayed silent');
    return undefined;
  }

  let posted: MessageRow | undefined;
  let reply: number | null = null;
  if (answer !== null) {
    const line = statusLine(tx, origin, id);
    posted = post(tx, {
      conversation: origin,
      role: 'agent',
      id,
      text: answer,
      statusLine: line,
    });
    reply = posted.ordinal;
  } else if (ending !== 'stopped') {
    const reason = explain(ending, turn);
    const notice = { kind: 'no_answer', reason, hasOpenWork: owns.length > 0 } as const;
    // Follow-ups to one message that all end the same way are one occasion.
    reply = notify(tx, origin, { id: isAwaited ? id : `${ending}:${turn.message}`, notice });
  }

  const how = ending === 'answered' || ending === 'stopped' ? ending : 'failed';
  moveMessage(tx, { turn: id }, `turn ${how}`, { reply });
  return posted;
}

/** Tells one commitment that the turn has done with it. */
export function endAttempt(
  tx: AgentTransaction,
  { id, origin, silenceMs }: TurnContext,
  commitment: string,
  {
    answer,
    delivered,
    isHeld,
    ...how
  }: {
    answer: string | null;
    delivered: boolean;
    isHeld?: boolean;
    clean: boolean;
    awaitsHelpers: boolean;
    breakdown?: string;
  },
): void {
  const attempt = tx.peek('commitment', commitment)?.context.attempts ?? 0;
  // What an outside agent submitted to be judged outranks its closing words.
  const wasSubmitted =
    silenceMs !== undefined && readDocument(tx, commitment, 'answer')?.attempt === attempt;
  if (answer !== null && !wasSubmitted)
    keepAnswer(
      tx,
      { id: commitment, origin },
      {
        text: answer,
        delivered,
        ...(isHeld && { isHeld }),
        attempt,
        turn: id,
      },
    );

  tx.send('commitment', commitment, {
    type: 'turn.ended',
    turn: id,
    answered: answer !== null,
    ...how,
  });
}

function finishInConversation(
  tx: AgentTransaction,
  turn: TurnContext,
  ending: Ending,
  answer: string | null,
  result: FinalCall | null,
): void {
  const { id, conversation } = turn;
  const isHeld = answer !== null && holdReply(tx, turn, answer);
  const posted = isHeld ? undefined : respond(tx, turn, ending, answer);
  if (turn.role === 'agent') react(tx, 'turn.ended', { turn, reply: posted });
  const unread = unreadIn(tx, conversation);
  const awaitsHelpers =
    turn.owns.length > 0 && (unread.results || liveHelpers(tx, conversation).length > 0);

  // Nothing else would tell of an outside turn that breaks down in the background.
  const hasBrokenDown = turn.handoff && (ending === 'failed' || ending === 'timed_out');
  const breakdown = hasBrokenDown ? explain(ending, turn) : undefined;
  if (breakdown)
    notify(tx, turn.origin, { id, notice: { kind: 'broke_off', reason: breakdown }, news: false });

  const end = {
    breakdown,
    answer,
    delivered: posted !== undefined,
    isHeld,
    clean: CLEAN.includes(ending),
    awaitsHelpers,
  };
  for (const commitment of turn.owns) endAttempt(tx, turn, commitment, end);

  const reply = result && 'text' in result ? result.text : null;
  const problem = answer === null && reply === null ? explain(ending, turn) : null;
  tx.send('conversation', conversation, {
    type: 'turn.ended',
    turn: id,
    unread,
    suspended: awaitsHelpers ? turn.owns : [],
    reply,
    problem,
  });
}

/** Gives the answer's text, and keeps any value that came with it. */
function takeAnswer(tx: AgentTransaction, turn: TurnContext, event: TurnEvent): string | null {
  const said =
    event.type === 'model.replied' ? event.reply : event.type === 'outside.finished' && event;
  if (!said) return null;
  if (!said.typed || 'misfit' in said.typed) return said.text;

  writeDocument(tx, OWNER, turn, 'output', { value: said.typed.value });
  return said.typed.text;
}

export const finish = hostAction<'turn', Ending>((tx, { context, event }, ending) => {
  const { id, origin, role, parent, pending, strikes, owed } = context;
  const result = event.type === 'final.accepted' ? event.result : null;

  if (pending.length > 0 && !result) tx.send('call', callInHand(context), { type: 'abandon' });
  tx.announce(origin, { type: 'turn.ended', turn: id, role, ending });

  if (parent.kind === 'conversation') {
    finishInConversation(
      tx,
      context,
      ending,
      ending === 'answered' ? takeAnswer(tx, context, event) : null,
      result,
    );
    return;
  }

  recordEnd(tx, id, OUTCOMES[ending] ?? 'failure');
  // Its thread copies what is stored elsewhere. Only a cut-off has a use for it: to see what it fetched.
  if (result && fetchedBy(tx, id).length === 0) truncate(tx, id, 0);
  const isOutOfTries = strikes >= (owed?.tries ?? 0);
  const usesTry = !isOutOfTries && ['limited', 'timed_out', 'failed'].includes(ending);
  tx.send(parent.kind, parent.id, {
    type: 'subagent.ended',
    turn: id,
    ending,
    result,
    triesUsed: strikes + (usesTry ? 1 : 0),
    problem: result ? null : explain(ending, context),
  });
});
