/**
 * Where `--report` goes. A report in the workspace must be no change to the work when that is
 * resumed, so the data folder keeps what each one replaced, and the next run puts that back.
 */

import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { attempt, isWithin, realPath, Tree } from '../../../host/adapters/workspace/tree.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { Setup } from '../../config/setup.ts';

export interface ReportFile {
  /** Takes back an earlier run's report in the workspace. Any other file is left as it is. */
  withdraw(): void;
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
    if (stats) accessSync(given, constants.W_OK | (isInWork ? constants.R_OK : 0));
    if (isInWork) accessSync(dirname(path), constants.W_OK);
    if (!stats) {
      writeFileSync(path, '', { flag: 'wx' });
      rmSync(path);
    }
  } catch (error) {
    throw refusal(messageOf(error));
  }

  if (!isInWork)
    return { withdraw() {}, write: (markdown) => writeFileSync(resolve(given), markdown) };

  const recordOf = (report: string | Buffer): string =>
    join(setup.data, 'reports', createHash('sha256').update(path).update(report).digest('hex'));
  const isFile = (): boolean => attempt(() => lstatSync(path).isFile()) ?? false;
  return {
    withdraw() {
      const record = isFile() && recordOf(readFileSync(path));
      if (!record || !existsSync(record)) return;
      if (existsSync(join(record, 'replaced'))) copyFileSync(join(record, 'replaced'), path);
      else rmSync(path);
      rmSync(record, { recursive: true });
    },
    write(markdown) {
      // The agent may have put a link in the way.
      if (realPath(dirname(path)) !== dirname(path))
        throw new Error('Its folder has become a link.');

      const record = recordOf(markdown);
      mkdirSync(record, { recursive: true });
      if (isFile()) copyFileSync(path, join(record, 'replaced'));
      rmSync(path, { force: true });
      writeFileSync(path, markdown, { flag: 'wx' });
    },
  };
}
