/** JSON logs on stderr, with no credential in them. */

import { destination, type Logger, pino, stdSerializers } from 'pino';
import { passwordsIn } from '../../../host/control/cluster/options.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import type { Setup } from '../../config/setup.ts';

const SECRET_NAME = /(key|token|secret|pass|password|seed)$/i;
/** Shorter values, such as a local server's placeholder key, would blank out ordinary words. */
const SHORTEST_SECRET = 8;

type Sources = Partial<
  Pick<
    Setup,
    'env' | 'token' | 'tokens' | 'nats' | 'cluster' | 'model' | 'models' | 'agents' | 'connectors'
  >
>;

function secretsIn(value: unknown, name: string, depth: number): string[] {
  if (typeof value === 'string')
    return SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? [value] : [];
  if (typeof value !== 'object' || value === null || depth === 0) return [];
  return Object.entries(value).flatMap(([key, field]) => secretsIn(field, key, depth - 1));
}

/** Goes by value, since a secret can also turn up inside a provider's error message. */
export function redactor(sources: Sources): (text: string) => string {
  const passwords = passwordsIn(sources.cluster?.url ?? '').map((password) => ({ password }));
  const secrets = secretsIn({ ...sources, passwords }, '', 5)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  return (text) =>
    secrets
      .reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text)
      .replace(/(?<=:\/\/)[^\s/@"\\]+@/g, '[redacted]@');
}

export function createLogger(level: string, sources: Sources): Logger {
  const withStack = level === 'debug' || level === 'trace';
  return pino(
    {
      level,
      base: { pid: process.pid },
      serializers: { err: withStack ? stdSerializers.err : messageOf },
      hooks: { streamWrite: redactor(sources) },
    },
    destination({ fd: 2, sync: true }),
  );
}
