/** The rows that the charts' host actions read and write. All are plain data. */

import type { CaptureRow } from '../../features/capture/protocol.ts';
import type { LedgerTables } from '../../features/ledger/obligation/kinds.ts';
import type { PrivacyTables } from '../../features/privacy/records.ts';
import type { SourceTables } from '../../features/sources/kinds.ts';
import type { Json } from '../../kernel/json.ts';
import type { Card, Safeguards } from '../../pins/cards.ts';
import type { Slot } from '../../pins/register.ts';
import type { Finding, Judgement } from '../../pins/verdicts.ts';
import type { Work } from '../conversation/accept.ts';
import type { Account, Spend } from '../tables/accounts.ts';
import type { CommitmentStatus } from './commitment.ts';
import type { DeliveryState } from './delivery.ts';
import type { ModelMessage, Role, SubagentRole } from './model.ts';

export interface ConversationRow {
  id: string;
  agent: string;
  /** What the outside world calls it. */
  name: string;
  owner: string;
  /** Who may take part. `*` stands for everyone. */
  audience: string[];
  /** The outside platform that it lives on. `null` if its people read it from the host. */
  connector: string | null;
}

/** What the people in a conversation see. */
export interface MessageRow {
  conversation: string;
  role: 'user' | 'agent' | 'notice';
  id: string;
  agent: string;
  ordinal: number;
  at: number;
  text: string;
  sender: string | null;
  /** Written by the host under an agent's text while work is unverified. */
  statusLine: string | null;
  /**
   * How far a person's message has come. `silent`: it called for no answer. Any message may become
   * `withheld`, when it or something that it drew on may no longer be shown.
   */
  state: 'queued' | 'taken' | 'answered' | 'silent' | 'failed' | 'stopped' | 'withheld' | null;
  turn: string | null;
  /** The ordinal of the message or notice that responded to it. */
  reply: number | null;
  commitment: string | null;
  extra: {
    context?: Json;
    attachments?: string[];
    /** Work to open, and offers to take up, when it has its turn. */
    work?: Work;
    offers?: string[];
    /** Open work that it may be about. */
    doubt?: { keys: string[]; because: 'unsure' | 'changed' };
  } | null;
}

/** Something that a conversation's model has yet to read. */
export interface InboxRow {
  conversation: string;
  ordinal: number;
  /**
   * A `message` or a `result` starts a turn. `news` waits for one, and so does a message that was
   * `overheard`. One that is `held` becomes a `message` once capture has decided on it.
   */
  kind: 'message' | 'result' | 'news' | 'overheard' | 'held';
  /** The text of a result or of news, or the id of a message. */
  body: string;
  sender: string | null;
  /** Set where a message brings or unblocks work, and so must not join a running turn. */
  ownTurn: boolean;
  /** The commitment whose question the message answers, or that it follows up. */
  answers: string | null;
}

export interface TranscriptRow {
  thread: string;
  /** Characters in the thread before this entry, so that a budget is a range of offsets. */
  offset: number;
  size: number;
  origin: string;
  entry: ModelMessage;
}

export interface PinRow extends Slot {
  conversation: string;
  agent: string;
}

/** A projection of the commitment's chart, for lists and look-ups. */
export interface CommitmentRow {
  id: string;
  agent: string;
  ordinal: number;
  /** The register that holds its pin: a helper's own, or the same as `origin`. */
  conversation: string;
  origin: string;
  key: string;
  status: CommitmentStatus;
  version: number;
  requester: string;
  createdAt: number;
  closedAt: number | null;
}

export interface HistoryRow {
  commitment: string;
  version: number;
  ordinal: number;
  at: number;
  event: string;
  status: CommitmentStatus;
  by: string | null;
  reason: string | null;
}

export interface Request extends Safeguards {
  description: string;
  /** The requester's own words, which the agent cannot change. */
  words: string[];
  /** The ordinal of the last message among `words`; later ones are follow-ups. */
  heard: number;
}

/** Work that a model proposes to end, and that `sender` may confirm. */
export interface Proposal {
  turn: string;
  at: number;
  sender: string;
  items: {
    id: string;
    key: string;
    version: number;
    action: 'cancel' | 'close_incomplete';
    reason: string;
  }[];
}

/** Texts too long for a snapshot, by the kind under which their owner keeps them. */
export interface Documents {
  request: Request;
  card: Card;
  answer: { text: string; delivered: boolean; attempt: number };
  /** The workspace as it was at admission, in the workspace's own form. */
  baseline: Json;
  diff: string;
  task: string;
  resources: { kind: 'issue' | 'file' | 'url'; ref: string }[];
  proposal: Proposal;
  /** The commitments that one turn asked to have verified. */
  batch: { origin: string; commitments: string[] };
  /** The ordinals at which a conversation was cleared. */
  clears: number[];
  /** Why a commitment may no longer be shown to anyone but an operator. */
  withheld: string;
  /** The host-wide stop. */
  stop: { id: string; at: number; by: string; reason: string };
}

export interface DocumentRow {
  owner: string;
  kind: keyof Documents;
  origin: string;
  body: unknown;
}

export interface VerdictRow {
  commitment: string;
  ordinal: number;
  at: number;
  attempt: number;
  verification: string;
  outcome: Judgement['outcome'];
  /** False if the evidence had moved on when it arrived, which makes it history only. */
  current: boolean;
  summary: string;
  findings: Finding[];
}

export type ToolEffect = 'read' | 'write' | 'idempotent_write';

/** The host's record of one tool call. A projection of the call's chart. */
export interface ReceiptRow {
  id: string;
  agent: string;
  ordinal: number;
  at: number;
  turn: string;
  origin: string;
  tool: string;
  args: Json;
  effect: ToolEffect;
  status: 'checking' | 'held' | 'started' | 'uncertain' | 'succeeded' | 'failed' | 'refused';
  result: Json;
  cut: boolean;
  /** What no other call may touch while this one is held or uncertain. */
  reserves: string | null;
  /** The person who approved or denied the call, or recorded its result. */
  decidedBy: string | null;
}

/** Ties a turn to a commitment, and with it the turn's receipts and spend. */
export interface CommitmentTurnRow {
  commitment: string;
  turn: string;
  role: Role;
}

export interface UsageRow extends Spend {
  turn: string;
  agent: string;
  role: Role;
  at: number;
}

export type SubagentOutcome = 'result' | 'failure' | 'timeout' | 'cancelled';

export interface SubagentRow {
  id: string;
  agent: string;
  ordinal: number;
  /** The register whose `services` slot lists it. */
  conversation: string;
  role: SubagentRole;
  label: string;
  commitments: string[];
  waitingFor: 'worker' | 'provider' | 'agent' | null;
  /** Written once. */
  outcome: SubagentOutcome | null;
}

/** A projection of a delivery's chart. It has the ordinal of its message. */
export interface DeliveryRow {
  id: string;
  agent: string;
  ordinal: number;
  conversation: string;
  role: 'agent' | 'notice';
  state: DeliveryState;
  platformId: string | null;
  problem: string | null;
  decidedBy: string | null;
  closedAt: number | null;
}

export interface Tables extends LedgerTables, SourceTables, PrivacyTables {
  captures: CaptureRow;
  deliveries: DeliveryRow;
  conversations: ConversationRow;
  messages: MessageRow;
  inbox: InboxRow;
  transcript: TranscriptRow;
  pins: PinRow;
  commitments: CommitmentRow;
  history: HistoryRow;
  documents: DocumentRow;
  verdicts: VerdictRow;
  receipts: ReceiptRow;
  commitment_turns: CommitmentTurnRow;
  usage: UsageRow;
  accounts: Account;
  subagents: SubagentRow;
}

/** A window on a table's rows in their natural order. Both bounds are exclusive. */
export interface Range {
  after?: number | string;
  before?: number | string;
  limit?: number;
  newestFirst?: boolean;
}

/** Reads by equality on the given fields. Each filter in use has an index. */
export interface Reads<T = Tables> {
  get<N extends keyof T>(table: N, where: Partial<T[N]>): T[N] | undefined;
  find<N extends keyof T>(table: N, where: Partial<T[N]>, range?: Range): T[N][];
  count<N extends keyof T>(table: N, where: Partial<T[N]>): number;
}

export interface Writes<T = Tables> {
  /** Adds the row, or replaces the one with its key. */
  put<N extends keyof T>(table: N, row: T[N]): void;
  patch<N extends keyof T>(table: N, where: Partial<T[N]>, fields: Partial<T[N]>): void;
  remove<N extends keyof T>(table: N, where: Partial<T[N]>): void;
}

export function readDocument<K extends keyof Documents>(
  reads: Reads,
  owner: string,
  kind: K,
): Documents[K] | undefined {
  return reads.get('documents', { owner, kind })?.body as Documents[K] | undefined;
}

export function writeDocument<K extends keyof Documents>(
  writes: Writes,
  { id, origin }: { id: string; origin: string },
  kind: K,
  body: Documents[K],
): void {
  writes.put('documents', { owner: id, kind, origin, body });
}

/** For a row that the host itself wrote earlier. Its absence is a broken invariant. */
export function must<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null) throw new Error(`${what} is missing from the store`);
  return value;
}
