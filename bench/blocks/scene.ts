import { join } from 'node:path';
import { cycleOn } from '../support/job.ts';
import { answerParent } from '../support/processes.ts';
import { play } from './index.ts';
import { Stage } from './stage.ts';

/** A process's first request loads and compiles code, whatever its size. */
async function warmUp(folder: string): Promise<void> {
  const stage = new Stage(folder, 1);
  await cycleOn(await stage.open());
  const duty = { rrule: 'FREQ=DAILY', due: new Date().toISOString(), timeZone: 'Asia/Tokyo' };
  await stage.call('recordObligation', 'one', {
    statement: 'Warm up',
    owedBy: 'ann',
    owedTo: 'bob',
    ...duty,
  });
  await stage.close();
}

await answerParent(
  async ({ scene, folder, scale }: { scene: string; folder: string; scale: number }) => {
    await warmUp(join(folder, 'warm'));
    return play(scene, join(folder, 'scene'), scale);
  },
);
