/** A turn's request on its way to a model, and what must come back with the outcome. */

import { createHash, type Hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { asSeenBy } from '../../../actors/core/prompts/attachments.ts';
import type { ModelMessage, ModelRequest, ToolSpec } from '../../../actors/core/protocols/model.ts';
import { type Note, stretchSchema } from '../../../actors/core/protocols/rows.ts';
import type { TurnContext, TurnEvent } from '../../../actors/core/protocols/turn.ts';
import { dataOf } from '../../../actors/core/tables/attachments.ts';
import { buildRequest } from '../../../actors/core/turn/request.ts';
import { jsonIn } from '../../../actors/kernel/json.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { attachmentsIn, hashesOf } from '../../adapters/models/attachments.ts';
import type { ModelOutcome } from '../../adapters/models/port.ts';

/** For a job, this travels to the worker and back, so that a result can outlast the host. */
const memoSchema = z.object({
  read: z.array(z.int()),

  stretch: stretchSchema.optional(),
  digest: z.string().optional(),
  attachments: z.array(z.string()).optional(),
  canShorten: z.boolean().optional(),
});

/** The note can be large, so a job's is kept in its outbox row instead. */
export type Memo = z.output<typeof memoSchema> & { note?: Note };

const toolDigests = new WeakMap<ToolSpec, string>();
/** By role, the hash of the last request's system prompt and tools, which the next is likely to share. */
const openings = new Map<string, { system: string; tools: string[]; hash: Hash }>();

/** Tools are most of a short request, and the same from call to call. */
function digestOf(tool: ToolSpec): string {
  const digest =
    toolDigests.get(tool) ?? createHash('sha256').update(JSON.stringify(tool)).digest('base64');
  toolDigests.set(tool, digest);
  return digest;
}

const shortDigest = (hash: Hash): string => hash.digest('base64url').slice(0, 22);

function hashOfOpening({ role, system, tools: specs }: Omit<ModelRequest, 'messages'>): Hash {
  const tools = specs.map(digestOf);
  let opening = openings.get(role);
  if (opening?.system !== system || !isDeepStrictEqual(opening.tools, tools)) {
    opening = { system, tools, hash: createHash('sha256').update(JSON.stringify([system, tools])) };
    openings.set(role, opening);
  }
  return opening.hash.copy();
}

/**
 * Reasoning goes back only behind the very prompt that it came from. That one rule covers a change
 * of settings or tools, an erasure and an upgrade, none of which has to say that it happened.
 */
export function promptFor(
  reader: AgentReader,
  turn: TurnContext,
  mediaTypes: readonly string[] = [],
): { request: ModelRequest; memo: Memo; hasAttachments: boolean } {
  const { request, shown, canShorten } = buildRequest(reader, turn);
  const hash = hashOfOpening(request);

  const messages = asSeenBy(request.messages, mediaTypes).map((entry): ModelMessage => {
    const { boundTo, attached, ...message } = entry;
    if ('providerData' in message && boundTo !== shortDigest(hash.copy()))
      delete message.providerData;
    hash.update(JSON.stringify(message));
    if (!attached || message.role === 'assistant') return message;

    hash.update(JSON.stringify(attached));
    const attachments = attached.flatMap(({ name, mediaType, hash }) => {
      // Retention may have removed a file that the history still names.
      const data = dataOf(reader, reader.agent, hash);
      return data === undefined ? [] : { name, mediaType, hash, data };
    });
    return { ...message, attachments };
  });
  const sent = hashesOf(attachmentsIn(messages));
  return {
    request: { ...request, messages },
    hasAttachments: request.messages.some((message) => 'attached' in message),
    memo: {
      digest: shortDigest(hash),
      canShorten,
      ...shown,
      ...(sent.length > 0 && { attachments: sent }),
    },
  };
}

/** A host of data format 1 listed only the ordinals that a call had read. */
export function readMemo(text: string): Memo {
  const ordinals = text.split(',').filter((part) => /^\d+$/.test(part));
  return memoSchema.safeParse(jsonIn(text)).data ?? { read: ordinals.map(Number) };
}

export function asTurnEvent(outcome: ModelOutcome, { canShorten, ...shown }: Memo): TurnEvent {
  return 'reply' in outcome
    ? { type: 'model.replied', ...outcome, ...shown }
    : { type: 'model.failed', ...outcome, canShorten };
}
