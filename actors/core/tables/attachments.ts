/**
 * An agent keeps each file's bytes once, by hash. A message, receipt or piece of news refers to them
 * under its ordinal, so whoever may see that may see them. The bytes go with the last reference.
 */

import type { Sliced } from '../../kernel/slices.ts';
import type { Range, Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Attachment, Upload } from '../protocols/attachments.ts';

export interface AttachmentRow extends Attachment {
  agent: string;
  ordinal: number;
  position: number;
  origin: string;
  /** Whether the agent or a helper has seen it, so that work may rest on it. */
  isSeen: boolean;
}

export interface BlobRow {
  agent: string;
  hash: string;
  /** Base64, so that a step's record stays plain JSON. */
  data: string;
}

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    attachments: Table<AttachmentRow, typeof OWNER>;
    blobs: Table<BlobRow, typeof OWNER>;
  }
}

export function referenceTo({ name, mediaType, hash, bytes }: Attachment): Attachment {
  return { name, mediaType, hash, bytes };
}

/** A file without `data` must be one that the agent has already. */
export function attach(
  tx: AgentTransaction,
  { origin, ordinal }: Pick<AttachmentRow, 'origin' | 'ordinal'>,
  files: readonly (Attachment | Upload)[],
): void {
  for (const [position, file] of files.entries()) {
    const { hash } = file;
    if ('data' in file && tx.count('blobs', { agent: tx.agent, hash }) === 0)
      tx.table('blobs', OWNER).put({ hash, data: file.data });
    const place = { origin, ordinal, position };
    tx.table('attachments', OWNER).put({ ...referenceTo(file), ...place, isSeen: false });
  }
}

function byPosition(a: AttachmentRow, b: AttachmentRow): number {
  return a.position - b.position;
}

/** A conversation's attachments within a range of ordinals, as a look-up by ordinal. */
export function attachmentsWithin(
  reads: Reads,
  origin: string,
  range: Range,
): (ordinal: number) => Attachment[] {
  const rows = reads.find('attachments', { origin }, range).sort(byPosition);
  return (ordinal) => rows.filter((row) => row.ordinal === ordinal).map(referenceTo);
}

export function attachmentsAt(reads: Reads, origin: string, ordinal: number): Attachment[] {
  return reads.find('attachments', { origin, ordinal }).sort(byPosition).map(referenceTo);
}

export function markSeen(tx: AgentTransaction, origin: string, hash: string): void {
  tx.table('attachments', OWNER).patch({ origin, hash, isSeen: false }, { isSeen: true });
}

export function* removeAttachments(
  tx: AgentTransaction,
  where: { origin: string; ordinal?: number },
  range: Range = {},
): Sliced {
  for (;;) {
    const [row] = tx.find('attachments', where, { ...range, limit: 1 });
    if (!row) return;
    const { agent, ordinal, position, hash } = row;
    tx.table('attachments', OWNER).remove({ ordinal, position });
    if (!tx.get('attachments', { agent, hash })) tx.table('blobs', OWNER).remove({ hash });
    yield;
  }
}
