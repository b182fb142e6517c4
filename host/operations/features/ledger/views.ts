/** Obligations and notes as an operator sees them. */

import type { NoteRow, NoteStatus } from '../../../../actors/features/ledger/note/protocol.ts';
import {
  type Action,
  allowedActions,
} from '../../../../actors/features/ledger/obligation/decisions.ts';
import { type Urgency, urgencyOf } from '../../../../actors/features/ledger/obligation/due-list.ts';
import type {
  ChangeRow,
  MentionRow,
  ObligationRow,
} from '../../../../actors/features/ledger/obligation/kinds.ts';
import {
  isWithheld,
  type OccurrenceOutcome,
} from '../../../../actors/features/ledger/obligation/protocol.ts';
import { DAY_MS } from '../../../../actors/kernel/limits.ts';
import { instant } from '../../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../../actors/kernel/transaction.ts';
import { inZone } from '../../../../actors/time/zone.ts';
import { PinholdError } from '../../../kernel/errors.ts';

/** Of a long-lived duty's history, the detail has this many of the latest changes. */
const HISTORY_SHOWN = 200;

export interface ObligationItem
  extends Pick<
    ObligationRow,
    | 'id'
    | 'agent'
    | 'status'
    | 'version'
    | 'statement'
    | 'kind'
    | 'owedBy'
    | 'owedTo'
    | 'premises'
    | 'provenance'
    | 'passage'
    | 'note'
    | 'act'
    | 'commitment'
    | 'problem'
    | 'review'
    | 'basis'
    | 'successor'
    | 'erased'
  > {
  conversation: string;
  /** For a duty, the current occurrence. `at` has the zone's offset, and it is overdue after that. */
  due: { date: string; time: string | null; timeZone: string; at: string } | null;
  urgency: Urgency | null;
  leadDays: number;
  rrule: string | null;
  /** Whether it is kept from the agent until a person confirms it. */
  withheld: boolean;
  createdAt: string;
  expiresAt: string | null;
  closedAt: string | null;
}

export interface ObligationDetail extends ObligationItem {
  actions: Action[];
  /** The notes that state it, or that suggest it no longer stands as recorded. */
  mentions: {
    note: string;
    suggests: NonNullable<MentionRow['question']>['suggests'] | null;
    passage: string | null;
  }[];
  history: (Omit<ChangeRow, 'obligation' | 'at'> & { at: string })[];
}

export interface OccurrenceItem {
  occurrence: string;
  outcome: OccurrenceOutcome;
  at: string;
  by: string;
  commitment: string | null;
}

export interface NoteItem {
  id: string;
  agent: string;
  conversation: string;
  title: string | null;
  from: string;
  trusted: boolean;
  status: NoteStatus;
  problem: string | null;
  /** What its dues are resolved against, with its zone's offset. */
  date: string;
  timeZone: string;
  receivedAt: string;
}

export interface NoteDetail extends NoteItem {
  text: string;
  /** What the host left out of the reading, and why. */
  remarks: string[];
  /** Those that it states, whether or not it was the first to. */
  obligations: ObligationItem[];
  /** The ids of those that it raises a question about. */
  questioned: string[];
}

export function obligationRow(view: AgentReader, id: string): ObligationRow {
  const row = view.get('obligations', { id, agent: view.agent });
  if (row) return row;
  throw new PinholdError('not_found', `id: there is no obligation "${id}". List them to find it.`);
}

function nameOf(view: AgentReader, origin: string): string {
  return view.get('conversations', { id: origin })?.name ?? origin;
}

export function obligationItem(view: AgentReader, row: ObligationRow): ObligationItem {
  const { id, agent, status, version, statement, kind, owedBy, owedTo, due, premises } = row;
  const { provenance, passage, note, act, commitment, problem, review, basis, successor } = row;
  return {
    ...{ id, agent, conversation: nameOf(view, row.origin), status, version },
    ...{ statement, kind, owedBy, owedTo, premises, provenance, passage, note },
    due: due && {
      date: due.date,
      time: due.time,
      timeZone: due.timeZone,
      at: inZone(due.at, due.timeZone),
    },
    urgency: row.closedAt === null ? urgencyOf(row, view.now) : null,
    leadDays: row.leadMs / DAY_MS,
    rrule: row.schedule?.rule ?? null,
    ...{ act, commitment, problem, review, withheld: isWithheld(row), basis, successor },
    erased: row.erased,
    createdAt: instant(row.createdAt),
    expiresAt: row.expiresAt === null ? null : instant(row.expiresAt),
    closedAt: row.closedAt === null ? null : instant(row.closedAt),
  };
}

export function obligationDetail(view: AgentReader, id: string): ObligationDetail {
  const latest = { newestFirst: true, limit: HISTORY_SHOWN };
  return {
    ...obligationItem(view, obligationRow(view, id)),
    actions: allowedActions(view, id),
    mentions: view.find('mentions', { obligation: id }).map(({ note, wording, question }) => ({
      note,
      suggests: question?.suggests ?? null,
      passage: (question ?? wording)?.passage ?? null,
    })),
    history: view
      .find('obligation_changes', { obligation: id }, latest)
      .reverse()
      .map(({ obligation: _, at, ...change }) => ({ ...change, at: instant(at) })),
  };
}

export function noteItem(view: AgentReader, row: NoteRow): NoteItem {
  const { id, agent, title, sender: from, trusted, status, problem, timeZone } = row;
  return {
    ...{ id, agent, conversation: nameOf(view, row.origin), title, from, trusted, status, problem },
    date: inZone(row.writtenAt, timeZone),
    timeZone,
    receivedAt: instant(row.receivedAt),
  };
}

export function noteDetail(view: AgentReader, row: NoteRow): NoteDetail {
  const mentions = view.find('mentions', { note: row.id });
  return {
    ...noteItem(view, row),
    text: view
      .find('note_parts', { note: row.id })
      .map(({ text }) => text)
      .join(''),
    remarks: row.remarks,
    obligations: mentions
      .filter(({ wording }) => wording)
      .map(({ obligation }) => obligationItem(view, obligationRow(view, obligation))),
    questioned: mentions.filter(({ question }) => question).map(({ obligation }) => obligation),
  };
}
