import type { Summary } from '../../core/protocols/rows.ts';
import type { SubagentEnded } from '../../core/protocols/turn.ts';
import type { Fault } from '../../kernel/transaction.ts';

/** What is kept for a thread that has begun to be compacted. */
export interface Memory {
  /** The newest last. Each takes in the one before it. */
  summaries: Summary[];
  /** The latest compaction. */
  compaction: string;
  /** Compactions in a row that gave no summary, and how long the thread was at the last. */
  failures: number;
  failedAt: number;
}

export interface CompactionContext {
  id: string;
  origin: string;
  thread: string;
  /** The offsets between which it takes the thread in. */
  from: number;
  through: number;
  /** The most characters that the summary may have. */
  size: number;
  /** Who pays: those of the turn that filled the thread. */
  accounts: string[];
  serves: string[];
}

export type CompactionEvent = SubagentEnded | { type: 'dropped' } | Fault;

export function summariserOf({ id }: CompactionContext): string {
  return `${id}.s`;
}

declare module '../../kernel/transaction.ts' {
  interface Actors {
    compaction: { context: CompactionContext; event: CompactionEvent; input: CompactionContext };
  }
}
