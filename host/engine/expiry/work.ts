/** What retention does to closed commitments, and to the turns and helpers that have ended. */

import { removeReceipt } from '../../../actors/core/call/actions.ts';
import { trimHistory } from '../../../actors/core/commitment/project.ts';
import { react } from '../../../actors/core/protocols/feature.ts';
import { closeAccount, forgetSpend } from '../../../actors/core/tables/accounts.ts';
import { removeAttachments } from '../../../actors/core/tables/attachments.ts';
import { hasBaseline } from '../../../actors/core/tables/baselines.ts';
import { removeSubagent } from '../../../actors/core/tables/subagents.ts';
import { readDocument, removeDocumentsOf } from '../../../actors/kernel/documents.ts';
import { collect, rowsOf, type Sliced } from '../../../actors/kernel/slices.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { blankRequest, eraseVerdicts, requestOf } from '../../../actors/pins/stored.ts';
import type { ActorRow } from '../../record/tables.ts';
import type { Step } from '../loop/step.ts';
import { actorsUnder, forgetActor } from './forget.ts';

function* hasLiveActor(step: Step, id: string): Sliced<boolean> {
  const live = yield* collect(actorsUnder(step, id), ({ endedAt }) => endedAt === null, 1);
  return live.length > 0;
}

function* expireOne(step: Step, actor: ActorRow): Sliced {
  const { id, kind } = actor;
  if (kind === 'turn') {
    for (const receipt of rowsOf(step, 'receipts', { turn: id }, 'ordinal')) {
      const { origin, ordinal } = receipt;
      yield* removeAttachments(step, { origin, ordinal });
      removeDocumentsOf(step, receipt.id);
      removeReceipt(step, receipt.id);
      yield;
    }
    closeAccount(step, id);
    if (!step.get('commitment_turns', { turn: id })) forgetSpend(step, id);
  }
  removeSubagent(step, id);
  react(step, 'actor.expired', { kind, id });
  yield* forgetActor(step, actor);
  yield;
}

/** Says whether it could, which is not while any of them is live, as a held call may be. */
export function* expireUnder(step: Step, id: string): Sliced<boolean> {
  if (yield* hasLiveActor(step, id)) return false;
  for (const actor of actorsUnder(step, id)) yield* expireOne(step, actor);
  return true;
}

/** The actor goes last, so that a sweep that was cut short finds it again. */
export function* expireWhole(step: Step, actor: ActorRow): Sliced {
  if (yield* expireUnder(step, actor.id)) yield* expireOne(step, actor);
}

/** It keeps its row, its title, its spend, and the entries that say who decided what, and when. */
export function* expireCommitment(step: Step, id: string): Sliced {
  const row = step.get('commitments', { id });
  // Its changes are yet to be noted, or the next work in its workspace must answer for them.
  if (!row || hasBaseline(step, id)) return;
  if (!(yield* expireUnder(step, id)) || !step.get('actors', { id })) return;

  const description = headline(requestOf(step, id).description);
  // Without its card it would read as verified in full.
  const hasWaivers = readDocument(step, id, 'card')?.criteria.some(({ waived }) => waived);
  removeDocumentsOf(step, id, hasWaivers ? ['withheld', 'card'] : ['withheld']);
  blankRequest(step, row, description);
  eraseVerdicts(step, id);
  trimHistory(step, id);
  step.forget(id);
}
