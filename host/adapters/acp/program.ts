/** An agent's process, as a stream of protocol messages. Nothing that it starts outlives it or the host. */

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { jsonIn } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { atMost, systemClock } from '../../kernel/ports.ts';
import { RunnerUnusable } from '../runners/port.ts';
import { startWatchdog, whyNot } from '../workspace/process.ts';
import { attempt } from '../workspace/tree.ts';
import type { AcpSettings } from './options.ts';

/** It has this long to save its session before it is killed. */
const STOP_MS = SECOND_MS;
/** These two are for one prompt. A banner or a stray log line is let pass. */
const MOST_MEGABYTES = 128;
const MOST_STRAY_LINES = 1_000;
const KEPT_LOG_CHARACTERS = 400;

const messageSchema = z.looseObject({ jsonrpc: z.literal('2.0') });

export interface Program {
  stream: Stream;
  /** Aborts, with the reason, once the program is of no more use. */
  failed: AbortSignal;
  /** Starts the count of its output afresh. */
  resetCounts(): void;
  /** Resolves once it and all that it started are gone. */
  stop(reason?: Error): Promise<void>;
}

/** It needs its own keys and sign-in, but not what would make it the host's operator. */
function environment(added: Record<string, string>): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PINHOLD_'));
  return { ...Object.fromEntries(inherited), ...added };
}

export function startProgram({ acp: argv, env }: AcpSettings, cwd: string): Program {
  const [program = '', ...args] = argv;
  const mark = randomUUID();
  const child = spawn(program, args, {
    cwd,
    env: { ...environment(env), PWD: cwd, PINHOLD_RUNNER: mark },
    detached: true,
  });
  const { pid } = child;
  const watchdog = startWatchdog(`PINHOLD_RUNNER=${mark}`);
  if (pid !== undefined) watchdog.stdin?.write(`${pid}\n`);
  const [exited, swept] = [child, watchdog].map((one) => once(one, 'exit').catch(() => {}));

  const failure = new AbortController();
  let stopping: Promise<void> | undefined;
  function stop(reason = new Error('it was stopped')): Promise<void> {
    failure.abort(reason);
    stopping ??= (async () => {
      child.stdout.destroy();
      child.stdin.destroy();
      if (pid !== undefined) attempt(() => process.kill(-pid, 'SIGTERM'));
      await atMost(systemClock, STOP_MS, Promise.resolve(exited));
      watchdog.stdin?.end();
      await swept;
      child.kill('SIGKILL');
      child.stderr.destroy();
      await exited;
    })();
    return stopping;
  }

  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    log = (log + text).slice(-KEPT_LOG_CHARACTERS);
  });
  child.stdin.on('error', () => {});
  child.on('error', (error) =>
    stop(new RunnerUnusable(`it could not start. ${whyNot({ argv, cwd }, error)}`)),
  );
  const drained = once(child, 'close').catch(() => {});
  child.on('exit', async (code, signal) => {
    // Its last words may still be in the pipes, which its children may also hold open.
    await atMost(systemClock, STOP_MS / 4, drained);
    const said = headline(stripVTControlCharacters(log), KEPT_LOG_CHARACTERS);
    const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
    stop(new Error(`${program} ${how}${said && `, saying: ${said}`}`));
  });

  let [bytes, strayLines] = [0, 0];
  child.stdout.on('data', ({ length }: Buffer) => {
    bytes += length;
    if (bytes > MOST_MEGABYTES * 2 ** 20)
      stop(new Error(`it sent over ${MOST_MEGABYTES} MB for one prompt`));
  });
  const readable = new ReadableStream<AnyMessage>({
    start(messages) {
      createInterface({ input: child.stdout }).on('line', (line) => {
        if (failure.signal.aborted) return;
        const message = messageSchema.safeParse(jsonIn(line)).data as AnyMessage | undefined;
        if (message) messages.enqueue(message);
        else if (++strayLines > MOST_STRAY_LINES)
          stop(new Error(`it keeps printing what is not ACP, such as "${headline(line, 80)}"`));
      });
    },
    cancel: () => stop(),
  });
  const writable = new WritableStream<AnyMessage>({
    write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
  });

  return {
    stream: { readable, writable },
    failed: failure.signal,
    resetCounts() {
      [bytes, strayLines] = [0, 0];
    },
    stop,
  };
}
