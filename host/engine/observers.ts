/** Tells subscribers and the log what has been committed. A subscriber that throws harms nothing. */

// Without this, the published type of an event lacks all of the core's.
import '../../actors/core/protocols/announcements.ts';
import type { Logger } from 'pino';
import { HOST } from '../../actors/core/agent/block.ts';
import { extended } from '../../actors/kernel/extended.ts';
import { traceVerdict } from '../adapters/tracing/spans.ts';
import type { Cancel } from '../kernel/ports.ts';
import type { Store } from '../record/port.ts';
import type { HostEvent } from '../record/tables.ts';
import type { StepResult } from './loop/step.ts';

/** Text as a model streams it. Provisional: it is not stored, and the call may yet fail. */
export interface TextEvent {
  type: 'text';
  agent: string;
  conversation: string;
  turn: string;
  text: string;
  /** The characters that came before it in the same model call. At 0, a new text begins. */
  offset: number;
}

export type LiveEvent = HostEvent | TextEvent;

/** Called once per commit with that commit's events, or once per piece of streamed text. */
export type Listener = (events: LiveEvent[]) => void;

/** The whole host, one agent by its id, or one conversation by its own id. */
export const EVERYTHING = '*';

/** What the log may say of an event at `info`: ids and states, never anybody's text. */
function logFields(event: HostEvent): object | undefined {
  const { agent } = event;
  switch (event.type) {
    case 'commitment':
      return { agent, commitment: event.commitment, status: event.status, version: event.version };
    case 'verdict':
      return {
        agent,
        commitment: event.commitment,
        outcome: event.outcome,
        current: event.current,
      };
    case 'turn.ended':
      return { agent, turn: event.turn, role: event.role, ending: event.ending };
    default:
      return undefined;
  }
}

/** Calls a subscriber, if there is one, and only logs what it throws. */
export function callSubscriber<T>(
  logger: Logger,
  subscriber: ((value: T) => void) | undefined,
  value: T,
): void {
  try {
    subscriber?.(value);
  } catch (error) {
    logger.warn({ err: error }, 'a subscriber threw');
  }
}

export class Observers {
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #traceContent: boolean;
  readonly #listeners: Map<string, Set<Listener>> = new Map();

  constructor(store: Store, logger: Logger, traceContent: boolean) {
    this.#store = store;
    this.#logger = logger;
    this.#traceContent = traceContent;
  }

  listen(topic: string, listener: Listener): Cancel {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(topic);
    };
  }

  call<T>(subscriber: (value: T) => void, value: T): void {
    callSubscriber(this.#logger, subscriber, value);
  }

  #tell(topic: string, events: LiveEvent[]): void {
    for (const listener of [...(this.#listeners.get(topic) ?? [])]) this.call(listener, events);
  }

  nameOf(origin: string): string {
    return this.#store.get('conversations', { id: origin })?.name ?? origin;
  }

  stream(origin: string, event: TextEvent): void {
    for (const topic of [origin, EVERYTHING]) this.#tell(topic, [event]);
  }

  committed(batch: readonly StepResult[]): void {
    const byTopic = new Map<string, LiveEvent[]>();
    const names = new Map<string, string>();
    const isLogged = this.#logger.isLevelEnabled('info');
    const under = (topic: string): LiveEvent[] =>
      byTopic.get(topic) ?? (byTopic.set(topic, []).get(topic) as LiveEvent[]);

    for (const { record, at, announcements } of batch) {
      const { agent } = record;
      const ofAgent = under(agent);
      // The stop changes how every agent stands.
      if (agent === HOST) for (const topic of this.#listeners.keys()) under(topic);
      for (const [origin, announcement] of announcements) {
        const conversation = names.get(origin) ?? this.nameOf(origin);
        names.set(origin, conversation);

        const event = extended(announcement, { agent, conversation, at });
        for (const events of [ofAgent, under(origin), under(EVERYTHING)]) events.push(event);
        if (event.type === 'verdict') traceVerdict(event, { content: this.#traceContent });
        const fields = isLogged && logFields(event);
        if (fields) this.#logger.info(fields, event.type);
      }
    }
    for (const [topic, events] of byTopic) this.#tell(topic, events);
  }
}
