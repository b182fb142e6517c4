/** Messages to outside platforms that have not arrived, and what an operator can do about them. */

import { z } from 'zod';
import { DELIVERY_STATES, type DeliveryState } from '../../../actors/core/protocols/delivery.ts';
import type { DeliveryRow } from '../../../actors/core/protocols/rows.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { refuse } from '../../../actors/kernel/refusal.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Core } from '../../engine/core.ts';
import { PinholdError } from '../../kernel/errors.ts';
import {
  attribution,
  change,
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
} from '../define/operation.ts';

export interface DeliveryItem {
  id: string;
  agent: string;
  conversation: string;
  role: DeliveryRow['role'];
  text: string;
  state: DeliveryState;
  platformId: string | null;
  problem: string | null;
  decidedBy: string | null;
}

const EVENTS = { confirm: 'confirmed', resend: 'resent', discard: 'discarded' } as const;

function deliveryItem({ store, observers }: Core, row: DeliveryRow): DeliveryItem {
  const { id, agent, conversation, ordinal, role, state, platformId, problem, decidedBy } = row;
  const text = shownText(must(store.get('messages', { conversation, ordinal }), 'The message'));
  return {
    id,
    agent,
    conversation: observers.nameOf(conversation),
    role,
    text,
    state,
    platformId,
    problem,
    decidedBy,
  };
}

export const listDeliveries = operation({
  summary: "An agent's messages to outside platforms, oldest first.",
  input: z.strictObject({
    agent: z.string(),
    state: z.enum(DELIVERY_STATES).optional(),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, state, ...page }): Page<DeliveryItem> {
    const where = { agent: core.agent(agent).id, ...(state && { state }) };
    return pageByOrdinal(
      (range) => core.store.find('deliveries', where, range),
      page,
      (row) => deliveryItem(core, row),
    );
  },
});

export const resolveDelivery = operation({
  summary:
    'Confirm that an uncertain send arrived, or resend or discard one that did not. A long message goes on from that part. No model is called.',
  input: z.strictObject({
    agent: z.string(),
    id: z.string(),
    action: z.enum(['confirm', 'resend', 'discard']),
    ...attribution,
  }),
  async run(core, { agent, id, action, ...who }): Promise<DeliveryItem> {
    const stored = (): DeliveryRow | undefined => core.store.get('deliveries', { id, agent });
    if (!stored())
      throw new PinholdError(
        'not_found',
        `id: there is no delivery "${id}". List the deliveries to find it.`,
      );

    await change(core, agent, 'resolve_delivery', (tx) => {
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
});
