/** Removes old journal entries, save those of work that is still open. */

import { z } from 'zod';
import { DAY_MS, SECOND_MS } from '../../actors/kernel/limits.ts';
import { messageOf } from '../kernel/errors.ts';
import type { Cancel } from '../kernel/ports.ts';
import type { StoreReader } from '../record/port.ts';
import type { JournalRow } from '../record/tables.ts';
import type { Core } from './core.ts';

export const retentionSchema = z.strictObject({
  /** How long the journal keeps an entry, unless it is about work that is still open. */
  journalDays: z
    .number()
    .positive({ error: 'must be above 0. Leave retention out to keep everything' }),
});

export type Retention = z.output<typeof retentionSchema>;

/** Bounds how long one transaction keeps the event loop from the steps. */
const ENTRIES_PER_COMMIT = 256;
const SWEEPS_PER_TERM = 10;

/** Agents, conversations and sources never end, so they are no reason to keep an entry. */
const STANDING: readonly string[] = ['agent', 'conversation', 'source'];

function isAtWork(store: StoreReader, actor: string): boolean {
  const live = store.get('actors', { id: actor, endedAt: null });
  if (live && !STANDING.includes(live.kind)) return true;

  // An actor's id begins with that of the turn or commitment that it works for.
  const [root = actor, turn] = actor.split('.');
  const served =
    turn === undefined ? [] : store.find('commitment_turns', { turn: `${root}.${turn}` });
  return [root, ...served.map(({ commitment }) => commitment)].some(
    (id) => store.get('commitments', { id })?.closedAt === null,
  );
}

function isOfOpenWork(store: StoreReader, { moves }: JournalRow): boolean {
  return [...new Set(moves.map(([actor]) => actor))].some((actor) => isAtWork(store, actor));
}

/** Goes through one page of entries, and gives the id to go on after, if there may be more. */
function sweepPage({ store, loop }: Core, after: number, cutoff: number): number | undefined {
  // The newest entry always stays: the store counts on from its id, which keeps cursors good.
  const [newest] = store.find('journal', {}, { newestFirst: true, limit: 1 });
  const range = { after, before: newest?.id ?? 0, limit: ENTRIES_PER_COMMIT };
  const old = store.find('journal', {}, range).filter(({ at }) => at < cutoff);

  const done = old.filter((entry) => !isOfOpenWork(store, entry));
  loop.tidy(done.map(({ id }) => ({ op: 'remove', table: 'journal', where: { id } })));
  return old.at(-1)?.id ?? undefined;
}

export function startRetention(core: Core, { journalDays }: Retention): Cancel {
  const { clock, logger } = core;
  const termMs = journalDays * DAY_MS;
  const everyMs = Math.min(Math.max(termMs / SWEEPS_PER_TERM, SECOND_MS / 4), DAY_MS);
  let cancel: Cancel;

  function sweep(after: number): void {
    let next: number | undefined;
    try {
      next = sweepPage(core, after, clock.now() - termMs);
    } catch (error) {
      logger.warn({ problem: messageOf(error) }, 'old journal entries not removed');
    }
    cancel = clock.after(next === undefined ? everyMs : 0, () => sweep(next ?? 0));
  }

  cancel = clock.after(0, () => sweep(0));
  return () => cancel();
}
