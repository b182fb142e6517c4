/** The routes and answers for overviews and searches. */

import { z } from 'zod';
import { ROLES, SUBAGENT_ROLES } from '../../../actors/features/composition.ts';
import { NEED_KINDS } from '../../../host/operations/core/needs.ts';
import { route } from './route.ts';
import { commitmentDetail, named, page, pin } from './shapes.ts';

export const routes = {
  listNeeds: route('GET', '/api/needs', 'agent'),
  getActivity: route('GET', '/api/activity', 'agent'),
  listFailedAttempts: route('GET', '/api/failed-attempts', 'agent'),
  listSubagents: route('GET', '/api/commitments/{id}/subagents', 'commitment'),
  listConversations: route('GET', '/api/agents/{agent}/conversations', 'agent'),
  getConversation: route('GET', '/api/agents/{agent}/conversations/{conversation}', 'agent'),
};

const text = z.string();
const time = z.iso.datetime();
const { spend, verdicts } = commitmentDetail.shape;

const need = named(
  'Need',
  z.object({
    kind: z.enum(NEED_KINDS),
    id: text.describe('Of the receipt, delivery, commitment or obligation to decide about'),
    agent: text,
    conversation: text,
    since: time,
    title: text,
    detail: text,
    commitment: text.nullable(),
    version: z.int().nullable(),
  }),
);

const hour = z.object({
  at: time,
  spend: z.partialRecord(z.enum(ROLES), spend.shape.total),
  passed: z.int(),
  failed: z.int(),
});

const conversation = named(
  'Conversation',
  z.object({
    id: text,
    actor: text,
    audience: z.array(text),
    connector: text.nullable(),
    busy: z.boolean(),
    latest: z.object({ at: time, text }).nullable(),
  }),
);

export const answers = {
  listNeeds: z.object({ items: z.array(need), next: text.nullable(), total: z.int() }),
  getActivity: z.object({ hours: z.array(hour) }),
  listFailedAttempts: page(
    z.object({
      commitment: text,
      agent: text,
      title: text,
      attempt: z.int(),
      at: time,
      findings: verdicts.element.shape.findings,
    }),
  ),
  listSubagents: page(
    z.object({
      id: text,
      role: z.enum(SUBAGENT_ROLES),
      label: text,
      waitingFor: z.enum(['worker', 'provider', 'agent']).nullable(),
      outcome: z.enum(['result', 'failure', 'timeout', 'cancelled']).nullable(),
    }),
  ),
  listConversations: page(conversation),
  getConversation: conversation.extend({ pins: z.array(pin.omit({ conversation: true })) }),
};
