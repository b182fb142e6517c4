/** A conversation's requests for approval, numbered so that a person can name one without its id. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { NamedCall } from '../protocols/notices.ts';
import { nameCall } from '../tables/notices.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** Kept by a conversation: the calls asked about there since a time when none was held. */
    approval_requests: Document<string[], typeof OWNER>;
  }
}

export function openRequests(reads: Reads, origin: string): (NamedCall & { number: number })[] {
  return (readDocument(reads, origin, 'approval_requests') ?? []).flatMap((id, index) => {
    const receipt = reads.get('receipts', { id, status: 'held' });
    return receipt ? { ...nameCall(reads, receipt), number: index + 1 } : [];
  });
}

/** No number is used again while any request is open, so a repeated answer cannot fall on another. */
export function numberRequest(tx: AgentTransaction, origin: string, call: string): number {
  const isAlone = openRequests(tx, origin).length === 0;
  const earlier = isAlone ? [] : (readDocument(tx, origin, 'approval_requests') ?? []);
  writeDocument(tx, OWNER, { id: origin, origin }, 'approval_requests', [...earlier, call]);
  return earlier.length + 1;
}
