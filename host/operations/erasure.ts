/** Erases a conversation in one step: from the charts' rows, their snapshots and the journal. */

import { clearConversation } from '../../actors/core/conversation/commands.ts';
import type { Attribution } from '../../actors/core/protocols/commitment.ts';
import { notify } from '../../actors/core/tables/messages.ts';
import { eraseObligationsOf } from '../../actors/features/ledger/obligation/erase.ts';
import { recheck } from '../../actors/features/privacy/cut-off.ts';
import { blankRows, erasureRefusal } from '../../actors/features/privacy/erase.ts';
import type { Refusal } from '../../actors/kernel/refusal.ts';
import type { Step } from '../engine/loop/step.ts';
import { redactJournal } from './ledger/journal.ts';

const JOURNAL_ROWS_PER_READ = 1_000;

/** An actor's id begins with that of the conversation or commitment that it works for. */
function forgetUnder(step: Step, id: string): void {
  for (const actor of step.find('actors', {}, { after: `${id}.`, before: `${id}/` })) {
    if (actor.kind !== 'workspace') step.forget(actor.id);
  }
}

/** A digest names work by its key, which is made of the requester's words. Gives those that did. */
function blankDigests(step: Step, origin: string): Set<string> {
  const blanked = new Set<string>();
  const work = step.find('commitments', { agent: step.agent, origin }).map(({ id }) => id);
  if (work.length === 0) return blanked;

  const label = new RegExp(`^(- (?:${work.join('|')})) commitment:\\S+(?=: )`, 'gm');
  for (const { id: conversation } of step.find('conversations', { agent: step.agent })) {
    for (const { role, id, text } of step.find('messages', { conversation, role: 'notice' })) {
      if (!id.startsWith('digest:') || text.search(label) === -1) continue;
      step.patch('messages', { conversation, role, id }, { text: text.replace(label, '$1') });
      blanked.add(id);
    }
  }
  return blanked;
}

function blankJournal(step: Step, conversation: string, digests: Set<string>): void {
  for (let after = 0; ; ) {
    const rows = step.find(
      'journal',
      { agent: step.agent },
      { after, limit: JOURNAL_ROWS_PER_READ },
    );
    for (const { id, announcements } of rows) {
      const kept = announcements.filter(
        ([origin, said]) =>
          origin !== conversation && !(said.type === 'message' && digests.has(said.id)),
      );
      if (kept.length < announcements.length)
        step.patch('journal', { id }, { announcements: kept });
      after = id ?? after;
    }
    if (rows.length < JOURNAL_ROWS_PER_READ) return;
  }
}

export function erase(step: Step, conversation: string, who: Attribution): Refusal | undefined {
  const refusal = erasureRefusal(step, conversation);
  if (refusal) return refusal;

  recheck(step, { lender: conversation }, () => false);
  clearConversation(step, conversation, who);
  redactJournal(step, eraseObligationsOf(step, conversation, who));
  step.runToRest();

  const deliveries = step.find('deliveries', { conversation, closedAt: null });
  for (const { id } of deliveries) step.forget(id);
  for (const id of blankRows(step, conversation)) {
    forgetUnder(step, id);
    step.forget(id);
  }
  forgetUnder(step, conversation);
  blankJournal(step, conversation, blankDigests(step, conversation));
  step.unsay(conversation);

  const text = `${who.by} erased the host's record of this conversation: ${who.reason}`;
  notify(step, conversation, { id: `erased:${step.nextOrdinal()}`, text, news: false });
  return undefined;
}
