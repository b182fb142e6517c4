/** Fires stored timers. It sleeps until the earliest one, and never reads more than a page. */

import type { Logger } from 'pino';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Cancel, Clock } from '../../kernel/ports.ts';
import type { Store } from '../../record/port.ts';
import type { TimerRow } from '../../record/tables.ts';
import { clockJumps } from './clock-jumps.ts';
import type { Loop } from './loop.ts';
import type { Step } from './step.ts';

/** Few enough that a message is not kept waiting behind them. */
const TIMERS_PER_WAKE = 32;
/** It wakes at least this often, which is its heartbeat and how an idle host notices a jump. */
const LONGEST_SLEEP_MS = 30 * SECOND_MS;

export class Timers {
  readonly #loop: Loop;
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #jump: () => number;
  #cancel: Cancel | undefined;
  /** When it will next look. Before it starts and while it is firing, nothing brings that forward. */
  #wakeAt: number = -Infinity;
  #stopped: boolean = false;

  heartbeatAt: number | undefined;

  constructor(loop: Loop, store: Store, clock: Clock, logger: Logger) {
    this.#loop = loop;
    this.#store = store;
    this.#clock = clock;
    this.#jump = clockJumps(loop, store, clock, logger);
    loop.beforeBatch = () => this.followClock();
    loop.onCommit((batch) => {
      const earliest = Math.min(...batch.map(({ earliestTimer }) => earliestTimer));
      if (earliest < this.#wakeAt) this.#sleepUntil(earliest);
    });
  }

  start(): void {
    this.#wake();
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel?.();
  }

  /** Makes up for a jump of the clock, if there has been one. */
  followClock(): void {
    const by = this.#stopped ? 0 : this.#jump();
    if (by === 0) return;
    if (this.heartbeatAt !== undefined) this.heartbeatAt += by;
    if (this.#wakeAt > -Infinity) this.#sleepUntil(this.#clock.now());
  }

  #sleepUntil(time: number): void {
    if (this.#stopped) return;
    const now = this.#clock.now();
    this.#wakeAt = Math.min(time, now + LONGEST_SLEEP_MS);
    this.#cancel?.();
    this.#cancel = this.#clock.after(Math.max(0, this.#wakeAt - now), () => this.#wake());
  }

  #wake(): void {
    if (this.#stopped) return;
    this.#wakeAt = -Infinity;
    this.followClock();
    const now = this.#clock.now();
    this.heartbeatAt = now;

    const earliest = this.#store.nextTimers(1)[0]?.dueAt ?? Infinity;
    if (earliest > now) {
      this.#sleepUntil(earliest);
      return;
    }

    const due = this.#store.nextTimers(TIMERS_PER_WAKE).filter(({ dueAt }) => dueAt <= now);
    Promise.all(due.map((timer) => this.#fire(timer))).then(
      () => this.#wake(),
      () => this.#sleepUntil(Infinity),
    );
  }

  #fire({ agent, actor, key, dueAt, event }: TimerRow): Promise<void> {
    const consume = (step: Step): void => step.consume({ actor, key, dueAt });
    return this.#loop.submit({
      agent,
      cause: 'timer',
      own: { actor, consume },
      run(step) {
        // An earlier step in the batch may have cancelled it or set it anew.
        if (!step.get('timers', { actor, key, dueAt })) return;
        // An actor that cannot be read keeps its timers, for a release that can read it.
        if (!step.setAsideIfUnreadable(actor)) consume(step);
        step.deliver(actor, event);
      },
    });
  }
}
