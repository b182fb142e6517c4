import type { SubagentEnded } from '../../../core/protocols/turn.ts';
import type { Fault } from '../../../kernel/transaction.ts';

export const NOTE_STATUSES = ['reading', 'read', 'failed'] as const;

export type NoteStatus = (typeof NOTE_STATUSES)[number];

/** Its text is kept apart, in the parts that a reader is given. */
export interface NoteRow {
  id: string;
  agent: string;
  ordinal: number;
  /** The conversation whose audience may see what is read from it. */
  origin: string;
  sender: string;
  /** The same for the same text, however it was saved. */
  digest: string;
  trusted: boolean;
  title: string | null;
  receivedAt: number;
  /** What its dues are resolved against. */
  writtenAt: number;
  timeZone: string;
  locale: string | null;
  status: NoteStatus;
  /** Why it could not be read. */
  problem: string | null;
  /** What the host left out of the reading, and why. */
  remarks: string[];
}

export interface NoteInput {
  id: string;
  parts: number;
}

export interface NoteContext extends NoteInput {
  /** The part that is to be read next. */
  part: number;
  readers: number;
}

export type NoteEvent =
  | SubagentEnded
  | { type: 'sent_again' }
  | { type: 'brief.outdated' }
  | { type: 'reading.taken' }
  | { type: 'erased' }
  | Fault;

export function readerOf({ id, readers }: NoteContext): string {
  return `${id}.r${readers}`;
}

declare module '../../../kernel/transaction.ts' {
  interface Actors {
    note: { context: NoteContext; event: NoteEvent; input: NoteInput };
  }
  interface Announcements {
    note: { type: 'note'; note: string; status: NoteStatus };
  }
}
