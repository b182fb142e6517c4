import type { Sliced } from '../../../actors/kernel/slices.ts';
import type { Cancel, Clock } from '../../kernel/ports.ts';
import { runSlice } from '../../kernel/slices.ts';
import type { Loop } from './loop.ts';
import type { Step } from './step.ts';

/**
 * Runs long work that writes, each slice as a step of its own. Short work is therefore one step.
 *
 * The step that `start` is given stands for whichever is running, so nothing that it hands out, such
 * as a table's handle, may be kept across a `yield`. The work must be safe to begin again, which it
 * does if one of its steps is rolled back. With `isAlone`, no other step of the agent comes between.
 */
export async function inSteps<T>(
  { loop, clock }: { loop: Loop; clock: Clock },
  agent: string,
  cause: string,
  start: (step: Step) => Sliced<T>,
  { isAlone = false } = {},
): Promise<T> {
  let running: Step;
  const current = new Proxy({} as Step, {
    get(_, name) {
      const member = Reflect.get(running, name);
      return typeof member === 'function' ? member.bind(running) : member;
    },
  });

  let release: Cancel | undefined;
  try {
    for (let work: Sliced<T> | undefined; ; ) {
      let runs = 0;
      const next = await loop.submit({
        agent,
        cause,
        hasReserved: release !== undefined,
        run(step) {
          running = step;
          if (++runs > 1 || !work) work = start(current);
          // The events that it has sent count towards the slice too.
          const next = runSlice(clock, work, () => step.runToRest());
          if (isAlone && !next.done) release ??= loop.reserve(agent);
          return next;
        },
      });
      if (next.done) return next.value;
    }
  } finally {
    release?.();
  }
}
