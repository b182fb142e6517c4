/** What a model is told of things that change: its register, its limit, and what features add. */

import { fence } from '../../kernel/fence.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { describeCheck } from '../../pins/checks.ts';
import { requestOf } from '../../pins/stored.ts';
import type { CommitmentRow, Entry, Note } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { mustAnswer } from '../protocols/turn-progress.ts';
import { readRegister } from '../tables/subagents.ts';
import { amendmentHint } from './amending.ts';
import { outputNote } from './output.ts';
import { workspaceRules } from './rules.ts';

type Viewer = Pick<TurnContext, 'conversation' | 'owns'>;

const EMPTY_REGISTER = 'Your register is now empty.';
const AS_LAST_SHOWN = 'That is all of it. A pin that is not shown below is as you last saw it.';
const ABOUT_SERVICES =
  'The services pin lists the sub-agents that are running. It asks nothing of you.';

const NO_RULES = "The workspace's rules that you were shown no longer apply.";

function standingOf(
  reader: AgentReader,
  { id, key, status }: CommitmentRow,
  isOwned: boolean,
): string {
  if (status === 'proposed') return `${key} is only an offer, until its requester says yes.`;
  if (!isOwned) return `${key} is ${status}; not part of this turn.`;
  const standing = `${key} is ${status}; this turn is an attempt at it, so do not commit to it again.`;
  if (status !== 'drafting') return standing;
  if (reader.peek('commitment', id)?.hasTag('amending'))
    return `${standing} Its criteria are being amended.`;

  const { checks, protect } = requestOf(reader, id);
  return [
    `${standing} Its criteria are being written; start now.`,
    ...checks.map((check) => `The host will check that ${describeCheck(check)}.`),
    ...(protect.length > 0 ? [`Do not change files under: ${protect.join(', ')}`] : []),
  ].join('\n');
}

function registerOf(reader: AgentReader, { conversation, owns }: Viewer): Note {
  const slots = readRegister(reader, conversation);
  const open = reader.find('commitments', { conversation, closedAt: null });
  if (slots.length + open.length === 0) return { register: EMPTY_REGISTER };

  const keys = slots.map(({ key }) => JSON.stringify(key).replaceAll('<', '\\u003c'));
  const standing = open.map((row) => standingOf(reader, row, owns.includes(row.id)));
  if (slots.some(({ kind }) => kind === 'service')) standing.push(ABOUT_SERVICES);
  return {
    register: [
      `Your register now holds: ${keys.join(', ') || 'no pins'}.`,
      ...standing,
      AS_LAST_SHOWN,
    ].join('\n'),
    ...Object.fromEntries(
      slots.map(({ key, kind, body }) => [`pin ${key}`, fence('pin', body, { key, kind })]),
    ),
  };
}

/** The whole register, for an agent whose history the host does not keep. */
export function registerLines(reader: AgentReader, turn: Viewer): string[] {
  return Object.values(registerOf(reader, turn)).filter((text) => text !== EMPTY_REGISTER);
}

function lastCallWarning(reader: AgentReader, turn: TurnContext): string {
  const { role, calls, limits, owns } = turn;
  if (mustAnswer(turn))
    return 'This is the last call of this turn. You must answer now with what you have, and say what you could not find out or do.';

  const mayCommit = role === 'agent' && owns.length === 0 && reader.settings.commitments;
  if (mayCommit && calls > 1 && calls === limits.calls - 1)
    return 'After this call you can only answer. If there is more to do, commit now to keep working.';
  if (calls < limits.calls || limits.calls === 1) return '';

  const owed = reader.composition.roles[role].owes?.spec.name;
  if (owed && owns.length === 0) return `This is your last call. Call ${owed} now.`;
  return 'This is the last call of this turn. You must answer now.';
}

/** Not in the system prompt, which must stay as it is when they change between two pieces of work. */
function rulesNote(reader: AgentReader, { serves, owns, limits }: TurnContext): string {
  const rules = workspaceRules(reader, [...serves, ...owns]);
  if (rules === '') return NO_RULES;
  // About a quarter of the room for history.
  const shown = fence('rules', clip(rules, limits.historyTokens));
  return `Follow these standing rules, in place of any that you were shown from the workspace before. Editing their file does not change them for work that has begun.\n${shown}`;
}

/** What features add is for one turn, so its id is in the topic and the next turn is told afresh. */
const featuresTopic = ({ id }: TurnContext): string => `features ${id}`;

function addedByFeatures(reader: AgentReader, turn: TurnContext): string {
  const lines = reader.composition.features.flatMap(
    (one) => one.promptSection?.(reader, turn) ?? [],
  );
  return lines.join('\n');
}

/** What differs from all that the model has been told in these entries. */
export function changesSince(
  reader: AgentReader,
  turn: TurnContext,
  entries: readonly Entry[],
): Note | undefined {
  // Not objects: topics hold ids, and V8 makes a hidden class for each new name of a field.
  const told = new Map([
    ['register', EMPTY_REGISTER],
    ['rules', NO_RULES],
  ]);
  for (const entry of entries) {
    if (entry.role !== 'note') continue;
    for (const [topic, text] of Object.entries(entry.note)) told.set(topic, text);
  }

  const now: [topic: string, text: string][] = [];
  if (turn.role === 'agent' || turn.role === 'helper') now.push(['rules', rulesNote(reader, turn)]);
  if (!turn.owed) {
    for (const noteOn of [registerOf, amendmentHint, outputNote])
      now.push(...Object.entries(noteOn(reader, turn)));
    now.push([featuresTopic(turn), addedByFeatures(reader, turn)]);
  }
  now.push([`limit ${turn.id}`, lastCallWarning(reader, turn)]);

  const changed = now.filter(([topic, text]) => text !== '' && text !== told.get(topic));
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

/** A feature may have erased some words while the call was out. The thread must not bring them back. */
export function stillTellable(reader: AgentReader, turn: TurnContext, note: Note): Note {
  const topic = featuresTopic(turn);
  if (!(topic in note)) return note;
  const { [topic]: shown, ...rest } = note;
  return shown === addedByFeatures(reader, turn) ? note : rest;
}
