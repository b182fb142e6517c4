/** One host of a cluster, from its start to its death, and what can be wrong with it meanwhile. */

import type { Clock } from '../../../../host/kernel/ports.ts';
import type { HostCluster } from '../../../library/cluster/shard.ts';
import type { Host } from '../../../library/host/host.ts';
import { type Life, newLife } from '../../world/clock.ts';
import { type Pausable, pausable } from '../../world/pausable.ts';
import type { World } from '../../world/world.ts';

/** A line that is `refused` is known to be down. On one that is `silent`, calls time out. */
export type Trouble = 'frozen' | `${'record' | 'peers'} ${'refused' | 'silent'}`;

export class Machine {
  readonly name: string;
  readonly life: Life;
  /** For its leases, heartbeats and calls to other hosts. */
  readonly leaseClock: Clock;
  readonly #clocks: Pausable[];
  /** One may be there twice, since spells of trouble overlap. */
  readonly #troubles: Trouble[] = [];

  /** Set once it has joined. */
  opened: { host: Host; cluster: HostCluster } | undefined;
  isLeaving = false;

  constructor(world: World, name: string) {
    const [own, lease] = [pausable(world.clock), pausable(world.leaseTime.clock)];
    const leaseLife = newLife(lease.clock);
    this.name = name;
    this.life = newLife(own.clock);
    this.life.onDeath(leaseLife.kill);
    this.leaseClock = leaseLife.clock;
    this.#clocks = [own, lease];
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
}
