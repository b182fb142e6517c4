/** A source opens one commitment for an item, and only a whole listing without the item ends it. */

import assert from 'node:assert';
import type { TrackerItem } from '../world/tracker.ts';
import type { Hooks } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

export function sources(world: World): Partial<Hooks> {
  const { tables, tracker } = world;
  /** Each item's latest commitment, and how often it had been found absent before it was listed for it. */
  const work = new Map<TrackerItem, { id: string; absences: number }>();
  const known = new Set<string>();
  const enabled = new Set<string>();

  function checkOpening(item: TrackerItem, id: string, key: string): void {
    const row = tables.get('commitments', { id });
    assert(enabled.has(item.room), `${key} was opened by a source that is not enabled.`);
    assert(row?.requester === item.requester, `${key} was opened for ${item.requester}, unmapped.`);

    const earlier = work.get(item);
    if (earlier) {
      const { status, closedAt } = tables.get('commitments', { id: earlier.id }) ?? {};
      const wasGone = item.absences > earlier.absences;
      assert(
        closedAt !== null && status !== 'completed' && wasGone,
        `${key} is a second commitment for its item. The first is ${status}.`,
      );
    }
    world.saw(earlier ? 'item_reopened' : 'item_opened');
    work.set(item, { id, absences: item.absences });
  }

  return {
    onRead({ tool, hasFailed, result }) {
      const { items, total } = (result ?? {}) as { items?: unknown[]; total?: number };
      const isShort = hasFailed || (items?.length === 0 && total !== 0);
      if (isShort && work.size > 0 && tool.endsWith('_list')) world.saw('partial_scan');
    },

    onStep({ announcements }) {
      for (const [, told] of announcements) {
        if (told.type === 'source') {
          if (told.state === 'enabled') enabled.add(told.source);
          else enabled.delete(told.source);
        }
        if (told.type !== 'commitment') continue;
        const { commitment, key, status, version } = told;
        const item = tracker.itemFor(key);
        if (!item) continue;

        if (!known.has(commitment)) checkOpening(item, commitment, key);
        known.add(commitment);
        if (status !== 'cancelled' || tables.get('history', { commitment, version })?.by !== 'host')
          continue;
        assert(
          item.absences > (work.get(item)?.absences ?? 0),
          `${key} was cancelled, though no whole listing lacked its item.`,
        );
        world.saw('item_withdrawn');
      }
    },

    whenCalm() {
      for (const item of tracker.items) {
        if (!item.isListed || !enabled.has(item.room) || work.has(item)) continue;
        const state = tables.get('assignments', { item: item.id })?.state;
        assert(
          state === 'deferred' || state === 'unmapped',
          `${item.room}-${item.id} is listed, has no commitment, and is ${state ?? 'not on record'}.`,
        );
      }
    },
  };
}
