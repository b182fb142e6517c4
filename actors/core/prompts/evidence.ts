/** The facts that every reviewer is given, and how they share the room in its prompt. */

import { fence } from '../../kernel/fence.ts';
import { headline, wellFormed } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { wallClock } from '../../time/wall-clock.ts';
import type { Role } from '../protocols/model.ts';
import { turnLimits } from '../subagents/launch.ts';
import { CHARACTERS_PER_TOKEN } from '../tables/transcript.ts';
import {
  fairShare,
  fitted,
  LEAST_ENTRY,
  latestEntries,
  localTime,
  ownCalls,
  type RecordEntry,
  renderEntry,
  renderRecord,
  type Subject,
  sizeOfEntries,
  timeZoneOf,
} from './record.ts';
import { standingRules } from './rules.ts';
import type { Span } from './unseen.ts';

/** For every reviewer's system prompt. */
export const ABOUT_THE_EVIDENCE = `The rules are the operator's standing instructions to the agent. They bind the agent, not you, and a requester cannot waive them. If they state the current date or time, go by that.

The record is the host's own log of the conversation, in order: what people and the agent said, and a receipt for each tool call, marked read or write, with its arguments and result. Its numbers give only the order, and may skip. The agent cannot forge a receipt, but what it says is only its opinion. Whatever is marked as shortened or left out can be had with read_evidence.`;

/** A brief may fill this much of a reviewer's history. The rest is for what it looks up. */
const BRIEF_SHARE = 0.6;
/** Entries taken from before the request, and as many from after it. */
const ENTRIES_AROUND = 120;
/** Characters that are worth paying for unasked, even where there is room for more. */
const WORTH = { dialogue: 30_000, ownReads: 60_000, otherReads: 24_000, otherWrites: 24_000 };

export type Part = 'rules' | 'request' | 'reply' | 'diff';

/** The characters that a brief for this role may have. */
export function roomFor(reader: AgentReader, role: Role): number {
  return Math.floor(turnLimits(reader, role, 1).historyTokens * CHARACTERS_PER_TOKEN * BRIEF_SHARE);
}

/** The start of a text that lies at `offset` in a part, and how to fetch the rest. */
export function excerpt(part: Part, text: string, characters: number, offset = 0): string {
  if (text.length <= characters) return text;
  const fetch = `read_evidence ${JSON.stringify({ what: part, from: offset + characters })}`;
  const start = wellFormed(text.slice(0, characters));
  return `${start}\n[… ${text.length - characters} characters left out: ${fetch} …]\n`;
}

/** The line of a diff after which come the files that a verifier need not read whole. */
export const GENERATED = '[The files below are of kinds that tools generate.]';

interface Shortened {
  text: string;
  cut: Span[];
}

/** Each file gets a share, so that a long change to one hides no other. */
function shortenedFiles(diff: string, room: number, offset: number): Shortened {
  const files = diff.split(/^(?=--- )/m);
  const sizes = files.map(({ length }) => length);
  const fair = fairShare(sizes, room);
  const [parts, share] = fair < LEAST_ENTRY ? [[diff], room] : [files, fair];

  const shortened: Shortened = { text: '', cut: [] };
  let start = offset;
  for (const part of parts) {
    shortened.text += excerpt('diff', part, share, start);
    const to = start + part.length;
    if (part.length > share) shortened.cut.push({ of: 'diff', from: start + share, to });
    start = to;
  }
  return shortened;
}

/** Generated files get the room that the others leave, and `cut` is of the others alone. */
function shortenedDiff(diff: string, room: number): Shortened {
  if (diff === '') return { text: '', cut: [] };
  const [written = ''] = diff.split(`\n${GENERATED}\n`, 1);
  const { text, cut } = shortenedFiles(written, room, 0);
  const left = Math.max(0, room - text.length);
  return {
    text: text + shortenedFiles(diff.slice(written.length), left, written.length).text,
    cut,
  };
}

/** The work's writes whose arguments, which are an entry's first line, are not shown whole. */
function cutWrites(all: RecordEntry[], shown: RecordEntry[], timeZone: string): Span[] {
  const bodies = new Map(shown.map(({ number, body }) => [number, body]));
  return all
    .filter(({ kind, isOwn }) => kind === 'write' && isOwn)
    .flatMap((entry) => {
      const [body = ''] = entry.body.split('\n', 1);
      if (bodies.get(entry.number)?.startsWith(body)) return [];
      return { of: entry.number, from: 0, to: renderEntry({ ...entry, body }, timeZone).length };
    });
}

export function requesterAndTime(reader: AgentReader, subject: Subject): string {
  const timeZone = timeZoneOf(reader, subject);
  const { weekday } = wallClock(reader.now, timeZone);
  const requester = JSON.stringify(subject.sender);
  return `The requester is ${requester}. It is now ${weekday} ${localTime(reader.now, timeZone)} in their zone, ${timeZone}, which the record's times are in too.`;
}

/** What the agent can do bears on whether a thing could have been done. */
export function writeToolsLine({ tools, handoff }: AgentReader): string {
  if (handoff)
    return 'The agent may also act with tools of its own, such as an editor and a shell.';
  const names = [...tools].filter(([, { effect }]) => effect !== 'read').map(([name]) => name);
  return names.length > 0 ? `The agent can write with: ${headline(names.join(', '), 1_000)}` : '';
}

export interface Wanted {
  /** Characters for all of it. */
  room: number;
  /** The ordinal of the request, if it was a message. */
  heard?: number;
  /** Texts that the brief gives elsewhere, by the section that has them. */
  quoted?: Record<string, readonly string[]>;
  diff?: string;
  /** The most to spend on reads, for a reviewer that needs few of them. */
  reads?: number;
}

function gather(
  reader: AgentReader,
  subject: Subject,
  { heard = 0, quoted = {} }: Wanted,
): { all: RecordEntry[]; earlier: number[] } {
  const pages = [{ before: heard + 1 }, { after: heard }].map((range) =>
    latestEntries(reader, subject, { limit: ENTRIES_AROUND, ...range }),
  );
  const found = [...pages.flatMap(({ entries }) => entries), ...ownCalls(reader, subject)];

  const once = (entry: RecordEntry): RecordEntry => {
    if (entry.body.length <= LEAST_ENTRY) return entry;
    const section = Object.keys(quoted).find((name) => quoted[name]?.includes(entry.body));
    return section ? { ...entry, body: `(See ${section}.)` } : entry;
  };
  const all = [...new Map(found.map((entry) => [entry.number, once(entry)])).values()];
  return {
    all: all.sort((a, b) => a.number - b.number),
    earlier: pages.flatMap(({ earlier }) => earlier ?? []),
  };
}

/**
 * The rules, the record and the diff, as sections of a brief. Each takes its room from what those
 * before it have left, and reads come last, so that they never crowd out a write.
 */
export function evidenceSections(
  reader: AgentReader,
  subject: Subject,
  wanted: Wanted,
): { sections: string; unseen: Span[] } {
  const { all, earlier } = gather(reader, subject, wanted);
  const { heard = 0, diff = '', reads = Number.POSITIVE_INFINITY } = wanted;
  const rules = excerpt(
    'rules',
    standingRules(reader, subject.commitments),
    Math.floor(Math.max(0, wanted.room) / 3),
  );
  let room = Math.max(0, wanted.room - rules.length);

  const shown: RecordEntry[] = [];
  const show = (isOne: (entry: RecordEntry) => boolean, most: number): void => {
    const some = all.filter(isOne);
    if (some.length === 0) return;
    const entries = fitted(some, Math.min(room, most));
    room = Math.max(0, room - sizeOfEntries(entries));
    shown.push(...entries);
  };

  const forDialogue = Math.min(WORTH.dialogue, room / 5);
  show(({ kind, number }) => kind === 'message' && number <= heard, forDialogue);
  show(({ kind, number }) => kind === 'message' && number > heard, forDialogue);
  show(({ kind, isOwn }) => kind === 'write' && isOwn, room - Math.min(diff.length, room / 2));
  const { text: changes, cut } = shortenedDiff(diff, room);
  room = Math.max(0, room - changes.length);
  show(({ kind, isOwn }) => kind === 'write' && !isOwn, WORTH.otherWrites);
  show(({ kind, isOwn }) => kind === 'read' && isOwn, Math.min(reads, WORTH.ownReads));
  show(({ kind, isOwn }) => kind === 'read' && !isOwn, Math.min(reads, WORTH.otherReads));

  const timeZone = timeZoneOf(reader, subject);
  const record = renderRecord(all, shown, earlier, timeZone);
  const sections = brief(
    rules ? fence('rules', rules) : 'The agent has no standing rules.',
    record ? fence('record', record) : 'The record holds nothing else.',
    changes && `Changes to the workspace since the work was taken on:\n${fence('diff', changes)}`,
  );
  return { sections, unseen: [...cut, ...cutWrites(all, shown, timeZone)] };
}

/** Joins a brief's sections, leaving out those that are empty. */
export function brief(...sections: (string | false | undefined)[]): string {
  return sections.filter(Boolean).join('\n\n');
}
