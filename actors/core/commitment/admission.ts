/** How a turn comes to own a commitment: by opening a new one, or by attempting one that is open. */

import { readDocument, writeDocument } from '../../kernel/documents.ts';
import { extended } from '../../kernel/extended.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import type { Reads } from '../../kernel/tables.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { assembleCard, exactCard } from '../../pins/cards.ts';
import { isCommand } from '../../pins/checks.ts';
import { freeKey } from '../../pins/keys.ts';
import { type Request, recordFirstCard, recordRequest, requestOf } from '../../pins/stored.ts';
import { workspaceRules } from '../prompts/rules.ts';
import type { CommitmentContext } from '../protocols/commitment.ts';
import type { Work } from '../protocols/rows.ts';
import type { AttemptBudget, Principal } from '../protocols/turn.ts';
import { workspaceOf } from '../protocols/workspace.ts';
import { affordableCalls, charge, openAccount, reserve, shortfall } from '../tables/accounts.ts';
import { hasBaseline } from '../tables/baselines.ts';
import { tieTurn } from '../tables/commitment-turns.ts';
import { usualDeadline } from './deadline.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    workspace_rules: Document<string, typeof OWNER>;
    /** Kept by a conversation, once any work there has had a command check. */
    has_command_checks: Document<true, typeof OWNER>;
  }
}

export interface Attempter {
  id: string;
  role: 'agent' | 'helper';
}

export interface Opening extends Principal, Omit<Work, 'description' | 'earlier' | 'aboutDue'> {
  conversation: string;
  request: Pick<Request, 'description' | 'words' | 'heard'>;
  sponsors?: string[];
  watcher?: CommitmentContext['watcher'];
  isOffer?: boolean;
}

export const COMMITMENTS_OFF = refuse(
  'unprocessable',
  'Nothing was recorded: commitments are off for this agent.',
);

/** Why nothing could ever verify work on these terms, if that is so. */
export function unjudgeable(
  { hasModel, settings }: AgentReader,
  { card, checks = [] }: Pick<Opening, 'card' | 'checks'>,
): Refusal | undefined {
  if (hasModel) return undefined;
  const forModel = card?.criteria.find(({ check, attest }) => !check && !attest);
  if (!forModel && (card || checks.length + settings.checks.length > 0)) return undefined;

  const what = forModel ? `the criterion "${forModel.id}"` : 'this work';
  return refuse(
    'unprocessable',
    `No model is set, so nothing can judge ${what}. Give it an exact check, or set a model.`,
  );
}

/** Whether its verdict rests on a comparison of the workspace. */
export function comparesWorkspace(reads: Reads, commitment: string): boolean {
  const { protect, checks } = requestOf(reads, commitment);
  const criteria = readDocument(reads, commitment, 'card')?.criteria ?? [];
  return protect.length > 0 || checks.some(isCommand) || criteria.some(({ guard }) => guard);
}

function needsBaseline(tx: AgentTransaction, commitment: string): boolean {
  const isWanted =
    (tx.handoff !== undefined && tx.hasWorkspace) ||
    requestOf(tx, commitment).trackChanges ||
    comparesWorkspace(tx, commitment);
  return isWanted && !hasBaseline(tx, commitment);
}

/** Reserves the attempt's calls, and charges those that the turn made on its way here. */
function reserveAttempt(
  tx: AgentTransaction,
  id: string,
  sponsors: string[],
  turn: Attempter,
): AttemptBudget {
  const calls = reserve(tx, id, tx.settings.turn.calls);
  const spent = tx.get('usage', { turn: turn.id });
  charge(tx, [id], {
    attempts: 1,
    calls: Math.min(spent?.calls ?? 0, calls),
    tokens: spent ? spent.inputTokens + spent.outputTokens : 0,
    cost: spent?.cost ?? 0,
    estimatedTokens: spent?.estimatedTokens ?? 0,
  });

  tieTurn(tx, id, turn);
  return {
    commitment: id,
    accounts: [id, ...sponsors],
    calls,
    needsBaseline: needsBaseline(tx, id),
  };
}

/** How many commitments count against the agent's capacity. An offer is not yet one. */
export function openCount(reads: Reads, agent: string): number {
  const where = { agent, closedAt: null };
  const all = reads.count('commitments', where);
  return all === 0 ? 0 : all - reads.count('commitments', { ...where, status: 'proposed' });
}

/** Offers that the turn has accepted in this step, and whose charts have yet to hear of it. */
function justAccepted(reads: Reads, turn: string): number {
  return reads
    .find('commitment_turns', { turn })
    .filter(({ commitment: id }) => reads.get('commitments', { id })?.status === 'proposed').length;
}

function capacityRefusal(tx: AgentTransaction, turn?: Attempter): Refusal | undefined {
  const { agent, settings } = tx;
  // Offers are told apart only near the limit, since that takes a look at every open row.
  const most = settings.openCommitments;
  if (tx.count('commitments', { agent, closedAt: null }) < most) return undefined;
  if (openCount(tx, agent) + (turn ? justAccepted(tx, turn.id) : 0) < most) return undefined;
  return refuse(
    'capacity_exhausted',
    `Nothing was recorded: the agent already has ${most} open commitments. ` +
      'Tell the requester that some must be finished or closed first.',
  );
}

/** The one way that a commitment is recorded, so its key and the agent's capacity always hold. */
function record(
  tx: AgentTransaction,
  opening: Opening,
  turn?: Attempter,
): { id: string } | Refusal {
  const { settings } = tx;
  const { key, conversation, origin, card } = opening;

  const holder = tx.get('commitments', { conversation, closedAt: null, key });
  if (holder && holder.status !== 'proposed') {
    return refuse(
      'key_in_use',
      `${key} is already open. Carry on with it, or use another key for different work.`,
    );
  }
  const refusal =
    unjudgeable(tx, opening) ?? (opening.isOffer ? undefined : capacityRefusal(tx, turn));
  if (refusal) return refusal;
  if (holder) {
    const reason = 'the agent committed to the work itself';
    tx.send('commitment', holder.id, { type: 'cancelled', by: 'host', reason, quiet: true });
  }

  const id = tx.newId('c');
  const request: Request = extended(opening.request, {
    checks: [...settings.checks, ...(opening.checks ?? [])],
    protect: [...settings.protect, ...(opening.protect ?? [])],
    ...(opening.trackChanges && { trackChanges: true as const }),
  });
  recordRequest(tx, { id, origin }, request);
  if (!tx.hasModel) recordFirstCard(tx, { id, origin }, exactCard(card, request));
  else if (card) recordFirstCard(tx, { id, origin }, assembleCard(card, request));

  const checks = [...(opening.checks ?? []), ...(card?.criteria.map(({ check }) => check) ?? [])];
  if (checks.some(isCommand))
    writeDocument(tx, OWNER, { id: origin, origin }, 'has_command_checks', true);

  // Work that grows out of other work keeps its rules, so that a new key cannot bring in an edit.
  const underWay = turn ? tx.find('commitment_turns', { turn: turn.id }) : [];
  const rules = workspaceRules(tx, [
    ...(opening.sponsors ?? []),
    ...underWay.map((row) => row.commitment),
  ]);
  if (rules) writeDocument(tx, OWNER, { id, origin }, 'workspace_rules', rules);

  openAccount(tx, id, { ...settings.allowance, ...opening.allowance });
  return { id };
}

function spawnCommitment(
  tx: AgentTransaction,
  id: string,
  opening: Opening,
  turn: string | null,
): void {
  const { settings, agent, now } = tx;
  const { key, conversation, origin, sender, message, sponsors = [], card } = opening;
  const term = opening.deadline === undefined ? usualDeadline(tx) : { deadline: opening.deadline };
  const { deadline } = term;
  if (tx.hasOwnWorkspaces)
    tx.spawn('workspace', id, { id: workspaceOf(id), commitment: id, at: now, deadline });
  tx.spawn('commitment', agent, {
    id,
    at: now,
    key,
    conversation,
    origin,
    sender,
    message,
    sponsors,
    ...term,
    reviewAt: opening.reviewAt ?? null,
    nudge: settings.nudge,
    hasCard: card !== undefined || !tx.hasModel,
    hasOwnWorkspace: tx.hasOwnWorkspaces,
    turn,
    watcher: opening.watcher ?? null,
    ...(opening.isOffer && { isOffer: true }),
  });
}

/** Opens a commitment whose first attempt is this turn. */
export function openCommitment(
  tx: AgentTransaction,
  opening: Opening,
  turn: Attempter,
): AttemptBudget | Refusal {
  const recorded = record(tx, opening, turn);
  if (isRefusal(recorded)) return recorded;

  const budget = reserveAttempt(tx, recorded.id, opening.sponsors ?? [], turn);
  spawnCommitment(tx, recorded.id, opening, turn.id);
  return budget;
}

/** `key` itself, or a numbered form of it if the conversation has that one open. */
export function keyFreeIn(reads: Reads, conversation: string, key: string): string {
  return freeKey(
    key,
    (key) => reads.count('commitments', { conversation, closedAt: null, key }) > 0,
  );
}

/** Records an offer. It takes up no capacity, and costs nothing, until it is accepted. */
export function proposeCommitment(tx: AgentTransaction, offer: Opening): { id: string } | Refusal {
  const opening = { ...offer, key: keyFreeIn(tx, offer.conversation, offer.key), isOffer: true };
  const recorded = record(tx, opening);
  if (!isRefusal(recorded)) spawnCommitment(tx, recorded.id, opening, null);
  return recorded;
}

/** Makes an offer a commitment whose first attempt is this turn. */
export function acceptOffer(
  tx: AgentTransaction,
  id: string,
  by: string,
  turn: Attempter,
): AttemptBudget | Refusal {
  const offer = tx.peek('commitment', id);
  if (!offer?.matches('proposed')) {
    return refuse(
      'not_allowed',
      'That offer has lapsed. If the work is still wanted, commit to it.',
    );
  }
  const refusal = capacityRefusal(tx, turn);
  if (refusal) return refusal;

  const { deadline, deadlineKind } = offer.context;
  const term = deadline > tx.now ? { deadline, deadlineKind } : usualDeadline(tx);
  const reason = 'accepted the offer';
  tx.send('commitment', id, { type: 'assented', turn: turn.id, ...term, by, reason });
  return reserveAttempt(tx, id, [], turn);
}

export interface Assignment
  extends Pick<Opening, 'key' | 'conversation' | 'sender' | 'deadline' | 'watcher'> {
  /** What the agent and the writer are told of the work. */
  text: string;
  /** The requester's own words, if `text` is somebody else's account of them. */
  words?: string[] | undefined;
  /** An earlier message that asked for it. Its tools run with that message's `context`. */
  message?: string | undefined;
}

/** Opens a commitment that no message brought. Its first attempt is a background turn. */
export function assign(
  tx: AgentTransaction,
  { text, words = [text], message = '', ...assignment }: Assignment,
): { id: string } | Refusal {
  if (!tx.settings.commitments) return COMMITMENTS_OFF;

  const { conversation, sender } = assignment;
  const opening: Opening = {
    ...assignment,
    key: keyFreeIn(tx, conversation, assignment.key),
    origin: conversation,
    message,
    request: { description: clip(text, 2_000), words, heard: tx.nextOrdinal() },
  };
  const recorded = record(tx, opening);
  if (isRefusal(recorded)) return recorded;

  // What its turns leave behind, such as a pin to attend to, needs somebody to be for.
  tx.send('conversation', conversation, {
    type: 'triggered',
    sender,
    message: '',
    turn: `${recorded.id}.after`,
  });
  spawnCommitment(tx, recorded.id, opening, null);
  return recorded;
}

export function allowanceRefusal(
  tx: AgentTransaction,
  commitment: CommitmentContext,
): Refusal | undefined {
  const measure = shortfall(tx, commitment);
  if (!measure) return undefined;
  return refuse(
    'allowance_spent',
    `${commitment.key} has used up its ${measure}. Only an operator can raise its allowance.`,
  );
}

/** Starts the next attempt, if the chart takes one now and the allowance covers it. */
export function startAttempt(
  tx: AgentTransaction,
  id: string,
  turn: Attempter,
): AttemptBudget | Refusal {
  const commitment = tx.peek('commitment', id);
  const event = { type: 'attempt.started', turn: turn.id } as const;
  if (!commitment?.can(event) || tx.now >= commitment.context.deadline) {
    return refuse(
      'not_allowed',
      'It cannot be taken up now. Tell the requester what it is waiting for.',
    );
  }

  const refusal = allowanceRefusal(tx, commitment.context);
  if (refusal) return refusal;

  tx.send('commitment', id, event);
  return reserveAttempt(tx, id, commitment.context.sponsors, turn);
}

/** Gives an attempt that waited for helpers its next turn, on the calls that it has left. */
export function continueAttempt(
  tx: AgentTransaction,
  id: string,
  turn: Attempter,
): AttemptBudget | undefined {
  const commitment = tx.peek('commitment', id);
  const event = { type: 'attempt.continued', turn: turn.id } as const;
  if (!commitment?.can(event)) return undefined;

  tx.send('commitment', id, event);
  tieTurn(tx, id, turn);
  return {
    commitment: id,
    accounts: [id, ...commitment.context.sponsors],
    calls: affordableCalls(tx, id, tx.settings.turn.calls),
    needsBaseline: false,
  };
}
