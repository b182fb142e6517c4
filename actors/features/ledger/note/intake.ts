/** A note comes in: it is dated, stored in parts, and handed to a reader. */

import { turnLimits } from '../../../core/subagents/launch.ts';
import { CHARACTERS_PER_TOKEN } from '../../../core/tables/transcript.ts';
import { DAY_MS } from '../../../kernel/limits.ts';
import { isRefusal, parse, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { headline } from '../../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../../kernel/transaction.ts';
import { zoneIn } from '../../../time/due.ts';
import { timeZoneSchema, zoned } from '../../../time/zone.ts';
import { readDue, type Speaker, speakerOf } from '../obligation/when.ts';
import { headingOf } from './heading.ts';
import type { NoteRow } from './protocol.ts';
import { addNote } from './stored.ts';

/** Small enough that all the obligations of one part fit in one answer. */
const PART_CHARACTERS = 12_000;

export interface Note {
  /** As `plainText` gives it. */
  text: string;
  by: string;
  title?: string | undefined;
  date?: string | undefined;
  timeZone?: string | undefined;
  locale?: string | undefined;
}

export type Dating = Pick<NoteRow, 'title' | 'writtenAt' | 'timeZone' | 'locale'>;

function writtenAt(date: string, speaker: Speaker): { at: number } | Refusal {
  const due = readDue('date', date, speaker);
  if (isRefusal(due)) {
    const fix = 'Correct the note, or send it with a date or a locale.';
    return refuse(due.error.code, `${due.error.message} ${fix}`);
  }
  // Such words as "Monday" are read as a day to come, and a note is of a day gone by.
  const later = readDue('date', date, { ...speaker, now: speaker.now + 400 * DAY_MS });
  if (!isRefusal(later) && later.at === due.at) return { at: due.startsAt };
  return refuse(
    'invalid_input',
    `date: "${headline(date, 80)}" does not name one day. Give it with its year, such as 2027-03-01.`,
  );
}

/**
 * The zone that a date ends with, as in a mail's header. The usual one is kept where it has that offset,
 * as it knows its clock changes, and for UTC, in which machines write wherever their people are.
 */
function zoneOf(date: string, at: number, usual: string): string {
  const own = zoneIn(date);
  return !own || own === '+00:00' || own === zoned(at, usual).offset ? usual : own;
}

/** What the sender gives goes before what the note declares, and that before its arrival. */
export function datingOf(reader: AgentReader, note: Note): Dating | Refusal {
  const declared = headingOf(note.text);
  const sender = speakerOf(reader, note.by);
  const named = note.timeZone ?? declared.timeZone;
  const zone = parse(timeZoneSchema, named ?? sender.timeZone);
  if (isRefusal(zone)) return refuse('invalid_input', `timeZone: ${zone.error.message}.`);

  const place = { timeZone: zone.value, locale: note.locale ?? sender.locale };
  const date = note.date ?? declared.date;
  const written =
    date === undefined ? { at: reader.now } : writtenAt(date, { ...sender, ...place });
  if (isRefusal(written)) return written;
  return {
    title: note.title ?? declared.title ?? null,
    writtenAt: written.at,
    timeZone: date && !named ? zoneOf(date, written.at, place.timeZone) : place.timeZone,
    locale: place.locale ?? null,
  };
}

/** Cuts at a paragraph's end where it can, else at a line's, a sentence's or a word's. */
export function partsOf(text: string, characters: number): string[] {
  const parts: string[] = [];
  let start = 0;
  while (text.length - start > characters) {
    const window = text.slice(start, start + characters);
    const ends = ['\n\n', '\n', '. ', ' '].map((mark) => window.lastIndexOf(mark) + mark.length);
    const whole = window.replace(/[\uD800-\uDBFF]$/, '').length;
    const length = ends.find((end) => end > characters / 2) ?? whole;
    parts.push(window.slice(0, length));
    start += length;
  }
  return [...parts, text.slice(start)];
}

/** A note that is already there changes nothing, unless its reading failed: then that carries on. */
export function acceptNote(
  tx: AgentTransaction,
  text: string,
  given: Dating & Pick<NoteRow, 'origin' | 'sender' | 'digest' | 'trusted'>,
): { id: string; duplicate: boolean } {
  const known = tx.get('notes', { origin: given.origin, digest: given.digest });
  if (known) {
    tx.send('note', known.id, { type: 'sent_again' });
    return { id: known.id, duplicate: true };
  }

  const id = tx.newId('n');
  const room = Math.floor((turnLimits(tx, 'reader', 1).historyTokens * CHARACTERS_PER_TOKEN) / 2);
  const parts = partsOf(text, Math.min(PART_CHARACTERS, room));
  const progress = { status: 'reading' as const, problem: null, remarks: [] };
  addNote(tx, { ...given, ...progress, id, ordinal: tx.nextOrdinal(), receivedAt: tx.now }, parts);
  tx.spawn('note', tx.agent, { id, parts: parts.length });
  return { id, duplicate: false };
}
