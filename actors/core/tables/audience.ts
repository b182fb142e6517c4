/** Who may see what. Everything that crosses from one conversation to another is asked here first. */

import {
  type CommitmentRow,
  type ConversationRow,
  type Reads,
  readDocument,
} from '../protocols/rows.ts';

const EVERYONE = '*';
const READERS = ':readers';

/** A member who stands for all those that can read a chat and cannot be listed. */
export function unlistedReaders(chat: string): string {
  return `${chat}${READERS}`;
}

export function isIn({ audience }: ConversationRow, person: string): boolean {
  return audience.includes(person) || audience.includes(EVERYONE);
}

/** Every identity that its holder has joined with this one by `/link`, itself included. */
function identitiesOf(reads: Reads, agent: string, identity: string): string[] {
  const person = reads.get('identities', { agent, identity })?.person;
  return person ? reads.find('identities', { person }).map((row) => row.identity) : [identity];
}

export function isSamePerson(reads: Reads, agent: string, one: string, other: string): boolean {
  return one === other || identitiesOf(reads, agent, one).includes(other);
}

/** Whether everyone in the conversation `here` could see what was said in `source`. */
export function maySee(reads: Reads, here: string, source: string): boolean {
  if (here === source) return true;
  const [viewers, owners] = [here, source].map((id) => reads.get('conversations', { id }));
  if (!viewers || !owners) return false;

  const allowed = new Set(owners.audience);
  if (allowed.has(EVERYONE)) return true;
  // Threads of one chat have the same readers, whichever of them each has listed.
  const isSameChat = viewers.audience.some((one) => one.endsWith(READERS) && allowed.has(one));
  if (isSameChat && viewers.connector !== null && viewers.connector === owners.connector)
    return true;
  return viewers.audience.every(
    (viewer) =>
      allowed.has(viewer) ||
      identitiesOf(reads, viewers.agent, viewer).some((identity) => allowed.has(identity)),
  );
}

/** A commitment is shown where its origin may be, and where its requester has shared it. */
export function maySeeWork(
  reads: Reads,
  here: string,
  { id, origin }: Pick<CommitmentRow, 'id' | 'origin'>,
): boolean {
  if (readDocument(reads, id, 'withheld')) return false;
  return (
    maySee(reads, here, origin) ||
    reads.get('shares', { commitment: id, conversation: here }) !== undefined
  );
}

export function isGroup(reads: Reads, conversation: string): boolean {
  const audience = reads.get('conversations', { id: conversation })?.audience ?? [];
  return audience.length > 1 || audience.includes(EVERYONE);
}
