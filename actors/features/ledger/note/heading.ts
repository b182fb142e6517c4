/** What a note says of itself at its top: its title, its date and its zone. */

import { headline } from '../../../kernel/text.ts';
import { oneLine } from '../obligation/names.ts';

const HEADING_LINES = 30;
const LINE_CHARACTERS = 400;

const FIELD = /^(?:[-+] |#+ |\| ?)?([a-z][a-z _-]{0,20}?) ?[:|] ?(.+?)[ |]*$/i;
const QUOTED_OR_COMMENT = /(:\s+(?:"[^"]*"|'[^']*'))|(?:^|\s)#.*/g;
const FIELDS: Record<string, keyof Heading> = {
  title: 'title',
  subject: 'title',
  date: 'date',
  meetingdate: 'date',
  sent: 'date',
  timezone: 'timeZone',
  tz: 'timeZone',
};

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
const DAY = '\\d\\d?(?:st|nd|rd|th)?';
/** Only a date with its year, since a title may hold other numbers. */
const WHOLE_DATE = new RegExp(
  `\\b(?:\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/.]\\d\\d?[-/.]\\d{4}|${DAY}[ -]${MONTH},?[ -]\\d{4}|${MONTH} ${DAY},? \\d{4})\\b`,
  'i',
);

/** What minutes and mail put after their date: the hours of a meeting, or the name of an offset. */
const CLOCK = '\\d\\d?(?::\\d\\d ?(?:[ap]m)?| ?[ap]m)';
const AFTERWORD = new RegExp(
  `,? (?:from )?(?:${CLOCK}|\\d\\d?) ?(?:[-–—]|to) ?${CLOCK}$|(?<=[+-]\\d{4}) \\([a-z]+\\)$`,
  'i',
);

export interface Heading {
  title?: string;
  date?: string;
  timeZone?: string;
}

/** The same text however an editor saved it. */
export function plainText(text: string): string {
  return text
    .normalize('NFC')
    .replace(/\uFEFF/g, '')
    .replace(/[\u00A0\u202F]/g, ' ')
    .split(/\r\n?|[\n\u2028\u2029]/)
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();
}

/** In front matter a `#` begins a comment, and an indented field belongs to the one above it. */
function topLines(text: string): string[] {
  const lines = text.split('\n', HEADING_LINES).map((line) => line.slice(0, LINE_CHARACTERS));
  const end = lines[0] === '---' ? lines.indexOf('---', 1) : -1;
  const margin =
    lines
      .slice(1, end)
      .find((line) => /^\s*\w/.test(line))
      ?.search(/\S/) ?? 0;

  return lines.map((line, index) => {
    if (index >= end) return line;
    return line.search(/\S/) > margin ? '' : line.replace(QUOTED_OR_COMMENT, '$1');
  });
}

/** Reads front matter, mail headers and lines such as "**Date:** 1 March 2027" alike. The first of each counts. */
export function headingOf(text: string): Heading {
  const heading: Heading = {};
  let firstLine: string | undefined;
  let sections = 0;

  for (const raw of topLines(text)) {
    const line = oneLine(raw).replace(/\*|__/g, '').trim();
    const [, name = '', value = ''] = FIELD.exec(line) ?? [];
    const key = name.toLowerCase().replace(/[ _-]/g, '');
    const field = Object.hasOwn(FIELDS, key) ? FIELDS[key] : undefined;
    if (field) {
      heading[field] ??= value.replace(/^(["'])(.*)\1$/, '$2');
      continue;
    }
    // A date under a later section belongs to that section.
    const isHeading = /^#+ /.test(line);
    if (isHeading && ++sections > 1) break;
    if (isHeading && firstLine === undefined) heading.title ??= line.replace(/^#+ /, '');
    else if (/[\p{L}\p{N}]/u.test(line) && !name) firstLine ??= line;
  }

  // A date in a sentence is more likely a due than the day that it was written.
  const alone = firstLine?.replace(/^[a-z]+day,? /i, '');
  const isDateAlone = alone !== undefined && WHOLE_DATE.exec(alone)?.[0] === alone;
  const date =
    heading.date?.replace(AFTERWORD, '') ??
    (isDateAlone ? alone : WHOLE_DATE.exec(heading.title ?? '')?.[0]);
  return { ...heading, title: heading.title && headline(heading.title), date };
}
