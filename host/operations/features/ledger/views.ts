/** Obligations and notes as an operator sees them. */

import { z } from 'zod';
import { NOTE_STATUSES, type NoteRow } from '../../../../actors/features/ledger/note/protocol.ts';
import {
  ACTION_NAMES,
  allowedActions,
} from '../../../../actors/features/ledger/obligation/decisions.ts';
import { URGENCIES, urgencyOf } from '../../../../actors/features/ledger/obligation/due-list.ts';
import type { ObligationRow } from '../../../../actors/features/ledger/obligation/kinds.ts';
import {
  BASES,
  isWithheld,
  OBLIGATION_STATUSES,
  OCCURRENCE_OUTCOMES,
  PROVENANCES,
  REVIEW_REASONS,
} from '../../../../actors/features/ledger/obligation/protocol.ts';
import { DAY_MS } from '../../../../actors/kernel/limits.ts';
import { flatMapped, type Sliced } from '../../../../actors/kernel/slices.ts';
import { instant } from '../../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../../actors/kernel/transaction.ts';
import { inZone } from '../../../../actors/time/zone.ts';
import type { AddedNeed } from '../../core/needs.ts';
import { anyEvent } from '../../define/events.ts';
import { named, orNotFound, shaped } from '../../define/operation.ts';

/** Of a long-lived duty's history, the detail has this many of the latest changes. */
const HISTORY_SHOWN = 200;

const localTime = z.iso.datetime({ offset: true });
const status = named('ObligationStatus', z.enum(OBLIGATION_STATUSES));

export const obligationSchema = named(
  'Obligation',
  z.object({
    id: z.string(),
    agent: z.string(),
    conversation: z.string(),
    status,
    version: z.int(),
    statement: z.string(),
    kind: z.enum(['promise', 'meeting']),
    owedBy: z.string(),
    owedTo: z.string(),
    premises: z.array(
      z.object({ text: z.string(), state: z.enum(['holds', 'changed', 'retracted']) }),
    ),
    provenance: z.enum(PROVENANCES),
    passage: z.string().nullable(),
    note: z.string().nullable(),
    /** `at` has the zone's offset, and it is overdue after that. */
    due: z
      .object({
        date: z.iso.date(),
        time: z.string().nullable(),
        timeZone: z.string(),
        at: localTime,
      })
      .nullable()
      .describe('For a duty, the current occurrence'),
    urgency: z.enum(URGENCIES).nullable(),
    leadDays: z.number(),
    rrule: z.string().nullable(),
    act: z.boolean(),
    reminder: z.boolean().describe('It is sent when due, or with `act` is a task set in chat'),
    commitment: z.string().nullable(),
    problem: z.string().nullable().describe('Why no commitment could be opened for it'),
    review: z.array(z.enum(REVIEW_REASONS)),
    /** Whether it is kept from the agent until a person confirms it. */
    withheld: z.boolean(),
    basis: z.enum(BASES).nullable(),
    successor: z.string().nullable(),
    erased: z.boolean(),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime().nullable(),
    closedAt: z.iso.datetime().nullable(),
  }),
);

export type ObligationItem = z.output<typeof obligationSchema>;

export const obligationDetailSchema = named(
  'ObligationDetail',
  obligationSchema.extend({
    actions: z.array(z.enum(ACTION_NAMES)),
    /** The notes that state it, or that suggest it no longer stands as recorded. */
    mentions: z.array(
      z.object({
        note: z.string(),
        suggests: z.enum(['kept', 'changed', 'dropped']).nullable(),
        passage: z.string().nullable(),
      }),
    ),
    history: z.array(
      z.object({
        version: z.int(),
        at: z.iso.datetime(),
        event: z.string(),
        status,
        by: z.string(),
        reason: z.string().nullable(),
      }),
    ),
  }),
);

export type ObligationDetail = z.output<typeof obligationDetailSchema>;

export const occurrenceResultSchema = z.object({
  /** The occurrence that is now current. `null` once the duty is over. */
  next: localTime.nullable(),
  obligation: obligationDetailSchema,
});

export const pastOccurrenceSchema = z.object({
  occurrence: localTime,
  outcome: z.enum(OCCURRENCE_OUTCOMES),
  at: z.iso.datetime(),
  by: z.string(),
  commitment: z.string().nullable(),
});

export const noteSchema = named(
  'Note',
  z.object({
    id: z.string(),
    agent: z.string(),
    conversation: z.string(),
    title: z.string().nullable(),
    from: z.string(),
    trusted: z.boolean(),
    status: z.enum(NOTE_STATUSES),
    problem: z.string().nullable(),
    /** What its dues are resolved against, with its zone's offset. */
    date: localTime,
    timeZone: z.string(),
    receivedAt: z.iso.datetime(),
  }),
);

export type NoteItem = z.output<typeof noteSchema>;

export const noteDetailSchema = noteSchema.extend({
  text: z.string(),
  /** What the host left out of the reading, and why. */
  remarks: z.array(z.string()),
  /** Those that it states, whether or not it was the first to. */
  obligations: z.array(obligationSchema),
  /** The ids of those that it raises a question about. */
  questioned: z.array(z.string()),
});

export type NoteDetail = z.output<typeof noteDetailSchema>;

export function obligationRow(view: AgentReader, id: string): ObligationRow {
  return orNotFound(
    view.get('obligations', { id, agent: view.agent }),
    `id: there is no obligation "${id}". List them to find it.`,
  );
}

function nameOf(view: AgentReader, origin: string): string {
  return view.get('conversations', { id: origin })?.name ?? origin;
}

export function obligationItem(view: AgentReader, row: ObligationRow): ObligationItem {
  const { due } = row;
  return shaped(obligationSchema, row, {
    conversation: nameOf(view, row.origin),
    due: due && {
      date: due.date,
      time: due.time,
      timeZone: due.timeZone,
      at: inZone(due.at, due.timeZone),
    },
    urgency: row.closedAt === null ? urgencyOf(row, view.now) : null,
    leadDays: row.leadMs / DAY_MS,
    rrule: row.schedule?.rule ?? null,
    withheld: isWithheld(row),
    createdAt: instant(row.createdAt),
    expiresAt: row.expiresAt === null ? null : instant(row.expiresAt),
    closedAt: row.closedAt === null ? null : instant(row.closedAt),
  });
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
      .map(({ agent: _agent, obligation: _id, at, ...change }) => ({ ...change, at: instant(at) })),
  };
}

export function noteItem(view: AgentReader, row: NoteRow): NoteItem {
  return shaped(noteSchema, row, {
    conversation: nameOf(view, row.origin),
    from: row.sender,
    date: inZone(row.writtenAt, row.timeZone),
    receivedAt: instant(row.receivedAt),
  });
}

export function* noteDetail(view: AgentReader, row: NoteRow): Sliced<NoteDetail> {
  const mentions = view.find('mentions', { note: row.id });
  return {
    ...noteItem(view, row),
    text: view
      .find('note_parts', { note: row.id })
      .map(({ text }) => text)
      .join(''),
    remarks: row.remarks,
    obligations: yield* flatMapped(mentions, ({ wording, obligation }) =>
      wording ? [obligationItem(view, obligationRow(view, obligation))] : [],
    ),
    questioned: mentions.filter(({ question }) => question).map(({ obligation }) => obligation),
  };
}

export const obligationReview: AddedNeed<'obligation_review'> = {
  kind: 'obligation_review',
  find: (view, reports) =>
    reports.obligationsToReview(view.agent).map((found) => ({
      ...found,
      describe() {
        const { id, version, statement, review, createdAt } = obligationRow(view, found.id);
        return {
          since: view.get('obligation_changes', { obligation: id, version })?.at ?? createdAt,
          title: statement,
          detail: `It needs review: ${review.join(', ').replaceAll('_', ' ')}.`,
          review,
          commitment: null,
          version,
        };
      },
    })),
};

export const ledgerEvents = [
  anyEvent.extend({
    type: z.literal('obligation'),
    obligation: z.string(),
    status: z.enum(OBLIGATION_STATUSES),
    version: z.int(),
  }),
  anyEvent.extend({ type: z.literal('note'), note: z.string(), status: z.enum(NOTE_STATUSES) }),
] as const;
