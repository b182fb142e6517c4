/** Builds a turn's model request: its thread, then what it has not read, then what has changed. */

import { readDocument } from '../../kernel/documents.ts';
import { hostNote } from '../../kernel/fence.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { changesSince } from '../prompts/changes.ts';
import { FROM_THE_START, type Line, linesOf, shownIn, weightOf } from '../prompts/history.ts';
import { stretchBehind, summaryEntry, withLateSummary } from '../prompts/summaries.ts';
import { timeNote } from '../prompts/time.ts';
import { askFeatures } from '../protocols/feature.ts';
import type { ModelMessage, ModelRequest } from '../protocols/model.ts';
import type { Entry, Said, Stretch, Summary } from '../protocols/rows.ts';
import type { Shown, TurnContext } from '../protocols/turn.ts';
import { mustAnswer } from '../protocols/turn-progress.ts';
import { asEntry, readable } from '../tables/inbox.ts';
import { CHARACTERS_PER_TOKEN, endOf, sizeOf } from '../tables/transcript.ts';
import { offeredTools } from '../tools/catalog.ts';

/** What a new stretch may fill of the budget, so that it lasts for some calls. */
const REFILL = 0.75;
/** What is left of a history each time that a provider refuses it. The last is the turn alone. */
const SQUEEZES = [1 / 2, 1 / 6, 1 / 24, 0];
const LEAST_HISTORY = 3_000;
const LEAST_OUTPUT_TOKENS = 512;

export interface Prompt {
  request: Omit<ModelRequest, 'messages'> & { messages: Said[] };
  shown: Shown;
  /** Whether it holds anything that another try could leave out. */
  canShorten: boolean;
}

/** As many unread items as fit, placed where they will be in the thread. The rest wait for a later call. */
function unreadWithin(
  reader: AgentReader,
  turn: TurnContext,
  room: number,
): (Line & { ordinal: number })[] {
  const lines: (Line & { ordinal: number })[] = [];
  const items = readable(reader, turn.conversation, turn.sender);
  const end = items.length > 0 ? endOf(reader, turn.thread) : 0;
  let offset = end;
  for (const item of items) {
    const entry = asEntry(reader, item);
    if (lines.length > 0 && offset + sizeOf(entry) - end > room) break;
    lines.push({ offset, entry, ordinal: item.ordinal });
    offset += sizeOf(entry);
  }
  return lines;
}

function nextStretch(
  { owed, opening, squeezes, limits }: TurnContext,
  present: Stretch,
  lines: readonly Line[],
  weight: number,
  summaries: readonly Summary[],
): Stretch | undefined {
  const budget = limits.historyTokens * CHARACTERS_PER_TOKEN;
  const { outputTokens } = present;
  const summary = summaries.at(-1);
  // What a reviewer has just been handed counts as seen, so it is cut only if nothing else helps.
  const least = owed?.key ? budget : undefined;
  if (squeezes === 0)
    return weight > budget
      ? { ...stretchBehind(summary, lines, opening, budget * REFILL, least), outputTokens }
      : withLateSummary(present, summaries);

  // A provider that refused the prompt must get less than it got, not just less than is allowed.
  const share = SQUEEZES[squeezes - 1] ?? 0;
  const room = share && Math.max(Math.min(weight, budget) * share, LEAST_HISTORY);
  const stretch = stretchBehind(summary, lines, opening, room, LEAST_HISTORY);
  if (weight > 2 * LEAST_HISTORY || squeezes === 1) return { ...stretch, outputTokens };

  // With so short a prompt, it is the room kept for the output that does not fit.
  const less = Math.floor((outputTokens ?? limits.outputTokens) / 2 ** (squeezes - 1));
  return { ...stretch, outputTokens: Math.max(less, LEAST_OUTPUT_TOKENS) };
}

function asMessages(entry: Entry): ModelMessage[] {
  const fromHost = (text: string): ModelMessage => ({
    role: 'user',
    text: hostNote(text),
    volatile: true,
  });
  if (entry.role === 'note') return [fromHost(Object.values(entry.note).join('\n'))];

  if (!entry.sent && !entry.cutFrom) return [entry];

  const { sent, cutFrom: _, ...message } = entry;
  return sent ? [fromHost(sent.line), message] : [message];
}

function systemOf(reader: AgentReader, turn: TurnContext): string {
  const { roles, features } = reader.composition;
  const added = features.flatMap((feature) => feature.guidance?.(reader, turn.role) ?? []);
  return [roles[turn.role].system(reader, turn), ...added].join('\n\n');
}

export function buildRequest(reader: AgentReader, turn: TurnContext): Prompt {
  const { role, thread, opening, owed, limits, squeezes } = turn;
  const present = readDocument(reader, thread, 'stretch') ?? FROM_THE_START;
  const stored = linesOf(reader, thread, present);
  const room = (limits.historyTokens * CHARACTERS_PER_TOKEN) / 2 ** (squeezes + 1);
  const unread = owed ? [] : unreadWithin(reader, turn, room);
  const lines = [...stored, ...unread];

  const summaries = owed
    ? []
    : (askFeatures(reader, (one) => one.summariesOf?.(reader, thread)) ?? []);
  const show = (stretch: Stretch): Entry[] =>
    shownIn(stretch, lines, owed !== null, summaryEntry(stretch, summaries));

  const whole = show(present);
  const weight = weightOf(whole);
  const stretch = nextStretch(turn, present, lines, weight, summaries);
  const entries = stretch ? show(stretch) : whole;

  const { start, outputTokens = Infinity } = stretch ?? present;
  const changes = changesSince(reader, turn, entries);
  const time = owed ? undefined : timeNote(reader, turn.sender, entries);
  const note = time ? { ...time, ...changes } : changes;

  const messages = [...entries, ...(note ? [{ role: 'note', note } as const] : [])].flatMap(
    asMessages,
  );
  const request = {
    role,
    system: systemOf(reader, turn),
    messages,
    tools: mustAnswer(turn) ? [] : offeredTools(reader, turn),
    maxOutputTokens: Math.min(limits.outputTokens, outputTokens),
    ...(owed && { owedCall: owed.call }),
  };
  const canShorten =
    start < opening ||
    (stretch ? weightOf(entries) : weight) > LEAST_HISTORY ||
    entries.some((entry) => 'providerData' in entry);
  return {
    request,
    shown: { read: unread.map(({ ordinal }) => ordinal), note, stretch },
    canShorten,
  };
}
