/** Duties, one-off obligations and notes. */

import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { instant } from '../../../actors/kernel/text.ts';
import { OWES } from '../cast/readers.ts';
import type { Stage } from '../stage/stage.ts';
import { AGENT } from '../world/world.ts';
import { command, nth } from './command.ts';
import { duration, flag, msOf, number, oneOf } from './fields.ts';
import { markIn, roomAt, speaker, which } from './people.ts';

/** Plain intervals in UTC. Zones and calendars are left to the tests of `actors/time`. */
const RULES = {
  '2m': 'FREQ=MINUTELY;INTERVAL=2',
  '1h': 'FREQ=HOURLY',
  '1d': 'FREQ=DAILY',
  '7d': 'FREQ=WEEKLY',
  once: undefined,
};

/** Ends every obligation that would go on opening work. */
export function endDuties(stage: Stage): void {
  for (const { id } of stage.world.tables.find('obligations', { closedAt: null, act: true }))
    drop(stage, id);
}

function drop(stage: Stage, id: string): void {
  stage.world.note('operator', () => `drops ${id}`);
  stage.act('closeObligation', {
    agent: AGENT,
    id,
    reason: 'enough',
    status: 'dropped',
    basis: 'wont_do',
    force_terminate: true,
  });
}

export const LEDGER = {
  oblige: command({
    weight: 3,
    fields: {
      which,
      every: oneOf('2m', '2m', '2m', '1h', '1h', '1d', '7d', 'once'),
      times: number(1, 2, 3, 3, 6),
      after: duration('2s', '2s', '1m'),
      by: oneOf('the host', 'the host', 'the host', 'word'),
    },
    run(stage, { which, every, times, after, by }) {
      const { world } = stage;
      const room = roomAt(stage, which);
      if (!room) return;
      // Its commitments take their keys from the first words.
      const statement = `${room}-duty${world.stamp().order} is owed by then: ${markIn(stage, room)}`;
      const due = instant(Math.ceil((world.now + msOf(after)) / SECOND_MS) * SECOND_MS);
      const rrule = RULES[every] && `${RULES[every]};COUNT=${times}`;
      world.note(speaker(room), () => `records ${statement}, ${rrule ?? 'once'} from ${due}`);
      stage.act('recordObligation', {
        agent: AGENT,
        conversation: room,
        by: speaker(room),
        statement,
        due,
        rrule,
        timeZone: 'UTC',
        act: by === 'the host',
      });
    },
  }),

  /** `isLate` names an occurrence that has been settled already. */
  settle: command({
    weight: 4,
    fields: { which, action: oneOf('waive', 'satisfy', 'satisfy', 'drop'), isLate: flag() },
    run(stage, { which, action, isLate }) {
      const { tables } = stage.world;
      const row = nth(tables.find('obligations', { closedAt: null }), which);
      if (!row) return;
      if (action === 'drop' || !row.schedule || !row.due) return drop(stage, row.id);

      const settled = isLate ? tables.find('occurrences', { obligation: row.id }) : [];
      const occurrence = instant(settled.at(-1)?.dueAt ?? row.due.at);
      stage.world.note('operator', () => `${action} ${row.id} at ${occurrence}`);
      stage.act(`${action}Occurrence`, { agent: AGENT, id: row.id, occurrence, reason: 'I know' });
    },
  }),

  send_note: command({
    weight: 3,
    fields: { which, isUntrusted: flag() },
    run(stage, { which, isUntrusted }) {
      const room = roomAt(stage, which);
      if (!room) return;
      const [by, marks] = [speaker(room), [markIn(stage, room), markIn(stage, room)]];
      const text = marks.map((mark) => `${OWES} ${mark} by tomorrow.`).join('\n');
      stage.world.note(by, () => `sends a note to ${room}: ${text}`);
      stage.act('sendNote', { agent: AGENT, conversation: room, by, text, trusted: !isUntrusted });
    },
  }),

  erase_note: command({
    weight: 2,
    fields: { which },
    run(stage, { which }) {
      const note = nth(stage.world.tables.find('notes'), which);
      if (!note) return;
      stage.world.note('operator', () => `erases the note ${note.id}`);
      stage.act('eraseNote', { agent: AGENT, id: note.id });
    },
  }),
};
