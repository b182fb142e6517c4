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
const LINE_OCTETS = 75;

function text(value: string): string {
  return value.replace(/[\\;,]/g, '\\$&').replace(/\n/g, '\\n');
}

function octetsOf(character: string): number {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x800) return code < 0x80 ? 1 : 2;
  return code < 0x10000 ? 3 : 4;
}

/** Never inside a character. */
function folded(line: string): string {
  if (/^[ -~]*$/.test(line))
    return line.slice(0, 1) + line.slice(1).replace(/.{74}(?=.)/g, '$&\r\n ');

  let result = '';
  let octets = 0;
  for (const character of line) {
    const size = octetsOf(character);
    if (octets + size > LINE_OCTETS) [result, octets] = [`${result}\r\n `, 1];
    result += character;
    octets += size;
  }
  return result;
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
