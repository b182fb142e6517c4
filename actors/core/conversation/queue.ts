/** The way from a stored message to its conversation's inbox: overheard, held for capture, or ready. */

import { deliveredOffers } from '../../features/capture/offers.ts';
import { intakeOf } from '../../features/capture/protocol.ts';
import { captureMode, pendingQuestion, startIntake } from '../../features/capture/start.ts';
import { canonical } from '../../kernel/json.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { type InboxRow, type MessageRow, must } from '../protocols/rows.ts';
import type { Message } from './accept.ts';
import { questionFor } from './questions.ts';

/** Messages that can open one turn, and so the most that a burst may hold. */
export const OPENING_MESSAGES = 50;

type Addressed = NonNullable<Message['addressed']>;

/** Someone from whom the agent awaits a word need not mention it. */
export function addressing(reader: AgentReader, conversation: string, message: Message): Addressed {
  const { addressed = 'yes', from, replyTo, card, commit } = message;
  if (addressed === 'yes' || card || commit) return 'yes';

  const isAsked = questionFor(reader, conversation, from, replyTo) !== null;
  if (captureMode(reader.settings) !== 'enforce') return isAsked ? 'yes' : 'no';

  const isAwaited =
    isAsked ||
    pendingQuestion(reader, conversation, from) !== null ||
    deliveredOffers(reader, conversation, from).length > 0;
  return isAwaited ? 'maybe' : addressed;
}

/** Keeps what was said around the agent, for the next turn that someone asks of it. */
export function overhear(
  tx: AgentTransaction,
  { conversation, ordinal, id, sender }: MessageRow,
): void {
  tx.patch('messages', { conversation, role: 'user', id }, { state: 'silent' });
  const item = { conversation, ordinal, body: id, sender, ownTurn: false, answers: null };
  tx.put('inbox', { ...item, kind: 'overheard' });

  const all = tx.find('inbox', { conversation, kind: 'overheard' }, { newestFirst: true });
  for (const old of all.slice(LIMITS.overheard))
    tx.remove('inbox', { conversation, ordinal: old.ordinal });
}

function contextOf(message: MessageRow | undefined): string {
  return canonical(message?.extra?.context ?? null);
}

/** A turn's tools get one context, so a message with another must not join that turn. */
function bringsNewContext(
  reader: AgentReader,
  message: MessageRow,
  isBehindOthers: boolean,
): boolean {
  const { conversation, ordinal: before, sender } = message;
  const isRunning = reader.peek('conversation', conversation)?.matches({ open: 'running' });
  if (!isRunning && !isBehindOthers) return false;

  const range = { before, newestFirst: true, limit: 1 };
  const [previous] = reader.find('messages', { conversation, role: 'user', sender }, range);
  return contextOf(previous) !== contextOf(message);
}

export function enqueue(
  tx: AgentTransaction,
  message: MessageRow,
  { addressed, replyTo }: { addressed: Addressed; replyTo: string | undefined },
): void {
  if (addressed === 'no') {
    overhear(tx, message);
    return;
  }

  const { conversation, ordinal, id, extra } = message;
  const sender = must(message.sender, 'The sender');
  const mode = captureMode(tx.settings);
  const hasTerms = extra?.work !== undefined;
  // In `enforce` it is for the classifier to say what answers a question, unless the person has.
  const mayAnswer =
    !hasTerms &&
    (mode !== 'enforce' ||
      (replyTo !== undefined &&
        tx.get('messages', { conversation, role: 'notice', id: replyTo })?.commitment));
  const answers = mayAnswer ? questionFor(tx, conversation, sender, replyTo) : null;

  const isClassified = mode === 'shadow' ? !hasTerms : mode === 'enforce' && !hasTerms && !answers;
  const isHeld =
    (isClassified && mode === 'enforce') ||
    tx.get('inbox', { conversation, kind: 'held' }) !== undefined;
  tx.put('inbox', {
    conversation,
    ordinal,
    kind: isHeld ? 'held' : 'message',
    body: id,
    sender,
    ownTurn: hasTerms || answers !== null || bringsNewContext(tx, message, isHeld),
    answers,
  });

  if (isClassified && mode !== 'off') {
    const mayBeOverheard = addressed === 'maybe';
    startIntake(tx, message, { role: 'user', sender, mode, mayBeOverheard });
  } else if (mode === 'enforce') {
    const question = pendingQuestion(tx, conversation, sender);
    if (question) tx.send('intake', question, { type: 'answered', outcome: 'ordinary' });
  }
  if (!isHeld) tx.send('conversation', conversation, { type: 'message.arrived' });
}

/** The held messages at the front that one person sent in one breath. */
function firstBurst(reader: AgentReader, held: readonly InboxRow[]): InboxRow[] {
  const rowOf = ({ conversation, ordinal }: InboxRow): MessageRow =>
    must(reader.get('messages', { conversation, ordinal }), 'The held message');
  const first = rowOf(must(held[0], 'A held message'));
  const end = held.findIndex((item) => {
    const row = rowOf(item);
    const isLater = row.at - first.at > LIMITS.burstMs;
    return row.sender !== first.sender || isLater || contextOf(row) !== contextOf(first);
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
    for (const [index, { ordinal }] of burst.entries()) {
      const ownTurn = needsTurn && index === 0;
      tx.patch('inbox', { conversation, ordinal }, { kind: 'message', ownTurn });
    }
    tx.send('conversation', conversation, { type: 'message.arrived' });
    held = held.slice(burst.length);
  }
}
