/** Erases a conversation in one step: from the charts' rows, their snapshots and the journal. */

import { clearConversation } from '../../../actors/core/conversation/commands.ts';
import type { Attribution } from '../../../actors/core/protocols/commitment.ts';
import { react } from '../../../actors/core/protocols/feature.ts';
import { notify } from '../../../actors/core/tables/notices.ts';
import { recheck } from '../../../actors/features/privacy/cut-off.ts';
import {
  blankAnnouncements,
  blankRows,
  erasureRefusal,
} from '../../../actors/features/privacy/erase.ts';
import type { Refusal } from '../../../actors/kernel/refusal.ts';
import type { Step } from '../../engine/loop/step.ts';

/** An actor's id begins with that of the conversation or commitment that it works for. */
function forgetUnder(step: Step, id: string): void {
  for (const actor of step.find('actors', {}, { after: `${id}.`, before: `${id}/` })) {
    if (actor.kind !== 'workspace') step.forget(actor.id);
  }
}

export function erase(step: Step, conversation: string, who: Attribution): Refusal | undefined {
  const refusal = erasureRefusal(step, conversation);
  if (refusal) return refusal;

  recheck(step, { lender: conversation }, () => false);
  clearConversation(step, conversation, who);
  react(step, 'conversation.erased', { conversation, who });
  step.runToRest();

  const deliveries = step.find('deliveries', { conversation, closedAt: null });
  for (const { id } of deliveries) step.forget(id);
  for (const id of blankRows(step, conversation)) {
    forgetUnder(step, id);
    step.forget(id);
  }
  forgetUnder(step, conversation);
  blankAnnouncements(step, conversation);

  const notice = { kind: 'erased', by: who.by, reason: who.reason } as const;
  notify(step, conversation, { id: `erased:${step.nextOrdinal()}`, notice, news: false });
  return undefined;
}
