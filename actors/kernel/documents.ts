/** Values too long for a snapshot, each kept by its owner under a kind. */

import type { Reads, Table } from './tables.ts';
import type { AgentTransaction } from './transaction.ts';

/** The body of each kind of document. A module adds the kinds that it keeps. */
// biome-ignore lint/suspicious/noEmptyInterface: see above
export interface Documents {}

export interface DocumentRow {
  owner: string;
  kind: keyof Documents;
  origin: string;
  body: unknown;
}

/** The origin of documents that each note a chore which a restarted host must take up. */
export const UNFINISHED = 'unfinished';

const OWNER = Symbol();

declare module './tables.ts' {
  interface Tables {
    documents: Table<DocumentRow, typeof OWNER>;
  }
}

export function readDocument<K extends keyof Documents>(
  reads: Reads,
  owner: string,
  kind: K,
): Documents[K] | undefined {
  return reads.get('documents', { owner, kind })?.body as Documents[K] | undefined;
}

export function writeDocument<K extends keyof Documents>(
  tx: AgentTransaction,
  { id, origin }: { id: string; origin: string },
  kind: K,
  body: Documents[K],
): void {
  tx.table('documents', OWNER).put({ owner: id, kind, origin, body });
}

export function removeDocument(tx: AgentTransaction, owner: string, kind: keyof Documents): void {
  tx.table('documents', OWNER).remove({ owner, kind });
}

export function removeDocumentsOf(tx: AgentTransaction, owner: string): void {
  tx.table('documents', OWNER).remove({ owner });
}

/** Goes kind by kind, so that it reads none of the many that may be kept. */
export function removeDocumentsFrom(
  tx: AgentTransaction,
  origin: string,
  kept: readonly (keyof Documents)[],
): void {
  for (let after = ''; ; ) {
    const kind = tx.find('documents', { origin }, { after, limit: 1 })[0]?.kind;
    if (kind === undefined) return;
    if (!kept.includes(kind)) tx.table('documents', OWNER).remove({ origin, kind });
    after = kind;
  }
}
