/** Keeps a cluster of real hosts going in a world: starts, kills, freezes and cuts them off. */

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SECOND_MS } from '../../../../actors/kernel/limits.ts';
import type { Bus } from '../../../../host/adapters/bus/port.ts';
import { hostClosed, messageOf, PinholdError } from '../../../../host/kernel/errors.ts';
import type { OperationName } from '../../../../host/operations/index.ts';
import { pagesOf } from '../../../../host/record/cluster/port.ts';
import { openWorkingCopy } from '../../../../host/record/cluster/working-copy.ts';
import { openClusterHost } from '../../../library/cluster/host.ts';
import { ROOMS } from '../../cast/prompt.ts';
import { type Life, newLife } from '../../world/clock.ts';
import { LEASE_MS, RECOVERY_MS } from '../../world/lease-time.ts';
import type { Act } from '../../world/record.ts';
import type { Shown } from '../../world/watcher.ts';
import { AGENT, type World } from '../../world/world.ts';
import { openNetwork } from '../bus.ts';
import { partsOf } from '../parts.ts';
import { Stage } from '../stage.ts';
import { Machine, type Trouble } from './machine.ts';
import { clusterNetwork } from './network.ts';
import { VirtualRecord } from './record.ts';

/** How many hosts may join beyond those that the plan begins with. */
const MOST_JOINERS = 2;

export class ClusterStage extends Stage {
  readonly record: VirtualRecord;
  /** Of all the hosts together. A violation ends it. */
  readonly #life: Life;
  readonly #busFor: (machine: Machine) => Bus;
  readonly #folder: string = mkdtempSync(join(tmpdir(), 'pinhold-simulation-'));
  /** Those that are alive, oldest first. */
  #all: Machine[] = [];
  /** What would end each spell of trouble now. */
  readonly #spells: Set<() => void> = new Set();
  /** The requests that a living host has yet to answer. */
  readonly #waiting: Set<{ operation: string; machine: Machine }> = new Set();
  #started = 0;
  #joiners = 0;
  #hasMetFault = false;
  #failure: { error: unknown } | undefined;

  constructor(world: World) {
    super(world);
    this.#life = newLife(world.clock);
    this.#busFor = clusterNetwork(world, openNetwork(world, this.#life));
    this.record = new VirtualRecord(world);
    this.record.onDoubt = () => {
      for (const room of Object.keys(ROOMS)) this.look(room);
    };

    [world.life, world.isServing] = [this.#life, true];
    world.leaseTime.isSettled = () => this.#isSettled;
    world.onFault = () => {
      this.#hasMetFault = true;
      world.leaseTime.stir();
    };
    world.freeze = (life, ms) => {
      const machine = this.#all.find((one) => one.life === life);
      this.afflict(machine, 'frozen', ms);
    };
  }

  get #shards(): number[] {
    return Array.from({ length: this.world.plan.shards ?? 1 }, (_, shard) => shard);
  }

  /** Whether every host is well, and every shard has one host that serves it. */
  get #isServed(): boolean {
    const all = this.#all;
    const hasOneOwner = (shard: number): boolean =>
      all.filter((machine) => machine.serves(shard)).length === 1;
    return all.every(({ isWell }) => isWell) && this.#shards.every(hasOneOwner);
  }

  get #isSettled(): boolean {
    const isUntroubled = ({ opened }: Machine): boolean =>
      opened?.cluster.member.outage === undefined &&
      !opened?.cluster.member.shards.some(({ trouble }) => trouble !== undefined);
    return this.#waiting.size === 0 && this.#isServed && this.#all.every(isUntroubled);
  }

  /** Host 0 is the one that has the agent, or else would be asked first. The others follow by age. */
  machine(which: number): Machine | undefined {
    const owns = (machine: Machine): number => Number(machine.serves(this.world.shard));
    const all = this.#all.toSorted((a, b) => owns(b) - owns(a));
    return all[which % all.length];
  }

  /** Calls `end` after `ms`, or sooner if the faults stop. */
  #lasting(ms: number, end: () => void): void {
    const over = (): void => {
      cancel();
      this.#spells.delete(over);
      this.world.leaseTime.stir();
      end();
    };
    const cancel = this.#life.clock.after(ms, over);
    this.#spells.add(over);
  }

  afflict(machine: Machine | undefined, trouble: Trouble, ms: number): void {
    if (!machine) return;
    const end = machine.suffer(trouble);
    this.world.note(machine.name, () => `${trouble} for ${ms / SECOND_MS} s`);
    this.#lasting(ms, () => {
      if (!machine.life.isOver) this.world.note(machine.name, () => `no longer ${trouble}`);
      end();
    });
  }

  takeRecordDown(ms: number): void {
    this.record.outages++;
    this.#lasting(ms, () => {
      if (--this.record.outages === 0) this.world.note('record', () => 'is back');
    });
  }

  async #open(machine: Machine): Promise<void> {
    const { world } = this;
    const { name, life, leaseClock } = machine;
    const { options, ports } = partsOf(world, life);
    const cluster = { url: 'postgres://simulated', name, shards: this.#shards.length };
    const opened = await openClusterHost(
      { ...options, cluster: { ...cluster, leaseSeconds: LEASE_MS / SECOND_MS } },
      {
        ...ports,
        leaseClock,
        record: this.record.lineFor(machine),
        bus: this.#busFor(machine),
        copies: { folder: this.#folder, refit: (store, shard) => machine.refit(store, shard) },
      },
    );
    machine.opened = opened;
    opened.host.subscribe((event) => world.check('onEvent', event, life));
  }

  /** When it dies, another with an empty disk takes its place. */
  #startHost(): void {
    const { world } = this;
    if (this.#life.isOver) return;
    const machine = new Machine(world, `host ${++this.#started}`);
    const forget = this.#life.onDeath(machine.life.kill);
    this.#all.push(machine);
    world.note(machine.name, () => 'starts');

    machine.life.onDeath(() => {
      forget();
      world.note(machine.name, () => 'is gone');
      this.#all = this.#all.filter((other) => other !== machine);
      for (const request of this.#waiting)
        if (request.machine === machine) this.#waiting.delete(request);
      this.#lasting(world.downMs, () => this.#startHost());
    });

    this.#open(machine).catch((error: unknown) => {
      if (this.#hasMetFault) machine.leaseClock.after(LEASE_MS, () => world.crash(0, machine.life));
      else this.#failure ??= { error };
    });
  }

  /** Says whether it came about in that time. */
  async #until(isSo: () => boolean, ms: number = RECOVERY_MS): Promise<boolean> {
    const { world } = this;
    world.leaseTime.stir(ms);
    await world.clock.advance(ms, () => isSo() || this.#life.isOver);
    return isSo();
  }

  async start(): Promise<void> {
    for (let made = 0; made < (this.world.plan.hosts ?? 1); made++) this.#startHost();
    const isServed = await this.#until(() => this.#isServed || this.#failure !== undefined);
    if (this.#failure) throw this.#failure.error;
    if (!isServed) this.world.fail('simulation', 'The cluster did not start.');
  }

  join(): void {
    if (this.#joiners++ < MOST_JOINERS) this.#startHost();
  }

  async advance(ms: number): Promise<void> {
    await this.world.clock.advance(ms, () => this.#life.isOver);
  }

  override async settle(): Promise<void> {
    await this.#until(() => this.#waiting.size === 0);
  }

  crash(downMs: number, which: number): void {
    const machine = this.machine(which);
    if (machine) this.world.crash(downMs, machine.life);
  }

  /** People go on talking to the others meanwhile. */
  async restart(downMs: number, which: number): Promise<void> {
    const { world } = this;
    const machine = this.machine(which);
    const host = machine?.opened?.host;
    if (!host || machine.isLeaving) return;

    machine.isLeaving = true;
    world.note(machine.name, () => 'is told to leave');
    if (!this.#all.some(({ isWell }) => isWell)) world.injected('last_host_leaves');
    machine.whenAwake(() =>
      host.close().then(
        () => world.crash(downMs, machine.life),
        (error) => world.fail('simulation', `A host could not close: ${messageOf(error)}`),
      ),
    );
  }

  /** As a load balancer does, it knows which hosts are leaving, and not which are in trouble. */
  #anyHost(): Machine | undefined {
    const open = this.#all.filter(({ opened, isLeaving }) => opened && !isLeaving);
    return open.length > 0 ? this.world.dice('hosts').pick(open) : undefined;
  }

  #ask(machine: Machine | undefined, operation: OperationName, input: unknown): Promise<unknown> {
    const host = machine?.opened?.host;
    if (!host) return Promise.reject(hostClosed());
    const request = { operation, machine };
    this.#waiting.add(request);
    this.world.leaseTime.stir();

    return new Promise((resolve) => {
      machine.whenAwake(() => {
        const answer = (host[operation] as (input: unknown) => Promise<unknown>)(input);
        const hear = (): void => {
          if (this.#waiting.delete(request)) resolve(answer);
        };
        answer.then(hear, hear);
      });
    });
  }

  protected async send(act: Act): Promise<unknown> {
    try {
      return await this.#ask(this.#anyHost(), act.operation, act.input);
    } catch (error) {
      if (error instanceof PinholdError) this.world.check('onRefused', act, error);
      throw error;
    }
  }

  /** Somebody reads the end of a conversation. Gives whether the cluster had an answer. */
  async look(conversation: string, machine = this.#anyHost()): Promise<boolean> {
    const { world } = this;
    const earlier = world.record.acts.findLast(
      ({ operation, input, isAcknowledged }) =>
        isAcknowledged && operation === 'sendMessage' && input.conversation === conversation,
    );
    const input = { agent: AGENT, conversation, newestFirst: true, limit: 3 };
    const page = await this.#ask(machine, 'listMessages', input).catch((error: unknown) => {
      if (!(error instanceof PinholdError))
        world.fail('simulation', `listMessages threw: ${messageOf(error)}`);
      return (error as PinholdError).code === 'not_found' ? { items: [] } : undefined;
    });
    if (page) world.check('onShown', { ...(page as Pick<Shown, 'items'>), conversation, earlier });
    return page !== undefined;
  }

  override async mend(): Promise<void> {
    const { world } = this;
    for (const end of [...this.#spells]) end();
    // What was lost or delayed last takes a while to show.
    await this.#until(() => false, 2 * LEASE_MS);
    await this.#until(() => this.#isSettled, 2 * RECOVERY_MS);

    const unanswered = new Set(this.#all);
    for (const machine of unanswered)
      void this.look('red', machine).then((isAnswered) => isAnswered && unanswered.delete(machine));
    await this.settle();

    const unserved = this.#shards.filter((shard) => !this.#all.some((one) => one.serves(shard)));
    world.check('whenMended', [
      ...unserved.map((shard) => `no host serves shard ${shard}`),
      ...[...unanswered].map(({ name }) => `${name} answers no request`),
      ...[...this.#waiting].map(({ machine, operation }) => `${machine.name} owes ${operation}`),
    ]);
  }

  /** Reads each shard from the record alone, as a host with an empty disk would. */
  async audit(): Promise<void> {
    const { world } = this;
    const { itself: record } = this.record;
    const upstream = { replicate: () => Promise.reject(hostClosed()), onFailure() {} };
    await this.#until(() => this.#all.every(({ storing }) => storing === 0));

    for (const shard of this.#shards) {
      const copy = this.#all.find((machine) => machine.serves(shard))?.copies.get(shard);
      const isEmpty = (await record.read(shard, { table: '', key: '' })).length === 0;
      if (isEmpty && shard !== world.shard && copy?.count('journal', {}) === 0) continue;

      const file = join(this.#folder, 'audit.db');
      const kept = await openWorkingCopy(file, pagesOf(record, shard), world.clock, upstream);
      if (shard === world.shard) world.check('onKept', kept);
      if (copy) world.check('onCopy', copy, kept);
      kept.close();
    }
  }

  async end(): Promise<void> {
    this.#life.kill();
    await this.world.clock.advance(0);
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
