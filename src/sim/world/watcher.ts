/** How an invariant watches a run. Each hook throws if the invariant is broken. */

import type { CommitmentStatus } from '../../../actors/core/protocols/commitment.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import type { Reads } from '../../../actors/kernel/tables.ts';
import type { Announcement } from '../../../actors/kernel/transaction.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import type { PinholdError } from '../../../host/kernel/errors.ts';
import type { Tenure } from '../../../host/record/cluster/port.ts';
import type { AllTables, Change, JournalRow } from '../../../host/record/tables.ts';
import type { Life } from './clock.ts';
import type { Act, ModelCall, RunRecord, Send, ToolRun } from './record.ts';

/** What a user's invariant can see of a run. */
export interface Run {
  readonly now: number;
  readonly record: RunRecord;
  /** Open and closed, oldest first. */
  readonly commitments: {
    id: string;
    key: string;
    status: CommitmentStatus;
    conversation: string;
    requester: string;
  }[];
}

export interface Violation {
  /** One of the guarantees, an invariant of your own, or `simulation` if the run itself broke. */
  invariant: string;
  message: string;
}

/** A journal entry, with the words that it only refers to. */
export type FullEntry = Omit<JournalRow, 'announcements'> & {
  announcements: [origin: string, Announcement][];
};

/** The end of a conversation, as somebody read it. */
export interface Shown {
  conversation: string;
  items: Pick<MessageRow, 'id' | 'role'>[];
  /** A message there that had been acknowledged before they asked. */
  earlier: Act | undefined;
}

export interface Hooks {
  /** After each committed step, with what it changed. The world's tables are as it left them. */
  onStep(entry: FullEntry, changes: readonly Change[]): void;
  onCall(call: ModelCall): void;
  onReply(call: ModelCall): void;
  onRead(read: ToolRun): void;
  onWrite(write: ToolRun): void;
  onSend(send: Send): void;
  /** What the subscriber at a host is told. */
  onEvent(event: LiveEvent, host: Life): void;
  onAct(act: Act): void;
  onAcknowledged(act: Act): void;
  onFault(fault: string): void;
  /** Any job that is in a worker's hands may now be made again, and is not charged. */
  onJobsInDoubt(): void;
  /** A host begins something that reaches outside it. */
  onEffect(what: string, host: Life): void;
  /** Once all is at rest, with what a new host would read. */
  onKept(kept: Reads<AllTables>): void;

  // These six are called only in a cluster.
  onLease(change: 'taken' | 'renewed' | 'released', tenure: Tenure, host: Life): void;
  /** The record takes a write, or takes it again. */
  onStored(tenure: Tenure, seq: number): void;
  onRefused(act: Act, refusal: PinholdError): void;
  onShown(shown: Shown): void;
  /** Once all is at rest: an owner's working copy, and the same shard read from the record. */
  onCopy(copy: Reads<AllTables>, kept: Reads<AllTables>): void;
  /** When the faults have stopped and it has had time to recover, with what is still wrong. */
  whenMended(problems: string[]): void;

  /** Some minutes after the faults have stopped, while duties and sources stand and nothing holds the agent. */
  whenCalm(): void;
  /** Once the faults have stopped, and the host has come to rest or had its time to. */
  atRest(): void;
  /** Some hours after that, in which nobody has done anything. */
  afterIdling(): void;
}

export type Watcher = { name: string } & Partial<Hooks>;

/** The value that each of a step's changes to `table` gives for `column`, without repeats. */
export function touched(changes: readonly Change[], table: string, column: string): string[] {
  const values = changes
    .filter((change) => change.table === table)
    .map((change) => (change.op === 'put' ? change.row : change.where)[column]);
  return [...new Set(values)].filter((value) => typeof value === 'string');
}
