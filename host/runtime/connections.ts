/** Keeps each connector connected, hands it its webhooks, and knows how it stands. */

import { backoffMs, MINUTE_MS, SECOND_MS } from '../../actors/kernel/limits.ts';
import type { Connector, Inbox } from '../adapters/connectors/port.ts';
import type { Fence } from '../control/cluster/lease.ts';
import { messageOf, PinholdError } from '../kernel/errors.ts';
import { atMost, type Cancel } from '../kernel/ports.ts';
import { type Intake, inboxFor } from './inbound.ts';

/** A platform that is slow to answer holds up the host's start no longer than this. */
const FIRST_TRY_MS = 15 * SECOND_MS;
const LONGEST_WAIT_MS = MINUTE_MS;
/** A connection that breaks sooner than this has not ended the run of failures. */
const STEADY_MS = 30 * SECOND_MS;

export interface Standing {
  name: string;
  /** Why it is not connected, and since when. */
  outage: { problem: string; since: number } | null;
  /** It listens, but its allow-list is empty. */
  admitsNobody: boolean;
}

export function agentOf(connector: Connector, agents: readonly string[]): string {
  return connector.agent ?? agents.find((id) => id === 'default') ?? agents[0] ?? '';
}

class Line {
  readonly connector: Connector;
  readonly inbox: Inbox;
  readonly #intake: Intake;
  #outage: Standing['outage'] = null;
  #failures: number = 0;
  #end: Cancel = () => {};

  constructor(intake: Intake, connector: Connector, agent: string) {
    this.#intake = intake;
    this.connector = connector;
    this.inbox = inboxFor(intake, connector, agent);
  }

  get standing(): Standing {
    const { name, allow = [], connect, webhook } = this.connector;
    const admitsNobody = Boolean(connect ?? webhook) && allow.length === 0;
    return { name, outage: this.#outage, admitsNobody };
  }

  /** Gives what went wrong, if anything did. Another try is then already due. */
  async connect(): Promise<unknown> {
    const { clock } = this.#intake;
    const controller = new AbortController();
    const { signal } = controller;
    let connectedAt = Infinity;
    this.#end();
    this.#end = () => controller.abort();
    this.#outage ??= { problem: 'it is still connecting', since: clock.now() };

    const lost = (cause: unknown): void => {
      if (signal.aborted) return;
      controller.abort();
      this.#failures = clock.now() - connectedAt > STEADY_MS ? 0 : this.#failures + 1;
      this.#outage = { problem: messageOf(cause), since: this.#outage?.since ?? clock.now() };
      this.inbox.logger.warn({ problem: messageOf(cause) }, 'not connected');

      // Platforms end steady connections as a matter of course, so those are opened again at once.
      const waitMs = this.#failures && backoffMs(this.#failures, SECOND_MS, LONGEST_WAIT_MS);
      this.#end = clock.after(waitMs, () => void this.connect());
    };

    try {
      await this.connector.connect?.(this.inbox, { signal, lost });
    } catch (error) {
      lost(error);
      return error;
    }
    if (!signal.aborted) {
      connectedAt = clock.now();
      this.#outage = null;
      this.inbox.logger.debug('connected');
    }
    return undefined;
  }

  close(): void {
    this.#end();
  }
}

export class Connections {
  readonly #intake: Intake;
  readonly #lines: Set<Line> = new Set();
  #isClosed: boolean = false;

  constructor(intake: Intake) {
    this.#intake = intake;
  }

  get standings(): Standing[] {
    return [...this.#lines].map((line) => line.standing);
  }

  /** Resolves after the first try at connecting, to a function that disconnects it. */
  async open(connector: Connector): Promise<Cancel> {
    const { agents, clock } = this.#intake;
    const unusable = (problem: string, cause?: unknown): PinholdError =>
      new PinholdError('bad_config', `Connector "${connector.name}": ${problem}`, { cause });

    const ids = agents();
    const agent = agentOf(connector, ids);
    if (!ids.includes(agent))
      throw unusable(`there is no agent "${agent}". There are: ${ids.slice(0, 20).join(', ')}.`);

    const line = new Line(this.#intake, connector, agent);
    const close = (): void => {
      line.close();
      this.#lines.delete(line);
    };
    this.#lines.add(line);

    let failure: unknown;
    const firstTry = line.connect().then((error) => {
      failure = error;
    });
    await atMost(clock, FIRST_TRY_MS, firstTry);
    if (!(failure instanceof PinholdError)) return close;

    close();
    throw unusable(failure.message, failure);
  }

  /**
   * For a shard, whose other work must not wait for a platform or fail with it. The line is down
   * while the lease is not held, as another host may then be opening it.
   */
  keep(connector: Connector, agent: string, fence: Fence): void {
    const line = new Line(this.#intake, connector, agent);
    const connect = (): void => {
      const renewal = fence.whenHeld();
      if (renewal) void renewal.then(connect);
      else if (!this.#isClosed) void line.connect();
    };
    this.#lines.add(line);
    connect();
    fence.onLapse(() => {
      line.close();
      connect();
    });
  }

  /** Never rejects. A failure is a 503, so that the platform delivers the request again. */
  async webhook(name: string, request: Request): Promise<Response> {
    const refusal = (status: number, code: string, message: string): Response =>
      Response.json({ error: { code, message } }, { status });

    const line = [...this.#lines].find(({ connector }) => connector.name === name);
    if (!line?.connector.webhook)
      return refusal(404, 'not_found', 'No connector of that name takes webhooks. Check the path.');
    try {
      return await line.connector.webhook(request, line.inbox);
    } catch (error) {
      line.inbox.logger.error({ err: error }, 'a webhook failed');
      return refusal(503, 'internal', 'The host could not take this request. Send it again.');
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const line of this.#lines) line.close();
  }
}
