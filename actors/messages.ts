/** What the host and the agent say to the people in a conversation. */

import type { Premise } from './delivery/protocol.ts';
import { tellModel } from './inbox.ts';
import type { MessageRow, Reads } from './records.ts';
import type { World } from './world.ts';

type Draft = Pick<MessageRow, 'conversation' | 'role' | 'id' | 'text'> & Partial<MessageRow>;

/** Stores a message where the conversation's people see it. */
export function post(world: World, draft: Draft, premise: Premise | null = null): MessageRow {
  const row: MessageRow = {
    agent: world.agent,
    ordinal: world.nextOrdinal(),
    at: world.now,
    sender: null,
    statusLine: null,
    state: null,
    turn: null,
    reply: null,
    commitment: null,
    extra: null,
    ...draft,
  };
  world.put('messages', row);

  const { id, role, text, statusLine } = row;
  world.announce(row.conversation, {
    type: 'message',
    id,
    role,
    text,
    ...(statusLine !== null && { statusLine }),
    ...(row.commitment !== null && { commitment: row.commitment }),
  });

  const { conversation, agent, ordinal } = row;
  if (role !== 'user' && world.get('conversations', { id: conversation })?.connector) {
    const delivery = world.newId('d');
    const blank = { platformId: null, problem: null, decidedBy: null, closedAt: null };
    world.put('deliveries', {
      id: delivery,
      agent,
      ordinal,
      conversation,
      role,
      state: 'owed',
      ...blank,
    });
    world.spawn('delivery', conversation, { id: delivery, conversation, premise });
  }
  return row;
}

export interface Notice {
  /** Derived from the occasion, so that the same occasion is told once. */
  id: string;
  text: string;
  commitment?: string;
  premise?: Premise;
  /** The model normally hears what its people were told. `false` keeps it from the model. */
  news?: string | false;
}

/** Speaks as the host, and gives the notice's ordinal. */
export function notify(world: World, conversation: string, notice: Notice): number {
  const { id, text, commitment = null, news = `The host told the people here: ${text}` } = notice;
  const earlier = world.get('messages', { conversation, role: 'notice', id });
  if (earlier) return earlier.ordinal;

  if (news) tellModel(world, conversation, news);
  return post(world, { conversation, role: 'notice', id, text, commitment }, notice.premise)
    .ordinal;
}

/** The messages that a turn has read and owes an answer, oldest first. */
export function takenBy(reads: Reads, turn: string): MessageRow[] {
  return reads.find('messages', { turn, state: 'taken' });
}

/** The text as people see it. */
export function shownText({
  text,
  statusLine,
  state,
}: Pick<MessageRow, 'text' | 'statusLine'> & Partial<Pick<MessageRow, 'state'>>): string {
  if (state === 'withheld') return '[withheld]';
  return statusLine === null ? text : `${text}\n\n${statusLine}`;
}
