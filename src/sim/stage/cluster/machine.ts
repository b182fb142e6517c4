/** One host of a cluster, from its start to its death, and what can be wrong with it meanwhile. */

import { must } from '../../../../actors/kernel/tables.ts';
import type { Clock } from '../../../../host/kernel/ports.ts';
import { type Store, StoreFailure } from '../../../../host/record/port.ts';
import type { HostCluster } from '../../../library/cluster/shard.ts';
import type { Host } from '../../../library/host/host.ts';
import { type Life, newLife } from '../../world/clock.ts';
import type { Armed, FaultAt } from '../../world/faults.ts';
import { type Pausable, pausable } from '../../world/pausable.ts';
import type { World } from '../../world/world.ts';
import { WatchedStore } from '../store.ts';

/** A line that is `refused` is known to be down. On one that is `silent`, calls time out. */
export type Trouble = 'frozen' | `${'record' | 'peers'} ${'refused' | 'silent'}`;

interface Batch {
  /** Counts its steps as committed, the first time that it is called. */
  commit(): void;
  /** Set if the host is to die once the record has it. */
  crash?: Armed<FaultAt<'commit'>>;
}

export class Machine {
  readonly name: string;
  readonly life: Life;
  /** For its leases, heartbeats and calls to other hosts. */
  readonly leaseClock: Clock;
  /** Both by shard. */
  readonly copies: Map<number, Store> = new Map();
  readonly latestBatches: Map<number, Batch> = new Map();
  readonly #world: World;
  readonly #clocks: Pausable[];
  /** One may be there twice, since spells of trouble overlap. */
  readonly #troubles: Trouble[] = [];

  /** Set once it has joined. */
  opened: { host: Host; cluster: HostCluster } | undefined;
  isLeaving = false;
  /** How many of its working copies wait for the record. */
  storing = 0;

  constructor(world: World, name: string) {
    const [own, lease] = [pausable(world.clock), pausable(world.leaseTime.clock)];
    const leaseLife = newLife(lease.clock);
    this.#world = world;
    this.name = name;
    this.life = newLife(own.clock);
    this.life.onDeath(leaseLife.kill);
    this.leaseClock = leaseLife.clock;
    this.#clocks = [own, lease];
    // The code that was running when it died may still read them.
    this.life.onDeath(() =>
      world.clock.soon(() => {
        for (const store of this.copies.values()) store.close();
      }),
    );
  }

  get isWell(): boolean {
    return this.opened !== undefined && !this.isLeaving && this.#troubles.length === 0;
  }

  has(...troubles: Trouble[]): boolean {
    return this.#troubles.some((trouble) => troubles.includes(trouble));
  }

  /** Gives the way to end it. */
  suffer(trouble: Trouble): () => void {
    this.#troubles.push(trouble);
    if (trouble === 'frozen') for (const clock of this.#clocks) clock.pause();
    return () => {
      this.#troubles.splice(this.#troubles.indexOf(trouble), 1);
      if (!this.has('frozen')) for (const clock of this.#clocks) clock.resume();
    };
  }

  /** Runs it in the host's process: now, or when that thaws, or never if it is dead. */
  whenAwake(run: () => void): void {
    if (this.has('frozen')) this.life.clock.soon(run);
    else if (!this.life.isOver) run();
  }

  /** By its own account. */
  serves(shard: number): boolean {
    return this.opened?.cluster.member.shard(shard)?.state === 'serving';
  }

  /** A working copy: real SQLite, behind a port that keeps each batch until the record has it. */
  refit(store: Store, shard: number): Store {
    const world = this.#world;
    const { life } = this;
    const isWatched = shard === world.shard;
    const watched = new WatchedStore(world, store, () => isWatched && this.serves(shard));
    this.copies.set(shard, store);

    const commit: Store['commit'] = (work, onStored) => {
      if (life.isOver) throw new StoreFailure('the process is dead');
      const armed = isWatched ? world.faults.at('commit') : undefined;
      const run = (): void => {
        const [, commit] = watched.run(work, armed, life);
        const crash = armed?.fault === 'crash_after_commit' ? armed : undefined;
        if (isWatched) this.latestBatches.set(shard, { commit, crash });
      };
      const stored = must(store.commit, "A working copy's commit")(run, () => {
        watched.forgetTimers();
        onStored();
      });
      if (stored) {
        this.storing++;
        const end = (): number => this.storing--;
        stored.then(end, end);
      }
      return stored;
    };

    return watched.with({
      commit,
      // It waits for the disk in real time, which no seed decides.
      scrub: async () => {},
      close: () => {
        if (this.copies.get(shard) === store) this.copies.delete(shard);
        store.close();
      },
    });
  }
}
