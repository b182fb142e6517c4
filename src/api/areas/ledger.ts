/** The routes and answers for obligations, duties and notes. */

import { z } from 'zod';
import { NOTE_STATUSES } from '../../../actors/features/ledger/note/protocol.ts';
import { ACTION_NAMES } from '../../../actors/features/ledger/obligation/decisions.ts';
import { URGENCIES } from '../../../actors/features/ledger/obligation/due-list.ts';
import {
  BASES,
  OBLIGATION_STATUSES,
  OCCURRENCE_OUTCOMES,
  PROVENANCES,
  REVIEW_REASONS,
} from '../../../actors/features/ledger/obligation/protocol.ts';
import { route } from './route.ts';
import { named, page } from './shapes.ts';

const AGENT = '/api/agents/{agent}';
const ONE = `${AGENT}/obligations/{id}`;

export const routes = {
  recordObligation: route('POST', `${AGENT}/obligations`, 'agent', 201),
  listObligations: route('GET', `${AGENT}/obligations`, 'agent'),
  listDue: route('GET', `${AGENT}/due`, 'agent'),
  exportDue: route('GET', `${AGENT}/due/export`, 'agent'),
  revisePremise: route('POST', `${AGENT}/premises`, 'agent'),

  getObligation: route('GET', ONE, 'agent'),
  acknowledgeObligation: route('POST', `${ONE}/acknowledge`, 'agent'),
  rescheduleObligation: route('POST', `${ONE}/reschedule`, 'agent'),
  closeObligation: route('POST', `${ONE}/close`, 'agent'),
  reopenObligation: route('POST', `${ONE}/reopen`, 'agent'),
  confirmObligation: route('POST', `${ONE}/confirm`, 'agent'),
  supersedeObligation: route('POST', `${ONE}/supersede`, 'agent'),
  satisfyOccurrence: route('POST', `${ONE}/satisfy`, 'agent'),
  waiveOccurrence: route('POST', `${ONE}/waive`, 'agent'),
  listOccurrences: route('GET', `${ONE}/occurrences`, 'agent'),

  sendNote: route('POST', `${AGENT}/notes`, 'agent', 202),
  listNotes: route('GET', `${AGENT}/notes`, 'agent'),
  getNote: route('GET', `${AGENT}/notes/{id}`, 'agent'),
  eraseNote: route('POST', `${AGENT}/notes/{id}/erase`, 'agent'),
};

const text = z.string();
const time = z.iso.datetime();
const localTime = z.iso.datetime({ offset: true });
const status = named('ObligationStatus', z.enum(OBLIGATION_STATUSES));

const obligation = named(
  'Obligation',
  z.object({
    id: text,
    agent: text,
    conversation: text,
    status,
    version: z.int(),
    statement: text,
    kind: z.enum(['promise', 'meeting']),
    owedBy: text,
    owedTo: text,
    premises: z.array(z.object({ text, state: z.enum(['holds', 'changed', 'retracted']) })),
    provenance: z.enum(PROVENANCES),
    passage: text.nullable(),
    note: text.nullable(),
    due: z
      .object({ date: z.iso.date(), time: text.nullable(), timeZone: text, at: localTime })
      .nullable()
      .describe('For a duty, the current occurrence'),
    urgency: z.enum(URGENCIES).nullable(),
    leadDays: z.number(),
    rrule: text.nullable(),
    act: z.boolean(),
    commitment: text.nullable(),
    problem: text.nullable().describe('Why no commitment could be opened for it'),
    review: z.array(z.enum(REVIEW_REASONS)),
    withheld: z.boolean(),
    basis: z.enum(BASES).nullable(),
    successor: text.nullable(),
    erased: z.boolean(),
    createdAt: time,
    expiresAt: time.nullable(),
    closedAt: time.nullable(),
  }),
);

const detail = named(
  'ObligationDetail',
  obligation.extend({
    actions: z.array(z.enum(ACTION_NAMES)),
    mentions: z.array(
      z.object({
        note: text,
        suggests: z.enum(['kept', 'changed', 'dropped']).nullable(),
        passage: text.nullable(),
      }),
    ),
    history: z.array(
      z.object({
        version: z.int(),
        at: time,
        event: text,
        status,
        by: text,
        reason: text.nullable(),
      }),
    ),
  }),
);

const settled = z.object({ next: localTime.nullable(), obligation: detail });

const note = named(
  'Note',
  z.object({
    id: text,
    agent: text,
    conversation: text,
    title: text.nullable(),
    from: text,
    trusted: z.boolean(),
    status: z.enum(NOTE_STATUSES),
    problem: text.nullable(),
    date: localTime,
    timeZone: text,
    receivedAt: time,
  }),
);

export const answers = {
  recordObligation: detail,
  listObligations: page(obligation),
  listDue: page(obligation),
  exportDue: z.object({ mediaType: text, text }),
  revisePremise: z.object({ affected: z.array(text) }),

  getObligation: detail,
  acknowledgeObligation: detail,
  rescheduleObligation: detail,
  closeObligation: detail,
  reopenObligation: detail,
  confirmObligation: detail,
  supersedeObligation: detail,
  satisfyOccurrence: settled,
  waiveOccurrence: settled,
  listOccurrences: page(
    z.object({
      occurrence: localTime,
      outcome: z.enum(OCCURRENCE_OUTCOMES),
      at: time,
      by: text,
      commitment: text.nullable(),
    }),
  ),

  sendNote: note.extend({ duplicate: z.boolean() }),
  listNotes: page(note),
  getNote: note.extend({
    text,
    remarks: z.array(text),
    obligations: z.array(obligation),
    questioned: z.array(text),
  }),
  eraseNote: z.object({ id: text, erased: z.array(text) }),
};
