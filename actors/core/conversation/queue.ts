/** The way from a stored message to its conversation's inbox. */

import { canonical } from '../../kernel/json.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { Addressed, Arrival } from '../protocols/feature.ts';
import { askFeatures } from '../protocols/feature.ts';
import type { MessageRow } from '../protocols/rows.ts';
import { overhear, queueMessage } from '../tables/inbox.ts';
import { questionFor } from './questions.ts';

/** Messages that can open one turn, and so the most that a burst may hold. */
export const OPENING_MESSAGES = 50;

/** Someone from whom the agent awaits a word need not mention it. */
export function addressing(
  reader: AgentReader,
  conversation: string,
  { addressed = 'yes', from, replyTo }: Partial<Arrival> & { from: string },
): Addressed {
  if (addressed === 'yes') return addressed;

  const isAsked = questionFor(reader, conversation, from, replyTo) !== null;
  const message = { conversation, from, addressed, isAsked };
  return (
    askFeatures(reader, (feature) => feature.addressing?.(reader, message)) ??
    (isAsked ? 'yes' : 'no')
  );
}

export function contextOf(message: MessageRow | undefined): string {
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

/** `answers` is the commitment whose question the message answers. */
export function lineUp(
  tx: AgentTransaction,
  message: MessageRow,
  kind: 'message' | 'held',
  answers: string | null,
): void {
  const ownTurn =
    message.extra?.work !== undefined ||
    message.extra?.output !== undefined ||
    answers !== null ||
    bringsNewContext(tx, message, kind === 'held');
  queueMessage(tx, message, { kind, ownTurn, answers });
}

export function enqueue(tx: AgentTransaction, message: MessageRow, arrival: Arrival): void {
  if (arrival.addressed === 'no') {
    overhear(tx, message);
  } else if (!tx.composition.features.some((feature) => feature.screen?.(tx, message, arrival))) {
    lineUp(tx, message, 'message', answeredBy(tx, message, arrival));
  }
}

/** A message that brings its own terms is new work, and answers nothing. */
export function answeredBy(
  reader: AgentReader,
  message: MessageRow,
  { replyTo }: Arrival,
): string | null {
  const { conversation, sender, extra } = message;
  return extra?.work
    ? null
    : questionFor(reader, conversation, must(sender, 'The sender'), replyTo);
}
