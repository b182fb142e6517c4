/** How an obligation comes onto the ledger. It is stored at once, and sends nothing. */

import type { Attribution } from '../../../core/protocols/commitment.ts';
import { DAY_MS } from '../../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { must } from '../../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../../kernel/transaction.ts';
import { capacityRefusal } from './capacity.ts';
import { chartRefusal, dutyRefusal, staleness } from './decisions.ts';
import type { ObligationRow, Wording } from './kinds.ts';
import { fingerprintOf, isOwedBy, keyOf } from './names.ts';
import { addObligation, logChange, setDetails } from './project.ts';
import { isWithheld, type Provenance, type ReviewReason } from './protocol.ts';
import type { Terms } from './terms.ts';
import { dueInWords, keepingZone, readDue, readSchedule, type Speaker } from './when.ts';

export type Draft = Wording &
  Pick<
    ObligationRow,
    'kind' | 'provenance' | 'note' | 'leadMs' | 'due' | 'schedule' | 'act' | 'reminder' | 'review'
  >;

export type Home = Pick<ObligationRow, 'origin' | 'requester'> & { turn?: string | undefined };

export interface Source {
  provenance: Provenance;
  passage?: string;
  trusted: boolean;
}

function premisesOf(texts: readonly string[] = []): Wording['premises'] {
  const distinct = new Map(texts.map((text) => [keyOf(text), text]));
  return [...distinct.values()].map((text) => ({ text, state: 'holds' }));
}

function sourceRefusal(reader: AgentReader, { provenance, passage }: Source): Refusal | undefined {
  if (provenance === 'agent_committed' && !reader.settings.obligations.agentCommitted) {
    return refuse(
      'not_allowed',
      "provenance: the agent's own promises are recorded only with the setting obligations.agentCommitted.",
    );
  }
  if ((provenance === 'source_observed') === (passage !== undefined)) return undefined;
  return refuse(
    'invalid_input',
    'passage: goes with the provenance source_observed, which needs one.',
  );
}

function timing(terms: Terms, speaker: Speaker): Pick<Draft, 'due' | 'schedule'> | Refusal {
  const { due: phrase, rrule, timeZone = speaker.timeZone } = terms;
  if (rrule !== undefined)
    return readSchedule({ rule: rrule, first: phrase }, { ...speaker, timeZone });
  if (phrase === undefined) return { due: null, schedule: null };

  const due = readDue('due', phrase, { ...speaker, timeZone });
  return isRefusal(due) ? due : { due, schedule: null };
}

/** A one-off without a due, with the defaults for all that the terms leave out. */
export function undated(
  { agent, settings }: AgentReader,
  terms: Terms & { owedTo: string },
  { provenance, passage, trusted }: Source,
): Draft {
  const { statement, owedBy = agent, owedTo, kind = 'promise' } = terms;
  const { act = false, reminder = false, leadDays = settings.obligations.leadDays } = terms;
  const review: ReviewReason[] = trusted ? [] : ['untrusted_provenance'];
  if (provenance === 'agent_committed') review.push('agent_committed');
  return {
    statement,
    owedBy,
    owedTo,
    kind,
    act,
    reminder,
    review,
    passage: passage ?? null,
    premises: premisesOf(terms.premises),
    provenance,
    note: null,
    leadMs: Math.round(leadDays * DAY_MS),
    due: null,
    schedule: null,
  };
}

/** Checks what was said and resolves its times. Nothing is written. */
export function draftOf(
  reader: AgentReader,
  terms: Terms,
  source: Source,
  speaker: Speaker,
): Draft | Refusal {
  const { act, reminder, owedTo = speaker.name } = terms;
  const when = sourceRefusal(reader, source) ?? timing(terms, speaker);
  if (isRefusal(when)) return when;

  if (act && !when.due) return refuse('invalid_input', 'act: needs a due to act at. Give one.');
  if (reminder && !when.due) return refuse('invalid_input', 'reminder: needs a due. Give one.');
  if (act && !reader.settings.commitments) {
    return refuse('unprocessable', 'act: commitments are off for this agent. Turn them on first.');
  }
  return { ...undated(reader, { ...terms, owedTo }, source), ...when };
}

/** The one writer of a new row. The caller has made sure of room for it. */
export function enter(
  tx: AgentTransaction,
  draft: Draft,
  home: Home,
  who: Attribution,
): ObligationRow {
  const { due, schedule, act, reminder, review, note } = draft;
  const id = tx.newId('o');
  addObligation(tx, {
    ...draft,
    ...home,
    turn: home.turn ?? null,
    id,
    ordinal: tx.nextOrdinal(),
    fingerprint: fingerprintOf(draft),
    createdAt: tx.now,
    status: 'pending',
    version: 1,
    basis: null,
    successor: null,
    commitment: null,
    problem: null,
    expiresAt: null,
    closedAt: null,
    erased: false,
  });

  const isAgentsOwn = note === null && isOwedBy(draft, tx.agent);
  const ages = !(schedule || act || reminder || isAgentsOwn);
  const isSent = reminder && !act;
  tx.spawn('obligation', tx.agent, { id, at: tx.now, due, schedule, act, isSent, ages, review });

  const row = must(tx.get('obligations', { id }), `Obligation ${id}`);
  logChange(tx, row, { event: 'recorded', ...who });
  return row;
}

function isRepeatOf(row: ObligationRow, draft: Draft): boolean {
  const terms = ({ due, schedule, act, reminder, provenance, premises, leadMs }: Draft): string =>
    JSON.stringify([schedule ?? due?.at, act, reminder, provenance, premises, leadMs]);
  return row.fingerprint === fingerprintOf(draft) && terms(row) === terms(draft);
}

export function twinOf(reader: AgentReader, draft: Draft, home: Home): ObligationRow | undefined {
  return reader
    .find('obligations', { origin: home.origin, fingerprint: fingerprintOf(draft) })
    .find(
      (row) =>
        row.closedAt === null && isRepeatOf(row, draft) && !(row.reminder && isWithheld(row)),
    );
}

/** A repeat of one that is open gives that one, so a call that is made twice records once. */
export function record(
  tx: AgentTransaction,
  draft: Draft,
  home: Home,
  who: Attribution,
): ObligationRow | Refusal {
  return twinOf(tx, draft, home) ?? capacityRefusal(tx) ?? enter(tx, draft, home, who);
}

/** Records the successor and closes `row` in one step. Gives the successor. */
export function supersede(
  tx: AgentTransaction,
  row: ObligationRow,
  { draft, home }: { draft: Draft; home: Home },
  decision: Attribution & {
    version?: number;
    force_terminate?: boolean;
    leavesCommitment?: boolean;
  },
): ObligationRow | Refusal {
  const { by, reason, version, force_terminate, leavesCommitment } = decision;
  const earlier =
    row.status === 'superseded' && row.successor && tx.get('obligations', { id: row.successor });
  if (earlier && isRepeatOf(earlier, draft)) return earlier;

  const refusal =
    staleness(row, version) ??
    chartRefusal(tx, row, 'supersede') ??
    dutyRefusal(row, force_terminate);
  if (refusal) return refusal;

  const successor = enter(tx, draft, home, { by, reason });
  setDetails(tx, row.id, { successor: successor.id });
  tx.send('obligation', row.id, {
    type: 'closed',
    status: 'superseded',
    basis: null,
    leavesCommitment,
    by,
    reason,
  });
  return successor;
}

/**
 * A successor keeps whatever it does not give anew, and a `due` of `null` gives it none. The rule is
 * the exception: without one it is a one-off, which does not take over a duty's `act`.
 */
export function successorOf(
  reader: AgentReader,
  row: ObligationRow,
  { due, ...terms }: Omit<Terms, 'due'> & { due?: string | null | undefined },
  source: Source,
  speaker: Speaker,
): Draft | Refusal {
  const { schedule, reminder, due: old } = row;
  const kept = due === undefined && old ? dueInWords(old) : undefined;
  const endsDuty = schedule !== null && terms.rrule === undefined;
  const isDated = (due ?? kept) !== undefined;
  const inherited = {
    ...terms,
    due: due ?? kept,
    owedBy: terms.owedBy ?? row.owedBy,
    owedTo: terms.owedTo ?? row.owedTo,
    kind: terms.kind ?? row.kind,
    leadDays: terms.leadDays ?? row.leadMs / DAY_MS,
    act: terms.act ?? (row.act && isDated && (reminder || !endsDuty)),
    reminder: terms.reminder ?? reminder,
  };

  const keepsZone = old && (kept !== undefined || (schedule && !endsDuty));
  const place = keepsZone
    ? { ...speaker, timeZone: old.timeZone }
    : keepingZone(reader, speaker, old);
  const draft = draftOf(reader, inherited, source, place);
  if (isRefusal(draft) || terms.premises) return draft;
  return { ...draft, premises: row.premises.filter(({ state }) => state !== 'retracted') };
}
