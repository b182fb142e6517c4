/** Whether this host may serve a cluster. */

import { randomBytes } from 'node:crypto';
import { PinholdError } from '../../kernel/errors.ts';
import type { Charter, ClusterRecord } from '../../record/cluster/port.ts';
import { MIGRATIONS } from '../../record/migrations.ts';

/** Divides evenly among 2, 3, 4, 6, 8 or 12 hosts. */
const DEFAULT_SHARDS = 24;

export function newCharter(shards: number = DEFAULT_SHARDS): Charter {
  return { format: MIGRATIONS.length, shards, secret: randomBytes(32).toString('base64url') };
}

function formats({ format }: Charter, description: string): string {
  return `cluster: ${description} holds data of format ${format}, and this host's is ${MIGRATIONS.length}. It is untouched.`;
}

export function ensureNotTooNew(charter: Charter, description: string): void {
  if (charter.format <= MIGRATIONS.length) return;
  throw new PinholdError(
    'data_too_new',
    `${formats(charter, description)} Upgrade Pinhold on this host.`,
  );
}

export function ensureFits(
  charter: Charter,
  description: string,
  shards: number | undefined,
): void {
  ensureNotTooNew(charter, description);
  if (charter.format < MIGRATIONS.length) {
    throw new PinholdError(
      'bad_config',
      `${formats(charter, description)} To upgrade it, stop its hosts, run "pinhold cluster export", and then "pinhold cluster import" into an empty database.`,
    );
  }
  if (shards !== undefined && shards !== charter.shards) {
    throw new PinholdError(
      'bad_config',
      `cluster.shards: the cluster was made with ${charter.shards}. Leave the setting out, or export the data and import it anew.`,
    );
  }
}

/** Makes the cluster if there is none. */
export async function charterFor(
  record: ClusterRecord,
  shards: number | undefined,
): Promise<Charter> {
  const charter = await record.found(newCharter(shards));
  ensureFits(charter, record.description, shards);
  return charter;
}
