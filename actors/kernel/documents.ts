/**
 * Values too long for a snapshot, each kept under an id and a kind. Anyone may read them. As with a
 * table (see `tables.ts`), one module may write each kind, with a symbol that it keeps to itself.
 */

import { fieldsOf, type Reads, type Table } from './tables.ts';
import type { AgentTransaction } from './transaction.ts';

/** A `Document` for each kind. A module adds the kinds that it owns. */
// biome-ignore lint/suspicious/noEmptyInterface: see above
export interface Documents {}

export interface Document<Body, Owner extends symbol> {
  body: Body;
  owner: Owner;
}

export interface DocumentRow {
  agent: string;
  /** The id of what it belongs to. */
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
  id: string,
  kind: K,
): Documents[K]['body'] | undefined {
  return reads.get('documents', { owner: id, kind })?.body as Documents[K]['body'] | undefined;
}

/** What a document belongs to, and the conversation whose erasure takes it along. */
export interface Holder {
  id: string;
  origin: string;
}

export function writeDocument<K extends keyof Documents>(
  tx: AgentTransaction,
  _owner: Documents[K]['owner'],
  { id, origin }: Holder,
  kind: K,
  body: Documents[K]['body'],
): void {
  tx.table('documents', OWNER).put({ owner: id, kind, origin, body });
}

export function removeDocument<K extends keyof Documents>(
  tx: AgentTransaction,
  _owner: Documents[K]['owner'],
  id: string,
  kind: K,
): void {
  tx.table('documents', OWNER).remove({ owner: id, kind });
}

/** For erasure and retention, which remove documents of every kind together with their holder. */
export function removeDocumentsOf(
  tx: AgentTransaction,
  id: string,
  kept: readonly (keyof Documents)[] = [],
): void {
  const documents = tx.table('documents', OWNER);
  if (kept.length === 0) documents.remove({ owner: id });
  else
    for (const { kind } of fieldsOf(tx, 'documents', { owner: id }, ['kind']))
      if (!kept.includes(kind)) documents.remove({ owner: id, kind });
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
