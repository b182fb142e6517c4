/** Removes what has been closed for longer than the operator's terms, in the background. */

import { z } from 'zod';
import { HOST } from '../../actors/core/agent/block.ts';
import { removeUnfinished } from '../../actors/core/tables/attachments.ts';
import { expireAudit } from '../../actors/core/tables/audit.ts';
import { composition } from '../../actors/features/composition.ts';
import { DAY_MS, SECOND_MS } from '../../actors/kernel/limits.ts';
import { paged, type Sliced } from '../../actors/kernel/slices.ts';
import { messageOf } from '../kernel/errors.ts';
import type { Cancel } from '../kernel/ports.ts';
import { inSlices, nextTurn } from '../kernel/slices.ts';
import type { StoreReader } from '../record/port.ts';
import type { ActorRow, JournalRow } from '../record/tables.ts';
import type { Core } from './core.ts';
import { expireConversation, expireHelper } from './expiry/conversation.ts';
import { forgetActor } from './expiry/forget.ts';
import { expireCommitment, expireUnder } from './expiry/work.ts';
import { inSteps } from './loop/in-steps.ts';
import type { Step } from './loop/step.ts';

export const termSchema = z
  .number()
  .positive({ error: 'must be above 0. Leave it out to keep everything' });

export const retentionSchema = z.strictObject({
  /** The term of each of the others that is not given. */
  days: termSchema.optional(),
  /** How long the journal keeps an entry, unless it is about work that is still open. */
  journalDays: termSchema.optional(),
  /** How long closed work keeps more than who closed what, and when. */
  workDays: termSchema.optional(),
  /** How long a conversation keeps a message. */
  conversationDays: termSchema.optional(),
  /** How long the audit trail keeps an entry, unless it is about work that is still open. */
  auditDays: termSchema.optional(),
});

export type Retention = z.output<typeof retentionSchema>;

/** Infinite for what is kept for good. */
type Terms = Record<'journalMs' | 'workMs' | 'conversationMs' | 'auditMs', number>;

const ENTRIES_PER_COMMIT = 256;
const SWEEPS_PER_TERM = 10;

function isAtWork(store: StoreReader, actor: string): boolean {
  const live = store.get('actors', { id: actor, endedAt: null });
  if (live && !composition.charts[live.kind]?.isStanding) return true;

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

function* sweepJournal({ store, loop }: Core, cutoff: number): Sliced {
  // The newest entry always stays: the store counts on from its id, which keeps cursors good.
  const [newest] = store.find('journal', {}, { newestFirst: true, limit: 1 });
  const done: (number | null)[] = [];
  // What is not removed now is found again by the next sweep.
  const remove = (): void =>
    void loop
      .tidy(done.splice(0).map((id) => ({ op: 'remove', table: 'journal', where: { id } })))
      .catch(() => {});

  const range = { before: newest?.id ?? 0 };
  for (const page of paged((rest) => store.find('journal', {}, rest), 'id', range)) {
    const old = page.filter(({ at }) => at < cutoff);
    if (old.length === 0) break;
    done.push(...old.filter((entry) => !isOfOpenWork(store, entry)).map(({ id }) => id));
    if (done.length >= ENTRIES_PER_COMMIT) remove();
    yield;
  }
  remove();
}

/** What there may be to do about an actor. Whatever works for another goes with that one. */
function expiryOf(
  actor: ActorRow,
  now: number,
  { workMs, conversationMs }: Terms,
): ((step: Step) => Sliced) | undefined {
  const { id, kind, agent, parent, endedAt } = actor;
  if (kind === 'agent') return removeUnfinished;
  if (kind === 'conversation' && parent === agent)
    return (step) => expireConversation(step, id, conversationMs);
  if (kind === 'conversation' && endedAt !== null)
    return (step) => expireHelper(step, actor, conversationMs);

  const cutoff = now - workMs;
  if (endedAt !== null && endedAt < cutoff) {
    if (kind === 'commitment') return (step) => expireCommitment(step, id);
    if (kind === 'workspace') return (step) => forgetActor(step, actor);
  }
  const expire = composition.features.find((feature) => feature.expire?.[kind])?.expire?.[kind];
  if (!expire || workMs === Infinity) return undefined;
  return function* (step) {
    if (yield* expire(step, id, cutoff)) yield* expireUnder(step, id);
  };
}

export function startRetention(core: Core, given: Retention): Cancel {
  const { clock, store, agents, logger } = core;
  const ms = (days = given.days ?? Infinity): number => days * DAY_MS;
  const terms = {
    journalMs: ms(given.journalDays),
    workMs: ms(given.workDays),
    conversationMs: ms(given.conversationDays),
    auditMs: ms(given.auditDays),
  };
  const shortest = Math.min(...Object.values(terms));
  const everyMs = Math.min(Math.max(shortest / SWEEPS_PER_TERM, SECOND_MS / 4), DAY_MS);
  let cancel: Cancel | undefined;
  let isStopped = false;

  function report(error: unknown): void {
    if (!isStopped) logger.warn({ problem: messageOf(error) }, 'old records not removed');
  }

  // Commitments come first in the order of ids, so the turns that served them go in the same sweep.
  async function sweepActors(): Promise<void> {
    for (const page of paged((rest) => store.find('actors', {}, rest), 'id')) {
      for (const actor of page) {
        const expire = agents.has(actor.agent) && expiryOf(actor, clock.now(), terms);
        if (expire) await inSteps(core, actor.agent, 'retention', expire).catch(report);
        if (isStopped) return;
      }
      await nextTurn(clock);
      if (isStopped) return;
    }
  }

  async function sweep(): Promise<void> {
    if (Math.min(terms.workMs, terms.conversationMs) < Infinity) await sweepActors().catch(report);
    for (const agent of terms.auditMs < Infinity ? [HOST, ...agents.keys()] : []) {
      const expire = (step: Step): Sliced => expireAudit(step, step.now - terms.auditMs);
      if (!isStopped) await inSteps(core, agent, 'retention', expire).catch(report);
    }
    if (!isStopped && terms.journalMs < Infinity)
      await inSlices(clock, sweepJournal(core, clock.now() - terms.journalMs)).catch(report);
    if (!isStopped) cancel = clock.after(everyMs, sweep);
  }

  if (shortest < Infinity) cancel = clock.after(0, sweep);
  return () => {
    isStopped = true;
    cancel?.();
  };
}
