/**
 * The inbox holds what a conversation's model has yet to read: people's messages, helpers' results
 * and the host's news. Each model call is shown what it may read of it, and those items move to
 * the transcript together with that call's reply. This is how a running turn is steered.
 */

import { hostNote, withoutHostTags } from '../../kernel/fence.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { ModelMessage } from '../protocols/model.ts';
import { type InboxRow, type MessageRow, must, type Reads } from '../protocols/rows.ts';
import { isGroup } from './audience.ts';
import { append, type Thread } from './transcript.ts';

const ITEMS_PER_CALL = 200;

export interface Unread {
  messages: boolean;
  results: boolean;
}

function add(
  tx: AgentTransaction,
  conversation: string,
  kind: InboxRow['kind'],
  body: string,
): void {
  const ordinal = tx.nextOrdinal();
  const blank = { sender: null, ownTurn: false, answers: null };
  tx.put('inbox', { conversation, ordinal, kind, body, ...blank });
}

/** Leaves news for the model's next call, whenever that is. */
export function tellModel(tx: AgentTransaction, conversation: string, news: string): void {
  add(tx, conversation, 'news', clip(news, 8_000));
}

/** Leaves a result that is worth a turn. The caller tells the conversation that it is there. */
export function leaveResult(tx: AgentTransaction, conversation: string, result: string): void {
  add(tx, conversation, 'result', result);
}

function isFromHost({ kind }: InboxRow): boolean {
  return kind === 'news' || kind === 'result';
}

/** What a turn reads before its opening. Talk that was overheard is of use only to a person's turn. */
export function unreadBefore(
  reads: Reads,
  conversation: string,
  first: InboxRow | undefined,
): InboxRow[] {
  return reads
    .find('inbox', { conversation }, { before: first?.ordinal, limit: ITEMS_PER_CALL })
    .filter((item) => isFromHost(item) || (first !== undefined && item.kind === 'overheard'));
}

export function unreadIn(reads: Reads, conversation: string): Unread {
  return {
    messages: reads.get('inbox', { conversation, kind: 'message' }) !== undefined,
    results: reads.get('inbox', { conversation, kind: 'result' }) !== undefined,
  };
}

/**
 * What a turn acting for `sender` may read now. Its tools run with that person's authority, so
 * another person's message waits for a turn of its own, and holds back those behind it.
 */
export function readable(reads: Reads, conversation: string, sender: string): InboxRow[] {
  let blocked = false;
  return reads.find('inbox', { conversation }, { limit: ITEMS_PER_CALL }).filter((item) => {
    if (item.kind !== 'message') return isFromHost(item);
    blocked ||= item.ownTurn || item.sender !== sender;
    return !blocked;
  });
}

/** What the host knows about a message that its text does not say. */
function notesOn({ extra }: MessageRow): string[] {
  const { attachments = [], doubt } = extra ?? {};
  const notes: string[] = [];
  if (attachments.length > 0) {
    notes.push(
      `It came with attachments that you cannot read: ${JSON.stringify(attachments)}. Say so if they matter.`,
    );
  }
  if (doubt) {
    const because =
      doubt.because === 'changed' ? 'that has changed since it was sent' : 'the host cannot tell';
    notes.push(
      `It may be about ${doubt.keys.join(' or ')}, but ${because}. If you can tell what is meant, call ` +
        'resume_commitment for open work or commit for new work. If not, ask.',
    );
  }
  return notes.map(hostNote);
}

export function asEntry(reads: Reads, item: InboxRow): ModelMessage {
  if (isFromHost(item)) return { role: 'user', text: hostNote(item.body) };

  const { conversation, body: id } = item;
  const message = must(reads.get('messages', { conversation, role: 'user', id }), `Message ${id}`);
  const speaker = JSON.stringify(message.sender);

  let said = message.text;
  if (item.kind === 'overheard') said = `${speaker} said, not to you: ${clip(said, 2_000)}`;
  else if (isGroup(reads, conversation)) said = `${speaker} says: ${said}`;
  return { role: 'user', text: [withoutHostTags(said), ...notesOn(message)].join('\n') };
}

/** Moves items to the turn's transcript. From here on the turn owes its messages an answer. */
export function take(
  tx: AgentTransaction,
  turn: Thread & { id: string },
  items: readonly InboxRow[],
): void {
  for (const item of items) {
    const { conversation, ordinal, kind, body } = item;
    append(tx, turn, asEntry(tx, item));
    tx.remove('inbox', { conversation, ordinal });

    const where = { conversation, role: 'user', id: body } as const;
    if (kind === 'message') tx.patch('messages', where, { state: 'taken', turn: turn.id });
  }
}

/** Takes unread items out of the inbox for good. */
export function dropUnread(
  tx: AgentTransaction,
  conversation: string,
  isDropped: (item: InboxRow) => boolean,
): void {
  for (const { kind, body, ordinal } of tx.find('inbox', { conversation }).filter(isDropped)) {
    tx.remove('inbox', { conversation, ordinal });
    if (kind === 'message' || kind === 'held')
      tx.patch('messages', { conversation, role: 'user', id: body }, { state: 'stopped' });
  }
}
