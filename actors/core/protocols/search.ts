/** The reads that are not by equality. They know nothing of who may see what. */

import type { MessageExtra, MessageRow } from './rows.ts';

/** A message without what may be long. */
export type MessageHead = Pick<
  MessageRow,
  'conversation' | 'ordinal' | 'role' | 'id' | 'state' | 'turn' | 'commitment'
> & { extra: Pick<MessageExtra, 'isEarlier'> | null };

export interface Search {
  /** An agent's newest conversations that have any of these in their audience. */
  conversationsWith(agent: string, members: readonly string[], limit: number): string[];
  /** For each word that `wordsOf` gave, the newest messages with it in one or more conversations. */
  messagesWith(
    words: readonly string[],
    conversations: readonly string[],
    limit: number,
  ): MessageHead[][];
}

declare module '../../kernel/transaction.ts' {
  interface AgentTransaction {
    search: Search;
  }
}
