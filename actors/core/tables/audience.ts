/** Who may see what. Everything that crosses from one conversation to another is asked here first. */

import { type Holder, readDocument, writeDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { askFeatures } from '../protocols/feature.ts';
import type { CommitmentRow, ConversationRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** The ordinals between which a conversation's agent drew on a source that has been cut off. */
    withheld_spans: Document<{ after: number; before: number }[], typeof OWNER>;
    /** Why a commitment may no longer be shown to anyone but an operator. */
    withheld: Document<string, typeof OWNER>;
  }
}

const EVERYONE = '*';
const READERS = ':readers';
const VISITOR = ':visitor';

/** A member who stands for all those that can read a chat and cannot be listed. */
export function unlistedReaders(chat: string): string {
  return `${chat}${READERS}`;
}

/** A member who stands for the unnamed person behind a shared name, and is in no other conversation. */
export function visitor(id: string): string {
  return `${id}${VISITOR}`;
}

export function isIn({ audience }: ConversationRow, person: string): boolean {
  return audience.includes(person) || audience.includes(EVERYONE);
}

/** Whether the person could be reading it. Anyone on a platform may be among its unlisted readers. */
export function mayRead(reads: Reads, conversation: string, person: string): boolean {
  const row = reads.get('conversations', { id: conversation });
  const platform = `${person.split(':', 1)[0]}:`;
  const isUnlisted = (one: string): boolean => one.endsWith(READERS) && one.startsWith(platform);
  return row !== undefined && (isIn(row, person) || row.audience.some(isUnlisted));
}

/** Every identity of the person who has this one, itself included. */
export function identitiesOf(reader: AgentReader, identity: string): string[] {
  return askFeatures(reader, (feature) => feature.identitiesOf?.(reader, identity)) ?? [identity];
}

export function isSamePerson(reader: AgentReader, one: string, other: string): boolean {
  return one === other || identitiesOf(reader, one).includes(other);
}

/** Whether everyone in the conversation `here` could see what was said in `source`. */
export function maySee(reader: AgentReader, here: string, source: string): boolean {
  if (here === source) return true;
  const [viewers, owners] = [here, source].map((id) => reader.get('conversations', { id }));
  if (!viewers || !owners) return false;

  const allowed = new Set(owners.audience);
  if (allowed.has(EVERYONE)) return true;
  // Threads of one chat have the same readers, whichever of them each has listed.
  const isSameChat = viewers.audience.some((one) => one.endsWith(READERS) && allowed.has(one));
  if (isSameChat && viewers.connector !== null && viewers.connector === owners.connector)
    return true;
  return viewers.audience.every(
    (viewer) =>
      allowed.has(viewer) || identitiesOf(reader, viewer).some((identity) => allowed.has(identity)),
  );
}

/** `here`, and then the newest conversations that it may see: its people's own before public ones. */
export function visibleFrom(tx: AgentTransaction, here: string, limit: number): string[] {
  const audience = tx.get('conversations', { id: here })?.audience ?? [];
  // Whatever all of them may see, the first may.
  const members = [
    ...audience.slice(0, 1).flatMap((first) => identitiesOf(tx, first)),
    ...audience.filter((one) => one.endsWith(READERS)),
  ];
  const candidates = [members, [EVERYONE]].flatMap((any) =>
    tx.search.conversationsWith(tx.agent, any, limit),
  );
  return [...new Set([here, ...candidates])].filter((id) => maySee(tx, here, id)).slice(0, limit);
}

/** A commitment is shown where its origin may be, and where its requester has shared it. */
export function maySeeWork(
  reader: AgentReader,
  here: string,
  { id, origin }: Pick<CommitmentRow, 'id' | 'origin'>,
): boolean {
  if (readDocument(reader, id, 'withheld')) return false;
  return (
    maySee(reader, here, origin) ||
    reader.composition.features.some((feature) => feature.isShared?.(reader, id, here))
  );
}

export function isGroup(reads: Reads, conversation: string): boolean {
  const audience = reads.get('conversations', { id: conversation })?.audience ?? [];
  const named = audience.filter((one) => !one.endsWith(VISITOR));
  return named.length > 1 || audience.includes(EVERYONE);
}

/** For a commitment or a receipt. */
export function withholdWork(tx: AgentTransaction, work: Holder, reason: string): void {
  writeDocument(tx, OWNER, work, 'withheld', reason);
}

export function withholdSpan(
  tx: AgentTransaction,
  origin: string,
  span: { after: number; before: number },
): void {
  const spans = readDocument(tx, origin, 'withheld_spans') ?? [];
  writeDocument(tx, OWNER, { id: origin, origin }, 'withheld_spans', [...spans, span]);
}
