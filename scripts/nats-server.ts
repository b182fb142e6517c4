/** Unpacks the system's `nats-server` package into `.cache`, without root, unless one is at hand. */

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import {
  cachedNatsServer,
  findNatsServer,
  HOW_TO_INSTALL,
} from '../host/adapters/bus/nats/find-server.ts';
import { messageOf } from '../host/kernel/errors.ts';

const COMMAND_MS = 120_000;

async function unpackInto(folder: string): Promise<string> {
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(program, args, { cwd: folder, timeout: COMMAND_MS });

  try {
    await run('apt-get', 'download', 'nats-server');
  } catch {
    // Container images ship without package lists, and only root may update the system's.
    const lists = join(folder, 'lists');
    await mkdir(join(lists, 'partial'), { recursive: true });
    const own = ['-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${folder}`];
    await run('apt-get', ...own, 'update');
    await run('apt-get', ...own, 'download', 'nats-server');
  }

  const archive = (await readdir(folder)).find((name) => name.endsWith('.deb'));
  if (archive === undefined) throw new Error('apt-get downloaded no package');
  await run('dpkg', '-x', archive, 'files');

  const bins = ['sbin', 'bin'].map((bin) => join(folder, 'files', 'usr', bin));
  const found = bins.map((bin) => join(bin, 'nats-server')).find((path) => existsSync(path));
  if (found === undefined) throw new Error('the package holds no nats-server');
  await run(found, '--version');
  return found;
}

/** Gives the program's path, or says how to get it and gives `undefined`. */
export async function obtainNatsServer(): Promise<string | undefined> {
  const found = findNatsServer();
  if (found) return found;

  const target = cachedNatsServer();
  let folder: string | undefined;
  try {
    await mkdir(dirname(target), { recursive: true });
    folder = await mkdtemp(`${target}-`);
    // A rename, so that a run beside this one never finds half a program.
    await rename(await unpackInto(folder), target);
    return target;
  } catch (error) {
    const cause = messageOf(error).trim().split('\n').at(-1);
    console.warn(`nats-server could not be unpacked (${cause}). To use it, ${HOW_TO_INSTALL}.`);
    return undefined;
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const program = await obtainNatsServer();
  if (program) console.log(`nats-server is at ${program}`);
}
