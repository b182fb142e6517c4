/** A new conversation may begin with what was said before the host had it. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';
import { textSchema, wellFormed } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { threadOf } from '../protocols/conversation.ts';
import { asEntry } from '../tables/inbox.ts';
import { postEarlier } from '../tables/messages.ts';
import { append } from '../tables/transcript.ts';

export function historySchema(name: z.ZodType<string, string>) {
  const earlier = z.strictObject({
    role: z.enum(['user', 'agent', 'assistant']),
    text: textSchema(LIMITS.messageBytes).transform(wellFormed),
    /** Of a person's message. By default, the sender of the message that brings the history. */
    from: name.optional(),
  });
  return z.array(earlier).max(LIMITS.seededMessages);
}

type History = z.output<ReturnType<typeof historySchema>>;

/** None of it is answered, sent anywhere or run as a command. */
export function seed(
  tx: AgentTransaction,
  conversation: string,
  sender: string,
  history: History,
): void {
  const thread = { thread: threadOf({ id: conversation, resets: 0 }), origin: conversation };
  // Some providers refuse a history in which the model speaks first.
  if (history[0] && history[0].role !== 'user')
    append(tx, thread, { role: 'user', text: '<host>You opened this conversation.</host>' });

  for (const [index, { role, text, from = sender }] of history.entries()) {
    const said = { conversation, id: `${conversation}:earlier:${index + 1}`, text };
    if (role === 'user') {
      const { ordinal } = postEarlier(tx, { ...said, role, sender: from });
      const item = { agent: tx.agent, conversation, ordinal, body: said.id, sender: from };
      const entry = asEntry(tx, { ...item, kind: 'message', ownTurn: false, answers: null });
      // The host does not know when it was sent.
      append(tx, thread, { role, text: entry.text });
    } else {
      postEarlier(tx, { ...said, role: 'agent' });
      append(tx, thread, { role: 'assistant', text, toolCalls: [] });
    }
  }
}
