import { headline } from '../../kernel/text.ts';
import { hostAction } from '../../kernel/transaction.ts';
import type { DeliveryState } from '../protocols/delivery.ts';
import type { DeliveryRow } from '../protocols/rows.ts';

/** Stores the state, then lets the first message that is still to be sent go ahead. */
export const record = hostAction<'delivery', DeliveryState>((tx, { context, event }, state) => {
  const { id, conversation } = context;
  const fields: Partial<DeliveryRow> = { state };
  if (state === 'sent' || state === 'withdrawn') fields.closedAt = tx.now;
  if ('platformId' in event) Object.assign(fields, { platformId: event.platformId, problem: null });
  if ('problem' in event) fields.problem = headline(event.problem, 400);
  if ('by' in event) fields.decidedBy = event.by;
  const isNews = state === 'owed' || tx.get('deliveries', { id })?.state !== state;
  tx.patch('deliveries', { id }, fields);
  if (isNews) tx.announce(conversation, { type: 'delivery', delivery: id, state });

  const open = tx.find('deliveries', { conversation, closedAt: null });
  const first = open.find((row) => row.state === 'owed');
  if (first && !open.some((row) => row.state === 'sending'))
    tx.send('delivery', first.id, { type: 'next' });
});

export const send = hostAction<'delivery'>((tx, { context }) =>
  tx.request(context.id, { kind: 'send' }),
);
