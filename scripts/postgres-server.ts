/** Runs a PostgreSQL server of one's own on loopback, for tests, trials and a cluster on one machine. */

import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';

export const HOW_TO_INSTALL =
  'PostgreSQL was not found. Install it (Debian: apt-get install postgresql), or put initdb on the PATH.';

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = '/usr/lib/postgresql';
const START_MS = 60_000;

export interface PostgresServer {
  url: string;
  port: number;
  query(sql: string): Promise<Record<string, unknown>[]>;
  /** Takes the server down and keeps its files. SIGQUIT does so as a crash would. */
  halt(signal?: 'SIGINT' | 'SIGQUIT'): Promise<void>;
  /** Brings it up again, on the same port. */
  start(): Promise<void>;
  /** Takes it down and deletes its files. */
  stop(): Promise<void>;
}

export interface PostgresOptions {
  settings?: Record<string, string>;
  /** Makes it a standby of that server. */
  standbyOf?: PostgresServer;
}

/** The folder of the server's programs. */
export function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN)
    ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a))
    : [];
  const initdb = [
    ...(process.env.PATH ?? '').split(delimiter),
    ...versions.map((version) => join(DEBIAN, version, 'bin')),
  ]
    .map((folder) => join(folder, 'initdb'))
    .find((file) => existsSync(file));
  // The PATH may have links to only some of them.
  return initdb && dirname(realpathSync(initdb));
}

/** The server refuses to run as root. */
function account(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const idOf = (flag: string): number => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: idOf('-u'), gid: idOf('-g') };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await promisify(server.close).call(server);
  return port;
}

export async function launchPostgres({
  settings = {},
  standbyOf,
}: PostgresOptions = {}): Promise<PostgresServer> {
  const programs = findPostgres();
  if (!programs) throw new Error(HOW_TO_INSTALL);

  const [folder, user] = [mkdtempSync(join(tmpdir(), 'pinhold-postgres-')), account()];
  if (user) chownSync(folder, user.uid, user.gid);
  const asUser = { ...user, cwd: folder };
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(join(programs, program), ['-D', folder, '--no-sync', ...args], asUser);
  const remove = (): void => rmSync(folder, { recursive: true, force: true });

  try {
    if (standbyOf) await run('pg_basebackup', '-d', standbyOf.url, '-R', '--checkpoint=fast');
    else await run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale');
  } catch (error) {
    remove();
    throw error;
  }

  // Only now, since a port does not stay free for long.
  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const flags = Object.entries({
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    port,
    ...settings,
  }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  let child: ChildProcess | undefined;
  const isRunning = (): boolean => child?.exitCode === null && child.signalCode === null;
  const quit = (): void => void child?.kill('SIGQUIT');

  async function query(sql: string): Promise<Record<string, unknown>[]> {
    const client = new pg.Client({ connectionString: url }).on('error', () => {});
    try {
      await client.connect();
      return (await client.query(sql)).rows;
    } finally {
      await client.end();
    }
  }

  async function start(): Promise<void> {
    let log = '';
    child = spawn(join(programs as string, 'postgres'), ['-D', folder, ...flags], {
      ...asUser,
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    child.stderr?.on('data', (text) => {
      log = (log + text).slice(-2_000);
    });
    process.once('exit', quit);

    for (const giveUpAt = Date.now() + START_MS; !(await query('SELECT').catch(() => false)); ) {
      if (!isRunning() || Date.now() > giveUpAt)
        throw new Error(`PostgreSQL did not start:\n${log}`);
      await setTimeout(50);
    }
  }

  async function halt(signal: 'SIGINT' | 'SIGQUIT' = 'SIGINT'): Promise<void> {
    process.off('exit', quit);
    if (isRunning() && child?.kill(signal)) await once(child, 'exit');
  }

  async function stop(): Promise<void> {
    await halt('SIGQUIT');
    remove();
  }

  await start().catch((error) => stop().then(() => Promise.reject(error)));
  return { url, port, query, halt, start, stop };
}
