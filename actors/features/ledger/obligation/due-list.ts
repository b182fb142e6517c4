/** The open obligations in the order that they matter, and the filters of every list. */

import { maySee } from '../../../core/tables/audience.ts';
import { isRefusal, type Refusal } from '../../../kernel/refusal.ts';
import { flatMapped, rowsOf, type Sliced } from '../../../kernel/slices.ts';
import { fieldsOf } from '../../../kernel/tables.ts';
import type { AgentReader } from '../../../kernel/transaction.ts';
import { describeDue } from '../../../time/due.ts';
import type { ObligationRow } from './kinds.ts';
import { involves, isOwedBy, isOwedTo } from './names.ts';
import { isWithheld } from './protocol.ts';
import type { Filter } from './terms.ts';
import { readDue, type Speaker } from './when.ts';

export const URGENCIES = ['overdue', 'due_soon', 'scheduled', 'unscheduled'] as const;

export type Urgency = (typeof URGENCIES)[number];

/** The fields that filters and the order of the list go by. */
const LISTED = [
  'id',
  'ordinal',
  'origin',
  'kind',
  'status',
  'review',
  'erased',
  'closedAt',
  'owedBy',
  'owedTo',
  'due',
  'leadMs',
] as const;

export type Listed = Pick<ObligationRow, (typeof LISTED)[number]>;

export function urgencyOf({ due, leadMs }: Listed, now: number): Urgency {
  if (!due) return 'unscheduled';
  if (now > due.at) return 'overdue';
  return now >= due.startsAt - leadMs ? 'due_soon' : 'scheduled';
}

/** A place in the due list, which also serves as a cursor. */
export type Position = [urgency: number, dueAt: number, ordinal: number];

export function positionOf(row: Listed, now: number): Position {
  return [URGENCIES.indexOf(urgencyOf(row, now)), row.due?.at ?? 0, row.ordinal];
}

export function comparePositions(a: Position, b: Position): number {
  return a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
}

export function* dueList(
  reader: AgentReader,
  isWanted: (row: ObligationRow) => boolean,
): Sliced<ObligationRow[]> {
  const open = rowsOf(reader, 'obligations', { agent: reader.agent, closedAt: null }, 'ordinal');
  const placed = yield* flatMapped(open, (row) =>
    isWanted(row) ? [{ row, position: positionOf(row, reader.now) }] : [],
  );
  return placed.sort((a, b) => comparePositions(a.position, b.position)).map(({ row }) => row);
}

/** The due list for a step, which cannot pause and so reads no more than it must. */
export function dueIds(reader: AgentReader, isWanted: (row: Listed) => boolean): string[] {
  return fieldsOf(reader, 'obligations', { agent: reader.agent, closedAt: null }, LISTED)
    .filter(isWanted)
    .map((row) => ({ id: row.id, position: positionOf(row, reader.now) }))
    .sort((a, b) => comparePositions(a.position, b.position))
    .map(({ id }) => id);
}

/** A test of whether the people in `here` may see what came from a conversation. It remembers its answers. */
export function sightFrom(
  reader: AgentReader,
  here: string,
): (source: { origin: string }) => boolean {
  const answers = new Map<string, boolean>();
  return ({ origin }) => {
    if (!answers.has(origin)) answers.set(origin, maySee(reader, here, origin));
    return answers.get(origin) === true;
  };
}

/** What a model that works in `here` may be told of. */
export function forAgent(reader: AgentReader, here: string): (row: Listed) => boolean {
  const isSeen = sightFrom(reader, here);
  return (row) => !row.erased && !isWithheld(row) && isSeen(row);
}

/** Both bounds on the due take in the day that they name. */
export function matcher(
  { status, party, owedBy, owedTo, dueBefore, dueAfter, review }: Filter,
  speaker: Speaker,
): ((row: Listed) => boolean) | Refusal {
  const latest = dueBefore === undefined ? undefined : readDue('dueBefore', dueBefore, speaker);
  const earliest = dueAfter === undefined ? undefined : readDue('dueAfter', dueAfter, speaker);
  if (isRefusal(latest)) return latest;
  if (isRefusal(earliest)) return earliest;

  return (row) =>
    (!status || row.status === status) &&
    (!party || involves(row, party)) &&
    (!owedBy || isOwedBy(row, owedBy)) &&
    (!owedTo || isOwedTo(row, owedTo)) &&
    (!latest || (row.due !== null && row.due.at <= latest.at)) &&
    (!earliest || (row.due !== null && row.due.at >= earliest.startsAt)) &&
    (!review ||
      (row.closedAt === null &&
        row.review.some((reason) => review === 'any' || reason === review)));
}

export function sayParties(
  row: Pick<ObligationRow, 'kind' | 'owedBy' | 'owedTo' | 'reminder' | 'act'>,
): string {
  const { kind, owedBy, owedTo, reminder, act } = row;
  if (reminder && !act) return `${owedBy} reminds ${owedTo}`;
  return kind === 'meeting' ? `${owedBy} meets ${owedTo}` : `${owedBy} owes ${owedTo}`;
}

/** What there is to know of it besides its statement and parties. */
export function particulars({ due, schedule, status, premises }: ObligationRow): string[] {
  return [
    ...(due ? [`due ${describeDue(due)}`] : []),
    ...(schedule ? [`recurs ${schedule.rule}`] : []),
    ...(status === 'acknowledged' ? [status] : []),
    ...premises.flatMap(({ text, state }) =>
      state === 'holds' ? [] : `premise ${state}: ${text}`,
    ),
  ];
}
