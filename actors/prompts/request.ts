/**
 * Builds a turn's model request from the store. What stays the same comes first (system prompt,
 * tools, history) and what changes comes last (unread items, the register), so prefixes cache.
 */

import { CLASSIFIER_SYSTEM } from '../capture/classifier.ts';
import { describeCheck } from '../checks.ts';
import { requestOf } from '../commitment/stored.ts';
import { asEntry, readable } from '../inbox.ts';
import { type ModelMessage, type ModelRequest, owedCall } from '../model.ts';
import { READER_SYSTEM } from '../note/reader.ts';
import { obligationLines } from '../obligation/in-turn.ts';
import { readRegister } from '../pins.ts';
import type { CommitmentRow, InboxRow } from '../records.ts';
import { clip, instant } from '../text.ts';
import { offeredTools } from '../tools/catalog.ts';
import { CHARACTERS_PER_TOKEN, endOf, fitHistory } from '../transcript.ts';
import type { TurnContext } from '../turn/protocol.ts';
import type { View } from '../world.ts';
import { agentSystem } from './agent.ts';
import { fence, hostNote } from './fence.ts';
import { VERIFIER_SYSTEM } from './verifier.ts';
import { WRITER_SYSTEM } from './writer.ts';

function systemFor(view: View, { role }: TurnContext): string {
  if (role === 'writer') return WRITER_SYSTEM;
  if (role === 'verifier' || role === 'second_verifier') return VERIFIER_SYSTEM;
  if (role === 'classifier') return CLASSIFIER_SYSTEM;
  if (role === 'reader') return READER_SYSTEM;
  return agentSystem(view.settings, role, instant(view.now).slice(0, 10));
}

function standingOf(view: View, { id, key, status }: CommitmentRow, isOwned: boolean): string {
  if (status === 'proposed') return `${key} is only an offer, until its requester says yes.`;
  if (!isOwned) return `${key} is ${status}; not part of this turn.`;
  const standing = `${key} is ${status}; this turn is an attempt at it, so do not commit to it again.`;
  if (status !== 'drafting') return standing;

  const { checks, protect } = requestOf(view, id);
  return [
    `${standing} Its criteria are being written; start now.`,
    ...checks.map((check) => `The host will check that ${describeCheck(check)}.`),
    ...(protect.length > 0 ? [`Do not change files under: ${protect.join(', ')}`] : []),
  ].join('\n');
}

export function registerLines(
  view: View,
  { conversation, owns }: Pick<TurnContext, 'conversation' | 'owns'>,
): string[] {
  const slots = readRegister(view, conversation);
  const open = view.find('commitments', { conversation, closedAt: null });
  if (slots.length + open.length === 0) return [];

  const pins = slots.map(({ key, kind, body }) => fence('pin', body, { key, kind }));
  const standing = open.map((row) => standingOf(view, row, owns.includes(row.id)));
  return [`Your register at ${instant(view.now)}:`, ...pins, ...standing];
}

function lastCallWarning(view: View, { role, calls, limits, owns }: TurnContext): string[] {
  if (calls < limits.calls) return [];

  const owed = owedCall(role);
  if (owed && owns.length === 0) return [`This is your last call. Call ${owed} now.`];
  const orCommit = owns.length === 0 && view.settings.commitments;
  return [
    `This is the last call of this turn. You must answer now${orCommit ? ', or commit to keep working' : ''}.`,
  ];
}

/** As many unread items as fit. The rest are shown at a later call. */
function unreadWithin(view: View, turn: TurnContext, budget: number): [InboxRow, ModelMessage][] {
  const shown: [InboxRow, ModelMessage][] = [];
  let room = budget;
  for (const item of turn.owed ? [] : readable(view, turn.conversation, turn.sender)) {
    const entry = asEntry(view, item);
    if (entry.role !== 'user' || (shown.length > 0 && entry.text.length > room)) break;
    shown.push([item, { role: 'user', text: clip(entry.text, budget) }]);
    room -= entry.text.length;
  }
  return shown;
}

const LEAST_HISTORY_CHARACTERS = 3_000;
const END_OF_TERMS = '</requester_words>';

/** However long a brief is, a card or verdict counts only if its author saw all that was asked. */
function withWholeTerms(view: View, thread: string, history: ModelMessage[]): ModelMessage[] {
  const brief = view.get('transcript', { thread, offset: 0 })?.entry;
  if (brief?.role !== 'user') return history;

  // A classifier's or a reader's brief has no terms.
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
  view: View,
  turn: TurnContext,
): { request: ModelRequest; read: InboxRow[] } {
  const { role, thread, opening, limits, squeezes } = turn;
  const whole = limits.historyTokens * CHARACTERS_PER_TOKEN;
  // A provider that called the prompt too long must get less than it got, not just less than allowed.
  const budget =
    squeezes === 0 ? whole : Math.ceil(Math.min(whole, endOf(view, thread)) / 2 ** squeezes);

  const unread = unreadWithin(view, turn, Math.ceil(whole / 2 ** (squeezes + 1)));
  const history = fitHistory(view, thread, opening, Math.max(budget, LEAST_HISTORY_CHARACTERS));
  const messages = [
    ...(turn.owed ? withWholeTerms(view, thread, history) : history),
    ...unread.map(([, entry]) => entry),
  ];

  const closing = [
    ...(turn.owed ? [] : [...registerLines(view, turn), ...obligationLines(view, turn)]),
    ...lastCallWarning(view, turn),
  ];
  if (closing.length > 0)
    messages.push({ role: 'user', text: hostNote(closing.join('\n')), volatile: true });

  const tools = offeredTools(view, turn);
  const request = {
    role,
    system: systemFor(view, turn),
    messages,
    tools,
    maxOutputTokens: limits.outputTokens,
  };
  return { request, read: unread.map(([item]) => item) };
}
