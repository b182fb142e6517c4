/**
 * A run: one prompt to a runner, up to its answer. Its turn attends, as for an outside agent. The
 * effect belongs to the conversation, so that the turn is free to take a baseline meanwhile, and so
 * that a run which outlives its turn can still say when it is over.
 */

import { keyFreeIn } from '../../core/commitment/admission.ts';
import { misfitNote } from '../../core/prompts/output.ts';
import { stamped } from '../../core/prompts/time.ts';
import type { Role, TokenUsage, TypedAnswer } from '../../core/protocols/model.ts';
import type { TurnContext } from '../../core/protocols/turn.ts';
import { misfitOf } from '../../core/protocols/turn-progress.ts';
import { asEntry, markRead, readable, tellModel } from '../../core/tables/inbox.ts';
import { notify } from '../../core/tables/notices.ts';
import { append, endOf } from '../../core/tables/transcript.ts';
import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import type { Json } from '../../kernel/json.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal } from '../../kernel/refusal.ts';
import { clip, headline } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { keyFromWords } from '../../pins/keys.ts';
import { runHostTool } from './external-session.ts';
import { heldPermissions } from './permissions.ts';
import { lastLineOf, mayCommit, mayResume, promptFrom, registerNote } from './prompt.ts';

interface Session {
  thread: string;
  /** The runner's own name for it. */
  id?: string;
  /** The offset up to which it is known to have had the thread. */
  told: number;
  /** Set from a prompt until its answer. */
  isOpen: boolean;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    runner_session: Document<Session, typeof OWNER>;
  }
}

declare module '../../kernel/transaction.ts' {
  interface Effects {
    runners: { kind: 'run'; turn: string };
  }
  interface Announcements {
    /** What a runner says that one of its own tools is doing. The host has seen none of it. */
    runners: { type: 'tool.reported'; turn: string; role: Role } & ToolReport;
  }
}

declare module '../../core/protocols/config.ts' {
  interface Handoff {
    /** Whether the runner can call the host's tools. */
    callsTools: boolean;
  }
}

export interface Prompts {
  /** Complete in itself. */
  prompt: string;
  /** For the session that is named here, and has heard the rest. */
  latest: string;
  session: string | undefined;
}

export interface ToolReport {
  callId: string;
  kind: string;
  title: string;
  status: string;
}

export interface Answer {
  text: string;
  blocked?: string;
  usage?: TokenUsage;
  typed?: TypedAnswer;
}

export type RunEnd =
  | Answer
  /** `isFinal`: no further try can help until a person acts. */
  | { problem: string; isFinal: boolean }
  /** It was cut off, or had nothing to do. */
  | { stopped: 'for_now' | 'for_good' };

/** The kinds of a runner's tool that change files. */
export const WRITING_KINDS: readonly string[] = ['edit', 'delete', 'move'];

/** The turn, for as long as its runner is wanted. */
export function turnAtWork(reader: AgentReader, id: string): TurnContext | undefined {
  const turn = reader.peek('turn', id);
  return turn?.matches('running') && turn.context.handoff ? turn.context : undefined;
}

export function hasUnreadMessage(
  reader: AgentReader,
  { conversation, sender }: TurnContext,
): boolean {
  return readable(reader, conversation, sender).some(({ kind }) => kind === 'message');
}

function sessionOf(reader: AgentReader, { conversation, thread }: TurnContext): Session {
  const stored = readDocument(reader, conversation, 'runner_session');
  return stored?.thread === thread ? stored : { thread, told: 0, isOpen: false };
}

export function updateSession(
  tx: AgentTransaction,
  turn: TurnContext,
  fields: Partial<Session>,
): void {
  const owner = { id: turn.conversation, origin: turn.origin };
  writeDocument(tx, OWNER, owner, 'runner_session', { ...sessionOf(tx, turn), ...fields });
}

export function forgetSession(tx: AgentTransaction, conversation: string): void {
  removeDocument(tx, OWNER, conversation, 'runner_session');
}

const runIn = (conversation: string): string => `${conversation}.run`;

/** A run is an open write: it outdates any verdict, and none is begun until it is over. */
export function openWrite(tx: AgentTransaction, { conversation, owns }: TurnContext): void {
  const call = runIn(conversation);
  for (const id of owns) {
    if (!tx.peek('commitment', id)?.context.calls[call])
      tx.send('commitment', id, { type: 'call.changed', call, state: 'writing' });
  }
}

export function closeWrite(tx: AgentTransaction, conversation: string, owns: string[] = []): void {
  const call = runIn(conversation);
  for (const { id } of tx.find('commitments', { conversation, closedAt: null })) {
    if (owns.includes(id) || tx.peek('commitment', id)?.context.calls[call])
      tx.send('commitment', id, { type: 'call.changed', call, state: null });
  }
}

export function startRun(tx: AgentTransaction, turn: TurnContext): void {
  openWrite(tx, turn);
  tx.request(turn.conversation, { kind: 'run', turn: turn.id });
}

function callForEach(
  tx: AgentTransaction,
  turn: TurnContext,
  tool: string,
  args: Record<string, string>,
): void {
  for (const id of turn.owns)
    runHostTool(tx, turn, tool, { ...args, key: tx.get('commitments', { id })?.key ?? '' });
}

/** Its work has got no card, or has closed, or waits for an approver. */
function hasNothingToDo(reader: AgentReader, turn: TurnContext): boolean {
  if (hasUnreadMessage(reader, turn)) return false;
  const hadWork = reader.get('commitment_turns', { turn: turn.id }) !== undefined;
  const hasWork = turn.owns.some((id) => reader.peek('commitment', id)?.hasTag('pinned'));
  return (hadWork && !hasWork) || heldPermissions(reader, turn.origin, turn).length > 0;
}

export function takePrompts(tx: AgentTransaction, turn: TurnContext): Prompts | undefined {
  if (hasNothingToDo(tx, turn)) return undefined;
  markRead(tx, turn, readable(tx, turn.conversation, turn.sender));

  // It cannot ask for the requester's later words to be read, so they always are.
  if (tx.hasModel && !tx.handoff?.callsTools) callForEach(tx, turn, 'amend_commitment', {});

  const { id, told, isOpen } = sessionOf(tx, turn);
  updateSession(tx, turn, { isOpen: true });
  return {
    prompt: promptFrom(tx, turn, 0, isOpen),
    latest: promptFrom(tx, turn, told, isOpen),
    session: id,
  };
}

/** What has been said since the prompt, and the register as it now stands. */
export function takeNews(
  tx: AgentTransaction,
  turn: TurnContext,
): { said: string[]; register: string } {
  const unread = readable(tx, turn.conversation, turn.sender);
  const said = unread.map((item) => stamped(asEntry(tx, item)));
  markRead(tx, turn, unread);
  return { said, register: registerNote(tx, turn) };
}

export function recordReport(tx: AgentTransaction, turn: TurnContext, report: ToolReport): void {
  const { id, origin, role, owns } = turn;
  tx.announce(origin, { type: 'tool.reported', turn: id, role, ...report });

  const isLoose = owns.length === 0 && tx.settings.commitments;
  if (isLoose && report.status === 'completed' && WRITING_KINDS.includes(report.kind)) {
    notify(tx, origin, { id: `uncommitted:${id}`, notice: { kind: 'uncommitted_changes' } });
  }
}

/** Has the turn take up work, for a runner that cannot call the tool itself. */
function takeUp(
  tx: AgentTransaction,
  turn: TurnContext,
  tool: string,
  args: { key: string; description?: string },
): void {
  const result = runHostTool(tx, turn, tool, args as Json);
  const news = isRefusal(result)
    ? result.error.message
    : `You are now at work on ${args.key}. Do it now.`;
  tellModel(tx, turn.conversation, news);
}

export function commitFor(tx: AgentTransaction, turn: TurnContext, outcome: string): void {
  if (!mayCommit(tx, turn)) return;
  const key = keyFreeIn(tx, turn.conversation, keyFromWords(outcome));
  takeUp(tx, turn, 'commit', { key, description: clip(outcome, 2_000) });
}

function recordAnswer(tx: AgentTransaction, turn: TurnContext, answer: Answer): void {
  const { id, thread } = turn;
  const text = clip(answer.text.trim(), LIMITS.messageBytes / 4);
  if (answer.usage) tx.send('turn', id, { type: 'outside.spent', usage: answer.usage });
  if (text !== '') append(tx, turn, { role: 'assistant', text, toolCalls: [] });
  updateSession(tx, turn, { told: endOf(tx, thread), isOpen: false });

  const {
    blocked = answer.blocked,
    commit,
    resume,
  } = tx.handoff?.callsTools ? {} : lastLineOf(text);
  const misfit = misfitOf(answer);
  if (commit && mayCommit(tx, turn)) {
    commitFor(tx, turn, commit);
  } else if (resume && mayResume(tx, turn)) {
    takeUp(tx, turn, 'resume_commitment', { key: resume.replace(/[*`"\s]/g, '') });
  } else if (misfit && !blocked) {
    tellModel(tx, turn.conversation, misfitNote(misfit));
    tx.send('turn', id, { type: 'outside.paused', misfit });
    return;
  } else if (!hasUnreadMessage(tx, turn)) {
    if (blocked)
      callForEach(tx, turn, 'wait_on', { reason: 'human_input', question: clip(blocked, 3_000) });
    tx.send('turn', id, { type: 'outside.finished', text: text || null, typed: answer.typed });
    return;
  }
  tx.send('turn', id, { type: 'outside.paused' });
}

/** For when the runner has stopped for certain. Its turn may have ended first. */
export function endRun(tx: AgentTransaction, conversation: string, id: string, end: RunEnd): void {
  const turn = turnAtWork(tx, id);
  if (turn) openWrite(tx, turn);
  closeWrite(tx, conversation, turn?.owns);
  if (!turn) return;

  if ('text' in end) {
    recordAnswer(tx, turn, end);
  } else if ('stopped' in end) {
    tx.send(
      'turn',
      id,
      end.stopped === 'for_now'
        ? { type: 'outside.paused' }
        : { type: 'outside.finished', text: null },
    );
  } else {
    const problem = headline(end.problem, 600).replace(/\.$/, '');
    tx.send('turn', id, { type: 'outside.failed', problem });
    for (const commitment of end.isFinal ? turn.owns : [])
      tx.send('commitment', commitment, { type: 'stopped', by: 'the host', reason: problem });
  }
}
