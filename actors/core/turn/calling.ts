/** The turn's host actions around a model call. */

import { assertEvent } from 'xstate';
import { extended } from '../../kernel/extended.ts';
import { must } from '../../kernel/tables.ts';
import { instant } from '../../kernel/text.ts';
import { type AgentTransaction, hostAction, hostCheck } from '../../kernel/transaction.ts';
import { blockOn, pausedBlock } from '../agent/block.ts';
import { recordProviderCall } from '../call/actions.ts';
import { signOfWork } from '../commitment/held-replies.ts';
import { recordSeen } from '../prompts/attached-evidence.ts';
import { stillTellable } from '../prompts/changes.ts';
import { repairNote } from '../prompts/notes.ts';
import { takeBackShortened } from '../prompts/unseen.ts';
import { awaitsCard } from '../protocols/commitment-status.ts';
import { react } from '../protocols/feature.ts';
import type { TokenUsage } from '../protocols/model.ts';
import { namedHelperOf } from '../protocols/named-helpers.ts';
import type { Notice } from '../protocols/notices.ts';
import type { SubagentRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { commitmentsOf, isFlawed } from '../protocols/turn-progress.ts';
import {
  charge,
  chargeDay,
  costOf,
  dayAccount,
  exhausted,
  isDaySpent,
  isEstimate,
  NO_SPEND,
  nextUtcMidnight,
  recordSpend,
} from '../tables/accounts.ts';
import { markRead } from '../tables/inbox.ts';
import { notify } from '../tables/notices.ts';
import { recordWait } from '../tables/subagents.ts';
import { append, beginStretch, markRefused, replaceUnanswered } from '../tables/transcript.ts';

/** A sub-agent that owes a call is bounded by its own call limit. */
function isBroke(tx: AgentTransaction, { role, owed, accounts }: TurnContext): boolean {
  if (tx.composition.roles[role].isAlwaysPaid) return false;
  const measures = owed ? (['tokens', 'cost'] as const) : (['calls', 'tokens', 'cost'] as const);
  return exhausted(tx, accounts, measures) !== undefined;
}

export const announceStart = hostAction<'turn'>((tx, { context: { id, origin, role, cause } }) => {
  tx.announce(origin, { type: 'turn.started', turn: id, role, cause });
});

export const showWork = hostAction<'turn'>((tx, { context }) => {
  if (context.owns.length > 0) signOfWork(tx, context);
});

export const requestBaseline = hostAction<'turn'>((tx, { context }) => {
  const commitment = must(context.unprepared[0], 'The commitment to prepare');
  tx.request(context.id, { kind: 'baseline', commitment });
});

/** Checks and charges at once, so that two turns cannot both be given an account's last call. */
export const payForCall = hostCheck('turn', 'call.allowed', (tx, context) => {
  if (blockOn(tx)) return { type: 'call.refused', because: 'block' };
  if (isDaySpent(tx)) return { type: 'call.refused', because: 'daily_cap' };

  // Nobody outside can be told of the card as they go, so the card goes in with the task.
  const handoff = context.role === 'agent' ? tx.handoff : undefined;
  if (handoff && context.owns.some((id) => awaitsCard(tx.peek('commitment', id))))
    return { type: 'call.refused', because: 'card' };

  const allowed = handoff && ({ type: 'handoff.allowed', silenceMs: handoff.silenceMs } as const);
  if (context.retries > 0) return allowed;
  if (isBroke(tx, context)) return { type: 'call.refused', because: 'allowance' };

  if (!context.owed) charge(tx, context.accounts, { calls: 1 });
  recordSpend(tx, context, { ...NO_SPEND, calls: 1 });
  return allowed;
});

/** The one place where a model call begins. */
export const callModel = hostAction<'turn'>((tx, { context }) => {
  const { id, role } = context;
  if (role === 'agent') react(tx, 'model.calling', { turn: context });
  tx.request(id, role === 'agent' ? { kind: 'model' } : { kind: 'job', role });
});

/** A call that died with an earlier host is still in the outbox. */
export const dropCall = hostAction<'turn'>((tx, { context }) => tx.withdraw(context.id));

function chargeUsage(tx: AgentTransaction, context: TurnContext, usage: TokenUsage): void {
  const { id, origin, role, accounts } = context;
  const tokens = usage.inputTokens + usage.outputTokens;
  const price = role === 'helper' && namedHelperOf(tx, context.conversation)?.price;
  const cost = costOf(price ? { prices: { agent: price } } : tx.settings, role, usage);
  const amounts = { tokens, cost, estimatedTokens: usage.estimatedTokens };
  recordSpend(tx, context, extended(usage, { calls: 0, cost }));
  charge(tx, accounts, amounts);
  chargeDay(tx, amounts);

  const spend = extended(usage, { calls: 1, cost });
  tx.announce(origin, {
    type: 'spend',
    turn: id,
    role,
    commitments: commitmentsOf(context),
    spend,
  });
}

export const recordUsage = hostAction<'turn'>((tx, { context, event }) => {
  assertEvent(event, 'outside.spent');
  chargeUsage(tx, context, event.usage);
});

export const recordReply = hostAction<'turn'>((tx, { context, event }) => {
  assertEvent(event, 'model.replied');
  const { origin, conversation, role } = context;
  const { text, toolCalls, usage, providerData, warnings = [], leftOut = [] } = event.reply;

  const read = event.read.flatMap((ordinal) => tx.get('inbox', { conversation, ordinal }) ?? []);
  markRead(tx, context, read);
  if (event.stretch) {
    beginStretch(tx, context, event.stretch);
    takeBackShortened(tx, context, event.stretch);
  }
  const note = event.note && stillTellable(tx, context, event.note);
  if (note && Object.keys(note).length > 0) append(tx, context, { role: 'note', note });

  const seen = event.attachments?.filter((hash) => !leftOut.includes(hash));
  if (seen) recordSeen(tx, context, seen);
  if (seen && leftOut.length > 0) markRefused(tx, context.thread, leftOut);

  for (const call of event.reply.providerCalls ?? []) recordProviderCall(tx, context, call);
  if (!isFlawed(context, event.reply)) {
    const extra = providerData === undefined ? {} : { providerData, boundTo: event.digest };
    append(tx, context, { role: 'assistant', text, toolCalls, ...extra });
  } else {
    append(tx, context, { role: 'assistant', text, toolCalls: [] });
    append(tx, context, {
      role: 'user',
      text: repairNote(tx.composition.roles[role].owes?.spec.name, event.reply),
    });
  }

  for (const { code, message } of tx.composition.roles[role].whenDelayed === 'tell'
    ? warnings
    : []) {
    const id = `model:${role}:${code}:${nextUtcMidnight(tx.now)}`;
    notify(tx, origin, { id, notice: { kind: 'model_warning', role, message }, news: false });
  }

  chargeUsage(tx, context, usage);
  react(tx, 'model.replied', { turn: context });
});

/** What was refused would be refused again at every later call, so the thread goes on without it. */
export const recordRefusal = hostAction<'turn'>((tx, { context, event }) => {
  assertEvent(event, 'model.failed');
  if (event.failure.usage) chargeUsage(tx, context, event.failure.usage);
  replaceUnanswered(tx, context.thread, "Left out, because the model's provider refused it.");
});

/** The block may have been lifted since the effect met it. */
export const recheckBlock = hostAction<'turn'>((tx, { context }) => {
  if (!blockOn(tx)) tx.send('turn', context.id, { type: 'block.lifted' });
});

export const pauseAgent = hostAction<'turn'>((tx, { context, event }) => {
  assertEvent(event, 'model.failed');
  const problem = context.problem ?? '';
  const isOutOfCredit = event.failure.kind === 'billing';
  tx.send('agent', tx.agent, { type: 'credentials.rejected', problem, isOutOfCredit });
});

export const showWait = hostAction<'turn', SubagentRow['waitingFor']>(
  (tx, { context }, waitingFor) => {
    if (context.role !== 'agent')
      recordWait(tx, context.owed ? context.id : context.conversation, waitingFor);
  },
);

type Obstacle = 'worker' | 'provider' | 'silence' | 'block' | 'daily_cap';

export const explainWait = hostAction<'turn', Obstacle>((tx, { context, event }, obstacle) => {
  const { id, origin, role, problem } = context;
  if (tx.composition.roles[role].whenDelayed !== 'tell') return;

  const tell = (occasion: string, notice: Notice): void => {
    notify(tx, origin, { id: occasion, notice, news: false });
  };

  if (obstacle === 'provider') {
    tell(`provider:${id}`, { kind: 'delayed', role, because: obstacle, problem });
  } else if (obstacle === 'silence' && role !== 'agent') {
    // A slow model is slow at every call, so once a day is enough.
    tell(`slow:${role}:${nextUtcMidnight(tx.now)}`, { kind: 'delayed', role, because: 'slow' });
  } else if (obstacle === 'worker' || obstacle === 'silence') {
    tell(`${obstacle}:${id}`, { kind: 'delayed', role, because: obstacle });
  } else if (obstacle === 'daily_cap') {
    const until = nextUtcMidnight(tx.now);
    tell(`daily_cap:${instant(until)}`, {
      kind: 'daily_cap',
      until,
      isEstimate: isEstimate(tx, dayAccount(tx)),
    });
  } else {
    // The turn that met a bad key gets here before the agent has counted the pause.
    const { pauses } = must(tx.peek('agent', tx.agent), 'The agent').context;
    const block =
      blockOn(tx) ??
      (event.type === 'model.failed' &&
        pausedBlock({
          pauses: pauses + 1,
          problem,
          isOutOfCredit: event.failure.kind === 'billing',
        }));
    if (block) tell(block.id, block.notice);
  }
});
