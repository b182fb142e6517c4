/** What the rest of the host sees of an obligation: its row, its cues and its history. */

import { eraseAudit } from '../../../core/tables/audit.ts';
import type { Own } from '../../../kernel/tables.ts';
import { must } from '../../../kernel/tables.ts';
import {
  type ActionArgs,
  type ActorView,
  type AgentTransaction,
  hostAction,
} from '../../../kernel/transaction.ts';
import type { ChangeRow, CueRow, ObligationRow, Wording } from './kinds.ts';
import { expiryOf } from './lifetime.ts';
import { LEDGER } from './limits.ts';
import { gistOf, keyOf } from './names.ts';
import { isWithheld, type ObligationContext, type ObligationStatus } from './protocol.ts';

const OWNER = Symbol();

declare module '../../../kernel/tables.ts' {
  interface Tables {
    obligations: Table<ObligationRow, typeof OWNER>;
    obligation_changes: Table<ChangeRow, typeof OWNER>;
    cues: Table<CueRow, typeof OWNER>;
  }
}

const UNDATED_RANK = Number.MAX_SAFE_INTEGER;

export const CUES = {
  /** Ranked by when it next comes up unprompted. */
  window: 'window',
  undated: 'undated',
  /** The rest are ranked by due. */
  changed: 'changed',
  fromNote: 'note',
  party: (name: string): string => `party:${gistOf(name)}`,
  premise: (text: string): string => `premise:${keyOf(text)}`,
};

/** What an erased obligation was last stays on its row. */
function statusOf({ value }: ActorView<'obligation'>, row: ObligationRow): ObligationStatus {
  if (value === 'erased') return row.closedAt === null ? 'cancelled' : row.status;
  const { open, closed } = value as { open?: { standing: string }; closed?: string };
  return (open?.standing ?? closed) as ObligationStatus;
}

function cuesOf(row: ObligationRow, context: ObligationContext): Pick<CueRow, 'cue' | 'rank'>[] {
  const { due, act, shownAt, since, hasChangedPremise } = context;
  const byDue = (cue: string) => ({ cue, rank: due?.at ?? UNDATED_RANK });
  const cues = row.premises.map(({ text }) => byDue(CUES.premise(text)));
  if (row.note !== null) cues.push(byDue(CUES.fromNote));
  // A reminder comes up by itself.
  if (isWithheld(context) || row.reminder) return cues;

  // The agent's own name is in too many messages to single anything out.
  const parties = [row.owedBy, row.owedTo].filter((name) => keyOf(name) !== keyOf(row.agent));
  cues.push(...parties.map((name) => byDue(CUES.party(name))));
  if (hasChangedPremise) cues.push(byDue(CUES.changed));
  if (!due) cues.push({ cue: CUES.undated, rank: (shownAt ?? since) + LEDGER.undatedEveryMs });
  // One that the host acts on reaches the agent as a commitment.
  else if (!act) cues.push({ cue: CUES.window, rank: due.startsAt - row.leadMs });
  return cues;
}

/** By key, as a filter on the agent would lead SQLite through all its cues. */
function removeCues(tx: AgentTransaction, obligation: string): void {
  for (const { cue } of tx.find('cues', { obligation }))
    tx.table('cues', OWNER).remove({ obligation, cue });
}

function projected(tx: AgentTransaction, id: string, bump: number): ObligationRow {
  const obligation = must(tx.peek('obligation', id), `Obligation ${id}`);
  const before = must(tx.get('obligations', { id }), `The row of ${id}`);
  const { context } = obligation;
  const isOpen = obligation.matches('open');
  const status = statusOf(obligation, before);

  const fields = {
    status,
    version: before.version + bump,
    due: context.due,
    // Closing one is no reason to show the agent what was withheld from it.
    review: context.review.filter((reason) => isOpen || isWithheld({ review: [reason] })),
    basis: context.basis,
    commitment: context.commitment,
    problem: isOpen && context.refusals > 0 ? before.problem : null,
    expiresAt: isOpen && context.ages ? expiryOf(context).at : null,
    closedAt: isOpen ? null : (before.closedAt ?? tx.now),
  };
  tx.table('obligations', OWNER).patch({ id }, fields);

  const row = { ...before, ...fields };
  removeCues(tx, id);
  for (const cue of isOpen ? cuesOf(row, context) : [])
    tx.table('cues', OWNER).put({ ...cue, obligation: id, origin: row.origin });
  return row;
}

export function addObligation(tx: AgentTransaction, row: Own<ObligationRow>): void {
  tx.table('obligations', OWNER).put(row);
}

/** Changes what the row holds besides the projection of its chart. */
export function setDetails(
  tx: AgentTransaction,
  id: string,
  details: Partial<Pick<ObligationRow, 'premises' | 'successor' | 'problem'>>,
): void {
  tx.table('obligations', OWNER).patch({ id }, details);
}

/** For erasure. The reasons in its history go too, as they may quote the old words. */
export function reword(
  tx: AgentTransaction,
  id: string,
  wording: Wording & Pick<ObligationRow, 'fingerprint' | 'note'> & { erased?: true },
): void {
  tx.table('obligations', OWNER).patch({ id }, wording);
  tx.table('obligation_changes', OWNER).patch({ obligation: id }, { reason: null });
  eraseAudit(tx, { subject: id });
  if (wording.erased) removeCues(tx, id);
}

export function removeChange(tx: AgentTransaction, obligation: string, version: number): void {
  tx.table('obligation_changes', OWNER).remove({ obligation, version });
}

/** Adds the row's present version to its history, and tells observers. */
export function logChange(
  tx: AgentTransaction,
  { id, origin, version, status }: ObligationRow,
  change: { event: string; by: string; reason: string | null },
): void {
  tx.table('obligation_changes', OWNER).put({
    obligation: id,
    version,
    at: tx.now,
    status,
    ...change,
  });
  tx.announce(origin, { type: 'obligation', obligation: id, status, version });
}

function hostsReason({ context, event }: ActionArgs<'obligation'>, change: string): string {
  if (event.type === 'commitment.opened') return `it was due, so ${event.commitment} was opened`;
  if (event.type === 'commitment.closed') return `${event.commitment} closed as ${event.status}`;
  if (event.type === 'reminder.sent') return 'it was due, so it was sent';
  if (change === 'neglected') return `it was shown ${LEDGER.neglectAfter} times with no decision`;
  return change === 'missed' ? 'a later occurrence came' : String(context.basis);
}

/** For what is no change on the record, such as a showing. */
export const project = hostAction<'obligation'>((tx, { context }) => {
  projected(tx, context.id, 0);
});

export const log = hostAction<'obligation', string>((tx, args, change) => {
  const { context, event } = args;
  const { by, reason } = 'by' in event ? event : { by: 'host', reason: hostsReason(args, change) };
  logChange(tx, projected(tx, context.id, 1), { event: change, by, reason });
});
