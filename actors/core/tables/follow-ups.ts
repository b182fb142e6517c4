/** All that came of one message: its own turn, those that read its helpers' results, and its work. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { MessageRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** Kept by a message's turn: the later turns that carried on from it. */
    follow_ups: Document<string[], typeof OWNER>;
  }
}

function turnThatRead(reader: AgentReader, conversation: string, id: string | undefined) {
  return id && reader.get('messages', { conversation, role: 'user', id })?.turn;
}

function followUpsOf(reader: AgentReader, turn: string): string[] {
  return readDocument(reader, turn, 'follow_ups') ?? [];
}

export function recordFollowUp(
  tx: AgentTransaction,
  origin: string,
  message: string,
  turn: string,
): void {
  const first = turnThatRead(tx, origin, message);
  if (!first) return;
  const turns = followUpsOf(tx, first);
  if (turn !== first && !turns.includes(turn))
    writeDocument(tx, OWNER, { id: first, origin }, 'follow_ups', [...turns, turn]);
}

/** Whether work that was begun for the message `id` is this one's too, as they shared a turn. */
export function isFor(reader: AgentReader, message: MessageRow, id: string | undefined): boolean {
  return id === message.id || turnThatRead(reader, message.conversation, id) === message.turn;
}

export function commitmentIdsOf(reader: AgentReader, message: MessageRow): string[] {
  if (message.turn === null) return [];
  const ownedBy = (turn: string): string[] =>
    reader.find('commitment_turns', { turn }).map(({ commitment }) => commitment);

  // The turn that reads a result may be at work for another message as well.
  const later = followUpsOf(reader, message.turn)
    .flatMap(ownedBy)
    .filter((id) => isFor(reader, message, reader.peek('commitment', id)?.context.message));
  return [...new Set([...ownedBy(message.turn), ...later])];
}

/** The agent's own turns for a message, oldest first. */
export function turnsFor(
  reader: AgentReader,
  message: MessageRow,
  commitments: readonly string[] = commitmentIdsOf(reader, message),
): string[] {
  if (message.turn === null) return [];
  const attempts = commitments
    .flatMap((commitment) => reader.find('commitment_turns', { commitment }))
    .map(({ turn }) => turn);

  const prefix = `${message.conversation}.`;
  const numberOf = (turn: string): number => Number(turn.slice(prefix.length));
  return [...new Set([message.turn, ...followUpsOf(reader, message.turn), ...attempts])]
    .filter((turn) => turn.startsWith(prefix))
    .sort((a, b) => numberOf(a) - numberOf(b));
}

/** The last thing that the agent said for a message, shown to its people or not, unless it is held from them. */
export function finalAnswerTo(
  reader: AgentReader,
  message: MessageRow,
): { turn: string; text: string } | undefined {
  const { conversation, state } = message;
  const commitments = commitmentIdsOf(reader, message);
  if (state === 'withheld' || commitments.some((id) => readDocument(reader, id, 'withheld')))
    return undefined;

  const kept = commitments
    .flatMap((id) => readDocument(reader, id, 'answer') ?? [])
    .filter(({ isHeld }) => !isHeld);
  for (const turn of turnsFor(reader, message, commitments).reverse()) {
    const posted = reader.get('messages', { conversation, role: 'agent', id: turn });
    if (posted?.state === 'withheld') return undefined;
    const answer = posted ?? kept.find((one) => (one.turn ?? turn) === turn);
    if (answer) return { turn, text: answer.text };
  }
  return undefined;
}
