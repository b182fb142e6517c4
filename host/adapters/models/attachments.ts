/**
 * A model's name seldom says whether it can see, and a provider may refuse a file for its pixels, its
 * pages or a password. So a request that is refused is sent again with words in place of attachments.
 * The reply says which were left out, and the host leaves them out of that thread from then on.
 */

import { leaveOut } from '../../../actors/core/prompts/attachments.ts';
import { type ModelAttachment, PDF } from '../../../actors/core/protocols/attachments.ts';
import type {
  ModelFailure,
  ModelMessage,
  ModelRequest,
} from '../../../actors/core/protocols/model.ts';

/** llama.cpp and Ollama say that a model cannot see with a 500, as if they were down. */
const ABOUT_ATTACHMENTS = /\b(images?|pdf|mmproj|multimodal|vision)\b/i;

export function attachmentsIn(messages: readonly ModelMessage[]): ModelAttachment[] {
  return messages.flatMap((message) => ('attachments' in message && message.attachments) || []);
}

export function hashesOf(files: readonly ModelAttachment[]): string[] {
  return [...new Set(files.map(({ hash }) => hash))];
}

/** For whatever counts or records a request: base64 is no text. */
export function withoutBytes(messages: readonly ModelMessage[]): object[] {
  return messages.map((message) =>
    'attachments' in message && message.attachments
      ? { ...message, attachments: message.attachments.map(({ data: _, ...file }) => file) }
      : message,
  );
}

export function without(request: ModelRequest, hashes: readonly string[]): ModelRequest {
  if (hashes.length === 0) return request;
  const isLeftOut = ({ hash }: { hash: string }): boolean => hashes.includes(hash);
  return { ...request, messages: request.messages.map((one) => leaveOut(one, isLeftOut)) };
}

/** What to leave out of each further try, the likeliest cause first. */
export function suspects({ messages }: ModelRequest, failure: ModelFailure): string[][] {
  const { kind, message, isFinal } = failure;
  const all = attachmentsIn(messages);
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const fresh = attachmentsIn(messages.slice(lastReply + 1));

  let tries: ModelAttachment[][] = [];
  if (kind === 'context') {
    tries = [all.filter(({ hash }) => !hashesOf(fresh).includes(hash)), all];
  } else if (
    kind === 'rejected' ? !isFinal : kind === 'outage' && ABOUT_ATTACHMENTS.test(message)
  ) {
    tries = [fresh.filter(({ mediaType }) => mediaType === PDF), fresh, all];
  }
  // Each holds the one before it.
  return tries.map(hashesOf).filter((some, at, each) => some.length > (each[at - 1]?.length ?? 0));
}
