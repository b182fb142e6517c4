/** When a thread is compacted, and when its summaries must go. */

import { threadOf } from '../../core/protocols/conversation.ts';
import type { TurnContext } from '../../core/protocols/turn.ts';
import { commitmentsOf } from '../../core/protocols/turn-progress.ts';
import { CHARACTERS_PER_TOKEN, endOf, type Thread } from '../../core/tables/transcript.ts';
import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import type { Memory } from './protocol.ts';
import { passageOf, summarySize } from './summariser.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    memory: Document<Memory, typeof OWNER>;
    /** Kept by an agent that was there before messages could be searched. */
    predates_search: Document<true, never>;
  }
}

// Shares of the room for history.
/** Early enough that the summary is ready before anything has to be left out. */
const BEGIN_AT = 0.7;
/** The newest part, which stays word for word. */
const KEEP = 0.25;
/** How much the thread must grow before another try. It doubles with each failure. */
const FIRST_PAUSE = 1 / 8;
const LONGEST_PAUSE = 4;

function isPaused({ failures, failedAt }: Memory, end: number, budget: number): boolean {
  const pause = Math.min(FIRST_PAUSE * 2 ** (failures - 1), LONGEST_PAUSE);
  return failures > 0 && end < failedAt + pause * budget;
}

/** The model's last reply and all after it are never summarised: they may still be replaced. */
function lastReplyIn(reads: Reads, thread: string): number {
  const rows = reads.find('transcript', { thread }, { newestFirst: true, limit: 2 });
  return rows.find(({ entry }) => entry.role === 'assistant')?.offset ?? 0;
}

/** Called after each reply, so there is at most one compaction for each call that was paid for. */
export function compactIfDue(tx: AgentTransaction, turn: TurnContext): void {
  const { thread, origin, conversation, accounts, limits } = turn;
  if (turn.owed || !tx.settings.memory.summaries) return;

  const budget = limits.historyTokens * CHARACTERS_PER_TOKEN;
  const end = endOf(tx, thread);
  const shownFrom = readDocument(tx, thread, 'stretch')?.start ?? 0;
  if (shownFrom === 0 && end < budget * BEGIN_AT) return;

  const memory = readDocument(tx, thread, 'memory');
  const from = memory?.summaries.at(-1)?.through ?? 0;
  if (shownFrom <= from && end - from < budget * BEGIN_AT) return;
  if (memory) {
    const isRunning = tx.peek('compaction', memory.compaction)?.hasTag('ended') === false;
    if (isRunning || isPaused(memory, end, budget)) return;
  }

  const before = Math.min(Math.max(shownFrom, end - budget * KEEP), lastReplyIn(tx, thread));
  const { through } = passageOf(tx, thread, from, before);
  if (through === from) return;

  const id = `${conversation}.c${tx.nextOrdinal()}`;
  const kept = memory ?? { summaries: [], failures: 0, failedAt: 0 };
  writeDocument(tx, OWNER, { id: thread, origin }, 'memory', { ...kept, compaction: id });
  tx.spawn('compaction', conversation, {
    id,
    origin,
    thread,
    from,
    through,
    size: summarySize(tx, budget),
    accounts,
    serves: commitmentsOf(turn),
  });
}

/** Stops those of a conversation and of its helpers, whose briefs may hold what has been taken back. */
function dropCompactions(tx: AgentTransaction, origin: string): void {
  for (const id of tx.live('compaction')) {
    if (tx.peek('compaction', id)?.context.origin === origin)
      tx.send('compaction', id, { type: 'dropped' });
  }
}

/** A summary may put anything in other words, so one that took in what came after `from` goes whole. */
export function forgetFrom(
  tx: AgentTransaction,
  origin: string,
  thread: string,
  from: number,
): void {
  dropCompactions(tx, origin);
  const memory = readDocument(tx, thread, 'memory');
  if (!memory) return;

  const summaries = memory.summaries.filter(({ through }) => through <= from);
  if (summaries.length === 0) removeDocument(tx, OWNER, thread, 'memory');
  else updateMemory(tx, { thread, origin }, () => ({ summaries, failures: 0 }));
}

export function presentThread(tx: AgentTransaction, conversation: string): string {
  const resets = tx.peek('conversation', conversation)?.context.resets ?? 0;
  return threadOf({ id: conversation, resets });
}

export function updateMemory(
  tx: AgentTransaction,
  { thread, origin }: Thread,
  change: (memory: Memory) => Partial<Memory>,
): void {
  const memory = readDocument(tx, thread, 'memory');
  if (memory)
    writeDocument(tx, OWNER, { id: thread, origin }, 'memory', { ...memory, ...change(memory) });
}
