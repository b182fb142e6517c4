/** Time and chance reach the host only through these, so that a test can supply its own. */

import { randomInt, randomUUID } from 'node:crypto';

export type Cancel = () => void;

export interface Clock {
  now(): number;
  /** Time that is never set, and stands still while the host sleeps. Without it no jump is noticed. */
  awakeMs?(): number;
  /** Time that is never set, and runs on while the process is stopped. */
  steadyMs?(): number;
  /** Counts the time that the host is awake. */
  after(ms: number, run: () => void): Cancel;
  /** Runs once the work now in hand, and any input that is ready, has had its turn. */
  soon(run: () => void): void;
  /**
   * Begins a slice of long work, and gives a test of whether it is over. Without it such work is
   * never paused, which keeps a simulation the same from run to run.
   */
  slice?(ms: number): () => boolean;
}

export interface Ids {
  /** Short and roughly in order of time, which keeps new rows together in the store. */
  id(prefix: string): string;
  /** Unguessable. */
  token(): string;
}

const TICK_MS = 1_000;
const awake = { ms: 0, readAt: performance.now() };

/**
 * The system's monotonic clock runs on through a stopped process, and on macOS through sleep. So a
 * pending `after` reads this at every tick, and a longer gap is time that the host did not have.
 */
function awakeMs(): number {
  const gap = performance.now() - awake.readAt;
  awake.readAt += gap;
  if (gap > 0 && gap < 2 * TICK_MS) awake.ms += gap;
  return awake.ms;
}

export const systemClock: Required<Clock> = {
  now: () => Date.now(),
  awakeMs,
  steadyMs: () => performance.now(),
  after(ms, run) {
    const end = awakeMs() + ms;
    function tick(): void {
      const left = end - awakeMs();
      if (left >= 1) timeout = setTimeout(tick, Math.min(left, TICK_MS));
      else run();
    }
    let timeout = setTimeout(tick, Math.min(ms, TICK_MS));
    return () => clearTimeout(timeout);
  },
  soon: (run) => void setImmediate(run),
  slice(ms) {
    const end = performance.now() + ms;
    return () => performance.now() >= end;
  },
};

/** 41 bits, which keep apart the ids of one millisecond, whichever agents or hosts make them. */
const chance = (): string =>
  randomInt(36 ** 8)
    .toString(36)
    .padStart(8, '0');

export const systemIds: Ids = {
  id: (prefix) => `${prefix}_${Date.now().toString(36)}${chance()}`,
  token: () => randomUUID(),
};

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T | Promise<T>): void;
  reject(error: unknown): void;
}

/** Marked as handled, since a caller may well await only one of several such promises. */
export function deferred<T>(): Deferred<T> {
  const parts = {} as Deferred<T>;
  parts.promise = new Promise<T>((resolve, reject) => Object.assign(parts, { resolve, reject }));
  parts.promise.catch(() => {});
  return parts;
}

/** Settles as `work` does, or rejects once `signal` aborts, whether or not the work heeds it. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Waits for `work`, but no longer than `ms`. */
export function atMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(ms, resolve);
    const done = (): void => {
      cancel();
      resolve();
    };
    work.then(done, done);
  });
}

/** It ends early, and without an error, if `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(ms, end);
    function end(): void {
      cancel();
      signal?.removeEventListener('abort', end);
      resolve();
    }
    if (signal?.aborted) end();
    else signal?.addEventListener('abort', end);
  });
}

/** A delay that came from outside, unless it is no number at all. */
export function usableDelay(ms: number | undefined): number | undefined {
  return ms !== undefined && Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}
