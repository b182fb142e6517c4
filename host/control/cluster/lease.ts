/** A host's own reckoning of a lease. It runs out a little before the record lets another take over. */

import { abortable, type Cancel, type Clock, type Deferred, deferred } from '../../kernel/ports.ts';

export const BEATS_PER_LEASE = 6;
/** Allows for clocks that run at different rates. */
const TRUSTED_SHARE = 0.9;

/** What the engine knows of the lease on its shard. */
export interface Fence {
  /** Nothing while the lease is held. Otherwise its renewal, which may never come. */
  whenHeld(): Promise<void> | undefined;
  onLapse(listener: () => void): void;
}

/** Nothing while the lease is held. Otherwise the wait until it is, which rejects if `signal` aborts. */
export function untilHeld(
  fence: Fence | undefined,
  signal: AbortSignal,
): Promise<void> | undefined {
  const renewal = fence?.whenHeld();
  return renewal && abortable(renewal, signal).then(() => untilHeld(fence, signal));
}

/** How many milliseconds of a lease are left. */
export type Term = () => number;

/**
 * Begin it before asking the record. The wall clock may be set back and the steady one may stand still
 * while the machine sleeps, so the one that has moved further counts.
 */
export function beginTerm(clock: Clock, leaseMs: number): Term {
  const steady = (): number => (clock.steadyMs ?? clock.awakeMs ?? clock.now)();
  const [wallAt, steadyAt] = [clock.now(), steady()];
  return () => leaseMs * TRUSTED_SHARE - Math.max(clock.now() - wallAt, steady() - steadyAt);
}

export class Lease implements Fence {
  readonly #clock: Clock;
  readonly #listeners: (() => void)[] = [];
  #term: Term = () => 0;
  #cancelTimer: Cancel | undefined;
  /** Set from a lapse until the next renewal. */
  #lapse: Deferred<void> | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** It reads the clock, since a timer may not have fired yet in a process that was frozen. */
  whenHeld(): Promise<void> | undefined {
    if (this.#term() <= 0) this.#runOut();
    return this.#lapse?.promise;
  }

  onLapse(listener: () => void): void {
    this.#listeners.push(listener);
  }

  #runOut(): void {
    if (this.#lapse) return;
    this.#lapse = deferred();
    for (const listener of this.#listeners) listener();
  }

  renew(term: Term): void {
    if (term() <= 0) return;
    this.#term = term;
    this.#cancelTimer?.();
    this.#cancelTimer = this.#clock.after(term(), () => this.#runOut());
    this.#lapse?.resolve();
    this.#lapse = undefined;
  }

  end(): void {
    this.#cancelTimer?.();
    this.#term = () => 0;
    this.#runOut();
  }
}
