/**
 * Workers serve all hosts. Each host has one end on the bus and one worker, and each of its shards has
 * a bus on top of that end. A job's token begins with the number of its shard. A host's own worker
 * has the first choice of its jobs.
 *
 * Every host hears every claim and only the shard's owner answers, so a host that is frozen or cut off
 * costs no other host a claim. A result reaches one host, which passes it to the owner.
 */

import { createHash } from 'node:crypto';
import { z } from 'zod';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Bus, HostEnd, HostHandlers } from '../../adapters/bus/port.ts';
import { type Grant, resultSchema, type Ticket } from '../../adapters/bus/protocol.ts';
import { startWorker, type Worker, type WorkerOptions } from '../../adapters/bus/worker.ts';
import type { Slots } from '../../adapters/models/slots.ts';
import { atMost, deferred } from '../../kernel/ports.ts';
import { Recent } from '../../kernel/recent.ts';
import type { Charter } from '../../record/cluster/port.ts';
import { type Agent, jobModel } from '../agents.ts';
import type { AnyCluster, Services } from './cluster.ts';
import type { Fence } from './lease.ts';
import { mayBeStored } from './shard.ts';

const RESULT = 'workers.result';
/** How long a host that is leaving goes on with the model calls that it is making for the others. */
const CLOSE_GRACE_MS = 10 * SECOND_MS;
/** Of each shard. Copies of a result arrive within seconds of each other. */
const RESULTS_REMEMBERED = 256;

const NO_SHARD: Grant = {
  status: 'refused',
  reason: 'The claim is malformed, or its token is not one of this cluster.',
};

export interface ClusterWorkersOptions extends Omit<WorkerOptions, 'slots' | 'cap' | 'modelFor'> {
  charter: Charter;
  agents: readonly Agent[];
  /** Jobs at once on this host, whatever their shards. */
  workers: number;
  slots: Slots;
}

interface ShardEnd {
  shard: number;
  fence: Fence;
  handlers: HostHandlers;
  /** By token. A copy that came by way of another host must not be acknowledged ahead of the commit. */
  results: Recent<Promise<void>>;
}

/** A message with the token that its shard knows. */
interface Addressed {
  shard: number;
  message: { token: string; renew?: unknown };
}

const tokenSchema = z.looseObject({ token: z.string() });

export class ClusterWorkers {
  readonly #options: ClusterWorkersOptions;
  readonly #shards: Set<ShardEnd> = new Set();
  /** Results wait until this host knows who owns what. */
  readonly #joined = deferred<void>();
  #cluster: AnyCluster | undefined;
  #end: HostEnd | undefined;
  #worker: Worker | undefined;

  /** Call it once the cluster has been joined. */
  readonly takeResults: () => void = this.#joined.resolve;

  readonly services: Services<unknown> = {
    [RESULT]: (_served, address: Addressed) => this.#commit(address),
  };

  readonly #handlers: HostHandlers = {
    claim: (message) => this.#claim(message),
    handOut: (ticket, send) => this.#handOut(ticket, send),
    result: (message) => this.#pass(message),
  };

  constructor(options: ClusterWorkersOptions) {
    this.#options = options;
  }

  /** Call it before the cluster is joined. It refuses a bus that strangers are using. */
  async open(cluster: AnyCluster): Promise<void> {
    const { bus, charter, workers, slots: cap } = this.#options;
    this.#cluster = cluster;
    const name = createHash('sha256').update(`name\0${charter.secret}`).digest('hex').slice(0, 16);
    this.#end = await bus.host(this.#handlers, name);
    if (workers === 0) return;

    const agents = new Map(this.#options.agents.map((agent) => [agent.id, agent]));
    const modelFor: WorkerOptions['modelFor'] = (id, role, helper) => {
      const agent = agents.get(id);
      if (agent) return jobModel(agent, role, helper);
      this.#options.logger.warn({ agent: id }, 'job left to others: this host lacks its agent');
      throw new Error(`This host has no agent "${id}"`);
    };
    this.#worker = await startWorker({ ...this.#options, slots: workers, cap, modelFor });
  }

  #addressOf(message: unknown): Addressed | undefined {
    const { data } = tokenSchema.safeParse(message);
    const [, number, token] = /^(\d+)\.(.+)$/s.exec(data?.token ?? '') ?? [];
    const shard = Number(number);
    return token !== undefined && shard < this.#options.charter.shards
      ? { shard, message: { ...data, token } }
      : undefined;
  }

  /** Only while this host's lease on the shard is held. */
  #held(shard: number): ShardEnd | undefined {
    return [...this.#shards].find((end) => end.shard === shard && !end.fence.whenHeld());
  }

  /** Such a shard grants no job. It takes no result, so it cannot tell a finished job from a lost one. */
  #isLeaving({ shard }: ShardEnd): boolean {
    return this.#cluster?.member.shard(shard)?.state === 'leaving';
  }

  async #claim(claim: unknown): Promise<Grant | undefined> {
    const address = this.#addressOf(claim);
    if (!address) return NO_SHARD;
    const end = this.#held(address.shard);
    if (!end || (address.message.renew !== true && this.#isLeaving(end))) return undefined;

    const grant = await end.handlers.claim(address.message);
    // Not even a refusal from a shard that has closed meanwhile, as the next owner wants the result.
    return this.#held(end.shard) === end ? grant : undefined;
  }

  #handOut(...[ticket, send]: Parameters<Required<HostHandlers>['handOut']>): boolean {
    const address = this.#addressOf(ticket);
    const end = address && this.#held(address.shard);
    if (!end?.handlers.handOut) return false;
    return end.handlers.handOut(address?.message as Ticket, async (handout) =>
      end.fence.whenHeld() ? false : send({ ...handout, ticket }),
    );
  }

  async #pass(result: unknown): Promise<void> {
    const address = this.#addressOf(result);
    if (!address) return this.#options.logger.warn('result ignored: its token names no shard');
    await this.#joined.promise;
    await must(this.#cluster, 'The cluster').call(address.shard, RESULT, address);
  }

  async #commit({ shard, message }: Addressed): Promise<void> {
    const end = this.#held(shard);
    if (!end) throw mayBeStored('its agent moved to another host');
    const committed = end.results.get(message.token) ?? end.handlers.result(message);
    if (resultSchema.safeParse(message).success) end.results.set(message.token, committed);
    await committed.catch((error: unknown) => {
      end.results.delete(message.token);
      throw error;
    });
  }

  /** The bus as one shard sees it. Workers are the whole host's, and outlast the shard. */
  busFor(shard: number, fence: Fence): Bus {
    const hostEnd = must(this.#end, "The host's end of the bus");
    const { bus } = this.#options;
    return {
      description: bus.description,
      outlivesHost: true,
      host: async (handlers) => {
        const end: ShardEnd = { shard, fence, handlers, results: new Recent(RESULTS_REMEMBERED) };
        this.#shards.add(end);
        return {
          offer: (ticket, repeats) => {
            if (this.#held(shard) !== end || this.#isLeaving(end)) return;
            const marked = { ...ticket, token: `${shard}.${ticket.token}` };
            const toAll = (): void => hostEnd.offer(marked, repeats);
            if (repeats || !this.#worker?.take) toAll();
            else this.#worker.take(marked, this.#handlers, toAll);
          },
          status: () => hostEnd.status(),
          close: async () => void this.#shards.delete(end),
        };
      },
      work: (handlers) => bus.work(handlers),
      async close() {},
    };
  }

  /** Hands the shards over first, since they need this end until they have gone. */
  async close(): Promise<void> {
    const [cluster, worker] = [this.#cluster, this.#worker];
    if (!cluster || !this.#end) return;
    const drained = worker?.drain();
    await cluster.member.resign();

    if (drained && cluster.member.isAnyStaying)
      await atMost(this.#options.clock, CLOSE_GRACE_MS, drained);
    await Promise.all([worker?.stop(), this.#end.close()]);
  }
}
