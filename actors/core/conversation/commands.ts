/** Commands that the host runs for the authenticated sender. No model sees or can send one. */

import { dropIntakes } from '../../features/capture/start.ts';
import { link, share, unshare } from '../../features/privacy/commands.ts';
import { isRefusal } from '../../kernel/refusal.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { confirmProposal } from '../commitment/batch.ts';
import { attest, decideCall } from '../commitment/decisions.ts';
import { hasOpenCalls } from '../commitment/evidence.ts';
import type { Attribution } from '../protocols/commitment.ts';
import type { CommandName } from '../protocols/conversation.ts';
import {
  type CommitmentRow,
  type ConversationRow,
  type MessageRow,
  must,
  readDocument,
  writeDocument,
} from '../protocols/rows.ts';
import { dropUnread } from '../tables/inbox.ts';
import { notify } from '../tables/messages.ts';
import type { Message } from './accept.ts';
import { stopTurnAndHelpers } from './open-turn.ts';

/** Gives what the host answers. */
export type Command = (
  tx: AgentTransaction,
  conversation: ConversationRow,
  from: string,
  argument: string,
) => string;

/** Starts a conversation afresh in this person's name. The record stays. */
export function clearConversation(
  tx: AgentTransaction,
  conversation: string,
  who: Attribution,
): void {
  const open = tx.find('commitments', { origin: conversation, closedAt: null });
  const clears = readDocument(tx, conversation, 'clears') ?? [];
  const here = { id: conversation, origin: conversation };
  writeDocument(tx, here, 'clears', [...clears, tx.nextOrdinal()]);

  tx.remove('pins', { conversation, kind: 'ordinary' });
  dropUnread(tx, conversation, () => true);
  dropIntakes(tx, conversation);
  tx.remove('documents', { owner: conversation, kind: 'proposal' });

  tx.send('conversation', conversation, { type: 'cleared' });
  for (const { id, status } of open)
    tx.send('commitment', id, { type: 'cancelled', ...who, quiet: status === 'proposed' });
  const held = { agent: tx.agent, origin: conversation, status: 'held' } as const;
  for (const { id } of tx.find('receipts', held)) tx.send('call', id, { type: 'abandon' });
  stopTurnAndHelpers(tx, conversation);
  // Last, so that what the cancellations leave for the model is dropped with the rest.
  tx.send('conversation', conversation, { type: 'news.dropped' });
}

const clear: Command = (tx, { id, owner }, from) => {
  if (from !== owner && !tx.settings.approval.approvers.includes(from))
    return `Only ${owner} or an approver can clear this conversation.`;

  clearConversation(tx, id, { by: from, reason: 'the conversation was cleared' });
  return 'Cleared. The agent starts afresh here; the record stays.';
};

/** Work that is being attempted, or that has a call open, is stopped for a person to look at instead. */
function idleWorkOf(
  tx: AgentTransaction,
  conversation: string,
  requester: string,
): CommitmentRow[] {
  return tx.find('commitments', { conversation, closedAt: null, requester }).filter(({ id }) => {
    const commitment = tx.peek('commitment', id);
    const isAttempted = commitment?.matches({ active: { work: 'in_progress' } });
    return commitment && !isAttempted && !hasOpenCalls(commitment.context);
  });
}

const stop: Command = (tx, { id: conversation }, from) => {
  const { context } = must(tx.peek('conversation', conversation), 'The conversation');
  const who = { by: from, reason: 'said stop' };
  const retracted = tx.settings.retraction ? idleWorkOf(tx, conversation, from) : [];
  for (const { id } of retracted)
    tx.send('commitment', id, { type: 'cancelled', ...who, quiet: true });
  for (const { commitment } of context.agenda) {
    if (tx.peek('commitment', commitment)?.context.sender === from)
      tx.send('commitment', commitment, { type: 'stopped', ...who });
  }

  for (const key of context.changedPins)
    tx.send('conversation', conversation, { type: 'pin.dropped', key });
  dropUnread(tx, conversation, ({ kind, sender }) => kind === 'result' || sender === from);
  dropIntakes(tx, conversation, from);
  stopTurnAndHelpers(tx, conversation, from);
  const keys = retracted.map(({ key }) => key).join(', ');
  return keys === '' ? 'Stopped.' : `Stopped, and cancelled ${keys}.`;
};

const commitments: Command = (tx, { id: conversation }) => {
  const open = tx.find('commitments', { conversation, closedAt: null });
  const lines = open.map(({ key, status, id }) => `${key}: ${status} (${id})`);
  return lines.length > 0 ? lines.join('\n') : 'Nothing is owed in this conversation.';
};

const confirm: Command = (tx, { id: conversation }, from, key) => {
  const proposal = key === '' ? confirmProposal(tx, conversation, from) : undefined;
  if (proposal) return proposal;

  const confirmed = tx
    .find('commitments', { conversation, closedAt: null, status: 'waiting', requester: from })
    .filter((row) => key === '' || row.key === key || row.key === `commitment:${key}`)
    .filter(
      ({ id }) =>
        !isRefusal(
          attest(tx, id, { as: 'requester', accepted: true, by: from, reason: 'confirmed' }),
        ),
    );
  if (confirmed.length > 0) return `Confirmed: ${confirmed.map((row) => row.key).join(', ')}.`;

  const other = readDocument(tx, conversation, 'proposal')?.sender ?? from;
  return other === from
    ? 'Nothing here awaits your confirmation.'
    : `Only ${other}, who asked for that work, can confirm ending it.`;
};

function decide(approved: boolean): Command {
  return (tx, _, from, argument) => {
    const [receipt = '', ...words] = argument.split(/\s+/);
    const result = decideCall(tx, receipt, approved, {
      by: from,
      reason: words.join(' ') || 'no reason given',
    });
    if (isRefusal(result)) return result.error.message;
    return approved ? 'Approved.' : 'Denied.';
  };
}

const COMMANDS = new Map<string, Command>(
  Object.entries({
    clear,
    stop,
    commitments,
    confirm,
    approve: decide(true),
    deny: decide(false),
    link,
    share,
    unshare,
  } satisfies Record<CommandName, Command>),
);

const ANSWER = 'command:';

/** A command is the only message that is answered without a turn. */
export function isCommandOrAnswer({ role, id, state, turn }: MessageRow): boolean {
  return role === 'notice' ? id.startsWith(ANSWER) : state === 'answered' && turn === null;
}

/** If the message is a command, a function that runs it and answers. */
export function commandIn({
  id,
  from,
  text,
  card,
  commit,
}: Message): ((tx: AgentTransaction, conversation: ConversationRow) => void) | undefined {
  const said = /^stop[.!]*$/i.test(text.trim()) ? '/stop' : text.trim();
  const [, name = '', argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/is.exec(said) ?? [];
  const command = COMMANDS.get(name.toLowerCase());
  if (!command || card || commit) return undefined;

  return (tx, row) => {
    const answer = command(tx, row, from, argument);
    const reply = notify(tx, row.id, { id: ANSWER + id, text: answer, news: false });
    tx.patch('messages', { conversation: row.id, role: 'user', id }, { state: 'answered', reply });
  };
}
