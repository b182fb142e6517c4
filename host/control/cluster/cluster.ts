/** A host in a cluster: it serves its own shards, and passes a request for any other to the owner. */

import { z } from 'zod';
import { backoffMs, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { type Call, type CallOptions, Calls, NoAnswer } from '../../adapters/peers/calls.ts';
import type { OpenPeers, Peers } from '../../adapters/peers/port.ts';
import { hostClosed, PinholdError } from '../../kernel/errors.ts';
import { abortable, atMost, sleep } from '../../kernel/ports.ts';
import type { Charter } from '../../record/cluster/port.ts';
import { shardOf } from './balance.ts';
import { BEATS_PER_LEASE, beginTerm, type Term } from './lease.ts';
import { type Closable, Member, type MemberOptions } from './member.ts';
import { mayBeStored, notStored } from './shard.ts';
import { SharedValues } from './shared-values.ts';

/** Beyond a lease, how long a request waits for its shard to have an owner who serves it. */
const PATIENCE_MS = 25 * SECOND_MS;
const RETRY_MS = { first: 20, longest: 500 };
const CLOSE_GRACE_MS = 3 * SECOND_MS;

/**
 * What one host can ask of a shard, by name. The input and the answer are copied as by `structuredClone`.
 * A run that is cut off is begun again at the next owner. If that could do harm, call it with `mayRepeat`.
 */
export type Services<Served> = Record<
  string,
  (served: Served, input: never, call: Call) => Promise<unknown>
>;

export interface RouteOptions extends CallOptions {
  /** Asked before a service is begun again. */
  mayRepeat?(): boolean;
}

export interface ClusterOptions<Served>
  extends Omit<MemberOptions<Served>, 'shared' | 'problem' | 'nudge'> {
  charter: Charter;
  openPeers: OpenPeers;
  services: Services<Served>;
  /** Why other hosts would serve its shards better, if so. */
  problem?(): string | undefined;
  /** What one host can ask of another, whatever its shards. */
  hostServices?: Record<string, (input: never) => Promise<unknown>>;
}

const requestSchema = z.object({
  service: z.string(),
  shard: z.int().optional(),
  input: z.unknown(),
});

type Request = z.output<typeof requestSchema>;

/** Nothing, if the shard is not being served there. The request has then not been run. */
type Reply = { value: unknown } | undefined;

const LOOK = 'look';

/** A cluster, whatever its shards serve. */
export type AnyCluster = Pick<Cluster<Closable>, 'id' | 'member' | 'shared' | 'call' | 'callHost'>;

export class Cluster<Served extends Closable> {
  readonly member: Member<Served>;
  readonly shared: SharedValues;
  readonly #options: ClusterOptions<Served>;
  readonly #calls: Calls;
  readonly #inHand: Set<Promise<unknown>> = new Set();
  #peers: Peers | undefined;
  /** Runs out when the other hosts have been out of its reach for a lease's time. */
  #reach: Term | undefined;
  #isClosed: boolean = false;

  constructor(options: ClusterOptions<Served>) {
    const { id, record, clock, leaseMs } = options;
    this.#options = options;
    this.#calls = new Calls({
      self: id,
      peers: { send: (host, message) => this.#peers?.send(host, message) },
      clock,
      tickMs: leaseMs / BEATS_PER_LEASE,
      isDead: (host) => this.member.roster.hosts.some(({ id, isLive }) => id === host && !isLive),
      handle: (request, call) => this.#handle(requestSchema.parse(request), call),
    });
    this.shared = new SharedValues(
      record,
      () => this.#look([id, ...this.others]),
      () => !this.member.isInTouch,
    );
    this.member = new Member({
      ...options,
      shared: this.shared,
      problem: () => this.#problem() ?? options.problem?.(),
      nudge: () => void this.#look(this.others),
    });
  }

  get id(): string {
    return this.#options.id;
  }

  /** The numbers of all the shards. */
  get shards(): number[] {
    return Array.from({ length: this.#options.charter.shards }, (_, shard) => shard);
  }

  shardOf(agent: string): number {
    return shardOf(agent, this.#options.charter.shards);
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Whether there are other hosts, and it has no way to them. */
  get isCutOff(): boolean {
    return !this.#peers?.isUp && this.others.length > 0;
  }

  /** The ids of the other live hosts. */
  get others(): string[] {
    const { hosts } = this.member.roster;
    return hosts.filter(({ id, isLive }) => isLive && id !== this.id).map(({ id }) => id);
  }

  #problem(): string | undefined {
    const { clock, leaseMs } = this.#options;
    this.#reach = this.#peers?.isUp ? undefined : (this.#reach ?? beginTerm(clock, leaseMs));
    return this.#reach && this.#reach() <= 0 ? 'it is not connected to NATS' : undefined;
  }

  async #look(hosts: string[]): Promise<void> {
    await Promise.allSettled(hosts.map((host) => this.callHost(host, LOOK)));
  }

  /** Resolves once it serves the shards that were free. Those of other hosts come to it in turn. */
  async join(): Promise<void> {
    const { id: self, charter, openPeers } = this.#options;
    const onMessage = (message: unknown): void => this.#calls.receive(message);
    this.#peers = await openPeers({ self, secret: charter.secret, onMessage });
    await this.member.join();
  }

  async #handle({ service, shard: number, input }: Request, call: Call): Promise<Reply> {
    const { services, hostServices = {} } = this.#options;
    const unknown = (): never => {
      throw new PinholdError(
        'unprocessable',
        `Another host's release of Pinhold has no "${service}".`,
      );
    };
    if (service === LOOK) return { value: await this.member.look() };
    if (number === undefined)
      return { value: await (hostServices[service] ?? unknown)(input as never) };

    const shard = this.member.shard(number);
    if (shard?.state !== 'serving') return undefined;
    const run = services[service] ?? unknown();
    return { value: await shard.answer((served, call) => run(served, input as never, call), call) };
  }

  #send(host: string, request: Request, options: CallOptions): Promise<Reply> {
    if (this.#isClosed) return Promise.reject(hostClosed());
    if (host !== this.id) return this.#calls.call(host, request, options) as Promise<Reply>;
    const { signal, onItem = () => {} } = options;
    const reply = this.#handle(request, {
      signal: signal ?? new AbortController().signal,
      emit: onItem,
    });
    return signal ? abortable(reply, signal) : reply;
  }

  async callHost<T>(host: string, service: string, input?: unknown): Promise<T> {
    return (await this.#send(host, { service, input }, {}))?.value as T;
  }

  /** Who to ask, if anybody. Throws if this host cannot tell, or cannot get through. */
  #ownerOf(number: number): string | undefined {
    if (this.member.shard(number)?.state === 'serving') return this.id;
    const { outage, roster } = this.member;
    if (outage !== undefined) throw notStored(outage);

    const { owner, isLive } = roster.leases[number] ?? {};
    if (!isLive || !owner || owner === this.id) return undefined;
    if (!this.#peers?.isUp) throw notStored('another host has its agent, and NATS is out of reach');
    return owner;
  }

  async #route(request: Request & { shard: number }, options: RouteOptions): Promise<unknown> {
    const { clock, leaseMs } = this.#options;
    let patience: Term | undefined;
    let doubt: PinholdError | undefined;

    for (let tries = 1; ; tries++) {
      options.signal?.throwIfAborted();
      if (this.#isClosed) throw doubt ?? hostClosed();
      const attempt = beginTerm(clock, 2 * leaseMs);
      try {
        const owner = this.#ownerOf(request.shard);
        const reply = owner === undefined ? undefined : await this.#send(owner, request, options);
        if (reply) return reply.value;
      } catch (cause) {
        const error = cause instanceof NoAnswer ? mayBeStored(cause.message) : cause;
        if (!(error instanceof PinholdError)) throw error;
        // "Nothing was stored" would not be true of an earlier try.
        if (error.code === 'store_unavailable') throw doubt ?? error;
        if (error.code !== 'outcome_unknown' || options.mayRepeat?.() === false) throw error;
        doubt = error;
        // A call that has followed its agent for a while may outlast any number of moves.
        if (attempt() <= 0) [patience, tries] = [undefined, 1];
      }

      patience ??= beginTerm(clock, leaseMs + PATIENCE_MS);
      if (patience() <= 0) throw doubt ?? notStored('no host is serving its agent yet');
      await sleep(clock, backoffMs(tries, RETRY_MS.first, RETRY_MS.longest), options.signal);
    }
  }

  /**
   * Runs a service at the shard's owner, and waits while the shard moves. It rejects with
   * `store_unavailable` only if nothing was stored, and with `outcome_unknown` if that cannot be told.
   */
  call<T>(shard: number, service: string, input?: unknown, options: RouteOptions = {}): Promise<T> {
    const answer = this.#route({ service, shard, input }, options);
    const forget = (): void => void this.#inHand.delete(answer);
    this.#inHand.add(answer);
    answer.then(forget, forget);
    return answer as Promise<T>;
  }

  async close(): Promise<void> {
    // One that was refused before it joined has nothing to hand over, and nobody to tell.
    if (!this.#peers) return this.member.leave();
    await this.member.resign();
    // A host that has looked sends nothing more this way, and what it sent before has arrived.
    const quiet = [this.#look(this.others), ...this.#inHand];
    if (this.others.length > 0)
      await atMost(this.#options.clock, CLOSE_GRACE_MS, Promise.allSettled(quiet));
    await this.member.leave();
    this.#isClosed = true;
    this.#calls.close(mayBeStored('this host closed before the answer came'));
    await this.#peers?.close();
  }
}
