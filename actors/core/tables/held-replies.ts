/** A conversation's replies that wait for their work to be verified. */

import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { MessageRow } from '../protocols/rows.ts';

export interface HeldReply {
  turn: string;
  sender: string;
  /** `null` once it can never be shown. */
  text: string | null;
  work: { id: string; attempt: number }[];
  /** The ordinal of the first message that it answers, while its sender has had only a sign of work. */
  since: number | null;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    held_replies: Document<HeldReply[], typeof OWNER>;
  }
}

export function heldReplies(reads: Reads, origin: string): HeldReply[] {
  return readDocument(reads, origin, 'held_replies') ?? [];
}

export function keepHeldReplies(tx: AgentTransaction, origin: string, replies: HeldReply[]): void {
  const needed = replies.filter(({ text, since }) => text !== null || since !== null);
  if (needed.length > 0) writeDocument(tx, OWNER, { id: origin, origin }, 'held_replies', needed);
  else removeDocument(tx, OWNER, origin, 'held_replies');
}

/** For erasure. A reply that `redact` gives `null` for is never shown. */
export function redactHeldReplies(
  tx: AgentTransaction,
  origin: string,
  redact: (text: string) => string | null,
): void {
  const replies = heldReplies(tx, origin);
  if (replies.length === 0) return;
  keepHeldReplies(
    tx,
    origin,
    replies.map((reply) => ({ ...reply, text: reply.text && redact(reply.text) })),
  );
}

/** Whether its sender has yet to get the reply, or a word in its place. */
export function awaitsHeldReply(reads: Reads, { conversation, turn }: MessageRow): boolean {
  return heldReplies(reads, conversation).some((held) => held.turn === turn && held.since !== null);
}
