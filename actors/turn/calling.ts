/** The turn's deeds around a model call. */

import { assertEvent } from 'xstate';
import { holdOn, pausedHold } from '../agent/hold.ts';
import {
  addSpend,
  charge,
  chargeDay,
  costOf,
  exhausted,
  isDaySpent,
  NO_SPEND,
  nextUtcMidnight,
  type Spend,
} from '../allowance.ts';
import { extended } from '../extended.ts';
import { take } from '../inbox.ts';
import { notify } from '../messages.ts';
import { isReader } from '../model.ts';
import { addNamedObligations } from '../obligation/in-turn.ts';
import { repairNote } from '../prompts/notes.ts';
import { must, type SubagentRow } from '../records.ts';
import { recordWait } from '../subagents.ts';
import { instant } from '../text.ts';
import { append } from '../transcript.ts';
import { deed, type World } from '../world.ts';
import { commitmentsOf, isFlawed } from './progress.ts';
import type { TurnContext } from './protocol.ts';

function recordSpend(world: World, { id: turn, role }: TurnContext, spend: Spend): void {
  const before = world.get('usage', { turn });
  const total = addSpend(before ?? NO_SPEND, spend);
  world.put('usage', { turn, agent: world.agent, role, at: before?.at ?? world.now, ...total });
}

/** A writer or verifier is bounded by its own call limit. A card is needed whatever it costs. */
function isBroke(world: World, { role, owed, accounts }: TurnContext): boolean {
  if (role === 'writer') return false;
  const measures = owed ? (['tokens', 'cost'] as const) : (['calls', 'tokens', 'cost'] as const);
  return exhausted(world, accounts, measures) !== undefined;
}

export const announceStart = deed<'turn'>((world, { context: { id, origin, role, cause } }) => {
  world.announce(origin, { type: 'turn.started', turn: id, role, cause });
});

export const requestBaseline = deed<'turn'>((world, { context }) => {
  const commitment = must(context.unprepared[0], 'The commitment to prepare');
  world.request(context.id, { kind: 'baseline', commitment });
});

/** The one place where a model call begins. It is paid for first. */
export const callModel = deed<'turn'>((world, { context }) => {
  const { id, role, owed, accounts, retries } = context;
  const refuse = (because: 'allowance' | 'hold' | 'daily_cap'): void => {
    // A call that died with an earlier host is still in the outbox.
    world.withdraw(id);
    world.send('turn', id, { type: 'call.refused', because });
  };

  if (holdOn(world)) return refuse('hold');
  if (isDaySpent(world)) return refuse('daily_cap');

  if (retries === 0) {
    if (isBroke(world, context)) return refuse('allowance');
    if (!owed) charge(world, accounts, { calls: 1 });
    recordSpend(world, context, { ...NO_SPEND, calls: 1 });
  }
  addNamedObligations(world, context);
  world.request(id, role === 'agent' ? { kind: 'model' } : { kind: 'job', role });
});

export const recordReply = deed<'turn'>((world, { context, event }) => {
  assertEvent(event, 'model.replied');
  const { id, origin, conversation, role, accounts } = context;
  const { text, toolCalls, usage, providerData, finish } = event.reply;

  const read = event.read.flatMap((ordinal) => world.get('inbox', { conversation, ordinal }) ?? []);
  take(world, context, read);

  if (!isFlawed(context, event.reply)) {
    const extra = providerData === undefined ? {} : { providerData };
    append(world, context, { role: 'assistant', text, toolCalls, ...extra });
  } else {
    if (text.trim() !== '') append(world, context, { role: 'assistant', text, toolCalls: [] });
    append(world, context, { role: 'user', text: repairNote(role, finish) });
  }

  const tokens = usage.inputTokens + usage.outputTokens;
  const cost = costOf(world.settings, role, usage);
  if (tokens > 0) {
    recordSpend(world, context, { ...usage, calls: 0, cost });
    charge(world, accounts, { tokens, cost });
    chargeDay(world, { tokens, cost });
  }
  const spend = extended(usage, { calls: 1, cost });
  world.announce(origin, {
    type: 'spend',
    turn: id,
    role,
    commitments: commitmentsOf(context),
    spend,
  });
});

/** The hold may have been lifted since the effect met it. */
export const recheckHold = deed<'turn'>((world, { context }) => {
  if (!holdOn(world)) world.send('turn', context.id, { type: 'hold.lifted' });
});

export const pauseAgent = deed<'turn'>((world, { context }) => {
  const problem = context.problem ?? '';
  world.send('agent', world.agent, { type: 'credentials.rejected', problem });
});

export const showWait = deed<'turn', SubagentRow['waitingFor']>(
  (world, { context }, waitingFor) => {
    if (context.role !== 'agent')
      recordWait(world, context.owed ? context.id : context.conversation, waitingFor);
  },
);

type Obstacle = 'worker' | 'provider' | 'hold' | 'daily_cap';

export const explainWait = deed<'turn', Obstacle>((world, { context, event }, obstacle) => {
  const { id, origin, role, problem } = context;
  if (isReader(role)) return;

  const tell = (occasion: string, text: string): void => {
    notify(world, origin, { id: `${obstacle}:${occasion}`, text, news: false });
  };

  if (obstacle === 'worker') {
    tell(
      id,
      `The ${role} is waiting for a worker. Work carries on once \`pinhold worker\` takes it.`,
    );
  } else if (obstacle === 'provider') {
    tell(id, `The ${role}'s model is unavailable (${problem}). The host keeps trying.`);
  } else if (obstacle === 'daily_cap') {
    const until = instant(nextUtcMidnight(world.now));
    tell(
      until,
      `The agent has reached its daily cap. It carries on at ${until}, or once the cap is raised.`,
    );
  } else {
    // The turn that met a bad key gets here before the agent has counted the pause.
    const { pauses } = must(world.peek('agent', world.agent), 'The agent').context;
    const hold =
      holdOn(world) ?? (event.type === 'model.failed' && pausedHold(pauses + 1, problem));
    if (hold) tell(hold.occasion, hold.explanation);
  }
});
