/** An issue tracker with a list for each conversation. It keeps its own record of what it has said. */

import { z } from 'zod';
import { defineTool, type Tool } from '../../../host/adapters/tools/port.ts';

export const TRACKER = 'simulated_tracker';
export const ACCOUNT = { account: 'bot', tenant: 'example' };
export const MOODS = ['well', 'cut short', 'failing late', 'signed out'] as const;

const PAGE_ITEMS = 2;

export interface TrackerItem {
  id: string;
  room: string;
  requester: string;
  isListed: boolean;
  /** How many listings were given in full without it. */
  absences: number;
}

export class Tracker {
  readonly items: TrackerItem[] = [];
  mood: (typeof MOODS)[number] = 'well';
  /** Each listing as it stood at its first page. */
  readonly #listings: { listed: TrackerItem[]; absent: TrackerItem[] }[] = [];

  /** The item that a commitment's key names. */
  itemFor(key: string): TrackerItem | undefined {
    const id = /^commitment:\w+-(item\d+)/.exec(key)?.[1];
    return id === undefined ? undefined : this.items.find((item) => item.id === id);
  }

  #page(room: string, cursor: string | undefined): object {
    if (cursor === undefined) {
      const all = this.items.filter((item) => item.room === room);
      const listed = all.filter(({ isListed }) => isListed);
      this.#listings.push({ listed, absent: all.filter(({ isListed }) => !isListed) });
    }
    const [index = this.#listings.length - 1, from = 0] = cursor?.split(' ').map(Number) ?? [];
    const { listed = [], absent = [] } = this.#listings[index] ?? {};
    const [to, total] = [from + PAGE_ITEMS, listed.length];

    if (to >= total && this.mood === 'failing late') throw new Error('the tracker is busy');
    if (from < total && this.mood === 'cut short') return { items: [], total, next: null };
    if (to >= total) for (const item of absent) item.absences++;
    const items = listed
      .slice(from, to)
      .map(({ id, requester }) => ({ id, requester, title: `See to ${room}-${id}` }));
    return { items, total, next: to < total ? `${index} ${to}` : null };
  }

  tools(): Tool[] {
    return [
      defineTool({
        name: `${TRACKER}_whoami`,
        description: 'Who is signed in to the tracker',
        effect: 'read',
        input: z.object({}),
        run: () => (this.mood === 'signed out' ? { ...ACCOUNT, account: 'guest' } : ACCOUNT),
      }),
      defineTool({
        name: `${TRACKER}_list`,
        description: 'One page of the items that are assigned',
        effect: 'read',
        input: z.object({ room: z.string(), cursor: z.string().optional() }),
        run: ({ room, cursor }) => this.#page(room, cursor),
      }),
    ];
  }
}
