/** What retention does to a conversation: its messages, its turns, and its model's history. */

import { removeDelivery } from '../../../actors/core/delivery/actions.ts';
import { threadOf, turnOf } from '../../../actors/core/protocols/conversation.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import { closeAccount } from '../../../actors/core/tables/accounts.ts';
import { removeAttachments } from '../../../actors/core/tables/attachments.ts';
import { dropUnread } from '../../../actors/core/tables/inbox.ts';
import { removeMessage } from '../../../actors/core/tables/messages.ts';
import { removeEntries } from '../../../actors/core/tables/transcript.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import { atOnce, rowsOf, type Sliced, take } from '../../../actors/kernel/slices.ts';
import type { ActorRow } from '../../record/tables.ts';
import type { Step } from '../loop/step.ts';
import { actorsUnder, forgetThread } from './forget.ts';
import { expireWhole } from './work.ts';

/** Before what time a conversation's content is old. Open work keeps what led up to it. */
function cutoffIn(step: Step, origin: string, termMs: number): number {
  const [oldest] = step.find('commitments', { origin, closedAt: null }, { limit: 1 });
  return (oldest?.createdAt ?? step.now) - termMs;
}

/** The account of a message's turn pays for later turns, sub-agents and work that follow from it. */
function isSpentFrom(step: Step, conversation: string, account: string): boolean {
  if (isIdle(step, conversation, Infinity)) return false;
  const context = step.peek('conversation', conversation)?.context;
  const latest = context && step.peek('turn', turnOf(context));
  return (
    context?.triggeringMessage?.turn === account ||
    (latest?.matches('running') === true && latest.context.accounts.includes(account)) ||
    step.count('subagents', { conversation, outcome: null }) > 0 ||
    step
      .find('commitments', { origin: conversation, closedAt: null })
      .some(({ id }) => step.peek('commitment', id)?.context.sponsors.includes(account))
  );
}

/** An outside session or an assignment has no message, and so an account that is no turn's own. */
function unownedAccounts(step: Step, conversation: string, turn: string): string[] {
  // A helper only borrows its parent's.
  if (!step.get('conversations', { id: conversation })) return [];
  const accounts = step.peek('turn', turn)?.context.accounts ?? [];
  return accounts.filter((id) => !step.get('actors', { id }) && !step.get('commitments', { id }));
}

/** A turn that worked on commitments holds their evidence, and so stays for as long as they do. */
function* expireTurns(step: Step, conversation: string, cutoff: number): Sliced {
  for (const actor of actorsUnder(step, conversation)) {
    yield;
    const { id, parent, endedAt } = actor;
    if (parent !== conversation || endedAt === null) continue;

    const served = step.find('commitment_turns', { turn: id });
    const isOld =
      served.length > 0
        ? served.every(({ commitment }) => !step.get('actors', { id: commitment }))
        : endedAt < cutoff;
    if (!isOld) continue;

    const unowned = actor.kind === 'turn' ? unownedAccounts(step, conversation, id) : [];
    if ([id, ...unowned].some((account) => isSpentFrom(step, conversation, account))) continue;
    for (const account of unowned) closeAccount(step, account);
    yield* expireWhole(step, actor);
  }
}

function isIdle(step: Step, conversation: string, since: number): boolean {
  const [latest] = step.find('messages', { conversation }, { newestFirst: true, limit: 1 });
  return (
    (!latest || latest.at < since) &&
    !step.peek('conversation', conversation)?.matches({ open: 'running' }) &&
    step.count('subagents', { conversation, outcome: null }) === 0 &&
    step.count('commitments', { origin: conversation, closedAt: null }) === 0
  );
}

function* expireMessage(step: Step, message: MessageRow): Sliced {
  const { agent, conversation, ordinal, state, role, id } = message;
  const delivery = step.get('deliveries', { agent, ordinal });
  // A later cut-off has to know of an earlier one.
  const isCutOff = role === 'notice' && id.startsWith('withheld:');
  if (state === 'queued' || state === 'taken' || delivery?.closedAt === null || isCutOff) return;

  yield* removeAttachments(step, { origin: conversation, ordinal });
  if (step.get('inbox', { conversation, ordinal }))
    dropUnread(step, conversation, (item) => item.ordinal === ordinal);
  if (delivery) {
    removeDelivery(step, delivery.id);
    step.forget(delivery.id);
  }
  removeMessage(step, message);
}

/** Removes what is old and that the model is no longer shown, up to where an exchange begins. */
function* trimThread(step: Step, thread: string, cutoff: number): Sliced {
  const stretch = readDocument(step, thread, 'stretch');
  if (!stretch) return;

  let before = 0;
  const range = { before: stretch.start + 1 };
  for (const { offset, entry } of rowsOf(step, 'transcript', { thread }, 'offset', range)) {
    const sentAt = 'sent' in entry ? entry.sent?.at : undefined;
    if (sentAt !== undefined && sentAt >= cutoff) break;
    if (sentAt !== undefined) before = offset;
    yield;
  }
  // A rewind in the meantime frees offsets for reuse, and ends the stretch.
  const isUnshown = (offset: number): boolean => {
    const { start = 0, opening } = readDocument(step, thread, 'stretch') ?? {};
    return offset < start && offset !== opening;
  };
  yield* removeEntries(step, thread, { before }, isUnshown);
}

export function* expireConversation(step: Step, id: string, termMs: number): Sliced {
  const cutoff = cutoffIn(step, id, termMs);
  yield* expireTurns(step, id, cutoff);
  if (termMs === Infinity) return;

  let firstKept = Infinity;
  for (const message of rowsOf(step, 'messages', { conversation: id }, 'ordinal')) {
    if (message.at >= cutoff) {
      firstKept = message.ordinal;
      break;
    }
    yield* expireMessage(step, message);
    yield;
  }

  const resets = step.peek('conversation', id)?.context.resets;
  if (resets === undefined) return;
  const clears = readDocument(step, id, 'clears') ?? [];
  for (const [index, ordinal] of clears.slice(0, resets).entries())
    if (ordinal < firstKept) yield* forgetThread(step, threadOf({ id, resets: index }));

  const thread = threadOf({ id, resets });
  yield* trimThread(step, thread, cutoff);
  if (!isIdle(step, id, cutoff)) return;
  // Files that came as news belong to no message or receipt.
  const [receipt] = step.find('receipts', { origin: id }, { limit: 1 });
  if (!receipt && step.count('inbox', { conversation: id }) === 0)
    yield* removeAttachments(step, { origin: id }, { before: step.nextOrdinal() });
  // At once, so that no turn begins on half a history. Trimming has left little more than is shown.
  if (isIdle(step, id, cutoff)) atOnce(forgetThread(step, thread));
}

/** A helper goes with the last of its turns. */
export function* expireHelper(step: Step, helper: ActorRow, termMs: number): Sliced {
  const origin = step.get('documents', { owner: helper.id, kind: 'task' })?.origin ?? helper.id;
  yield* expireTurns(step, helper.id, cutoffIn(step, origin, termMs));
  if ((yield* take(actorsUnder(step, helper.id), 1)).length === 0) yield* expireWhole(step, helper);
}
