/**
 * With `holdReplies`, a reply that could call work done is kept from its people until that work has
 * passed, in the attempt that the reply was written in. Otherwise nobody is ever shown it.
 */

import { readDocument } from '../../kernel/documents.ts';
import {
  type ActorView,
  type AgentReader,
  type AgentTransaction,
  hostAction,
} from '../../kernel/transaction.ts';
import { MOVING, statusOf } from '../protocols/commitment-status.ts';
import { react } from '../protocols/feature.ts';
import type { MessageRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { keepAnswer } from '../tables/answers.ts';
import { commitmentIdsOf } from '../tables/follow-ups.ts';
import { type HeldReply, heldReplies, keepHeldReplies } from '../tables/held-replies.ts';
import { tellModel } from '../tables/inbox.ts';
import { moveMessage, post, takenBy } from '../tables/messages.ts';
import { notify } from '../tables/notices.ts';
import { statusLine } from './notices.ts';

/** How far back to look for the word that took a reply's place. */
const RECENT_MESSAGES = 200;

const HELD =
  'Nobody has seen your last reply: the host shows it only if the work passes as it stands. Until you are told ' +
  'that it was shown, do not call the work done, and put in your next answer all of it that they still need.';

/** Work that rests may be judged as it stands, too. */
export function isMoving(commitment: ActorView<'commitment'> | undefined): boolean {
  if (!commitment) return false;
  return commitment.hasTag('verifying') || MOVING.includes(statusOf(commitment));
}

function isCompleted(reader: AgentReader, id: string): boolean {
  return reader.peek('commitment', id)?.matches({ closed: 'completed' }) === true;
}

/**
 * The turn's own unproved work. A turn with none may still be asked "is it done?" by the same
 * person, or read a helper's late result for a request whose work waits or has ended unproved.
 */
function unprovedWork(reader: AgentReader, turn: TurnContext): string[] {
  const { origin, sender, cause, message: id } = turn;
  const isUnproved = (work: string): boolean => !isCompleted(reader, work);
  const own = reader.find('commitment_turns', { turn: turn.id });
  if (own.length > 0) return own.map(({ commitment }) => commitment).filter(isUnproved);

  const moving = reader
    .find('commitments', { origin, closedAt: null, requester: sender })
    .map((row) => row.id)
    .filter((work) => isMoving(reader.peek('commitment', work)));
  const request =
    cause === 'result' && reader.get('messages', { conversation: origin, role: 'user', id });
  const requested = request ? commitmentIdsOf(reader, request).filter(isUnproved) : [];
  return [...new Set([...moving, ...requested])];
}

/** Once for a turn, and only if somebody waits on it. */
export function signOfWork(tx: AgentTransaction, { id, origin }: TurnContext): number | null {
  if (!tx.settings.holdReplies || !tx.get('messages', { turn: id, state: 'taken' })) return null;
  return notify(tx, origin, { id: `working:${id}`, notice: { kind: 'working' }, news: false });
}

/** Gives `false` for a reply that may go out at once. */
export function holdReply(tx: AgentTransaction, turn: TurnContext, text: string): boolean {
  const ids = tx.settings.holdReplies && turn.role === 'agent' ? unprovedWork(tx, turn) : [];
  if (ids.length === 0) return false;

  const { id, origin, sender, owns, cause } = turn;
  const since = takenBy(tx, id)[0]?.ordinal ?? null;
  // Nobody waits on it, and no verdict on it is to come.
  if (since === null && owns.length === 0 && cause !== 'result') return true;

  // A verifier reads only the latest answer for its work.
  const earlier = heldReplies(tx, origin).map((reply) =>
    reply.work.some((work) => owns.includes(work.id)) ? { ...reply, text: null } : reply,
  );
  const work = ids.map((id) => ({ id, attempt: tx.peek('commitment', id)?.context.attempts ?? 0 }));
  keepHeldReplies(tx, origin, [...earlier, { turn: id, sender, text, work, since }]);
  moveMessage(tx, { turn: id }, 'turn answered', { reply: signOfWork(tx, turn) });
  tellModel(tx, origin, HELD);
  reviewHeldReplies(tx, origin);
  return true;
}

function canStillPass(reader: AgentReader, { work }: HeldReply): boolean {
  return work.every(({ id, attempt }) => {
    const commitment = reader.peek('commitment', id);
    const isAlive = commitment?.matches('active') || isCompleted(reader, id);
    return isAlive && commitment?.context.attempts === attempt;
  });
}

/** Shows the replies that waited for this work alone. */
export const releaseReplies = hostAction<'commitment'>((tx, { context }) => {
  const { id: commitment, origin } = context;
  const all = heldReplies(tx, origin);
  const passed = all.filter(
    (reply) =>
      reply.text !== null &&
      reply.work.every(({ id }) => isCompleted(tx, id)) &&
      canStillPass(tx, reply),
  );
  if (passed.length === 0) return;

  keepHeldReplies(
    tx,
    origin,
    all.filter((reply) => !passed.includes(reply)),
  );
  for (const { turn, sender, text } of passed) {
    const line = statusLine(tx, origin, turn, commitment);
    const draft = { conversation: origin, id: turn, text: text ?? '', statusLine: line };
    const reply = post(tx, { ...draft, role: 'agent' });
    moveMessage(tx, { turn }, 'held reply replaced or shown', { reply: reply.ordinal });
    react(tx, 'reply.released', { turn: { id: turn, origin, sender }, reply });
  }
  tellModel(tx, origin, 'Your held reply has now been shown.');

  const answer = readDocument(tx, commitment, 'answer');
  if (answer?.isHeld && passed.some(({ turn }) => turn === answer.turn))
    keepAnswer(tx, context, { ...answer, delivered: true });
});

/** What people were told in place of a reply: a later one that passed, or where the work stands. */
function wordInstead(
  reader: AgentReader,
  origin: string,
  { work, since }: HeldReply,
): MessageRow | undefined {
  const range = { after: since ?? 0, newestFirst: true, limit: RECENT_MESSAGES };
  const said = reader
    .find('messages', { conversation: origin }, range)
    .filter(({ role }) => role !== 'user');
  const hasPassed = work.every(({ id }) => isCompleted(reader, id));
  const isLaterReply = ({ role, id: turn }: MessageRow): boolean =>
    role === 'agent' &&
    work.some(({ id }) => reader.get('commitment_turns', { commitment: id, turn }));
  const isAboutWork = ({ id, commitment }: MessageRow): boolean =>
    work.some((one) => one.id === commitment && hasPassed === isCompleted(reader, one.id)) &&
    !id.includes(':many_waits:');
  return (hasPassed ? said.find(isLaterReply) : undefined) ?? said.find(isAboutWork) ?? said[0];
}

/** Follows whenever work comes to rest: nobody is left waiting for a reply that is not on its way. */
export function reviewHeldReplies(tx: AgentTransaction, origin: string): void {
  const all = heldReplies(tx, origin);
  if (all.length === 0) return;

  const reviewed = all.map((held): HeldReply => {
    const reply = canStillPass(tx, held) ? held : { ...held, text: null };
    if (held.since === null || held.work.some(({ id }) => isMoving(tx.peek('commitment', id))))
      return reply;

    const word = wordInstead(tx, origin, held)?.ordinal ?? null;
    moveMessage(tx, { turn: held.turn }, 'held reply replaced or shown', { reply: word });
    return { ...reply, since: null };
  });
  keepHeldReplies(tx, origin, reviewed);
}
