/** The first connection to a server, and what to tell a person when it fails. */

import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { type ConnectionOptions, checkServerIdentity } from 'node:tls';
import {
  AuthorizationError,
  connect,
  credsAuthenticator,
  type NatsConnection,
  type NodeConnectionOptions,
} from '@nats-io/transport-node';
import { SECOND_MS } from '../../../../actors/kernel/limits.ts';
import { messageOf, PinholdError } from '../../../kernel/errors.ts';
import { type NatsOptions, parseAddresses } from '../options.ts';

/** The servers' URLs without credentials. */
export function serverNameOf({ url }: NatsOptions): string {
  return parseAddresses(url)
    .map((address) => address.url)
    .join(', ');
}

async function readSetting(field: string, path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    throw new PinholdError(
      'bad_config',
      `nats.${field}: cannot read it (${messageOf(error)}). Give the path of a file that this user may read.`,
    );
  }
}

async function credentialsIn(path: string | undefined): Promise<NodeConnectionOptions> {
  const text = await readSetting('credentialsFile', path);
  if (text === undefined) return {};

  const authenticator = credsAuthenticator(Buffer.from(`${text.replaceAll('\r\n', '\n')}\n`));
  try {
    authenticator('a trial');
  } catch {
    throw new PinholdError(
      'bad_config',
      `nats.credentialsFile: ${path} does not hold a user's JWT and seed. Give a .creds file, as \`nsc generate creds\` writes.`,
    );
  }
  return { authenticator };
}

/** Left alone, the client checks a server that is given by its IP address against `localhost`. */
function identityCheck(url: string): ConnectionOptions {
  const ips = parseAddresses(url)
    .map((address) => new URL(address.url).hostname.replace(/^\[|\]$/g, ''))
    .filter((hostname) => isIP(hostname));
  return {
    // Node uses this only when the server has no name.
    host: ips[0],
    checkServerIdentity(name, certificate) {
      const faults = (isIP(name) ? ips : [name]).map((one) =>
        checkServerIdentity(one, certificate),
      );
      return faults.includes(undefined) ? undefined : faults[0];
    },
  };
}

async function tlsFor({ url, tls = {} }: NatsOptions): Promise<NodeConnectionOptions> {
  const ca = await readSetting('tls.caFile', tls.caFile);
  const cert = await readSetting('tls.certFile', tls.certFile);
  const key = await readSetting('tls.keyFile', tls.keyFile);
  return { tls: { ...identityCheck(url), ca, cert, key } };
}

function explain(error: unknown, place: string, needsTls: boolean): string {
  if (error instanceof AuthorizationError) {
    return `${place} refused the login. Give the right user and password, token or credentialsFile; the first three may go in the URL.`;
  }

  const cause = error === undefined ? 'it closed the connection' : messageOf(error).trim();
  // A server that wants a certificate and gets none may only hang up, which shows as a timeout.
  const isAboutTls =
    /tls|ssl|certificate/i.test(cause) || (needsTls && /timeout|closed/i.test(cause));
  const fix = isAboutTls
    ? 'Check that the server is up with TLS on, that nats.tls.caFile holds its authority, and that nats.tls.certFile and keyFile are given if it asks for them.'
    : 'Check the URL, or start a server there with `nats-server --jetstream`.';
  return `cannot connect to ${place} (${cause}). ${fix}`;
}

/** Once made, the connection mends itself for as long as it is open. */
export async function connectTo(options: NatsOptions): Promise<NatsConnection> {
  const addresses = parseAddresses(options.url);
  const inUrl = addresses.find(({ login }) => login.user ?? login.token)?.login;
  const hasOwnLogin = options.user ?? options.token ?? options.credentialsFile;
  const { user, password, token } = hasOwnLogin ? options : (inUrl ?? {});
  const needsTls = options.tls !== undefined || addresses.some(({ url }) => url.startsWith('tls:'));

  const settings: NodeConnectionOptions = {
    name: 'pinhold',
    servers: addresses.map(({ url }) => url),
    user,
    pass: password,
    token,
    ...(await credentialsIn(options.credentialsFile)),
    ...(needsTls ? await tlsFor(options) : {}),
    timeout: 5 * SECOND_MS,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    ignoreAuthErrorAbort: true,
    // A server that vanishes without closing the socket is noticed in three of these.
    pingInterval: 3 * SECOND_MS,
    // They cost a stack trace for every request.
    noAsyncTraces: true,
  };

  try {
    return await connect(settings);
  } catch (error) {
    throw new PinholdError(
      'bus_unreachable',
      `nats: ${explain(error, serverNameOf(options), needsTls)}`,
    );
  }
}
