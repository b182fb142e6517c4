/** Time that moves only when told to, and processes that can be cut off from it. */

import type { Clock } from '../../../host/kernel/ports.ts';

export const START = Date.UTC(2030, 0, 1, 9);

export interface VirtualClock extends Clock {
  awakeMs(): number;
  /**
   * Moves time on, firing each timer at its moment and letting the host come to rest after it.
   * Ends early once `isOver` says so, and gives the time that was left.
   */
  advance(ms: number, isOver?: () => boolean): Promise<number>;
  /** Moves time without firing anything, as when the process is frozen or gone. */
  jump(ms: number): void;
  /** Changes what the clock reads, as a time server does. Timers that are set keep their delays. */
  skew(ms: number): void;
  pending(): number;
}

/** Lets whatever was scheduled with `soon` run once. */
export const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** A tick that is queued from a promise runs after every promise that is ready. */
const promisesSettled = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));

export function virtualClock(start: number = START): VirtualClock {
  const timers = new Set<{ at: number; run(): void }>();
  let [elapsed, offset, activity] = [0, start, 0];

  function earliest(): { at: number; run(): void } | undefined {
    let first: ReturnType<typeof earliest>;
    for (const timer of timers) if (!first || timer.at < first.at) first = timer;
    return first;
  }

  async function quiet(): Promise<void> {
    for (let calm = 0; calm < 2; ) {
      const before = activity;
      await nextTurn();
      calm = activity === before ? calm + 1 : 0;
    }
  }

  return {
    now: () => offset + elapsed,
    awakeMs: () => elapsed,
    after(ms, run) {
      const timer = { at: elapsed + ms, run };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    soon(run) {
      activity++;
      setImmediate(() => {
        activity++;
        run();
      });
    },

    async advance(ms, isOver) {
      const end = elapsed + ms;
      await quiet();
      for (let timer = earliest(); timer && timer.at <= end && !isOver?.(); timer = earliest()) {
        timers.delete(timer);
        elapsed = Math.max(elapsed, timer.at);
        const before = activity;
        timer.run();
        await promisesSettled();
        if (activity !== before) await quiet();
      }
      if (isOver?.()) return Math.max(0, end - elapsed);
      elapsed = Math.max(elapsed, end);
      await quiet();
      return 0;
    },
    jump(ms) {
      elapsed += ms;
    },
    skew(ms) {
      offset += ms;
    },
    pending: () => timers.size,
  };
}

/** One process, from its start to its death. Nothing that it scheduled runs after that. */
export interface Life {
  readonly clock: Clock;
  readonly isOver: boolean;
  /** Never ends if the process dies meanwhile. */
  sleep(ms: number): Promise<void>;
  /** Gives a function that takes `run` back. */
  onDeath(run: () => void): () => void;
  kill(): void;
}

export const forever = (): Promise<never> => new Promise(() => {});

export function newLife(clock: Clock): Life {
  const atDeath = new Set<() => void>();
  let isOver = false;

  function onDeath(run: () => void): () => void {
    atDeath.add(run);
    return () => void atDeath.delete(run);
  }

  function after(ms: number, run: () => void): () => void {
    if (isOver) return () => {};
    const cancel = clock.after(ms, () => {
      forget();
      run();
    });
    const forget = onDeath(cancel);
    return () => {
      forget();
      cancel();
    };
  }

  return {
    clock: {
      now: clock.now,
      awakeMs: clock.awakeMs,
      steadyMs: clock.steadyMs,
      soon: (run) => clock.soon(() => isOver || run()),
      after,
      slice: (ms) => clock.slice?.(ms) ?? (() => false),
    },
    get isOver() {
      return isOver;
    },
    sleep: (ms) => new Promise((resolve) => after(ms, resolve)),
    onDeath,
    kill() {
      isOver = true;
      for (const run of [...atDeath]) run();
      atDeath.clear();
    },
  };
}
