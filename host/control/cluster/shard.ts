/** One shard on one host, from the taking of its lease to the end of it. */

import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { backoffMs, SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Call } from '../../adapters/peers/calls.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { abortable, atMost, type Clock, sleep } from '../../kernel/ports.ts';
import {
  type ClusterRecord,
  pagesOf,
  type RecordRow,
  type RowChange,
  type Tenure,
} from '../../record/cluster/port.ts';
import { openWorkingCopy } from '../../record/cluster/working-copy.ts';
import type { Store } from '../../record/port.ts';
import { BEATS_PER_LEASE, type Fence, Lease, type Term } from './lease.ts';

/** How long a handover waits for the requests that are being answered. */
const REQUEST_GRACE_MS = 10 * SECOND_MS;
const FIRST_RETRY_MS = 50;

export interface ShardParts {
  shard: number;
  store: Store;
  fence: Fence;
}

export interface ShardOptions<Served> {
  record: ClusterRecord;
  clock: Clock;
  logger: Logger;
  /** For the working copies. */
  folder: string;
  leaseMs: number;
  /** For simulations: what to use in place of a working copy. */
  refit?(store: Store, shard: number): Store;
  /** Sets the shard's agents going. */
  serve(parts: ShardParts): Promise<Served>;
}

export function notStored(problem: string): PinholdError {
  return new PinholdError(
    'store_unavailable',
    `Nothing was stored: ${problem}. Send it again later.`,
  );
}

export function mayBeStored(problem: string): PinholdError {
  return new PinholdError(
    'outcome_unknown',
    `This may or may not have been stored: ${problem}. A message is safe to send again with the same id. For anything else, look first.`,
  );
}

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

export class Shard<Served extends { close(): Promise<void> }> {
  readonly tenure: Tenure;
  readonly #options: ShardOptions<Served>;
  readonly #lease: Lease;
  readonly #requests: Set<Promise<unknown>> = new Set();
  readonly #leaving: AbortController = newController();
  readonly #lost: AbortController = newController();
  /** Aborts when trouble begins, which ends the wait of every request in hand. */
  #untroubled: AbortController = newController();
  #seq: number;
  #store: Store | undefined;
  #opening: Promise<unknown> | undefined;
  #closing: Promise<void> | undefined;
  #writeTrouble: string | undefined;
  #write: { startedAt: number; endedAt?: number } = { startedAt: 0, endedAt: 0 };

  served: Served | undefined;
  state: 'loading' | 'serving' | 'leaving' | 'gone' = 'loading';

  constructor(options: ShardOptions<Served>, taken: Tenure & { seq: number }, term: Term) {
    this.#options = options;
    this.tenure = { shard: taken.shard, epoch: taken.epoch };
    this.#seq = taken.seq;
    this.#lease = new Lease(options.clock);
    this.#lease.renew(term);
    this.#lease.onLapse(() => this.#alarm());
  }

  /** Why it can take no request. */
  get trouble(): string | undefined {
    if (this.#lost.signal.aborted) return 'this host has lost the shard';
    if (!this.#lease.whenHeld()) return this.#writeTrouble;
    return `this host could not renew its lease with ${this.#options.record.description}`;
  }

  /** How long the latest write took, or has taken so far. */
  get lagMs(): number {
    return (this.#write.endedAt ?? this.#options.clock.now()) - this.#write.startedAt;
  }

  renew(term: Term): void {
    if (!this.#lost.signal.aborted) this.#lease.renew(term);
  }

  #alarm(): void {
    const { trouble } = this;
    if (trouble === undefined) return;
    this.#untroubled.abort(mayBeStored(trouble));
    this.#untroubled = newController();
  }

  #setWriteTrouble(problem: string): void {
    this.#writeTrouble = `${this.#options.record.description} does not take writes (${problem})`;
    this.#alarm();
  }

  /** Sends the same write until the record says yes or no, since one with no answer may have arrived. */
  async #replicate(changes: RowChange[]): Promise<void> {
    const { record, clock, leaseMs } = this.#options;
    const seq = ++this.#seq;
    this.#write = { startedAt: clock.now() };
    const cancel = clock.after(leaseMs / 2, () => this.#setWriteTrouble('no answer'));

    try {
      for (let tries = 1; !this.#lost.signal.aborted; tries++) {
        try {
          if (await abortable(record.write(this.tenure, seq, changes), this.#lost.signal)) return;
          this.lose('the record refused its write');
        } catch (error) {
          if (this.#lost.signal.aborted) break;
          // The first failure is often only a connection that had gone stale.
          if (tries > 1) this.#setWriteTrouble(messageOf(error));
          await sleep(
            clock,
            backoffMs(tries, FIRST_RETRY_MS, leaseMs / BEATS_PER_LEASE),
            this.#lost.signal,
          );
        }
      }
      throw this.#lost.signal.reason;
    } finally {
      cancel();
      this.#write.endedAt = clock.now();
      this.#writeTrouble = undefined;
    }
  }

  async *#pages(): AsyncGenerator<RecordRow[]> {
    for await (const page of pagesOf(this.#options.record, this.tenure.shard)) {
      this.#lost.signal.throwIfAborted();
      yield page;
    }
  }

  async #open(): Promise<void> {
    const { folder, clock, serve, refit } = this.#options;
    const { shard, epoch } = this.tenure;
    const copy = await openWorkingCopy(join(folder, `${shard}-${epoch}.db`), this.#pages(), clock, {
      replicate: (changes) => this.#replicate(changes),
      onFailure: (error) => this.lose(messageOf(error)),
    });
    this.#store = refit?.(copy, shard) ?? copy;
    this.#lost.signal.throwIfAborted();
    this.served = await serve({ shard, store: this.#store, fence: this.#lease });
    if (this.state === 'loading') this.state = 'serving';
  }

  /** Reads the shard from the record and sets it going. If it rejects, the shard is lost. */
  async open(): Promise<void> {
    if (this.state !== 'loading') return;
    this.#opening = this.#open();
    await this.#opening.catch((error: unknown) => {
      if (this.#lost.signal.aborted) return;
      this.lose(messageOf(error));
      throw error;
    });
  }

  /**
   * Call it only while the shard is serving. The answer is given only if the lease was still held when
   * it was ready. `call.signal` also aborts when the shard is about to move, for work that can go on elsewhere.
   */
  async answer<T>(run: (served: Served, call: Call) => Promise<T>, call: Call): Promise<T> {
    const { trouble, served } = this;
    if (trouble !== undefined) throw notStored(trouble);

    const { signal: untroubled } = this.#untroubled;
    const ended = new AbortController();
    const causes = [call.signal, this.#leaving.signal, untroubled];
    const end = ({ target }: Event): void => ended.abort((target as AbortSignal).reason);
    for (const signal of causes) signal.addEventListener('abort', end);
    const emit = (item: unknown): void => {
      if (this.trouble === undefined) call.emit(item);
    };

    const running = (async () => run(served as Served, { signal: ended.signal, emit }))();
    // Reading the lease sounds the alarm if it has run out meanwhile, so not even a refusal is stale.
    const answer = abortable(
      running.finally(() => void this.#lease.whenHeld()),
      untroubled,
    );
    this.#requests.add(answer);
    try {
      return await answer;
    } finally {
      this.#requests.delete(answer);
      for (const signal of causes) signal.removeEventListener('abort', end);
    }
  }

  #close(): Promise<void> {
    this.#closing ??= (async () => {
      await this.#opening?.catch(() => {});
      try {
        await this.served?.close();
      } finally {
        this.#store?.close();
      }
    })();
    return this.#closing;
  }

  /** Answers what is in hand, lets writes end, and stores the rest for the next owner. */
  async handOver(): Promise<void> {
    const { clock, record } = this.#options;
    // One that cannot be closed, as on a failing disk, must still move. `closed` gives the error.
    const close = (): Promise<void> => this.#close().catch(() => {});
    if (this.state === 'serving') {
      this.state = 'leaving';
      this.#leaving.abort(mayBeStored('its agent moved to another host'));
      await atMost(clock, REQUEST_GRACE_MS, Promise.allSettled(this.#requests));
      // With no record to store it in, there is nothing to wait for.
      this.#untroubled.signal.addEventListener('abort', () => this.#end());
      if (this.trouble === undefined) await close();
    }
    this.#end();
    await close();
    // Failing this, the next heartbeat finds the lease unused, or it runs out.
    await record.release(this.tenure).catch(() => {});
  }

  #end(): void {
    this.#lost.abort(mayBeStored('its agent moved to another host'));
    this.#lease.end();
    this.#alarm();
    this.state = 'gone';
  }

  /** Stops at once, and discards whatever the record does not have. */
  lose(problem: string): void {
    if (this.#lost.signal.aborted) return;
    const { logger } = this.#options;
    logger.warn({ ...this.tenure, problem }, 'shard lost');
    this.#end();
    this.#close().catch((error) => logger.error({ err: error }, 'shard not closed'));
  }

  /** Once it is gone: resolves when nothing of it is left running. */
  closed(): Promise<void> {
    return this.#close();
  }
}
