/** What the host says, as itself, to the people in a conversation. */

import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Premise } from '../protocols/delivery.ts';
import { tellModel } from './inbox.ts';
import { post } from './messages.ts';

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
