/** What was really asked, taken from the record so that the agent cannot soften it. */

import { readDocument } from '../../kernel/documents.ts';
import { isQuestion } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import type { Request } from '../../pins/stored.ts';
import type { MessageRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { takenBy } from '../tables/messages.ts';

const QUESTIONS_BACK = 3;

/** The sender's message before this one, if the agent answered it with a question and took on nothing. */
function askedBefore(
  reader: AgentReader,
  thread: string | undefined,
  later: MessageRow,
): MessageRow | undefined {
  const { conversation, ordinal: before, sender } = later;
  const [message] = reader.find(
    'messages',
    { conversation, role: 'user', sender },
    { before, newestFirst: true, limit: 1 },
  );
  if (message?.state !== 'answered' || !message.turn || message.reply === null) return undefined;
  if (reader.get('commitment_turns', { turn: message.turn })) return undefined;

  const wasQuestion = isQuestion(
    reader.get('messages', { conversation, ordinal: message.reply })?.text ?? '',
  );
  const isSameThread = reader.peek('turn', message.turn)?.context.thread === thread;
  return wasQuestion && isSameThread ? message : undefined;
}

/** "Yes" is no request without what it answers. */
function withQuestions(
  reader: AgentReader,
  thread: string | undefined,
  said: readonly MessageRow[],
): MessageRow[] {
  const messages = [...said];
  for (let back = 0; back < QUESTIONS_BACK && messages[0]; back++) {
    const earlier = askedBefore(reader, thread, messages[0]);
    if (!earlier) break;
    messages.unshift(earlier);
  }
  return messages;
}

/** What an earlier turn was asked, as far as it has not been cleared or withheld since. */
export function askedOf(reader: AgentReader, turn: string): MessageRow[] {
  const thread = reader.peek('turn', turn)?.context.thread;
  return withQuestions(reader, thread, reader.find('messages', { turn, role: 'user' })).filter(
    ({ conversation, ordinal, state }) =>
      state !== 'withheld' && ordinal > (readDocument(reader, conversation, 'clears')?.at(-1) ?? 0),
  );
}

export function requestersWords(
  reader: AgentReader,
  turn: TurnContext,
): Pick<Request, 'words' | 'heard'> & { isAwaited: boolean } {
  const taken = takenBy(reader, turn.id);
  const isAwaited = taken.length > 0;
  const messages = isAwaited
    ? taken
    : reader.find('messages', { conversation: turn.origin, role: 'user', id: turn.message });
  const heard = messages.at(-1)?.ordinal ?? 0;

  // The commitment that a helper serves already answers for the person's words.
  const task = turn.serves.length > 0 ? readDocument(reader, turn.conversation, 'task') : undefined;
  if (task !== undefined) return { words: [task], heard, isAwaited };

  const words = withQuestions(reader, turn.thread, messages).map(({ text }) => text);
  return { words, heard, isAwaited };
}
