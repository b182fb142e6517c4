/** What a commitment's workspace was like when the work began, and what has changed in it. */

import { type Holder, removeDocument, UNFINISHED, writeDocument } from '../../kernel/documents.ts';
import type { Json } from '../../kernel/json.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** The workspace as it was at admission, in the workspace's own form. */
    baseline: Document<Json, typeof OWNER>;
    /** Says that a closed commitment still has its baseline. */
    closed_baseline: Document<{ agent: string }, typeof OWNER>;
    diff: Document<string, typeof OWNER>;
  }
}

export function hasBaseline(reads: Reads, commitment: string): boolean {
  return reads.count('documents', { owner: commitment, kind: 'baseline' }) > 0;
}

export function keepBaseline(tx: AgentTransaction, commitment: Holder, baseline: Json): void {
  writeDocument(tx, OWNER, commitment, 'baseline', baseline);
}

export function keepDiff(tx: AgentTransaction, verification: Holder, diff: string): void {
  writeDocument(tx, OWNER, verification, 'diff', diff);
}

export function dropDiff(tx: AgentTransaction, verification: string): void {
  removeDocument(tx, OWNER, verification, 'diff');
}

/** For a commitment that has closed, and so has no actor to ask for it. */
export function scheduleRelease(tx: AgentTransaction, id: string): void {
  if (hasBaseline(tx, id))
    writeDocument(tx, OWNER, { id, origin: UNFINISHED }, 'closed_baseline', { agent: tx.agent });
}

export function dropBaseline(tx: AgentTransaction, commitment: string): void {
  removeDocument(tx, OWNER, commitment, 'baseline');
  removeDocument(tx, OWNER, commitment, 'closed_baseline');
}
