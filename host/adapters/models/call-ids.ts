/** Some servers give every call the same id, and a history may come from another provider's model. */

import { createHash } from 'node:crypto';
import { familyOf } from './dialects.ts';
import type { PromptMessage, SdkModel } from './sdk-types.ts';

/** What Anthropic and OpenAI both take. Other servers may read meaning into their own ids. */
const PLAIN_ID = /^[\w-]{1,40}$/;

/** Nine letters or digits is the one form of id that every server takes. */
export function shortId(seed: string): string {
  return createHash('sha256').update(seed).digest('hex').slice(0, 9);
}

/** An id depends only on what comes before it, so a prompt that only grows keeps its ids. */
export function withReplayableIds(model: SdkModel, prompt: PromptMessage[]): PromptMessage[] {
  const isStrict = ['anthropic', 'openai'].includes(familyOf(model));
  const used = new Set<string>();
  const unanswered = new Map<string, string[]>();

  for (const { content } of prompt) {
    for (const part of typeof content === 'string' ? [] : content) {
      if (part.type === 'tool-call' && !part.providerExecuted) {
        const given = part.toolCallId;
        const isUsable = !used.has(given) && (!isStrict || PLAIN_ID.test(given));
        part.toolCallId = isUsable ? given : shortId(`${used.size}:${given}`);
        used.add(part.toolCallId);
        unanswered.set(given, [...(unanswered.get(given) ?? []), part.toolCallId]);
      } else if (part.type === 'tool-result') {
        part.toolCallId = unanswered.get(part.toolCallId)?.shift() ?? part.toolCallId;
      }
    }
  }
  return prompt;
}
