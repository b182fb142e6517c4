/** Puts a host on a port, and takes it off again. */

import { once, setMaxListeners } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import { issuePass } from '../../host/control/pass.ts';
import {
  configuredTokenSchema,
  newSecret,
  OPERATOR_TOKEN_FILE,
  operatorToken,
  secretSchema,
  Tokens,
} from '../../host/control/tokens.ts';
import { checkOptions } from '../../host/kernel/check-input.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import { folderValues } from '../../host/kernel/values.ts';
import { IN_MEMORY } from '../../host/record/open.ts';
import { originSchema } from '../config/origin.ts';
import { connectDirectly } from '../connectors/direct.ts';
import type { Host } from '../library/create-host.ts';
import { errorResponse } from '../library/host/error-response.ts';
import { type Membership, membershipOf } from '../library/host/membership.ts';
import { createApp } from './app.ts';
import { announce } from './discovery.ts';

/** How long closing waits for requests in flight, and for readers to take what they were sent. */
const CLOSE_GRACE_MS = 3 * SECOND_MS;
const IDLE_SWEEP_MS = 20;
/** Longer than clients and proxies keep an idle connection, so none is closed as it is reused. */
const KEEP_ALIVE_MS = 65 * SECOND_MS;

const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface Api {
  url: string;
  /** Opens the dashboard as the operator. It works for a day, and does not hold the token. */
  signInUrl: string;
  /** The operator's token. */
  token: string;
  /** Where that token is kept, unless it was given. */
  tokenFile: string | undefined;
  /** Answers the requests in flight and ends event streams. The host is the caller's to close. */
  close(): Promise<void>;
}

const optionsSchema = z.strictObject({
  /** The host's data folder. With `:memory:`, tokens are not kept and no command can find the host. */
  data: z.string().min(1),
  /** 0 takes any free port. */
  port: z.int().min(0).max(65_535),
  hostname: z.string().min(1).default('127.0.0.1'),
  /** The operator's token. Default: `PINHOLD_TOKEN`, else one kept in the data folder. */
  token: secretSchema.optional(),
  /** Named tokens, besides those made through the API. */
  tokens: z.array(configuredTokenSchema).default([]),
  /** Addresses at which browsers reach the server through a proxy or by a name of the machine. */
  origins: z.array(originSchema).default([]),
  /** The folder of the built dashboard. Default: the package's own. */
  dashboard: z.string().optional(),
  logger: z.custom<Logger>().default(() => pino({ level: 'silent' })),
});

export type ServeOptions = z.input<typeof optionsSchema>;

function serverFor(app: ReturnType<typeof createApp>, membership: Membership | undefined): Server {
  const listener = getRequestListener(app.fetch, {
    hostname: 'localhost',
    overrideGlobalObjects: false,
    errorHandler: () => errorResponse('invalid_input', 'The URL or the Host header is malformed.'),
  });
  return createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    // The adapter takes `..` but not its equal `%2E%2E`. Here both are ids: no path names a file.
    request.url = request.url?.replace(/%2e/gi, '.');
    // So that no client is about to use a connection again when it is closed.
    if (membership?.isLeaving) response.setHeader('Connection', 'close');
    if (membership && request.method !== 'GET') response.once('close', membership.hold());
    void listener(request, response);
  });
}

function listenProblem(error: unknown, hostname: string, port: number): string {
  const fix = 'another with --port (0 takes any free port)';
  switch ((error as NodeJS.ErrnoException).code) {
    case 'EADDRINUSE':
      return `port: ${port} is in use on ${hostname}. Stop what is using it, or choose ${fix}.`;
    case 'EACCES':
      return `port: this user may not listen on ${port}. Choose ${fix}.`;
    default:
      return `hostname: cannot listen on ${hostname} (${messageOf(error)}). Give an address of this machine.`;
  }
}

/** Gives a URL at which this machine reaches the server. */
async function listen(server: Server, hostname: string, port: number): Promise<string> {
  try {
    await once(server.listen(port, hostname), 'listening');
  } catch (cause) {
    throw new PinholdError('bad_config', listenProblem(cause, hostname, port), { cause });
  }
  const bound = server.address() as AddressInfo;
  const address = LOOPBACK_FOR[bound.address] ?? bound.address;
  return `http://${bound.family === 'IPv6' ? `[${address}]` : address}:${bound.port}`;
}

async function drain(server: Server): Promise<void> {
  // `close` drops only the connections that are idle at that moment.
  const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
  const deadline = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await new Promise((done) => server.close(done));
  clearInterval(sweep);
  clearTimeout(deadline);
}

export async function serveApi(host: Host, options: ServeOptions): Promise<Api> {
  const checked = checkOptions(optionsSchema, options);
  const { data, hostname, port, origins, dashboard, logger } = checked;
  const folder = data === IN_MEMORY ? undefined : resolve(data);
  const membership = membershipOf(host);
  const files = folderValues(folder);
  const values = membership?.values ?? files;
  const { token, isKept } = await operatorToken(checked.token, values);
  // A cluster's host keeps a copy, so that an operator finds it in the same place.
  if (isKept) await files.update(OPERATOR_TOKEN_FILE, () => token);
  const tokenFile = isKept && folder ? files.placeOf(OPERATOR_TOKEN_FILE) : undefined;
  const key = newSecret();
  const tokens = new Tokens(values, [token, key], checked.tokens);
  membership?.declareTokens([token, checked.tokens.toSorted((a, b) => (a.name < b.name ? -1 : 1))]);

  const closing = new AbortController();
  // Each event stream listens to it.
  setMaxListeners(0, closing.signal);
  const http = await connectDirectly(host, 'http');
  const addresses = { hostname, origins };
  const app = createApp({
    host,
    tokens,
    http,
    key,
    addresses,
    dashboard,
    logger,
    closing: closing.signal,
  });
  const server = serverFor(app, membership);

  let withdraw: (() => void) | undefined;
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing.abort();
    http.close();
    closed ??= drain(server).then(withdraw);
    return closed;
  };

  try {
    const url = await listen(server, hostname, port);
    server.on('error', (error) =>
      logger.error({ err: error }, 'a connection could not be accepted'),
    );
    if (folder) withdraw = announce(folder, { url, pid: process.pid, key });
    const signInUrl = `${url}/#token=${issuePass(token, Date.now())}`;
    return { url, signInUrl, token, tokenFile, close };
  } catch (error) {
    await close();
    throw error;
  }
}
