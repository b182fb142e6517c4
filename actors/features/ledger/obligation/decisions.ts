/** What may be decided about an obligation. Each is checked against the chart before anything changes. */

import type { Attribution } from '../../../core/protocols/commitment.ts';
import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import type { Sliced } from '../../../kernel/slices.ts';
import type { AgentReader, AgentTransaction } from '../../../kernel/transaction.ts';
import { inZone, parseInstant } from '../../../time/zone.ts';
import { capacityRefusal } from './capacity.ts';
import type { ObligationRow } from './kinds.ts';
import { keyOf } from './names.ts';
import { CUES, setDetails } from './project.ts';
import { type Basis, DROP_BASES, KEPT_BASES, type ObligationEvent } from './protocol.ts';
import type { Closing } from './terms.ts';
import { about, type Due } from './when.ts';

export type Decision = Attribution & { version?: number };

/** `changed` is false for a repeat. */
export type Decided = { changed: boolean } | Refusal;

const REPEAT: Decided = { changed: false };
const ANYONE: Attribution = { by: '', reason: '' };

const ACTIONS = {
  acknowledge: { type: 'acknowledged', ...ANYONE },
  reschedule: { type: 'rescheduled', due: null, ...ANYONE },
  satisfy: { type: 'satisfied', ...ANYONE },
  waive: { type: 'waived', ...ANYONE },
  confirm: { type: 'confirmed', ...ANYONE },
  close: { type: 'closed', status: 'cancelled', basis: null, ...ANYONE },
  supersede: { type: 'closed', status: 'superseded', basis: null, ...ANYONE },
  reopen: { type: 'reopened', ...ANYONE },
} satisfies Record<string, ObligationEvent>;

export type Action = keyof typeof ACTIONS;

export const ACTION_NAMES = Object.keys(ACTIONS) as Action[];

/** Asks the chart, so that what is offered and what is accepted cannot drift apart. */
export function allowedActions(reader: AgentReader, id: string): Action[] {
  const obligation = reader.peek('obligation', id);
  if (!obligation || obligation.hasTag('ended')) return [];
  return ACTION_NAMES.filter((action) => obligation.can(ACTIONS[action]));
}

export function staleness(row: ObligationRow, expected?: number): Refusal | undefined {
  if (expected === undefined || expected === row.version) return undefined;
  return refuse(
    'stale_version',
    `version: ${row.id} is now at version ${row.version} (${row.status}), not ${expected}. Nothing changed. Look at it again.`,
  );
}

export function chartRefusal(
  reader: AgentReader,
  row: ObligationRow,
  action: Action,
): Refusal | undefined {
  const allowed = allowedActions(reader, row.id);
  if (allowed.includes(action)) return undefined;
  if (!reader.peek('obligation', row.id))
    return refuse('not_allowed', `${row.id} is set aside: see health.`);

  const state = row.erased ? 'erased' : `${row.schedule ? 'a duty, ' : ''}${row.status}`;
  const instead = allowed.length > 0 ? `You can: ${allowed.join(', ')}.` : 'Record a new one.';
  return refuse('not_allowed', `Cannot ${action} ${row.id}: it is ${state}. ${instead}`);
}

export function dutyRefusal({ id, schedule }: ObligationRow, force = false): Refusal | undefined {
  if (!schedule || force) return undefined;
  return refuse(
    'not_allowed',
    `${id} is a duty, and this would end every later occurrence too. Satisfy or waive the current one, or give force_terminate.`,
  );
}

function decide(
  tx: AgentTransaction,
  row: ObligationRow,
  action: Action,
  { version, by, reason }: Decision,
  fields: object = {},
): Decided {
  const refusal = staleness(row, version) ?? chartRefusal(tx, row, action);
  if (refusal) return refusal;
  tx.send('obligation', row.id, { ...ACTIONS[action], ...fields, by, reason });
  return { changed: true };
}

/** A retry may name an old version. Anyone else who does has not seen what was decided since. */
function repeat(
  tx: AgentTransaction,
  row: ObligationRow,
  { version, by, reason }: Decision,
): Decided {
  const isRetry = tx.get('obligation_changes', { obligation: row.id, by, reason });
  return (isRetry ? undefined : staleness(row, version)) ?? REPEAT;
}

export function acknowledge(tx: AgentTransaction, row: ObligationRow, decision: Decision): Decided {
  return row.status === 'acknowledged'
    ? repeat(tx, row, decision)
    : decide(tx, row, 'acknowledge', decision);
}

/** A person's word that it stands as recorded, which ends every reason for review. */
export function confirm(tx: AgentTransaction, row: ObligationRow, decision: Decision): Decided {
  const isConfirmed = row.closedAt === null && !allowedActions(tx, row.id).includes('confirm');
  return isConfirmed ? repeat(tx, row, decision) : decide(tx, row, 'confirm', decision);
}

export function reschedule(
  tx: AgentTransaction,
  row: ObligationRow,
  due: Due | null,
  decision: Decision,
): Decided {
  const isSame = row.due?.at === due?.at && row.due?.timeZone === due?.timeZone;
  if (row.closedAt === null && !row.schedule && isSame) return repeat(tx, row, decision);
  return decide(tx, row, 'reschedule', decision, { due });
}

export function reopen(tx: AgentTransaction, row: ObligationRow, decision: Decision): Decided {
  const refusal = chartRefusal(tx, row, 'reopen') ?? capacityRefusal(tx);
  return refusal ?? decide(tx, row, 'reopen', decision);
}

function basisOf({ status, basis }: Closing): { basis: Basis | null } | Refusal {
  const bases: readonly Basis[] = { kept: KEPT_BASES, dropped: DROP_BASES }[status as string] ?? [];
  const chosen = basis ?? (status === 'kept' ? 'reported' : null);
  if (chosen === null ? bases.length === 0 : bases.includes(chosen)) return { basis: chosen };

  const wanted = bases.length > 0 ? `one of ${bases.join(', ')}` : 'left out';
  return refuse('invalid_input', `basis: for ${status} it must be ${wanted}.`);
}

function actRefusal({ id, act }: ObligationRow): Refusal | undefined {
  if (!act) return undefined;
  return refuse(
    'not_allowed',
    `${id} is marked act, so only the completion of its commitment satisfies it. Waive or drop it if it is not to be done.`,
  );
}

export function close(
  tx: AgentTransaction,
  row: ObligationRow,
  closing: Closing,
  decision: Decision,
): Decided {
  const { status, force_terminate } = closing;
  const ground = basisOf(closing);
  if (isRefusal(ground)) return ground;
  if (row.status === status) {
    if (closing.basis === undefined || closing.basis === row.basis)
      return repeat(tx, row, decision);
    return refuse(
      'not_allowed',
      `${row.id} is already closed as ${status}, on the basis ${row.basis}. Nothing changed.`,
    );
  }

  const refusal =
    chartRefusal(tx, row, 'close') ??
    dutyRefusal(row, force_terminate) ??
    (status === 'kept' ? actRefusal(row) : undefined);
  return refusal ?? decide(tx, row, 'close', decision, { status, ...ground });
}

/** `next` is the occurrence that is current afterwards, unless the duty is over. */
export function recordOccurrence(
  tx: AgentTransaction,
  row: ObligationRow,
  { action, occurrence }: { action: 'satisfy' | 'waive'; occurrence: string },
  decision: Decision,
): { changed: boolean; next: string | null } | Refusal {
  const { id, schedule, due } = row;
  if (!schedule || !due)
    return refuse(
      'not_allowed',
      `${id} is not a duty, so it has no occurrences. Close it instead.`,
    );
  const named = parseInstant(occurrence);
  if (isRefusal(named)) return about('occurrence', named);

  const local = (at: number): string => inZone(at, schedule.timeZone);
  const current = row.closedAt === null ? local(due.at) : null;
  const earlier = tx.get('occurrences', { obligation: id, dueAt: named.at })?.outcome;
  if (earlier === ACTIONS[action].type) return { changed: false, next: current };

  if (current === null || named.at !== due.at) {
    const problem = earlier ? `is on record as ${earlier}` : 'is not the current one';
    const instead = current ? `The current one is ${current}.` : `The duty is ${row.status}.`;
    return refuse('occurrence_conflict', `occurrence: ${local(named.at)} ${problem}. ${instead}`);
  }

  const decided =
    (action === 'satisfy' ? actRefusal(row) : undefined) ?? decide(tx, row, action, decision);
  if (isRefusal(decided)) return decided;
  const following = tx.peek('obligation', id)?.context.following ?? null;
  return { changed: true, next: following === null ? null : local(following) };
}

/** Tells every open obligation that rests on the premise. None is closed by it. */
export function* revisePremise(
  tx: AgentTransaction,
  { premise, state }: { premise: string; state: 'changed' | 'retracted' },
  who: Attribution,
  onEach: (id: string) => void,
): Sliced<{ affected: string[] }> {
  const affected: string[] = [];
  for (const { obligation: id } of tx.find('cues', {
    agent: tx.agent,
    cue: CUES.premise(premise),
  })) {
    const premises = (tx.get('obligations', { id })?.premises ?? []).map((each) =>
      keyOf(each.text) === keyOf(premise) ? { ...each, state } : each,
    );
    setDetails(tx, id, { premises });
    tx.send(
      'obligation',
      id,
      state === 'changed'
        ? { type: 'premise.changed', ...who }
        : { type: 'questioned', because: 'premise_retracted', ...who },
    );
    onEach(id);
    affected.push(id);
    yield;
  }
  return { affected };
}
