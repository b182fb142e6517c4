/** What a runner is told: everything, for a new session, or only what its session has not heard. */

import { agentSystem } from '../../core/prompts/agent.ts';
import { asSeenBy } from '../../core/prompts/attachments.ts';
import { changesSince } from '../../core/prompts/changes.ts';
import { brief } from '../../core/prompts/evidence.ts';
import { shownIn, stretchWithin } from '../../core/prompts/history.ts';
import { renderSaid } from '../../core/prompts/notes.ts';
import { personaOf } from '../../core/prompts/rules.ts';
import { stamped, timeLine } from '../../core/prompts/time.ts';
import type { ModelMessage } from '../../core/protocols/model.ts';
import type { Entry } from '../../core/protocols/rows.ts';
import type { TurnContext } from '../../core/protocols/turn.ts';
import { CHARACTERS_PER_TOKEN } from '../../core/tables/transcript.ts';
import { fence, hostNote } from '../../kernel/fence.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import { PERMISSION } from './permissions.ts';

/** Entries of a thread that a prompt may draw on, the latest ones. */
const ENTRIES = 400;

const HOST = `You are working for a host, whose own voice is the text in <host> tags. It pins criteria for the work that you are given, and when you end your turn it checks the workspace against them itself. Saying "done" proves nothing: if the work falls short, you are told why and sent back. Do the real thing, and never weaken a test, a check or a protected file to get a pass. Leave the host's data folder alone. Your final answer should stand alone, and say what you did and what is left.

Use your own tools, as you have none of the host's. Where it mentions run_check, run the command yourself. Leave amend_commitment to the host.`;

const BLOCKED =
  'If you cannot go on without the requester, do not call wait_on: end your answer with one line that begins with "BLOCKED:" and asks for what you need.';

const COMMIT =
  'Answer a question directly. If you are asked to change or produce something, change nothing yet: answer with one line that begins with "COMMIT:" and states the outcome that was asked for. The host then pins its criteria and tells you to start.';

const RESUME =
  'If this message gives a new direction for work that is still open, change nothing yet: answer with one line that is "RESUME:" and its key.';

const INTERRUPTED =
  'You were cut off before you ended your last turn. Some of the work may be done: look before you repeat anything, then carry on.';

/** How a runner that cannot call the host's tools has `wait_on`, `commit` or `resume_commitment` called. */
export function lastLineOf(text: string): { blocked?: string; commit?: string; resume?: string } {
  const line = text.trim().split('\n').at(-1) ?? '';
  const [, word, rest] =
    /^[\s*_`>#-]*(blocked|commit|resume)[*_]*:[*_\s]*(\S.*)$/i.exec(line) ?? [];
  return word ? { [word.toLowerCase()]: rest } : {};
}

export function mayCommit({ settings, hasModel }: AgentReader, { owns }: TurnContext): boolean {
  return owns.length === 0 && settings.commitments && (hasModel || settings.checks.length > 0);
}

export function mayResume(
  reader: AgentReader,
  { conversation, sender, cause, owns }: TurnContext,
): boolean {
  const open = { conversation, closedAt: null, requester: sender };
  return cause === 'message' && owns.length === 0 && reader.get('commitments', open) !== undefined;
}

/** A permission is between the host and the approver. The runner hears only the answer. */
function isTold(entry: Entry): entry is ModelMessage {
  if (entry.role === 'note') return false;
  if (entry.role === 'assistant') return entry.toolCalls[0]?.name !== PERMISSION;
  return entry.role === 'user' || entry.name !== PERMISSION;
}

/** The thread from an offset: what has been answered as history, and then what has not. */
function dialogue(reader: AgentReader, turn: TurnContext, from: number): string[] {
  const { thread, opening, limits } = turn;
  const range = { after: from - 1, newestFirst: true, limit: ENTRIES };
  const lines = reader.find('transcript', { thread }, range).reverse();
  if (opening >= from && (lines[0]?.offset ?? 0) > opening)
    lines.unshift(...reader.find('transcript', { thread, offset: opening }));

  const room = limits.historyTokens * CHARACTERS_PER_TOKEN;
  const fits = lines.reduce((sum, { size }) => sum + size, 0) <= room;
  const all = fits
    ? lines.map(({ entry }) => entry)
    : shownIn(stretchWithin(lines, opening, room), lines);
  const entries = asSeenBy(all.filter(isTold), []);

  const answered = entries.findLastIndex(({ role }) => role !== 'user') + 1;
  const history = entries.slice(0, answered).map(renderSaid).join('\n');
  return [
    history && `So far:\n${fence('conversation', history)}`,
    ...entries.slice(answered).flatMap((entry) => (entry.role === 'user' ? stamped(entry) : [])),
  ];
}

export function registerNote(reader: AgentReader, turn: TurnContext): string {
  return hostNote(Object.values(changesSince(reader, turn, []) ?? {}).join('\n'));
}

/** With a `from` of 0 it is complete in itself. */
export function promptFrom(
  reader: AgentReader,
  turn: TurnContext,
  from: number,
  wasCutOff: boolean,
): string {
  const callsTools = reader.handoff?.callsTools;
  const opening = callsTools ? [agentSystem(reader, 'agent')] : [personaOf(reader), hostNote(HOST)];
  const closing = [
    timeLine(reader, turn.sender),
    wasCutOff && INTERRUPTED,
    !callsTools && turn.owns.length > 0 && BLOCKED,
    !callsTools && mayCommit(reader, turn) && COMMIT,
    !callsTools && mayResume(reader, turn) && RESUME,
  ].filter(Boolean);

  return brief(
    ...(from === 0 ? opening : []),
    ...dialogue(reader, turn, from),
    registerNote(reader, turn),
    hostNote(closing.join('\n\n')),
  );
}
