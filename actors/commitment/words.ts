/** What was really asked, taken from the record so that the agent cannot soften it. */

import { takenBy } from '../messages.ts';
import { type MessageRow, type Request, readDocument } from '../records.ts';
import { isQuestion } from '../text.ts';
import type { TurnContext } from '../turn/protocol.ts';
import type { View } from '../world.ts';

const QUESTIONS_BACK = 3;

/** The sender's message before this one, if the agent answered it with a question and took on nothing. */
function askedBefore(
  view: View,
  { thread }: TurnContext,
  later: MessageRow,
): MessageRow | undefined {
  const { conversation, ordinal: before, sender } = later;
  const [message] = view.find(
    'messages',
    { conversation, role: 'user', sender },
    { before, newestFirst: true, limit: 1 },
  );
  if (message?.state !== 'answered' || !message.turn || message.reply === null) return undefined;
  if (view.get('parts', { turn: message.turn })) return undefined;

  const wasQuestion = isQuestion(
    view.get('messages', { conversation, ordinal: message.reply })?.text ?? '',
  );
  const isSameThread = view.peek('turn', message.turn)?.context.thread === thread;
  return wasQuestion && isSameThread ? message : undefined;
}

export function requestersWords(
  view: View,
  turn: TurnContext,
): Pick<Request, 'words' | 'heard'> & { isAwaited: boolean } {
  const taken = takenBy(view, turn.id);
  const isAwaited = taken.length > 0;
  const messages = isAwaited
    ? taken
    : view.find('messages', { conversation: turn.origin, role: 'user', id: turn.message });
  const heard = messages.at(-1)?.ordinal ?? 0;

  // The commitment that a helper serves already answers for the person's words.
  const task = turn.serves.length > 0 ? readDocument(view, turn.conversation, 'task') : undefined;
  if (task !== undefined) return { words: [task], heard, isAwaited };

  // "Yes" is no request without what it answers.
  for (let back = 0; back < QUESTIONS_BACK && messages[0]; back++) {
    const earlier = askedBefore(view, turn, messages[0]);
    if (!earlier) break;
    messages.unshift(earlier);
  }
  return { words: messages.map(({ text }) => text), heard, isAwaited };
}
