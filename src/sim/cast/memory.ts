/** The characters that carry words further: into a summary, or out of a search. */

import type { ModelReply } from '../../../actors/core/protocols/model.ts';
import { BROKEN } from './broken.ts';
import { echo, fenced, marksIn, ROOMS, unechoed } from './prompt.ts';
import { type Character, call, type Scene, slowly } from './scene.ts';

/** What people say that asks for no work. */
export const RAMBLING = 'Let me tell you about';
export const RECALL = 'Do you recall what was said';

/** Searches for all that bears the mark of a conversation, and repeats it. */
export function recall({ used, pick, words }: Scene): ModelReply {
  const rooms = Object.keys(ROOMS);
  if (used.length === 0)
    return call('search_history', { query: pick([...rooms, rooms.join(' ')]) });
  return { text: [...marksIn(JSON.stringify(used)).map(echo), words()].join(' ') };
}

/** Keeps every mark of the history and of the earlier summary. */
const faithful: Character = ({ text, lookedUp }) => {
  const all = [unechoed(fenced(text, 'summary') ?? ''), text, lookedUp].flatMap(marksIn);
  return call('history_summary', { text: ['We had', ...new Set(all.map(echo))].join(' ') });
};

export const SUMMARISERS = {
  sound: faithful,
  slow: slowly(faithful, [2_000, 20_000, 50_000]),
  ...BROKEN,
} satisfies Record<string, Character>;
