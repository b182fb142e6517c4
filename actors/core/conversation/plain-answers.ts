/** The plain voice names no commands, so the words that it asks for stand for them. */

import { readDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { openRequests } from '../call/requests.ts';
import type { MessageRow } from '../protocols/rows.ts';

const WORD =
  /^["'“”]?(approve|deny|confirm|yes|no)(?:(?<=approve)d|(?<=confirm)ed)?(?:,? please| +(\d{1,4}))?["'“”]?[.!]*$/i;

export interface Utterance {
  from: string;
  text: string;
  replyTo?: string;
}

/** The notice that the person replied to, or else the last thing said if it is one, once it has reached them. */
function noticeInView(
  reader: AgentReader,
  conversation: string,
  replyTo: string | undefined,
): MessageRow | undefined {
  const [notice] = replyTo
    ? reader.find('messages', { conversation, role: 'notice', id: replyTo })
    : reader.find('messages', { conversation }, { newestFirst: true, limit: 1 });
  return notice?.role === 'notice' && hasArrived(reader, notice) ? notice : undefined;
}

export function hasArrived(reads: Reads, { agent, ordinal }: MessageRow): boolean {
  const state = reads.get('deliveries', { agent, ordinal })?.state ?? 'sent';
  return state === 'sent' || state === 'uncertain';
}

/** Nobody can decide by a word alone on a call that they have not been shown. */
function shownRequests(reader: AgentReader, conversation: string): ReturnType<typeof openRequests> {
  return openRequests(reader, conversation).filter(({ id }) => {
    const notice = reader.get('messages', { conversation, role: 'notice', id: `approval:${id}` });
    return notice && hasArrived(reader, notice);
  });
}

/** The id of the call that an answer is for, if that is beyond doubt. */
export function callMeant(
  reader: AgentReader,
  conversation: string,
  number: string,
): string | undefined {
  const isOnly = readDocument(reader, conversation, 'approval_requests')?.length === 1;
  const wanted = number === '' && isOnly ? 1 : Number(number);
  return shownRequests(reader, conversation).find((call) => call.number === wanted)?.id;
}

/** The command that the words stand for. "Yes" and "no" count only straight after the request. */
export function commandMeant(
  reader: AgentReader,
  conversation: string,
  { from, text, replyTo }: Utterance,
): string | undefined {
  const [, said, number = ''] = WORD.exec(text.trim()) ?? [];
  if (!said || reader.settings.voice !== 'plain') return undefined;
  const word = said.toLowerCase();
  const notice = noticeInView(reader, conversation, replyTo);

  const requests = shownRequests(reader, conversation);
  const inView = requests.find(({ id }) => notice?.id === `approval:${id}`)?.id;
  const replied = replyTo && inView;
  if (word === 'approve' || word === 'deny')
    return requests.length > 0 ? `/${word} ${number || replied || ''}` : undefined;
  if (number !== '') return undefined;
  if (word !== 'confirm' && inView && reader.settings.approval.approvers.includes(from))
    return `/${word === 'yes' ? 'approve' : 'deny'} ${replied || ''}`;
  if (word === 'no') return undefined;

  const awaiting = reader
    .find('commitments', { conversation, closedAt: null, status: 'waiting', requester: from })
    .filter(({ id }) => {
      const unattested = reader.peek('commitment', id)?.context.verdict?.unattested;
      const criteria = readDocument(reader, id, 'card')?.criteria ?? [];
      return criteria.some((one) => one.attest === 'requester' && unattested?.includes(one.id));
    });
  const asked = awaiting.find(({ id }) => notice?.id.startsWith(`${id}:attestation:`));
  if (asked) return `/confirm ${asked.key}`;

  const isProposed = readDocument(reader, conversation, 'proposal')?.sender === from;
  const isMeant =
    word === 'yes'
      ? isProposed && notice?.id.startsWith('proposal:')
      : isProposed || awaiting.length > 0;
  return isMeant ? '/confirm' : undefined;
}
