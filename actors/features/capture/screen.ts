/** Keeps a message back until its classifier has decided, and those behind it with it. */

import { answeredBy, contextOf, lineUp, OPENING_MESSAGES } from '../../core/conversation/queue.ts';
import type { Addressed, Arrival, Unaddressed } from '../../core/protocols/feature.ts';
import type { InboxRow, MessageRow } from '../../core/protocols/rows.ts';
import { requeue } from '../../core/tables/inbox.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { CAPTURE } from './limits.ts';
import { deliveredOffers } from './offers.ts';
import { intakeOf } from './protocol.ts';
import { captureMode, pendingQuestion, startIntake } from './start.ts';

export function addressingOf(
  reader: AgentReader,
  { conversation, from, addressed, isAsked }: Unaddressed,
): Addressed | undefined {
  if (captureMode(reader) !== 'enforce') return undefined;

  const isAwaited =
    isAsked ||
    pendingQuestion(reader, conversation, from) !== null ||
    deliveredOffers(reader, conversation, from).length > 0;
  return isAwaited ? 'maybe' : addressed;
}

export function screen(tx: AgentTransaction, message: MessageRow, arrival: Arrival): boolean {
  const { conversation, extra } = message;
  const mode = captureMode(tx);
  const isBehindHeld = tx.get('inbox', { conversation, kind: 'held' }) !== undefined;
  if (mode === 'off' && !isBehindHeld) return false;

  // In `enforce` it is for the classifier to say what answers a question, unless the person has.
  const { addressed, replyTo: id } = arrival;
  const isReply =
    id !== undefined && tx.get('messages', { conversation, role: 'notice', id })?.commitment;
  const answers = mode !== 'enforce' || isReply ? answeredBy(tx, message, arrival) : null;

  const sender = must(message.sender, 'The sender');
  const isClassified = mode !== 'off' && !extra?.work && (mode === 'shadow' || !answers);
  if (isClassified) {
    startIntake(tx, message, { role: 'user', sender, mode, mayBeOverheard: addressed === 'maybe' });
  } else if (mode === 'enforce') {
    const question = pendingQuestion(tx, conversation, sender);
    if (question) tx.send('intake', question, { type: 'answered', outcome: 'ordinary' });
  }

  const isHeld = isBehindHeld || (isClassified && mode === 'enforce');
  lineUp(tx, message, isHeld ? 'held' : 'message', answers);
  return true;
}

/** The held messages at the front that one person sent in one breath. */
function firstBurst(reader: AgentReader, held: readonly InboxRow[]): InboxRow[] {
  const rowOf = ({ conversation, ordinal }: InboxRow): MessageRow =>
    must(reader.get('messages', { conversation, ordinal }), 'The held message');
  const first = rowOf(must(held[0], 'A held message'));
  const end = held.findIndex((item) => {
    const row = rowOf(item);
    const isLater = row.at - first.at > CAPTURE.burstMs;
    const isTyped = row.ordinal > first.ordinal && row.extra?.output !== undefined;
    return row.sender !== first.sender || isLater || isTyped || contextOf(row) !== contextOf(first);
  });
  return held.slice(0, end === -1 ? undefined : end);
}

/** Lets held messages go on in the order that they came. A burst goes together, to share a turn. */
export function releaseHeld(tx: AgentTransaction, conversation: string): void {
  const isUndecided = ({ ordinal }: InboxRow): boolean =>
    tx.peek('intake', intakeOf(conversation, ordinal))?.matches('classifying') === true;

  let held = tx.find('inbox', { conversation, kind: 'held' });
  while (held.length > 0) {
    const burst = firstBurst(tx, held.slice(0, OPENING_MESSAGES));
    if (burst.some(isUndecided)) return;

    const needsTurn = burst.some(({ ownTurn }) => ownTurn);
    for (const [index, item] of burst.entries())
      requeue(tx, item, { kind: 'message', ownTurn: needsTurn && index === 0 });
    tx.send('conversation', conversation, { type: 'message.arrived' });
    held = held.slice(burst.length);
  }
}
