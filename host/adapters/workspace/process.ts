/** Runs one program in a process group of its own, and sees that none of the group outlives it. */

import { isUtf8 } from 'node:buffer';
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Gap } from '../../../actors/pins/checks.ts';
import { messageOf } from '../../kernel/errors.ts';
import { type Cancel, systemClock } from '../../kernel/ports.ts';
import { BOUNDS } from './limits.ts';
import type { CommandResult } from './port.ts';
import { attempt, codeOf } from './tree.ts';

export interface Launch {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  timeoutSeconds: number;
  /** How many descriptors, from 3 on, to open for it with nothing to read. */
  emptyInputs?: number;
  /** Set for a shell, whose exit code of 128 and a signal's number is given as it is. */
  isShell?: boolean;
}

export interface Ended extends CommandResult {
  how: 'exited' | 'killed' | 'timed_out' | 'not_started';
  /** Set where `output` is not exactly all that it would have printed. */
  gap?: Gap;
}

export const PART_OF_OUTPUT: Gap = {
  at: '/output',
  kind: 'missing',
  what: 'That is only part of its output',
};

const WATCH_IN_SH = `read group || exit; read _; kill -s KILL -- "-$group"
[ -z "$1" ] || for file in $(grep -lzxF "$1" /proc/[0-9]*/environ); do
  file=\${file#/proc/}; kill -s KILL "\${file%/environ}"
done`;
const WATCH_IN_NODE = `const group = Number(require('fs').readFileSync(0, 'utf8'));
if (group) process.kill(-group, 'SIGKILL');`;

/**
 * A host that is killed cannot tidy up, but its pipes close. The watchdog is sent the id of the
 * group, and kills the group when its input ends. Where there is a `/proc`, it also kills those
 * that have left the group but still have `mark`, a unique NAME=VALUE, in their environment.
 */
export function startWatchdog(mark = ''): ChildProcess {
  const [program, args] = existsSync('/bin/sh')
    ? ['/bin/sh', ['-c', WATCH_IN_SH, 'watchdog', mark]]
    : [process.execPath, ['-e', WATCH_IN_NODE]];
  const watchdog = spawn(program, args, {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without it the command still runs, and is still stopped by a host that is alive.
  watchdog.on('error', () => {});
  watchdog.stdin?.on('error', () => {});
  return watchdog;
}

class Tail {
  #kept: Buffer = Buffer.alloc(0);
  #total = 0;

  add(chunk: Buffer): void {
    this.#total += chunk.length;
    this.#kept = Buffer.concat([this.#kept, chunk]).subarray(-BOUNDS.outputBytes);
  }

  /** The host's own remark goes last, where no cut to a shorter tail can lose it. */
  read(remark = ''): Pick<Ended, 'output' | 'gap'> {
    const missing = this.#total - this.#kept.length;
    const printed = stripVTControlCharacters(this.#kept.toString()).replaceAll('\0', '');
    const text = missing > 0 ? `[… ${missing} bytes left out …]\n${printed}` : printed;
    const output = remark === '' ? text : `${text}\n[${remark}]`.trimStart();

    if (missing > 0 || remark !== '') return { output, gap: PART_OF_OUTPUT };
    if (isUtf8(this.#kept)) return { output };
    return {
      output,
      gap: { at: '/output', kind: 'guessed', what: 'Its output is not valid UTF-8' },
    };
  }
}

export function notStarted(reason: string): Ended {
  return { how: 'not_started', exitCode: null, output: `It could not start. ${reason}` };
}

export function whyNot(
  { argv: [program], cwd }: Pick<Launch, 'argv' | 'cwd'>,
  error: unknown,
): string {
  if (!existsSync(cwd)) return 'The workspace folder is gone.';
  if (codeOf(error) === 'ENOENT') return `The program "${program}" was not found.`;
  return codeOf(error) === 'EACCES' ? `"${program}" is not executable.` : messageOf(error);
}

function supervise(child: ChildProcess, launch: Launch, signal: AbortSignal): Promise<Ended> {
  const { pid } = child;
  const tail = new Tail();
  const timers: Cancel[] = [];
  let timedOut = false;
  let hasExited = false;
  let isStopping = false;

  function signalGroup(name: NodeJS.Signals): void {
    if (pid === undefined || (hasExited && !isStopping)) return;
    if (!attempt(() => process.kill(-pid, name))) child.kill(name);
  }
  function stop(): void {
    isStopping = !hasExited;
    signalGroup('SIGTERM');
    timers.push(systemClock.after(BOUNDS.stopMs, () => signalGroup('SIGKILL')));
  }
  function onTimeUp(): void {
    if (hasExited) return;
    timedOut = true;
    stop();
  }
  function stopReading(): void {
    child.stdout?.destroy();
    child.stderr?.destroy();
  }

  timers.push(systemClock.after(launch.timeoutSeconds * SECOND_MS, () => setImmediate(onTimeUp)));
  signal.addEventListener('abort', stop, { once: true });
  child.stdout?.on('data', (chunk) => tail.add(chunk));
  child.stderr?.on('data', (chunk) => tail.add(chunk));
  child.on('exit', () => {
    // A sandbox ends at the first signal, and the program in it is still owed its time to tidy up.
    if (!isStopping) signalGroup('SIGKILL');
    hasExited = true;
    // A daemon that left the group may hold the pipes open for ever.
    timers.push(systemClock.after(BOUNDS.stopMs, () => setImmediate(stopReading)));
  });

  return new Promise<Ended>((resolve, reject) => {
    child.on('error', (error) => {
      if (pid === undefined) resolve(notStarted(whyNot(launch, error)));
    });
    child.on('close', (exitCode, killedBy) => {
      signalGroup('SIGKILL');
      if (signal.aborted) return reject(signal.reason);
      if (timedOut) {
        const printed = tail.read(
          `It was stopped at its time limit of ${launch.timeoutSeconds} s.`,
        );
        return resolve({ how: 'timed_out', exitCode: null, ...printed });
      }
      const printed = tail.read(killedBy ? `It was killed by ${killedBy}.` : '');
      resolve({ how: killedBy ? 'killed' : 'exited', exitCode, ...printed });
    });
  }).finally(() => {
    signal.removeEventListener('abort', stop);
    for (const cancel of timers) cancel();
  });
}

/** Rejects only when aborted, and then not before the program is gone. */
export async function runProcess(launch: Launch, signal: AbortSignal): Promise<Ended> {
  signal.throwIfAborted();
  const { argv, cwd, env, emptyInputs = 0 } = launch;

  let watchdog: ChildProcess | undefined;
  let nothing: number | undefined;
  try {
    watchdog = startWatchdog();
    nothing = openSync(devNull, 'r');
    const child = spawn(argv[0] ?? '', argv.slice(1), {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', ...Array(emptyInputs).fill(nothing)],
    });
    if (child.pid !== undefined) watchdog.stdin?.write(`${child.pid}\n`);
    return await supervise(child, launch, signal);
  } catch (error) {
    signal.throwIfAborted();
    return notStarted(whyNot(launch, error));
  } finally {
    watchdog?.kill('SIGKILL');
    if (nothing !== undefined) closeSync(nothing);
  }
}
