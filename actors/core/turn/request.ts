/**
 * Builds a turn's model request from the store. What stays the same comes first (system prompt,
 * tools, history) and what changes comes last (unread items, the register), so prefixes cache.
 */

import { fence, hostNote } from '../../kernel/fence.ts';
import { clip, instant } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { describeCheck } from '../../pins/checks.ts';
import { requestOf } from '../../pins/stored.ts';
import type { ModelMessage, ModelRequest } from '../protocols/model.ts';
import type { CommitmentRow, InboxRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { asEntry, readable } from '../tables/inbox.ts';
import { readRegister } from '../tables/subagents.ts';
import { CHARACTERS_PER_TOKEN, endOf, fitHistory } from '../tables/transcript.ts';
import { offeredTools } from '../tools/catalog.ts';

function standingOf(
  reader: AgentReader,
  { id, key, status }: CommitmentRow,
  isOwned: boolean,
): string {
  if (status === 'proposed') return `${key} is only an offer, until its requester says yes.`;
  if (!isOwned) return `${key} is ${status}; not part of this turn.`;
  const standing = `${key} is ${status}; this turn is an attempt at it, so do not commit to it again.`;
  if (status !== 'drafting') return standing;

  const { checks, protect } = requestOf(reader, id);
  return [
    `${standing} Its criteria are being written; start now.`,
    ...checks.map((check) => `The host will check that ${describeCheck(check)}.`),
    ...(protect.length > 0 ? [`Do not change files under: ${protect.join(', ')}`] : []),
  ].join('\n');
}

export function registerLines(
  reader: AgentReader,
  { conversation, owns }: Pick<TurnContext, 'conversation' | 'owns'>,
): string[] {
  const slots = readRegister(reader, conversation);
  const open = reader.find('commitments', { conversation, closedAt: null });
  if (slots.length + open.length === 0) return [];

  const pins = slots.map(({ key, kind, body }) => fence('pin', body, { key, kind }));
  const standing = open.map((row) => standingOf(reader, row, owns.includes(row.id)));
  return [`Your register at ${instant(reader.now)}:`, ...pins, ...standing];
}

function lastCallWarning(
  reader: AgentReader,
  { role, calls, limits, owns }: TurnContext,
): string[] {
  if (calls < limits.calls) return [];

  const owed = reader.composition.roles[role].owes?.spec.name;
  if (owed && owns.length === 0) return [`This is your last call. Call ${owed} now.`];
  const orCommit = owns.length === 0 && reader.settings.commitments;
  return [
    `This is the last call of this turn. You must answer now${orCommit ? ', or commit to keep working' : ''}.`,
  ];
}

/** As many unread items as fit. The rest are shown at a later call. */
function unreadWithin(
  reader: AgentReader,
  turn: TurnContext,
  budget: number,
): [InboxRow, ModelMessage][] {
  const shown: [InboxRow, ModelMessage][] = [];
  let room = budget;
  for (const item of turn.owed ? [] : readable(reader, turn.conversation, turn.sender)) {
    const entry = asEntry(reader, item);
    if (entry.role !== 'user' || (shown.length > 0 && entry.text.length > room)) break;
    shown.push([item, { role: 'user', text: clip(entry.text, budget) }]);
    room -= entry.text.length;
  }
  return shown;
}

const LEAST_HISTORY_CHARACTERS = 3_000;
const END_OF_TERMS = '</requester_words>';

/** However long a brief is, a card or verdict counts only if its author saw all that was asked. */
function withWholeTerms(
  reader: AgentReader,
  thread: string,
  history: ModelMessage[],
): ModelMessage[] {
  const brief = reader.get('transcript', { thread, offset: 0 })?.entry;
  if (brief?.role !== 'user') return history;

  // Only a writer's or a verifier's brief has terms.
  const end = brief.text.indexOf(END_OF_TERMS);
  if (end === -1) return history;

  const terms = brief.text.slice(0, end + END_OF_TERMS.length);
  const index = history.findIndex(
    (entry) => entry.role === 'user' && !entry.text.startsWith('<host>'),
  );
  const shown = history[index];
  if (shown?.role !== 'user' || shown.text.startsWith(terms)) return history;
  return history.with(index, {
    role: 'user',
    text: terms + clip(brief.text.slice(terms.length), shown.text.length),
  });
}

export function buildRequest(
  reader: AgentReader,
  turn: TurnContext,
): { request: ModelRequest; read: InboxRow[] } {
  const { role, thread, opening, limits, squeezes } = turn;
  const whole = limits.historyTokens * CHARACTERS_PER_TOKEN;
  // A provider that called the prompt too long must get less than it got, not just less than allowed.
  const budget =
    squeezes === 0 ? whole : Math.ceil(Math.min(whole, endOf(reader, thread)) / 2 ** squeezes);

  const unread = unreadWithin(reader, turn, Math.ceil(whole / 2 ** (squeezes + 1)));
  const history = fitHistory(reader, thread, opening, Math.max(budget, LEAST_HISTORY_CHARACTERS));
  const messages = [
    ...(turn.owed ? withWholeTerms(reader, thread, history) : history),
    ...unread.map(([, entry]) => entry),
  ];

  const closing = [
    ...(turn.owed
      ? []
      : [
          ...registerLines(reader, turn),
          ...reader.composition.features.flatMap((one) => one.promptSection?.(reader, turn) ?? []),
        ]),
    ...lastCallWarning(reader, turn),
  ];
  if (closing.length > 0)
    messages.push({ role: 'user', text: hostNote(closing.join('\n')), volatile: true });

  const tools = offeredTools(reader, turn);
  const request = {
    role,
    system: reader.composition.roles[role].system(reader),
    messages,
    tools,
    maxOutputTokens: limits.outputTokens,
    ...(turn.owed && { owedCall: turn.owed.call }),
  };
  return { request, read: unread.map(([item]) => item) };
}
