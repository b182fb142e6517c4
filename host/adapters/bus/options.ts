/** Which bus to use, and how to reach it. */

import { z } from 'zod';
import { describeIssues } from '../../../actors/kernel/refusal.ts';

export type NatsOptions = z.input<typeof optionsSchema>;

/** `auto` is a private server where `nats-server` is found, and `off` is the in-process bus. */
export type NatsSetting = 'auto' | 'off' | (string & {}) | NatsOptions;

export interface NatsAddress {
  /** Without credentials, so it is safe to show. */
  url: string;
  login: Pick<NatsOptions, 'user' | 'password' | 'token'>;
}

const DEFAULT_PORT = '4222';

/** A lone `%` is taken as it stands, as someone who did not encode a password meant it. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parseAddress(text: string): NatsAddress | undefined {
  const hasScheme = text.includes('://');
  const full = hasScheme ? text : `nats://${text}`;
  if (!URL.canParse(full)) return undefined;

  const { protocol, username, password, hostname, port, pathname, search, hash } = new URL(full);
  if (protocol !== 'nats:' && protocol !== 'tls:') return undefined;
  // A bare word is more likely a misspelt `auto` or `off` than a machine's name.
  if (hostname === '' || (!hasScheme && port === '')) return undefined;
  // These come of a password with a `/`, `?` or `#` in it, whose start would be shown as the host.
  if (pathname.length > 1 || search !== '' || hash !== '') return undefined;

  const url = `${protocol}//${hostname}:${port || DEFAULT_PORT}`;
  if (password !== '')
    return { url, login: { user: decoded(username), password: decoded(password) } };
  return { url, login: username === '' ? {} : { token: decoded(username) } };
}

/** Empty if any of them is not a NATS URL. */
export function parseAddresses(list: string): NatsAddress[] {
  const addresses = list.split(',').map((text) => parseAddress(text.trim()));
  return addresses.every((address) => address !== undefined) ? addresses : [];
}

// No message repeats what was given, since it may hold a password.
const A_URL =
  'a URL such as nats://127.0.0.1:4222 or tls://user:password@host:4222, with any , / ? # in the credentials percent-encoded';

/** The path in `file:PATH`. */
export function urlFileIn(text: string): string | undefined {
  return /^file:(.+)$/i.exec(text)?.[1];
}

const isPlace = (text: string): boolean =>
  urlFileIn(text) !== undefined || parseAddresses(text).length > 0;
const filled = z.string().min(1).optional();

const optionsSchema = z
  .strictObject({
    /**
     * One URL, or several of one cluster with commas between. It may hold credentials. `file:PATH`
     * reads it from a file, which keeps them off the command line.
     */
    url: z.string().refine(isPlace, { error: `must be ${A_URL}` }),
    /** Begins every subject and stream name, so that hosts can share a server. Default `pinhold`. */
    prefix: z
      .string()
      .regex(/^[A-Za-z0-9][\w-]{0,63}$/, {
        error: 'must be 1 to 64 letters, digits, - or _, and begin with a letter or digit',
      })
      .optional(),
    user: filled,
    password: filled,
    token: filled,
    /** A `.creds` file, with a user's JWT and seed. */
    credentialsFile: filled,
    /** Insists on TLS, as a `tls://` URL does. */
    tls: z
      .strictObject({ caFile: filled, certFile: filled, keyFile: filled })
      .refine(({ certFile, keyFile }) => (certFile === undefined) === (keyFile === undefined), {
        error: 'give certFile and keyFile together',
      })
      .optional(),
    /** Copies of each stream in a cluster. Default 1. */
    replicas: z.int().min(1).max(5).optional(),
  })
  .refine(({ user, password }) => (user === undefined) === (password === undefined), {
    path: ['password'],
    error: 'give user and password together',
  });

const textSchema = z
  .string()
  .trim()
  .overwrite((text) => (/^(auto|off)$/i.test(text) ? text.toLowerCase() : text))
  .refine((text) => text === 'auto' || text === 'off' || isPlace(text), {
    error: `must be auto, off or ${A_URL}`,
  });

export const natsSettingSchema: z.ZodType<NatsSetting, NatsSetting> = z.union(
  [textSchema, optionsSchema],
  {
    error: ({ input, errors }) =>
      typeof input === 'object' && input !== null
        ? describeIssues(errors[1] ?? [])
        : 'must be auto, off, a URL, or settings with a url',
  },
);
