import { count } from '../../../actors/kernel/text.ts';
import { ensureFits } from '../../../host/control/cluster/charter.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import { postgresWhole } from '../../../host/record/cluster/postgres-whole.ts';
import type { Setup } from '../../config/setup.ts';
import { fail, failWith, pass, type Result } from './check.ts';

/** It only reads, so it neither makes the cluster nor joins it. */
export async function tryCluster(
  { url, shards }: NonNullable<Setup['cluster']>,
  nats: Setup['nats'] = 'auto',
): Promise<Result> {
  if (nats === 'auto' || nats === 'off')
    return fail("A cluster's hosts need one NATS server.", 'Give --nats nats://HOST:4222.');
  try {
    const { description, snapshot } = postgresWhole(url);
    return await snapshot(async (found) => {
      if (!found) return pass(`${description} answers. The first host will make its tables.`);
      ensureFits(found.charter, description, shards);
      const size = `${count(found.charter.shards, 'shard')} and ${count(found.liveHosts.length, 'live host')}`;
      return pass(`${description} has a cluster of ${size}.`);
    });
  } catch (error) {
    return failWith(messageOf(error), 'Correct --cluster.');
  }
}
