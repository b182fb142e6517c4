/** A connection that both ends share: requests, pulls, and keeping the streams in being. */

import { type JetStreamClient, type JetStreamManager, jetstreamManager } from '@nats-io/jetstream';
import { createInbox, type Msg, type NatsConnection, nanos } from '@nats-io/transport-node';
import type { Logger } from 'pino';
import { SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { messageOf } from '../../../kernel/errors.ts';
import { atMost, systemClock } from '../../../kernel/ports.ts';
import type { NatsOptions } from '../options.ts';
import { connectTo } from './connect.ts';
import { DEFAULT_PREFIX, ensureLayout, type Layout, layoutOf, type Queue } from './layout.ts';
import { join, type Part, split } from './parts.ts';

const REQUEST_MS = 5 * SECOND_MS;
/** How late the end of a pull may be before its consumer is taken to be gone. */
const PULL_SLACK_MS = 2 * SECOND_MS;
const REPAIR_GAP_MS = SECOND_MS / 2;
const FLUSH_MS = SECOND_MS;
const USUAL_MAX_PAYLOAD = 1_024 * 1_024;

const NO_RESPONDERS = 503;
/** The statuses with which a healthy consumer ends a pull: no messages, and time is up. */
const EMPTY_PULL = [404, 408];

export type Received = Pick<Msg, 'subject' | 'data' | 'headers' | 'reply'>;

/** The server's own messages have a status. Those of a host or a worker have none. */
const statusOf = (message: Msg): number => message.headers?.code ?? 0;

export class NobodyListens extends Error {}

export class Link {
  readonly layout: Layout;
  readonly logger: Logger;
  readonly #connection: NatsConnection;
  readonly #manager: JetStreamManager;
  readonly #client: JetStreamClient;
  readonly #replicas: number | undefined;
  /** Fails each exchange that is waiting for an answer. */
  readonly #waiting: Set<(error: Error) => void> = new Set();
  #isUp = true;
  #repairing: Promise<void> | undefined;
  #repairedAt = Number.NEGATIVE_INFINITY;

  static async open(options: NatsOptions, logger: Logger): Promise<Link> {
    const connection = await connectTo(options);
    const manager = await jetstreamManager(connection, { checkAPI: false, timeout: REQUEST_MS });
    return new Link(connection, manager, options, logger);
  }

  private constructor(
    connection: NatsConnection,
    manager: JetStreamManager,
    { prefix = DEFAULT_PREFIX, replicas }: NatsOptions,
    logger: Logger,
  ) {
    this.layout = layoutOf(prefix);
    this.logger = logger;
    this.#connection = connection;
    this.#manager = manager;
    this.#client = manager.jetstream();
    this.#replicas = replicas;
    this.#watch();
  }

  get isUp(): boolean {
    return this.#isUp && !this.#connection.isClosed();
  }

  async #watch(): Promise<void> {
    for await (const status of this.#connection.status()) {
      if (status.type === 'disconnect') {
        if (this.#isUp) this.logger.warn('lost the connection to NATS; reconnecting');
        this.#goDown();
      } else if (status.type === 'reconnect') {
        this.logger.info('reconnected to NATS');
        this.#isUp = true;
        this.repair();
      } else if (status.type === 'error') {
        this.logger.warn({ problem: messageOf(status.error) }, 'NATS reported an error');
      }
    }
  }

  #goDown(): void {
    this.#isUp = false;
    for (const fail of this.#waiting) fail(new Error('the connection to NATS was lost'));
  }

  #assertUp(): void {
    if (!this.isUp) throw new Error('there is no connection to NATS');
  }

  ensure(): Promise<void> {
    return ensureLayout(this.#manager, this.layout, this.#replicas);
  }

  /** Makes again whatever the server has lost. Call it on any doubt: calls close together are one. */
  repair(): void {
    if (!this.isUp || this.#repairing || performance.now() - this.#repairedAt < REPAIR_GAP_MS)
      return;

    this.#repairing = this.ensure()
      .catch((error) => {
        if (this.isUp)
          this.logger.warn({ problem: messageOf(error) }, 'cannot set up the NATS streams');
      })
      .finally(() => {
        this.#repairing = undefined;
        this.#repairedAt = performance.now();
      });
  }

  split(message: unknown): Part[] {
    return split(message, this.#connection.info?.max_payload ?? USUAL_MAX_PAYLOAD);
  }

  /** `undefined`, which no JSON stands for, if the message is logged and to be dropped. */
  decode(parts: readonly Received[]): unknown {
    try {
      return join(parts);
    } catch (error) {
      this.logDropped(parts[0]?.subject, messageOf(error));
      return undefined;
    }
  }

  logDropped(subject: string | undefined, problem: string): void {
    this.logger.warn({ subject, problem }, 'undecodable message dropped');
  }

  /** Gives the function that stops listening. */
  listen(subject: string, onMessage: (message: Msg) => void): () => void {
    const subscription = this.#connection.subscribe(subject, {
      callback: (error, message) => void (error || onMessage(message)),
    });
    return () => subscription.unsubscribe();
  }

  /** Listens as one of a queue group. Leaving it still hands over what the server had sent. */
  join(subject: string, queue: string, onMessage: (message: Msg) => void): () => Promise<void> {
    const subscription = this.#connection.subscribe(subject, {
      queue,
      callback: (error, message) => void (error || onMessage(message)),
    });
    return async () => {
      if (this.isUp) await atMost(systemClock, FLUSH_MS, subscription.drain());
      subscription.unsubscribe();
    };
  }

  /** Best effort: every reply and acknowledgement is one whose loss the other side survives. */
  respond(
    to: Received,
    { data, headers }: { data: Part['data'] | string; headers?: Part['headers'] },
  ): void {
    if (this.isUp && to.reply) this.#connection.publish(to.reply, data, { headers });
  }

  /** Best effort, and in parts if it is large. */
  publish(subject: string, message: Uint8Array): void {
    for (const { data, headers } of this.isUp ? this.split(message) : [])
      this.#connection.publish(subject, data, { headers });
  }

  /** Resolves once a stream holds it. */
  async store(subject: string, { data, headers }: Part): Promise<void> {
    this.#assertUp();
    await this.#client.publish(subject, data, { headers, timeout: REQUEST_MS });
  }

  /** Sends a request, and gives its replies once `isLast` says that it has had them all. */
  exchange(
    subject: string,
    request: unknown,
    isLast: (reply: Msg, received: number) => boolean = () => true,
    { timeoutMs = REQUEST_MS, signal }: { timeoutMs?: number; signal?: AbortSignal } = {},
  ): Promise<Msg[]> {
    return new Promise((resolve, reject) => {
      this.#assertUp();
      const replies: Msg[] = [];
      const end = (error?: unknown): void => {
        clearTimeout(timer);
        unlisten();
        this.#waiting.delete(end);
        signal?.removeEventListener('abort', abort);
        if (error) reject(error);
        else resolve(replies);
      };
      const abort = (): void => end();

      const inbox = createInbox();
      const unlisten = this.listen(inbox, (reply) => {
        try {
          if (statusOf(reply) === NO_RESPONDERS)
            throw new NobodyListens(`nobody listens on ${subject}`);
          timer.refresh();
          if (isLast(reply, replies.push(reply))) end();
        } catch (error) {
          end(error);
        }
      });
      const timer = setTimeout(() => end(new Error(`no answer on ${subject}`)), timeoutMs);
      this.#waiting.add(end);
      signal?.addEventListener('abort', abort);
      const data = request instanceof Uint8Array ? request : JSON.stringify(request);
      this.#connection.publish(subject, data, { reply: inbox });
    });
  }

  /** The first answer to an empty request, if anybody gives one. */
  async answerOn(subject: string): Promise<Msg | undefined> {
    const limit = { timeoutMs: 2 * SECOND_MS };
    const [answer] = await this.exchange(subject, {}, () => true, limit).catch(() => []);
    return answer;
  }

  /**
   * Takes up to `batch` messages, waiting `waitMs` for them, and says whether the queue is sound.
   * It speaks JetStream's pull API itself, as the client's pulls cannot last less than a second.
   */
  async pull(
    { stream, consumer }: Queue,
    { batch, waitMs, signal }: { batch: number; waitMs: number; signal?: AbortSignal },
    onMessage: (message: Msg) => void,
  ): Promise<boolean> {
    const isLast = (reply: Msg, received: number): boolean => {
      const status = statusOf(reply);
      if (EMPTY_PULL.includes(status)) return true;
      // Only a delivery has somewhere to send its acknowledgement.
      if (!reply.reply) throw new Error(`the pull ended with status ${status}`);
      onMessage(reply);
      return received === batch;
    };

    try {
      await this.exchange(
        `$JS.API.CONSUMER.MSG.NEXT.${stream}.${consumer}`,
        waitMs > 0 ? { batch, expires: nanos(waitMs) } : { batch, no_wait: true },
        isLast,
        { timeoutMs: waitMs + PULL_SLACK_MS, signal },
      );
      return true;
    } catch {
      this.repair();
      return false;
    }
  }

  /** Resolves once the server has read all that was sent, or it is clear that it will not. */
  async flush(): Promise<void> {
    if (this.isUp) await atMost(systemClock, FLUSH_MS, this.#connection.flush());
  }

  async close(): Promise<void> {
    await this.flush();
    this.#goDown();
    await this.#connection.close();
  }
}

export interface Delivery {
  /** The same for each delivery of one stored message. */
  id: string;
  /** Messages that were waiting behind it. */
  behind: number;
}

/** Reads `$JS.ACK.[domain.account.]stream.consumer.tries.sequence.delivery.time.pending`. */
export function deliveryOf({ reply = '' }: Received): Delivery {
  const tokens = reply.split('.');
  const [sequence, , time, pending] = tokens.slice(tokens.length > 9 ? 7 : 5);
  return { id: `${sequence} ${time}`, behind: Number(pending) || 0 };
}
