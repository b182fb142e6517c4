/** The operating system's sandbox: finding it, proving that it works, and running in it. */

import { chownSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { headline } from '../../../actors/kernel/text.ts';
import { messageOf } from '../../kernel/errors.ts';
import { inFolder } from '../../kernel/folder.ts';
import { BOUNDS } from './limits.ts';
import { type Ended, type Launch, runProcess } from './process.ts';
import { inBubblewrap, isRootInOthersFolder, throughBubblewrap } from './sandbox-linux.ts';
import { inSeatbelt } from './sandbox-macos.ts';
import { watchReserved } from './sandbox-reserved.ts';
import { foldersIn } from './sandbox-toolchains.ts';
import { fullWalls, secretsWalls, type Walls } from './sandbox-walls.ts';
import { isWithin, realPath, Tree } from './tree.ts';

export interface Sandbox {
  name: 'bubblewrap' | 'sandbox-exec';
  program: string;
}

export interface NoSandbox {
  problem: string;
  fix: string;
}

const INSTALL = 'Install the package bubblewrap.';
const RESTRICTED =
  'Let bubblewrap make user namespaces: on Ubuntu with an AppArmor profile, in a container with its security options.';

export async function runWithin(
  { name, program }: Sandbox,
  walls: Walls,
  launch: Launch,
  signal: AbortSignal,
): Promise<Ended> {
  if (name === 'sandbox-exec')
    return inFolder({}, (folder) => runProcess(inSeatbelt(program, walls, launch, folder), signal));

  const undo = watchReserved(walls);
  let ended: Ended;
  let undone: string[];
  try {
    ended = throughBubblewrap(
      await runProcess(inBubblewrap(program, walls, launch), signal),
      launch,
    );
  } finally {
    undone = undo();
  }
  return { ...ended, output: [ended.output, ...undone.map((line) => `[${line}]`)].join('\n') };
}

/** A sandbox that starts is not enough: it must let one file be written and keep another hidden. */
function probe(
  sandbox: Sandbox,
  level: Walls['level'],
  owner: string,
): Promise<string | undefined> {
  return inFolder({ 'data/secret': 'secret\n' }, async (root) => {
    if (isRootInOthersFolder(owner)) chownSync(root, statSync(owner).uid, -1);

    const tree = new Tree(root, { data: join(root, 'data'), secrets: [] });
    const walls = level === 'full' ? fullWalls(tree, {}, {}, []) : secretsWalls(tree);
    const argv = ['/bin/sh', '-c', 'echo > written && ! read line < data/secret'];
    const launch = { argv, cwd: root, env: {}, timeoutSeconds: BOUNDS.probeSeconds };
    const { exitCode, output } = await runWithin(sandbox, walls, launch, NEVER);
    if (exitCode === 0 && existsSync(join(root, 'written'))) return undefined;
    return headline(output.replace(/^.*could not be made: /, ''), 300) || 'its walls did not hold';
  });
}

const NEVER: AbortSignal = new AbortController().signal;
const probes: Map<string, Promise<string | undefined>> = new Map();

function installed(root: string): Sandbox | undefined {
  if (process.platform === 'darwin')
    return { name: 'sandbox-exec', program: '/usr/bin/sandbox-exec' };

  // `npx` puts a folder of the workspace on the PATH, where an agent could leave a "bwrap" of its own.
  const program = foldersIn(process.env.PATH)
    .filter((folder) => !folder.includes('node_modules'))
    .map((folder) => join(folder, 'bwrap'))
    .find((path) => existsSync(path) && !isWithin(root, path) && !isWithin(root, realPath(path)));
  return program === undefined ? undefined : { name: 'bubblewrap', program };
}

/** The sandbox that works here for a workspace at `root`. Each kind is tried once in a process. */
export async function findSandbox(
  level: Walls['level'],
  root: string,
): Promise<Sandbox | NoSandbox> {
  if (!['linux', 'darwin'].includes(process.platform))
    return { problem: 'This system has no sandbox.', fix: 'Use Linux, WSL 2 or macOS.' };
  const sandbox = installed(root);
  if (!sandbox) return { problem: 'There is no bwrap on the PATH.', fix: INSTALL };

  const key = `${sandbox.program} ${level} ${isRootInOthersFolder(root)}`;
  if (!probes.has(key)) probes.set(key, probe(sandbox, level, root).catch(messageOf));
  const problem = await probes.get(key);
  if (problem === undefined) return sandbox;
  return {
    problem: `${sandbox.name} does not work here: ${problem.replace(/\.$/, '')}.`,
    fix: sandbox.name === 'bubblewrap' ? RESTRICTED : 'Run Pinhold outside any other sandbox.',
  };
}
