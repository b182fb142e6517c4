/** What a step's journal entry holds. It refers to a message or a verdict, which has its own row. */

import { extended } from '../../../actors/kernel/extended.ts';
import { differs } from '../../../actors/kernel/json.ts';
import type { Reads } from '../../../actors/kernel/tables.ts';
import type { Announcement } from '../../../actors/kernel/transaction.ts';
import type { JournalRow, Reference } from '../../record/tables.ts';
import type { Actor } from './actor-cache.ts';

type Getter = Pick<Reads, 'get'>;

/** A `hostCheck` that gave its usual answer is part of the move that led to it. */
export function movesOf(
  transitions: readonly { actor: Actor; event: { type: string } }[],
): JournalRow['moves'] {
  const moves: JournalRow['moves'] = [];
  for (const { actor, event } of transitions) {
    const asked = 'isUsual' in event && moves.findLast(([id]) => id === actor.id);
    if (asked) asked[2] = actor.snapshot.value;
    else moves.push([actor.id, event.type, actor.snapshot.value]);
  }
  return moves;
}

/** A reference in place of the announcement, where a row says the same. */
export function abridged(
  reads: Reads,
  origin: string,
  said: Announcement,
): Announcement | Reference {
  if (said.type === 'message') {
    const { text, ...reference } = said;
    const row = reads.get('messages', { conversation: origin, role: said.role, id: said.id });
    return row?.text === text ? reference : said;
  }
  if (said.type !== 'verdict') return said;

  const { summary, findings, ...rest } = said;
  const [row] = reads.find(
    'verdicts',
    { commitment: said.commitment },
    { newestFirst: true, limit: 1 },
  );
  const isSame = row?.summary === summary && !differs(row.findings, findings);
  return isSame ? extended(rest, { ordinal: row.ordinal }) : said;
}

export function isReference(stored: Announcement | Reference): stored is Reference {
  return stored.type === 'message'
    ? !('text' in stored)
    : stored.type === 'verdict' && 'ordinal' in stored;
}

/** The announcement, with no words if its row has been removed. */
export function inFull(
  reads: Getter,
  origin: string,
  stored: Announcement | Reference,
): Announcement {
  if (!isReference(stored)) return stored;
  if (stored.type === 'message') {
    const row = reads.get('messages', { conversation: origin, role: stored.role, id: stored.id });
    return extended(stored, { text: row?.text ?? '' });
  }

  const { ordinal, ...rest } = stored;
  const row = reads.get('verdicts', { commitment: stored.commitment, ordinal });
  return extended(rest, { summary: row?.summary ?? '', findings: row?.findings ?? [] });
}

/** The announcement without the words that its row holds, for a reader that has no need of them. */
export function withoutWords(stored: Announcement | Reference): Announcement {
  return inFull({ get: () => undefined }, '', stored);
}
