import type { Search } from '../../actors/core/protocols/search.ts';
import type { Reads } from '../../actors/kernel/tables.ts';
import type { Reports } from './reports.ts';
import type { ActorRow, AllTables, Change, TimerRow } from './tables.ts';

/** In place of a folder: keeps nothing once the host closes. */
export const IN_MEMORY = ':memory:';

/** The record, or a copy of part of it. Outside its own `work`, no read sees a transaction that is still open. */
export interface Store extends Reads<AllTables> {
  /** Durable once it returns. If `work` or the commit throws, none of it happened. */
  transaction<T>(work: () => T): T;
  /**
   * A working copy has this in place of `transaction`. If `work` changed anything it gives a promise,
   * and calls `onStored` at the instant that the changes are durable and can be read. No other may begin
   * before that. If the promise rejects, the store is of no further use.
   */
  commit?(work: () => void, onStored: () => void): Promise<void> | undefined;
  /** Inside a transaction. Gives the number of rows touched. */
  apply(change: Change): number;
  /** Tells of an id that has just been made, which saves looking for rows that name it. */
  introduce(id: string): void;

  /** The earliest timers of hosted agents. */
  nextTimers(limit: number): TimerRow[];
  /** Their pauses and time limits that end by then. */
  elapsedTimers(until: number): TimerRow[];
  /** Messages from people, within a span of time, that have had no answer and are not being worked on. */
  unanswered(from: number, to: number): { agent: string; count: number; oldestAt: number }[];
  /** Every agent, with the one that it was made like if it was made at run time. */
  likenesses(): { id: string; like: string | null }[];
  /** Live actors whose snapshots are of a version that this release does not know. */
  foreignActors(): Pick<ActorRow, 'id' | 'agent'>[];
  /** An agent's conversations that have a pin or a running sub-agent, in order of id. */
  registers(agent: string, from: string, limit: number): { id: string; name: string }[];
  /** Of a conversation's threads that have their first entry, the next in order of name. */
  nextThread(origin: string, after: string): string | undefined;

  readonly reports: Reports;
  /** Inside a transaction. */
  readonly search: Search;

  /** After an erasure has been committed: leaves no copy of what it removed in the store's files. */
  scrub(): Promise<void>;

  /** Copies a consistent state into `folder` without holding up commits. Gives its size in bytes. */
  backup(folder: string, alongside?: () => Promise<void>): Promise<number>;
  close(): void;
}

/** What everything but the step loop has of the store. */
export type StoreReader = Omit<Store, 'transaction' | 'commit' | 'apply' | 'introduce' | 'search'>;

/** The store itself failed, as on a full disk. The step that met it is not at fault. */
export class StoreFailure extends Error {
  override readonly name: string = 'StoreFailure';
}
