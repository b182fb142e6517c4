/**
 * Erases a conversation: from the charts' rows, their snapshots and the journal.
 *
 * It begins by stopping all that goes on there. What that leaves behind is erased over as many steps
 * as it takes. The last step does the same, at once, to whatever has come in the meantime.
 */

import { eraseReceipt } from '../../../actors/core/call/actions.ts';
import { clearConversation } from '../../../actors/core/conversation/commands.ts';
import { eraseDelivery } from '../../../actors/core/delivery/actions.ts';
import type { Attribution } from '../../../actors/core/protocols/commitment.ts';
import { threadOf } from '../../../actors/core/protocols/conversation.ts';
import { react } from '../../../actors/core/protocols/feature.ts';
import { removeAttachments, removeUnfinished } from '../../../actors/core/tables/attachments.ts';
import { audit, eraseAudit, eraseReasonsSaidIn } from '../../../actors/core/tables/audit.ts';
import { dropUnread } from '../../../actors/core/tables/inbox.ts';
import { eraseMessage } from '../../../actors/core/tables/messages.ts';

import { notify } from '../../../actors/core/tables/notices.ts';
import { eraseLabel } from '../../../actors/core/tables/subagents.ts';
import { threadsOf } from '../../../actors/core/tables/transcript.ts';
import { forgetBorrowed } from '../../../actors/features/privacy/borrow.ts';
import { recheck } from '../../../actors/features/privacy/cut-off.ts';
import {
  blankCommitment,
  blankDigests,
  blankDigestsIn,
  erasureRefusal,
  withoutEventsOf,
} from '../../../actors/features/privacy/erase.ts';
import {
  readDocument,
  removeDocument,
  removeDocumentsFrom,
  UNFINISHED,
  writeDocument,
} from '../../../actors/kernel/documents.ts';
import { isRefusal, type Refusal } from '../../../actors/kernel/refusal.ts';
import { atOnce, rowsOf, type Sliced } from '../../../actors/kernel/slices.ts';
import type { Range } from '../../../actors/kernel/tables.ts';
import { rewriteJournal } from '../../../actors/kernel/transaction.ts';
import type { Core } from '../../engine/core.ts';
import { actorsUnder, forgetActor, forgetThread } from '../../engine/expiry/forget.ts';
import { inSteps } from '../../engine/loop/in-steps.ts';
import type { Step } from '../../engine/loop/step.ts';
import { messageOf, unlessRefused } from '../../kernel/errors.ts';
import { longChange } from '../define/change.ts';

const OWNER = Symbol();

declare module '../../../actors/kernel/documents.ts' {
  interface Documents {
    /** Kept by a conversation while it is being erased. */
    erasure: Document<{ agent: string; who: Attribution }, typeof OWNER>;
    /** Says that the store's files are yet to be cleared of an erasure. */
    unscrubbed: Document<{ agent: string }, typeof OWNER>;
  }
}

function* eraseInFeatures(step: Step, conversation: string, who: Attribution): Sliced {
  recheck(step, { lender: conversation }, () => false);
  for (const feature of step.composition.features)
    if (feature.erase) yield* feature.erase(step, conversation, who);
}

function stop(step: Step, conversation: string, who: Attribution): void {
  clearConversation(step, conversation, who);
  step.runToRest();

  for (const { id } of step.find('deliveries', { conversation, closedAt: null })) {
    step.forget(id);
    eraseDelivery(step, id);
  }
}

function* finishErasing(step: Step): Sliced {
  for (const feature of step.composition.features)
    if (feature.finishErasing) yield* feature.finishErasing(step);
}

/** With `endedBy`, it leaves those that were live after that time. */
function* forgetUnder(step: Step, id: string, endedBy?: number): Sliced {
  for (const actor of actorsUnder(step, id)) {
    if (endedBy === undefined || (actor.endedAt ?? Infinity) <= endedBy) {
      eraseLabel(step, actor.id);
      yield* forgetActor(step, actor);
    }
    yield;
  }
}

/** What came within a span of ordinals, and has since been stopped. */
function* blank(step: Step, origin: string, span: Range, endedBy?: number): Sliced {
  const { agent } = step;
  const resets = step.peek('conversation', origin)?.context.resets ?? 0;
  for (const { owner: id } of step.find('documents', { origin, kind: 'task' })) {
    if (endedBy !== undefined && step.get('actors', { id, endedAt: null })) continue;
    dropUnread(step, id, () => true);
    eraseLabel(step, id);
    yield* forgetUnder(step, id, endedBy);
    // What is still live under it is found again through its task.
    if (endedBy === undefined || actorsUnder(step, id).next().done)
      yield* forgetActor(step, { id, kind: 'conversation' });
  }
  for (const work of rowsOf(step, 'commitments', { origin }, 'ordinal', span)) {
    yield* forgetUnder(step, work.id);
    blankCommitment(step, work);
    step.forget(work.id);
    yield;
  }

  yield* forgetUnder(step, origin, endedBy);
  for (let earlier = 0; earlier < resets; earlier++)
    yield* forgetThread(step, threadOf({ id: origin, resets: earlier }));
  yield* removeAttachments(step, { origin }, span);
  for (const { id } of rowsOf(step, 'receipts', { origin }, 'ordinal', span)) {
    eraseReceipt(step, id);
    yield;
  }
  for (const { ordinal } of rowsOf(step, 'audit', { origin }, 'ordinal', span)) {
    eraseAudit(step, { ordinal });
    yield;
  }
  for (const message of rowsOf(step, 'messages', { conversation: origin }, 'ordinal', span)) {
    eraseMessage(step, message);
    const delivery = step.get('deliveries', { agent, ordinal: message.ordinal });
    if (delivery) eraseDelivery(step, delivery.id);
    yield;
  }
}

function* eraseTheRest(
  step: Step,
  conversation: string,
  who: Attribution,
  from: { ordinal: number; entry: number },
): Sliced {
  yield* eraseInFeatures(step, conversation, who);
  stop(step, conversation, who);
  react(step, 'conversation.erased', { conversation, who });
  step.runToRest();

  const span = { after: from.ordinal };
  dropUnread(step, conversation, () => true);
  yield* blank(step, conversation, span);
  yield* removeUnfinished(step);
  // These two go by origin, and so also find what no actor accounts for.
  for (const thread of threadsOf(step, conversation)) yield* forgetThread(step, thread);
  removeDocumentsFrom(step, conversation, ['clears', 'request', 'withheld']);
  forgetBorrowed(step, conversation);

  yield* rewriteJournal(step, withoutEventsOf(step, conversation), from.entry);
  const name = step.settings.digest?.conversation;
  const digests = name && step.get('conversations', { agent: step.agent, name });
  if (digests) yield* blankDigestsIn(step, digests.id, conversation, span);

  eraseReasonsSaidIn(step, conversation);
  audit(step, { action: 'conversation.erased', origin: conversation, ...who });

  const notice = { kind: 'erased', by: who.by, reason: who.reason } as const;
  notify(step, conversation, { id: `erased:${step.nextOrdinal()}`, notice, news: false });
}

/** A write may begin at any pause until the conversation is stopped, and again once it has a new message. */
function* eraseUnlessRefused(
  step: Step,
  conversation: string,
  who: Attribution,
): Sliced<Refusal | undefined> {
  let refusal = erasureRefusal(step, conversation);
  if (refusal) return refusal;
  const unfinished = { id: conversation, origin: UNFINISHED };
  writeDocument(step, OWNER, unfinished, 'erasure', { agent: step.agent, who });
  yield* eraseInFeatures(step, conversation, who);

  refusal = erasureRefusal(step, conversation);
  if (refusal) return refusal;
  stop(step, conversation, who);
  const ordinal = step.nextOrdinal();
  yield* blank(step, conversation, { before: ordinal }, step.now);
  const entry = yield* rewriteJournal(step, withoutEventsOf(step, conversation));
  yield* blankDigests(step, conversation);

  refusal = erasureRefusal(step, conversation);
  if (!refusal) atOnce(eraseTheRest(step, conversation, who, { ordinal, entry }));
  return refusal;
}

/** Runs an erasure, then what it has left to do in other conversations, and then clears the files. */
export async function erasing<T>(
  core: Core,
  agent: string,
  cause: string,
  run: (step: Step) => Sliced<T | Refusal>,
): Promise<T> {
  core.agent(agent);
  const owner = core.ids.id('x');
  const result = await inSteps(core, agent, cause, function* (step) {
    const result = yield* run(step);
    if (!isRefusal(result))
      writeDocument(step, OWNER, { id: owner, origin: UNFINISHED }, 'unscrubbed', { agent });
    return result;
  });
  await inSteps(core, agent, cause, finishErasing);
  const erased = unlessRefused(result);
  await scrub(core, agent, owner);
  return erased;
}

async function scrub({ store, loop }: Core, agent: string, owner: string): Promise<void> {
  await store.scrub();
  await loop.submit({
    agent,
    cause: 'scrubbed',
    run: (step) => removeDocument(step, OWNER, owner, 'unscrubbed'),
  });
}

export function eraseConversation(
  core: Core,
  agent: string,
  conversation: string,
  who: Attribution,
): Promise<undefined> {
  return erasing(core, agent, 'erase_conversation', function* (step) {
    const refusal = yield* eraseUnlessRefused(step, conversation, who);
    removeDocument(step, OWNER, conversation, 'erasure');
    return refusal;
  });
}

/** Takes up the erasures that an earlier host did not finish. */
export async function resumeErasures(core: Core): Promise<void> {
  const { store, agents, logger } = core;
  for (const kind of ['erasure', 'redaction', 'unscrubbed'] as const) {
    for (const { owner } of store.find('documents', { origin: UNFINISHED, kind })) {
      try {
        const left = readDocument(store, owner, kind);
        if (!left || !agents.has(left.agent)) continue;
        if ('who' in left) await eraseConversation(core, left.agent, owner, left.who);
        else if (kind === 'unscrubbed') await scrub(core, left.agent, owner);
        else await erasing(core, left.agent, 'erase_note', finishErasing);
      } catch (error) {
        logger.error({ problem: messageOf(error) }, 'erasure not finished');
      }
    }
  }
  for (const { agent } of store.find('attachments', { origin: UNFINISHED })) {
    await longChange(core, agent, 'tidy', removeUnfinished).catch((error: unknown) =>
      logger.error({ problem: messageOf(error) }, 'files of a lost message not removed'),
    );
  }
}
