/**
 * Puts messages in the order that the strictest providers ask for: people and the model take turns,
 * and only the model follows a tool result. Each step looks no further than the model's next reply,
 * so a history that only grows still only grows.
 */

import type { ModelMessage } from '../../../actors/core/protocols/model.ts';
import { withoutHostTags } from '../../../actors/kernel/fence.ts';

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

export function inTurnOrder(messages: readonly ModelMessage[]): ModelMessage[] {
  const ordered: ModelMessage[] = [];
  for (const message of messages) {
    const last = ordered.at(-1);
    if (message.role !== 'user') {
      ordered.push(unmistakable(message));
    } else if (last?.role === 'user') {
      ordered.splice(-1, 1, { role: 'user', text: `${last.text}\n\n${message.text}` });
    } else if (last?.role === 'tool' && message.text.startsWith('<host>')) {
      const result = typeof last.result === 'string' ? last.result : JSON.stringify(last.result);
      ordered.splice(-1, 1, { ...last, result: `${result}\n\n${message.text}` });
    } else {
      ordered.push(...(last?.role === 'tool' ? [BRIDGE] : []), {
        role: 'user',
        text: message.text,
      });
    }
  }
  return ordered;
}
