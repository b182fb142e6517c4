/** Walls on Linux, as arguments to bubblewrap. It makes its mounts in the order given. */

import { statSync } from 'node:fs';
import { constants, homedir } from 'node:os';
import { join } from 'node:path';
import { type Ended, type Launch, notStarted, PART_OF_OUTPUT } from './process.ts';
import { accessAt, linkTarget, pinnedFolders, type Rule, type Walls } from './sandbox-walls.ts';
import { attempt, realPath } from './tree.ts';

/** As process 1, so that bubblewrap ends only once the kernel has ended everything inside. */
const INIT = ['/bin/sh', '-c', '"$@"; exit $?', 'sh'];

const FILE_POWERS = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_CHOWN'];

/** What a process is usually killed by. Bubblewrap reports each as an exit code above 128. */
const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGABRT', 'SIGBUS', 'SIGKILL', 'SIGSEGV', 'SIGTERM'] as const;

/** As in a container with a mounted project. In a user namespace, root could not write there. */
export function isRootInOthersFolder(folder: string): boolean {
  return process.getuid?.() === 0 && (attempt(() => statSync(folder).uid) ?? 0) !== 0;
}

/** Either a user or a process namespace keeps the host's environment and files out of /proc. */
function namespaces({ level, network, root }: Walls): { args: string[]; hasOwnProcesses: boolean } {
  const staysRoot = isRootInOthersFolder(root);
  const hasOwnProcesses = level === 'full' || staysRoot;
  const args = [
    ...['--cap-drop', 'ALL'],
    ...(staysRoot ? FILE_POWERS.flatMap((power) => ['--cap-add', power]) : ['--unshare-user']),
    ...(hasOwnProcesses ? ['--unshare-pid'] : []),
    ...(level === 'full' ? ['--as-pid-1', '--die-with-parent', '--unshare-ipc'] : []),
    ...(network ? [] : ['--unshare-net']),
  ];
  return { args, hasOwnProcesses };
}

/**
 * A folder cannot be renamed while it is a mount point anywhere in the sandbox. Mounting it where
 * it stands would also stop files being renamed into it, so it is mounted in a second view, which
 * the real /dev then covers.
 */
function pins(walls: Walls): string[] {
  const folders = pinnedFolders(walls);
  if (folders.length === 0) return [];
  const writable = walls.rules.filter(({ access }) => access === 'write').map(({ path }) => path);
  return [...writable, ...folders].flatMap((path) => ['--dev-bind', path, join('/dev', path)]);
}

export function inBubblewrap(program: string, walls: Walls, launch: Launch): Launch {
  const { level, rules } = walls;
  const { args, hasOwnProcesses } = namespaces(walls);
  const isFull = level === 'full';
  const home = realPath(homedir());
  const sealed: string[] = [];
  let emptyInputs = 0;

  function mount({ path, access }: Rule): string[] {
    if (access === 'read') return ['--ro-bind', path, path];
    if (access === 'write') return [isFull ? '--bind' : '--dev-bind', path, path];
    if (!attempt(() => statSync(path))?.isDirectory())
      return ['--ro-bind-data', String(3 + emptyInputs++), path];
    if (path !== home) sealed.push(path);
    return ['--tmpfs', path];
  }

  const links = walls.links.filter((link) => (accessAt(rules, link) ?? 'hidden') === 'hidden');
  // The loader reads these, and they may name a folder that the agent can write.
  const loader = Object.entries(launch.env).filter(([name]) => name.startsWith('LD_'));
  const env = Object.entries(launch.env).filter(([name]) => !name.startsWith('LD_'));

  const argv = [
    ...[program, ...args],
    ...rules.filter(({ path }) => path === '/').flatMap(mount),
    ...pins(walls),
    ...(isFull ? ['--dev', '/dev', '--tmpfs', '/tmp'] : ['--dev-bind', '/dev', '/dev']),
    ...(hasOwnProcesses ? ['--proc', '/proc'] : []),
    ...(isFull && accessAt(rules, home) === undefined ? ['--dir', home] : []),
    ...rules.filter(({ path }) => path !== '/').flatMap(mount),
    ...links.flatMap((link) => ['--symlink', linkTarget(link) ?? '.', link]),
    ...sealed.flatMap((path) => ['--remount-ro', path]),
    ...loader.flatMap(([name, value]) => ['--setenv', name, value]),
    ...(isFull ? ['--setenv', 'TMPDIR', '/tmp'] : []),
    ...['--chdir', launch.cwd, '--', ...(isFull ? INIT : []), ...launch.argv],
  ];
  return { ...launch, argv, env: Object.fromEntries(env), emptyInputs };
}

/** How the program itself ended, from how bubblewrap did. */
export function throughBubblewrap(ended: Ended, { isShell }: Launch): Ended {
  const { exitCode, output } = ended;
  const complaint = exitCode === 1 ? /^bwrap: (.*)\n$/.exec(output)?.[1] : undefined;
  if (complaint) {
    const [, program, why] = /^execvp (.*): ([^:]*)$/.exec(complaint) ?? [];
    if (!program) return notStarted(`The sandbox could not be made: ${complaint}`);
    return notStarted(
      why === 'Permission denied'
        ? `"${program}" is not executable.`
        : `The program "${program}" was not found.`,
    );
  }

  const signal = SIGNALS.find((name) => exitCode === 128 + constants.signals[name]);
  if (!signal || isShell) return ended;
  return {
    how: 'killed',
    exitCode: null,
    output: `${output}\n[It was killed by ${signal}.]`.trimStart(),
    gap: PART_OF_OUTPUT,
  };
}
