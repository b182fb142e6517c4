/** Where intakes begin and end, as the rest of a conversation's life calls for it. */

import { externalSilenceMs } from '../../core/protocols/feature.ts';
import type { MessageRow } from '../../core/protocols/rows.ts';
import type { Settings } from '../../core/protocols/settings.ts';
import { annotate } from '../../core/tables/messages.ts';
import type { Reads } from '../../kernel/tables.ts';
import { isQuestion } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { keyFromWords } from '../../pins/keys.ts';
import { deliveredOffers } from './offers.ts';
import { type CaptureRow, classifierOf, intakeOf } from './protocol.ts';
import { capturedMessage } from './stored.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    captures: Table<CaptureRow, typeof OWNER>;
  }
}

const CANDIDATES = 20;

/** With commitments off there is nothing to capture, and an outside agent reads its own messages. */
export function captureMode(reader: AgentReader): Settings['capture'] {
  const { capture, commitments } = reader.settings;
  return commitments && externalSilenceMs(reader) === undefined ? capture : 'off';
}

/** The intake that awaits this person's answer to "which work do you mean?". */
export function pendingQuestion(reads: Reads, conversation: string, sender: string): string | null {
  return (
    reads.get('captures', { conversation, closedAt: null, sender, state: 'asked' })?.id ?? null
  );
}

export function startIntake(
  tx: AgentTransaction,
  { conversation, ordinal, id: message }: Pick<MessageRow, 'conversation' | 'ordinal' | 'id'>,
  terms: Pick<CaptureRow, 'role' | 'sender' | 'mode'> & { mayBeOverheard: boolean },
): void {
  const { role, sender, mode, mayBeOverheard } = terms;
  const intake = { id: intakeOf(conversation, ordinal), ordinal, conversation, role, sender, mode };
  tx.table('captures', OWNER).put({
    ...intake,
    at: tx.now,
    message,
    state: 'classifying',
    decision: null,
    problem: null,
    closedAt: null,
  });

  const open = { conversation, closedAt: null, requester: sender };
  const candidates = tx
    .find('commitments', open, { newestFirst: true })
    .filter(({ status }) => status !== 'proposed')
    .slice(0, CANDIDATES)
    .map(({ id, version }) => ({ id, version }));
  tx.spawn('intake', conversation, {
    ...intake,
    mayBeOverheard,
    candidates,
    offers: deliveredOffers(tx, conversation, sender),
    question: role === 'user' ? pendingQuestion(tx, conversation, sender) : null,
  });
}

export function recordIntake(tx: AgentTransaction, id: string, fields: Partial<CaptureRow>): void {
  tx.table('captures', OWNER).patch({ id }, fields);
}

export function removeCapture(tx: AgentTransaction, id: string): void {
  tx.table('captures', OWNER).remove({ id });
}

export function eraseDecisions(tx: AgentTransaction, conversation: string): void {
  tx.table('captures', OWNER).patch({ conversation }, { decision: null, problem: null });
}

/** Follows a top-level turn's end: its doubts are cleared up or put to the person, and its reply is read. */
export function captureAfterTurn(
  tx: AgentTransaction,
  turn: { id: string; origin: string; sender: string },
  reply: Pick<MessageRow, 'ordinal' | 'text'> | undefined,
): void {
  const mode = captureMode(tx);
  if (mode === 'off') return;

  const { id, origin: conversation, sender } = turn;
  const doubts = tx.find('captures', { conversation, closedAt: null, state: 'in_doubt' });
  for (const doubt of doubts) {
    if (tx.get('messages', { conversation, ordinal: doubt.ordinal })?.turn !== id) continue;
    const asked = isQuestion(reply?.text ?? '') && !tx.get('commitment_turns', { turn: id });
    tx.send('intake', doubt.id, { type: 'turn.ended', asked });
  }

  if (!reply) return;
  const terms = { role: 'agent', sender, mode, mayBeOverheard: false } as const;
  startIntake(tx, { conversation, ordinal: reply.ordinal, id }, terms);
}

/** Ends a conversation's open intakes: all of them, or one person's. */
export function dropIntakes(tx: AgentTransaction, conversation: string, sender?: string): void {
  const where = { conversation, closedAt: null, ...(sender !== undefined && { sender }) };
  for (const { id } of tx.find('captures', where)) tx.send('intake', id, { type: 'dropped' });
}

/** Undoes what classifiers have made of a conversation's past, for the messages that await their turn. */
export function discardReadings(tx: AgentTransaction, conversation: string): void {
  const undecided = { conversation, closedAt: null, state: 'classifying' } as const;
  for (const { id } of tx.find('captures', undecided))
    tx.send('turn', classifierOf(id), { type: 'stop' });

  for (const { ordinal, kind } of tx.find('inbox', { conversation })) {
    if (kind !== 'message' && kind !== 'held') continue;
    const message = capturedMessage(tx, { conversation, ordinal });
    const { text, extra } = message;
    if (!extra) continue;

    const { doubt: _doubt, ...kept } = extra;
    if (kept.work?.description)
      kept.work = { key: keyFromWords(text), deadline: kept.work.deadline };
    annotate(tx, message, { extra: kept });
  }
}
