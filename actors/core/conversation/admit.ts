/** The work that a turn's opening messages bring with them. It is taken up before any model call. */

import { isRefusal, type Refusal } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { clip } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import {
  type Attempter,
  acceptOffer,
  COMMITMENTS_OFF,
  keyFreeIn,
  openCommitment,
  startAttempt,
} from '../commitment/admission.ts';
import type { InboxRow, MessageRow, Work } from '../protocols/rows.ts';
import type { AttemptBudget } from '../protocols/turn.ts';
import { shortfall } from '../tables/accounts.ts';
import { tellModel } from '../tables/inbox.ts';
import { notify } from '../tables/notices.ts';
import { OPENING_MESSAGES } from './queue.ts';

/** The next attempt, or nothing if its reason has gone, it is too late or it cannot be paid for. */
export function attempt(tx: AgentTransaction, id: string, turn: Attempter): AttemptBudget[] {
  const budget = startAttempt(tx, id, turn);
  if (!isRefusal(budget)) return [budget];

  const context = tx.peek('commitment', id)?.context;
  const measure = context && shortfall(tx, context);
  if (measure) {
    // A person's answer ends the wait even when there is nothing left to act on it with.
    if (context.wait)
      tx.send('commitment', id, { type: 'resumed', by: context.sender, reason: 'answered' });
    tx.send('commitment', id, { type: 'allowance.spent', measure });
  } else if (context && tx.now >= context.deadline) {
    tx.send('commitment', id, { type: 'attempt.too_late' });
  }
  return [];
}

function open(
  tx: AgentTransaction,
  message: MessageRow,
  work: Work,
  turn: Attempter,
): AttemptBudget | Refusal {
  const { conversation, text, ordinal, id } = message;
  const { description, earlier, aboutDue, ...terms } = work;
  const opening = {
    ...terms,
    key: keyFreeIn(tx, conversation, work.key),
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
  const budget = openCommitment(tx, opening, turn);
  if (aboutDue && !isRefusal(budget)) {
    const next = work.deadline ? 'Tell the requester.' : 'The usual deadline applies; say so.';
    const news = `The host recorded the request as ${opening.key}. Its ${aboutDue}\n${next}`;
    tellModel(tx, conversation, news);
  }
  return budget;
}

/** Whatever is refused here, the message is still answered. */
function workOf(tx: AgentTransaction, message: MessageRow, turn: Attempter): AttemptBudget[] {
  const { conversation, id, sender, extra } = message;
  const { work, offers = [] } = extra ?? {};
  const wanted = [
    ...(work ? [() => open(tx, message, work, turn)] : []),
    ...offers.map((offer) => () => acceptOffer(tx, offer, must(sender, 'The sender'), turn)),
  ];

  return wanted.flatMap((takeUp) => {
    const budget = tx.settings.commitments ? takeUp() : COMMITMENTS_OFF;
    if (!isRefusal(budget)) return [budget];

    const { code, message: reason } = budget.error;
    tellModel(tx, conversation, `${code}: ${reason}`);
    const because = code === 'not_allowed' ? 'offer_lapsed' : 'no_room';
    const notice = { kind: 'not_recorded', because } as const;
    notify(tx, conversation, { id: `unrecorded:${id}`, notice, news: false });
    return [];
  });
}

/** The sender's own open work, out of the message that this one steers. */
function steeredBy(tx: AgentTransaction, { conversation, sender, extra }: MessageRow): string[] {
  const turn =
    extra?.steers && tx.get('messages', { conversation, role: 'user', id: extra.steers })?.turn;
  return (turn ? tx.find('commitment_turns', { turn }) : [])
    .flatMap(({ commitment: id }) => tx.get('commitments', { id, closedAt: null }) ?? [])
    .filter(({ requester }) => requester === sender)
    .map(({ id }) => id);
}

/** The messages that open the next turn, and its budgets for their work. */
export function admit(
  tx: AgentTransaction,
  conversation: string,
  turn: Attempter,
): { opening: InboxRow[]; budgets: AttemptBudget[] } {
  const queued = tx.find('inbox', { conversation, kind: 'message' }, { limit: OPENING_MESSAGES });
  const end = queued.findIndex(
    ({ sender, ownTurn }, index) => index > 0 && (ownTurn || sender !== queued[0]?.sender),
  );
  const run = queued.slice(0, end === -1 ? undefined : end).map((item) => ({
    item,
    message: must(tx.get('messages', { conversation, ordinal: item.ordinal }), 'The message'),
  }));

  // Those behind the last one that brings work are read at the first call, as far as they fit.
  const last = run.findLastIndex(
    ({ item, message }) => item.answers ?? message.extra?.work ?? message.extra?.offers,
  );
  const taken = run.slice(0, Math.max(0, last) + 1);
  const answered = new Set(
    taken.flatMap(({ item, message }) => item.answers ?? steeredBy(tx, message)),
  );
  const budgets = [
    ...[...answered].flatMap((id) => attempt(tx, id, turn)),
    ...taken.flatMap(({ message }) => workOf(tx, message, turn)),
  ];
  return { opening: taken.map(({ item }) => item), budgets };
}
