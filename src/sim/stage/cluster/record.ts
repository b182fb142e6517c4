/** The cluster's record, and each host's line to it. A step is committed when this takes its write. */

import { memoryRecord } from '../../../../host/record/cluster/memory.ts';
import type { ClusterRecord, RowChange } from '../../../../host/record/cluster/port.ts';
import type { Armed, FaultAt } from '../../world/faults.ts';
import { LEASE_MS, RECOVERY_MS } from '../../world/lease-time.ts';
import type { World } from '../../world/world.ts';
import type { Machine } from './machine.ts';

/** As a host sets it on PostgreSQL. */
const TIMEOUT_MS = LEASE_MS / 2;
const LATENCIES_MS = [0, 0, 1, 15, 120];

type Fault = Armed<FaultAt<'commit' | 'record_write' | 'record_call'>>;

/** What a host asks of the record, and what a fault does to it. */
interface Request<T> {
  run(): Promise<T>;
  fault: Fault | undefined;
  /** Set for a write. */
  shard?: number;
}

export class VirtualRecord {
  /** With no line in between. */
  readonly itself: ClusterRecord;
  readonly #world: World;
  /** By shard, the writes that arrive only after it has next been taken. */
  readonly #overtaken: Map<number, (() => void)[]> = new Map();
  #offsetMs = 0;

  /** How many outages it is in. */
  outages = 0;
  /** Called when a write is going to be in doubt for a while. */
  onDoubt: () => void = () => {};

  constructor(world: World) {
    this.#world = world;
    this.itself = memoryRecord({ now: () => world.leaseTime.elapsedMs + this.#offsetMs });
  }

  /** Its clock is its own, and no host's. */
  skew(ms: number): void {
    this.#offsetMs += ms;
  }

  #travel(arrive: () => void, isWrite = false): void {
    const { plan, clock } = this.#world;
    const ms = plan.isSlow ? this.#world.dice('slow record').pick(LATENCIES_MS) : 0;
    if (ms > 0) clock.after(ms, arrive);
    else if (isWrite) clock.soon(arrive);
    else arrive();
  }

  #ask<T>(machine: Machine, { run, fault: armed, shard }: Request<T>): Promise<T> {
    const world = this.#world;
    const { fault, downMs = 0 } = armed ?? {};
    const { life, leaseClock } = machine;

    return new Promise((resolve, reject) => {
      const fail = (ms: number, problem: string): void => {
        if (shard !== undefined) world.saw('write_in_doubt');
        leaseClock.after(ms, () => reject(new Error(problem)));
      };
      /** Says whether it did. */
      const failsOnTheLine = (): boolean => {
        if (machine.has('record silent')) fail(TIMEOUT_MS, 'no answer');
        else if (this.outages > 0 || machine.has('record refused')) fail(0, 'connection refused');
        else return false;
        return true;
      };
      const arriveLate = (): void => {
        world.leaseTime.stir();
        if (this.outages === 0) void run();
      };

      const answer = (value: T): void => {
        if (fault === 'crash_after_commit') world.crash(downMs, life);
        if (fault === 'freeze_after_commit') world.freeze?.(life, downMs);
        if (fault?.endsWith('_unanswered')) fail(downMs > 0 ? TIMEOUT_MS : 0, 'connection reset');
        else this.#travel(() => failsOnTheLine() || machine.whenAwake(() => resolve(value)));
      };

      if (life.isOver || failsOnTheLine()) return;
      if (fault && shard !== undefined) world.clock.soon(this.onDoubt);
      if (fault === 'commit_overtaken' && shard !== undefined) {
        this.#overtaken.set(shard, [...(this.#overtaken.get(shard) ?? []), arriveLate]);
        world.crash(downMs, life);
      } else if (fault?.endsWith('_lost') || fault?.endsWith('_delayed')) {
        fail(TIMEOUT_MS, 'no answer');
        if (fault.endsWith('_delayed'))
          world.clock.after(TIMEOUT_MS + Math.min(downMs, RECOVERY_MS), arriveLate);
      } else {
        this.#travel(() => failsOnTheLine() || run().then(answer), shard !== undefined);
      }
    });
  }

  lineFor(machine: Machine): ClusterRecord {
    const world = this.#world;
    const { itself: record } = this;
    const { life: host } = machine;
    const commits = new WeakMap<readonly RowChange[], () => void>();
    const ask = <T>(run: () => Promise<T>): Promise<T> =>
      this.#ask(machine, { run, fault: host.isOver ? undefined : world.faults.at('record_call') });

    return {
      description: record.description,
      close: record.close,
      found: (charter) => ask(() => record.found(charter)),
      leave: (id) => ask(() => record.leave(id)),
      read: (shard, after) => ask(() => record.read(shard, after)),
      locate: (row) => ask(() => record.locate(row)),
      shared: () => ask(() => record.shared()),
      share: (value) => ask(() => record.share(value)),

      beat: (...heartbeat) =>
        ask(async () => {
          const roster = await record.beat(...heartbeat);
          for (const tenure of roster.renewed) world.check('onLease', 'renewed', tenure, host);
          return roster;
        }),

      take: (seen, id, leaseMs) =>
        ask(async () => {
          const taken = await record.take(seen, id, leaseMs);
          if (!taken) return undefined;
          world.leaseTime.stir();
          world.note(machine.name, () => `takes shard ${taken.shard} at epoch ${taken.epoch}`);
          world.check('onLease', 'taken', taken, host);
          for (const arrive of this.#overtaken.get(taken.shard)?.splice(0) ?? [])
            this.#travel(arrive, true);
          return taken;
        }),

      release: (tenure) =>
        ask(async () => {
          await record.release(tenure);
          world.check('onLease', 'released', tenure, host);
        }),

      write: (tenure, seq, changes) => {
        const { shard } = tenure;
        const batch = commits.has(changes) ? undefined : machine.latestBatches.get(shard);
        if (batch) commits.set(changes, batch.commit);
        const isWatched = shard === world.shard && !host.isOver;

        async function run(): Promise<boolean> {
          if (!(await record.write(tenure, seq, changes))) {
            world.saw('write_fenced');
            return false;
          }
          world.check('onStored', tenure, seq);
          commits.get(changes)?.();
          return true;
        }
        const fault = batch?.crash ?? (isWatched ? world.faults.at('record_write') : undefined);
        return this.#ask(machine, { run, fault, shard });
      },
    };
  }
}
