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

/** Makes the cluster if there is none. */
export async function charterFor(
  record: ClusterRecord,
  shards: number | undefined,
): Promise<Charter> {
  const wanted = newCharter(shards);
  const charter = await record.found(wanted);
  const formats = `cluster: ${record.description} holds data of format ${charter.format}, and this host's is ${wanted.format}. It is untouched.`;

  if (charter.format > wanted.format)
    throw new PinholdError('data_too_new', `${formats} Upgrade Pinhold on this host.`);
  if (charter.format < wanted.format) {
    throw new PinholdError(
      'bad_config',
      `${formats} To upgrade it, stop its hosts, run "pinhold cluster export", and then "pinhold cluster import" into an empty database.`,
    );
  }
  if (shards !== undefined && shards !== charter.shards) {
    throw new PinholdError(
      'bad_config',
      `cluster.shards: the cluster was made with ${charter.shards}. Leave the setting out, or export the data and import it anew.`,
    );
  }
  return charter;
}
