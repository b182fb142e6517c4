/** Runs long work without keeping the event loop from everything else. */

import type { Sliced } from '../../actors/kernel/slices.ts';
import { type Clock, systemClock } from './ports.ts';

/** Several slices and a commit may share one turn of the event loop. */
const SLICE_MS = 10;

export const nextTurn = (clock: Clock): Promise<void> =>
  new Promise((resolve) => clock.soon(resolve));

/** Runs `work` until it ends or the slice is over. */
export function runSlice<T>(
  clock: Clock,
  work: Sliced<T>,
  atPause?: () => void,
): IteratorResult<void, T> {
  const isOver = clock.slice?.(SLICE_MS);
  for (;;) {
    const next = work.next();
    if (next.done) return next;
    atPause?.();
    if (isOver?.()) return next;
  }
}

export async function inSlices<T>(clock: Clock, work: Sliced<T>): Promise<T> {
  for (;;) {
    const next = runSlice(clock, work);
    if (next.done) return next.value;
    await nextTurn(clock);
  }
}

/** The same for work that is async anyway, which awaits this where a generator would yield. */
export function pacer(clock: Clock = systemClock): () => Promise<void> {
  let isOver = clock.slice?.(SLICE_MS);
  return async () => {
    if (!isOver?.()) return;
    // After work that input began, the first comes before any more input is read.
    await nextTurn(clock);
    await nextTurn(clock);
    isOver = clock.slice?.(SLICE_MS);
  };
}
