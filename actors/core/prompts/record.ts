/**
 * A conversation's messages and tool calls as a reviewer reads them: in order, each under the
 * number by which it can be fetched. Briefs and fetches both come through here, so this is the one
 * place that keeps what was cleared, revoked or withheld from a reviewer.
 */

import { readDocument } from '../../kernel/documents.ts';
import { extended } from '../../kernel/extended.ts';
import type { Json } from '../../kernel/json.ts';
import type { Range } from '../../kernel/tables.ts';
import { clip, count } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { wallClock } from '../../time/wall-clock.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import { type Attachment, namesOf } from '../protocols/attachments.ts';
import type { MessageRow, ReceiptRow } from '../protocols/rows.ts';
import type { MessageHead } from '../protocols/search.ts';
import { attachmentsWithin } from '../tables/attachments.ts';
import { receiptsOf, SHORT, type ShortReceipt, wholeReceipt } from '../tables/commitment-turns.ts';
import { isCommandOrAnswer } from '../tables/messages.ts';

/** Whose work is under review, and for whom. */
export interface Subject {
  origin: string;
  sender: string;
  commitments: readonly string[];
}

export interface RecordEntry {
  number: number;
  at: number;
  kind: 'message' | 'read' | 'write';
  /** Whether it is a call that was made for the work under review. */
  isOwn: boolean;
  heading: string;
  body: string;
  attached: Attachment[];
}

type Words = Omit<RecordEntry, 'attached'>;

type Row = MessageRow | ShortReceipt;

/** An entry cut below this says too little to be worth its heading. */
export const LEAST_ENTRY = 300;
const HEADING = 80;
/** Of long results, one look at the record reads about so many characters. Far fewer are shown. */
const LONG_RESULTS = 2_000_000;

const OUTCOMES: Record<ReceiptRow['status'], string> = {
  checking: 'has not run',
  held: 'has not run, and awaits approval',
  started: 'has no result yet',
  uncertain: 'may or may not have taken effect',
  succeeded: 'succeeded',
  failed: 'failed',
  refused: 'was refused, and did not run',
};

function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function isDialogue(message: MessageHead): boolean {
  const { role, state, turn, commitment } = message;
  if (state === 'withheld' || isCommandOrAnswer(message)) return false;
  if (role === 'notice') return commitment !== null;
  return state !== 'queued' && !(state === 'stopped' && turn === null);
}

function messageEntry(message: MessageRow): Words {
  const { ordinal: number, at, role, sender, state, turn, text: body } = message;
  const aside = state === 'silent' && turn === null ? ', not to the agent' : '';
  const headings = {
    user: `person ${JSON.stringify(sender)} said${aside}`,
    agent: 'agent said',
    notice: 'host said',
  };
  return { number, at, kind: 'message', isOwn: false, heading: headings[role], body };
}

function receiptEntry(receipt: ShortReceipt, isOwn: boolean): Words {
  const { ordinal: number, at, tool, args, effect, status, result, cut, decidedBy } = receipt;
  const kind = effect === 'read' ? 'read' : 'write';
  const heading = [
    `${kind} ${tool} ${OUTCOMES[status]}`,
    kind === 'write' && !isOwn && 'not part of this work',
    decidedBy !== null && `decided by ${JSON.stringify(decidedBy)}`,
    cut && 'its result was too large, and the host kept only part',
    result === undefined && 'its result is long, and left out here',
  ];
  const outcome = result === null || result === undefined ? '' : `\n-> ${asText(result)}`;
  const body = JSON.stringify(args) + outcome;
  return { number, at, kind, isOwn, heading: heading.filter(Boolean).join('; '), body };
}

export function mayShow(reader: AgentReader, { id, origin, ordinal, turn }: ShortReceipt): boolean {
  const isDerived = readDocument(reader, origin, 'withheld_spans')?.some(
    ({ after, before }) => ordinal > after && ordinal < before,
  );
  const isReviewersLook = reader.get('subagents', { id: turn }) !== undefined;
  return !isDerived && !isReviewersLook && !readDocument(reader, id, 'withheld');
}

/** Long results are read as far as is worth it: those of writes first, and the latest first. */
function callEntries(
  reader: AgentReader,
  receipts: ShortReceipt[],
  isOwn: (receipt: ShortReceipt) => boolean,
): Map<ShortReceipt, Words> {
  const rank = ({ effect }: ShortReceipt): number => Number(effect === 'read');
  const entries = new Map<ShortReceipt, Words>();
  let left = LONG_RESULTS;
  for (const receipt of receipts.sort((a, b) => rank(a) - rank(b) || b.ordinal - a.ordinal)) {
    const read = left > 0 || !('args' in receipt) ? wholeReceipt(reader, receipt) : receipt;
    const entry = receiptEntry(read, isOwn(receipt));
    if (!('result' in receipt)) left -= entry.body.length;
    entries.set(receipt, entry);
  }
  return entries;
}

function entriesOf(
  reader: AgentReader,
  { origin, commitments }: Subject,
  rows: Row[],
): RecordEntry[] {
  // Where there is no commitment, there is no other work to tell it from.
  const isOwn = ({ turn }: ShortReceipt): boolean =>
    commitments.length === 0 ||
    commitments.some((commitment) => reader.get('commitment_turns', { commitment, turn }));
  const calls = callEntries(
    reader,
    rows.flatMap((row) => ('tool' in row && mayShow(reader, row) ? row : [])),
    isOwn,
  );
  const entries = rows.flatMap((row) => {
    if ('tool' in row) return calls.get(row) ?? [];
    return isDialogue(row) ? messageEntry(row) : [];
  });
  if (entries.length === 0) return [];

  const first = entries.reduce((least, { number }) => Math.min(least, number), Infinity);
  const attachedAt = attachmentsWithin(reader, origin, { after: first - 1 });
  return entries.map((entry) => {
    const attached = attachedAt(entry.number);
    const listed = attached.length > 0 ? `; attached: ${namesOf(attached)}` : '';
    return extended(entry, { heading: entry.heading + listed, attached });
  });
}

/** Every call that was made for the work, however long ago, or only the one with this number. */
export function ownCalls(reader: AgentReader, subject: Subject, number?: number): RecordEntry[] {
  const receipts = subject.commitments
    .flatMap((commitment) => receiptsOf(reader, commitment))
    .filter(({ ordinal }) => number === undefined || ordinal === number);
  return entriesOf(reader, subject, receipts);
}

/** The latest entries within a range. If there may be more, they come before `earlier`. */
export function latestEntries(
  reader: AgentReader,
  subject: Subject,
  { after = 0, before, limit }: { after?: number; before?: number; limit: number },
): { entries: RecordEntry[]; earlier: number | undefined } {
  const { origin } = subject;
  const cleared = readDocument(reader, origin, 'clears')?.at(-1) ?? 0;
  const range: Range = {
    after: Math.max(after, cleared),
    before,
    limit: limit + 1,
    newestFirst: true,
  };
  const found = [
    ...reader.find('messages', { conversation: origin }, range),
    ...reader.find('receipts', { origin }, extended(range, SHORT)),
  ].sort((a, b) => b.ordinal - a.ordinal);

  const rows = found.slice(0, limit).reverse();
  const earlier = found.length > limit ? rows[0]?.ordinal : undefined;
  return { entries: entriesOf(reader, subject, rows), earlier };
}

/** The largest size to which texts can be cut so that all of them fit. Short ones stay whole. */
export function fairShare(sizes: readonly number[], room: number): number {
  let left = room;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return Math.max(0, share);
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

export function sizeOfEntries(entries: readonly RecordEntry[]): number {
  return entries.reduce((sum, { body }) => sum + HEADING + body.length, 0);
}

/** The latest of these entries that there is room for, with the longest of them shortened. */
export function fitted(entries: readonly RecordEntry[], room: number): RecordEntry[] {
  let left = room;
  const dropped = entries.findLastIndex(({ body }) => {
    left -= HEADING + Math.min(body.length, LEAST_ENTRY);
    return left < 0;
  });
  const kept = entries.slice(dropped + 1);
  const share = fairShare(
    kept.map(({ body }) => body.length),
    room - HEADING * kept.length,
  );
  return kept.map((entry) =>
    entry.body.length <= share
      ? entry
      : { ...entry, heading: `${entry.heading}; shortened here`, body: clip(entry.body, share) },
  );
}

export function timeZoneOf(reader: AgentReader, { sender }: Subject): string {
  return zoneAndLocaleOf(reader.settings, sender).timeZone;
}

export function localTime(at: number, timeZone: string): string {
  const { date, time } = wallClock(at, timeZone);
  return `${date} ${time}`;
}

/** Only the host's own lines begin with `[#`, so no text can pass for an entry. */
export function renderEntry({ number, at, heading, body }: RecordEntry, timeZone: string): string {
  const text = body.replace(/^(?=[^\S\n]*\[#)/gm, '\\');
  return `[#${number} ${localTime(at, timeZone)}] ${heading}:\n${text}`;
}

export function entryNumbersIn(rendered: string): number[] {
  return [...rendered.matchAll(/^\[#(\d+) \d/gm)].map(([, number]) => Number(number));
}

/** `shown` in order, with a line wherever some of `all` are missing, and at each of `earlier`. */
export function renderRecord(
  all: readonly RecordEntry[],
  shown: readonly RecordEntry[],
  earlier: readonly number[],
  timeZone: string,
): string {
  const byNumber = new Map(shown.map((entry) => [entry.number, entry]));
  const lines = earlier.map((number) => ({
    number: number - 0.5,
    text: `[#… Entries before #${number} are left out, apart from any shown above.]`,
  }));

  let missing: RecordEntry[] = [];
  for (const [index, entry] of all.entries()) {
    const { number } = entry;
    const kept = byNumber.get(number);
    if (kept) lines.push({ number, text: renderEntry(kept, timeZone) });
    else missing.push(entry);

    const next = all[index + 1];
    if (missing.length === 0 || (next && !byNumber.has(next.number))) continue;
    const kinds = missing.map(({ kind }) => kind);
    const counts = [...new Set(kinds)].map((kind) =>
      count(kinds.filter((one) => one === kind).length, kind),
    );
    const span = missing.length === 1 ? number : `${missing[0]?.number} to #${number}`;
    lines.push({ number, text: `[#${span} left out: ${counts.join(', ')}]` });
    missing = [];
  }
  return lines
    .sort((a, b) => a.number - b.number)
    .map(({ text }) => text)
    .join('\n');
}
