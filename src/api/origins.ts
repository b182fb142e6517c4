/** Keeps other sites out: those that call from their own origin, and those that rebind a name to this address. */

import { isIP } from 'node:net';

export interface OwnAddresses {
  /** The address or name that the server listens on. */
  hostname: string;
  /** Where else browsers reach it, as through a proxy. */
  origins: string[];
}

export interface RequestSource {
  host: string | undefined;
  origin: string | undefined;
  hasToken: boolean;
}

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/i.test(hostname);
}

/** No other site can be given an address, or `localhost`, as its name. */
function isOwnName({ hostname, origins }: OwnAddresses, given: string): boolean {
  const name = given.replace(/^\[|\]$|\.$/g, '');
  return (
    isIP(name) !== 0 ||
    /(^|\.)localhost$/.test(name) ||
    name === hostname.toLowerCase() ||
    origins.some((origin) => new URL(origin).hostname === name)
  );
}

/** Why the request may not be answered, if it may not. */
export function originProblem(
  addresses: OwnAddresses,
  { host = 'localhost', origin, hasToken }: RequestSource,
): string | undefined {
  const fix = 'If that is an address of this host, add it to `origins` in the config.';
  const target = urlOf(`http://${host}`);

  // On a network, programs call by names that the host cannot know, such as a container's.
  const isProgram = !isLoopback(addresses.hostname) && hasToken && origin === undefined;
  if (!isProgram && !(target && isOwnName(addresses, target.hostname)))
    return `Host: this host does not answer to "${host}". ${fix}`;

  if (origin === undefined || origin === target?.origin || addresses.origins.includes(origin))
    return undefined;
  return `Origin: pages from "${origin}" may not call this host. ${fix}`;
}
