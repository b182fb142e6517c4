import { startConversation } from '../../core/tables/conversations.ts';
import { must } from '../../kernel/tables.ts';
import { type AgentTransaction, hostAction } from '../../kernel/transaction.ts';
import { applyScan, deliveryOf, rowsIn, withdrawAll } from './assignments.ts';
import { forgetSource } from './decisions.ts';
import type { SourceRow } from './kinds.ts';
import type { SourceState } from './protocol.ts';

function sourceOf(tx: AgentTransaction, id: string): SourceRow {
  return must(tx.get('sources', { id }), `Source ${id}`);
}

export const tell = hostAction<'source', SourceState | 'removed'>((tx, { context }, state) => {
  const source = sourceOf(tx, context.id);
  const origin = deliveryOf(tx, source)?.id ?? source.definition.delivery.conversation;
  tx.announce(origin, { type: 'source', source: source.name, state });
});

export const openDelivery = hostAction<'source'>((tx, { context }) => {
  const source = sourceOf(tx, context.id);
  if (deliveryOf(tx, source)) return;

  const { identities, delivery } = source.definition;
  const people = Object.values(identities);
  const audience = [...people, ...delivery.audience];
  startConversation(tx, { ...delivery, from: must(people[0], 'A mapped person'), audience });
});

export const startScan = hostAction<'source'>((tx, { context }) =>
  tx.request(context.id, { kind: 'scan' }),
);

export const stopScan = hostAction<'source'>((tx, { context }) => tx.withdraw(context.id));

export const takeUp = hostAction<'source'>((tx, { context, event }) => {
  if (event.type === 'scanned') applyScan(tx, sourceOf(tx, context.id), event.scan, event.taken);
});

/** Deferred work is read afresh, since it may have been given to somebody else meanwhile. */
export const refill = hostAction<'source'>((tx, { context }) => {
  if (rowsIn(tx, sourceOf(tx, context.id), 'deferred').length > 0)
    tx.send('source', context.id, { type: 'scan.asked' });
});

export const withdrawAuthority = hostAction<'source'>((tx, { context, event }) => {
  if (!('by' in event)) return;
  const source = sourceOf(tx, context.id);
  const reason = `its source "${source.name}" was ${event.type === 'saved' ? 'edited' : event.type}`;
  withdrawAll(tx, source, { by: event.by, reason });
});

export const forget = hostAction<'source'>((tx, { context }) => forgetSource(tx, context.id));
