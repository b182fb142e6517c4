/** Counts that do not depend on the machine's speed, and so can fail a run. */

import { systemClock } from '../../dist/host/kernel/ports.js';
import type { ModelFunction } from '../../dist/src/index.js';
import { openHost } from '../../dist/src/library/create-host.js';
import { cycleOn, instantModel } from '../support/job.ts';
import { drive } from '../support/measure.ts';

const CYCLES = 128;
/** The agent's two, the writer's and the verifier's. */
const CALLS_PER_CYCLE = 4;

export async function commitsPerCycle(data: string): Promise<{ at1: number; at64: number }> {
  let [calls, commits] = [0, 0];
  const model: ModelFunction = (request) => {
    calls++;
    return instantModel(request);
  };
  // A batch would otherwise end with its time, and so sooner on a slow machine.
  const { slice: _, ...clock } = systemClock;
  const { host } = await openHost({ data, model }, { clock });
  host.agent('default').subscribe(() => commits++);

  async function countAt(lanes: number): Promise<number> {
    [calls, commits] = [0, 0];
    await drive(
      lanes,
      (begun) => begun < CYCLES,
      () => cycleOn(host),
    );
    if (calls !== CYCLES * CALLS_PER_CYCLE)
      throw new Error(`${CYCLES} cycles made ${calls} model calls, not ${CALLS_PER_CYCLE} each.`);
    return commits / CYCLES;
  }

  try {
    const [at1, at64] = [await countAt(1), await countAt(64)];
    if (at1 <= 6 && at64 < 1) return { at1, at64 };
    throw new Error(
      `A cycle took ${at1} commits alone (at most 6) and ${at64} among 64 (under 1).`,
    );
  } finally {
    await host.close();
  }
}
