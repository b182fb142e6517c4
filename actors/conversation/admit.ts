/** The work that a turn's opening messages bring with them. It is taken up before any model call. */

import { shortfall } from '../allowance.ts';
import {
  type Attempter,
  acceptOffer,
  COMMITMENTS_OFF,
  keyFreeIn,
  openCommitment,
  startAttempt,
} from '../commitment/admission.ts';
import { tellModel } from '../inbox.ts';
import { notify } from '../messages.ts';
import { type InboxRow, type MessageRow, must } from '../records.ts';
import { isRefusal, type Refusal } from '../refusal.ts';
import { clip } from '../text.ts';
import type { Stake } from '../turn/protocol.ts';
import type { World } from '../world.ts';
import type { Work } from './accept.ts';
import { OPENING_MESSAGES } from './queue.ts';

/** The next attempt, or nothing if its reason has gone, it is too late or it cannot be paid for. */
export function attempt(world: World, id: string, turn: Attempter): Stake[] {
  const stake = startAttempt(world, id, turn);
  if (!isRefusal(stake)) return [stake];

  const context = world.peek('commitment', id)?.context;
  const measure = context && shortfall(world, context);
  if (measure) {
    // A person's answer ends the wait even when there is nothing left to act on it with.
    if (context.wait)
      world.send('commitment', id, { type: 'resumed', by: context.sender, reason: 'answered' });
    world.send('commitment', id, { type: 'allowance.spent', measure });
  } else if (context && world.now >= context.deadline) {
    world.send('commitment', id, { type: 'attempt.too_late' });
  }
  return [];
}

function open(world: World, message: MessageRow, work: Work, turn: Attempter): Stake | Refusal {
  const { conversation, text, ordinal, id } = message;
  const { description, earlier, aboutDue, ...terms } = work;
  const opening = {
    ...terms,
    key: keyFreeIn(world, conversation, work.key),
    conversation,
    origin: conversation,
    sender: must(message.sender, 'The sender'),
    message: id,
    request: {
      description: description ?? (work.card?.summary || clip(text, 2_000)),
      words: earlier === undefined ? [text] : [earlier, text],
      heard: ordinal,
    },
  };
  const stake = openCommitment(world, opening, turn);
  if (aboutDue && !isRefusal(stake)) {
    const next = work.deadline ? 'Tell the requester.' : 'The usual deadline applies; say so.';
    const news = `The host recorded the request as ${opening.key}. Its ${aboutDue}\n${next}`;
    tellModel(world, conversation, news);
  }
  return stake;
}

/** Whatever is refused here, the message is still answered. */
function workOf(world: World, message: MessageRow, turn: Attempter): Stake[] {
  const { conversation, id, sender, extra } = message;
  const { work, offers = [] } = extra ?? {};
  const wanted = [
    ...(work ? [() => open(world, message, work, turn)] : []),
    ...offers.map((offer) => () => acceptOffer(world, offer, must(sender, 'The sender'), turn)),
  ];

  return wanted.flatMap((takeUp) => {
    const stake = world.settings.commitments ? takeUp() : COMMITMENTS_OFF;
    if (!isRefusal(stake)) return [stake];

    const { code, message: reason } = stake.error;
    tellModel(world, conversation, `${code}: ${reason}`);
    const because =
      code === 'not_allowed'
        ? 'The offer has lapsed.'
        : 'The agent is full or has commitments off.';
    const text = `This request was not recorded as a commitment, so nothing will verify it. ${because}`;
    notify(world, conversation, { id: `unrecorded:${id}`, text, news: false });
    return [];
  });
}

/** The messages that open the next turn, and its stakes in their work. */
export function admit(
  world: World,
  conversation: string,
  turn: Attempter,
): { opening: InboxRow[]; stakes: Stake[] } {
  const queued = world.find(
    'inbox',
    { conversation, kind: 'message' },
    { limit: OPENING_MESSAGES },
  );
  const end = queued.findIndex(
    ({ sender, ownTurn }, index) => index > 0 && (ownTurn || sender !== queued[0]?.sender),
  );
  const run = queued.slice(0, end === -1 ? undefined : end).map((item) => ({
    item,
    message: must(world.get('messages', { conversation, ordinal: item.ordinal }), 'The message'),
  }));

  // Those behind the last one that brings work are read at the first call, as far as they fit.
  const last = run.findLastIndex(
    ({ item, message }) => item.answers ?? message.extra?.work ?? message.extra?.offers,
  );
  const taken = run.slice(0, Math.max(0, last) + 1);
  const answered = new Set(taken.flatMap(({ item }) => item.answers ?? []));
  const stakes = [
    ...[...answered].flatMap((id) => attempt(world, id, turn)),
    ...taken.flatMap(({ message }) => workOf(world, message, turn)),
  ];
  return { opening: taken.map(({ item }) => item), stakes };
}
