/** The obligation chart's deeds: the record of its occurrences, and the commitments that it opens. */

import { assign } from '../commitment/admission.ts';
import { must } from '../records.ts';
import { isRefusal } from '../refusal.ts';
import { describeDue } from '../time/due.ts';
import { deed } from '../world.ts';
import type { ObligationRow } from './kinds.ts';
import { occurrencesSoFar } from './lifetime.ts';
import type { OccurrenceOutcome } from './protocol.ts';
import type { Due } from './when.ts';

export const recordOccurrence = deed<'obligation', OccurrenceOutcome>(
  (world, { context: { id, schedule, due, commitment }, event }, outcome) => {
    if (!schedule || !due) return;
    const by = 'by' in event ? event.by : 'host';
    world.put('occurrences', {
      obligation: id,
      dueAt: due.at,
      outcome,
      at: world.now,
      by,
      commitment,
    });
  },
);

/** All but the latest, which becomes the current one. */
export const recordMissed = deed<'obligation'>((world, { context }) => {
  for (const [index, dueAt] of occurrencesSoFar(context, world.now).slice(0, -1).entries()) {
    world.put('occurrences', {
      obligation: context.id,
      dueAt,
      outcome: 'missed',
      at: world.now,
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

export const openCommitment = deed<'obligation'>((world, { context: { id, due } }) => {
  const row = must(world.get('obligations', { id }), `Obligation ${id}`);
  const opened = assign(world, {
    key: keyFor(row),
    conversation: row.origin,
    sender: row.requester,
    text: briefFor(row, must(due, 'The due')),
    watcher: { kind: 'obligation', id },
  });

  if (isRefusal(opened)) {
    world.patch('obligations', { id }, { problem: opened.error.message });
    world.send('obligation', id, { type: 'commitment.refused' });
  } else {
    world.send('obligation', id, { type: 'commitment.opened', commitment: opened.id });
  }
});

/** A commitment does not outlive the occurrence that it was opened for. */
export const endCommitment = deed<'obligation'>((world, { context: { id, commitment }, event }) => {
  if (commitment === null || event.type === 'commitment.closed') return;
  world.send(
    'commitment',
    commitment,
    'by' in event
      ? { type: 'cancelled', by: event.by, reason: `${id} was ${event.type}` }
      : { type: 'closed_incomplete', by: 'host', reason: `the next occurrence of ${id} is due` },
  );
});
