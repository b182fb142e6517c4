/** Erasure. An obligation's words go; that it existed, and who closed it and when, remains. */

import type { Attribution } from '../../core/protocols/commitment.ts';
import { paged, ROWS_PER_PAGE, type Sliced } from '../../kernel/slices.ts';
import { ERASED } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { NoteRow } from './note/protocol.ts';
import { removeMentions, removeNote } from './note/stored.ts';
import { eraseExposures } from './obligation/exposures.ts';
import type { ObligationRow, Wording } from './obligation/kinds.ts';
import { fingerprintOf } from './obligation/names.ts';
import { reword } from './obligation/project.ts';
import { OBLIGATION_STATUSES } from './obligation/protocol.ts';
import { leaveTraces, noTraces, type Traces } from './obligation/traces.ts';

const BLANK: Wording = { statement: ERASED, owedBy: '', owedTo: '', passage: null, premises: [] };

function wordsOf({ statement, passage, premises }: Wording): string[] {
  return [statement, ...(passage ? [passage] : []), ...premises.map(({ text }) => text)];
}

/** Adds what the row is about to lose to the traces. */
function follow(tx: AgentTransaction, row: ObligationRow, left: Wording, traces: Traces): void {
  const { id, statement } = row;
  if (statement !== left.statement) traces.obligations.add(id);
  for (const words of wordsOf(row)) if (!wordsOf(left).includes(words)) traces.words.add(words);
  for (const { conversation } of tx.find('obligation_exposures', { obligation: id }))
    traces.conversations.add(conversation);
}

function eraseObligation(
  tx: AgentTransaction,
  row: ObligationRow,
  who: Attribution,
  traces: Traces,
): void {
  const { id } = row;
  follow(tx, row, BLANK, traces);
  eraseExposures(tx, id);
  removeMentions(tx, { obligation: id });
  reword(tx, id, { ...BLANK, fingerprint: '', note: null, erased: true });
  tx.send('obligation', id, { type: 'erased', ...who });
}

/** Leaves the obligation with only what other notes, or people, have said of it. */
function withdraw(
  tx: AgentTransaction,
  note: NoteRow,
  id: string,
  who: Attribution,
  traces: Traces,
): boolean {
  const row = tx.get('obligations', { id });
  const context = tx.peek('obligation', id)?.context;
  if (!row) return false;

  const others = tx.find('mentions', { obligation: id });
  let review = context?.review ?? [];
  if (!others.some(({ question }) => question))
    review = review.filter((reason) => reason !== 'later_standing');

  if (row.note === note.id) {
    const heir = others.find(({ wording }) => wording);
    if (!heir?.wording) {
      eraseObligation(tx, row, who, traces);
      return true;
    }
    follow(tx, row, heir.wording, traces);
    const fingerprint = fingerprintOf({ ...row, ...heir.wording });
    reword(tx, id, { ...heir.wording, fingerprint, note: heir.note });
    if (!tx.get('notes', { id: heir.note })?.trusted)
      review = [...new Set([...review, 'untrusted_provenance' as const])];
  } else if (review.length === context?.review.length) {
    return false;
  }
  tx.send('obligation', id, { type: 'reworded', review, ...who });
  return false;
}

/** Erases the note, and the obligations that only it supports. Gives their ids. */
export function* eraseNote(
  tx: AgentTransaction,
  note: NoteRow,
  who: Attribution,
): Sliced<string[]> {
  const erased: string[] = [];
  const traces = noTraces();
  for (;;) {
    const mentions = tx.find('mentions', { note: note.id }, { limit: ROWS_PER_PAGE });
    for (const { obligation } of mentions) {
      removeMentions(tx, { obligation, note: note.id });
      if (withdraw(tx, note, obligation, who, traces)) erased.push(obligation);
    }
    leaveTraces(tx, traces);
    if (mentions.length < ROWS_PER_PAGE) break;
    yield;
  }
  removeNote(tx, note);

  // A reader that is at work on another note was briefed with what has just been erased.
  for (const { id } of tx.find('notes', { origin: note.origin, status: 'reading' }))
    tx.send('note', id, { type: 'brief.outdated' });
  return erased;
}

/** Erases the notes and obligations that came from a conversation. */
export function* eraseObligationsOf(
  tx: AgentTransaction,
  origin: string,
  who: Attribution,
): Sliced {
  for (const note of tx.find('notes', { origin })) {
    removeNote(tx, note);
    yield;
  }
  // By status, as their index has them.
  for (const status of OBLIGATION_STATUSES) {
    const where = { origin, status, erased: false };
    for (const page of paged((rest) => tx.find('obligations', where, rest), 'ordinal')) {
      const traces = noTraces();
      for (const row of page) eraseObligation(tx, row, who, traces);
      // That conversation loses all of its words anyway.
      traces.conversations.delete(origin);
      leaveTraces(tx, traces);
      yield;
    }
  }
}
