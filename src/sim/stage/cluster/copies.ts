/** One host's working copies: real SQLite, behind a port that keeps each batch until the record has it. */

import { must } from '../../../../actors/kernel/tables.ts';
import { type Store, StoreFailure } from '../../../../host/record/port.ts';
import type { Armed, FaultAt } from '../../world/faults.ts';
import type { World } from '../../world/world.ts';
import { WatchedStore } from '../store.ts';
import type { Machine } from './machine.ts';

interface Batch {
  /** Counts its steps as committed, the first time that it is called. */
  commit(): void;
  /** Set if the host is to die once the record has it. */
  crash?: Armed<FaultAt<'commit'>>;
}

export class Copies {
  readonly #world: World;
  readonly #machine: Machine;
  /** Both by shard. */
  readonly #open: Map<number, Store> = new Map();
  readonly #batches: Map<number, Batch> = new Map();

  /** How many of them wait for the record. */
  storing = 0;

  constructor(world: World, machine: Machine) {
    this.#world = world;
    this.#machine = machine;
    // The code that was running when it died may still read them.
    machine.life.onDeath(() =>
      world.clock.soon(() => {
        for (const store of this.#open.values()) store.close();
      }),
    );
  }

  of(shard: number): Store | undefined {
    return this.#open.get(shard);
  }

  latestBatch(shard: number): Batch | undefined {
    return this.#batches.get(shard);
  }

  refit(store: Store, shard: number): Store {
    const world = this.#world;
    const { life } = this.#machine;
    const isWatched = shard === world.shard;
    const watched = new WatchedStore(world, store, () => isWatched && this.#machine.serves(shard));
    this.#open.set(shard, store);

    const commit: Store['commit'] = (work, onStored) => {
      if (life.isOver) throw new StoreFailure('the process is dead');
      const armed = isWatched ? world.faults.at('commit') : undefined;
      const run = (): void => {
        const [, commit] = watched.run(work, armed, life);
        const crash = armed?.fault === 'crash_after_commit' ? armed : undefined;
        if (isWatched) this.#batches.set(shard, { commit, crash });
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
        if (this.#open.get(shard) === store) this.#open.delete(shard);
        store.close();
      },
    });
  }
}
