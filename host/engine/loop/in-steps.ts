import type { Sliced } from '../../../actors/kernel/slices.ts';
import type { Clock } from '../../kernel/ports.ts';
import { runSlice } from '../../kernel/slices.ts';
import type { Loop } from './loop.ts';
import type { Step } from './step.ts';

/**
 * Runs long work that writes, each slice as a step of its own. Short work is therefore one step.
 *
 * The step that `start` is given stands for whichever is running, so nothing that it hands out, such
 * as a table's handle, may be kept across a `yield`. The work must be safe to begin again, which it
 * does if one of its steps is rolled back.
 */
export async function inSteps<T>(
  { loop, clock }: { loop: Loop; clock: Clock },
  agent: string,
  cause: string,
  start: (step: Step) => Sliced<T>,
): Promise<T> {
  let running: Step;
  const current = new Proxy({} as Step, {
    get(_, name) {
      const member = Reflect.get(running, name);
      return typeof member === 'function' ? member.bind(running) : member;
    },
  });

  for (let work: Sliced<T> | undefined; ; ) {
    let runs = 0;
    const next = await loop.submit({
      agent,
      cause,
      run(step) {
        running = step;
        if (++runs > 1 || !work) work = start(current);
        // The events that it has sent count towards the slice too.
        return runSlice(clock, work, () => step.runToRest());
      },
    });
    if (next.done) return next.value;
  }
}
