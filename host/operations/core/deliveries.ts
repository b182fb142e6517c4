/** Messages to outside platforms that have not arrived, and what an operator can do about them. */

import { z } from 'zod';
import { DELIVERY_STATES } from '../../../actors/core/protocols/delivery.ts';
import type { DeliveryRow } from '../../../actors/core/protocols/rows.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { refuse } from '../../../actors/kernel/refusal.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Core } from '../../engine/core.ts';
import { attribution, auditedChange } from '../define/change.ts';
import { BY_AND_REASON, type OperatorCommand } from '../define/command.ts';
import { named, operation, orNotFound, shaped } from '../define/operation.ts';
import { ordinalPageFields, pageOf, pageSchema } from '../define/pages.ts';

const deliverySchema = named(
  'Delivery',
  z.object({
    id: z.string(),
    agent: z.string(),
    conversation: z.string(),
    role: z.enum(['agent', 'notice']),
    text: z.string(),
    state: z.enum(DELIVERY_STATES),
    platformId: z.string().nullable(),
    problem: z.string().nullable(),
    decidedBy: z.string().nullable(),
  }),
);

export type DeliveryItem = z.output<typeof deliverySchema>;

const EVENTS = { confirm: 'confirmed', resend: 'resent', discard: 'discarded' } as const;

function deliveryItem({ store, observers }: Core, row: DeliveryRow): DeliveryItem {
  const { conversation, ordinal } = row;
  const text = shownText(must(store.get('messages', { conversation, ordinal }), 'The message'));
  return shaped(deliverySchema, row, { conversation: observers.nameOf(conversation), text });
}

function resolving(action: keyof typeof EVENTS, help: string): OperatorCommand<DeliveryItem> {
  return {
    help,
    takes: { '<id>': '', ...BY_AND_REASON },
    input: (typed) => ({ ...typed, action }),
    startsWork: action === 'resend',
    says: ({ id, state }) => `${id} is ${state}.`,
  };
}

export const deliveryOperations = {
  listDeliveries: operation({
    summary: "An agent's messages to outside platforms, oldest first.",
    route: 'GET /api/agents/{agent}/deliveries',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      state: z.enum(DELIVERY_STATES).optional(),
      ...ordinalPageFields,
    }),
    output: pageSchema(deliverySchema),
    commands: {
      'commitments deliveries list': {
        help: 'messages with how far they got (the default)',
        takes: { '--state <state>': 'only these' },
      },
    },
    run(core, { agent, state, limit, after }) {
      const where = { agent: core.agent(agent).id, ...(state && { state }) };
      const rows = core.store.find('deliveries', where, { after, limit: limit + 1 });
      return pageOf(rows, limit, 'ordinal', (row) => deliveryItem(core, row));
    },
  }),

  resolveDelivery: operation({
    summary:
      'Confirm that an uncertain send arrived, or resend or discard one that did not. A long message goes on from that part. No model is called.',
    route: 'POST /api/agents/{agent}/deliveries/{id}/resolve',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      id: z.string(),
      action: z.enum(['confirm', 'resend', 'discard']),
      ...attribution,
    }),
    output: deliverySchema,
    commands: {
      'commitments deliveries confirm': resolving('confirm', 'an uncertain one did arrive'),
      'commitments deliveries resend': resolving('resend', 'send it again'),
      'commitments deliveries discard': resolving('discard', 'give up on it'),
    },
    async run(core, { agent, id, action, ...who }) {
      const stored = (): DeliveryRow | undefined => core.store.get('deliveries', { id, agent });
      const { conversation: origin } = orNotFound(
        stored(),
        `id: there is no delivery "${id}". List the deliveries to find it.`,
      );

      const entry = { action: `delivery.${EVENTS[action]}`, subject: id, origin, ...who } as const;
      await auditedChange(core, agent, 'resolve_delivery', entry, (tx) => {
        const allowed = Object.entries(EVENTS)
          .filter(([, type]) => tx.peek('delivery', id)?.can({ type, ...who }))
          .map(([name]) => name);
        if (allowed.includes(action))
          return tx.send('delivery', id, { type: EVENTS[action], ...who });
        return refuse(
          'not_allowed',
          `Cannot ${action} it: it is ${stored()?.state}. You can: ${allowed.join(', ') || 'nothing'}.`,
        );
      });
      return deliveryItem(core, must(stored(), 'The delivery'));
    },
  }),
};
