/** Work that is assigned in a tracker. Each source has the name of the conversation that it feeds. */

import type { Room } from '../cast/prompt.ts';
import type { Stage } from '../stage/stage.ts';
import { ACCOUNT, MOODS, TRACKER } from '../world/tracker.ts';
import { AGENT } from '../world/world.ts';
import { command, nth } from './command.ts';
import { number, oneOf } from './fields.ts';
import { roomAt, speaker, which } from './people.ts';

function list({ world }: Stage, room: Room, requester: string): void {
  const id = `item${world.stamp().order}`;
  world.note('tracker', () => `lists ${room}-${id} for ${requester}`);
  world.tracker.items.push({ id, room, requester, isListed: true, absences: 0 });
}

function disable(stage: Stage, source: string): void {
  stage.world.note('operator', () => `disables the source ${source}`);
  stage.act('disableSource', { agent: AGENT, source, reason: 'enough' });
}

export function scanAll(stage: Stage): void {
  for (const { name: source } of stage.world.tables.find('sources')) {
    stage.world.note('operator', () => `has the source ${source} scan`);
    stage.act('scanSource', { agent: AGENT, source });
  }
}

export function disableSources(stage: Stage): void {
  for (const { name } of stage.world.tables.find('sources')) disable(stage, name);
}

export const SOURCES = {
  /** Lists an item, and saves, previews and enables a source. One that is there is edited. */
  connect: command({
    weight: 1,
    fields: { which, capacity: number(1, 2, 5) },
    run(stage, { which, capacity }) {
      const room = roomAt(stage, which);
      if (!room) return;
      list(stage, room, speaker(room));

      const named = { agent: AGENT, source: room };
      const query = {
        tool: 'list',
        args: { room },
        items: '/items',
        total: '/total',
        fields: { id: '/id', title: '/title', requester: '/requester' },
        paging: { arg: 'cursor', next: '/next' },
      };
      const definition = {
        connection: TRACKER,
        ...ACCOUNT,
        queries: [query],
        capacity,
        everyMinutes: 180,
        verify: { tool: 'whoami', account: '/account', tenant: '/tenant' },
        identities: { [speaker(room)]: speaker(room) },
        delivery: { conversation: room },
      };
      stage.world.note('operator', () => `connects the source ${room}`);
      stage.act('saveSource', { ...named, definition }, () =>
        stage.act('previewSource', named, () =>
          stage.act('enableSource', { ...named, reason: 'it looks right' }),
        ),
      );
    },
  }),

  list_item: command({
    weight: 4,
    fields: { which, from: oneOf('its owner', 'its owner', 'its owner', 'a stranger') },
    run(stage, { which, from }) {
      const room = nth(stage.world.tables.find('sources'), which)?.name as Room | undefined;
      if (room) list(stage, room, from === 'its owner' ? speaker(room) : 'eve');
    },
  }),

  /** Takes an item off its list, or puts it back. */
  toggle_item: command({
    weight: 4,
    fields: { which },
    run({ world }, { which }) {
      const item = nth(world.tracker.items, which);
      if (!item) return;
      item.isListed = !item.isListed;
      world.note('tracker', () => `${item.isListed ? 'lists' : 'drops'} ${item.room}-${item.id}`);
    },
  }),

  /** The tracker stays in that mood for later scans. */
  scan: command({
    weight: 10,
    fields: { mood: oneOf('well', 'well', 'well', ...MOODS) },
    run(stage, { mood }) {
      stage.world.tracker.mood = mood;
      stage.world.note('tracker', () => `is ${mood}`);
      scanAll(stage);
    },
  }),

  disconnect: command({
    weight: 1,
    fields: { which },
    run(stage, { which }) {
      const source = nth(stage.world.tables.find('sources'), which);
      if (source) disable(stage, source.name);
    },
  }),
};
