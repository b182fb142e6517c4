/**
 * The time by which a cluster's leases and heartbeats go. It stands still while nothing is happening to
 * the cluster, for the record and all the hosts alike, which is as if every heartbeat had gone well.
 * So a run of months has leases of seconds, and pays only for the heartbeats near its events.
 */

import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Cancel, Clock } from '../../../host/kernel/ports.ts';
import type { VirtualClock } from './clock.ts';
import { type Pausable, pausable } from './pausable.ts';

export const LEASE_MS = 6 * SECOND_MS;
/** Time for a cluster to get over anything, and for every request in hand to be answered or given up. */
export const RECOVERY_MS = 10 * LEASE_MS;

export class LeaseTime {
  readonly clock: Clock;
  readonly #world: VirtualClock;
  readonly #time: Pausable;
  #cancel: Cancel | undefined;

  /** Whether heartbeats would change nothing. */
  isSettled: () => boolean = () => true;

  constructor(world: VirtualClock) {
    this.#world = world;
    this.#time = pausable(world);
    const { awakeMs, after } = this.#time.clock;
    const now = (): number => world.now() - world.awakeMs() + awakeMs();
    this.clock = { now, awakeMs, after, soon: world.soon };
  }

  /** However the clocks have been set. */
  get elapsedMs(): number {
    return this.#time.clock.awakeMs();
  }

  /** Lets it run for a lease at least, and then until the cluster has settled or has had `mostMs` to. */
  stir(mostMs: number = RECOVERY_MS): void {
    this.#time.resume();
    this.#cancel?.();
    this.#cancel = this.#world.after(LEASE_MS, () => {
      if (mostMs <= LEASE_MS || this.isSettled()) this.#time.pause();
      else this.stir(mostMs - LEASE_MS);
    });
  }
}
