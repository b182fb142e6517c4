/** The AI SDK's UI message stream: after each commit, whatever the store has that the client lacks. */

import type { UIMessageChunk } from 'ai';
import { isHeard } from '../../../actors/core/protocols/turn-progress.ts';
import { mayRead } from '../../../actors/core/tables/audience.ts';
import { turnsFor } from '../../../actors/core/tables/follow-ups.ts';
import { isCommandOrAnswer } from '../../../actors/core/tables/messages.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Core } from '../../../host/engine/core.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import type { Cancel } from '../../../host/kernel/ports.ts';
import { isUnderway, outcomeOf } from '../../../host/operations/outcome.ts';
import {
  type Held,
  identify,
  isBusyWithAny,
  type Part,
  replyIdOf,
  replyParts,
} from './chat-parts.ts';

/** Well within the minute after which proxies commonly drop a silent connection. */
const KEEP_ALIVE_MS = 15 * SECOND_MS;

const HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-store',
  'X-Accel-Buffering': 'no',
  'X-Vercel-AI-UI-Message-Stream': 'v1',
};

export const BROKEN_OFF = 'The response was broken off. The work goes on: resume to follow it.';

/** How far a response has come. */
export interface Place {
  conversation: string;
  /** The id of the person's message that it answers. */
  message: string;
  from: string;
  held: Held;
  /** All that comes after this ordinal is shown, even if somebody has written since the message. */
  since: number;
  /** Whether it also waits for the work of other messages. */
  followsAll?: boolean;
  hasStarted?: boolean;
}

/** As the reason of a signal, it has a response leave off and note its place, for another host to take up. */
export class Handover {
  place: Place | undefined;
}

/** The frames that end a stream with an error. */
export function brokenOff(errorText: string): Uint8Array {
  return Buffer.from(`data: ${JSON.stringify({ type: 'error', errorText })}\n\ndata: [DONE]\n\n`);
}

function chunksOf(part: Part, key: string, isNew: boolean): UIMessageChunk[] {
  if (part.type === 'text') {
    const { text: delta, providerMetadata } = part;
    return [
      { type: 'text-start', id: key, providerMetadata },
      { type: 'text-delta', id: key, delta },
      { type: 'text-end', id: key },
    ];
  }
  if (!('toolCallId' in part)) return [part as UIMessageChunk];

  const { toolCallId, input } = part;
  const call = { toolCallId, providerExecuted: true };
  const toolName = part.type.slice('tool-'.length);
  const start = { type: 'tool-input-available', ...call, toolName, input } as const;
  const opening = isNew ? [start] : [];
  switch (part.state) {
    case 'approval-requested': {
      const { id: approvalId, descriptor: approvalDescriptor } = part.approval;
      return [
        ...opening,
        { type: 'tool-approval-request', toolCallId, approvalId, approvalDescriptor },
      ];
    }
    case 'output-available':
      return [...opening, { type: 'tool-output-available', ...call, output: part.output }];
    case 'output-error':
      return [...opening, { type: 'tool-output-error', ...call, errorText: part.errorText }];
    case 'output-denied':
      return [...opening, { type: 'tool-output-denied', toolCallId }];
    default:
      return [start];
  }
}

export class ChatStream {
  readonly #response: Response;
  readonly #core: Core;
  readonly #agent: string;
  readonly #place: Place;
  readonly #signal: AbortSignal | undefined;
  readonly #onEnd: (wasFinished: boolean) => void;
  readonly #stopListening: Cancel;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #cancelKeepAlive: Cancel | undefined;
  /** The turn whose next words are the start of a model call's, and are for people to read. */
  #speaker: string | undefined;
  /** Provisional text of the model call in progress. */
  #live: { id: string; turn: string; text: string } | undefined;
  #texts: number = 0;

  /** It listens from now on, so one that is made inside a step misses nothing of that commit. */
  constructor(
    core: Core,
    agent: string,
    place: Place,
    signal: AbortSignal | undefined,
    onEnd: (wasFinished: boolean) => void,
  ) {
    this.#core = core;
    this.#agent = agent;
    this.#place = place;
    this.#signal = signal;
    this.#onEnd = onEnd;
    signal?.addEventListener('abort', this.#onAbort);
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => this.#release(false),
    });
    this.#response = new Response(body, { headers: HEADERS });
    this.#stopListening = core.observers.listen(place.conversation, (events) => {
      try {
        this.#update(events);
      } catch (error) {
        this.breakOff('The host could not go on with this response. See its log.');
        throw error;
      }
    });
  }

  #write(frame: string): void {
    this.#controller?.enqueue(Buffer.from(`${frame}\n\n`));
  }

  #send(...chunks: UIMessageChunk[]): void {
    for (const chunk of chunks) this.#write(`data: ${JSON.stringify(chunk)}`);
  }

  #keepAlive(): void {
    this.#cancelKeepAlive = this.#core.clock.after(KEEP_ALIVE_MS, () => {
      this.#write(': keep-alive');
      this.#keepAlive();
    });
  }

  #release(wasFinished: boolean): void {
    if (!this.#controller) return;
    this.#controller = undefined;
    this.#stopListening();
    this.#cancelKeepAlive?.();
    this.#signal?.removeEventListener('abort', this.#onAbort);
    this.#onEnd(wasFinished);
  }

  #end(last: UIMessageChunk): void {
    if (this.#live) this.#send({ type: 'text-end', id: this.#live.id });
    this.#send(last);
    this.#write('data: [DONE]');
    this.#controller?.close();
    this.#release(last.type === 'finish');
  }

  /** The work goes on, and the client can resume. */
  breakOff(errorText: string = BROKEN_OFF): void {
    this.#end({ type: 'error', errorText });
  }

  /** On a handover it ends with no last word, for another stream to go on. */
  readonly #onAbort = (): void => {
    if (!(this.#signal?.reason instanceof Handover)) return void this.breakOff();
    if (this.#live) this.#send({ type: 'text-end', id: this.#live.id });
    this.#controller?.close();
    this.#release(false);
    this.#signal.reason.place = this.#place;
  };

  respond(): Response {
    if (this.#signal?.aborted) this.#onAbort();
    else this.#update();
    return this.#response;
  }

  #say(turn: string, delta: string): void {
    if (turn !== this.#speaker) return;
    if (!this.#live) {
      this.#live = { id: `live ${++this.#texts}`, turn, text: '' };
      this.#send({ type: 'text-start', id: this.#live.id });
    }
    this.#live.text += delta;
    this.#send({ type: 'text-delta', id: this.#live.id, delta });
  }

  /** If what was streamed has become the reply, the client has that part already. */
  #closeLive(parts: readonly Part[]): void {
    if (!this.#live) return;
    const { id, turn, text } = this.#live;
    this.#live = undefined;

    const reply = parts.find((part) => identify(part)[0] === `text ${turn}`);
    const isBegun = reply?.type === 'text' && reply.text.startsWith(text);
    if (reply?.type !== 'text' || !(isBegun || text.trim().endsWith(reply.text.trim()))) {
      this.#send({ type: 'text-end', id });
      return;
    }
    if (isBegun && reply.text !== text)
      this.#send({ type: 'text-delta', id, delta: reply.text.slice(text.length) });
    this.#send({ type: 'text-end', id, providerMetadata: reply.providerMetadata });
    this.#place.held.set(...identify(reply));
  }

  #update(events: readonly LiveEvent[] = []): void {
    const [first] = events;
    if (first?.type === 'text') {
      this.#say(first.turn, first.text);
      return;
    }
    const { conversation, message: id, from, held, since, followsAll } = this.#place;
    const view = this.#core.loop.view(this.#agent);
    const message = view.get('messages', { conversation, role: 'user', id });
    if (!message || !this.#controller) return;
    // A platform's people can leave a conversation while they read it.
    if (!mayRead(view, conversation, from)) {
      this.breakOff("You are no longer in this conversation's audience.");
      return;
    }

    if (!this.#place.hasStarted) this.#send({ type: 'start', messageId: replyIdOf(message) });
    this.#place.hasStarted = true;
    if (!this.#cancelKeepAlive) this.#keepAlive();

    const reply =
      message.reply === null ? [] : [{ after: message.reply - 1, before: message.reply + 1 }];
    const parts = replyParts(view, message, from, [{ after: since }, ...reply]);
    for (const event of events) {
      const isBetweenCalls = ['turn.started', 'spend', 'turn.ended'].includes(event.type);
      if (!isBetweenCalls || !('turn' in event && 'role' in event) || event.role !== 'agent')
        continue;
      this.#closeLive(parts);
      // A typed answer is heard only once its value has been taken out.
      const turn = view.peek('turn', event.turn);
      const isLive = !message.extra?.output && turn?.matches('running') && isHeard(turn.context);
      this.#speaker =
        isLive && turnsFor(view, message).includes(event.turn) ? event.turn : undefined;
    }

    for (const part of parts) {
      const [key, version] = identify(part);
      if (held.get(key) !== version) this.#send(...chunksOf(part, key, !held.has(key)));
      held.set(key, version);
    }
    // A command, such as "approve", has no work of its own but may set other work going.
    const isForAll = followsAll || isCommandOrAnswer(message);
    if (isForAll ? isBusyWithAny(view, conversation) : isUnderway(view, message)) return;

    const messageMetadata = { outcome: outcomeOf(view, message)?.status };
    this.#end({ type: 'finish', finishReason: 'stop', messageMetadata });
  }
}
