/** How a host is told of its cluster. */

import { unescape as decoded } from 'node:querystring';
import { z } from 'zod';

const urlSchema = z
  .string()
  .trim()
  .regex(/^postgres(ql)?:\/\//i, { error: 'must begin with postgres://', abort: true })
  // Otherwise part of a password would be taken for the server's address, which errors show.
  .refine((url) => !/\/\/[^/?#]*[/?#].*@/s.test(url) && URL.canParse(url.replace('@/', '@_/')), {
    error:
      'is not a valid URL. In a name or password, write / as %2F, ? as %3F, # as %23 and @ as %40',
  });

/** An event's cursor has a part for each shard, and must fit in a URL. */
export const shardsSchema = z.int().min(1).max(64);

const settingsSchema = z.strictObject({
  url: urlSchema,
  name: z.string().trim().min(1).max(200).optional(),
  shards: shardsSchema.optional(),
  leaseSeconds: z.number().min(1).default(6),
  workspaces: z.string().min(1).optional(),
});

const spelledOut = (given: unknown): unknown =>
  typeof given === 'string' ? { url: given } : given;

export const clusterSchema = z.preprocess(spelledOut, settingsSchema);

/** In a config file, which may leave the URL to a flag. */
export const clusterConfigSchema = z.preprocess(spelledOut, settingsSchema.partial({ url: true }));

/** For a password that is given apart, as in PGPASSWORD. The URL's own comes first. */
export function withPassword(url: string, password: string | undefined): string {
  if (!password || /\/\/[^:/]*:[^/]+@|[?&]password=/.test(url)) return url;
  return `${url}${url.includes('?') ? '&' : '?'}password=${encodeURIComponent(password)}`;
}

/** Both as they are written, and as they are sent. */
export function passwordsIn(url: string): string[] {
  const written = [/\/\/[^:/]*:([^/]+)@/, /[?&](?:ssl)?password=([^&]+)/].flatMap(
    (form) => form.exec(url)?.[1] ?? [],
  );
  return written.flatMap((password) => [password, decoded(password)]);
}
