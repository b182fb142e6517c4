/** Notices that the wall clock was set or the machine slept, and moves the timers that must not care. */

import type { Logger } from 'pino';
import { DAY_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Clock } from '../../kernel/ports.ts';
import type { Store } from '../../record/port.ts';
import type { TimerRow } from '../../record/tables.ts';
import type { Loop } from './loop.ts';
import type { AnyEvent, Step } from './step.ts';

const LEAST_JUMP_MS = SECOND_MS;
/** Longer than any time limit. To a pause that is longer still, a jump makes little difference. */
const HORIZON_MS = DAY_MS;

function move(step: Step, timer: TimerRow, by: number): void {
  // A turn whose clock is running also counts its time in its context.
  if (step.moveTimer(timer, by) && timer.key === 'clock')
    step.deliver(timer.actor, { type: 'clock.jumped', by } as AnyEvent);
}

/** Gives a function that says how far the clock has jumped since it was last called, mostly 0. */
export function clockJumps(loop: Loop, store: Store, clock: Clock, logger: Logger): () => number {
  const offsetNow = (): number => (clock.awakeMs ? clock.now() - clock.awakeMs() : 0);
  let offset = offsetNow();

  return () => {
    const by = Math.round(offsetNow() - offset);
    if (Math.abs(by) < LEAST_JUMP_MS) return 0;
    offset += by;
    logger.info({ seconds: Math.round(by / SECOND_MS) }, 'the clock jumped, or the host slept');

    for (const timer of store.elapsedTimers(clock.now() - by + HORIZON_MS)) {
      if (by > 0 && timer.kind === 'pause') continue;
      const own = { actor: timer.actor, consume() {} };
      const run = (step: Step): void => move(step, timer, by);
      loop.submit({ agent: timer.agent, cause: 'clock.jumped', own, run }).catch(() => {});
    }
    return by;
  };
}
