/** A new conversation may begin with what was said before the host had it. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';
import { textSchema, wellFormed } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { threadOf } from '../protocols/conversation.ts';
import type { Entry } from '../protocols/rows.ts';
import { isGroup } from '../tables/audience.ts';
import { spoken } from '../tables/inbox.ts';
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

  const isInGroup = isGroup(tx, conversation);
  const entries = history.map(({ role, text, from = sender }, index): Entry => {
    const said = { conversation, id: `${conversation}:earlier:${index + 1}`, text };
    postEarlier(tx, role === 'user' ? { ...said, role, sender: from } : { ...said, role: 'agent' });
    // The host does not know when it was sent.
    return role === 'user'
      ? { role, text: spoken(text, from, isInGroup) }
      : { role: 'assistant', text, toolCalls: [] };
  });
  append(tx, thread, ...entries);
}
