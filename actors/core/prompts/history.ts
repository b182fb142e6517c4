/**
 * A thread as a model is shown it. Models bind their reasoning to every byte before it, so within a
 * stretch an entry always looks the same, and each request is the last one plus more. Only when the
 * whole no longer fits does a new stretch begin: shorter, and without the old reasoning and notes.
 */

import { readDocument } from '../../kernel/documents.ts';
import { refuse } from '../../kernel/refusal.ts';
import type { Reads } from '../../kernel/tables.ts';
import { clip } from '../../kernel/text.ts';
import type { ModelMessage } from '../protocols/model.ts';
import type { Entry, Said, Stretch, TranscriptRow } from '../protocols/rows.ts';
import { sizeOf } from '../tables/transcript.ts';

export type Line = Pick<TranscriptRow, 'offset' | 'entry'>;

export const FROM_THE_START: Stretch = { start: 0, opening: 0, end: 0, entrySize: 0 };

/** However little room there is, an entry keeps this much. */
const LEAST_ENTRY_SIZE = 200;
const END_OF_TERMS = '</requester_words>';

const TRIMMED: Entry = { role: 'user', text: '<host>Earlier history is left out.</host>' };
const NOT_RUN = refuse('not_run', 'The turn ended before this call returned a result.');

export function linesOf(
  reads: Reads,
  thread: string,
  { start, opening }: Stretch,
): TranscriptRow[] {
  const first = opening < start ? reads.find('transcript', { thread, offset: opening }) : [];
  return [...first, ...reads.find('transcript', { thread }, { after: start - 1 })];
}

export function resultText({ result, cutFrom }: Said & { role: 'tool' }): string {
  return cutFrom ? String(result) : JSON.stringify(result);
}

function shortened(entry: Said, most: number, isBrief: boolean): Said {
  if (entry.role === 'user') {
    // A card or a verdict counts only if its author saw all that was asked.
    const terms = isBrief ? entry.text.indexOf(END_OF_TERMS) + END_OF_TERMS.length : 0;
    const whole = terms < END_OF_TERMS.length ? 0 : terms;
    return { ...entry, text: entry.text.slice(0, whole) + clip(entry.text.slice(whole), most) };
  }
  if (entry.role === 'tool') {
    if (sizeOf(entry) <= most) return entry;
    const { cutFrom, ...rest } = entry;
    return { ...rest, result: clip(resultText(entry), most, cutFrom) };
  }

  const bare: ModelMessage = { role: 'assistant', text: entry.text, toolCalls: entry.toolCalls };
  if (sizeOf(bare) <= most) return bare;

  const share = Math.floor(most / (entry.toolCalls.length + 1));
  const toolCalls = entry.toolCalls.map((call) => {
    const args = JSON.stringify(call.args);
    return args.length <= share ? call : { ...call, args: { shortened: clip(args, share) } };
  });
  return { role: 'assistant', text: clip(entry.text, share), toolCalls };
}

/** Providers insist that each tool call is followed by its result, and each result by its call. */
function paired(entries: readonly Entry[]): Entry[] {
  const shown: Entry[] = [];
  let unanswered: { id: string; name: string }[] = [];

  const closeCalls = (): void => {
    for (const { id, name } of unanswered)
      shown.push({ role: 'tool', callId: id, name, result: NOT_RUN, isError: true });
    unanswered = [];
  };

  for (const entry of entries) {
    if (entry.role !== 'tool') {
      closeCalls();
      if (entry.role === 'assistant') unanswered = [...entry.toolCalls];
      shown.push(entry);
    } else if (unanswered[0]?.id === entry.callId) {
      unanswered.shift();
      shown.push(entry);
    }
  }
  closeCalls();
  return shown;
}

/** `hasBrief` is for a sub-agent whose first entry holds the terms that it works to. */
export function shownIn(
  stretch: Stretch,
  lines: readonly Line[],
  hasBrief = false,
  inPlaceOfEarlier = TRIMMED,
): Entry[] {
  const { start, opening, end, entrySize } = stretch;
  const entries = lines.flatMap(({ offset, entry }) => {
    if (offset >= end) return entry;
    const isLeftOut = entry.role === 'note' || (offset < start && offset !== opening);
    return isLeftOut ? [] : shortened(entry, entrySize, hasBrief && offset === 0);
  });
  return paired(start > 0 ? [inPlaceOfEarlier, ...entries] : entries);
}

/** The first note holds the whole register, which is shown whatever its size and so is not counted. */
export function weightOf(entries: readonly Entry[]): number {
  const register = entries.find(({ role }) => role === 'note');
  return entries.reduce((sum, entry) => sum + (entry === register ? 0 : sizeOf(entry)), 0);
}

/**
 * A stretch that shows the end of these lines in about `room` characters. The entry at `opening`
 * (what the turn was asked) and the last exchange are always in it, shortened if need be.
 */
export function stretchWithin(
  lines: readonly Line[],
  opening: number,
  room: number,
  least = room,
): Stretch {
  const end = (lines.at(-1)?.offset ?? -1) + 1;
  const said = lines.flatMap(({ offset, entry }) =>
    entry.role === 'note'
      ? []
      : { offset, role: entry.role, size: sizeOf(shortened(entry, Infinity, false)) },
  );
  const weigh = (start: number, entrySize: number): number =>
    said.reduce(
      (sum, { offset, size }) =>
        sum + (offset >= start || offset === opening ? Math.min(size, entrySize) : 0),
      0,
    );

  // No one entry may crowd out all that came before it.
  const largest = Math.ceil(Math.max(room, least) / 2);
  let start = end;
  let left = room - weigh(end, largest);
  for (const { offset, role, size } of said.toReversed()) {
    if (offset !== opening) left -= Math.min(size, largest);
    if (left < 0 && start < end) break;
    if (role !== 'tool') start = offset;
  }

  let entrySize = Math.max(room, least);
  while (entrySize > LEAST_ENTRY_SIZE && weigh(start, entrySize) > Math.max(room, least))
    entrySize = Math.floor(entrySize * 0.9);
  return { start, opening, end, entrySize };
}

/** What has been said in a thread, within `room` characters, for another model to read. */
export function recentHistory(reads: Reads, thread: string, opening: number, room: number): Said[] {
  const present = readDocument(reads, thread, 'stretch') ?? FROM_THE_START;
  const lines = linesOf(reads, thread, present);
  return shownIn(stretchWithin(lines, opening, room), lines).filter(
    (entry) => entry.role !== 'note',
  );
}
