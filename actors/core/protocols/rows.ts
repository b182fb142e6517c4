/** The rows of the core's tables. All are plain data. */

import { z } from 'zod';
import { type Json, jsonSchema } from '../../kernel/json.ts';
import type { DraftCard } from '../../pins/cards.ts';
import type { Check } from '../../pins/checks.ts';
import type { Attachment } from './attachments.ts';
import { COMMITMENT_STATUSES, type CommitmentStatus } from './commitment.ts';
import type { DeliveryState } from './delivery.ts';
import type { ModelMessage, Role, SubagentRole } from './model.ts';
import type { Grant } from './settings.ts';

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

/** A commitment that came with a message, ready to be opened when the message has its turn. */
export interface Work {
  key: string;
  /** Set where the host, and not the sender, made it work. */
  description?: string;
  /** The message that this one cleared up. */
  earlier?: string;
  /** What the host made of the due that it named. */
  aboutDue?: string;
  card?: DraftCard;
  checks?: Check[];
  protect?: string[];
  allowance?: Grant;
  deadline?: number;
  reviewAt?: number;
  trackChanges?: boolean;
}

export const messageRoleSchema = z.enum(['user', 'agent', 'notice']);

/** What the people in a conversation see. */
export interface MessageRow {
  conversation: string;
  role: z.output<typeof messageRoleSchema>;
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
  extra: MessageExtra | null;
}

/** What came with a message, or was made of it. A feature may add fields. */
export interface MessageExtra {
  context?: Json;
  /** The names of those that the host did not keep. */
  attachments?: string[];
  /** Work to open, and offers to take up, when it has its turn. */
  work?: Work;
  offers?: string[];
  /** The earlier message whose work it directs. */
  steers?: string;
  /** On a digest in an embedder's words: the commitments whose keys it may hold, for erasure to find. */
  names?: string[];
  /** The JSON Schema of the value that its answer must bring. */
  output?: Record<string, Json>;
  /** Set on what was said before the host had the conversation. */
  isEarlier?: true;
}

/** Something that a conversation's model has yet to read. */
export interface InboxRow {
  agent: string;
  conversation: string;
  ordinal: number;
  /**
   * A `message` or a `result` starts a turn. `news` waits for one, and so does a message that was
   * `overheard`. One that is `held` becomes a `message` once the feature that holds it lets it go.
   */
  kind: 'message' | 'result' | 'news' | 'overheard' | 'held';
  /** The text of a result or of news, or the id of a message. */
  body: string;
  sender: string | null;
  /** Set where it brings or unblocks work, or is owed a typed answer, and so must not join a running turn. */
  ownTurn: boolean;
  /**
   * The commitment whose question the message answers, or that it follows up. For a result, the
   * message that it was got for.
   */
  answers: string | null;
}

/** What the host has told a model of things that change, by topic. Only what had changed is here. */
export type Note = Record<string, string>;

export type Said = ModelMessage & {
  /** A digest of the request that an assistant's `providerData` came from. */
  boundTo?: string;
  /** When a person's message was sent, and how the model is told so. */
  sent?: { at: number; line: string };
  /** Set where a tool's result is the clipped text of JSON that was this long. Its receipt has it all. */
  cutFrom?: number;
  /** `isRefused`: this thread's model would not take it. */
  attached?: (Attachment & { isRefused?: true })[];
};

export type Entry = Said | { role: 'note'; note: Note };

const offset = z.int().nonnegative();

export const stretchSchema = z.object({
  /** Of the entries before this offset, only the one at `opening` is shown. */
  start: offset,
  opening: offset,
  end: offset,
  /** The size to which each entry before `end` is cut. */
  entrySize: z.number().nonnegative(),
  /** Set once a server has turned out to have no room for the usual output. */
  outputTokens: z.int().positive().optional(),
  /** The summary that it opens with, and the size to which that is cut. */
  summary: z.object({ id: z.int(), size: offset }).optional(),
});
/** How a thread is shown since it was last shortened. Entries from `end` on are shown as they are. */
export type Stretch = z.output<typeof stretchSchema>;

/** What a model made of a thread's entries before the offset `through`. */
export interface Summary {
  id: number;
  through: number;
  text: string;
}

export interface TranscriptRow {
  agent: string;
  thread: string;
  /** Characters in the thread before this entry, so that a budget is a range of offsets. */
  offset: number;
  size: number;
  origin: string;
  entry: Entry;
}

export const statusSchema = z.enum(COMMITMENT_STATUSES);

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
  agent: string;
  commitment: string;
  version: number;
  ordinal: number;
  at: number;
  event: string;
  status: CommitmentStatus;
  by: string | null;
  reason: string | null;
}

export const effectSchema = z.enum(['read', 'write', 'idempotent_write']);
export type ToolEffect = z.output<typeof effectSchema>;

/** As much of a receipt as operators are shown. */
export const shownReceipt = z.object({
  id: z.string(),
  agent: z.string(),
  at: z.number(),
  tool: z.string(),
  args: jsonSchema,
  effect: effectSchema,
  status: z.enum(['checking', 'held', 'started', 'uncertain', 'succeeded', 'failed', 'refused']),
  result: jsonSchema,
  cut: z.boolean(),
  /** The person who approved or denied the call, or recorded its result. */
  decidedBy: z.string().nullable(),
});

/** The host's record of one tool call. A projection of the call's chart. */
export interface ReceiptRow extends z.output<typeof shownReceipt> {
  ordinal: number;
  turn: string;
  origin: string;
  /** What no other call may touch while this one is held or uncertain. */
  reserves: string | null;
}

/** Ties a turn to a commitment, and with it the turn's receipts and spend. */
export interface CommitmentTurnRow {
  agent: string;
  commitment: string;
  turn: string;
  role: Role;
}

export const spendSchema = z.object({
  calls: z.int(),
  /** Includes those read from the provider's cache and those written to it. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  cacheWriteTokens: z.number(),
  estimatedTokens: z.number().describe('How many of the tokens the model did not report.'),
  cost: z.number(),
});
export type Spend = z.output<typeof spendSchema>;

export const amountsSchema = z.object({
  attempts: z.int(),
  /** By the agent and its helpers. Writers and verifiers have small limits of their own. */
  calls: z.int(),
  tokens: z.number(),
  cost: z.number(),
});
export type Amounts = z.output<typeof amountsSchema>;
export const MEASURES = amountsSchema.keyof().options;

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
