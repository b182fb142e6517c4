/** What the people in a conversation see. This module owns each message, and how far it has come. */

import { paged, type Sliced } from '../../kernel/slices.ts';
import type { Range, Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { oweDelivery } from '../delivery/actions.ts';
import type { Premise } from '../protocols/delivery.ts';
import { react } from '../protocols/feature.ts';
import type { MessageRow } from '../protocols/rows.ts';
import type { MessageHead } from '../protocols/search.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    messages: Table<MessageRow, typeof OWNER>;
  }
}

type State = MessageRow['state'];

/** The life of a person's message, which begins as `queued`. Any message may also be withheld. */
const LIFECYCLE = {
  'meant for others': { from: 'queued', to: 'silent' },
  'run as a command': { from: 'queued', to: 'answered' },
  'dropped unread': { from: 'queued', to: 'stopped' },
  'read by a turn': { from: 'queued', to: 'taken' },
  'turn answered': { from: 'taken', to: 'answered' },
  'turn stayed silent': { from: 'taken', to: 'silent' },
  'turn stopped': { from: 'taken', to: 'stopped' },
  'turn failed': { from: 'taken', to: 'failed' },
  'held reply replaced or shown': { from: 'answered', to: 'answered' },
  'work verified': { from: 'failed', to: 'answered' },
} satisfies Record<string, { from: State; to: State }>;

export type MessageEvent = keyof typeof LIFECYCLE;

type Draft = Pick<MessageRow, 'conversation' | 'role' | 'id' | 'text'> & Partial<MessageRow>;

function store(tx: AgentTransaction, draft: Draft): MessageRow {
  const row: MessageRow = {
    agent: tx.agent,
    ordinal: tx.nextOrdinal(),
    at: tx.now,
    sender: null,
    statusLine: null,
    state: null,
    turn: null,
    reply: null,
    commitment: null,
    extra: null,
    ...draft,
  };
  tx.table('messages', OWNER).put(row);
  return row;
}

/** Stores what the conversation's people said and saw before the host had it. */
export function postEarlier(tx: AgentTransaction, draft: Draft): MessageRow {
  const state = draft.role === 'user' ? 'answered' : null;
  return store(tx, { ...draft, state, extra: { isEarlier: true } });
}

/** Stores a message where the conversation's people see it. */
export function post(
  tx: AgentTransaction,
  draft: Draft,
  premise: Premise | null = null,
): MessageRow {
  const row = store(tx, draft);
  const { id, role, text, statusLine } = row;
  tx.announce(row.conversation, {
    type: 'message',
    id,
    role,
    text,
    ...(statusLine !== null && { statusLine }),
    ...(row.commitment !== null && { commitment: row.commitment }),
  });

  if (role !== 'user') oweDelivery(tx, { ...row, role }, premise);
  return row;
}

/** Moves one message, or all of a turn's. One that is not in the state for it stays as it is. */
export function moveMessage(
  tx: AgentTransaction,
  which: { conversation: string; id: string } | { turn: string },
  event: MessageEvent,
  fields: Partial<Pick<MessageRow, 'turn' | 'reply'>> = {},
): void {
  const { from, to } = LIFECYCLE[event];
  const where =
    'id' in which
      ? { conversation: which.conversation, role: 'user' as const, id: which.id, state: from }
      : { turn: which.turn, state: from };
  tx.table('messages', OWNER).patch(where, { state: to, ...fields });
}

type Key = Pick<MessageRow, 'conversation' | 'role' | 'id'>;

export function withhold(tx: AgentTransaction, { conversation, role, id }: Key): void {
  tx.table('messages', OWNER).patch({ conversation, role, id }, { state: 'withheld' });
}

/** Keeps what the host has made of a message beside it. */
export function annotate(
  tx: AgentTransaction,
  { conversation, role, id }: Key,
  notes: Partial<Pick<MessageRow, 'extra' | 'commitment'>>,
): void {
  tx.table('messages', OWNER).patch({ conversation, role, id }, notes);
}

export function* redactMessages(
  tx: AgentTransaction,
  where: Pick<MessageRow, 'conversation'> & Partial<Pick<MessageRow, 'role'>>,
  redact: (message: MessageRow) => string,
  range?: Range,
): Sliced {
  for (const page of paged((rest) => tx.find('messages', where, rest), 'ordinal', range)) {
    for (const message of page) {
      const { conversation, role, id } = message;
      const text = redact(message);
      if (text === message.text) continue;
      tx.table('messages', OWNER).patch({ conversation, role, id }, { text });
      react(tx, 'message.redacted', { message });
    }
    yield;
  }
}

/** Notices that the whole agent is blocked or at its daily cap. They owe nothing to the conversation. */
export function isStandingNotice({ role, id }: MessageRow): boolean {
  return role === 'notice' && /^(hold|daily_cap):/.test(id);
}

export const COMMAND_ANSWER = 'command:';

/** A command is the only message that is answered without a turn. */
export function isCommandOrAnswer({ role, id, state, turn, extra }: MessageHead): boolean {
  if (extra?.isEarlier) return false;
  return role === 'notice' ? id.startsWith(COMMAND_ANSWER) : state === 'answered' && turn === null;
}

export function removeMessage(tx: AgentTransaction, { conversation, role, id }: Key): void {
  tx.table('messages', OWNER).remove({ conversation, role, id });
}

export function eraseMessage(tx: AgentTransaction, message: MessageRow): void {
  const { conversation, role, id, ordinal } = message;
  const blank = { text: '', statusLine: null, extra: null, state: 'withheld' } as const;
  if (!isStandingNotice(message)) {
    tx.table('messages', OWNER).patch({ conversation, role, id }, blank);
    return;
  }
  // A notice is told once under its id, so one that may be needed again gives that up.
  removeMessage(tx, message);
  tx.table('messages', OWNER).put({ ...message, ...blank, id: `retired:${ordinal}` });
}

/** The messages that a turn has read and owes an answer, oldest first. */
export function takenBy(reads: Reads, turn: string): MessageRow[] {
  return reads.find('messages', { turn, state: 'taken' });
}

/** The text as people see it. */
export function shownText({
  text,
  statusLine,
  state,
}: Pick<MessageRow, 'text' | 'statusLine'> & Partial<Pick<MessageRow, 'state'>>): string {
  if (state === 'withheld') return '[withheld]';
  return statusLine === null ? text : `${text}\n\n${statusLine}`;
}
