import type { Fault } from '../../kernel/transaction.ts';
import type { Principal } from './turn.ts';

export interface Unread {
  messages: boolean;
  results: boolean;
}

/** Where a commitment stands, as far as its conversation cares. Waiting ones are not listed. */
export type Phase = 'ready' | 'suspended' | 'underway';

export interface AgendaItem {
  commitment: string;
  phase: Phase;
  deadline: number;
}

/** What makes a conversation a helper's: it has a parent, a deadline, and a `reply` to give. */
export interface HelperTask extends Principal {
  parent: string;
  depth: number;
  serves: string[];
  accounts: string[];
  deadlineMs: number;
  /** For a named helper: the names of those above it, and then its own. */
  names?: string[];
}

export interface ConversationInput {
  id: string;
  helperTask: HelperTask | null;
}

export interface ConversationContext extends ConversationInput {
  /** Times it has been cleared. Each starts a new thread. */
  resets: number;
  turns: number;
  /** Of a long history that it began with, the ordinal up to which its thread has it. */
  seeded?: number;
  unread: Unread;
  helpers: number;

  agenda: AgendaItem[];
  /** Commitments that have had their attempt in this round, the latest last. */
  served: string[];

  /** Ordinary pins that changed since the model was last called to attend to them. */
  changedPins: string[];
  pinNudges: number;
  reminders: number;
  /** The last person's message that began a turn. Background work outside commitments is for it. */
  triggeringMessage: { sender: string; message: string; turn: string } | null;
}

/** The id of its latest turn. */
export function turnOf({ id, turns }: ConversationContext): string {
  return `${id}.${turns}`;
}

export function threadOf({ id, resets }: Pick<ConversationContext, 'id' | 'resets'>): string {
  return `${id}/${resets}`;
}

export type ConversationEvent =
  | { type: 'message.arrived' }
  | { type: 'result.arrived' }
  | { type: 'history.left'; after: number }
  | { type: 'history.copied' }
  | { type: 'outside.arrived' }
  | { type: 'triggered'; sender: string; message: string; turn: string }
  | {
      type: 'turn.ended';
      turn: string;
      unread: Unread;
      /** Its commitments that now wait for helpers. Their own word of it comes too late for the next turn. */
      suspended: string[];
      reply: string | null;
      problem: string | null;
    }
  | { type: 'agenda.changed'; commitment: string; phase: Phase | null; deadline: number }
  | { type: 'pin.changed'; key: string }
  | { type: 'pin.dropped'; key: string }
  | { type: 'helper.started' }
  | { type: 'helper.ended'; hasResult: boolean }
  | { type: 'cleared' }
  | { type: 'news.dropped' }
  | { type: 'dismissed' }
  | { type: 'deadline.passed' }
  | Fault;

declare module '../../kernel/transaction.ts' {
  interface Actors {
    conversation: {
      context: ConversationContext;
      event: ConversationEvent;
      input: ConversationInput;
    };
  }
}
