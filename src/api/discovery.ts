/**
 * How a command finds the host that owns a data folder.
 *
 * The file holds a key with the operator's rights that is good for one run of the server, so the
 * operator's own token is never copied to disk. A crash leaves the file behind and another program
 * may take the port, so a client has the server prove that it knows the key before sending it.
 */

import { createHmac } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { jsonIn } from '../../actors/kernel/json.ts';
import { readPrivate, writePrivate } from '../../host/kernel/private-file.ts';

const DISCOVERY_FILE = 'api.json';
export const PROOF_PATH = '/.well-known/pinhold';

const discoverySchema = z.object({
  url: z.url({ protocol: /^http$/ }),
  pid: z.int().positive(),
  key: z.string(),
});

export type Discovery = z.output<typeof discoverySchema>;

export function proofOf(key: string, challenge: string): string {
  return createHmac('sha256', key).update(challenge).digest('base64url');
}

/** Gives a function that takes the announcement back. */
export function announce(folder: string, discovery: Discovery): () => void {
  const file = join(folder, DISCOVERY_FILE);
  writePrivate(file, JSON.stringify(discovery));
  return () => {
    if (discover(folder)?.key === discovery.key) rmSync(file, { force: true });
  };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Gives `undefined` unless the file is whole and the process that wrote it is alive. */
export function discover(folder: string): Discovery | undefined {
  const text = readPrivate(join(folder, DISCOVERY_FILE)) ?? '';
  const discovery = discoverySchema.safeParse(jsonIn(text)).data;
  return discovery && isAlive(discovery.pid) ? discovery : undefined;
}
