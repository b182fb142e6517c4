/** How a turn comes to own a commitment: by opening a new one, or by attempting one that is open. */

import { affordableCalls, charge, openAccount, reserve, shortfall } from '../allowance.ts';
import { assembleCard, type DraftCard, type Safeguards } from '../cards.ts';
import { isCommand } from '../checks.ts';
import { extended } from '../extended.ts';
import { DAY_MS } from '../limits.ts';
import { freeKey } from '../pins.ts';
import { type Reads, type Request, readDocument, writeDocument } from '../records.ts';
import { isRefusal, type Refusal, refuse } from '../refusal.ts';
import type { Grant } from '../settings.ts';
import { clip } from '../text.ts';
import type { Principal, Stake } from '../turn/protocol.ts';
import { workspaceOf } from '../workspace/protocol.ts';
import type { World } from '../world.ts';
import type { CommitmentContext } from './protocol.ts';
import { openCount, requestOf } from './stored.ts';

export interface Attempter {
  id: string;
  role: 'agent' | 'helper';
}

export interface Opening extends Principal, Partial<Safeguards> {
  key: string;
  conversation: string;
  request: Pick<Request, 'description' | 'words' | 'heard'>;
  sponsors?: string[];
  card?: DraftCard;
  allowance?: Grant;
  deadline?: number;
  reviewAt?: number;
  watcher?: CommitmentContext['watcher'];
  isOffer?: boolean;
}

export const COMMITMENTS_OFF = refuse(
  'unprocessable',
  'Nothing was recorded: commitments are off for this agent.',
);

function needsBaseline(world: World, commitment: string): boolean {
  const { protect, checks } = requestOf(world, commitment);
  const criteria = readDocument(world, commitment, 'card')?.criteria ?? [];
  const isGuarded =
    protect.length > 0 || checks.some(isCommand) || criteria.some(({ guard }) => guard);
  return isGuarded && world.count('documents', { owner: commitment, kind: 'baseline' }) === 0;
}

/** Reserves the attempt's calls, and charges those that the turn made on its way here. */
function stakeIn(world: World, id: string, sponsors: string[], turn: Attempter): Stake {
  const calls = reserve(world, id, world.settings.turn.calls);
  const spent = world.get('usage', { turn: turn.id });
  charge(world, [id], {
    attempts: 1,
    calls: Math.min(spent?.calls ?? 0, calls),
    tokens: spent ? spent.inputTokens + spent.outputTokens : 0,
    cost: spent?.cost ?? 0,
  });

  world.put('parts', { commitment: id, turn: turn.id, role: turn.role });
  return {
    commitment: id,
    accounts: [id, ...sponsors],
    calls,
    needsBaseline: needsBaseline(world, id),
  };
}

function capacityRefusal(world: World): Refusal | undefined {
  const { agent, settings } = world;
  // Offers are told apart only near the limit, since that takes a look at every open row.
  const most = settings.openCommitments;
  if (world.count('commitments', { agent, closedAt: null }) < most) return undefined;
  if (openCount(world, agent) < most) return undefined;
  return refuse(
    'capacity_exhausted',
    `Nothing was recorded: the agent already has ${most} open commitments. ` +
      'Tell the requester that some must be finished or closed first.',
  );
}

/** The one way that a commitment is recorded, so its key and the agent's capacity always hold. */
function record(world: World, opening: Opening): { id: string } | Refusal {
  const { settings } = world;
  const { key, conversation, origin, card } = opening;

  const holder = world.get('commitments', { conversation, closedAt: null, key });
  if (holder && holder.status !== 'proposed') {
    return refuse(
      'key_in_use',
      `${key} is already open. Carry on with it, or use another key for different work.`,
    );
  }
  const refusal = opening.isOffer ? undefined : capacityRefusal(world);
  if (refusal) return refusal;
  if (holder) {
    const reason = 'the agent committed to the work itself';
    world.send('commitment', holder.id, { type: 'cancelled', by: 'host', reason, quiet: true });
  }

  const id = world.newId('c');
  const request: Request = extended(opening.request, {
    checks: [...settings.checks, ...(opening.checks ?? [])],
    protect: [...settings.protect, ...(opening.protect ?? [])],
  });
  writeDocument(world, { id, origin }, 'request', request);
  if (card) writeDocument(world, { id, origin }, 'card', assembleCard(card, request));

  openAccount(world, id, { ...settings.allowance, ...opening.allowance });
  return { id };
}

function usualDeadline({ now, settings }: World): number {
  return now + Math.round(settings.deadlineDays * DAY_MS);
}

function spawnCommitment(world: World, id: string, opening: Opening, turn: string | null): void {
  const { settings, agent, now } = world;
  const { key, conversation, origin, sender, message, sponsors = [], card } = opening;
  const deadline = opening.deadline ?? usualDeadline(world);
  if (world.hasOwnWorkspaces)
    world.spawn('workspace', id, { id: workspaceOf(id), commitment: id, at: now, deadline });
  world.spawn('commitment', agent, {
    id,
    at: now,
    key,
    conversation,
    origin,
    sender,
    message,
    sponsors,
    deadline,
    reviewAt: opening.reviewAt ?? null,
    nudge: settings.nudge,
    hasCard: card !== undefined,
    hasOwnWorkspace: world.hasOwnWorkspaces,
    turn,
    watcher: opening.watcher ?? null,
    ...(opening.isOffer && { isOffer: true }),
  });
}

/** Opens a commitment whose first attempt is this turn. */
export function openCommitment(world: World, opening: Opening, turn: Attempter): Stake | Refusal {
  const recorded = record(world, opening);
  if (isRefusal(recorded)) return recorded;

  const stake = stakeIn(world, recorded.id, opening.sponsors ?? [], turn);
  spawnCommitment(world, recorded.id, opening, turn.id);
  return stake;
}

/** `key` itself, or a numbered form of it if the conversation has that one open. */
export function keyFreeIn(reads: Reads, conversation: string, key: string): string {
  return freeKey(
    key,
    (key) => reads.count('commitments', { conversation, closedAt: null, key }) > 0,
  );
}

/** Records an offer. It takes up no capacity, and costs nothing, until it is accepted. */
export function proposeCommitment(world: World, offer: Opening): { id: string } | Refusal {
  const opening = { ...offer, key: keyFreeIn(world, offer.conversation, offer.key), isOffer: true };
  const recorded = record(world, opening);
  if (!isRefusal(recorded)) spawnCommitment(world, recorded.id, opening, null);
  return recorded;
}

/** Makes an offer a commitment whose first attempt is this turn. */
export function acceptOffer(
  world: World,
  id: string,
  by: string,
  turn: Attempter,
): Stake | Refusal {
  const offer = world.peek('commitment', id);
  if (!offer?.matches('proposed')) {
    return refuse(
      'not_allowed',
      'That offer has lapsed. If the work is still wanted, commit to it.',
    );
  }
  const refusal = capacityRefusal(world);
  if (refusal) return refusal;

  const { deadline: promised } = offer.context;
  const deadline = promised > world.now ? promised : usualDeadline(world);
  const reason = 'accepted the offer';
  world.send('commitment', id, { type: 'assented', turn: turn.id, deadline, by, reason });
  // At once, so that a second offer in the same breath counts this one against the capacity.
  world.patch('commitments', { id }, { status: 'drafting' });
  return stakeIn(world, id, [], turn);
}

export interface Assignment
  extends Pick<Opening, 'key' | 'conversation' | 'sender' | 'deadline' | 'watcher'> {
  /** All that the agent and the writer are told of the work. */
  text: string;
}

/** Opens a commitment that no message brought. Its first attempt is a background turn. */
export function assign(
  world: World,
  { text, ...assignment }: Assignment,
): { id: string } | Refusal {
  if (!world.settings.commitments) return COMMITMENTS_OFF;

  const { conversation, sender } = assignment;
  const opening: Opening = {
    ...assignment,
    key: keyFreeIn(world, conversation, assignment.key),
    origin: conversation,
    message: '',
    request: { description: clip(text, 2_000), words: [text], heard: world.nextOrdinal() },
  };
  const recorded = record(world, opening);
  if (isRefusal(recorded)) return recorded;

  // What its turns leave behind, such as a pin to attend to, needs somebody to be for.
  world.send('conversation', conversation, {
    type: 'episode.began',
    sender,
    message: '',
    turn: `${recorded.id}.after`,
  });
  spawnCommitment(world, recorded.id, opening, null);
  return recorded;
}

export function allowanceRefusal(world: World, commitment: CommitmentContext): Refusal | undefined {
  const measure = shortfall(world, commitment);
  if (!measure) return undefined;
  return refuse(
    'allowance_spent',
    `${commitment.key} has used up its ${measure}. Only an operator can raise its allowance.`,
  );
}

/** Starts the next attempt, if the chart takes one now and the allowance covers it. */
export function startAttempt(world: World, id: string, turn: Attempter): Stake | Refusal {
  const commitment = world.peek('commitment', id);
  const event = { type: 'attempt.started', turn: turn.id } as const;
  if (!commitment?.can(event) || world.now >= commitment.context.deadline) {
    return refuse(
      'not_allowed',
      'It cannot be taken up now. Tell the requester what it is waiting for.',
    );
  }

  const refusal = allowanceRefusal(world, commitment.context);
  if (refusal) return refusal;

  world.send('commitment', id, event);
  return stakeIn(world, id, commitment.context.sponsors, turn);
}

/** Gives an attempt that waited for helpers its next turn, on the calls that it has left. */
export function continueAttempt(world: World, id: string, turn: Attempter): Stake | undefined {
  const commitment = world.peek('commitment', id);
  const event = { type: 'attempt.continued', turn: turn.id } as const;
  if (!commitment?.can(event)) return undefined;

  world.send('commitment', id, event);
  world.put('parts', { commitment: id, turn: turn.id, role: turn.role });
  return {
    commitment: id,
    accounts: [id, ...commitment.context.sponsors],
    calls: affordableCalls(world, id, world.settings.turn.calls),
    needsBaseline: false,
  };
}
