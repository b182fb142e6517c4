/**
 * The inbox holds what a conversation's model has yet to read: people's messages, helpers' results
 * and the host's news. Each model call is shown what it may read of it, and those items move to
 * the transcript together with that call's reply. This is how a running turn is steered.
 */

import { hostNote, withoutHostTags } from '../../kernel/fence.ts';
import { LIMITS } from '../../kernel/limits.ts';
import type { Reads } from '../../kernel/tables.ts';
import { must } from '../../kernel/tables.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { describeInstant } from '../../time/due.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import { namesOf } from '../protocols/attachments.ts';
import type { Unread } from '../protocols/conversation.ts';
import type { InboxRow, MessageRow, Said } from '../protocols/rows.ts';
import { attachmentsAt } from './attachments.ts';
import { isGroup } from './audience.ts';
import { recordFollowUp } from './follow-ups.ts';
import { moveMessage } from './messages.ts';
import { append, type Thread } from './transcript.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    inbox: Table<InboxRow, typeof OWNER>;
  }
}

const ITEMS_PER_CALL = 200;

function add(
  tx: AgentTransaction,
  conversation: string,
  kind: InboxRow['kind'],
  body: string,
  terms: Partial<InboxRow> = {},
): number {
  const ordinal = tx.nextOrdinal();
  const blank = { sender: null, ownTurn: false, answers: null };
  tx.table('inbox', OWNER).put({ conversation, ordinal, kind, body, ...blank, ...terms });
  return ordinal;
}

/** Leaves news for the model's next call, whenever that is. Gives its ordinal. */
export function tellModel(tx: AgentTransaction, conversation: string, news: string): number {
  return add(tx, conversation, 'news', clip(news, 8_000));
}

/** Leaves a result that is worth a turn. The caller tells the conversation that it is there. */
export function leaveResult(
  tx: AgentTransaction,
  conversation: string,
  result: string,
  message: string,
): number {
  const asked = tx.get('messages', { conversation, role: 'user', id: message });
  const ownTurn = asked?.extra?.output !== undefined;
  return add(tx, conversation, 'result', result, { ownTurn, answers: asked?.id ?? null });
}

/** Puts a person's message in line. One that is not `held` wakes its conversation. */
export function queueMessage(
  tx: AgentTransaction,
  { conversation, ordinal, id: body, sender }: MessageRow,
  { kind, ownTurn, answers }: Pick<InboxRow, 'kind' | 'ownTurn' | 'answers'>,
): void {
  tx.table('inbox', OWNER).put({ conversation, ordinal, kind, body, sender, ownTurn, answers });
  if (kind === 'message') tx.send('conversation', conversation, { type: 'message.arrived' });
}

/** Changes how a message that is in line will be taken. */
export function requeue(
  tx: AgentTransaction,
  { conversation, ordinal }: Pick<InboxRow, 'conversation' | 'ordinal'>,
  terms: Partial<Pick<InboxRow, 'kind' | 'ownTurn' | 'answers'>>,
): void {
  tx.table('inbox', OWNER).patch({ conversation, ordinal }, terms);
}

/** Keeps what was said around the agent, for the next turn that someone asks of it. */
export function overhear(tx: AgentTransaction, message: MessageRow): void {
  const { conversation } = message;
  moveMessage(tx, message, 'meant for others');
  queueMessage(tx, message, { kind: 'overheard', ownTurn: false, answers: null });

  const all = tx.find('inbox', { conversation, kind: 'overheard' }, { newestFirst: true });
  for (const { ordinal } of all.slice(LIMITS.overheard))
    tx.table('inbox', OWNER).remove({ conversation, ordinal });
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
    if (item.kind !== 'message') return isFromHost(item) && !item.ownTurn;
    blocked ||= item.ownTurn || item.sender !== sender;
    return !blocked;
  });
}

/** What the host knows about a message that its text does not say. */
function notesOn({ composition }: AgentReader, message: MessageRow): string[] {
  const { attachments = [] } = message.extra ?? {};
  const notes = composition.features.flatMap((feature) => feature.notesOn?.(message) ?? []);
  if (attachments.length > 0) {
    notes.unshift(
      `It came with attachments that you cannot read: ${JSON.stringify(attachments)}. Say so if they matter.`,
    );
  }
  return notes.map(hostNote);
}

/** A person's words as a model reads them. */
export function spoken(text: string, sender: string | null, isInGroup: boolean): string {
  return withoutHostTags(isInGroup ? `${JSON.stringify(sender)} says: ${text}` : text);
}

function wordsOf(reader: AgentReader, item: InboxRow): Extract<Said, { role: 'user' }> {
  if (isFromHost(item)) return { role: 'user', text: hostNote(item.body) };

  const { conversation, body: id } = item;
  const message = must(reader.get('messages', { conversation, role: 'user', id }), `Message ${id}`);
  const speaker = JSON.stringify(message.sender);

  const { at, sender, text } = message;
  const said =
    item.kind === 'overheard'
      ? withoutHostTags(`${speaker} said, not to you: ${clip(text, 2_000)}`)
      : spoken(text, sender, isGroup(reader, conversation));

  const when = describeInstant(at, zoneAndLocaleOf(reader.settings, sender).timeZone);
  return {
    role: 'user',
    text: [said, ...notesOn(reader, message)].join('\n'),
    sent: { at, line: `From ${speaker}, ${when}:` },
  };
}

export function asEntry(reader: AgentReader, item: InboxRow): Extract<Said, { role: 'user' }> {
  const entry = wordsOf(reader, item);
  const helperTask = reader.peek('conversation', item.conversation)?.context.helperTask;
  const attached = attachmentsAt(reader, helperTask?.origin ?? item.conversation, item.ordinal);
  if (attached.length === 0) return entry;
  const note = hostNote(`Attached: ${namesOf(attached)}`);
  return { ...entry, text: `${entry.text}\n${note}`, attached };
}

/** Moves items to the turn's transcript. From here on the turn owes its messages an answer. */
export function markRead(
  tx: AgentTransaction,
  turn: Thread & { id: string },
  items: readonly InboxRow[],
): void {
  for (const item of items) {
    const { conversation, ordinal, kind, body } = item;
    append(tx, turn, asEntry(tx, item));
    tx.table('inbox', OWNER).remove({ conversation, ordinal });

    if (kind === 'result' && item.answers) recordFollowUp(tx, conversation, item.answers, turn.id);
    if (kind === 'message')
      moveMessage(tx, { conversation, id: body }, 'read by a turn', { turn: turn.id });
  }
}

/** Takes unread items out of the inbox for good. */
export function dropUnread(
  tx: AgentTransaction,
  conversation: string,
  isDropped: (item: InboxRow) => boolean,
): void {
  for (const { kind, body, ordinal } of tx.find('inbox', { conversation }).filter(isDropped)) {
    tx.table('inbox', OWNER).remove({ conversation, ordinal });
    if (kind === 'message' || kind === 'held')
      moveMessage(tx, { conversation, id: body }, 'dropped unread');
  }
}
