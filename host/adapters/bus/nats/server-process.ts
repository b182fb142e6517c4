/** One run of `nats-server`, which ends when this process does, however this process ends. */

import { spawn } from 'node:child_process';
import { SECOND_MS } from '../../../../actors/kernel/limits.ts';

/** How long the server has to flush its files before it is killed. */
export const STOP_MS = 2 * SECOND_MS;
const START_MS = 20 * SECOND_MS;
const KEPT_LOG_CHARACTERS = 16_384;

/**
 * Stands between this process and the server, and stops the server when its own input closes,
 * which the system does even after SIGKILL. It is text so that it runs with no loader or build.
 */
const SUPERVISOR = `
const [scratch, cwd, program, ...args] = process.argv.slice(1);
const server = require('node:child_process').spawn(program, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'] });
let isOrphan = false;
const stop = () => {
  server.kill('SIGINT');
  setTimeout(() => server.kill('SIGKILL'), ${STOP_MS});
};
process.on('SIGTERM', stop).on('SIGINT', stop);
process.stdin.resume().on('close', () => {
  isOrphan = true;
  stop();
});
process.stderr.on('error', () => {});
server.stderr.on('data', (text) => process.stderr.write(text));
server.on('error', (error) => console.error(error.message));
server.on('close', () => {
  if (isOrphan && scratch) require('node:fs').rmSync(scratch, { recursive: true, force: true });
  process.exit();
});
`;

export interface ServerProcess {
  port: number;
  /** Resolves with the last line that it logged. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

export interface Launch {
  program: string;
  args: readonly string[];
  /** Where it runs. Version 2.9 can leave a consumer's files there, outside its store. */
  folder: string;
  /** Without one, the system chooses. */
  port?: number | undefined;
  /** A folder to delete once the server has been stopped. */
  scratch?: string | undefined;
}

/** Resolves once the server takes connections on loopback, or rejects with its last words. */
export function launchServer(launch: Launch): Promise<ServerProcess> {
  const { program, args, folder, port, scratch } = launch;
  const listen = ['--addr', '127.0.0.1', '--port', String(port ?? -1)];
  const supervisor = spawn(
    process.execPath,
    ['-e', SUPERVISOR, '--', scratch ?? '', folder, program, ...args, ...listen],
    // Detached, so that Ctrl-C at the terminal leaves the server up while the host closes.
    { detached: true, stdio: 'pipe', env: { ...process.env, NODE_OPTIONS: '' }, windowsHide: true },
  );

  let log = '';
  const ended = new Promise<string>((resolve) => {
    supervisor.on('error', (error) => resolve(error.message));
    supervisor.on('close', () => resolve(log.trim().split('\n').at(-1) || 'it logged nothing'));
  });
  const stop = async (): Promise<void> => {
    supervisor.stdin.destroy();
    await ended;
  };

  supervisor.on('exit', (_code, signal) => {
    if (signal === null || supervisor.pid === undefined) return;
    try {
      // The supervisor was killed before it could stop the server, which is in its group.
      process.kill(-supervisor.pid, 'SIGKILL');
    } catch {
      // The group is empty.
    }
  });

  return new Promise((resolve, reject) => {
    const patience = setTimeout(stop, START_MS);
    ended.then((lastLine) => {
      clearTimeout(patience);
      reject(new Error(lastLine));
    });

    supervisor.stderr.setEncoding('utf8').on('data', (text: string) => {
      log = (log + text).slice(-KEPT_LOG_CHARACTERS);
      const listening = /client connections on \S+:(\d+)[\s\S]*Server is ready/.exec(log);
      if (!listening) return;
      clearTimeout(patience);
      resolve({ port: Number(listening[1]), ended, stop });
    });
  });
}
