/** What people in conversations do. */

import { GO_THROUGH, ON_REFLECTION } from '../cast/characters.ts';
import { ROOMS, type Room } from '../cast/prompt.ts';
import { CARRY_ON, REQUEST } from '../cast/readers.ts';
import { doneCheck } from '../cast/scene.ts';
import { PLATFORM } from '../stage/chat.ts';
import type { InputOf, Stage } from '../stage/stage.ts';
import { AGENT } from '../world/world.ts';
import { command, nth } from './command.ts';
import { duration, flag, number, oneOf } from './fields.ts';

type Message = InputOf<'sendMessage'>;

export const room = oneOf<Room>('red', 'green', 'blue');
export const which = number(0, 0, 1, 2, 3);

export function say(
  stage: Stage,
  room: Room,
  from: string,
  text: string,
  extras?: Partial<Message>,
): void {
  const { world } = stage;
  world.note(from, () => `in ${room}: ${text}`);
  stage.act('sendMessage', {
    agent: AGENT,
    id: `m${world.stamp().order}`,
    conversation: room,
    from,
    text,
    audience: ROOMS[room],
    ...(room !== 'red' && { connector: PLATFORM }),
    ...extras,
  });
}

export const speaker = (room: Room, isGuest = false): string =>
  ROOMS[room].at(isGuest ? -1 : 0) ?? '';

export const markIn = ({ world }: Stage, room: Room): string => `${room}#${world.stamp().order}`;

export function roomOf({ world }: Stage, conversation: string): Room | undefined {
  const name = world.nameOf(conversation);
  return name in ROOMS ? (name as Room) : undefined;
}

/** One of the conversations that have begun. */
export function roomAt(stage: Stage, position: number): Room | undefined {
  return roomOf(stage, nth(stage.world.tables.find('conversations'), position)?.id ?? '');
}

/** The requester of open work comes back to it. */
function comeBack(stage: Stage, position: number, text: string): void {
  const row = nth(stage.world.tables.find('commitments', { closedAt: null }), position);
  const room = row && roomOf(stage, row.origin);
  if (!room) return;
  const isCommand = text === '/confirm' || text === 'stop';
  say(stage, room, row.requester, isCommand ? text : `${text}, ${markIn(stage, room)}.`);
}

export const PEOPLE = {
  ask: command({
    weight: 8,
    fields: { room, isGuest: flag() },
    run(stage, { room, isGuest }) {
      const text = `${REQUEST} ${markIn(stage, room)}.`;
      say(stage, room, speaker(room, isGuest), text);
    },
  }),

  /** A message that is a commitment from the start, on the sender's own terms. */
  assign: command({
    weight: 4,
    fields: {
      room,
      card: oneOf('none', 'judged', 'exact', 'attested'),
      deadline: duration('2h', '2h', '5s', '40s', '10m', '3d'),
      isReviewed: flag(),
    },
    run(stage, { room, card, deadline, isReviewed }) {
      const serial = stage.world.stamp().order;
      const [key, text] = [`commitment:${room}-job${serial}`, `${room}#${serial}`];
      const criteria = {
        none: undefined,
        judged: [{ id: 'a', text }],
        exact: [{ id: 'a', text, check: doneCheck(key) }],
        attested: (['operator', 'requester'] as const).map((id) => ({ id, text, attest: id })),
      }[card];
      say(stage, room, speaker(room), `Have ${text} done within ${deadline}.`, {
        commit: { key, deadline, ...(isReviewed && { review: '20s' }) },
        ...(criteria && { card: { criteria } }),
      });
    },
  }),

  follow_up: command({
    weight: 10,
    fields: {
      which,
      text: oneOf(CARRY_ON, CARRY_ON, CARRY_ON, GO_THROUGH, GO_THROUGH, '/confirm', 'stop'),
    },
    run: (stage, { which, text }) => comeBack(stage, which, text),
  }),

  change_mind: command({
    weight: 6,
    fields: { which },
    run: (stage, { which }) => comeBack(stage, which, ON_REFLECTION),
  }),

  order: command({
    weight: 1,
    fields: { room, isGuest: flag(), text: oneOf('stop', '/clear', '/confirm', '/commitments') },
    run: (stage, { room, isGuest, text }) => say(stage, room, speaker(room, isGuest), text),
  }),

  /** As a client does when it has had no answer, or has forgotten that it had one. */
  resend: command({
    weight: 2,
    fields: { which },
    run(stage, { which }) {
      const sent = stage.world.record.acts.filter(({ operation }) => operation === 'sendMessage');
      const message = nth(sent, which)?.input as Message | undefined;
      if (!message) return;
      stage.world.note(message.from, () => `sends ${message.id} again: ${message.text}`);
      stage.act('sendMessage', message);
    },
  }),
};
