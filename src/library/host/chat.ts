/** An agent behind the AI SDK's `useChat`: sending, deciding on a call, resuming, and the history. */

import { z } from 'zod';
import { decideCall } from '../../../actors/core/commitment/decisions.ts';
import {
  acceptMessage,
  messageSchema,
  nameSchema,
} from '../../../actors/core/conversation/accept.ts';
import { mayNotDecide } from '../../../actors/core/conversation/commands.ts';
import { firstThatFit } from '../../../actors/core/protocols/attachments.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import { attachmentsAt, dataOf } from '../../../actors/core/tables/attachments.ts';
import { isIn } from '../../../actors/core/tables/audience.ts';
import { aboutCall, audit } from '../../../actors/core/tables/audit.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { isRefusal, refuse } from '../../../actors/kernel/refusal.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import type { Core } from '../../../host/engine/core.ts';
import { assertUsableOutput } from '../../../host/engine/effects/output.ts';
import { checkInput } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { Cancel } from '../../../host/kernel/ports.ts';
import { Recent } from '../../../host/kernel/recent.ts';
import { withUploads } from '../../../host/kernel/uploads.ts';
import { change, messageChange } from '../../../host/operations/define/change.ts';
import { outcomeOf } from '../../../host/operations/outcome.ts';
import {
  type ChatMessage,
  clearedAt,
  type Held,
  inOrder,
  isBusyWithAny,
  latestSaid,
  messageRepliedToBy,
  type Part,
  partsWithin,
  personsMessage,
  replyIdOf,
  replyParts,
} from './chat-parts.ts';
import { type ChatRequest, readChatRequest } from './chat-request.ts';
import { ChatStream, type Place } from './chat-stream.ts';
import { errorResponse } from './error-response.ts';

export interface ChatOptions
  extends Pick<
    z.input<typeof messageSchema>,
    'from' | 'context' | 'audience' | 'history' | 'output' | 'mayDecide'
  > {
  /** Ends the stream. The work goes on. */
  signal?: AbortSignal;
}

export interface Chat {
  /** Answers the body that `useChat` posts. A refusal is a response too, as the HTTP API gives it. */
  chat(body: unknown, options: ChatOptions): Promise<Response>;
  /** Answers `useChat`'s request to resume: the latest response from its start, or 204. */
  resumeChat(id: string, options: Pick<ChatOptions, 'from' | 'signal'>): Promise<Response>;
  /** The conversation so far, for `useChat` to start from. */
  chatMessages(id: string, options: Pick<ChatOptions, 'from'>): Promise<ChatMessage[]>;
}

export interface Lifetime {
  assertOpen(): void;
  onClose(run: () => void): Cancel;
}

export const TAKE_UP = Symbol();

export interface TakingUp {
  [TAKE_UP](place: Place, signal: AbortSignal): Response;
}

const signalSchema = z.instanceof(AbortSignal).optional();
const optionsSchema = messageSchema
  .pick({ from: true, context: true, audience: true, history: true, output: true, mayDecide: true })
  .extend({ signal: signalSchema });
const readerSchema = z.strictObject({ id: nameSchema, from: nameSchema, signal: signalSchema });

/** People who are forgotten here get 204 on resuming, and find the rest in the history. */
const UNFINISHED_READS = 10_000;

function latestOrdinal(view: AgentReader, origin: string): number {
  const range = { newestFirst: true, limit: 1 };
  const [message] = view.find('messages', { conversation: origin }, range);
  const [receipt] = view.find('receipts', { origin }, range);
  return Math.max(message?.ordinal ?? 0, receipt?.ordinal ?? 0);
}

function historyOf(view: AgentReader, conversation: string, reader: string): ChatMessage[] {
  const newest = latestSaid(view, conversation, LIMITS.pageItems);
  const files = firstThatFit(
    newest
      .filter(({ state }) => state !== 'withheld')
      .flatMap(({ ordinal }) =>
        attachmentsAt(view, conversation, ordinal).map((file) => ({ ...file, ordinal })),
      ),
  );
  const filesOf = (message: MessageRow): Part[] =>
    files
      .filter(({ ordinal }) => ordinal === message.ordinal)
      .map(({ name: filename, mediaType, hash }) => {
        const url = `data:${mediaType};base64,${dataOf(view, view.agent, hash)}`;
        return { type: 'file', filename, mediaType, url };
      });

  // A seeded conversation may begin with the agent's words.
  const start = { after: clearedAt(view, conversation), before: newest.at(-1)?.ordinal };
  const isWhole = newest.length < LIMITS.pageItems && start.after === 0;
  const opening = isWhole ? inOrder(partsWithin(view, conversation, start, reader)) : [];
  const all = newest.toReversed().flatMap((message): ChatMessage[] => [
    personsMessage(message, filesOf(message)),
    {
      id: replyIdOf(message),
      role: 'assistant',
      metadata: { outcome: outcomeOf(view, message)?.status },
      parts: replyParts(view, message, reader),
    },
  ]);
  return [{ id: 'opening', role: 'assistant', parts: opening } as ChatMessage, ...all].filter(
    ({ parts }) => parts.length > 0,
  );
}

export function chatOf(
  core: Core,
  agent: string,
  { assertOpen, onClose }: Lifetime,
): Chat & TakingUp {
  /** Who was last shown a response that had not ended. It may end before they resume. */
  const unfinished = new Recent<true>(UNFINISHED_READS);
  const view = (): AgentReader => core.loop.view(agent);

  function conversationFor(name: string, from: string): string | undefined {
    const row = view().get('conversations', { agent, name });
    if (!row || isIn(row, from)) return row?.id;
    throw new PinholdError('forbidden', `from: "${from}" is not in this conversation's audience.`);
  }

  function open(
    reading: Pick<Place, 'conversation' | 'message' | 'from'> & Partial<Place>,
    signal: AbortSignal | undefined,
  ): ChatStream {
    const { conversation, from, since = latestOrdinal(view(), conversation) } = reading;
    const place = { held: new Map(), ...reading, since };
    const stream = new ChatStream(core, agent, place, signal, (wasFinished) => {
      forget();
      if (wasFinished) unfinished.delete(`${conversation} ${from}`);
      else unfinished.set(`${conversation} ${from}`, true);
    });
    const forget = onClose(() => stream.breakOff());
    return stream;
  }

  async function send(
    { conversation: name, said }: Extract<ChatRequest, { said: object }>,
    { signal, ...fields }: z.output<typeof optionsSchema>,
  ): Promise<Response> {
    const message = withUploads(
      checkInput(messageSchema, { ...said, ...fields, conversation: name }),
    );
    const { id, from, text, output } = message;
    if (output) await assertUsableOutput(output);

    // A step may be run again, if another in its batch fails.
    let stream: ChatStream | undefined;
    const opened = await messageChange(core, agent, message, function* (step) {
      stream?.breakOff();
      const accepted = yield* acceptMessage(step, message);
      if (isRefusal(accepted)) return accepted;

      const { conversation, duplicate } = accepted;
      const first = duplicate && step.get('messages', { conversation, role: 'user', id });
      if (first && (first.text !== text || first.ordinal < clearedAt(step, conversation)))
        return refuse(
          'not_allowed',
          'messages: what was said cannot be changed. Send a new message.',
        );
      stream = open({ conversation, message: id, from }, signal);
      return stream;
    }).catch((error: unknown) => {
      stream?.breakOff();
      throw error;
    });
    return opened.respond();
  }

  async function carryOn(
    { conversation: name, continues, decisions, held }: Extract<ChatRequest, { held: Held }>,
    { from, signal, mayDecide = true }: z.output<typeof optionsSchema>,
  ): Promise<Response> {
    const conversation = conversationFor(name, from);
    const id = messageRepliedToBy(continues);
    const message = conversation && view().get('messages', { conversation, role: 'user', id });
    if (
      !message ||
      replyIdOf(message) !== continues ||
      message.ordinal < clearedAt(view(), conversation)
    )
      throw new PinholdError('not_found', `messages: the agent has no "${continues}" here.`);

    const since = latestOrdinal(view(), conversation);
    await change(core, agent, 'approval', (step) => {
      if (decisions.length > 0 && !mayDecide) return mayNotDecide(from);
      for (const { receipt, approved, reason } of decisions) {
        // One that was decided elsewhere, or has expired, is shown as it stands.
        if (!step.get('receipts', { id: receipt, origin: conversation, status: 'held' })) continue;
        const decided = decideCall(step, receipt, approved, {
          by: from,
          reason: reason ?? 'no reason given',
        });
        if (isRefusal(decided) && decided.error.code === 'forbidden') return decided;
        if (isRefusal(decided)) continue;
        const action = approved ? 'call.approved' : 'call.denied';
        audit(step, { action, ...aboutCall(step, receipt), by: from, reason });
      }
      return true;
    });
    return open(
      { conversation, message: id, from, held, since, followsAll: true },
      signal,
    ).respond();
  }

  async function answering(work: () => Promise<Response>): Promise<Response> {
    try {
      assertOpen();
      return await work();
    } catch (error) {
      if (error instanceof PinholdError) return errorResponse(error.code, error.message);
      throw error;
    }
  }

  return {
    [TAKE_UP]: (place, signal) => open(place, signal).respond(),

    chat: (body, given) =>
      answering(() => {
        const [request, options] = [readChatRequest(body), checkInput(optionsSchema, given)];
        return 'said' in request ? send(request, options) : carryOn(request, options);
      }),

    resumeChat: (name, given) =>
      answering(async () => {
        const { from, signal } = checkInput(readerSchema, { ...given, id: name });
        const conversation = conversationFor(name, from);
        const [latest] = conversation ? latestSaid(view(), conversation, 1) : [];
        const hasMore =
          latest &&
          (unfinished.get(`${conversation} ${from}`) || isBusyWithAny(view(), latest.conversation));
        if (!hasMore) return new Response(null, { status: 204 });
        const reading = { conversation: latest.conversation, message: latest.id, from };
        return open({ ...reading, followsAll: true }, signal).respond();
      }),

    async chatMessages(name, given) {
      assertOpen();
      const { from } = checkInput(readerSchema, { ...given, id: name });
      const conversation = conversationFor(name, from);
      if (!conversation) return [];
      if (isBusyWithAny(view(), conversation)) unfinished.set(`${conversation} ${from}`, true);
      else unfinished.delete(`${conversation} ${from}`);
      return historyOf(view(), conversation, from);
    },
  };
}
