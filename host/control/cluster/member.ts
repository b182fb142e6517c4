/**
 * One host's place in a cluster. At each heartbeat it renews its leases, reads who else is there, and
 * takes or hands over shards until it has its share.
 */

import { backoffMs, MINUTE_MS } from '../../../actors/kernel/limits.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Cancel } from '../../kernel/ports.ts';
import type { Profile, Roster } from '../../record/cluster/port.ts';
import { plannedOwners } from './balance.ts';
import { differencesIn } from './definitions.ts';
import { BEATS_PER_LEASE, beginTerm, type Term } from './lease.ts';
import { Shard, type ShardOptions } from './shard.ts';
import type { SharedValues } from './shared-values.ts';

/** After so many leases' time, a host that is leaving stops waiting for the others to be ready. */
const LEASES_TO_LEAVE = 3;
/** One can be stored while the other waits for the record. */
const LOADS_AT_ONCE = 2;
/** Each try by a host that cannot open shards takes one out of service for a moment. */
const LONGEST_BLAME_MS = 10 * MINUTE_MS;

export interface MemberOptions<Served> extends ShardOptions<Served> {
  id: string;
  name: string;
  definitions: Profile['definitions'];
  shared: SharedValues;
  /** Why other hosts would serve its shards better, if so. */
  problem(): string | undefined;
  /** Has the other hosts take a heartbeat now, as there is news. */
  nudge(): void;
}

export type Closable = { close(): Promise<void> };

export class Member<Served extends Closable> {
  readonly #options: MemberOptions<Served>;
  readonly #shards: Map<number, Shard<Served>> = new Map();
  readonly #toLoad: Shard<Served>[] = [];
  /** Loads, handovers and closings that are under way. */
  readonly #tasks: Set<Promise<unknown>> = new Set();
  #loads: number = 0;
  #beating: Promise<void> = Promise.resolve();
  #nextBeat: Promise<void> | undefined;
  #cancelTimer: Cancel | undefined;
  #contact: Term = () => 0;
  /** Runs out once it has been in touch with the record for a whole lease. */
  #probation: Term | undefined;
  /** It takes no shard during the pause, and until the blame ends, none that another host could take. */
  #loadFailure: { problem: string; pause: Term; blame: Term } | undefined;
  #loadFailures: number = 0;
  #leaving: { patience: Term; done(): void } | undefined;
  #differences: Set<string> = new Set();
  #hasNews: boolean = true;
  #hasLeft: boolean = false;

  roster: Roster = { hosts: [], leases: [], renewed: [], sharedVersion: 0 };
  /** The shards that have no owner, or whose owner is still reading them, each with since when. */
  unserved: ReadonlyMap<number, number> = new Map();
  /** Why the last heartbeat failed, until one succeeds. */
  beatFailure: string | undefined;

  constructor(options: MemberOptions<Served>) {
    this.#options = options;
  }

  /** Those that it holds, in any state but `gone`. */
  get shards(): Shard<Served>[] {
    return [...this.#shards.values()].filter(({ state }) => state !== 'gone');
  }

  shard(number: number): Shard<Served> | undefined {
    return this.#shards.get(number);
  }

  /** Whether a heartbeat has succeeded within a lease's time. */
  get isInTouch(): boolean {
    return this.#contact() > 0;
  }

  /** Why its roster and shared values may be out of date. */
  get outage(): string | undefined {
    if (this.beatFailure === undefined && this.isInTouch) return undefined;
    return `this host cannot reach ${this.#options.record.description} (${this.beatFailure ?? 'no answer'})`;
  }

  get isLeaving(): boolean {
    return this.#leaving !== undefined;
  }

  /** Whether any live host is not leaving. */
  get isAnyStaying(): boolean {
    return this.roster.hosts.some(({ isLive, profile }) => isLive && !profile.isLeaving);
  }

  get #profile(): Profile {
    const { name, definitions, problem } = this.#options;
    const { shards } = this;
    const loading = shards.filter(({ state }) => state === 'loading');
    return {
      name,
      definitions,
      isLeaving: this.isLeaving,
      problem: this.#loadFailure?.problem ?? problem() ?? null,
      loading: loading.map(({ tenure }) => tenure.shard),
      lagMs: Math.max(0, ...shards.map(({ lagMs }) => lagMs)),
    };
  }

  /** Resolves after a heartbeat that began later than this call. Never rejects. */
  look(): Promise<void> {
    this.#nextBeat ??= this.#beating.then(() => {
      this.#nextBeat = undefined;
      this.#beating = this.#hasLeft ? Promise.resolve() : this.#beat();
      return this.#beating;
    });
    return this.#nextBeat;
  }

  /** Resolves once the shards that were free for it are being served. */
  async join(): Promise<void> {
    await this.look();
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  async #beat(): Promise<void> {
    const { record, clock, logger, id, leaseMs, shared, nudge } = this.#options;
    const hadNews = this.#hasNews;
    this.#hasNews = false;
    this.#cancelTimer?.();
    this.#cancelTimer = clock.after(leaseMs / BEATS_PER_LEASE, () => void this.look());
    if (this.#loadFailure && this.#loadFailure.blame() <= 0) this.#loadFailure = undefined;

    try {
      const term = beginTerm(clock, leaseMs);
      const roster = await record.beat(id, this.#profile, leaseMs);
      // First, so that no shard carries on without knowing of a stop.
      await shared.refresh(roster.sharedVersion);
      if (this.outage !== undefined) this.#probation = beginTerm(clock, leaseMs);
      if (this.beatFailure !== undefined) logger.info(`back in touch with ${record.description}`);
      [this.roster, this.#contact, this.beatFailure] = [roster, term, undefined];

      this.#renew(term);
      this.#survey();
      await this.#balance();
      if (hadNews) nudge();
    } catch (error) {
      if (this.beatFailure === undefined)
        logger.warn({ problem: messageOf(error) }, 'heartbeat failed');
      this.beatFailure = messageOf(error);
    }
    if (this.#leaving && this.outage !== undefined) this.#handOver(this.shards);
    if (this.#leaving && this.shards.length + this.#tasks.size === 0) this.#leaving.done();
  }

  #survey(): void {
    const { clock, logger } = this.#options;
    const { hosts, leases } = this.roster;
    const isLoading = (shard: number, owner: string | null): boolean =>
      hosts.some(({ id, profile }) => id === owner && profile.loading.includes(shard));
    this.unserved = new Map(
      leases
        .filter(({ shard, owner, isLive }) => !isLive || isLoading(shard, owner))
        .map(({ shard }) => [shard, this.unserved.get(shard) ?? clock.now()]),
    );

    const differences = differencesIn(this.roster);
    for (const problem of differences)
      if (!this.#differences.has(problem)) logger.warn({ problem }, 'the hosts differ');
    this.#differences = new Set(differences);
  }

  #renew(term: Term): void {
    for (const [number, shard] of this.#shards) {
      const { epoch } = shard.tenure;
      const isOwn = this.roster.renewed.some((one) => one.shard === number && one.epoch === epoch);
      if (isOwn) shard.renew(term);
      else shard.lose('another host has taken it');
      if (shard.state !== 'gone') continue;
      this.#shards.delete(number);
      this.#track(shard.closed());
    }
  }

  /** Whatever it waits for changes who serves what, so all are told when it ends. */
  #track(work: Promise<unknown>): void {
    const task = work
      .catch((error) => this.#options.logger.error({ err: error }, 'shard not closed'))
      .then(() => {
        this.#tasks.delete(task);
        this.#hasNews = true;
        void this.look();
      });
    this.#tasks.add(task);
  }

  async #balance(): Promise<void> {
    const { record, id } = this.#options;
    const { leases } = this.roster;
    const planned = plannedOwners(this.roster);
    // After an outage every lease has run out, and their holders need time to get back in touch.
    const mayTakeOver = (this.#probation?.() ?? 0) <= 0;
    const isPausing = (this.#loadFailure?.pause() ?? 0) > 0;

    for (const lease of leases.filter(({ shard }) => !this.#shards.has(shard))) {
      const isWanted = planned[lease.shard] === id && !this.#leaving && !isPausing;
      const isFree = lease.owner === null || lease.owner === id || (!lease.isLive && mayTakeOver);
      if (isWanted && isFree) await this.#take(lease);
      else if (lease.owner === id) await record.release(lease);
    }
    this.#handOver(this.#readyToGo(planned));
  }

  /** A shard is out of service while it moves, so each waits until its next owner has time to read it. */
  #readyToGo(planned: (string | undefined)[]): Shard<Served>[] {
    const { hosts, leases } = this.roster;
    const surplus = this.shards.filter(({ tenure }) => planned[tenure.shard] !== this.#options.id);
    if (this.#leaving && this.#leaving.patience() <= 0) return surplus;

    const inTransit = [
      ...leases.filter(({ isLive }) => !isLive),
      ...surplus.filter(({ state }) => state === 'leaving').map(({ tenure }) => tenure),
    ];
    const busy = new Set([
      ...inTransit.map(({ shard }) => planned[shard]),
      ...hosts.filter(({ profile }) => profile.loading.length > 0).map(({ id }) => id),
    ]);
    return surplus.filter(({ tenure }) => {
      const next = planned[tenure.shard];
      return next === undefined || (!busy.has(next) && busy.add(next));
    });
  }

  #handOver(shards: Shard<Served>[]): void {
    for (const shard of shards) {
      if (shard.state === 'leaving') continue;
      this.#options.logger.info(shard.tenure, 'handing a shard over');
      this.#track(shard.handOver());
    }
  }

  async #take(seen: Roster['leases'][number]): Promise<void> {
    const { record, clock, id, leaseMs } = this.#options;
    const term = beginTerm(clock, leaseMs);
    const taken = await record.take(seen, id, leaseMs);
    if (!taken) return;

    const shard = new Shard(this.#options, taken, term);
    this.#shards.set(taken.shard, shard);
    this.#toLoad.push(shard);
    if (this.#loads < LOADS_AT_ONCE) this.#track(this.#load());
  }

  async #load(): Promise<void> {
    const { clock, logger, leaseMs } = this.#options;
    this.#loads++;
    for (let shard = this.#toLoad.shift(); shard; shard = this.#toLoad.shift()) {
      const startedAt = clock.now();
      try {
        await shard.open();
        if (!this.#loadFailure && this.#toLoad.length === 0) this.#loadFailures = 0;
        if (shard.state === 'serving')
          logger.info({ ...shard.tenure, ms: clock.now() - startedAt }, 'serving a shard');
      } catch (error) {
        const problem = `it could not open shard ${shard.tenure.shard}: ${messageOf(error)}`;
        const blameMs = backoffMs(++this.#loadFailures, leaseMs, LONGEST_BLAME_MS);
        this.#loadFailure = {
          problem,
          pause: beginTerm(clock, leaseMs),
          blame: beginTerm(clock, blameMs),
        };
      }
      this.#hasNews = true;
      void this.look();
    }
    this.#loads--;
  }

  /** Hands every shard over. Its heartbeats go on, so that it can still pass requests to their owners. */
  async resign(): Promise<void> {
    const { clock, leaseMs } = this.#options;
    await new Promise<void>((done) => {
      this.#leaving = { patience: beginTerm(clock, LEASES_TO_LEAVE * leaseMs), done };
      this.#hasNews = true;
      void this.look();
    });
  }

  /** After `resign`. */
  async leave(): Promise<void> {
    const { record, id, nudge } = this.#options;
    this.#hasLeft = true;
    await this.#beating;
    this.#cancelTimer?.();
    if (this.outage === undefined) await record.leave(id).then(nudge, () => {});
  }
}
