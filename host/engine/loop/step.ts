/**
 * One step of one agent: an input, and every event between its actors that follows from it.
 *
 * A step runs inside the batch's open transaction. Each change is added to its record and applied
 * at once, so later host actions and later steps read what earlier ones wrote. Nothing else happens here:
 * timers, effects and announcements are only noted, for the loop to act on after the commit.
 */

import { HOST } from '../../../actors/core/agent/block.ts';
import type { Search } from '../../../actors/core/protocols/search.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import { differs } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import type { Rows, TableHandle, Tables } from '../../../actors/kernel/tables.ts';
import type {
  ActorKind,
  Actors,
  AgentConfig,
  AgentTransaction,
  Announcement,
  Effect,
  Rewrite,
} from '../../../actors/kernel/transaction.ts';
import type { Ids } from '../../kernel/ports.ts';
import { journalPage } from '../../record/journal-pages.ts';
import type { EngineTables, Reference, TimerRow } from '../../record/tables.ts';
import {
  type AgentRow,
  type Change,
  type OutboxRow,
  SNAPSHOT_VERSION,
  type StepRecord,
} from '../../record/tables.ts';
import type { Actor, Unreadable } from './actor-cache.ts';
import {
  type Action,
  advance,
  begin,
  persist,
  type Snapshot,
  stubOf,
  type Transition,
} from './interpreter.ts';
import { abridged, isReference, movesOf, withoutWords } from './journal.ts';
import { type Sources, StoredAgent } from './reader.ts';

export type AnyEvent = { type: string };

/** What is to happen once the step is committed. */
export interface StepResult {
  record: StepRecord;
  at: number;
  /** By actor: the effect to start, or `null` to abort the one that is running. */
  effects: Map<string, OutboxRow | null>;
  interrupts: string[];
  earliestTimer: number;
  announcements: [origin: string, Announcement][];
  /** Each actor as each event left it, in order. */
  transitions: { actor: Actor; event: AnyEvent }[];
}

/** Those of the step loop's tables that have an `agent` column. */
type OwnTable = Exclude<keyof EngineTables, 'agents'>;

type Raise = { event: AnyEvent; id?: string; delay?: number };

export class Step extends StoredAgent implements AgentTransaction {
  readonly #ids: Ids;
  readonly #changes: Change[] = [];
  readonly #mailbox: [string, AnyEvent][] = [];
  readonly #touched: Map<string, { actor: Actor; isNew: boolean }> = new Map();
  readonly #transitions: StepResult['transitions'] = [];
  readonly #effects: StepResult['effects'] = new Map();
  readonly #interrupts: string[] = [];
  readonly #announcements: StepResult['announcements'] = [];
  readonly #before: AgentRow;
  #ordinal: number;
  #earliestTimer: number = Infinity;

  constructor(sources: Sources, ids: Ids, agent: string, config: AgentConfig, now: number) {
    super(sources, agent, config, now);
    this.#ids = ids;

    const known = this.get('agents', { id: agent });
    this.#before = known ?? { id: agent, seq: 0, ordinal: 0, hosted: true };
    this.#ordinal = this.#before.ordinal;
    if (!known) {
      this.#put('agents', this.#before);
      if (agent !== HOST) this.spawn('agent', null, { id: agent });
    }
  }

  #apply(change: Change): number {
    const rows = this.sources.store.apply(change);
    if (rows > 0) this.#changes.push(change);
    return rows;
  }

  #put<N extends keyof EngineTables>(table: N, row: EngineTables[N]): void {
    this.#apply({ op: 'put', table, row: row as never });
  }

  #patch<N extends OwnTable>(
    table: N,
    where: Partial<EngineTables[N]>,
    fields: Partial<EngineTables[N]>,
  ): number {
    return this.#apply({ op: 'patch', table, where: this.own(where), fields });
  }

  #remove<N extends OwnTable>(table: N, where: Partial<EngineTables[N]>): number {
    return this.#apply({ op: 'remove', table, where: this.own(where) });
  }

  table<N extends keyof Tables>(table: N, _owner: Tables[N]['owner']): TableHandle<Rows[N]> {
    return {
      put: (row) => void this.#apply({ op: 'put', table, row: this.own(row) }),
      patch: (where, fields) =>
        void this.#apply({ op: 'patch', table, where: this.own(where), fields }),
      remove: (where) => void this.#apply({ op: 'remove', table, where: this.own(where) }),
    };
  }

  get search(): Search {
    return this.sources.store.search;
  }

  newId(prefix: string): string {
    const id = this.#ids.id(prefix);
    this.sources.store.introduce(id);
    return id;
  }

  newSecret(): string {
    return this.#ids.token();
  }

  nextOrdinal(): number {
    return ++this.#ordinal;
  }

  live(kind: ActorKind): string[] {
    return this.find('actors', { agent: this.agent, kind, endedAt: null }).map(({ id }) => id);
  }

  announce(origin: string, announcement: Announcement): void {
    this.#announcements.push([origin, announcement]);
  }

  request(actor: string, effect: Effect): void {
    const row = {
      actor,
      agent: this.agent,
      token: this.#ids.token(),
      effect,
      at: this.now,
      tries: 0,
      note: null,
      parked: this.sources.isParked,
    };
    this.#put('outbox', row);
    this.#effects.set(actor, row);
  }

  withdraw(actor: string): void {
    if (this.#remove('outbox', { actor, agent: this.agent }) > 0) this.#effects.set(actor, null);
  }

  interrupt(actor: string): void {
    this.#interrupts.push(actor);
  }

  protected override load(id: string): Actor | Unreadable | undefined {
    return this.#touched.get(id)?.actor ?? super.load(id);
  }

  spawn<K extends ActorKind>(kind: K, parent: string | null, input: Actors[K]['input']): void {
    const transition = begin(kind, input);
    const actor = { id: input.id, agent: this.agent, kind, parent, snapshot: transition[0] };
    this.#touched.set(actor.id, { actor, isNew: true });
    this.#carryOut(actor, undefined, transition, { type: 'spawned' });
  }

  send<K extends ActorKind>(_kind: K, id: string, event: Actors[K]['event']): void {
    this.deliver(id, event);
  }

  /** Removes an actor with its snapshot, timers and effect, as if it had never been. */
  forget(actor: string): void {
    this.withdraw(actor);
    this.#remove('timers', { actor });
    this.#remove('set_aside', { actor });
    this.#remove('actors', { id: actor });
    this.#touched.delete(actor);
    this.sources.actors.drop(actor);
  }

  /** Each journal entry keeps its place, so cursors stay good. */
  rewriteAnnouncements(afterId: number, rewrite: Rewrite): number | undefined {
    // A reference can only stay or go, as the words in its row are that row's owner's to change.
    const rewritten = <T extends Announcement | Reference>(all: [string, T][]) =>
      all.flatMap(([origin, before]): [string, T | Announcement][] => {
        const after = rewrite(origin, withoutWords(before));
        return after ? [[origin, isReference(before) ? before : after]] : [];
      });
    this.#announcements.splice(0, Infinity, ...rewritten(this.#announcements));

    const { entries, next } = journalPage(this.sources.store, this.agent, afterId);
    for (const { id, announcements: stored } of entries) {
      const announcements = rewritten(stored);
      if (differs(announcements, stored)) this.#patch('journal', { id }, { announcements });
    }
    return next;
  }

  nextThread(origin: string, after: string): string | undefined {
    return this.sources.store.nextThread(origin, after);
  }

  /** Keeps what a running effect has to remember across a crash. */
  saveProgress(actor: string, progress: Partial<Pick<OutboxRow, 'tries' | 'note'>>): void {
    this.#patch('outbox', { actor }, progress);
  }

  /** Takes an effect that has its result, or a timer that has fired, off the list. */
  consume(
    input: Pick<OutboxRow, 'actor' | 'token'> | Pick<TimerRow, 'actor' | 'key' | 'dueAt'>,
  ): void {
    if ('token' in input) this.#remove('outbox', input);
    else this.#remove('timers', input);
  }

  /** Says whether the timer was still set as given. */
  moveTimer({ actor, key, dueAt }: TimerRow, by: number): boolean {
    if (!this.get('timers', { actor, key, dueAt })) return false;
    this.#patch('timers', { actor, key }, { dueAt: dueAt + by });
    this.#earliestTimer = Math.min(this.#earliestTimer, dueAt + by);
    return true;
  }

  /** For the host's own inputs, which know an actor only by its id. */
  deliver(id: string, event: AnyEvent): void {
    this.#mailbox.push([id, event]);
  }

  /** Handles every event that has been sent, and those that they lead to. */
  runToRest(): void {
    for (let handled = 0; handled < this.#mailbox.length; handled++) {
      if (handled > LIMITS.eventsPerStep) throw new Error('The actors did not come to rest');
      const [id, event] = this.#mailbox[handled] as [string, AnyEvent];
      this.#receive(id, extended(event, { at: this.now }) as AnyEvent);
    }
    this.#mailbox.length = 0;
  }

  #receive(id: string, event: AnyEvent): void {
    const known = this.load(id);
    if (!known || 'unreadable' in known) {
      this.setAsideIfUnreadable(id);
      return;
    }
    if (known.snapshot.hasTag('ended')) return;

    const transition = advance(known.snapshot, event);
    const { agent, kind, parent } = known;
    const actor = { id, agent, kind, parent, snapshot: transition[0] };
    if (actor.snapshot !== known.snapshot) {
      this.#touched.set(id, { actor, isNew: this.#touched.get(id)?.isNew ?? false });
    }
    this.#carryOut(actor, known.snapshot, transition, event);
  }

  setAsideIfUnreadable(id: string): boolean {
    const known = this.load(id);
    if (!known || 'snapshot' in known) return false;
    this.setAside(id, 'snapshot', known.unreadable);
    return true;
  }

  /** For an actor that could not be read before. It may be readable now. */
  reconsider(actor: string): void {
    if (!this.setAsideIfUnreadable(actor)) this.#remove('set_aside', { actor, cause: 'snapshot' });
  }

  /** Records the trouble once, and tells the actor's parent that it will hear no more from it. */
  setAside(actor: string, cause: string, reason: string): void {
    if (cause === 'snapshot' && this.get('set_aside', { actor, cause })) return;
    this.#put('set_aside', { actor, cause, agent: this.agent, at: this.now, reason });

    const parent = cause === 'snapshot' ? this.get('actors', { id: actor })?.parent : null;
    if (parent) this.deliver(parent, { type: 'fault', reason, child: actor } as AnyEvent);
  }

  #carryOut(
    actor: Actor,
    before: Snapshot | undefined,
    [after, actions]: Transition,
    event: AnyEvent,
  ): void {
    if (after !== before) this.#transitions.push({ actor, event });
    for (const action of actions) this.#act(actor.id, action);
    if (after === before) return;

    this.composition.charts[actor.kind].project?.(this, { before, after, event } as never);

    if (after.hasTag('ended')) {
      this.withdraw(actor.id);
      this.#remove('timers', { actor: actor.id, agent: this.agent });
    }
  }

  #act(actor: string, { type, params, exec, info, delayKind: kind = null }: Action): void {
    if (type === 'xstate.raise') {
      const { event, id: key = event.type, delay } = params as Raise;
      if (delay === undefined) return;
      const dueAt = this.now + Math.ceil(delay);
      this.#put('timers', { actor, key, agent: this.agent, dueAt, event, kind });
      this.#earliestTimer = Math.min(this.#earliestTimer, dueAt);
    } else if (type === 'xstate.cancel') {
      this.#remove('timers', { actor, key: (params as { sendId: string }).sendId });
    } else if (exec && 'perform' in exec) {
      (exec.perform as (tx: AgentTransaction, args: unknown, params: unknown) => void)(
        this,
        info,
        params,
      );
    } else {
      throw new Error(`The action "${type}" is neither a host action nor a timer`);
    }
  }

  /** Writes the snapshots and the journal entry. Gives nothing if the step changed nothing. */
  finish(cause: string): StepResult | undefined {
    this.runToRest();
    for (const { actor, isNew } of this.#touched.values()) {
      const { id, agent, kind, parent } = actor;
      const endedAt = actor.snapshot.hasTag('ended') ? this.now : null;
      const kept = endedAt === null ? actor.snapshot : stubOf(kind, actor.snapshot);
      const snapshot = persist(kept);

      if (isNew)
        this.#put('actors', {
          id,
          agent,
          kind,
          parent,
          version: SNAPSHOT_VERSION,
          snapshot,
          endedAt,
        });
      else
        this.#patch(
          'actors',
          { id, agent },
          endedAt === null ? { snapshot } : { snapshot, endedAt },
        );
      this.sources.actors.keep({ id, agent, kind, parent, snapshot: kept });
    }
    if (this.#changes.length + this.#announcements.length === 0) return undefined;

    const { agent, now: at } = this;
    const seq = this.#before.seq + 1;
    this.#put('journal', {
      id: null,
      agent,
      seq,
      at,
      cause,
      moves: movesOf(this.#transitions),
      announcements: this.#announcements.map(([origin, said]) => [
        origin,
        abridged(this, origin, said),
      ]),
    });

    const where = { id: agent, seq: this.#before.seq };
    const fields = { seq, ordinal: this.#ordinal };
    if (this.#apply({ op: 'patch', table: 'agents', where, fields }) !== 1) {
      throw new Error(`Agent "${agent}" has moved on from step ${this.#before.seq}`);
    }
    return {
      record: { agent, seq, changes: this.#changes },
      at,
      effects: this.#effects,
      interrupts: this.#interrupts,
      transitions: this.#transitions,
      earliestTimer: this.#earliestTimer,
      announcements: this.#announcements,
    };
  }
}
