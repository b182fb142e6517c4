/**
 * A conversation as the AI SDK's UI messages, read from the store. The history, a live stream and a
 * resumed one are all made of these parts, so they agree, and hold only what its people may see.
 */

import type { UIMessage } from 'ai';
import { mayShow } from '../../../actors/core/prompts/record.ts';
import type { CommitmentStatus } from '../../../actors/core/protocols/commitment.ts';
import type { MessageRow, ReceiptRow } from '../../../actors/core/protocols/rows.ts';
import { commitmentIdsOf } from '../../../actors/core/tables/follow-ups.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { nameWork } from '../../../actors/core/tables/notices.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import { canonical, type Json } from '../../../actors/kernel/json.ts';
import type { Refusal } from '../../../actors/kernel/refusal.ts';
import type { Range } from '../../../actors/kernel/tables.ts';
import { instant } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { isUnderway, type Outcome } from '../../../host/operations/outcome.ts';

/** For `useChat<ChatMessage>()`. */
export type ChatMessage = UIMessage<
  /** A person's message has `from` and `at`. The agent's has `outcome`, once there is one. */
  { from?: string; at?: string; outcome?: Outcome['status'] },
  {
    commitment: { id: string; key: string; title: string; status: CommitmentStatus };
    /** The host's words for what another part shows already. */
    notice: { text: string };
  }
>;

export type Part = ChatMessage['parts'][number];

export interface Placed {
  ordinal: number;
  part: Part;
}

/** The parts that a client has, each with what may change of it. */
export type Held = Map<string, string>;

/** A client sends parts back as it has them, so this reads any object. */
export function identify(part: object): [key: string, version: string] {
  const { type, id, toolCallId, state, data, providerMetadata } = part as {
    [field in 'type' | 'id' | 'toolCallId' | 'state']?: string;
  } & { data?: Json; providerMetadata?: { pinhold?: { id?: string } } };
  if (type === 'text') return [`text ${providerMetadata?.pinhold?.id}`, ''];
  return toolCallId ? [toolCallId, state ?? ''] : [`${type} ${id}`, canonical(data ?? null)];
}

export function heldIn(parts: readonly object[]): Held {
  return new Map(parts.map(identify));
}

const REPLY = ':reply';

export function replyIdOf({ id }: MessageRow): string {
  return id + REPLY;
}

export function messageRepliedToBy(replyId: string): string {
  return replyId.slice(0, -REPLY.length);
}

function textPart(role: MessageRow['role'], id: string, text: string): Part {
  return { type: 'text', text, state: 'done', providerMetadata: { pinhold: { role, id } } };
}

function noticePart(id: string, text: string): Part {
  return { type: 'data-notice', id, data: { text } };
}

function mayDecide({ settings }: AgentReader, reader: string): boolean {
  return settings.approval.approvers.includes(reader);
}

function partsOfMessage(view: AgentReader, row: MessageRow, reader: string): Part[] {
  const { role, id, text, statusLine, state, commitment } = row;
  if (state === 'withheld') return [textPart(role, id, shownText(row))];
  if (role !== 'notice')
    return [textPart(role, id, text), ...(statusLine ? [noticePart(id, statusLine)] : [])];

  if (commitment && id.startsWith(`${commitment}:completed:`)) {
    // An answer that was given in the background comes inside this notice.
    const answer = readDocument(view, commitment, 'answer');
    const hasAnswer = answer && !answer.delivered && text.endsWith(answer.text);
    if (!hasAnswer) return [noticePart(id, text)];
    const rest = text
      .slice(0, -answer.text.length)
      .trim()
      .replace(/\s*The agent's answer:$/, '');
    return [textPart('agent', answer.turn ?? id, answer.text), noticePart(id, rest)];
  }
  const isShownAlready =
    id.startsWith('working:') || (id.startsWith('approval:') && mayDecide(view, reader));
  return [isShownAlready ? noticePart(id, text) : textPart(role, id, text)];
}

function partOfReceipt(view: AgentReader, receipt: ReceiptRow, reader: string): Part {
  const { id, tool, args: input, status, result } = receipt;
  // The host runs it, so the client must neither run it nor send its result.
  const call = { type: `tool-${tool}`, toolCallId: id, input, providerExecuted: true } as const;
  if (status === 'checking' || status === 'started') return { ...call, state: 'input-available' };
  if (status === 'succeeded') return { ...call, state: 'output-available', output: result };
  if (status === 'held') {
    const descriptor = { mayDecide: mayDecide(view, reader) };
    return { ...call, state: 'approval-requested', approval: { id, descriptor } };
  }

  const { code, message = 'It did not take effect.' } = (result as Partial<Refusal>)?.error ?? {};
  return code === 'approval_denied'
    ? { ...call, state: 'output-denied', approval: { id, approved: false } }
    : { ...call, state: 'output-error', errorText: message };
}

/** All that the agent and the host said and did within a range. */
export function partsWithin(
  view: AgentReader,
  origin: string,
  range: Range,
  reader: string,
): Placed[] {
  const said = view
    .find('messages', { conversation: origin }, range)
    .filter(({ role }) => role !== 'user')
    .flatMap((row) => partsOfMessage(view, row, reader).map((part) => ({ ...row, part })));
  const done = view
    .find('receipts', { origin }, range)
    .filter((receipt) => mayShow(view, receipt))
    .map((receipt) => ({ ordinal: receipt.ordinal, part: partOfReceipt(view, receipt, reader) }));
  return [...said, ...done];
}

function commitmentParts(view: AgentReader, message: MessageRow): Placed[] {
  return commitmentIdsOf(view, message)
    .flatMap((id) => view.get('commitments', { id }) ?? [])
    .map((row) => {
      const { id, key, title } = nameWork(view, row);
      const data = { id, key, title, status: row.status };
      return { ordinal: row.ordinal, part: { type: 'data-commitment', id, data } };
    });
}

/** Each once, in the order that they came about. */
export function inOrder(placed: readonly Placed[]): Part[] {
  const parts = placed.toSorted((a, b) => a.ordinal - b.ordinal).map(({ part }) => part);
  return [...new Map(parts.map((part) => [identify(part)[0], part])).values()];
}

export function personsMessage(row: MessageRow, files: Part[]): ChatMessage {
  const metadata = { from: row.sender ?? '', at: instant(row.at) };
  const parts = [...files, { type: 'text', text: shownText(row) } as const];
  return { id: row.id, role: 'user', metadata, parts };
}

/** The latest messages whose work a resumed stream waits for. */
const FOLLOWED_MESSAGES = 20;

export function clearedAt(view: AgentReader, conversation: string): number {
  return readDocument(view, conversation, 'clears')?.at(-1) ?? 0;
}

/** The latest of people's messages since the conversation was cleared, newest first. */
export function latestSaid(view: AgentReader, conversation: string, limit: number): MessageRow[] {
  const range = { after: clearedAt(view, conversation), newestFirst: true, limit };
  return view.find('messages', { conversation, role: 'user' }, range);
}

/** The agent's message is all that came between the person's and the next, and any `more`. */
export function replyParts(
  view: AgentReader,
  message: MessageRow,
  reader: string,
  more: Range[] = [],
): Part[] {
  const { conversation, ordinal: after } = message;
  const [next] = view.find('messages', { conversation, role: 'user' }, { after, limit: 1 });
  const ranges = [{ after, before: next?.ordinal }, ...(next ? more : [])];
  return inOrder([
    ...commitmentParts(view, message),
    ...ranges.flatMap((range) => partsWithin(view, conversation, range, reader)),
  ]);
}

export function isBusyWithAny(view: AgentReader, conversation: string): boolean {
  return latestSaid(view, conversation, FOLLOWED_MESSAGES).some((one) => isUnderway(view, one));
}
