import { type Holder, readDocument, writeDocument } from '../../kernel/documents.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { requestOf } from '../../pins/stored.ts';
import type { CommitmentContext } from '../protocols/commitment.ts';
import type { MessageRow } from '../protocols/rows.ts';
import type { Principal } from '../protocols/turn.ts';

/** The ordinals up to which the requester's words have been put to a writer, and read by one. */
interface Hearing {
  asked: number;
  read: number;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    hearing: Document<Hearing, typeof OWNER>;
  }
}

export function setHearing(tx: AgentTransaction, commitment: Holder, hearing: Hearing): void {
  writeDocument(tx, OWNER, commitment, 'hearing', hearing);
}

export function hearingOf(reader: AgentReader, commitment: string): Hearing {
  const hearing = readDocument(reader, commitment, 'hearing');
  if (hearing) return hearing;
  const { heard } = requestOf(reader, commitment);
  return { asked: heard, read: heard };
}

/** Whether its writer has later words to read. It stays so for as long as that writer runs. */
export function isInHearing(reader: AgentReader, commitment: string): boolean {
  const hearing = readDocument(reader, commitment, 'hearing');
  return hearing !== undefined && hearing.asked > hearing.read;
}

/** The requester's own messages that a turn has read: no command, and nothing meant for others. */
export function wordsSince(
  reader: AgentReader,
  { origin: conversation, sender }: Principal,
  after: number,
  before?: number,
): MessageRow[] {
  const range = { after, before, newestFirst: true, limit: LIMITS.laterMessages };
  return reader
    .find('messages', { conversation, role: 'user', sender }, range)
    .filter(({ turn, state }) => turn !== null && state !== 'withheld')
    .toReversed();
}

export function wordsInHearing(reader: AgentReader, commitment: CommitmentContext): MessageRow[] {
  const { read = 0, asked = 0 } = readDocument(reader, commitment.id, 'hearing') ?? {};
  return asked > read ? wordsSince(reader, commitment, read, asked + 1) : [];
}

/** Those that are about this work: said in its attempts, or as a follow-up. The rest is other business. */
export function laterWords(reader: AgentReader, commitment: string): string[] {
  const { context } = must(reader.peek('commitment', commitment), 'The commitment');
  const isAboutIt = (message: MessageRow): boolean =>
    message.commitment === commitment ||
    reader.get('commitment_turns', { commitment, turn: message.turn ?? '' }) !== undefined;
  return wordsSince(reader, context, requestOf(reader, commitment).heard)
    .filter(isAboutIt)
    .map(({ text }) => text);
}
