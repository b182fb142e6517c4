/** Starts, kills and restarts one real host in a world, and moves time on around it. */

import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import { IN_MEMORY, openStore } from '../../../host/record/open.ts';
import type { Store } from '../../../host/record/port.ts';
import { type Host, openHost } from '../../library/create-host.ts';
import { type Life, newLife } from '../world/clock.ts';
import type { Act } from '../world/record.ts';
import type { World } from '../world/world.ts';
import { type Network, openNetwork } from './bus.ts';
import { partsOf } from './parts.ts';
import { Stage } from './stage.ts';
import { faultyStore } from './store.ts';

export class SingleStage extends Stage {
  readonly store: Store = openStore(IN_MEMORY);
  /** What lasts as long as the run: a bus that outlives its hosts, and that bus's worker. */
  readonly #outside: Life;
  readonly #network: Network | undefined;
  #host: Host | undefined;

  constructor(world: World) {
    super(world);
    this.#outside = newLife(world.clock);
    if (world.plan.hasSharedBus) this.#network = openNetwork(world, this.#outside);
  }

  get host(): Host {
    return must(this.#host, 'The host');
  }

  async #open(life: Life): Promise<Host> {
    const { world } = this;
    const { options, ports } = partsOf(world, life);
    const { host } = await openHost(options, {
      ...ports,
      store: faultyStore(world, this.store, life),
      bus: (this.#network ?? openNetwork(world, life))(life),
    });
    host.subscribe((event) => world.check('onEvent', event, life));
    return host;
  }

  /** Tries once. Faults strike during recovery too, so the new host may be dead already. */
  async start(): Promise<void> {
    const { world } = this;
    const life = newLife(world.clock);
    world.life = life;
    world.note('host', () => 'starts');

    let [hasMetFault, isOpen] = [false, false];
    await new Promise<void>((resolve, reject) => {
      world.onFault = () => {
        hasMetFault = true;
        resolve();
      };
      life.onDeath(resolve);
      this.#open(life).then(
        (host) => {
          [this.#host, isOpen] = [host, true];
          resolve();
        },
        (error) => (hasMetFault ? life.kill() : reject(error)),
      );
    });

    // A commit that failed is tried again later, so the opening now needs time to pass.
    const isOver = (): boolean => isOpen || life.isOver;
    while (!isOver()) await world.clock.advance(SECOND_MS, isOver);
    world.isServing = !life.isOver;
  }

  /** Whenever the host dies meanwhile, it stays down for its time and then another starts. */
  async advance(ms: number): Promise<void> {
    const { world } = this;
    const isDown = (): boolean => !world.isServing;

    for (let left = ms; !world.violation; ) {
      left = await world.clock.advance(left, isDown);
      if (!isDown() || world.violation) return;
      await world.clock.advance(world.downMs);
      left = Math.max(0, left - world.downMs);
      world.downMs = 0;
      await this.start();
    }
  }

  crash(downMs: number): void {
    this.world.crash(downMs);
  }

  async restart(downMs: number): Promise<void> {
    const { world } = this;
    const stop = (): void => world.crash(downMs);
    const isDown = (): boolean => !world.isServing;
    const { life } = world;
    this.host.close().then(
      () => life?.isOver || stop(),
      (error) => world.fail('simulation', `The host could not close: ${messageOf(error)}`),
    );
    while (!isDown()) await world.clock.advance(SECOND_MS, isDown);
  }

  protected send({ operation, input }: Act): Promise<unknown> {
    return (this.host[operation] as (input: unknown) => Promise<unknown>)(input);
  }

  async audit(): Promise<void> {
    this.world.check('onKept', this.store);
  }

  async end(): Promise<void> {
    this.world.crash();
    this.#outside.kill();
    await this.world.clock.advance(0);
    this.store.close();
  }
}
