/** All that outlasts a host process in one run: the clock, the tables, the faults and the record. */

import { createHash, type Hash } from 'node:crypto';
import type { AgentContext } from '../../../actors/core/protocols/agent.ts';
import type { CommitmentContext } from '../../../actors/core/protocols/commitment.ts';
import type { Settings } from '../../../actors/core/protocols/settings.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Tool } from '../../../host/adapters/tools/port.ts';
import { shardOf } from '../../../host/control/cluster/balance.ts';
import { inFull } from '../../../host/engine/loop/journal.ts';
import type { Microstep } from '../../../host/engine/loop/routes.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import type { Ids } from '../../../host/kernel/ports.ts';
import { unpack } from '../../../host/record/packed.ts';
import type { Change, JournalRow } from '../../../host/record/tables.ts';
import { forever, type Life, type VirtualClock, virtualClock } from './clock.ts';
import type { Conditions } from './conditions.ts';
import { type Dice, mix, newDice } from './dice.ts';
import { Faults, LOSES_JOBS, type Site } from './faults.ts';
import { Files } from './files.ts';
import { LeaseTime } from './lease-time.ts';
import { Mirror } from './mirror.ts';
import type { RunRecord } from './record.ts';
import type { Subject } from './subject.ts';
import { Tracker } from './tracker.ts';
import type { FullEntry, Hooks, Run, Violation, Watcher } from './watcher.ts';

export const AGENT = 'default';

const LATENCIES_MS = [0, 100, 700, 2_500, 8_000];

export interface TimelineEntry {
  at: number;
  who: string;
  text: string;
}

interface Snapshots {
  agent: { value: { service: string; commitments: string }; context: AgentContext };
  commitment: {
    value: { active?: { work: string | Record<string, unknown> } };
    context: CommitmentContext;
  };
}

/** Counts by name. */
export type Tally = Record<string, number>;

export function addTo(tally: Tally, name: string, amount = 1): void {
  tally[name] = (tally[name] ?? 0) + amount;
}

export class World implements Run {
  readonly plan: Conditions;
  readonly subject: Subject;
  /** What the charts did in the steps that were committed. */
  readonly microsteps: Set<Microstep> = new Set();
  readonly clock: VirtualClock = virtualClock();
  readonly leaseTime: LeaseTime = new LeaseTime(this.clock);
  /** In a cluster, the one that has the agent. */
  readonly shard: number;
  readonly tables: Mirror = new Mirror();
  readonly record: RunRecord = { calls: [], reads: [], writes: [], sends: [], acts: [] };
  readonly faults: Faults = new Faults((fault) => this.injected(fault));
  readonly files: Files = new Files();
  readonly tracker: Tracker = new Tracker();
  readonly watchers: Watcher[] = [];
  /** The idempotency keys of the calls for which a tool asked for approval. */
  readonly guarded: Set<string> = new Set();
  /** Likewise, the calls that only a verifier's pass may let run. */
  readonly reviewed: Set<string> = new Set();
  /** The keys of commitments whose work needed no tool, and has been done. */
  readonly answered: Set<string> = new Set();
  /** The writes and sends that will arrive, and that no look-up can find yet. */
  readonly underway: Set<string> = new Set();

  readonly digest: Hash = createHash('sha256');
  readonly counts = { events: 0, steps: 0, faults: {} as Tally, situations: {} as Tally };
  /** Kept only when set, since most runs are never read. */
  timeline: TimelineEntry[] | undefined;
  violation: Violation | undefined;

  /** The agent as the host resolved it. Set when the first host opens. */
  settings!: Settings;
  tools: readonly Tool[] = [];

  /** The present host's process or the whole cluster, and how long the last to die is to stay down. */
  life: Life | undefined;
  downMs = 0;
  isServing = false;
  isInTransaction = false;
  onFault: (() => void) | undefined;
  freeze: ((host: Life, ms: number) => void) | undefined;

  readonly #dice: Map<string, Dice> = new Map();
  #order = 0;
  #serial = 0;

  readonly ids: Ids = {
    id: (prefix) => `${prefix}_${String(++this.#serial).padStart(4, '0')}`,
    token: () => `00000000-0000-4000-8000-${String(++this.#serial).padStart(12, '0')}`,
  };

  constructor(plan: Conditions, subject: Subject) {
    this.plan = plan;
    this.subject = subject;
    this.shard = shardOf(AGENT, plan.shards ?? 1);
  }

  get now(): number {
    return this.clock.now();
  }

  get commitments(): Run['commitments'] {
    return this.tables.find('commitments').map(({ id, key, status, origin, requester }) => {
      const conversation = this.nameOf(origin);
      return { id, key, status, conversation, requester };
    });
  }

  nameOf(conversation: string): string {
    return this.tables.get('conversations', { id: conversation })?.name ?? conversation;
  }

  /** An actor's state and context as they were committed, read without the host's code. */
  snapshotOf<K extends keyof Snapshots>(kind: K, id: string): Snapshots[K] {
    return unpack(must(this.tables.get('actors', { id }), `The ${kind} ${id}`).snapshot);
  }

  get agent(): Snapshots['agent'] {
    return this.snapshotOf('agent', AGENT);
  }

  /** Whether an operator has stopped the whole host. */
  get isStopped(): boolean {
    return this.tables.get('documents', { kind: 'stop' }) !== undefined;
  }

  stamp(): { order: number; at: number } {
    return { order: ++this.#order, at: this.now };
  }

  dice(user: string): Dice {
    const dice = this.#dice.get(user) ?? newDice(mix(this.plan.seed, user));
    this.#dice.set(user, dice);
    return dice;
  }

  /** Takes a while, in a run where things do. */
  async addLatency(life: Life, user: string): Promise<void> {
    if (this.plan.isSlow) await life.sleep(this.dice(`slow ${user}`).pick(LATENCIES_MS));
  }

  isDone(key: string): boolean {
    // Each occurrence of a duty has the same key.
    const id = this.tables.find('commitments', { key }).at(-1)?.id ?? '';
    return (
      this.answered.has(key) ||
      this.record.writes.findLast(
        ({ commitments, hasFailed }) => !hasFailed && commitments.includes(id),
      ) !== undefined
    );
  }

  /** Whether the agent is paused, disabled or stopped. */
  get isBlocked(): boolean {
    return this.agent.value.service !== 'serving' || this.isStopped;
  }

  /** Whether an operator has asked to erase the conversation, which leaves its older rows blank. */
  mayBeErased(conversation: string): boolean {
    const name = this.nameOf(conversation);
    return this.record.acts.some(
      ({ operation, input }) => operation === 'eraseConversation' && input.conversation === name,
    );
  }

  note(who: string, text: () => string): void {
    if (!this.violation) this.timeline?.push({ at: this.now, who, text: text() });
  }

  /** Counts a situation that the run met, so that a check which never applied can be noticed. */
  saw(situation: string): void {
    addTo(this.counts.situations, situation);
  }

  injected(fault: string): void {
    addTo(this.counts.faults, fault);
    this.note('fault', () => fault.replaceAll('_', ' '));
    this.check('onFault', fault);
    if (LOSES_JOBS.test(fault)) this.check('onJobsInDoubt');
    this.onFault?.();
  }

  crash(downMs = 0, life = this.life): void {
    if (life?.isOver) return;
    this.downMs = downMs;
    if (life === this.life) this.isServing = false;
    life?.kill();
  }

  /** For code that runs in the host's process, and so goes no further. */
  crashHere(life: Life, downMs?: number): Promise<never> {
    this.crash(downMs, life);
    return forever();
  }

  /** A chance for the host to freeze in the middle of the call or send that has this id. */
  stallAt(
    site: Extract<Site, `slow_${string}`>,
    life: Life,
    id: string,
  ): Promise<void> | undefined {
    const { downMs } = this.faults.at(site) ?? {};
    if (downMs === undefined) return undefined;
    this.underway.add(id);
    const forget = life.onDeath(() => this.underway.delete(id));
    this.freeze?.(life, downMs);
    return life.sleep(0).then(() => {
      forget();
      this.underway.delete(id);
    });
  }

  /** Keeps the first violation, and ends the run by killing its host. */
  fail(invariant: string, message: string): void {
    this.note('VIOLATED', () => `${invariant}: ${message}`);
    this.violation ??= { invariant, message };
    this.crash();
  }

  /** Hooks are called from inside the host, which would take a throw for a fault of its own. */
  check<H extends keyof Hooks>(hook: H, ...args: Parameters<Hooks[H]>): void {
    for (const watcher of this.watchers) {
      if (this.violation) return;
      try {
        (watcher[hook] as ((...args: unknown[]) => void) | undefined)?.(...args);
      } catch (error) {
        this.fail(watcher.name, messageOf(error));
      }
    }
  }

  /** Takes a transaction's changes into the mirror, stopping to check at the end of each step. */
  committed(changes: readonly Change[]): void {
    let from = 0;
    for (const [index, change] of changes.entries()) {
      this.tables.apply(change);
      if (change.table !== 'journal' || change.op !== 'put') continue;

      const row = change.row as unknown as JournalRow;
      const entry: FullEntry = {
        ...row,
        announcements: row.announcements.map(([origin, stored]) => [
          origin,
          inFull(this.tables, origin, stored),
        ]),
      };
      this.counts.steps++;
      this.counts.events += entry.moves.length;
      this.digest.update(JSON.stringify(entry));
      this.#narrate(entry);
      this.check('onStep', entry, changes.slice(from, index));
      from = index + 1;
    }
  }

  #narrate({ announcements }: FullEntry): void {
    for (const [origin, told] of announcements) {
      if (told.type === 'commitment') {
        const { commitment, version, key, status } = told;
        const { reason, event } = this.tables.get('history', { commitment, version }) ?? {};
        this.saw(status);
        if (event === 'adopted') this.saw(event);
        if (status === 'waiting' && /^\w+$/.test(reason ?? '')) this.saw(`waiting_${reason}`);
        this.note('host', () => `${key} is ${status}${reason ? ` (${reason})` : ''}`);
      } else if (told.type === 'message' && told.role === 'notice') {
        this.note('host', () => `tells ${this.nameOf(origin)}: ${told.text}`);
      } else if (told.type === 'verdict' && !told.current) {
        this.saw('stale_verdict');
      }
    }
  }
}
