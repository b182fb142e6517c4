/** The obligation chart's host actions: the record of its occurrences, and what it sends or opens. */

import { assign } from '../../../core/commitment/admission.ts';
import { isGroup } from '../../../core/tables/audience.ts';
import { dropUnread, tellModel } from '../../../core/tables/inbox.ts';
import { post } from '../../../core/tables/messages.ts';
import { notify } from '../../../core/tables/notices.ts';
import { fence } from '../../../kernel/fence.ts';
import { isRefusal } from '../../../kernel/refusal.ts';
import { must } from '../../../kernel/tables.ts';
import { hostAction } from '../../../kernel/transaction.ts';
import { keyFromWords } from '../../../pins/keys.ts';
import { describeDue } from '../../../time/due.ts';
import type { ObligationRow, OccurrenceRow } from './kinds.ts';
import { occurrencesSoFar } from './lifetime.ts';
import { LEDGER } from './limits.ts';
import { setDetails } from './project.ts';
import type { OccurrenceOutcome } from './protocol.ts';
import { wordsForRun } from './task-words.ts';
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

function briefFor(row: ObligationRow, due: Due): string {
  const { statement, owedTo, schedule, premises, reminder } = row;
  const when = schedule ? 'This is its occurrence of' : 'It is due';
  return [
    statement,
    `This is owed to ${owedTo}. ${when} ${describeDue(due)}.`,
    ...(reminder ? ['The schedule is already set, and this is one run of it.'] : []),
    ...premises.map(
      ({ text, state }) =>
        `It was agreed on this premise${state === 'holds' ? '' : ', which has changed'}: ${text}`,
    ),
  ].join('\n');
}

/** It goes out as the agent's message, since no model's words may pass for the host's. */
export const sendReminder = hostAction<'obligation'>((tx, { context: { id, due: given } }) => {
  const row = must(tx.get('obligations', { id }), `Obligation ${id}`);
  const { origin: conversation, statement, owedTo, version } = row;
  const due = must(given, 'The due');
  const message = `reminder:${id}:${version}`;
  // A sender's name may be a platform's id, which only the technical voice says.
  const isNamed = tx.settings.voice === 'technical' && isGroup(tx, conversation);
  const text = isNamed ? `${owedTo}: ${statement}` : statement;
  post(tx, { conversation, role: 'agent', id: message, text });
  if (tx.now - due.startsAt > LEDGER.lateMs)
    notify(tx, conversation, {
      id: message,
      notice: { kind: 'reminder_late', dueAt: due.startsAt, timeZone: due.timeZone },
      news: false,
    });

  // However often it goes off unanswered, the model is told of the last time only.
  const news = `The host sent the reminder ${id}, due `;
  dropUnread(tx, conversation, ({ kind, body }) => kind === 'news' && body.startsWith(news));
  tellModel(tx, conversation, `${news}${describeDue(due)}:\n${fence('reminder', statement)}`);
  tx.send('obligation', id, { type: 'reminder.sent' });
});

export const commitToObligation = hostAction<'obligation'>((tx, { context: { id, due } }) => {
  const row = must(tx.get('obligations', { id }), `Obligation ${id}`);
  const { origin: conversation, turn, reminder } = row;
  const [asked] = reminder && turn ? tx.find('messages', { turn }, { limit: 1 }) : [];
  const opened = assign(tx, {
    words: reminder ? wordsForRun(tx, row, must(due, 'The due')) : undefined,
    key: keyFromWords(row.statement, 'obligation'),
    conversation,
    message: asked?.id,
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

/** A commitment does not outlive the occurrence that it was opened for, unless the agent ended that. */
export const endCommitment = hostAction<'obligation'>(
  (tx, { context: { id, commitment }, event }) => {
    if (commitment === null || event.type === 'commitment.closed') return;
    if (event.type === 'closed' && event.leavesCommitment) return;
    tx.send(
      'commitment',
      commitment,
      'by' in event
        ? { type: 'cancelled', by: event.by, reason: `${id} was ${event.type}` }
        : { type: 'closed_incomplete', by: 'host', reason: `the next occurrence of ${id} is due` },
    );
  },
);
