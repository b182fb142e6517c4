/** What belongs to the whole cluster: its stop, which every shard mirrors, and the audit entries about it. */

import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { HOST, type Stop, stopIn } from '../../../actors/core/agent/block.ts';
import { type AuditEntry, type AuditRow, audit } from '../../../actors/core/tables/audit.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import { type SharedValues, STOP } from '../../../host/control/cluster/shared-values.ts';
import type { Core } from '../../../host/engine/core.ts';
import { setStop } from '../../../host/engine/host-wide.ts';
import { checkInput } from '../../../host/kernel/check-input.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import { atMost, type Cancel } from '../../../host/kernel/ports.ts';
import { type Operations, operations } from '../../../host/operations/index.ts';
import { AUDIT, type Auditing } from '../host/host.ts';
import type { HostPlan } from '../host/options.ts';
import type { HostCluster, Served } from './shard.ts';

const stopSchema = z.object({ id: z.string(), at: z.number(), by: z.string(), reason: z.string() });

function stopOf(shared: SharedValues): Stop | undefined {
  const text = shared.get(STOP);
  return text === undefined ? undefined : stopSchema.parse(JSON.parse(text));
}

/** Keeps one shard's stop the same as the cluster's. */
export class StopMirror {
  readonly #shared: SharedValues;
  #core: Core | undefined;
  #isRunning: boolean = false;
  #latest: { id: string | undefined; stored: Promise<void> } | undefined;
  readonly close: Cancel;

  constructor(shared: SharedValues) {
    this.#shared = shared;
    this.close = shared.onChange((name) => {
      // A stop that is lifted during recovery waits for its end, since agents are then woken.
      if (name === STOP && this.#core && (this.#isRunning || shared.get(STOP) !== undefined))
        this.#follow();
    });
  }

  /** Before the shard's recovery, which wakes its agents itself. */
  begin(core: Core): Promise<void> {
    this.#core = core;
    this.#latest = { id: stopIn(core.store)?.id, stored: Promise.resolve() };
    return this.update();
  }

  /** After its recovery. */
  run(): void {
    this.#isRunning = true;
    this.#follow();
  }

  #follow(): void {
    this.update().catch((error) => this.#core?.logger.warn({ err: error }, 'stop not stored'));
  }

  async update(): Promise<void> {
    const { loop, agents } = must(this.#core, 'The shard');
    const stop = stopOf(this.#shared);
    if (!this.#latest || this.#latest.id !== stop?.id) {
      const stored = setStop({ loop, agents: this.#isRunning ? agents : new Map() }, stop);
      this.#latest = { id: stop?.id, stored };
      stored.catch(() => {
        this.#latest = undefined;
      });
    }
    await this.#latest.stored;
  }
}

export const stopServices: Services<Served> = {
  mirrorStop: ({ stop }) => stop.update(),
  lastAudited: async ({ core }) =>
    core.store.find('audit', { agent: HOST }, { newestFirst: true, limit: 1 })[0]?.ordinal ?? 0,
  // A second run finds the first one's entry among those that came after `lastAudited`.
  audit({ core }, { entry, after }: { entry: AuditEntry; after: number }) {
    const isSame = ({ action, by, subject }: AuditRow): boolean =>
      action === entry.action && by === entry.by && subject === (entry.subject ?? null);
    return core.loop.submit({
      agent: HOST,
      cause: 'audit',
      run(step) {
        if (!step.find('audit', { agent: HOST }, { after }).some(isSame)) audit(step, entry);
      },
    });
  },
};

export function clusterStop(
  cluster: HostCluster,
  { clock, ids, cluster: settings }: HostPlan,
): Pick<Operations, 'stopHost' | 'resumeHost'> & Pick<Auditing, typeof AUDIT> {
  const leaseMs = must(settings, 'The cluster').leaseSeconds * SECOND_MS;

  /** Always of something that has been done. */
  async function record(entry: AuditEntry): Promise<void> {
    const shard = cluster.shardOf(HOST);
    try {
      const after = await cluster.call(shard, 'lastAudited');
      await cluster.call(shard, 'audit', { entry, after });
    } catch (cause) {
      throw new PinholdError(
        'outcome_unknown',
        `It was done, but may be missing from the audit trail. Of that entry: ${messageOf(cause)}`,
        { cause },
      );
    }
  }

  /** After a lease's time, a shard that has not answered has either heard of it or stopped work. */
  async function spread(entry: AuditEntry): Promise<void> {
    const asking = new AbortController();
    const { signal } = asking;
    setMaxListeners(0, signal);
    const answers = cluster.shards.map((shard) =>
      cluster.call(shard, 'mirrorStop', undefined, { signal }),
    );
    const mirrored = atMost(clock, leaseMs, Promise.allSettled(answers));
    await Promise.all([mirrored.then(() => asking.abort()), record(entry)]);
  }

  return {
    [AUDIT]: record,

    async stopHost(input) {
      const who = checkInput(operations.stopHost.input, input);
      const stop: Stop = { id: ids.id('s'), at: clock.now(), ...who };
      await cluster.shared.update(STOP, (standing) => standing ?? JSON.stringify(stop));
      await spread({ action: 'host.stopped', ...who });
      return { stopped: true };
    },

    async resumeHost(input) {
      const who = checkInput(operations.resumeHost.input, input);
      await cluster.shared.update(STOP, () => undefined);
      await spread({ action: 'host.resumed', ...who });
      return { stopped: false };
    },
  };
}
