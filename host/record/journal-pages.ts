import { ROWS_PER_PAGE } from '../../actors/kernel/slices.ts';
import type { Reads } from '../../actors/kernel/tables.ts';
import type { AllTables, JournalRow } from './tables.ts';

/** The journal has no index by agent, so one read passes over no more entries than this. */
const ENTRIES_PER_READ = 1_024;

/** The next few entries of an agent, or of all, and the id to go on after if there may be more. */
export function journalPage(
  reads: Reads<AllTables>,
  agent: string | undefined,
  after: number,
): { entries: JournalRow[]; next: number | undefined } {
  const first = reads.find('journal', {}, { after, limit: 1 })[0]?.id;
  if (!first) return { entries: [], next: undefined };

  const before = first + ENTRIES_PER_READ;
  const range = { after, before, limit: ROWS_PER_PAGE };
  const entries = reads.find('journal', agent === undefined ? {} : { agent }, range);
  const [last] =
    entries.length === ROWS_PER_PAGE
      ? entries.slice(-1)
      : reads.find('journal', {}, { before, newestFirst: true, limit: 1 });
  return { entries, next: last?.id ?? first };
}

/** The id of the last entry before a time. The journal is in order of time, and has no index by it. */
export function lastStepBefore(reads: Reads<AllTables>, at: number): number {
  let [low, high] = [0, reads.find('journal', {}, { newestFirst: true, limit: 1 })[0]?.id ?? 0];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const [entry] = reads.find('journal', {}, { after: middle, limit: 1 });
    if (entry?.id && entry.at < at) low = entry.id;
    else high = middle;
  }
  return low;
}
