/** Starts a sub-agent: a turn with a blank memory, a brief, and a call that it owes. */

import { SECOND_MS } from '../../kernel/limits.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { CommitmentContext } from '../protocols/commitment.ts';
import type { Role, SubagentRole } from '../protocols/model.ts';
import type { Said } from '../protocols/rows.ts';
import type { Principal, TurnInput, TurnLimits } from '../protocols/turn.ts';
import { tieTurn } from '../tables/commitment-turns.ts';
import { recordLaunch } from '../tables/subagents.ts';
import { append } from '../tables/transcript.ts';

/** Of a model's window, half is for history, a quarter for output, and the rest for instructions and tools. */
export function turnLimits(
  { settings: { turn }, contextTokens }: Pick<AgentReader, 'settings' | 'contextTokens'>,
  role: Role,
  calls: number,
  seconds = turn.seconds,
): TurnLimits {
  const window = contextTokens[role] ?? Number.POSITIVE_INFINITY;
  return {
    calls,
    conversationCalls: turn.conversationCalls,
    ms: seconds * SECOND_MS,
    historyTokens: Math.min(turn.historyTokens, Math.floor(window / 2)),
    outputTokens: Math.min(turn.outputTokens, Math.floor(window / 4)),
  };
}

/** What a reviewer looks at, and which accounts pay for it. */
interface Work extends Principal {
  key: string;
  conversation: string;
  commitments: string[];
  accounts: string[];
}

export function workOf(commitment: CommitmentContext): Work {
  const { id, key, conversation, origin, sender, message, sponsors } = commitment;
  return {
    key,
    conversation,
    origin,
    sender,
    message,
    commitments: [id],
    accounts: [id, ...sponsors],
  };
}

interface Launch extends Pick<TurnInput, 'id' | 'parent'> {
  role: SubagentRole;
  work: Work;
  brief: Said;
  criteria: string[];
  tries: number;
  /** By default, the work's key and the limits of a review. */
  label?: string;
  calls?: number;
  seconds?: number;
}

export function launchSubagent(tx: AgentTransaction, launch: Launch): void {
  const { id, role, parent, work, brief, criteria, tries, label = work.key } = launch;
  const { calls = tx.settings.review.calls, seconds = tx.settings.review.seconds } = launch;
  const { key, conversation, origin, sender, message, commitments, accounts } = work;
  const { owes, whenDelayed } = tx.composition.roles[role];
  const call = must(owes, `What a ${role} owes`).spec.name;

  append(tx, { thread: id, origin }, brief);
  for (const commitment of commitments) tieTurn(tx, commitment, { id, role });
  recordLaunch(tx, { id, conversation, role, label, commitments });
  tx.spawn('turn', parent.id, {
    id,
    at: tx.now,
    role,
    cause: 'brief',
    parent,
    conversation,
    origin,
    sender,
    message,
    thread: id,
    opening: 0,
    limits: turnLimits(tx, role, calls, seconds),
    accounts,
    serves: commitments,
    budgets: [],
    owed: { key, criteria, tries, call, mayWait: whenDelayed !== 'give_up' },
  });
}

interface Reading extends Pick<Launch, 'id' | 'role' | 'parent' | 'seconds'> {
  origin: string;
  brief: string;
  /** Model calls that it may make, which are also its tries at the call that it owes. */
  tries: number;
  /** The accounts that pay for it, and the commitments whose spend it counts towards. */
  accounts?: string[];
  serves?: string[];
}

/** Its parent gets `subagent.ended`, with a `reading` as the result if there is one. */
export function launchReader(tx: AgentTransaction, reading: Reading): void {
  const { origin, parent, tries, accounts = [], serves: commitments = [] } = reading;
  const forNobody = { key: '', sender: 'host', message: '' };
  launchSubagent(tx, {
    ...reading,
    work: { ...forNobody, conversation: parent.id, origin, commitments, accounts },
    brief: { role: 'user', text: reading.brief },
    label: parent.id,
    criteria: [],
    calls: tries,
  });
}
