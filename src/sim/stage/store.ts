/** Real SQLite, behind a port that can fail or die around any commit. */

import { watchMicrosteps } from '../../../host/engine/loop/interpreter.ts';
import type { Microstep } from '../../../host/engine/loop/routes.ts';
import { type Store, StoreFailure } from '../../../host/record/port.ts';
import type { Change, TimerRow } from '../../../host/record/tables.ts';
import type { Life } from '../world/clock.ts';
import type { Armed, FaultAt } from '../world/faults.ts';
import type { World } from '../world/world.ts';

export const INJECTED = 'the simulator made this step throw';

/** Notes what each transaction changes, and makes steps and transactions fail. */
export class WatchedStore {
  readonly #world: World;
  readonly #store: Store;
  readonly #isServing: () => boolean;
  /** The scheduler looks twice a minute, which over idle weeks would be most of a run's work. */
  readonly #earliest: Map<number, TimerRow[]> = new Map();
  #changes: Change[] = [];

  constructor(world: World, store: Store, isServing: () => boolean) {
    this.#world = world;
    this.#store = store;
    this.#isServing = isServing;
  }

  #nextTimers(limit: number): TimerRow[] {
    const known = this.#earliest.get(limit);
    if (known) return known;
    const timers = this.#store.nextTimers(limit);
    if (!this.#world.isInTransaction) this.#earliest.set(limit, timers);
    return timers;
  }

  forgetTimers(): void {
    this.#earliest.clear();
  }

  #apply(change: Change): number {
    // The journal entry is a step's last word, so all that the step did must be undone. The step
    // that reports a fault is spared: an actor that cannot even take that is left to `health`.
    const cause = change.op === 'put' && change.table === 'journal' && change.row.cause;
    if (cause && cause !== 'fault' && this.#isServing() && this.#world.faults.at('step'))
      throw new Error(INJECTED);
    this.#changes.push(change);
    return this.#store.apply(change);
  }

  /** Call it in a transaction. Gives the result, and what to call once that is committed. */
  run<T>(work: () => T, armed: Armed<FaultAt<'commit'>> | undefined, life: Life): [T, () => void] {
    const world = this.#world;
    const { fault, downMs } = armed ?? {};
    const changes: Change[] = [];
    this.#changes = changes;
    this.forgetTimers();

    const microsteps: Microstep[] = [];
    const stopWatching = watchMicrosteps((taken) => microsteps.push(...taken));
    world.isInTransaction = true;
    try {
      const result = work();
      if (fault === 'failed_commit' || fault === 'crash_before_commit')
        throw new StoreFailure('the disk is full');
      const commit = (): void => {
        for (const microstep of microsteps) world.microsteps.add(microstep);
        world.committed(changes.splice(0));
      };
      return [result, commit];
    } finally {
      stopWatching();
      world.isInTransaction = false;
      if (fault === 'crash_before_commit') world.crash(downMs, life);
    }
  }

  /** The store as its host sees it. */
  with(own: Partial<Store>): Store {
    const store = this.#store;
    const members = new Map<string, unknown>(Object.entries(own));
    members.set('apply', this.#apply.bind(this)).set('nextTimers', this.#nextTimers.bind(this));
    return new Proxy(store, {
      get(_, name: keyof Store) {
        const member: unknown = members.has(name) ? undefined : store[name];
        if (typeof member === 'function') members.set(name, member.bind(store));
        return members.get(name) ?? member;
      },
    });
  }
}

export function faultyStore(world: World, store: Store, life: Life): Store {
  const watched = new WatchedStore(world, store, () => world.isServing);

  function transaction<T>(work: () => T): T {
    if (life.isOver) throw new StoreFailure('the process is dead');
    const armed = world.faults.at('commit');
    const [result, commit] = store.transaction(() => watched.run(work, armed, life));

    commit();
    if (armed?.fault !== 'crash_after_commit') return result;
    // Death between the sync and the next instruction: nobody hears of this commit.
    world.crash(armed.downMs);
    throw new StoreFailure('the process died');
  }

  return watched.with({ transaction });
}
