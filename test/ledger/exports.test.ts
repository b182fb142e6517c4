import fc from 'fast-check';
import { expect, test } from 'vitest';
import { headingOf, plainText } from '../../actors/features/ledger/note/heading.ts';
import { partsOf } from '../../actors/features/ledger/note/intake.ts';
import { passageFinder } from '../../actors/features/ledger/note/passage.ts';
import { asCalendar } from '../../actors/features/ledger/obligation/calendar.ts';
import { oneLine } from '../../actors/features/ledger/obligation/names.ts';
import { atOnce } from '../../actors/kernel/slices.ts';
import { ledger } from './support.ts';

const SEEDED = { seed: 6, numRuns: 200 };
const unfolded = (text) => text.replaceAll('\r\n ', '').split('\r\n');
const anyText = fc.string({ unit: 'binary', maxLength: 120 });

test('the Markdown has a section for each urgency, each item has its id, and words stay words', async () => {
  const host = await ledger();
  const undated = await host.add({ statement: '[click](http://x) <!-- *now*' });
  const late = await host.add({ due: '2029-12-31' });
  await host.add({ statement: 'Private', audience: ['bob'] });
  await host.say('Hello');

  expect((await host.run('exportDue', { conversation: 'main' })).text.split('\n\n')).toEqual([
    '# Obligations',
    'As of 2030-01-01T09:00:00.000Z.',
    '## Overdue',
    `- \`${late.id}\` Send the figures (Bob owes Ann; due Monday 2029-12-31, end of day (UTC))`,
    '## Unscheduled',
    `- \`${undated.id}\` \\[click\\](http://x) \\<!-- \\*now\\* (Bob owes Ann)\n`,
  ]);
});

test("the calendar has whole days, instants, to-dos, and a duty's occurrences across a clock change", async () => {
  const host = await ledger();
  await host.add({ due: '2030-01-04', timeZone: 'America/Los_Angeles' });
  await host.add({ due: '2030-01-05 10:30', kind: 'meeting' });
  await host.add({
    rrule: 'FREQ=WEEKLY;COUNT=2',
    due: '2030-03-29T09:00+01:00',
    timeZone: 'Europe/Berlin',
  });
  await host.add();

  const lines = unfolded((await host.run('exportDue', { format: 'icalendar' })).text);
  expect(lines.filter((line) => /^(DTSTART|BEGIN:VTODO)/.test(line))).toEqual([
    'DTSTART;VALUE=DATE:20300104',
    'DTSTART:20300105T103000Z',
    'DTSTART:20300329T080000Z',
    'DTSTART:20300405T070000Z',
    'BEGIN:VTODO',
  ]);
  expect(new Set(lines.filter((line) => line.startsWith('UID:'))).size).toBe(5);
});

test('any statement comes back whole from a calendar whose lines fit in 75 octets', () => {
  const words = fc.array(fc.oneof(anyText, fc.constantFrom('\\n', ';', ',', '\r\nEND:VTODO')));
  fc.assert(
    fc.property(words, (pieces) => {
      const statement = oneLine(pieces.join(''));
      const row = {
        id: 'o',
        version: 1,
        statement,
        owedBy: 'a',
        owedTo: 'b',
        due: null,
        premises: [],
      };
      const text = atOnce(asCalendar([row], 0)).join('');
      for (const line of text.split('\r\n'))
        expect(Buffer.from(line).length).toBeLessThanOrEqual(75);

      const summary = unfolded(text).find((line) => line.startsWith('SUMMARY:'));
      expect(summary.replace(/\\./g, '')).not.toMatch(/[;,]/);
      expect(summary.slice(8).replace(/\\(.)/g, '$1')).toBe(statement);
    }),
    SEEDED,
  );
});

test("a note's parts add up to it, and none is too long or splits a character", () => {
  const text = fc
    .array(fc.oneof(anyText, fc.constantFrom('\n', '\n\n', '. ')))
    .map((all) => all.join(''));
  fc.assert(
    fc.property(text, fc.integer({ min: 4, max: 60 }), (whole, size) => {
      const parts = partsOf(whole, size);
      expect(parts.join('')).toBe(whole);
      for (const part of parts) expect(part.length <= size && part.isWellFormed()).toBe(true);
    }),
    SEEDED,
  );
});

test("a passage is always the note's own words, and a true quote is found", () => {
  fc.assert(
    fc.property(anyText, anyText, anyText, anyText, (before, inside, after, other) => {
      const quote = `a${inside}z`;
      const note = before + quote + after;
      const find = passageFinder(note);
      expect(find(quote)).not.toBeNull();
      for (const passage of [find(quote), find(other)])
        expect(oneLine(note)).toContain(passage ?? '');
    }),
    SEEDED,
  );
});

test('a heading reads the same however the note was saved, whatever follows it', () => {
  fc.assert(
    fc.property(
      anyText,
      fc.constantFrom('\n', '\r\n', '\r', ' \n'),
      fc.boolean(),
      (body, end, bom) => {
        const saved =
          (bom ? '\uFEFF' : '') + ['# Plan', 'Date: 2030-01-02', 'TZ: UTC', body].join(end);
        expect(headingOf(plainText(saved))).toEqual({
          title: 'Plan',
          date: '2030-01-02',
          timeZone: 'UTC',
        });
      },
    ),
    SEEDED,
  );
});
