/** What a reader is told: one part of the note, and what the ledger already has from the same place. */

import { brief } from '../../../core/prompts/evidence.ts';
import { fence } from '../../../kernel/fence.ts';
import { must } from '../../../kernel/tables.ts';
import { wellFormed } from '../../../kernel/text.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';
import { describeDue } from '../../../time/due.ts';
import { sayParties } from '../obligation/due-list.ts';
import type { ObligationRow } from '../obligation/kinds.ts';
import { LEDGER } from '../obligation/limits.ts';
import { gistOf, namesIn } from '../obligation/names.ts';
import { isWithheld, OPEN_STATUSES } from '../obligation/protocol.ts';
import type { NoteRow } from './protocol.ts';

const KNOWN_SHOWN = 60;
/** Of each status, this many of the latest are considered. */
const KNOWN_CONSIDERED = 500;
const OPENING_CHARACTERS = 600;

export function textOf(reader: AgentReader, note: string, part: number): string {
  return must(reader.get('note_parts', { note, part }), `Part ${part} of ${note}`).text;
}

/** The open and the lately closed obligations of the note's conversation, latest first. */
export function knownTo(
  reader: AgentReader,
  { origin }: NoteRow,
  before?: number,
): ObligationRow[] {
  const range = { before, newestFirst: true, limit: KNOWN_CONSIDERED };
  return [...OPEN_STATUSES, 'dropped' as const, 'kept' as const]
    .flatMap((status) => reader.find('obligations', { origin, status }, range))
    .filter(
      ({ erased, closedAt }) =>
        !erased && reader.now - (closedAt ?? reader.now) < LEDGER.stayAwayMs,
    )
    .sort((a, b) => b.ordinal - a.ordinal);
}

function knownLines(reader: AgentReader, note: NoteRow, text: string): string[] {
  const names = namesIn(text);
  const partiesNamed = ({ owedBy, owedTo }: ObligationRow): number =>
    [owedBy, owedTo].filter((party) => names.has(gistOf(party))).length;

  // Words that await a person must not steer a reading that will be trusted.
  return knownTo(reader, note)
    .filter((row) => !note.trusted || !isWithheld(row))
    .map((row) => ({ row, named: partiesNamed(row) }))
    .sort((a, b) => b.named - a.named)
    .slice(0, KNOWN_SHOWN)
    .map(({ row }) => {
      const due = row.due ? `, due ${describeDue(row.due)}` : '';
      return `- ${row.id}: ${row.statement} (${sayParties(row)}${due}, ${row.status})`;
    });
}

export function readerBrief(reader: AgentReader, note: NoteRow, part: number): string {
  const text = textOf(reader, note.id, part);
  const known = knownLines(reader, note, text);
  const opening = part > 0 && wellFormed(textOf(reader, note.id, 0).slice(0, OPENING_CHARACTERS));
  return brief(
    `List the obligations in this ${part > 0 ? 'later part of a ' : ''}note.`,
    fence('note', text),
    opening && `For context only, the note began:\n${fence('message', opening)}`,
    known.length > 0 && `The ledger already has:\n${fence('obligations', known.join('\n'))}`,
  );
}
