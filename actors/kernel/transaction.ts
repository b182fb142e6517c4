/**
 * The seam between the charts and the host.
 *
 * A chart decides with guards and `assign`. Whatever else it wants done (writing a row, messaging
 * another actor, asking for an effect) is a *host action*: a named action that does nothing under
 * stock XState. The host's step runs each one after the transition, in an `AgentTransaction` that
 * turns every change into one record. It is synchronous and depends only on its arguments.
 *
 * The kernel knows no chart. The core and each feature add their entries to the four empty
 * interfaces below, with `declare module`.
 */

// biome-ignore-all lint/suspicious/noEmptyInterface: see above

import type { AnyActorRef, StateValue } from 'xstate';
import type { Sliced } from './slices.ts';
import type { Reads, Rows, TableHandle, Tables } from './tables.ts';

/** By kind of actor: `{ context, event, input }`. */
export interface Actors {}

/**
 * Work outside the step, by kind. An actor has at most one effect at a time. It is stored in the
 * outbox, starts only after the step is committed, and stays until its result is committed too.
 */
export interface Effects {}

/** What a step tells observers once it is committed, by type. */
export interface Announcements {}

/** What the agent has been given, as of this step. */
export interface AgentConfig {}

export type ActorKind = keyof Actors;
export type Effect = Effects[keyof Effects];
export type Announcement = Announcements[keyof Announcements];

/** The step adds the time to each event. Stock XState's own timer events have none. */
export type Timed<E> = E & { at?: number };

/** Sent to an actor when a step of its own, or of the named child, had to be set aside. */
export type Fault = { type: 'fault'; reason: string; child?: string };

export interface ActorView<K extends ActorKind> {
  value: StateValue;
  context: Actors[K]['context'];
  matches(value: StateValue): boolean;
  hasTag(tag: string): boolean;
  can(event: Actors[K]['event']): boolean;
}

/** What can be seen of one agent, inside a step or between steps. */
export interface AgentReader extends Reads, AgentConfig {
  agent: string;
  now: number;
  /**
   * Gives `undefined` for an actor that does not exist or whose snapshot is set aside. One that has
   * ended has only the fields that its chart lists as `outlasting`.
   */
  peek<K extends ActorKind>(kind: K, id: string): ActorView<K> | undefined;
}

/** Gives an announcement back, the same or changed, or `null` to take it off the record. */
export type Rewrite = (origin: string, announcement: Announcement) => Announcement | null;

export interface AgentTransaction extends AgentReader {
  /** The only way to write. `owner` is known to one module alone: see `tables.ts`. */
  table<N extends keyof Tables>(name: N, owner: Tables[N]['owner']): TableHandle<Rows[N]>;

  newId(prefix: string): string;
  /** Unguessable. */
  newSecret(): string;
  /** Rises with every use, across all of the agent's steps. */
  nextOrdinal(): number;
  /** The ids of the agent's actors of a kind that have not ended. */
  live(kind: ActorKind): string[];

  spawn<K extends ActorKind>(kind: K, parent: string | null, input: Actors[K]['input']): void;
  /** Delivered later in this step, in the order sent. An ended actor ignores it. */
  send<K extends ActorKind>(kind: K, id: string, event: Actors[K]['event']): void;

  /** Replaces the actor's effect. Its result comes back to the actor as an event. */
  request(actor: string, effect: Effect): void;
  /** Aborts the actor's effect and ignores its result. */
  withdraw(actor: string): void;
  /** Aborts the actor's effect but still wants to know how it ended. */
  interrupt(actor: string): void;

  announce(origin: string, announcement: Announcement): void;
  /**
   * For erasure: goes through what the agent has announced in this step, and in a few entries of the
   * journal after an id. Gives the id to go on after, unless there was no entry left.
   */
  rewriteAnnouncements(after: number, rewrite: Rewrite): number | undefined;
  /** Of a conversation's threads that have their first entry, the next in order of name. */
  nextThread(origin: string, after: string): string | undefined;
}

/** Goes through all that the agent has announced after an id, and gives the last id. */
export function* rewriteJournal(tx: AgentTransaction, rewrite: Rewrite, after = 0): Sliced<number> {
  for (let last = after; ; ) {
    const next = tx.rewriteAnnouncements(last, rewrite);
    if (next === undefined) return last;
    last = next;
    yield;
  }
}

export interface ActionArgs<K extends ActorKind> {
  context: Actors[K]['context'];
  event: Timed<Actors[K]['event']>;
}

export type Perform<K extends ActorKind, P> = (
  tx: AgentTransaction,
  args: ActionArgs<K>,
  params: P,
) => void;

export type HostAction<K extends ActorKind, P = undefined> = ((
  args: ActionArgs<K>,
  params: P,
) => void) & { perform: Perform<K, P> };

export function hostAction<K extends ActorKind, P = undefined>(
  perform: Perform<K, P>,
): HostAction<K, P> {
  return Object.assign(() => {}, { perform });
}

/**
 * The entry of a state that waits on the record, which no guard can read. The actor gets the event that
 * `check` gives, or else `usual`, later in the same step. Under stock XState it always gets `usual`.
 */
export function hostCheck<K extends ActorKind>(
  kind: K,
  usual: NoInfer<Actors[K]['event']['type']>,
  check: (
    tx: AgentTransaction,
    context: Actors[K]['context'],
  ) => NoInfer<Actors[K]['event']> | undefined,
): HostAction<K> {
  const answer = { type: usual, isUsual: true } as never;
  const perform: Perform<K, undefined> = (tx, { context }) =>
    tx.send(kind, context.id, check(tx, context) ?? answer);
  const assume = (args: object): void => (args as { self: AnyActorRef }).self.send(answer);
  return Object.assign(assume, { perform, usual });
}
