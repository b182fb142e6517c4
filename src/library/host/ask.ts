/** Sends a message and follows what comes of it. */

import type { z } from 'zod';
import {
  acceptMessage,
  type Message,
  messageSchema,
} from '../../../actors/core/conversation/accept.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import { commitmentIdsOf, turnsFor } from '../../../actors/core/tables/follow-ups.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Core, OutputCheck } from '../../../host/engine/core.ts';
import { checkOutput, outputKey } from '../../../host/engine/effects/output.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { checkInput, invalidInput } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { type Cancel, deferred } from '../../../host/kernel/ports.ts';
import { withUploads } from '../../../host/kernel/uploads.ts';
import { messageChange } from '../../../host/operations/define/change.ts';
import { type Outcome, outcomeOf, replyTo } from '../../../host/operations/outcome.ts';
import { type OutputSchema, outputFrom } from './output.ts';

/** Events kept for a stream that nobody is reading. Past this the oldest are dropped. */
const BUFFERED_EVENTS = 10_000;

export type Question = Omit<z.input<typeof messageSchema>, 'output'>;

export interface AskOptions<Schema extends OutputSchema | undefined = undefined> {
  /** The shape of the value that the outcome is to have as its `output`. */
  output?: Schema;
  /** Ends the waiting. The work goes on, and the same `id` finds it again. */
  signal?: AbortSignal;
}

export interface AskHandle<Output = unknown> {
  id: string;
  /** Whether the message was already there, as after a restart. */
  duplicate: boolean;
  /** Provisional text, tool calls, cards, verdicts and spend, from now until the outcome. Read it once. */
  stream: AsyncIterable<LiveEvent>;
  /** The agent's first answer, with the host's status line. It is no proof: see `outcome`. */
  reply: Promise<string>;
  outcome: Promise<Outcome<Output>>;
}

/** A message's events, kept for an asker who may read them late or never. */
export class Backlog {
  #events: LiveEvent[] = [];
  #wake = deferred<void>();
  #isOver: boolean = false;

  add(events: readonly LiveEvent[]): void {
    this.#events.push(...events);
    if (this.#events.length > 2 * BUFFERED_EVENTS)
      this.#events = this.#events.slice(-BUFFERED_EVENTS);
    this.#wake.resolve();
  }

  /** Ends the stream, once the rest of it has been read. */
  end(): void {
    this.#isOver = true;
    this.#wake.resolve();
  }

  /** `pick` chooses among the events that have come since the stream was last read. */
  async *stream(pick = (events: LiveEvent[]) => events): AsyncGenerator<LiveEvent> {
    while (!this.#isOver || this.#events.length > 0) {
      this.#wake = deferred();
      if (this.#events.length > 0) yield* pick(this.#events.splice(0));
      else await this.#wake.promise;
    }
  }
}

/** Picks, from the events of the message's conversation, those that are about this message. */
function eventFilterFor(core: Core, message: MessageRow): (event: LiveEvent) => boolean {
  const view = core.loop.view(message.agent);
  const commitments = commitmentIdsOf(view, message);
  const parts = commitments.flatMap((commitment) =>
    core.store.find('commitment_turns', { commitment }),
  );
  const turns = new Set([
    ...turnsFor(view, message, commitments),
    ...parts.map(({ turn }) => turn),
  ]);

  return (event) => {
    if ('commitment' in event && event.commitment) return commitments.includes(event.commitment);
    if (event.type === 'message')
      return event.role === 'notice' || (event.role === 'agent' && turns.has(event.id));
    return 'turn' in event && turns.has(event.turn);
  };
}

/** The value as the asker's schema reads it. That may be stricter than the one which the host stored. */
export async function withOutput(
  outcome: Outcome<Json | undefined>,
  check: OutputCheck,
): Promise<Outcome> {
  const { output, commitments, answer } = outcome;
  if (output === undefined) return outcome;
  const checked = await check(output);
  if ('value' in checked) return { ...outcome, output: checked.value } as Outcome;

  const reason = `The agent's value does not fit output: ${checked.problem}`;
  return { status: 'not_verified', reason, commitments, answer };
}

export interface Asked {
  message: Message;
  check: OutputCheck | undefined;
  signal: AbortSignal | undefined;
}

export async function checkQuestion(
  question: Question & AskOptions<OutputSchema | undefined>,
): Promise<Asked> {
  const { output: shape, signal, ...fields } = question ?? {};
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw invalidInput('signal: must be an AbortSignal.');
  const checked = checkInput(messageSchema, fields);
  const output = shape === undefined ? undefined : await outputFrom(shape);
  signal?.throwIfAborted();
  const message = { ...withUploads(checked), output: output?.schema };
  return { message, check: output?.check, signal };
}

export function closedFirst(): PinholdError {
  return new PinholdError(
    'host_closed',
    'The host closed first. Ask again with the same id after it restarts.',
  );
}

/** Stores the message. `onClose` registers what to do if the host closes first. */
export async function follow(
  core: Core,
  agent: string,
  { message, check, signal }: Asked,
  onClose: (run: () => void) => Cancel,
): Promise<AskHandle> {
  const { id } = message;
  const [reply, outcome] = [deferred<string>(), deferred<Outcome>()];

  // It listens from inside the step, so that the events of that very commit are not missed.
  const backlog = new Backlog();
  let onEvents = (): void => {};
  let stopListening: Cancel | undefined;

  const accepting = messageChange(core, agent, message, function* (step) {
    const accepted = yield* acceptMessage(step, message);
    stopListening?.();
    if ('conversation' in accepted) {
      const { conversation } = accepted;
      if (check) core.outputChecks.set(outputKey({ conversation, id }), check);
      stopListening = core.observers.listen(accepted.conversation, (batch) => {
        backlog.add(batch);
        if (batch[0]?.type !== 'text') onEvents();
      });
    }
    return accepted;
  });
  accepting.catch(() => stopListening?.());
  const { conversation, duplicate } = await accepting;

  const stored = (): MessageRow =>
    must(core.store.get('messages', { conversation, role: 'user', id }), 'The message');
  /** Set at the end, so that the rest of the stream can be read after the host has closed. */
  let finalFilter: ReturnType<typeof eventFilterFor> | undefined;
  let hasReply = false;

  const end = (row: MessageRow): void => {
    finalFilter = eventFilterFor(core, row);
    stopListening?.();
    forgetClose();
    signal?.removeEventListener('abort', onAbort);
    backlog.end();
  };
  const giveUp = (reason: unknown): void => {
    reply.reject(reason);
    outcome.reject(reason);
    end(stored());
  };
  const onAbort = (): void => giveUp(signal?.reason);
  const forgetClose = onClose(() => giveUp(closedFirst()));

  onEvents = (): void => {
    const [view, row] = [core.loop.view(agent), stored()];
    const text = hasReply ? undefined : replyTo(view, row);
    if (text !== undefined) reply.resolve(text);
    hasReply ||= text !== undefined;

    const result = outcomeOf(view, row);
    if (!result) return;
    outcome.resolve(withOutput(result, (value) => checkOutput(row, value, check)));
    if (result.status !== 'needs_person') core.outputChecks.delete(outputKey(row));
    end(row);
  };
  signal?.addEventListener('abort', onAbort);
  if (signal?.aborted) onAbort();
  else onEvents();

  const stream = backlog.stream((batch) =>
    batch.filter(finalFilter ?? eventFilterFor(core, stored())),
  );
  return { id, duplicate, stream, reply: reply.promise, outcome: outcome.promise };
}
