/**
 * Puts messages in the order that the strictest providers ask for: people and the model take turns,
 * and only the model follows a tool result. Each step looks no further than the model's next reply,
 * so a history that only grows still only grows.
 */

import type { ModelMessage } from '../../../actors/core/protocols/model.ts';
import { withoutHostTags } from '../../../actors/kernel/fence.ts';
import type { Json } from '../../../actors/kernel/json.ts';

/** Stands between a tool result and a person who spoke before the model could go on. */
const BRIDGE: ModelMessage = {
  role: 'assistant',
  text: '(Reading the next message.)',
  toolCalls: [],
};

/** Text that could pass for the host's own goes as JSON, where it can be seen to be inside the result. */
function isPlainText(result: Json): result is string {
  return typeof result === 'string' && withoutHostTags(result) === result;
}

function textOf(result: Json): string {
  return isPlainText(result) ? result : JSON.stringify(result);
}

function unmistakable(message: ModelMessage): ModelMessage {
  if (message.role === 'tool' && typeof message.result === 'string')
    return { ...message, result: textOf(message.result) };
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
