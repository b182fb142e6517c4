/** What people may decide about work. Each is checked against the chart before anything changes. */

import type { Json } from '../../kernel/json.ts';
import { HOUR_MS } from '../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import type { ActorView, AgentTransaction } from '../../kernel/transaction.ts';
import { asksForAnything, describeChange } from '../../pins/amendments.ts';
import { type Attester, type Criterion, textOfCheck } from '../../pins/cards.ts';
import { type Check, isCommand } from '../../pins/checks.ts';
import { cardOf } from '../../pins/stored.ts';
import { futureTime } from '../../time/future.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import { checkProblem } from '../protocols/check-problem.ts';
import type { Attribution, CommitmentEvent } from '../protocols/commitment.ts';
import { statusOf, waitReasonOf } from '../protocols/commitment-status.ts';
import type { Grant } from '../protocols/settings.ts';
import { waitFor } from '../protocols/waits.ts';
import { readAccount, setLimit } from '../tables/accounts.ts';
import { notify } from '../tables/notices.ts';
import { allowanceRefusal } from './admission.ts';
import { nameCommitment } from './notices.ts';

/** Nothing, if the decision has been taken. */
export type Done = Refusal | undefined;

const ANYONE: Attribution = { by: '', reason: '' };

const OVERRULED = {
  type: 'overruled',
  card: { summary: '', criteria: [] },
  criterion: '',
  ...ANYONE,
} satisfies CommitmentEvent;

const ACTIONS = {
  resume: { type: 'resumed', ...ANYONE },
  raise: { type: 'allowance.raised', ...ANYONE },
  attest: { type: 'attested', criteria: [], accepted: true, ...ANYONE },
  amend: OVERRULED,
  waive: OVERRULED,
  cancel: { type: 'cancelled', ...ANYONE },
  close: { type: 'closed_incomplete', ...ANYONE },
} satisfies Record<string, CommitmentEvent>;

export type Action = keyof typeof ACTIONS;
export const ACTION_NAMES = Object.keys(ACTIONS) as Action[];

/** Asks the chart, so that what is offered and what is accepted cannot drift apart. */
export function allowedActions(commitment: ActorView<'commitment'>): Action[] {
  return ACTION_NAMES.filter((action) => commitment.can(ACTIONS[action]));
}

function allowing(
  tx: AgentTransaction,
  id: string,
  action: Action,
): ActorView<'commitment'> | Refusal {
  const commitment = tx.peek('commitment', id);
  if (!commitment) return refuse('not_allowed', `${id} is set aside: see health.`);
  if (commitment.can(ACTIONS[action])) return commitment;

  const reason = waitReasonOf(commitment);
  const amending = commitment.hasTag('amending') ? ', and its card is being amended' : '';
  const state = `${statusOf(commitment)}${reason ? ` on ${reason}` : ''}${amending}`;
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

export function end(
  tx: AgentTransaction,
  id: string,
  how: 'cancel' | 'close',
  who: Attribution,
): Done {
  const commitment = allowing(tx, id, how);
  if (isRefused(commitment)) return commitment;
  tx.send('commitment', id, { type: ACTIONS[how].type, ...who });
}

/** Whether resuming it takes an attempt. It does not if only its verification is owed. */
export function needsAttempt(commitment: ActorView<'commitment'>): boolean {
  return !commitment.matches({ active: { attempt: 'unsettled' } });
}

/** Within the remaining grant. */
export function resume(tx: AgentTransaction, id: string, who: Attribution): Done {
  const commitment = allowing(tx, id, 'resume');
  if (isRefused(commitment)) return commitment;

  const refusal = needsAttempt(commitment) ? allowanceRefusal(tx, commitment.context) : undefined;
  if (refusal) return refusal;
  tx.send('commitment', id, { type: 'resumed', ...who });
}

export function answer(tx: AgentTransaction, id: string, who: Attribution): Done {
  const commitment = allowing(tx, id, 'resume');
  if (isRefused(commitment)) return commitment;
  if (waitFor(waitReasonOf(commitment))?.endedBy !== 'answer') {
    return refuse(
      'not_allowed',
      `${commitment.context.key} has asked no question. You can: ${allowedActions(commitment).join(', ')}.`,
    );
  }
  const { context } = commitment;
  const notice = {
    kind: 'answered_by_operator',
    work: nameCommitment(tx, context),
    by: who.by,
    answer: who.reason,
  } as const;
  // The model is given the answer as it resumes.
  notify(tx, context.origin, {
    id: `${id}:answered:${tx.nextOrdinal()}`,
    notice,
    commitment: id,
    news: false,
  });
  tx.send('commitment', id, { type: 'resumed', ...who });
}

/** The new figures are totals: what has been used stays counted. */
export function raise(
  tx: AgentTransaction,
  id: string,
  { allowance = {}, deadline }: { allowance?: Grant; deadline?: string },
  who: Attribution,
): Done {
  const commitment = allowing(tx, id, 'raise');
  if (isRefused(commitment)) return commitment;

  const { limit } = readAccount(tx, id);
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
  if (allowance.cost !== undefined && !tx.settings.prices) {
    return refuse(
      'unprocessable',
      "allowance.cost: a cap in money needs prices in the agent's settings.",
    );
  }
  const due =
    deadline === undefined
      ? undefined
      : futureTime('deadline', deadline, tx.now, zoneAndLocaleOf(tx.settings, who.by));
  if (isRefusal(due)) return due;

  if (raised.length > 0) {
    setLimit(tx, id, { ...limit, ...Object.fromEntries(raised) });
    tx.send('commitment', id, { type: 'allowance.raised', ...who });
  }
  if (due) tx.send('commitment', id, { type: 'deadline.moved', deadline: due.at, ...who });
}

/** Confirms or rejects the criteria that the card leaves to this kind of person, and no others. */
export function attest(
  tx: AgentTransaction,
  id: string,
  {
    as,
    accepted,
    criterion,
    ...who
  }: { as: Attester; accepted: boolean; criterion?: string } & Attribution,
): Done {
  const commitment = allowing(tx, id, 'attest');
  if (isRefused(commitment)) return commitment;

  const open = cardOf(tx, id)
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
  tx.send('commitment', id, { type: 'attested', criteria, accepted, ...who });
}

/** Makes a new version of the card, in which one criterion is as `change` gives it. */
function overrule(
  tx: AgentTransaction,
  id: string,
  { action, criterion, ...who }: { action: 'amend' | 'waive'; criterion: string } & Attribution,
  change: (criterion: Criterion) => Criterion | Refusal,
): Done {
  const commitment = allowing(tx, id, action);
  if (isRefused(commitment)) return commitment;

  const before = cardOf(tx, id);
  const old = before.criteria.find((one) => one.id === criterion);
  if (!old) {
    const ids = before.criteria.map((one) => one.id).join(', ');
    return refuse('not_found', `criterion: there is no "${criterion}". There are: ${ids}.`);
  }
  const changed = change(old);
  if (isRefusal(changed)) return changed;

  const card = { ...before, criteria: before.criteria.map((one) => (one === old ? changed : one)) };
  if (describeChange(before, card) === '')
    return refuse('not_allowed', `That would change nothing in "${criterion}".`);
  if (!asksForAnything(card)) {
    return refuse(
      'not_allowed',
      `Without "${criterion}" nothing would be left to verify. Amend it, or cancel or close the commitment.`,
    );
  }
  tx.send('commitment', id, { type: 'overruled', card, criterion, ...who });
}

export function waive(tx: AgentTransaction, id: string, criterion: string, who: Attribution): Done {
  return overrule(tx, id, { action: 'waive', criterion, ...who }, (old) => ({
    ...old,
    waived: old.waived ?? who,
  }));
}

/** What is left out stays, and a `check` of `null` leaves it to the verifier. A waiver is lifted. */
export function amend(
  tx: AgentTransaction,
  id: string,
  { criterion, text, check }: { criterion: string; text?: string; check?: Check | null },
  who: Attribution,
): Done {
  return overrule(tx, id, { action: 'amend', criterion, ...who }, ({ waived: _, ...old }) => {
    if (old.guard && (text !== undefined || check !== undefined))
      return refuse(
        'not_allowed',
        `"${criterion}" is the host's own guard. It can only be waived.`,
      );
    if (check === undefined) return { ...old, text: text ?? old.text };
    if (check === null) return { id: criterion, text: text ?? old.text };

    // The guard needs a baseline from before the work began.
    if (isCommand(check) && !cardOf(tx, id).criteria.some(({ guard }) => guard === 'integrity')) {
      return refuse(
        'unprocessable',
        'check: this card had no command, so nothing would show whether the agent has weakened one. Use a tool check.',
      );
    }
    const problem = checkProblem(tx, check);
    if (problem) return refuse('unprocessable', `check: ${problem}`);
    // The host words the operator's checks itself, so those words follow the check.
    const isWorded = old.check && old.text === textOfCheck(old.check);
    return { id: criterion, text: text ?? (isWorded ? textOfCheck(check) : old.text), check };
  });
}

export function decideCall(
  tx: AgentTransaction,
  id: string,
  approved: boolean,
  who: Attribution,
): Done {
  const { approvers } = tx.settings.approval;
  if (!approvers.includes(who.by)) {
    return refuse(
      'forbidden',
      `${who.by} is not an approver. Ask one of: ${approvers.join(', ')}.`,
    );
  }
  const receipt = tx.get('receipts', { id, agent: tx.agent });
  if (receipt?.status !== 'held') {
    return refuse(
      'not_allowed',
      `No call "${id}" is held for approval. Give the id from the request for approval.`,
    );
  }
  // Its timer has not fired if no host was running.
  const hours = tx.peek('call', id)?.context.approvalHours ?? 0;
  if (approved && tx.now >= receipt.at + hours * HOUR_MS) {
    return refuse('not_allowed', `The request for ${id} has expired. The agent must ask again.`);
  }
  tx.send('call', id, { type: approved ? 'approved' : 'denied', ...who });
}

/** Releases this one write's reservation. */
export function recordResult(
  tx: AgentTransaction,
  id: string,
  { happened, result = null }: { happened: boolean; result?: Json },
  who: Attribution,
): Done {
  const status = tx.get('receipts', { id, agent: tx.agent })?.status;
  if (status !== 'uncertain') {
    return refuse(
      'not_allowed',
      `The result of ${id} is not in doubt: it is ${status}. There is nothing to record.`,
    );
  }
  tx.send('call', id, { type: 'result.recorded', happened, result, ...who });
}

export function resumeAgent(tx: AgentTransaction, who: Attribution): Done {
  const event = { type: 'resumed', ...who } as const;
  if (!tx.peek('agent', tx.agent)?.can(event)) {
    return refuse('not_allowed', `Agent "${tx.agent}" is not paused. There is nothing to resume.`);
  }
  tx.send('agent', tx.agent, event);
}

/** A refusal, if the commitment has moved on from the version that a decision was made on. */
export function staleness(tx: AgentTransaction, id: string, expected: number): Refusal | undefined {
  const row = tx.get('commitments', { id });
  if (!row || row.version === expected) return undefined;
  return refuse(
    'stale_version',
    `version: ${row.key} is now at version ${row.version} (${row.status}), not ${expected}. Nothing changed. Look at it again.`,
  );
}
