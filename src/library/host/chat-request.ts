/** What the AI SDK's `useChat` sends. The host has the history, so only one message of it is read. */

import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { checkInput, invalidInput } from '../../../host/kernel/check-input.ts';
import type { Question } from './ask.ts';
import { type Held, heldIn } from './chat-parts.ts';

const partSchema = z.looseObject({
  type: z.string(),
  id: z.string().optional(),
  text: z.string().optional(),
  url: z.string().optional(),
  filename: z.string().optional(),
  mediaType: z.string().optional(),
  toolCallId: z.string().optional(),
  state: z.string().optional(),
  approval: z
    .looseObject({ id: z.string(), approved: z.boolean().optional(), reason: z.string().nullish() })
    .optional(),
});

export type SentPart = z.output<typeof partSchema>;

export const uiMessageSchema = z.looseObject({
  id: z.string().optional(),
  role: z.enum(['system', 'user', 'assistant']),
  parts: z.array(partSchema),
});

export const chatBodySchema = z.looseObject({
  id: nameSchema.describe('The conversation'),
  messages: z.array(uiMessageSchema).min(1),
  messageId: z.string().nullish(),
});

export interface Decision {
  receipt: string;
  approved: boolean;
  reason: string | undefined;
}

export type ChatRequest = { conversation: string } & (
  | { said: Pick<Question, 'id' | 'text' | 'attachments'> }
  /** The client goes on with one of the agent's messages, of which it has the parts in `held`. */
  | { continues: string; decisions: Decision[]; held: Held }
);

/** A file that is only a link is named to the agent. The host fetches nothing. */
function attachmentOf({ url = '', filename: name = 'file', mediaType = '' }: SentPart) {
  return /^data:[^,]*;base64,/i.test(url)
    ? { name, mediaType, data: url }
    : `${name} (${mediaType})`.slice(0, 512);
}

export function readChatRequest(body: unknown): ChatRequest {
  const { id: conversation, messages, messageId } = checkInput(chatBodySchema, body);
  const named = messages.find(({ id, role }) => id === messageId && role === 'assistant');
  const { id, role, parts = [] } = named ?? messages.at(-1) ?? {};
  if (!id) throw invalidInput('messages: the last one needs an id.');
  if (role === 'system')
    throw invalidInput("messages: the last one must be the person's or the agent's.");

  if (role === 'assistant') {
    const decisions = parts.flatMap(({ state, approval }) =>
      state === 'approval-responded' && approval?.approved !== undefined
        ? {
            receipt: approval.id,
            approved: approval.approved,
            reason: approval.reason?.trim().slice(0, 2_000) || undefined,
          }
        : [],
    );
    return { conversation, continues: id, decisions, held: heldIn(parts) };
  }

  const text = parts.flatMap(({ type, text }) => (type === 'text' ? (text ?? []) : [])).join('\n');
  const attachments = parts.filter(({ type }) => type === 'file').map(attachmentOf);
  if (attachments.length === 0) return { conversation, said: { id, text } };
  return { conversation, said: { id, text: text.trim() ? text : '(no text)', attachments } };
}
