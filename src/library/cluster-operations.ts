/** The operations, on a cluster. Each goes to the shard that has what it is about. */

import type { Service } from '../../host/control/cluster/cluster.ts';
import { notStored } from '../../host/control/cluster/shard.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import type { Fields } from '../../host/operations/define/command.ts';
import type { Operation } from '../../host/operations/define/operation.ts';
import { type OperationName, type Operations, operations } from '../../host/operations/index.ts';
import type { ClusterRecord } from '../../host/record/cluster/port.ts';
import { keyOf } from '../../host/record/cluster/rows.ts';
import type { HostCluster, Served } from './cluster-shard.ts';

const ALL = Object.entries(operations) as [OperationName, Operation][];

/** Writes that carry the caller's own id, so that a second one changes nothing. */
const IDEMPOTENT: OperationName[] = ['sendMessage'];

/** The routes that name a row in place of its agent. */
const BY_ID = [
  { path: '/api/commitments/{id}', field: 'id', table: 'commitments' },
  { path: '/api/receipts/{receipt}', field: 'receipt', table: 'receipts' },
];

export const operationServices: Record<string, Service<Served>> = Object.fromEntries(
  ALL.map(([name, { method }]) => [
    name,
    {
      isRepeatable: method === 'GET' || IDEMPOTENT.includes(name),
      run: ({ host }: Served, input: unknown) => host[name](input as never),
    },
  ]),
);

export function clusterOperations(cluster: HostCluster, record: ClusterRecord): Operations {
  async function shardFor({ path }: Operation, input: Fields): Promise<number> {
    if (typeof input.agent === 'string') return cluster.shardOf(input.agent);

    const named = BY_ID.find((route) => path.startsWith(route.path));
    if (!named) throw new PinholdError('unprocessable', `A cluster does not answer ${path}.`);
    const shard = await record
      .locate({ table: named.table, key: keyOf([input[named.field]]) })
      .catch((error) => Promise.reject(notStored(messageOf(error))));
    // Any shard can say that there is no such thing.
    return shard ?? 0;
  }

  const bound = ALL.map(([name, operation]) => [
    name,
    async (input: unknown) => {
      const shard = await shardFor(operation, checkInput(operation.input, input));
      return cluster.call(shard, name, input);
    },
  ]);
  return Object.fromEntries(bound);
}
