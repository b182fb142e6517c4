/** A loopback server of the host's own, closed to other users and kept up until it is stopped. */

import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { backoffMs, SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { messageOf } from '../../../kernel/errors.ts';
import { abortable } from '../../../kernel/ports.ts';
import { writePrivate } from '../../../kernel/private-file.ts';
import { type Launch, launchServer, type ServerProcess, STOP_MS } from './server-process.ts';

export interface PrivateServer {
  /** Without the token. */
  url: string;
  token: string;
  /** Holds the URL with the token, for its owner's eyes alone. */
  urlFile: string;
  stop(): Promise<void>;
}

const PORT_POLL_MS = 25;

/** The last run's address is used again, so that workers find the host after its restart. */
async function lastAddress(urlFile: string): Promise<{ token: string; port: number } | undefined> {
  const text = await readFile(urlFile, 'utf8').catch(() => '');
  const [, token, port] = /^nats:\/\/([0-9a-f]{48})@127\.0\.0\.1:(\d+)$/.exec(text.trim()) ?? [];
  return token && Number(port) < 2 ** 16 ? { token, port: Number(port) } : undefined;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((answer) => {
    const probe = createServer((socket) => socket.destroy());
    probe.on('error', () => answer(false));
    probe.listen(port, '127.0.0.1', () => probe.close(() => answer(true)));
  });
}

/** A killed host's server takes a moment to go. Whatever holds the port after that is not ours. */
async function comesFree(port: number): Promise<boolean> {
  for (let waitedMs = 0; waitedMs < STOP_MS + SECOND_MS; waitedMs += PORT_POLL_MS) {
    if (await isFree(port)) return true;
    await sleep(PORT_POLL_MS);
  }
  return false;
}

/** Starts the server again whenever it ends. Gives the function that stops it for good. */
function keepUp(first: ServerProcess, launch: Launch, logger: Logger): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  let server = first;

  /** Ends only by rejecting, once it is stopped. */
  async function watch(): Promise<never> {
    const lastLine = await abortable(server.ended, signal);
    logger.warn({ lastLine }, 'the private NATS server ended; starting it again');
    for (let tries = 1; ; tries++) {
      await sleep(backoffMs(tries, 100, 5 * SECOND_MS), undefined, { signal });
      try {
        server = await launchServer(launch);
        return watch();
      } catch (error) {
        logger.warn({ problem: messageOf(error) }, 'the private NATS server did not start');
      }
    }
  }

  const watching = watch().catch(() => {});
  return async () => {
    stopping.abort();
    await watching;
    await server.stop();
  };
}

export async function startPrivateServer(
  program: string,
  data: string | undefined,
  logger: Logger,
): Promise<PrivateServer> {
  const home = data ?? (await mkdtemp(join(tmpdir(), 'pinhold-nats-')));
  const scratch = data === undefined ? home : undefined;
  const folder = resolve(home, 'nats');
  const configFile = join(folder, 'server.conf');
  const urlFile = join(home, 'nats.url');
  const removeScratch = async (): Promise<void> => {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  };

  const last = await lastAddress(urlFile);
  const kept = last && (await comesFree(last.port)) ? last : undefined;
  const token = kept?.token ?? randomBytes(24).toString('hex');
  const args = ['--config', configFile, '--jetstream', '--store_dir', folder];
  const launch: Launch = { program, args, folder, scratch };

  let server: ServerProcess | undefined;
  try {
    // In a file, because any user can read a command line.
    writePrivate(configFile, `authorization { token: "${token}" }`);
    server = await launchServer({ ...launch, port: kept?.port });
    writePrivate(urlFile, `nats://${token}@127.0.0.1:${server.port}`);
  } catch (error) {
    await server?.stop();
    await removeScratch();
    throw error;
  }

  const { port } = server;
  const stop = keepUp(server, { ...launch, port }, logger);
  return {
    url: `nats://127.0.0.1:${port}`,
    token,
    urlFile,
    stop: () => stop().then(removeScratch),
  };
}
