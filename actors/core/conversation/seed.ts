/** A new conversation may begin with what was said before the host had it. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';
import { textSchema, wellFormed } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { threadOf } from '../protocols/conversation.ts';
import type { Entry } from '../protocols/rows.ts';
import { isGroup } from '../tables/audience.ts';
import { spoken } from '../tables/inbox.ts';
import { postEarlier } from '../tables/messages.ts';
import { append, type Thread } from '../tables/transcript.ts';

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

/** The thread takes a long history over several steps, and no turn begins meanwhile. */
const MESSAGES_PER_STEP = 100;

function threadIn(conversation: string): Thread {
  return { thread: threadOf({ id: conversation, resets: 0 }), origin: conversation };
}

/** Copies the next earlier messages to the thread. Says whether they were the last. */
function copySome(tx: AgentTransaction, conversation: string, after: number): boolean {
  const earlier = tx
    .find('messages', { conversation }, { after, limit: MESSAGES_PER_STEP })
    .filter(({ extra }) => extra?.isEarlier);
  const isInGroup = isGroup(tx, conversation);
  // The host does not know when they were sent.
  const entries = earlier
    .filter(({ state }) => state !== 'withheld')
    .map(
      ({ role, text, sender }): Entry =>
        role === 'user'
          ? { role, text: spoken(text, sender, isInGroup) }
          : { role: 'assistant', text, toolCalls: [] },
    );
  append(tx, threadIn(conversation), ...entries);

  const last = earlier[MESSAGES_PER_STEP - 1];
  if (last) tx.send('conversation', conversation, { type: 'history.left', after: last.ordinal });
  return last === undefined;
}

export const copyHistory = hostAction<'conversation'>((tx, { context: { id, seeded = 0 } }) => {
  if (copySome(tx, id, seeded)) tx.send('conversation', id, { type: 'history.copied' });
});

/** None of it is answered, sent anywhere or run as a command. */
export function seed(
  tx: AgentTransaction,
  conversation: string,
  sender: string,
  history: History,
): void {
  // Some providers refuse a history in which the model speaks first.
  if (history[0] && history[0].role !== 'user')
    append(tx, threadIn(conversation), {
      role: 'user',
      text: '<host>You opened this conversation.</host>',
    });

  for (const [index, { role, text, from = sender }] of history.entries()) {
    const id = `${conversation}:earlier:${index + 1}`;
    postEarlier(
      tx,
      role === 'user'
        ? { conversation, id, text, role, sender: from }
        : { conversation, id, text, role: 'agent' },
    );
  }
  copySome(tx, conversation, 0);
}
