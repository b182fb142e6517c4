/** A thread is what one model has read and said. It only grows; a prompt takes a window of it. */

import { differs } from '../../kernel/json.ts';
import { refuse } from '../../kernel/refusal.ts';
import type { Reads } from '../../kernel/tables.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { ModelMessage } from '../protocols/model.ts';
import type { TranscriptRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    transcript: Table<TranscriptRow, typeof OWNER>;
  }
}

export interface Thread {
  thread: string;
  origin: string;
}

/** A cautious average for code and JSON, used only to turn a token budget into a size. */
export const CHARACTERS_PER_TOKEN = 3;

export function sizeOf(entry: ModelMessage): number {
  return entry.role === 'user' ? entry.text.length + 16 : JSON.stringify(entry).length;
}

export function endOf(reads: Reads, thread: string): number {
  const [last] = reads.find('transcript', { thread }, { newestFirst: true, limit: 1 });
  return last ? last.offset + last.size : 0;
}

export function append(
  tx: AgentTransaction,
  { thread, origin }: Thread,
  entry: ModelMessage,
): void {
  const offset = endOf(tx, thread);
  tx.table('transcript', OWNER).put({ thread, origin, offset, size: sizeOf(entry), entry });
}

/** Takes out a thread's entries from that offset on. */
export function truncate(tx: AgentTransaction, thread: string, from: number): void {
  for (const { offset } of tx.find('transcript', { thread }, { after: from - 1 }))
    tx.table('transcript', OWNER).remove({ thread, offset });
}

export function redactTranscripts(
  tx: AgentTransaction,
  origin: string,
  redact: (entry: ModelMessage) => ModelMessage,
): void {
  for (const { thread, offset, entry } of tx.find('transcript', { origin })) {
    const redacted = redact(entry);
    if (differs(redacted, entry))
      tx.table('transcript', OWNER).patch({ thread, offset }, { entry: redacted });
  }
}

export function eraseTranscripts(tx: AgentTransaction, origin: string): void {
  tx.table('transcript', OWNER).remove({ origin });
}

function shortened(entry: ModelMessage, most: number): ModelMessage {
  if (entry.role === 'user') return { ...entry, text: clip(entry.text, most) };
  if (sizeOf(entry) <= most) return entry;
  if (entry.role === 'tool') return { ...entry, result: clip(JSON.stringify(entry.result), most) };

  const share = Math.floor(most / (entry.toolCalls.length + 1));
  const toolCalls = entry.toolCalls.map((call) => {
    const args = JSON.stringify(call.args);
    return args.length <= share ? call : { ...call, args: { shortened: clip(args, share) } };
  });
  return { role: 'assistant', text: clip(entry.text, share), toolCalls };
}

const NOT_RUN = refuse('not_run', 'The turn ended before this call returned a result.');

/** Providers insist that each tool call is followed by its result, and each result by its call. */
function paired(entries: readonly ModelMessage[]): ModelMessage[] {
  const messages: ModelMessage[] = [];
  let unanswered: { id: string; name: string }[] = [];

  const closeCalls = (): void => {
    for (const { id, name } of unanswered) {
      messages.push({ role: 'tool', callId: id, name, result: NOT_RUN, isError: true });
    }
    unanswered = [];
  };

  for (const entry of entries) {
    if (entry.role !== 'tool') {
      closeCalls();
      if (entry.role === 'assistant') unanswered = [...entry.toolCalls];
      messages.push(entry);
    } else if (unanswered[0]?.id === entry.callId) {
      unanswered.shift();
      messages.push(entry);
    }
  }
  closeCalls();
  return messages;
}

/** Lowers the size that any one entry may have until the whole fits. */
function squeezed(entries: ModelMessage[], budget: number): ModelMessage[] {
  const sizes = entries.map(sizeOf);
  const total = (most: number): number =>
    sizes.reduce((sum, size) => sum + Math.min(size, most), 0);
  if (total(Infinity) <= budget) return entries;

  let most = budget;
  while (most > 200 && total(most) > budget) most = Math.floor(most * 0.75);
  return entries.map((entry) => shortened(entry, most));
}

const TRIMMED: ModelMessage = { role: 'user', text: '<host>Earlier history is left out.</host>' };

/**
 * The end of a thread within `budget` characters. The start moves in quarters of the budget, not
 * entry by entry, so that a provider's cached prefix survives most calls. The entry at `opening`
 * (what the turn was asked) and the last exchange are always kept, shortened if need be.
 */
export function fitHistory(
  reads: Reads,
  thread: string,
  opening: number,
  budget: number,
): ModelMessage[] {
  const excess = endOf(reads, thread) - budget;
  if (excess <= 0) return paired(reads.find('transcript', { thread }).map(({ entry }) => entry));

  const stride = Math.ceil(budget / 4);
  const start = Math.ceil(excess / stride) * stride;
  const rows = reads.find('transcript', { thread }, { after: start - 1 });

  if (rows.every(({ entry }) => entry.role === 'tool')) {
    do {
      const before = rows[0]?.offset ?? start;
      const [row] = reads.find('transcript', { thread }, { before, newestFirst: true, limit: 1 });
      if (!row) break;
      rows.unshift(row);
    } while (rows[0]?.entry.role === 'tool');
  }

  const first = rows[0]?.offset ?? start;
  const asked = opening < first ? reads.get('transcript', { thread, offset: opening }) : undefined;
  const kept = [...(asked ? [asked] : []), ...rows].map(({ entry }) => entry);
  return [...(first > 0 ? [TRIMMED] : []), ...squeezed(paired(kept), budget)];
}
