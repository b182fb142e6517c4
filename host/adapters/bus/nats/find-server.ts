/** Where `nats-server` is on this machine. */

import { existsSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PinholdError } from '../../../kernel/errors.ts';
import { isProgram } from '../../../kernel/folder.ts';

export const HOW_TO_INSTALL =
  'install it with `apt install nats-server` or `brew install nats-server`, or set PINHOLD_NATS_SERVER to its path';

const PROGRAM = process.platform === 'win32' ? 'nats-server.exe' : 'nats-server';

/** Debian installs it in an sbin folder, which is not on an ordinary user's PATH. */
const SYSTEM_FOLDERS = ['/usr/local/sbin', '/usr/sbin', '/sbin'];

/** Where a copy that was unpacked for this package is kept. */
export function cachedNatsServer(): string {
  // The built file lies one folder deeper than its source.
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'package.json')) && dirname(folder) !== folder)
    folder = dirname(folder);
  return join(folder, '.cache', PROGRAM);
}

export function findNatsServer(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const named = env.PINHOLD_NATS_SERVER;
  if (named) {
    if (isProgram(named)) return resolve(named);
    throw new PinholdError(
      'bad_config',
      `PINHOLD_NATS_SERVER: there is no program at ${named}. Give the path of nats-server, or unset it.`,
    );
  }

  // A relative entry would run whatever has that name in the working folder, where agents write.
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const installed = [...onPath, ...SYSTEM_FOLDERS].map((folder) => join(folder, PROGRAM));
  return [...installed, cachedNatsServer()].find(isProgram);
}
