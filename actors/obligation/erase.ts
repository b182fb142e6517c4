/** Erasure. An obligation's words go; that it existed, and who closed it and when, remains. */

import type { Attribution } from '../commitment/protocol.ts';
import type { NoteRow } from '../note/protocol.ts';
import type { World } from '../world.ts';
import type { ObligationRow, Wording } from './kinds.ts';
import { fingerprintOf } from './names.ts';
import { ERASED, noTraces, redactConversations, type Traces } from './traces.ts';

const BLANK: Wording = { statement: ERASED, owedBy: '', owedTo: '', passage: null, premises: [] };

function wordsOf({ statement, passage, premises }: Wording): string[] {
  return [statement, ...(passage ? [passage] : []), ...premises.map(({ text }) => text)];
}

/** Adds what the row is about to lose to the traces. */
function follow(world: World, row: ObligationRow, left: Wording, traces: Traces): void {
  const { id, statement, createdAt } = row;
  if (statement !== left.statement) traces.obligations.add(id);
  traces.since = Math.min(traces.since, createdAt);
  for (const words of wordsOf(row)) if (!wordsOf(left).includes(words)) traces.words.add(words);
  for (const { conversation } of world.find('sightings', { obligation: id }))
    traces.conversations.add(conversation);
}

function eraseObligation(world: World, row: ObligationRow, who: Attribution, traces: Traces): void {
  const { id } = row;
  follow(world, row, BLANK, traces);
  for (const table of ['sightings', 'mentions', 'cues'] as const)
    world.remove(table, { obligation: id });
  world.patch('obligation_changes', { obligation: id }, { reason: null });
  world.patch('obligations', { id }, { ...BLANK, fingerprint: '', note: null, erased: true });
  world.send('obligation', id, { type: 'erased', ...who });
}

/** Leaves the obligation with only what other notes, or people, have said of it. */
function withdraw(
  world: World,
  note: NoteRow,
  id: string,
  who: Attribution,
  traces: Traces,
): boolean {
  const row = world.get('obligations', { id });
  const context = world.peek('obligation', id)?.context;
  if (!row) return false;

  const others = world.find('mentions', { obligation: id });
  let review = context?.review ?? [];
  if (!others.some(({ question }) => question))
    review = review.filter((reason) => reason !== 'later_standing');

  if (row.note === note.id) {
    const heir = others.find(({ wording }) => wording);
    if (!heir?.wording) {
      eraseObligation(world, row, who, traces);
      return true;
    }
    follow(world, row, heir.wording, traces);
    const fingerprint = fingerprintOf({ ...row, ...heir.wording });
    world.patch('obligations', { id }, { ...heir.wording, fingerprint, note: heir.note });
    world.patch('obligation_changes', { obligation: id }, { reason: null });
    if (!world.get('notes', { id: heir.note })?.trusted)
      review = [...new Set([...review, 'untrusted_provenance' as const])];
  } else if (review.length === context?.review.length) {
    return false;
  }
  world.send('obligation', id, { type: 'reworded', review, ...who });
  return false;
}

function removeNote(world: World, { id }: NoteRow): void {
  world.remove('mentions', { note: id });
  world.remove('note_parts', { note: id });
  world.remove('notes', { id });
  world.send('note', id, { type: 'erased' });
}

/** Erases the note, and the obligations that only it supports. */
export function eraseNote(
  world: World,
  note: NoteRow,
  who: Attribution,
): { erased: string[]; traces: Traces } {
  const traces = noTraces(world.now);
  const mentions = world.find('mentions', { note: note.id });
  removeNote(world, note);
  const erased = mentions
    .map(({ obligation }) => obligation)
    .filter((id) => withdraw(world, note, id, who, traces));

  // A reader that is at work on another note was briefed with what has just been erased.
  for (const { id } of world.find('notes', { origin: note.origin, status: 'reading' }))
    world.send('note', id, { type: 'brief.outdated' });
  redactConversations(world, traces);
  return { erased, traces };
}

/**
 * Erases the notes and obligations that came from a conversation. The host passes what this gives
 * to `redactJournal`, for the other conversations whose models had seen them.
 */
export function eraseObligationsOf(world: World, conversation: string, who: Attribution): Traces {
  const traces = noTraces(world.now);
  for (const note of world.find('notes', { origin: conversation })) removeNote(world, note);
  for (const row of world.find('obligations', { origin: conversation, erased: false }))
    eraseObligation(world, row, who, traces);
  redactConversations(world, traces);
  return traces;
}
