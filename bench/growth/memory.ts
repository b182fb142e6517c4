/** Memory after a tenth of a long run, by when the caches are full, and at its end. */

import { createHost } from '../../dist/src/index.js';
import { cycleOn, instantModel } from '../support/job.ts';
import { MB, median, repeat } from '../support/measure.ts';
import { answerParent } from '../support/processes.ts';
import { type Figure, many, type PartOptions, scaled } from './index.ts';

const READINGS = 20;

type Usage = Pick<NodeJS.MemoryUsage, 'heapUsed' | 'rss'>;

await answerParent(async ({ folder: data, scale }: PartOptions): Promise<Figure[]> => {
  const host = await createHost({ data, model: instantModel });
  const tenth = scaled(10_000, scale);

  /** The store's buffers fill and empty, so it is the median of readings over the last tenth. */
  async function after(cycles: number): Promise<Usage> {
    await repeat(cycles - tenth, () => cycleOn(host));
    const readings: Usage[] = [];
    while (readings.length < READINGS) {
      await repeat(tenth / READINGS, () => cycleOn(host));
      globalThis.gc?.();
      readings.push(process.memoryUsage());
    }
    const of = (kind: keyof Usage): number => median(readings.map((reading) => reading[kind]));
    return { heapUsed: of('heapUsed'), rss: of('rss') };
  }
  const [early, late] = [await after(tenth), await after(9 * tenth)];
  await host.close();

  const figure = (name: string, kind: keyof Usage): Figure => ({
    what: `${name} after ${many(10 * tenth)} cycles, over after ${many(tenth)}`,
    value: late[kind] / early[kind],
    unit: '×',
    aim: { atMost: 1.2 },
    from: `${(late[kind] / MB).toFixed(0)} and ${(early[kind] / MB).toFixed(0)} MB`,
  });
  return [figure('live heap', 'heapUsed'), figure('resident', 'rss')];
});
