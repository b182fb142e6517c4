/** A clock that can be stopped, as it is for a process that is frozen. */

import type { Cancel, Clock } from '../../../host/kernel/ports.ts';

export interface Pausable {
  /** While it is paused nothing that it was given runs, and `awakeMs` stands still. */
  readonly clock: Clock & { awakeMs(): number };
  readonly isPaused: boolean;
  pause(): void;
  resume(): void;
}

interface Timer {
  at: number;
  run(): void;
  cancel?: Cancel;
}

export function pausable(base: Clock): Pausable {
  const baseMs = base.awakeMs ?? base.now;
  const timers = new Set<Timer>();
  const held: (() => void)[] = [];
  let pausedAt: number | undefined;
  let missedMs = 0;

  const awakeMs = (): number => (pausedAt ?? baseMs()) - missedMs;
  function soon(run: () => void): void {
    base.soon(() => (pausedAt === undefined ? run() : held.push(run)));
  }
  function set(timer: Timer): void {
    timer.cancel = base.after(timer.at - awakeMs(), () => {
      timers.delete(timer);
      timer.run();
    });
  }

  return {
    clock: {
      now: base.now,
      awakeMs,
      steadyMs: base.steadyMs ?? baseMs,
      soon,
      after(ms, run) {
        const timer: Timer = { at: awakeMs() + ms, run };
        timers.add(timer);
        if (pausedAt === undefined) set(timer);
        return () => {
          timers.delete(timer);
          timer.cancel?.();
        };
      },
    },
    get isPaused() {
      return pausedAt !== undefined;
    },
    pause() {
      pausedAt ??= baseMs();
      for (const { cancel } of timers) cancel?.();
    },
    resume() {
      if (pausedAt === undefined) return;
      missedMs += baseMs() - pausedAt;
      pausedAt = undefined;
      for (const timer of timers) set(timer);
      for (const run of held.splice(0)) soon(run);
    },
  };
}
