/** The port between the host and a place where people talk: messages in, replies and notices out. */

import type { Logger } from 'pino';
import type { z } from 'zod';
import type { messageSchema } from '../../../actors/core/conversation/accept.ts';
import type { AttachedFile } from '../../../actors/core/protocols/attachments.ts';
import type { PinholdError } from '../../kernel/errors.ts';
import { usableDelay } from '../../kernel/ports.ts';

/** A person's message. `id` is the platform's own for it, the same however often it is delivered. */
export type Incoming = z.input<typeof messageSchema> & {
  /** Default: the connector's agent. */
  agent?: string;
  /** The platform's id of the message that this one replies to. */
  inReplyTo?: string;
  /**
   * Fetches the files that `attachments` names, and gives the list to keep in its place. The host
   * calls it only for a new message, from someone who is allowed, that may be meant for the agent.
   */
  download?(): Promise<(string | AttachedFile)[]>;
};

/** Each of these is final, so acknowledge the message to the platform. */
export type Reception =
  | { status: 'stored' | 'duplicate' }
  | { status: 'refused'; code: PinholdError['code']; message: string };

export interface Inbox {
  /** Resolves once the message is durable or refused for good. If it rejects, do not acknowledge. */
  receive(message: Incoming): Promise<Reception>;
  /** What the connector's agent has on record of a conversation, if it has begun. */
  recall(conversation: string): { members: string[]; agentTakesPart: boolean } | undefined;
  /** When that agent first had a message from this connector. Catch up on nothing older. */
  firstHeardAt(): number | undefined;
  logger: Logger;
}

export interface Connection {
  /** Aborts when this connection must end. Stop all that `connect` started. */
  signal: AbortSignal;
  /** Says that it has broken. The host aborts `signal`, waits, and calls `connect` again. */
  lost(cause: unknown): void;
}

/** One part of a reply or notice. */
export interface Outgoing {
  /** The same on every try at this part. Give it to a platform that can drop repeats. */
  id: string;
  agent: string;
  conversation: string;
  role: 'agent' | 'notice';
  /** As it was written. Escaping is the connector's. */
  text: string;
  /** When the message was written, in milliseconds since 1970. No try at it began earlier. */
  at: number;
}

export interface Connector {
  name: string;
  /** The agent that its messages go to. Default: the one named `default`, else the first. */
  agent?: string;
  /** Who may talk to the agent through it. `*` matches any text. Default: nobody. */
  allow?: readonly string[];

  /**
   * Checks the credentials and starts listening, and resolves once it is. A `PinholdError` at the
   * first try stops the host from starting. After any other failure the host tries again.
   */
  connect?(inbox: Inbox, connection: Connection): Promise<void>;
  /** Answers `POST /webhooks/{name}`. Nothing has authenticated the request: that is its job. */
  webhook?(request: Request, inbox: Inbox): Promise<Response>;

  /** Cuts a text into parts that the platform takes, the same way each time. Default: one part. */
  split?(text: string): string[];
  /**
   * Sends once, and gives the platform's id for the message. Throw `SendRefused` only if the
   * platform certainly did not take it. Anything else thrown leaves the send uncertain.
   * Without `send`, people read their conversation from the host.
   */
  send?(message: Outgoing, signal: AbortSignal): Promise<{ messageId: string }>;
  /**
   * After an uncertain send: the platform's id if the message is there, `null` if it certainly is
   * not, and `undefined` if there is no telling.
   */
  lookup?(
    message: Outgoing,
    signal: AbortSignal,
  ): Promise<{ messageId: string } | null | undefined>;
}

/** With `retryAfterMs` the host waits that long and sends again. Without it the send has failed. */
export class SendRefused extends Error {
  override readonly name: string = 'SendRefused';
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: ErrorOptions & { retryAfterMs?: number } = {}) {
    super(message, options);
    this.retryAfterMs =
      options.retryAfterMs === undefined ? undefined : (usableDelay(options.retryAfterMs) ?? 0);
  }
}
