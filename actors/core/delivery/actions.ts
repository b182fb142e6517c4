import { headline } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { hostAction } from '../../kernel/transaction.ts';
import type { DeliveryState, Premise } from '../protocols/delivery.ts';
import type { DeliveryRow } from '../protocols/rows.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    deliveries: Table<DeliveryRow, typeof OWNER>;
  }
}

/** Has a reply or notice sent, if its conversation lives on an outside platform. */
export function oweDelivery(
  tx: AgentTransaction,
  { conversation, ordinal, role }: Pick<DeliveryRow, 'conversation' | 'ordinal' | 'role'>,
  premise: Premise | null,
): void {
  if (!tx.get('conversations', { id: conversation })?.connector) return;

  const id = tx.newId('d');
  const blank = { platformId: null, problem: null, decidedBy: null, closedAt: null };
  tx.table('deliveries', OWNER).put({ id, ordinal, conversation, role, state: 'owed', ...blank });
  tx.spawn('delivery', conversation, { id, conversation, premise });
}

export function eraseDelivery(tx: AgentTransaction, id: string): void {
  const deliveries = tx.table('deliveries', OWNER);
  deliveries.patch({ id }, { problem: null });
  deliveries.patch({ id, closedAt: null }, { state: 'withdrawn', closedAt: tx.now });
}

export function removeDelivery(tx: AgentTransaction, id: string): void {
  tx.table('deliveries', OWNER).remove({ id });
}

/** Stores the state, then lets the first message that is still to be sent go ahead. */
export const recordState = hostAction<'delivery', DeliveryState>(
  (tx, { context, event }, state) => {
    const { id, conversation } = context;
    const fields: Partial<DeliveryRow> = { state };
    if (state === 'sent' || state === 'withdrawn') fields.closedAt = tx.now;
    if ('platformId' in event)
      Object.assign(fields, { platformId: event.platformId, problem: null });
    if ('problem' in event) fields.problem = headline(event.problem, 400);
    if ('by' in event) fields.decidedBy = event.by;
    const isNews = state === 'owed' || tx.get('deliveries', { id })?.state !== state;
    tx.table('deliveries', OWNER).patch({ id }, fields);
    if (isNews) tx.announce(conversation, { type: 'delivery', delivery: id, state });

    const firstThatIs = (state: DeliveryState): DeliveryRow | undefined =>
      tx.find('deliveries', { conversation, state, closedAt: null }, { limit: 1 })[0];
    const next = firstThatIs('owed');
    if (next && !firstThatIs('sending')) tx.send('delivery', next.id, { type: 'next' });
  },
);

export const send = hostAction<'delivery'>((tx, { context }) =>
  tx.request(context.id, { kind: 'send' }),
);
