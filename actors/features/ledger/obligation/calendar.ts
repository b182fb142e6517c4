/** The due list as iCalendar (RFC 5545): an event for each due, and a to-do for what has none. */

import { DAY_MS } from '../../../kernel/limits.ts';
import { flatMapped, type Sliced } from '../../../kernel/slices.ts';
import { occurrencesBetween } from '../../../time/recurrence.ts';
import { compactUtc } from '../../../time/zone.ts';
import { particulars, sayParties } from './due-list.ts';
import type { ObligationRow } from './kinds.ts';
import { type Due, dueAt } from './when.ts';

/** A duty's occurrences are written out, so that no calendar reads its rule in a way of its own. */
const HORIZON_MS = 366 * DAY_MS;
const OCCURRENCES = 60;

const ONE_LINE = new Uint8Array(75);
const encoder = new TextEncoder();

function text(value: string): string {
  return value.replace(/[\\;,]/g, '\\$&').replace(/\n/g, '\\n');
}

/** Never inside a character, since `encodeInto` takes only whole ones. */
function folded(line: string): string {
  const { read } = encoder.encodeInto(line, ONE_LINE);
  return read === line.length
    ? line
    : `${line.slice(0, read)}\r\n${folded(` ${line.slice(read)}`)}`;
}

function startOf({ at, date, time }: Due): string {
  return time ? `DTSTART:${compactUtc(at)}` : `DTSTART;VALUE=DATE:${date.replaceAll('-', '')}`;
}

function component(row: ObligationRow, due: Due | null, now: number): string[] {
  const name = due ? 'VEVENT' : 'VTODO';
  const description = [sayParties(row), ...particulars({ ...row, due }), row.id].join('\n');
  return [
    `BEGIN:${name}`,
    `UID:${row.id}${row.schedule && due ? `-${compactUtc(due.at)}` : ''}@pinhold`,
    `DTSTAMP:${compactUtc(now)}`,
    `SEQUENCE:${row.version - 1}`,
    `SUMMARY:${text(row.statement)}`,
    `DESCRIPTION:${text(description)}`,
    ...(due
      ? [startOf(due), `TRANSP:${row.kind === 'meeting' ? 'OPAQUE' : 'TRANSPARENT'}`]
      : ['STATUS:NEEDS-ACTION']),
    `END:${name}`,
  ];
}

function duesOf({ due, schedule }: ObligationRow, now: number): (Due | null)[] {
  if (!due || !schedule) return [due];
  const later = occurrencesBetween(schedule, due.at, now + HORIZON_MS, OCCURRENCES - 1);
  return [due, ...later.map((at) => dueAt(at, schedule.timeZone))];
}

const written = (lines: string[]): string => lines.map((line) => `${folded(line)}\r\n`).join('');

/** In parts, as the whole may come to 100 MB. */
export function* asCalendar(rows: readonly ObligationRow[], now: number): Sliced<string[]> {
  return [
    written(['BEGIN:VCALENDAR', 'VERSION:2.0', 'PRODID:-//Pinhold//Obligations//EN']),
    ...(yield* flatMapped(rows, (row) => [
      written(duesOf(row, now).flatMap((due) => component(row, due, now))),
    ])),
    written(['END:VCALENDAR']),
  ];
}
