/** Commands that the host runs for the authenticated sender. No model sees or can send one. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { dropOrdinaryPins } from '../../pins/register.ts';
import { openRequests } from '../call/requests.ts';
import { confirmProposal } from '../commitment/batch.ts';
import { attest, decideCall } from '../commitment/decisions.ts';
import { hasOpenCalls } from '../commitment/evidence.ts';
import type { Attribution } from '../protocols/commitment.ts';
import type { Command } from '../protocols/feature.ts';
import { react } from '../protocols/feature.ts';
import type { Notice } from '../protocols/notices.ts';
import type { CommitmentRow, MessageRow } from '../protocols/rows.ts';
import { aboutCall, aboutCommitment, audit } from '../tables/audit.ts';
import { dropUnread } from '../tables/inbox.ts';
import { COMMAND_ANSWER, moveMessage } from '../tables/messages.ts';
import { nameWork, notify } from '../tables/notices.ts';
import { dropProposal } from '../tables/proposals.ts';
import { stopTurnAndHelpers } from './open-turn.ts';
import { callMeant } from './plain-answers.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** The ordinals at which a conversation was cleared. */
    clears: Document<number[], typeof OWNER>;
  }
}

/** Starts a conversation afresh in this person's name. The record stays. */
export function clearConversation(
  tx: AgentTransaction,
  conversation: string,
  who: Attribution,
): void {
  const open = tx.find('commitments', { origin: conversation, closedAt: null });
  const clears = readDocument(tx, conversation, 'clears') ?? [];
  const here = { id: conversation, origin: conversation };
  writeDocument(tx, OWNER, here, 'clears', [...clears, tx.nextOrdinal()]);

  dropOrdinaryPins(tx, conversation);
  dropUnread(tx, conversation, () => true);
  react(tx, 'unread.dropped', { conversation });
  dropProposal(tx, conversation);
  react(tx, 'conversation.cleared', { conversation });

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
    return { kind: 'may_not_clear', owner };

  clearConversation(tx, id, { by: from, reason: 'the conversation was cleared' });
  audit(tx, { action: 'conversation.cleared', origin: id, by: from });
  return { kind: 'cleared' };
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
  // An amendment that came after the stop would set its work going again.
  const amending = tx
    .find('commitments', { conversation, closedAt: null })
    .flatMap(({ id }) => (tx.peek('commitment', id)?.hasTag('amending') ? id : []));
  for (const commitment of new Set([...context.agenda.map((one) => one.commitment), ...amending])) {
    if (tx.peek('commitment', commitment)?.context.sender === from)
      tx.send('commitment', commitment, { type: 'stopped', ...who });
  }

  for (const key of context.changedPins)
    tx.send('conversation', conversation, { type: 'pin.dropped', key });
  dropUnread(tx, conversation, ({ kind, sender }) => kind === 'result' || sender === from);
  react(tx, 'unread.dropped', { conversation, sender: from });
  stopTurnAndHelpers(tx, conversation, from);
  const commitments = retracted.map(({ id }) => id);
  audit(tx, { action: 'conversation.stopped', origin: conversation, commitments, by: from });
  return { kind: 'stopped', cancelled: retracted.map((row) => nameWork(tx, row)) };
};

const commitments: Command = (tx, { id: conversation }) => {
  const open = tx.find('commitments', { conversation, closedAt: null });
  const items = open.map((row) => ({ work: nameWork(tx, row), status: row.status }));
  return { kind: 'open_work', items };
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
  for (const row of confirmed) {
    const details = { accepted: true };
    audit(tx, { action: 'commitment.attested', ...aboutCommitment(row), by: from, details });
  }
  if (confirmed.length > 0)
    return { kind: 'confirmed', items: confirmed.map((row) => nameWork(tx, row)) };

  const other = readDocument(tx, conversation, 'proposal')?.sender ?? from;
  return other === from
    ? { kind: 'nothing_to_confirm' }
    : { kind: 'may_not_confirm', requester: other };
};

function decide(approved: boolean): Command {
  return (tx, { id: conversation }, from, argument) => {
    const [given = '', ...words] = argument.split(/\s+/);
    const isByNumber = tx.settings.voice === 'plain' && /^\d*$/.test(given);
    const receipt = isByNumber ? (callMeant(tx, conversation, given) ?? '') : given;
    if (isByNumber && receipt === '' && tx.settings.approval.approvers.includes(from)) {
      const calls = openRequests(tx, conversation);
      if (calls.length > 0) return { kind: 'which_call', calls };
    }

    const reason = words.join(' ') || undefined;
    const result = decideCall(tx, receipt, approved, {
      by: from,
      reason: reason ?? 'no reason given',
    });
    if (isRefusal(result)) return { kind: 'not_decided', ...result.error };

    const action = approved ? 'call.approved' : 'call.denied';
    audit(tx, { action, ...aboutCall(tx, receipt), by: from, reason, saidIn: conversation });
    return { kind: 'decided', approved };
  };
}

export const CORE_COMMANDS: Record<string, Command> = {
  clear,
  stop,
  commitments,
  confirm,
  approve: decide(true),
  deny: decide(false),
};

/** These record a decision under the sender's name. */
const DECISIONS = ['approve', 'deny', 'confirm'];

export function mayNotDecide(from: string): Refusal {
  return refuse(
    'forbidden',
    `from: this caller may not approve, deny or confirm as "${from}". A named token does so only under its own name.`,
  );
}

/** The command that the text is, if it is one. */
export function commandIn(
  { composition }: AgentReader,
  text: string,
): { run: Command; argument: string; decides: boolean } | undefined {
  const said = /^stop[.!]*$/i.test(text.trim()) ? '/stop' : text.trim();
  const [, name = '', argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/is.exec(said) ?? [];
  const run = composition.commands.get(name.toLowerCase());
  return run && { run, argument, decides: DECISIONS.includes(name.toLowerCase()) };
}

export function answerCommand(tx: AgentTransaction, message: MessageRow, notice: Notice): void {
  const reply = notify(tx, message.conversation, {
    id: COMMAND_ANSWER + message.id,
    notice,
    news: false,
  });
  moveMessage(tx, message, 'run as a command', { reply });
}
