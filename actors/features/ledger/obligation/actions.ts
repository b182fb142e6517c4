/** The obligation chart's host actions: the record of its occurrences, and the commitments that it opens. */

import { assign } from '../../../core/commitment/admission.ts';
import { isRefusal } from '../../../kernel/refusal.ts';
import { must } from '../../../kernel/tables.ts';
import { hostAction } from '../../../kernel/transaction.ts';
import { describeDue } from '../../../time/due.ts';
import type { ObligationRow, OccurrenceRow } from './kinds.ts';
import { occurrencesSoFar } from './lifetime.ts';
import { setDetails } from './project.ts';
import type { OccurrenceOutcome } from './protocol.ts';
import type { Due } from './when.ts';

const OWNER = Symbol();

declare module '../../../kernel/tables.ts' {
  interface Tables {
    occurrences: Table<OccurrenceRow, typeof OWNER>;
  }
}

export const recordOccurrence = hostAction<'obligation', OccurrenceOutcome>(
  (tx, { context: { id, schedule, due, commitment }, event }, outcome) => {
    if (!schedule || !due) return;
    const by = 'by' in event ? event.by : 'host';
    tx.table('occurrences', OWNER).put({
      obligation: id,
      dueAt: due.at,
      outcome,
      at: tx.now,
      by,
      commitment,
    });
  },
);

/** All but the latest, which becomes the current one. */
export const recordMissed = hostAction<'obligation'>((tx, { context }) => {
  for (const [index, dueAt] of occurrencesSoFar(context, tx.now).slice(0, -1).entries()) {
    tx.table('occurrences', OWNER).put({
      obligation: context.id,
      dueAt,
      outcome: 'missed',
      at: tx.now,
      by: 'host',
      commitment: index === 0 ? context.commitment : null,
    });
  }
});

function keyFor({ statement }: ObligationRow): string {
  const words = statement
    .normalize('NFKD')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['obligation'];
  return `commitment:${words.slice(0, 5).join('-').slice(0, 60)}`;
}

function briefFor({ statement, owedTo, schedule, premises }: ObligationRow, due: Due): string {
  const when = schedule ? 'This is its occurrence of' : 'It is due';
  return [
    statement,
    `This is owed to ${owedTo}. ${when} ${describeDue(due)}.`,
    ...premises.map(
      ({ text, state }) =>
        `It was agreed on this premise${state === 'holds' ? '' : ', which has changed'}: ${text}`,
    ),
  ].join('\n');
}

export const openCommitment = hostAction<'obligation'>((tx, { context: { id, due } }) => {
  const row = must(tx.get('obligations', { id }), `Obligation ${id}`);
  const opened = assign(tx, {
    key: keyFor(row),
    conversation: row.origin,
    sender: row.requester,
    text: briefFor(row, must(due, 'The due')),
    watcher: { kind: 'obligation', id },
  });

  if (isRefusal(opened)) {
    setDetails(tx, id, { problem: opened.error.message });
    tx.send('obligation', id, { type: 'commitment.refused' });
  } else {
    tx.send('obligation', id, { type: 'commitment.opened', commitment: opened.id });
  }
});

/** A commitment does not outlive the occurrence that it was opened for. */
export const endCommitment = hostAction<'obligation'>(
  (tx, { context: { id, commitment }, event }) => {
    if (commitment === null || event.type === 'commitment.closed') return;
    tx.send(
      'commitment',
      commitment,
      'by' in event
        ? { type: 'cancelled', by: event.by, reason: `${id} was ${event.type}` }
        : { type: 'closed_incomplete', by: 'host', reason: `the next occurrence of ${id} is due` },
    );
  },
);
