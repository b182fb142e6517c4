/** A thread is what one model has read and said. It only grows, unless some of it must be unsaid. */

import { removeDocument, writeDocument } from '../../kernel/documents.ts';
import { hostNote } from '../../kernel/fence.ts';
import { differs } from '../../kernel/json.ts';
import { paged, rowsOf, type Sliced } from '../../kernel/slices.ts';
import { fieldsOf, type Range, type Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { threadOf } from '../protocols/conversation.ts';
import { react } from '../protocols/feature.ts';
import type { Entry, Stretch, TranscriptRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    transcript: Table<TranscriptRow, typeof OWNER>;
  }
}

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** Kept by a thread. */
    stretch: Document<Stretch, typeof OWNER>;
  }
}

export interface Thread {
  thread: string;
  origin: string;
}

/** A cautious average for code and JSON, used only to turn a token budget into a size. */
export const CHARACTERS_PER_TOKEN = 3;

/** Fitting a history to its room weighs each result several times, and one may hold a megabyte. */
const resultSizes = new WeakMap<Entry, number>();

export function sizeOf(entry: Entry): number {
  if (entry.role === 'tool') {
    const size = resultSizes.get(entry) ?? JSON.stringify(entry).length;
    resultSizes.set(entry, size);
    return size;
  }
  if (entry.role !== 'user') return JSON.stringify(entry).length;
  return entry.text.length + 16 + (entry.sent ? entry.sent.line.length + 16 : 0);
}

export function endOf(reads: Reads, thread: string): number {
  const newest = { newestFirst: true, limit: 1 };
  const [last] = fieldsOf(reads, 'transcript', { thread }, ['offset', 'size'], newest);
  return last ? last.offset + last.size : 0;
}

export function append(
  tx: AgentTransaction,
  { thread, origin }: Thread,
  ...entries: Entry[]
): void {
  let offset = endOf(tx, thread);
  for (const entry of entries) {
    const size = sizeOf(entry);
    tx.table('transcript', OWNER).put({ thread, origin, offset, size, entry });
    offset += size;
  }
}

export function beginStretch(
  tx: AgentTransaction,
  { thread, origin }: Thread,
  stretch: Stretch,
): void {
  writeDocument(tx, OWNER, { id: thread, origin }, 'stretch', stretch);
}

/** Takes out a thread's entries from that offset on. */
export function truncate(tx: AgentTransaction, thread: string, from: number): void {
  removeDocument(tx, OWNER, thread, 'stretch');
  for (const { offset } of fieldsOf(tx, 'transcript', { thread }, ['offset'], { after: from - 1 }))
    tx.table('transcript', OWNER).remove({ thread, offset });
}

/** All that has joined the thread since the model last spoke. */
export function unanswered(reads: Reads, thread: string): TranscriptRow[] {
  const rows = reads.find('transcript', { thread });
  return rows.slice(rows.findLastIndex(({ entry }) => entry.role === 'assistant') + 1);
}

/** Puts these words in place of each message and result since the model last spoke. */
export function replaceUnanswered(tx: AgentTransaction, thread: string, words: string): void {
  for (let before = Number.MAX_SAFE_INTEGER; ; ) {
    const [row] = tx.find('transcript', { thread }, { before, newestFirst: true, limit: 1 });
    if (!row || row.entry.role === 'assistant') return;

    const entry: Entry =
      row.entry.role === 'tool'
        ? { ...row.entry, result: words, attached: undefined, cutFrom: undefined }
        : { role: 'user', text: hostNote(words) };
    tx.table('transcript', OWNER).patch({ thread, offset: row.offset }, { entry });
    before = row.offset;
  }
}

/** What a model would not take it is not sent again, unless it comes again. */
export function markRefused(tx: AgentTransaction, thread: string, hashes: readonly string[]): void {
  const isRefused = ({ hash }: { hash: string }): boolean => hashes.includes(hash);
  for (const { offset, entry } of tx.find('transcript', { thread })) {
    if (entry.role === 'note' || !entry.attached?.some(isRefused)) continue;
    const attached = entry.attached.map((file) =>
      isRefused(file) ? { ...file, isRefused: true as const } : file,
    );
    tx.table('transcript', OWNER).patch({ thread, offset }, { entry: { ...entry, attached } });
  }
}

/** Its own, which retention may have taken the start of, and then its sub-agents'. */
export function* threadsOf(tx: AgentTransaction, origin: string): Generator<string> {
  const last = tx.peek('conversation', origin)?.context.resets ?? -1;
  const own = Array.from({ length: last + 1 }, (_, resets) => threadOf({ id: origin, resets }));
  yield* own;
  for (let thread = tx.nextThread(origin, ''); thread; thread = tx.nextThread(origin, thread))
    if (!own.includes(thread)) yield thread;
}

export function* redactTranscripts(
  tx: AgentTransaction,
  origin: string,
  redact: (entry: Entry) => Entry,
): Sliced {
  for (const thread of threadsOf(tx, origin)) {
    for (const page of paged((rest) => tx.find('transcript', { thread }, rest), 'offset')) {
      for (const { offset, entry } of page) {
        const redacted = redact(entry);
        if (!differs(redacted, entry)) continue;
        tx.table('transcript', OWNER).patch({ thread, offset }, { entry: redacted });
        react(tx, 'history.redacted', { conversation: origin, thread, from: offset });
      }
      yield;
    }
  }
}

export function* removeEntries(
  tx: AgentTransaction,
  thread: string,
  range: Range = {},
  mayGo: (offset: number) => boolean = () => true,
): Sliced {
  for (const { offset } of rowsOf(tx, 'transcript', { thread }, 'offset', range)) {
    if (mayGo(offset)) tx.table('transcript', OWNER).remove({ thread, offset });
    yield;
  }
}
