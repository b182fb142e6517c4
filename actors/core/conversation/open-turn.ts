/** Starts a conversation's turn: for whom it acts, what it owns, who pays, and what it is told. */

import { extended } from '../../kernel/extended.ts';
import { must } from '../../kernel/tables.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { type Attempter, continueAttempt } from '../commitment/admission.ts';
import { nudge } from '../prompts/notes.ts';
import { type ConversationContext, threadOf, turnOf } from '../protocols/conversation.ts';
import { externalSilenceMs, react } from '../protocols/feature.ts';
import type { InboxRow } from '../protocols/rows.ts';
import type { AttemptBudget, Cause, Principal } from '../protocols/turn.ts';
import { turnLimits } from '../subagents/launch.ts';
import { openAccount } from '../tables/accounts.ts';
import { tieTurn } from '../tables/commitment-turns.ts';
import { markRead, unreadBefore, unreadIn } from '../tables/inbox.ts';
import { moveMessage } from '../tables/messages.ts';
import { notify } from '../tables/notices.ts';
import { liveHelpers } from '../tables/subagents.ts';
import { append, endOf } from '../tables/transcript.ts';
import { admit, attempt } from './admit.ts';

/** With a `sender`, helpers that act for anyone else carry on. */
export function stopTurnAndHelpers(
  tx: AgentTransaction,
  conversation: string,
  sender?: string,
): void {
  const { context } = must(tx.peek('conversation', conversation), 'The conversation');
  for (const helper of liveHelpers(tx, conversation)) {
    if (!sender || tx.peek('conversation', helper)?.context.helperTask?.sender === sender)
      tx.send('conversation', helper, { type: 'dismissed' });
  }
  tx.send('turn', turnOf(context), { type: 'stop' });
}

interface Plan extends Principal {
  budgets: AttemptBudget[];
  /** The messages that the turn is for. */
  opening: InboxRow[];
}

function planForMessage(
  tx: AgentTransaction,
  conversation: string,
  turn: Attempter,
): Plan | undefined {
  const [first] = tx.find('inbox', { conversation, kind: 'message' }, { limit: 1 });
  if (!first) return undefined;

  const [sender, message] = [must(first.sender, 'The sender'), first.body];
  tx.send('conversation', conversation, {
    type: 'triggered',
    sender,
    message,
    turn: turn.id,
  });
  return { origin: conversation, sender, message, ...admit(tx, conversation, turn) };
}

/** For whom the first unread result was got. Somebody else may have written since. */
function awaiterOfResult(
  tx: AgentTransaction,
  conversation: string,
): Omit<Principal, 'origin'> | undefined {
  const id = tx.get('inbox', { conversation, kind: 'result' })?.answers;
  const sender = id && tx.get('messages', { conversation, role: 'user', id })?.sender;
  return id && sender ? { sender, message: id } : undefined;
}

function planInBackground(
  tx: AgentTransaction,
  { id, helperTask, triggeringMessage, agenda, served }: ConversationContext,
  cause: Cause,
  turn: Attempter,
): Plan | undefined {
  let budgets: AttemptBudget[] = [];
  if (cause === 'attempt') {
    budgets = attempt(tx, must(served.at(-1), 'The commitment to attempt'), turn);
    if (budgets.length === 0) return undefined;
  } else if (cause === 'result') {
    const suspended = agenda.filter(({ phase }) => phase === 'suspended');
    budgets = suspended.flatMap(({ commitment }) => continueAttempt(tx, commitment, turn) ?? []);
    if (budgets.length === 0 && !unreadIn(tx, id).results) return undefined;
  }

  const owned = budgets[0] && tx.peek('commitment', budgets[0].commitment)?.context;
  const { sender, message } = must(
    owned ?? helperTask ?? awaiterOfResult(tx, id) ?? triggeringMessage,
    'The person that a turn acts for',
  );
  return { origin: helperTask?.origin ?? id, sender, message, budgets, opening: [] };
}

/** The account for what one person's message gives rise to outside any commitment. */
export function messageAccount(tx: AgentTransaction, turn: string): string {
  const { calls } = tx.settings.turn;
  const { tokens, cost } = tx.settings.allowance;
  openAccount(tx, turn, { calls, tokens, cost });
  return turn;
}

function skipTurn(
  tx: AgentTransaction,
  context: ConversationContext,
  problem: string | null,
): void {
  const unread = unreadIn(tx, context.id);
  tx.send('conversation', context.id, {
    type: 'turn.ended',
    turn: turnOf(context),
    unread,
    suspended: [],
    reply: null,
    problem,
  });
}

export const openTurn = hostAction<'conversation', Cause>((tx, { context }, cause) => {
  const { id: conversation, helperTask, triggeringMessage } = context;
  const turn = { id: turnOf(context), role: helperTask ? 'helper' : 'agent' } as const;

  const plan =
    cause === 'message'
      ? planForMessage(tx, conversation, turn)
      : planInBackground(tx, context, cause, turn);
  if (!plan) return skipTurn(tx, context, null);

  const { origin, sender, message, budgets } = plan;
  const [first] = plan.opening;
  const thread = threadOf(context);
  const target = { id: turn.id, thread, origin };
  const { settings } = tx;
  const silenceMs = helperTask ? undefined : externalSilenceMs(tx);
  const isExternal = silenceMs !== undefined;
  // A result that is owed a typed answer waits for a turn of its own, unless work is suspended on it.
  const isRead = ({ ownTurn, answers }: InboxRow): boolean =>
    !ownTurn || (!first && (answers === message || budgets.length > 0));
  // An agent that runs elsewhere is handed its news when it next calls.
  if (!isExternal) markRead(tx, target, unreadBefore(tx, conversation, first).filter(isRead));

  const opening = cause === 'brief' ? 0 : endOf(tx, thread);
  if (first) markRead(tx, target, plan.opening);
  else if (cause !== 'brief' && !isExternal) {
    const owned = budgets.map(({ commitment }) => commitment);
    append(tx, target, { role: 'user', text: nudge(tx, context, cause, owned) });
  }

  if (!helperTask) {
    const said = first && tx.get('messages', { conversation, role: 'user', id: first.body });
    react(tx, 'turn.opening', {
      turn: { id: turn.id, origin, sender, cause },
      words: said?.text ?? '',
    });
  }

  const serves = helperTask?.serves ?? [];
  for (const commitment of serves) tieTurn(tx, commitment, turn);

  const isLoose = !first && !helperTask && budgets.length === 0;
  const named = tx.namedHelpers.get(helperTask?.names?.at(-1) ?? '');
  const isTalk = !helperTask && settings.commitments;
  tx.spawn(
    'turn',
    conversation,
    extended(turn, {
      at: tx.now,
      cause,
      parent: { kind: 'conversation' as const, id: conversation },
      conversation,
      origin,
      sender,
      message,
      thread,
      opening,
      limits: turnLimits(
        named ? { settings, contextTokens: { helper: named.contextTokens } } : tx,
        turn.role,
        isTalk ? settings.turn.conversationCalls : settings.turn.calls,
      ),
      accounts: isLoose
        ? [messageAccount(tx, must(triggeringMessage, 'The triggering message').turn)]
        : (helperTask?.accounts ?? []),
      serves,
      budgets,
      owed: null,
      ...(isExternal && { silenceMs }),
    }),
  );
});

/** For a turn that could not even be told of its own fault. */
export const abandonTurn = hostAction<'conversation'>((tx, { context, event }) => {
  const turn = turnOf(context);
  if (event.type !== 'fault' || event.child !== turn) return;

  for (const { commitment } of tx.find('commitment_turns', { turn })) {
    tx.send('commitment', commitment, { type: 'fault', reason: event.reason });
  }
  if (tx.get('messages', { turn, state: 'taken' })) {
    const reason = `the host set its turn aside (${event.reason})`;
    const notice = { kind: 'no_answer', reason, hasOpenWork: false } as const;
    const reply = notify(tx, context.id, { id: turn, notice });
    moveMessage(tx, { turn }, 'turn failed', { reply });
  }
  skipTurn(tx, context, event.reason);
});
