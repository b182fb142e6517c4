/** The `pinhold` command as real processes, built from the source as it now stands. */

import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, onTestFailed, onTestFinished } from 'vitest';
import { openSite } from '../processes/site.ts';
import { builtOnce } from './builds.ts';
import { bundle } from './bundle.ts';

export { eventually } from '../processes/site.ts';

/**
 * Call it at the top of a test file. It gives a function that makes a test a folder to run commands
 * in. A module in that folder can import `pinhold`. What a test leaves running is killed.
 */
export function usePinhold() {
  let home: string;
  beforeAll(async () => {
    home = await builtOnce(bundle);
  });

  return async () => {
    const site = await openSite(home, await mkdtemp(join(home, 'site-')), (running, args) =>
      onTestFailed(() => console.error(`$ pinhold ${args.join(' ')}\n${running.output()}`)),
    );
    onTestFinished(site.close);
    return site;
  };
}
