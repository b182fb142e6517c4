/** What the host says, as itself, to the people in a conversation. */

import { readDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import { headline } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import type { Premise } from '../protocols/delivery.ts';
import type { NamedCall, NamedWork, Notice, Wording } from '../protocols/notices.ts';
import type { CommitmentRow, MessageRow, ReceiptRow } from '../protocols/rows.ts';
import { tellModel } from './inbox.ts';
import { post } from './messages.ts';

const TITLE_CHARACTERS = 100;

export function nameWork(
  reads: Reads,
  { id, key, requester }: Pick<CommitmentRow, 'id' | 'key' | 'requester'>,
): NamedWork {
  // A key is made of words, which may be among what is withheld.
  if (readDocument(reads, id, 'withheld')) return { id, key: id, title: '', requester };
  const description = readDocument(reads, id, 'request')?.description ?? '';
  // Scheduled and assigned work has ids and dates for the model after its first line.
  const [first = ''] = description.trim().split('\n', 1);
  const title = headline(first, TITLE_CHARACTERS).replace(/\.$/, '');
  return { id, key, title, requester };
}

export function nameCall(reads: Reads, { id, tool, args }: ReceiptRow): NamedCall {
  return readDocument(reads, id, 'withheld') ? { id, tool } : { id, tool, args };
}

function wordingOf({ composition }: AgentReader, { kind }: Notice): Wording<Notice> {
  return composition.wordings[kind] as Wording<Notice>;
}

/** As operators and models read it, whatever the agent's voice. */
export function technically(reader: AgentReader, notice: Notice): string {
  return wordingOf(reader, notice).technical(notice);
}

/** In the agent's voice, or `null` if that says nothing. */
export function voiced(reader: AgentReader, conversation: string, notice: Notice): string | null {
  const { settings, voiceFunction } = reader;
  if (settings.voice === 'technical' && !voiceFunction) return technically(reader, notice);

  const place = reader.get('conversations', { id: conversation });
  const person = 'work' in notice ? notice.work.requester : place?.owner;
  const { timeZone, locale } = zoneAndLocaleOf(settings, person);
  const listener = { timeZone, locale };
  const text = wordingOf(reader, notice)[settings.voice](notice, listener);
  const context = { ...listener, conversation: place?.name ?? conversation, text };
  return voiceFunction?.(notice, context) ?? text;
}

export interface Telling {
  /** Derived from the occasion, so that the same occasion is told once. */
  id: string;
  notice: Notice;
  commitment?: string;
  premise?: Premise;
  extra?: MessageRow['extra'];
  /** The model normally hears what its people were told. `false` keeps it from the model. */
  news?: 'headline' | false;
}

/** Speaks as the host, and gives the notice's ordinal unless the voice says nothing. */
export function notify(
  tx: AgentTransaction,
  conversation: string,
  { id, notice, commitment, premise, extra = null, news }: Telling,
): number | null {
  const earlier = tx.get('messages', { conversation, role: 'notice', id });
  if (earlier) return earlier.ordinal;

  const text = voiced(tx, conversation, notice);
  if (news !== false) {
    // The model needs the keys and reasons that another voice leaves out.
    const facts = technically(tx, notice);
    const how = text === facts ? '' : ', in other words';
    const lead = text === null ? 'For you alone' : `The host told the people here${how}`;
    tellModel(tx, conversation, `${lead}: ${news === 'headline' ? headline(facts, 600) : facts}`);
  }
  if (text === null) return null;

  const row = { conversation, id, text, commitment: commitment ?? null, extra };
  return post(tx, { ...row, role: 'notice' }, premise).ordinal;
}
