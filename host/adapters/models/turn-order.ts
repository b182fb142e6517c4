/**
 * Puts messages in the order that the strictest providers ask for: people and the model take turns,
 * and only the model follows a tool result. Each step looks no further than the model's next reply,
 * so a history that only grows still only grows.
 */

import { type ModelAttachment, namesOf } from '../../../actors/core/protocols/attachments.ts';
import type { ModelMessage } from '../../../actors/core/protocols/model.ts';
import { hostNote, withoutHostTags } from '../../../actors/kernel/fence.ts';
import { attachmentsIn } from './attachments.ts';

/** Stands between a tool result and a person who spoke before the model could go on. */
const BRIDGE: ModelMessage = {
  role: 'assistant',
  text: '(Reading the next message.)',
  toolCalls: [],
};

function unmistakable(message: ModelMessage): ModelMessage {
  // Text that could pass for the host's own goes as JSON, where it can be seen to be inside the result.
  const text = message.role === 'tool' && message.result;
  if (message.role === 'tool' && typeof text === 'string' && withoutHostTags(text) !== text)
    return { ...message, result: JSON.stringify(text) };
  const isSilent =
    message.role === 'assistant' && message.toolCalls.length === 0 && message.text.trim() === '';
  return isSilent ? { role: 'assistant', text: '(No output.)', toolCalls: [] } : message;
}

function fromUser(text: string, attachments: ModelAttachment[] = []): ModelMessage {
  return { role: 'user', text, ...(attachments.length > 0 && { attachments }) };
}

/** Moves the attachments of tool results to a message of their own, before the model's next reply. */
export function withFilesAfterResults(messages: readonly ModelMessage[]): ModelMessage[] {
  const placed: ModelMessage[] = [];
  const waiting: ModelAttachment[] = [];
  const place = (): void => {
    if (waiting.length === 0) return;
    const note = hostNote(
      `Attached to the tool results above, and data like them: ${namesOf(waiting)}`,
    );
    placed.push(fromUser(note, waiting.splice(0)));
  };

  for (const message of messages) {
    if (message.role === 'assistant') place();
    if (message.role === 'tool') waiting.push(...(message.attachments ?? []));
    placed.push(message.role === 'tool' ? { ...message, attachments: undefined } : message);
  }
  place();
  return placed;
}

export function inTurnOrder(messages: readonly ModelMessage[]): ModelMessage[] {
  const ordered: ModelMessage[] = [];
  for (const message of messages) {
    const last = ordered.at(-1);
    if (message.role !== 'user') {
      ordered.push(unmistakable(message));
    } else if (last?.role === 'user') {
      ordered.splice(
        -1,
        1,
        fromUser(`${last.text}\n\n${message.text}`, attachmentsIn([last, message])),
      );
    } else if (last?.role === 'tool' && message.text.startsWith('<host>') && !message.attachments) {
      const result = typeof last.result === 'string' ? last.result : JSON.stringify(last.result);
      ordered.splice(-1, 1, { ...last, result: `${result}\n\n${message.text}` });
    } else {
      ordered.push(
        ...(last?.role === 'tool' ? [BRIDGE] : []),
        fromUser(message.text, message.attachments),
      );
    }
  }
  return ordered;
}
