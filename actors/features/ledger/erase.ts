/** Erasure. An obligation's words go; that it existed, and who closed it and when, remains. */

import type { Attribution } from '../../core/protocols/commitment.ts';
import { ERASED } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { NoteRow } from './note/protocol.ts';
import { eraseMentionsOf, removeNote } from './note/stored.ts';
import { eraseExposures } from './obligation/exposures.ts';
import type { ObligationRow, Wording } from './obligation/kinds.ts';
import { fingerprintOf } from './obligation/names.ts';
import { reword } from './obligation/project.ts';
import { noTraces, redactConversations, type Traces } from './obligation/traces.ts';

const BLANK: Wording = { statement: ERASED, owedBy: '', owedTo: '', passage: null, premises: [] };

function wordsOf({ statement, passage, premises }: Wording): string[] {
  return [statement, ...(passage ? [passage] : []), ...premises.map(({ text }) => text)];
}

/** Adds what the row is about to lose to the traces. */
function follow(tx: AgentTransaction, row: ObligationRow, left: Wording, traces: Traces): void {
  const { id, statement, createdAt } = row;
  if (statement !== left.statement) traces.obligations.add(id);
  traces.since = Math.min(traces.since, createdAt);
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
  eraseMentionsOf(tx, id);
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
export function eraseNote(tx: AgentTransaction, note: NoteRow, who: Attribution): string[] {
  const traces = noTraces(tx.now);
  const mentions = tx.find('mentions', { note: note.id });
  removeNote(tx, note);
  const erased = mentions
    .map(({ obligation }) => obligation)
    .filter((id) => withdraw(tx, note, id, who, traces));

  // A reader that is at work on another note was briefed with what has just been erased.
  for (const { id } of tx.find('notes', { origin: note.origin, status: 'reading' }))
    tx.send('note', id, { type: 'brief.outdated' });
  redactConversations(tx, traces);
  return erased;
}

/** Erases the notes and obligations that came from a conversation. */
export function eraseObligationsOf(
  tx: AgentTransaction,
  conversation: string,
  who: Attribution,
): void {
  const traces = noTraces(tx.now);
  for (const note of tx.find('notes', { origin: conversation })) removeNote(tx, note);
  for (const row of tx.find('obligations', { origin: conversation, erased: false }))
    eraseObligation(tx, row, who, traces);
  redactConversations(tx, traces);
}
