/** The operations, on a cluster. Each goes to the shard that has what it is about, or to all of them. */

import type { Call } from '../../../host/adapters/peers/calls.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import { notStored } from '../../../host/control/cluster/shard.ts';
import type { Core } from '../../../host/engine/core.ts';
import { checkInput } from '../../../host/kernel/check-input.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { Fields } from '../../../host/operations/define/command.ts';
import type { Operation, Progress } from '../../../host/operations/define/operation.ts';
import { type OperationName, type Operations, operations } from '../../../host/operations/index.ts';
import type { ClusterRecord } from '../../../host/record/cluster/port.ts';
import { keyOf } from '../../../host/record/cluster/rows.ts';
import type { HostCluster, Served } from './shard.ts';

const ALL = Object.entries(operations) as [OperationName, Operation][];

/** The routes that name a row in place of its agent. */
const BY_ID = [
  { path: '/api/commitments/{id}', field: 'id', table: 'commitments' },
  { path: '/api/receipts/{receipt}', field: 'receipt', table: 'receipts' },
];

/** What the `once` of an earlier try gave. */
type Done = { value: unknown };
type Resumption = { name: OperationName; input: unknown; done: Done };

function runAt(core: Core, { call }: Operation, input: unknown, via: Call, done?: Done) {
  const { signal, emit } = via;
  const progress: Progress = {
    signal,
    async once<T>(work: () => Promise<T>) {
      const value = done ? (done.value as T) : await work();
      emit({ value } satisfies Done);
      return value;
    },
  };
  return call(core, input, progress).catch((error: unknown) => {
    // Work that outlasts a handover finds its store closed.
    if (!(error instanceof PinholdError) || error.code === 'host_closed') signal.throwIfAborted();
    throw error;
  });
}

export const operationServices: Services<Served> = {
  ...Object.fromEntries(
    ALL.map(([name, operation]) => [
      name,
      ({ core }: Served, input: unknown, call: Call) => runAt(core, operation, input, call),
    ]),
  ),
  resumeOperation: ({ core }, { name, input, done }: Resumption, call) =>
    runAt(core, operations[name] as Operation, input, call, done),
};

/** The operations in `special` are not about one shard's agents, and are answered in their own way. */
export function clusterOperations(
  cluster: HostCluster,
  record: ClusterRecord,
  special: Partial<Operations>,
): Operations {
  async function at(shard: number, name: OperationName, input: unknown): Promise<unknown> {
    let done: Done | undefined;
    const onItem = (item: Done): void => {
      done = item;
    };
    const mayRepeat = (): boolean => operations[name].isRepeatable;
    try {
      return await cluster.call(shard, name, input, { onItem, mayRepeat });
    } catch (error) {
      if (!done || !(error instanceof PinholdError) || error.code !== 'outcome_unknown')
        throw error;
      return cluster.call(shard, 'resumeOperation', { name, input, done }).catch((later) => {
        // "Nothing was stored" would not be true.
        throw later instanceof PinholdError && later.code === 'store_unavailable' ? error : later;
      });
    }
  }

  async function locate(table: string, id: unknown): Promise<number> {
    const { outage } = cluster.member;
    if (outage !== undefined) throw notStored(outage);
    const shard = await record
      .locate({ table, key: keyOf([id]) })
      .catch((error) => Promise.reject(notStored(messageOf(error))));
    // Any shard can say that there is no such thing.
    return shard ?? cluster.member.shards.find(({ served }) => served)?.tenure.shard ?? 0;
  }

  async function route(name: OperationName, operation: Operation, input: unknown) {
    const checked: Fields = checkInput(operation.input, input);
    if (typeof checked.agent === 'string') return at(cluster.shardOf(checked.agent), name, input);

    const named = BY_ID.find(({ path }) => operation.path.startsWith(path));
    if (named) return at(await locate(named.table, checked[named.field]), name, input);

    const { merge } = operation;
    if (!merge) throw new Error(`A cluster cannot route ${name}`);
    return merge(await Promise.all(cluster.shards.map((shard) => at(shard, name, input))), checked);
  }

  const routed: Operations = Object.fromEntries(
    ALL.map(([name, operation]) => [name, (input: unknown) => route(name, operation, input)]),
  ) as never;

  return {
    ...routed,
    // It reads the charts, which every host has.
    getChart: (input) => operations.getChart.call(undefined as never, input),

    async createAgent(input) {
      const { id, like } = checkInput(operations.createAgent.input, input);
      // Every shard knows the configured agents, and only its own of those that were made like them.
      const model = like === undefined ? undefined : await routed.getAgent({ agent: like });
      const asked = { ...input, like: model && (model.like ?? model.id) };
      return at(cluster.shardOf(id), 'createAgent', asked) as ReturnType<Operations['createAgent']>;
    },

    async backup() {
      throw new PinholdError(
        'not_allowed',
        'A cluster\'s records are in PostgreSQL. Back that up with pg_dump, or copy them into a data folder with "pinhold cluster export".',
      );
    },

    ...special,
  };
}
