/** What the host and the agent say to the people in a conversation. */

import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Premise } from '../protocols/delivery.ts';
import type { MessageRow, Reads } from '../protocols/rows.ts';
import { tellModel } from './inbox.ts';

type Draft = Pick<MessageRow, 'conversation' | 'role' | 'id' | 'text'> & Partial<MessageRow>;

/** Stores a message where the conversation's people see it. */
export function post(
  tx: AgentTransaction,
  draft: Draft,
  premise: Premise | null = null,
): MessageRow {
  const row: MessageRow = {
    agent: tx.agent,
    ordinal: tx.nextOrdinal(),
    at: tx.now,
    sender: null,
    statusLine: null,
    state: null,
    turn: null,
    reply: null,
    commitment: null,
    extra: null,
    ...draft,
  };
  tx.put('messages', row);

  const { id, role, text, statusLine } = row;
  tx.announce(row.conversation, {
    type: 'message',
    id,
    role,
    text,
    ...(statusLine !== null && { statusLine }),
    ...(row.commitment !== null && { commitment: row.commitment }),
  });

  const { conversation, agent, ordinal } = row;
  if (role !== 'user' && tx.get('conversations', { id: conversation })?.connector) {
    const delivery = tx.newId('d');
    const blank = { platformId: null, problem: null, decidedBy: null, closedAt: null };
    tx.put('deliveries', {
      id: delivery,
      agent,
      ordinal,
      conversation,
      role,
      state: 'owed',
      ...blank,
    });
    tx.spawn('delivery', conversation, { id: delivery, conversation, premise });
  }
  return row;
}

export interface Notice {
  /** Derived from the occasion, so that the same occasion is told once. */
  id: string;
  text: string;
  commitment?: string;
  premise?: Premise;
  /** The model normally hears what its people were told. `false` keeps it from the model. */
  news?: string | false;
}

/** Speaks as the host, and gives the notice's ordinal. */
export function notify(tx: AgentTransaction, conversation: string, notice: Notice): number {
  const { id, text, commitment = null, news = `The host told the people here: ${text}` } = notice;
  const earlier = tx.get('messages', { conversation, role: 'notice', id });
  if (earlier) return earlier.ordinal;

  if (news) tellModel(tx, conversation, news);
  return post(tx, { conversation, role: 'notice', id, text, commitment }, notice.premise).ordinal;
}

/** The messages that a turn has read and owes an answer, oldest first. */
export function takenBy(reads: Reads, turn: string): MessageRow[] {
  return reads.find('messages', { turn, state: 'taken' });
}

/** The text as people see it. */
export function shownText({
  text,
  statusLine,
  state,
}: Pick<MessageRow, 'text' | 'statusLine'> & Partial<Pick<MessageRow, 'state'>>): string {
  if (state === 'withheld') return '[withheld]';
  return statusLine === null ? text : `${text}\n\n${statusLine}`;
}
