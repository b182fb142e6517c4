/** What people may decide about work. Each is checked against the chart before anything changes. */

import { readAccount } from './allowance.ts';
import type { Attester } from './cards.ts';
import { allowanceRefusal } from './commitment/admission.ts';
import { statusOf, waitReasonOf } from './commitment/project.ts';
import type { Attribution, CommitmentEvent } from './commitment/protocol.ts';
import { cardOf } from './commitment/stored.ts';
import type { Json } from './json.ts';
import { HOUR_MS } from './limits.ts';
import { isRefusal, type Refusal, refuse } from './refusal.ts';
import type { Grant } from './settings.ts';
import { futureTime } from './time/future.ts';
import { placeOf } from './time/zone.ts';
import type { ActorView, World } from './world.ts';

export type Done = { done: true } | Refusal;

const DONE: Done = { done: true };
const ANYONE: Attribution = { by: '', reason: '' };

const ACTIONS = {
  resume: { type: 'resumed', ...ANYONE },
  raise: { type: 'allowance.raised', ...ANYONE },
  attest: { type: 'attested', criteria: [], accepted: true, ...ANYONE },
  cancel: { type: 'cancelled', ...ANYONE },
  close: { type: 'closed_incomplete', ...ANYONE },
} satisfies Record<string, CommitmentEvent>;

export type Action = keyof typeof ACTIONS;

/** Asks the chart, so that what is offered and what is accepted cannot drift apart. */
export function allowedActions(commitment: ActorView<'commitment'>): Action[] {
  return (Object.keys(ACTIONS) as Action[]).filter((action) => commitment.can(ACTIONS[action]));
}

function allowing(world: World, id: string, action: Action): ActorView<'commitment'> | Refusal {
  const commitment = world.peek('commitment', id);
  if (!commitment) return refuse('not_allowed', `${id} is set aside: see health.`);
  if (commitment.can(ACTIONS[action])) return commitment;

  const reason = waitReasonOf(commitment);
  const state = `${statusOf(commitment)}${reason ? ` on ${reason}` : ''}`;
  const allowed = allowedActions(commitment);
  const instead =
    allowed.length > 0 ? `You can: ${allowed.join(', ')}.` : 'Closed commitments never reopen.';
  return refuse(
    'not_allowed',
    `Cannot ${action} ${commitment.context.key}: it is ${state}. ${instead}`,
  );
}

/** A snapshot has an `error` field of its own, so `isRefusal` would take it for one. */
function isRefused(value: ActorView<'commitment'> | Refusal): value is Refusal {
  return !('context' in value);
}

export function end(world: World, id: string, how: 'cancel' | 'close', who: Attribution): Done {
  const commitment = allowing(world, id, how);
  if (isRefused(commitment)) return commitment;
  world.send('commitment', id, { type: ACTIONS[how].type, ...who });
  return DONE;
}

/** Within the remaining grant. If only its verification is owed, no attempt need be left. */
export function resume(world: World, id: string, who: Attribution): Done {
  const commitment = allowing(world, id, 'resume');
  if (isRefused(commitment)) return commitment;

  const refusal = commitment.context.unsettled
    ? undefined
    : allowanceRefusal(world, commitment.context);
  if (refusal) return refusal;
  world.send('commitment', id, { type: 'resumed', ...who });
  return DONE;
}

export function answer(world: World, id: string, who: Attribution): Done {
  const commitment = allowing(world, id, 'resume');
  if (isRefused(commitment)) return commitment;
  if (waitReasonOf(commitment) !== 'human_input') {
    return refuse(
      'not_allowed',
      `${commitment.context.key} has asked no question. You can: ${allowedActions(commitment).join(', ')}.`,
    );
  }
  world.send('commitment', id, { type: 'resumed', ...who });
  return DONE;
}

/** The new figures are totals: what has been used stays counted. */
export function raise(
  world: World,
  id: string,
  { allowance = {}, deadline }: { allowance?: Grant; deadline?: string },
  who: Attribution,
): Done {
  const commitment = allowing(world, id, 'raise');
  if (isRefused(commitment)) return commitment;

  const { limit } = readAccount(world, id);
  const raised = Object.entries(allowance).filter(([, total]) => total !== undefined) as [
    keyof Grant,
    number,
  ][];
  if (raised.length === 0 && deadline === undefined) {
    return refuse(
      'invalid_input',
      'Give a new allowance (attempts, calls, tokens or cost) or a new deadline.',
    );
  }
  for (const [measure, total] of raised) {
    const present = limit[measure];
    if (present !== undefined && total < present) {
      return refuse(
        'unprocessable',
        `allowance.${measure}: is a new total, and cannot be below the present ${present}.`,
      );
    }
  }
  if (allowance.cost !== undefined && !world.settings.prices) {
    return refuse(
      'unprocessable',
      "allowance.cost: a cap in money needs prices in the agent's settings.",
    );
  }
  const due =
    deadline === undefined
      ? undefined
      : futureTime('deadline', deadline, world.now, placeOf(world.settings, who.by));
  if (isRefusal(due)) return due;

  if (raised.length > 0) {
    world.patch('accounts', { id }, { limit: { ...limit, ...Object.fromEntries(raised) } });
    world.send('commitment', id, { type: 'allowance.raised', ...who });
  }
  if (due) world.send('commitment', id, { type: 'deadline.moved', deadline: due.at, ...who });
  return DONE;
}

/** Confirms or rejects the criteria that the card leaves to this kind of person, and no others. */
export function attest(
  world: World,
  id: string,
  {
    as,
    accepted,
    criterion,
    ...who
  }: { as: Attester; accepted: boolean; criterion?: string } & Attribution,
): Done {
  const commitment = allowing(world, id, 'attest');
  if (isRefused(commitment)) return commitment;

  const open = cardOf(world, id)
    .criteria.filter(
      (item) => item.attest === as && commitment.context.verdict?.unattested.includes(item.id),
    )
    .map((item) => item.id);
  const criteria = open.filter((item) => criterion === undefined || item === criterion);
  if (criteria.length === 0) {
    return refuse(
      'not_allowed',
      `That is not the ${as}'s to attest. Open to the ${as}: ${open.join(', ') || 'nothing'}.`,
    );
  }
  world.send('commitment', id, { type: 'attested', criteria, accepted, ...who });
  return DONE;
}

export function decideCall(world: World, id: string, approved: boolean, who: Attribution): Done {
  const { approvers } = world.settings.approval;
  if (!approvers.includes(who.by)) {
    return refuse(
      'forbidden',
      `${who.by} is not an approver. Ask one of: ${approvers.join(', ')}.`,
    );
  }
  const receipt = world.get('receipts', { id, agent: world.agent });
  if (receipt?.status !== 'held') {
    return refuse(
      'not_allowed',
      `No call "${id}" is held for approval. Give the id from the request for approval.`,
    );
  }
  // Its timer has not fired if no host was running.
  const hours = world.peek('call', id)?.context.approvalHours ?? 0;
  if (approved && world.now >= receipt.at + hours * HOUR_MS) {
    return refuse('not_allowed', `The request for ${id} has expired. The agent must ask again.`);
  }
  world.send('call', id, { type: approved ? 'approved' : 'denied', ...who });
  return DONE;
}

/** Releases this one write's reservation. */
export function recordResult(
  world: World,
  id: string,
  { happened, result = null }: { happened: boolean; result?: Json },
  who: Attribution,
): Done {
  const status = world.get('receipts', { id, agent: world.agent })?.status;
  if (status !== 'uncertain') {
    return refuse(
      'not_allowed',
      `The result of ${id} is not in doubt: it is ${status}. There is nothing to record.`,
    );
  }
  world.send('call', id, { type: 'result.recorded', happened, result, ...who });
  return DONE;
}

export function resumeAgent(world: World, who: Attribution): Done {
  const event = { type: 'resumed', ...who } as const;
  if (!world.peek('agent', world.agent)?.can(event)) {
    return refuse(
      'not_allowed',
      `Agent "${world.agent}" is not paused. There is nothing to resume.`,
    );
  }
  world.send('agent', world.agent, event);
  return DONE;
}
