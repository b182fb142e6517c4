/** A note's row, its text, and what it says of each obligation. */

import type { Own } from '../../../kernel/tables.ts';
import type { AgentTransaction } from '../../../kernel/transaction.ts';
import type { MentionRow } from '../obligation/kinds.ts';
import type { NoteRow } from './protocol.ts';

const OWNER = Symbol();

declare module '../../../kernel/tables.ts' {
  interface Tables {
    notes: Table<NoteRow, typeof OWNER>;
    note_parts: Table<{ agent: string; note: string; part: number; text: string }, typeof OWNER>;
    mentions: Table<MentionRow, typeof OWNER>;
  }
}

export function addNote(tx: AgentTransaction, row: Own<NoteRow>, parts: readonly string[]): void {
  tx.table('notes', OWNER).put(row);
  for (const [part, text] of parts.entries())
    tx.table('note_parts', OWNER).put({ note: row.id, part, text });
}

export function setProgress(
  tx: AgentTransaction,
  id: string,
  progress: Partial<Pick<NoteRow, 'status' | 'problem' | 'remarks'>>,
): void {
  tx.table('notes', OWNER).patch({ id }, progress);
}

export function putMention(tx: AgentTransaction, mention: Own<MentionRow>): void {
  tx.table('mentions', OWNER).put(mention);
}

export function removeMentions(tx: AgentTransaction, where: Partial<MentionRow>): void {
  tx.table('mentions', OWNER).remove(where);
}

export function removeText(tx: AgentTransaction, note: string): void {
  tx.table('note_parts', OWNER).remove({ note });
}

export function removeNote(tx: AgentTransaction, { id }: NoteRow): void {
  removeMentions(tx, { note: id });
  removeText(tx, id);
  tx.table('notes', OWNER).remove({ id });
  tx.send('note', id, { type: 'erased' });
}
