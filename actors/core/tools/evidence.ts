/** Lets a reviewer fetch what its brief had no room for. It reaches nothing that a brief may not hold. */

import { z } from 'zod';
import { readDocument } from '../../kernel/documents.ts';
import { refuse } from '../../kernel/refusal.ts';
import { wellFormed } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { requestOf } from '../../pins/stored.ts';
import { type Part, roomFor } from '../prompts/evidence.ts';
import { laterWords } from '../prompts/later-words.ts';
import {
  fitted,
  latestEntries,
  ownCalls,
  renderEntry,
  renderRecord,
  type Subject,
  timeZoneOf,
} from '../prompts/record.ts';
import { standingRules } from '../prompts/rules.ts';
import { type HostToolResult, hostTool } from '../protocols/host-tool.ts';
import type { TurnContext } from '../protocols/turn.ts';

const PAGE_CHARACTERS = 30_000;
const PAGE_ENTRIES = 40;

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

function pageOf(text: string, from: number, characters: number): HostToolResult {
  const end = from + characters;
  return {
    text: wellFormed(text.slice(from, end)),
    ...(end < text.length && { characters: text.length, next: { from: end } }),
  };
}

function entryText(reader: AgentReader, subject: Subject, number: number): string | undefined {
  const range = { after: number - 1, before: number + 1, limit: 1 };
  const entry =
    latestEntries(reader, subject, range).entries[0] ??
    ownCalls(reader, subject).find((call) => call.number === number);
  return entry && renderEntry(entry, timeZoneOf(reader, subject));
}

export const evidenceTool = hostTool({
  name: 'read_evidence',
  description:
    'Fetch what was shortened or left out: one entry of the record whole, the entries before a number, or one of the other texts.',
  input: z.object({
    what: z.enum(['entry', 'entries_before', 'diff', 'rules', 'request', 'reply']),
    number: z.int().optional().describe("The entry's number"),
    from: z.int().min(0).optional().describe('The character at which to start'),
  }),
  run(tx, turn, { what, number, from = 0 }) {
    const subject = { origin: turn.origin, sender: turn.sender, commitments: turn.serves };
    const characters = Math.min(PAGE_CHARACTERS, Math.floor(roomFor(tx, turn.role) / 3));

    if (what === 'entries_before') {
      const range = { before: number, limit: PAGE_ENTRIES };
      const { entries, earlier } = latestEntries(tx, subject, range);
      const text = renderRecord(entries, fitted(entries, characters), [], timeZoneOf(tx, subject));
      return { text, ...(earlier !== undefined && { next: { number: earlier } }) };
    }
    if (what !== 'entry') return pageOf(PARTS[what](tx, turn), from, characters);

    const text = number === undefined ? undefined : entryText(tx, subject, number);
    return text === undefined
      ? refuse('not_found', 'number: the record has no such entry. Give one that follows a "#".')
      : pageOf(text, from, characters);
  },
});
