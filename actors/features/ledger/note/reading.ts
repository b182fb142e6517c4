/** Takes a reader's findings onto the ledger. They are checked, and none of them closes anything. */

import { subagentEnd } from '../../../core/protocols/turn.ts';
import { readDocument, removeDocument, writeDocument } from '../../../kernel/documents.ts';
import { isRefusal } from '../../../kernel/refusal.ts';
import { fieldsOf, must } from '../../../kernel/tables.ts';
import { headline } from '../../../kernel/text.ts';
import { type AgentTransaction, hostAction } from '../../../kernel/transaction.ts';
import { roomIn } from '../obligation/capacity.ts';
import type { MentionRow, ObligationRow, Wording } from '../obligation/kinds.ts';
import { LEDGER } from '../obligation/limits.ts';
import { fingerprintOf, keyOf } from '../obligation/names.ts';
import { CUES } from '../obligation/project.ts';
import { type Draft, enter, undated } from '../obligation/record.ts';
import { readDue } from '../obligation/when.ts';
import { knownTo, textOf } from './brief.ts';
import { passageFinder } from './passage.ts';
import type { NoteRow } from './protocol.ts';
import type { Reading } from './reader.ts';
import { putMention, setProgress } from './stored.ts';

const REMARKS = 100;
const FINDINGS_PER_STEP = 25;

const OWNER = Symbol();

declare module '../../../kernel/documents.ts' {
  interface Documents {
    /** Kept by a note: the findings that are yet to be taken, and when they came. */
    reading: Document<Reading & { ordinal: number }, typeof OWNER>;
  }
}

type Finding = Reading['obligations'][number];

interface Taking {
  tx: AgentTransaction;
  note: NoteRow;
  known: ObligationRow[];
  findPassage(quoted: string | undefined): string | null;
  remarks: string[];
  /** The obligations that this reading has stated so far. */
  stated: Set<string>;
  /** Free places, counted here because an eviction takes effect only after the host action. */
  room: number;
  evictable: string[] | undefined;
}

function draftFrom({ tx, note, findPassage, remarks }: Taking, finding: Finding): Draft {
  const { sender: name, writtenAt: now, timeZone, trusted } = note;
  const speaker = { name, now, timeZone, locale: note.locale ?? undefined };
  const due = finding.due ? readDue('due', finding.due, speaker) : null;
  const passage = findPassage(finding.passage);

  const about = `"${headline(finding.statement, 80)}"`;
  if (isRefusal(due)) remarks.push(`${about} is unscheduled. ${due.error.message}`);
  if (finding.passage && passage === null)
    remarks.push(`${about} has no passage: the one that was quoted is not in the note.`);
  const draft = undated(tx, finding, { provenance: 'source_observed', trusted });
  return { ...draft, passage, note: note.id, due: isRefusal(due) ? null : due };
}

/** Whether the record has, or was once given by a note, the due that this one gives. */
function hasDueOf(tx: AgentTransaction, row: ObligationRow, { due }: Draft): boolean {
  const dues = tx.find('mentions', { obligation: row.id }).map(({ dueAt }) => dueAt);
  return !due || [row.due?.at, ...dues].includes(due.at);
}

/** A closed record stands for the finding only while that cannot be a new promise in the same words. */
function standsFor(tx: AgentTransaction, row: ObligationRow, draft: Draft): boolean {
  if (row.closedAt === null) return true;
  const isRecent = tx.now - row.closedAt < LEDGER.stayAwayMs;
  if (row.status === 'dropped' || !draft.due) return isRecent;
  return hasDueOf(tx, row, draft);
}

function earlierRecord(taking: Taking, draft: Draft, sameAs?: string): ObligationRow | undefined {
  const { tx, note, known, stated } = taking;
  const isSamePassage = ({ id, passage, owedBy }: ObligationRow): boolean =>
    !stated.has(id) &&
    draft.passage !== null &&
    passage === draft.passage &&
    keyOf(owedBy) === keyOf(draft.owedBy);
  const alike = tx
    .find('obligations', { origin: note.origin, fingerprint: fingerprintOf(draft) })
    // One note may promise the same thing for two dates.
    .filter((row) => !stated.has(row.id) || hasDueOf(tx, row, draft));

  const candidates = [
    ...known.filter(({ id }) => id === sameAs),
    ...alike,
    ...known.filter(isSamePassage),
  ].filter((row) => standsFor(tx, row, draft));
  return candidates.find((row) => hasDueOf(tx, row, draft)) ?? candidates[0];
}

function mention({ tx, note }: Taking, obligation: string, said: Partial<MentionRow>): void {
  const blank = { ordinal: tx.nextOrdinal(), wording: null, dueAt: null, question: null };
  const before = tx.get('mentions', { obligation, note: note.id }) ?? blank;
  putMention(tx, { ...before, ...said, obligation, note: note.id });
}

function question(taking: Taking, row: ObligationRow, asked: MentionRow['question']): void {
  const { tx, note } = taking;
  if (row.closedAt !== null || row.note === note.id) return;
  mention(taking, row.id, { question: asked });
  tx.send('obligation', row.id, {
    type: 'questioned',
    because: 'later_standing',
    by: note.sender,
    reason: `${note.id} suggests that it was ${asked?.suggests}`,
  });
}

/** Evicts the least urgent record that came from a note, if there is no other way. */
function makeRoom(taking: Taking): boolean {
  if (taking.room-- > 0) return true;

  const { tx, stated } = taking;
  taking.evictable ??= tx
    .find('cues', { agent: tx.agent, cue: CUES.fromNote })
    .map(({ obligation }) => obligation);
  let id = taking.evictable.pop();
  while (id && stated.has(id)) id = taking.evictable.pop();
  if (!id) return false;

  const who = { by: 'host', reason: 'the ledger was full' };
  tx.send('obligation', id, { type: 'closed', status: 'expired', basis: 'capacity', ...who });
  return true;
}

function take(taking: Taking, finding: Finding): void {
  const { tx, note, stated, remarks } = taking;
  const draft = draftFrom(taking, finding);
  let row = earlierRecord(taking, draft, finding.same_as);

  if (row) {
    if (!row.schedule && !hasDueOf(tx, row, draft))
      question(taking, row, { suggests: 'changed', passage: draft.passage });
  } else if (makeRoom(taking)) {
    const home = { origin: note.origin, requester: note.sender };
    row = enter(tx, draft, home, { by: note.sender, reason: `read from ${note.id}` });
  } else {
    remarks.push(`"${headline(draft.statement, 80)}" was not recorded: the ledger is full.`);
    return;
  }

  const { statement, owedBy, owedTo, passage, premises } = draft;
  const wording: Wording = { statement, owedBy, owedTo, passage, premises };
  stated.add(row.id);
  mention(taking, row.id, { wording, dueAt: draft.due?.at ?? null });
}

export const keepReading = hostAction<'note'>((tx, { context: { id }, event }) => {
  const { result } = subagentEnd({ event });
  if (!result || !('reading' in result)) throw new Error('The reader gave no reading');
  const reading = { ...(result.reading as Reading), ordinal: tx.nextOrdinal() };
  writeDocument(tx, OWNER, { id, origin: id }, 'reading', reading);
});

export const dropReading = hostAction<'note'>((tx, { context }) => {
  removeDocument(tx, OWNER, context.id, 'reading');
});

/** Takes the next few findings of the reading that is held, and says so if they were its last. */
export const takeReading = hostAction<'note'>((tx, { context: { id, part } }) => {
  const note = must(tx.get('notes', { id }), `Note ${id}`);
  const reading = must(readDocument(tx, id, 'reading'), `The reading of ${id}`);
  const taking: Taking = {
    tx,
    note,
    known: knownTo(tx, note, reading.ordinal),
    findPassage: passageFinder(textOf(tx, note.id, part)),
    remarks: [...note.remarks],
    stated: new Set(
      fieldsOf(tx, 'mentions', { note: id }, ['obligation']).map(({ obligation }) => obligation),
    ),
    room: roomIn(tx),
    evictable: undefined,
  };

  const obligations = reading.obligations.splice(0, FINDINGS_PER_STEP);
  const updates = reading.updates.splice(0, FINDINGS_PER_STEP - obligations.length);
  for (const finding of obligations) take(taking, finding);
  for (const { id, suggests, passage } of updates) {
    const row = taking.known.find((known) => known.id === id);
    if (row) question(taking, row, { suggests, passage: taking.findPassage(passage) });
  }
  setProgress(tx, note.id, { remarks: taking.remarks.slice(0, REMARKS) });
  writeDocument(tx, OWNER, { id, origin: id }, 'reading', reading);
  if (reading.obligations.length + reading.updates.length === 0)
    tx.send('note', id, { type: 'reading.taken' });
});
