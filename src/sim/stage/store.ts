/** Real SQLite, behind a port that can fail or die around any commit. */

import { type Store, StoreFailure } from '../../../host/record/port.ts';
import type { Change, TimerRow } from '../../../host/record/tables.ts';
import type { Life } from '../world/clock.ts';
import type { World } from '../world/world.ts';

export const INJECTED = 'the simulator made this step throw';

export function faultyStore(world: World, life: Life): Store {
  const { store, faults } = world;
  let changes: Change[] = [];
  /** The scheduler looks twice a minute, which over idle weeks would be most of a run's work. */
  const earliest = new Map<number, TimerRow[]>();

  function nextTimers(limit: number): TimerRow[] {
    const timers = earliest.get(limit) ?? store.nextTimers(limit);
    if (!world.isInTransaction) earliest.set(limit, timers);
    return timers;
  }

  function apply(change: Change): number {
    // The journal entry is a step's last word, so all that the step did must be undone. The step
    // that reports a fault is spared: an actor that cannot even take that is left to `health`.
    const cause = change.op === 'put' && change.table === 'journal' && change.row.cause;
    if (cause && cause !== 'fault' && world.isServing && faults.at('step'))
      throw new Error(INJECTED);
    changes.push(change);
    return store.apply(change);
  }

  function transaction<T>(work: () => T): T {
    if (life.isOver) throw new StoreFailure('the process is dead');
    const { fault, downMs } = faults.at('commit') ?? {};
    changes = [];
    earliest.clear();

    const result = world.coverage.during(() =>
      store.transaction(() => {
        world.isInTransaction = true;
        try {
          const done = work();
          if (fault === 'failed_commit' || fault === 'crash_before_commit')
            throw new StoreFailure('the disk is full');
          return done;
        } finally {
          world.isInTransaction = false;
          if (fault === 'crash_before_commit') world.crash(downMs);
        }
      }),
    );

    world.committed(changes);
    if (fault !== 'crash_after_commit') return result;
    // Death between the sync and the next instruction: nobody hears of this commit.
    world.crash(downMs);
    throw new StoreFailure('the process died');
  }

  const members = new Map<string, unknown>(Object.entries({ apply, transaction, nextTimers }));
  return new Proxy(store, {
    get(_, name: keyof Store) {
      const member: unknown = members.has(name) ? undefined : store[name];
      if (typeof member === 'function') members.set(name, member.bind(store));
      return members.get(name) ?? member;
    },
  });
}
