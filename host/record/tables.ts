/** Every table: the charts' own rows, and those that the step loop keeps for them. */

import type { StateValue } from 'xstate';
import type { DelayKind } from '../../actors/kernel/delays.ts';
import type { Json } from '../../actors/kernel/json.ts';
import type { Rows } from '../../actors/kernel/tables.ts';
import type { ActorKind, Announcement, Effect } from '../../actors/kernel/transaction.ts';
import * as attachments from './schema/attachments.ts';
import * as audit from './schema/audit.ts';
import * as chat from './schema/chat.ts';
import * as ledger from './schema/ledger.ts';
import * as loop from './schema/loop.ts';
import type { Shape } from './schema/shape.ts';
import * as source from './schema/source.ts';
import * as work from './schema/work.ts';

/**
 * Raise it with any change to a chart that an older snapshot would not fit. The migration that
 * rewrites those rows must also make the index `actors_foreign` anew, as it names this number.
 */
export const SNAPSHOT_VERSION = 2;

export interface AgentRow {
  id: string;
  /** Steps so far. Each step is committed only if this is what it was when the step began. */
  seq: number;
  ordinal: number;
  /** False while the running host has no definition for it. Its timers and effects then wait. */
  hosted: boolean;
}

export interface ActorRow {
  id: string;
  agent: string;
  kind: ActorKind;
  parent: string | null;
  version: number;
  /** `{value, context}`, packed. It is unpacked only once the version is known to fit. */
  snapshot: string;
  endedAt: number | null;
}

export type HostEvent = Announcement & { agent: string; conversation: string; at: number };

/** An announcement less its words, which are in the row of that message or verdict. */
export type Reference =
  | Omit<Extract<Announcement, { type: 'message' }>, 'text'>
  | (Omit<Extract<Announcement, { type: 'verdict' }>, 'summary' | 'findings'> & {
      ordinal: number;
    });

export interface JournalRow {
  /** Given by the store, in order of commit across all agents. */
  id: number | null;
  agent: string;
  seq: number;
  at: number;
  cause: string;
  /** Each change of state in the step: the actor, the event's type, and the state reached. */
  moves: [string, string, StateValue][];
  announcements: [origin: string, Announcement | Reference][];
}

export interface TimerRow {
  actor: string;
  key: string;
  agent: string;
  dueAt: number;
  event: { type: string };
  kind: DelayKind | null;
}

export interface OutboxRow {
  actor: string;
  agent: string;
  /** Names this one effect. A result that does not carry it is ignored. */
  token: string;
  effect: Effect;
  at: number;
  /** Times that a worker has been let start on a job. */
  tries: number;
  /** What a tool saved so that it can tell, after a crash, how far it got. */
  note: Json;
  /** Stored by a host that was running no effects, so it is known not to have begun. */
  parked: boolean;
}

/** A step that threw, or a snapshot that cannot be read. Kept for a person to look into. */
export interface SetAsideRow {
  actor: string;
  cause: string;
  agent: string;
  at: number;
  reason: string;
}

/** The step loop's own tables. No `TableHandle` reaches them. */
export interface EngineTables {
  agents: AgentRow;
  actors: ActorRow;
  journal: JournalRow;
  timers: TimerRow;
  outbox: OutboxRow;
  set_aside: SetAsideRow;
}

export interface AllTables extends Rows, EngineTables {}

export type TableName = keyof AllTables;

export const SHAPES: Record<TableName, Shape> = {
  ...loop.SHAPES,
  ...work.SHAPES,
  ...attachments.SHAPES,
  ...audit.SHAPES,
  ...chat.SHAPES,
  ...ledger.SHAPES,
  ...source.SHAPES,
};

export type Fields = Record<string, unknown>;

export type Change =
  | { op: 'put'; table: TableName; row: Fields }
  | { op: 'patch'; table: TableName; where: Fields; fields: Fields }
  | { op: 'remove'; table: TableName; where: Fields };

/** All that one step did, as plain data. Applying its changes in order repeats the step. */
export interface StepRecord {
  agent: string;
  seq: number;
  changes: Change[];
}
