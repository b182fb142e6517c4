import type { Fault } from '../../kernel/transaction.ts';
import type { Attribution } from './commitment.ts';

export const DELIVERY_STATES = [
  'owed',
  'sending',
  'sent',
  'uncertain',
  'failed',
  'withdrawn',
] as const;

export type DeliveryState = (typeof DELIVERY_STATES)[number];

/** A notice is worth sending only while this row still has this status. */
export interface Premise {
  table: 'commitments' | 'receipts';
  id: string;
  status: string;
  /** For a commitment: a later attempt may be waiting on something else. */
  attempts?: number;
}

export interface DeliveryInput {
  id: string;
  conversation: string;
  premise: Premise | null;
}

export interface DeliveryContext extends DeliveryInput {
  /** Tries at the part in hand. */
  tries: number;
  partsSent: number;
  /** How many parts its connector cuts it into, once that is known. */
  parts: number | null;
}

/** What became of one part. */
export type SendResult =
  | { type: 'send.succeeded'; platformId: string }
  /** The platform certainly did not take it. With a delay, it may later. */
  | { type: 'send.refused'; problem: string; retryAfterMs?: number }
  | { type: 'send.unknown'; problem: string };

export type DeliveryEvent =
  /** Nothing ahead of it in its conversation is still to be sent. */
  | { type: 'next' }
  | { type: 'outdated' }
  | (SendResult & { parts?: number })
  /** The part that a person confirmed has turned out to be the last. */
  | { type: 'nothing.left' }
  | ({ type: 'confirmed' } & Attribution)
  | ({ type: 'resent' } & Attribution)
  | ({ type: 'discarded' } & Attribution)
  | Fault;

declare module '../../kernel/transaction.ts' {
  interface Actors {
    delivery: { context: DeliveryContext; event: DeliveryEvent; input: DeliveryInput };
  }
}
