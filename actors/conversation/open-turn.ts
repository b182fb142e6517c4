/** Starts a conversation's turn: for whom it acts, what it owns, who pays, and what it is told. */

import { openAccount } from '../allowance.ts';
import { type Attempter, continueAttempt } from '../commitment/admission.ts';
import { extended } from '../extended.ts';
import { take, unreadBefore, unreadIn } from '../inbox.ts';
import { HOUR_MS } from '../limits.ts';
import { notify } from '../messages.ts';
import { chooseObligations } from '../obligation/in-turn.ts';
import { nudge } from '../prompts/notes.ts';
import { type InboxRow, must } from '../records.ts';
import { liveHelpers } from '../subagents.ts';
import { append, endOf } from '../transcript.ts';
import { turnLimits } from '../turn/launch.ts';
import type { Cause, Principal, Stake } from '../turn/protocol.ts';
import { deed, type World } from '../world.ts';
import { admit, attempt } from './admit.ts';
import { type ConversationContext, threadOf, turnOf } from './protocol.ts';

/** With a `sender`, helpers that act for anyone else carry on. */
export function stopTurnAndHelpers(world: World, conversation: string, sender?: string): void {
  const { context } = must(world.peek('conversation', conversation), 'The conversation');
  for (const helper of liveHelpers(world, conversation)) {
    if (!sender || world.peek('conversation', helper)?.context.errand?.sender === sender)
      world.send('conversation', helper, { type: 'dismissed' });
  }
  world.send('turn', turnOf(context), { type: 'stop' });
}

interface Plan extends Principal {
  stakes: Stake[];
  /** The messages that the turn is for. */
  opening: InboxRow[];
}

function planForMessage(world: World, conversation: string, turn: Attempter): Plan | undefined {
  const [first] = world.find('inbox', { conversation, kind: 'message' }, { limit: 1 });
  if (!first) return undefined;

  const [sender, message] = [must(first.sender, 'The sender'), first.body];
  world.send('conversation', conversation, {
    type: 'episode.began',
    sender,
    message,
    turn: turn.id,
  });
  return { origin: conversation, sender, message, ...admit(world, conversation, turn) };
}

function planInBackground(
  world: World,
  { id, errand, episode, agenda, served }: ConversationContext,
  cause: Cause,
  turn: Attempter,
): Plan | undefined {
  let stakes: Stake[] = [];
  if (cause === 'attempt') {
    stakes = attempt(world, must(served.at(-1), 'The commitment to attempt'), turn);
    if (stakes.length === 0) return undefined;
  } else if (cause === 'result') {
    const suspended = agenda.filter(({ phase }) => phase === 'suspended');
    stakes = suspended.flatMap(({ commitment }) => continueAttempt(world, commitment, turn) ?? []);
    if (stakes.length === 0 && !unreadIn(world, id).results) return undefined;
  }

  const owned = stakes[0] && world.peek('commitment', stakes[0].commitment)?.context;
  const { sender, message } = must(owned ?? errand ?? episode, 'The person that a turn acts for');
  return { origin: errand?.origin ?? id, sender, message, stakes, opening: [] };
}

/** The account for what one person's message gives rise to outside any commitment. */
export function episodeAccount(world: World, turn: string): string {
  const { calls } = world.settings.turn;
  const { tokens, cost } = world.settings.allowance;
  openAccount(world, turn, { calls, tokens, cost });
  return turn;
}

function skipTurn(world: World, context: ConversationContext, problem: string | null): void {
  const unread = unreadIn(world, context.id);
  world.send('conversation', context.id, {
    type: 'turn.ended',
    turn: turnOf(context),
    unread,
    suspended: [],
    reply: null,
    problem,
  });
}

export const openTurn = deed<'conversation', Cause>((world, { context }, cause) => {
  const { id: conversation, errand, episode } = context;
  const turn = { id: turnOf(context), role: errand ? 'helper' : 'agent' } as const;

  const plan =
    cause === 'message'
      ? planForMessage(world, conversation, turn)
      : planInBackground(world, context, cause, turn);
  if (!plan) return skipTurn(world, context, null);

  const { origin, sender, message, stakes } = plan;
  const [first] = plan.opening;
  const thread = threadOf(context);
  const reader = { id: turn.id, thread, origin };
  const { settings } = world;
  const outside = errand ? undefined : settings.outside;
  // An agent that runs elsewhere is handed its news when it next calls.
  if (!outside) take(world, reader, unreadBefore(world, conversation, first));

  const opening = cause === 'brief' ? 0 : endOf(world, thread);
  if (first) take(world, reader, plan.opening);
  else if (cause !== 'brief' && !outside) {
    const owned = stakes.map(({ commitment }) => commitment);
    append(world, reader, { role: 'user', text: nudge(world, context, cause, owned) });
  }

  if (!errand) {
    const said = first && world.get('messages', { conversation, role: 'user', id: first.body });
    chooseObligations(world, { id: turn.id, origin, sender, cause }, said?.text ?? '');
  }

  const serves = errand?.serves ?? [];
  for (const commitment of serves)
    world.put('parts', { commitment, turn: turn.id, role: turn.role });

  const isLoose = !first && !errand && stakes.length === 0;
  const isTalk = !errand && settings.commitments;
  world.spawn(
    'turn',
    conversation,
    extended(turn, {
      at: world.now,
      cause,
      parent: { kind: 'conversation' as const, id: conversation },
      conversation,
      origin,
      sender,
      message,
      thread,
      opening,
      limits: turnLimits(settings, isTalk ? settings.turn.conversationCalls : settings.turn.calls),
      accounts: isLoose
        ? [episodeAccount(world, must(episode, 'The episode').turn)]
        : (errand?.accounts ?? []),
      serves,
      stakes,
      owed: null,
      ...(outside && { silenceMs: Math.round(outside.silenceHours * HOUR_MS) }),
    }),
  );
});

/** For a turn that could not even be told of its own fault. */
export const abandonTurn = deed<'conversation'>((world, { context, event }) => {
  const turn = turnOf(context);
  if (event.type !== 'fault' || event.child !== turn) return;

  for (const { commitment } of world.find('parts', { turn })) {
    world.send('commitment', commitment, { type: 'fault', reason: event.reason });
  }
  if (world.get('messages', { turn, state: 'taken' })) {
    const text = `The agent could not answer: the host set its turn aside (${event.reason}). Ask again to retry.`;
    const reply = notify(world, context.id, { id: turn, text });
    world.patch('messages', { turn, state: 'taken' }, { state: 'failed', reply });
  }
  skipTurn(world, context, event.reason);
});
