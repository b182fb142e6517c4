/** Lets a reviewer fetch what its brief had no room for. It reaches nothing that a brief may not hold. */

import { z } from 'zod';
import { readDocument } from '../../kernel/documents.ts';
import { atPointer } from '../../kernel/json.ts';
import { refuse } from '../../kernel/refusal.ts';
import type { Reads } from '../../kernel/tables.ts';
import { wellFormed } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { cardOf, requestOf } from '../../pins/stored.ts';
import type { Finding, Report } from '../../pins/verdicts.ts';
import { hasJustFetched, withoutBlindPasses } from '../prompts/attached-evidence.ts';
import { type Part, roomFor } from '../prompts/evidence.ts';
import { laterWords } from '../prompts/later-words.ts';
import {
  entryNumbersIn,
  fitted,
  latestEntries,
  ownCalls,
  type RecordEntry,
  renderEntry,
  renderRecord,
  type Subject,
  timeZoneOf,
} from '../prompts/record.ts';
import { standingRules } from '../prompts/rules.ts';
import { firstOf, lengthOf, markGiven, type Span } from '../prompts/unseen.ts';
import { ATTACHED, FINAL, type HostToolResult, hostTool } from '../protocols/host-tool.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { unanswered } from '../tables/transcript.ts';

const PAGE_CHARACTERS = 30_000;
const PAGE_ENTRIES = 40;
/** How many times its length a page may take as JSON. */
const ESCAPED = 1.25;

const PARTS: Record<Part, (reader: AgentReader, turn: TurnContext) => string> = {
  rules: (reader, { serves }) => standingRules(reader, serves),
  request: (reader, { serves }) =>
    serves
      .flatMap((id) => [...requestOf(reader, id).words, ...laterWords(reader, id)])
      .join('\n\n'),
  reply: (reader, { serves }) =>
    serves.flatMap((id) => readDocument(reader, id, 'answer')?.text ?? []).join('\n\n'),
  diff: (reader, { parent }) => readDocument(reader, parent.id, 'diff') ?? '',
};

function subjectOf({ origin, sender, serves }: TurnContext): Subject {
  return { origin, sender, commitments: serves };
}

function pageOf(text: string, from: number, characters: number): HostToolResult {
  const end = from + characters;
  return {
    text: wellFormed(text.slice(from, end)),
    ...(end < text.length && { characters: text.length, next: { from: end } }),
  };
}

function entryAt(reader: AgentReader, subject: Subject, number: number): RecordEntry | undefined {
  const range = { after: number - 1, before: number + 1, limit: 1 };
  return latestEntries(reader, subject, range).entries[0] ?? ownCalls(reader, subject, number)[0];
}

function entryText(reader: AgentReader, subject: Subject, number: number): string | undefined {
  const entry = entryAt(reader, subject, number);
  return entry && renderEntry(entry, timeZoneOf(reader, subject));
}

export const evidenceTool = hostTool({
  name: 'read_evidence',
  description:
    'Fetch what was shortened or left out: one entry of the record whole with its attachments, the entries before a number, or one of the other texts.',
  input: z.object({
    what: z.enum(['entry', 'entries_before', 'diff', 'rules', 'request', 'reply']),
    number: z.int().optional().describe("The entry's number"),
    from: z.int().min(0).optional().describe('The character at which to start'),
  }),
  run(tx, turn, { what, number, from = 0 }) {
    const subject = subjectOf(turn);
    const characters = Math.min(PAGE_CHARACTERS, Math.floor(roomFor(tx, turn.role) / 3));

    // More than this in one go would be shortened on its way to the model, and still count as seen.
    const given = unanswered(tx, turn.thread).reduce((sum, { size }) => sum + size, 0);
    if (given + characters > roomFor(tx, turn.role))
      return refuse('not_run', 'There is no room for more in this reply. Ask again in your next.');

    if (what === 'entries_before') {
      const range = { before: number, limit: PAGE_ENTRIES };
      const { entries, earlier } = latestEntries(tx, subject, range);
      const text = renderRecord(entries, fitted(entries, characters), [], timeZoneOf(tx, subject));
      return { text, ...(earlier !== undefined && { next: { number: earlier } }) };
    }

    const of = what === 'entry' ? number : what === 'diff' && what;
    if (of) markGiven(tx, turn, [{ of, from, to: from + characters }]);
    if (what !== 'entry') return pageOf(PARTS[what](tx, turn), from, characters);

    const entry = number === undefined ? undefined : entryAt(tx, subject, number);
    if (!entry)
      return refuse(
        'not_found',
        'number: the record has no such entry. Give one that follows a "#".',
      );
    const page = pageOf(renderEntry(entry, timeZoneOf(tx, subject)), from, characters);
    return from === 0 ? { ...page, [ATTACHED]: entry.attached } : page;
  },
});

/** The numbers of the record's entries that a reviewer has asked for, or been given among others. */
export function fetchedBy(reads: Reads, reviewer: string): number[] {
  const isFetch = ({ name }: { name: string }): boolean => name === evidenceTool.spec.name;
  return reads.find('transcript', { thread: reviewer }).flatMap(({ entry }) => {
    if (entry.role === 'tool' && isFetch(entry))
      return entryNumbersIn(String(atPointer(entry.result, '/text')));
    // A page from the middle of an entry has no heading.
    return (entry.role === 'assistant' ? entry.toolCalls : [])
      .filter((call) => isFetch(call) && atPointer(call.args, '/what') === 'entry')
      .map(({ args }) => Number(atPointer(args, '/number')));
  });
}

const TOO_LARGE =
  'The changes are too large for the verifier to read whole, so it cannot vouch for them. An operator can look them over and waive this criterion.';

/** A diff that was not seen whole does not prove that no check was weakened. */
function withGap(
  reader: AgentReader,
  turn: TurnContext,
  report: Report,
  isInDiff: boolean,
): Report {
  const guard = turn.serves
    .flatMap((id) => cardOf(reader, id).criteria)
    .find((criterion) => isInDiff && criterion.guard === 'integrity');
  const findings = report.findings.map(
    (found): Finding =>
      found.id === guard?.id ? { ...found, status: 'blocked', evidence: TOO_LARGE } : found,
  );
  const summary = `${report.summary} [The work was too long for the verifier to read whole.]`;
  return { ...report, findings, summary };
}

const READ_FIRST = { taken: false, next: 'Read what you have just been given, then report again.' };

/**
 * Ends a verifier's turn with its report, unless that would pass work that it has not seen whole.
 * Then it is given the next page of what its brief left out, and must report again.
 */
export function reportOnceSeen(
  tx: AgentTransaction,
  turn: TurnContext,
  submitted: Report,
): HostToolResult {
  if (hasJustFetched(tx, turn)) return READ_FIRST;
  const report = withoutBlindPasses(tx, turn, submitted);
  const { spans = [], givenAt } = readDocument(tx, turn.id, 'unseen') ?? {};
  const isAgainst =
    report.objections.length > 0 ||
    report.findings.some(({ status }) => status === 'fail' || status === 'blocked');
  if (isAgainst) return { [FINAL]: { report } };
  if (givenAt === turn.calls) return READ_FIRST;
  if (spans.length === 0) return { [FINAL]: { report } };

  const page = Math.floor(roomFor(tx, turn.role) / 2);
  const room = (turn.limits.calls - turn.calls) * page;
  const ofDiff = spans.filter(({ of }) => of === 'diff');
  const inReach = [spans, ofDiff].find((some) => lengthOf(some) <= room) ?? [];
  if (inReach.length === 0)
    return { [FINAL]: { report: withGap(tx, turn, report, ofDiff.length > 0) } };

  const diff = PARTS.diff(tx, turn);
  const partsOf = (some: readonly Span[]): { of: Span['of']; from: number; text: string }[] =>
    some.map(({ of, from, to }) => {
      const whole = of === 'diff' ? diff : (entryText(tx, subjectOf(turn), of) ?? '');
      return { of, from, text: wellFormed(whole.slice(from, to)) };
    });
  // Escapes can make a page so long that the history would have to cut it.
  let given = firstOf(inReach, page);
  while (lengthOf(given) > 1 && JSON.stringify(partsOf(given)).length > page * ESCAPED)
    given = firstOf(given, Math.floor(lengthOf(given) * 0.8));

  markGiven(tx, turn, given);
  return {
    taken: false,
    next: 'Your brief left out these parts of the work. Read them, then call commitment_verdict again.',
    parts: partsOf(given),
  };
}
