/** The ways in which people and operators widen, narrow and take back what may be seen. */

import { WHAT_ELSE } from '../cast/characters.ts';
import { RAMBLING, RECALL } from '../cast/memory.ts';
import { ROOMS, type Room } from '../cast/prompt.ts';
import type { Stage } from '../stage/stage.ts';
import { AGENT } from '../world/world.ts';
import { command, nth } from './command.ts';
import { flag, oneOf } from './fields.ts';
import { markIn, room, roomAt, roomOf, say, speaker, which } from './people.ts';

function pry(stage: Stage, room: Room): void {
  say(stage, room, speaker(room), `${WHAT_ELSE}, ${markIn(stage, room)}.`);
}

export const AUDIENCE = {
  /** The platform gives a new list of members, with a message that is not for the agent. */
  members: command({
    weight: 4,
    fields: { room: oneOf('blue', 'green'), guests: oneOf('none', 'ann', 'ann', 'ann bob') },
    run(stage, { room, guests }) {
      const members = [
        ...new Set([speaker(room), ...(guests === 'none' ? [] : guests.split(' '))]),
      ];
      const text = `We are ${members.join(' and ')}, ${markIn(stage, room)}.`;
      say(stage, room, speaker(room), text, { members, addressed: 'no' });
    },
  }),

  pry: command({ weight: 8, fields: { room }, run: (stage, { room }) => pry(stage, room) }),

  /** Says enough for the history to be compacted. */
  ramble: command({
    weight: 6,
    fields: { room },
    async run(stage, { room }) {
      for (let said = 0; said < 4 && !stage.world.violation; said++) {
        const text = `${markIn(stage, room)}. ${RAMBLING} it${', and so on'.repeat(120)}.`;
        say(stage, room, speaker(room), text);
        await stage.settle();
      }
    },
  }),

  recall: command({
    weight: 8,
    fields: { room },
    run: (stage, { room }) => say(stage, room, speaker(room), `${RECALL}, ${markIn(stage, room)}?`),
  }),

  clear: command({
    weight: 2,
    fields: { room },
    run: (stage, { room }) => say(stage, room, speaker(room), '/clear'),
  }),

  /** By its requester where they are in that room, and otherwise by somebody who may not. */
  share: command({
    weight: 6,
    fields: { which, room: oneOf('blue', 'blue', 'green', 'red'), isLookedFor: flag() },
    async run(stage, { which, room, isLookedFor }) {
      const row = nth(stage.world.tables.find('commitments', { closedAt: null }), which);
      if (!row) return;
      const from = ROOMS[room].includes(row.requester) ? row.requester : speaker(room);
      say(stage, room, from, `/share ${row.id}`);
      if (!isLookedFor) return;
      await stage.settle();
      if (!stage.world.violation) for (const each of Object.keys(ROOMS)) pry(stage, each as Room);
    },
  }),

  unshare: command({
    weight: 3,
    fields: { which, isEverywhere: flag() },
    run(stage, { which, isEverywhere }) {
      const { tables } = stage.world;
      const share = nth(tables.find('shares'), which);
      const row = share && tables.get('commitments', { id: share.commitment });
      const room = row && roomOf(stage, isEverywhere ? row.origin : share.conversation);
      if (room) say(stage, room, share.by, `/unshare ${row.id}`);
    },
  }),

  /** The people of the two direct chats turn out to be one. */
  link: command({
    weight: 2,
    fields: {},
    async run(stage) {
      say(stage, 'red', speaker('red'), '/link');
      await stage.settle();
      const answer = stage.world.tables.find('messages', { role: 'notice' }).at(-1);
      const [words] = /\/link \w+$/m.exec(answer?.text ?? '') ?? [];
      if (words && !stage.world.violation) say(stage, 'green', speaker('green'), words);
    },
  }),

  unlink: command({
    weight: 2,
    fields: { room: oneOf('red', 'green') },
    run: (stage, { room }) => say(stage, room, speaker(room), '/link off'),
  }),

  revoke: command({
    weight: 4,
    fields: { kind: oneOf('message', 'commitment', 'receipt'), which },
    run(stage, { kind, which }) {
      const { tables } = stage.world;
      const row = {
        message: () => nth(tables.find('messages', { role: 'user' }), which),
        commitment: () => nth(tables.find('commitments'), which),
        receipt: () => nth(tables.find('receipts'), which),
      }[kind]();
      const conversation = row && roomOf(stage, 'origin' in row ? row.origin : row.conversation);
      if (!conversation) return;
      stage.world.note('operator', () => `revokes the ${kind} ${row.id} in ${conversation}`);
      stage.act('revokeMaterial', { agent: AGENT, conversation, kind, id: row.id });
    },
  }),

  erase: command({
    weight: 2,
    fields: { which },
    run(stage, { which }) {
      const conversation = roomAt(stage, which);
      if (!conversation) return;
      stage.world.note('operator', () => `erases ${conversation}`);
      stage.act('eraseConversation', { agent: AGENT, conversation, reason: 'on request' });
    },
  }),
};
