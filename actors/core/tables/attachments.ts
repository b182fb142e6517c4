/**
 * An agent keeps each file's bytes once, by hash. A message, receipt or piece of news refers to them
 * under its ordinal, so whoever may see that may see them. The bytes go with the last reference.
 */

import { UNFINISHED } from '../../kernel/documents.ts';
import { atOnce, type Sliced } from '../../kernel/slices.ts';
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
  /** Where in the whole it begins. */
  offset: number;
  /** Base64, so that a step's record stays plain JSON. */
  data: string;
}

/** A file is kept in parts, so that it can be written in several steps. */
const PART_CHARACTERS = 256 * 1_024;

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
export function* attaching(
  tx: AgentTransaction,
  { origin, ordinal }: Pick<AttachmentRow, 'origin' | 'ordinal'>,
  files: readonly (Attachment | Upload)[],
): Sliced {
  for (const [position, file] of files.entries()) {
    const place = { origin, ordinal, position };
    tx.table('attachments', OWNER).put({ ...referenceTo(file), ...place, isSeen: false });
    for (let offset = 0; 'data' in file && offset < file.data.length; offset += PART_CHARACTERS) {
      const part = { agent: tx.agent, hash: file.hash, offset };
      const data = file.data.slice(offset, offset + PART_CHARACTERS);
      if (tx.count('blobs', part) === 0) tx.table('blobs', OWNER).put({ ...part, data });
      yield;
    }
  }
}

export const attach = (...given: Parameters<typeof attaching>): void => atOnce(attaching(...given));

export function dataOf(reads: Reads, agent: string, hash: string): string | undefined {
  return (
    reads
      .find('blobs', { agent, hash })
      .map(({ data }) => data)
      .join('') || undefined
  );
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
  where: Partial<AttachmentRow>,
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

/** A message's files are written ahead of it under this origin, where a failure may leave them. */
export function removeUnfinished(tx: AgentTransaction): Sliced {
  return removeAttachments(tx, { agent: tx.agent, origin: UNFINISHED });
}
