/** Where `--report` goes. It is never in the workspace while the work is, so it is no part of it. */

import { accessSync, constants, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { attempt, isWithin, realPath, Tree } from '../../../host/adapters/workspace/tree.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { Setup } from '../../config/setup.ts';

export interface ReportFile {
  /** Removes an earlier report, which would count as a change and might say "Verified". */
  clear(): void;
  write(markdown: string): void;
}

/** Refuses a path that cannot be written. */
export function reportFile(given: string, folder: string, setup: Setup): ReportFile {
  const refusal = (problem: string): PinholdError =>
    new PinholdError('invalid_input', `--report: cannot write ${given}: ${problem}`);
  const tree = new Tree(folder, setup);
  const path = realPath(resolve(given));
  const stats = attempt(() => statSync(given));

  if (stats?.isDirectory() || /[\\/]$/.test(given)) throw refusal('it is a folder. Name a file.');
  if (tree.isHidden(path)) throw refusal("that is one of the host's own files. Name another.");
  if (!stats && !attempt(() => statSync(dirname(path)))?.isDirectory())
    throw refusal(`there is no folder ${dirname(path)}. Create it first.`);

  const isInWork = isWithin(tree.root, path) && (stats?.isFile() ?? true);
  try {
    if (stats) accessSync(given, constants.W_OK);
    if (isInWork) accessSync(dirname(path), constants.W_OK);
    if (!stats) {
      writeFileSync(path, '', { flag: 'wx' });
      rmSync(path);
    }
  } catch (error) {
    throw refusal(messageOf(error));
  }

  const clear = (): void => {
    // The agent may have put a link in the way.
    if (isInWork && realPath(dirname(path)) !== dirname(path))
      throw new Error('Its folder has become a link.');
    if (isInWork) rmSync(path, { force: true });
  };
  return {
    clear,
    write(markdown) {
      clear();
      writeFileSync(isInWork ? path : resolve(given), markdown, { flag: isInWork ? 'wx' : 'w' });
    },
  };
}
