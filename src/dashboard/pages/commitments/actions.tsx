/** What an operator can decide about a commitment and its tool calls. */

import { type Answer, api } from '../../data/api.ts';
import type { Action } from '../../ui/actions.tsx';
import { type Field, jsonIn, numberIn, REASON } from '../../ui/fields.tsx';
import { dateTime, json } from '../../ui/format.ts';
import { prose } from '../../ui/prose.ts';

export type Commitment = Answer<'getCommitment'>;

export interface Subject {
  id: string;
  version: number;
  title: string;
}

export function answer({ id, version, title }: Subject, question: string): Action {
  return {
    label: 'Answer',
    of: [id],
    subject: title,
    about: question,
    look: 'primary',
    fields: [{ name: 'answer', label: 'Your answer', type: 'lines', required: true }],
    done: 'Answered.',
    run: ({ answer = '' }) => api.answerCommitment({ id, version, answer }),
  };
}

/** Those that take only a reason, and can be made on several commitments at once. */
export const DECISIONS = {
  resumed: {
    label: 'Resume',
    about: 'The agent tries again, within what is left of its allowance.',
    look: 'primary' as const,
    fields: [{ ...REASON, hint: 'The agent is told this, so say what to do differently.' }],
    done: 'Resumed.',
    operation: api.resumeCommitment,
  },
  closed: {
    label: 'Close as incomplete',
    about: 'For work that was wanted and is not done. It cannot be reopened.',
    look: 'danger' as const,
    done: 'Closed as incomplete.',
    operation: api.closeCommitment,
  },
  cancelled: {
    label: 'Cancel work',
    about: 'For work that is no longer wanted. It stops at once, and cannot be reopened.',
    look: 'danger' as const,
    done: 'Cancelled.',
    operation: api.cancelCommitment,
  },
};

export function decide({ id, version, title }: Subject, how: keyof typeof DECISIONS): Action {
  const { operation, ...wording } = DECISIONS[how];
  return {
    ...wording,
    of: [id],
    subject: title,
    run: ({ reason = '' }) => operation({ id, version, reason }),
  };
}

export const MEASURES = {
  attempts: 'Attempts',
  calls: 'Model calls',
  tokens: 'Tokens',
  cost: 'Cost',
};

/** From the host's answer, since a new deadline may be earlier, and another limit may still be spent. */
function sayLimits(before: Commitment, after: Commitment): string {
  const said = Object.entries(after.allowance.limit)
    .filter(([name, total]) => total !== before.allowance.limit[name as keyof typeof MEASURES])
    .map(([name, total]) => `${MEASURES[name as keyof typeof MEASURES]} raised to ${total}.`);
  if (after.deadline && after.deadline !== before.deadline) {
    const isEarlier = before.deadline !== null && after.deadline < before.deadline;
    said.push(
      `The deadline is ${isEarlier ? 'brought forward' : 'put back'} to ${dateTime(after.deadline)}.`,
    );
  }
  if (after.spent)
    said.push(`It still cannot go on: it has used up its ${MEASURES[after.spent].toLowerCase()}.`);
  return said.join(' ');
}

function raise(commitment: Commitment): Action {
  const { id, version, title, waitingFor, spent } = commitment;
  const { limit, used } = commitment.allowance;
  const measures = (['attempts', 'calls', 'tokens', 'cost'] as const).filter((one) => limit[one]);
  const totals = measures.map(
    (name): Field => ({
      name,
      paths: [`allowance.${name}`],
      label: MEASURES[name],
      type: 'number',
      initial: String(limit[name]),
      hint: `${used[name]} used so far.${name === spent ? ' This is the one to raise.' : ''}`,
    }),
  );
  return {
    label: 'Raise limits',
    of: [id],
    subject: title,
    about: 'These are new totals. What has been used stays counted.',
    look: spent || waitingFor === 'deadline' ? 'primary' : undefined,
    fields: [
      ...totals,
      { name: 'deadline', label: 'New deadline', hint: 'Such as "in 3 days" or "2027-03-01".' },
      REASON,
    ],
    done: 'Saved.',
    async run({ deadline, reason = '', ...values }) {
      const changed = measures
        .map((name) => [name, numberIn(values[name]) ?? limit[name]] as const)
        .filter(([name, total]) => total !== limit[name]);
      const allowance = Object.fromEntries(changed);
      const raised = await api.raiseCommitment({ id, version, allowance, deadline, reason });
      return sayLimits(commitment, raised) || undefined;
    },
  };
}

function choiceOf(criteria: { id: string; text: string }[]): Field {
  const options = criteria.map(({ id, text }): [string, string] => [id, text]);
  return { name: 'criterion', label: 'Criterion', options };
}

function attest({ id, version, title, card, verdicts }: Commitment): Action | false {
  const findings = verdicts.findLast(({ current }) => current)?.findings ?? [];
  const open = (card?.criteria ?? []).filter(
    (criterion) =>
      criterion.attest === 'operator' &&
      !criterion.waived &&
      findings.find((finding) => finding.id === criterion.id)?.status !== 'pass',
  );
  return (
    open.length > 0 && {
      label: 'Attest',
      of: [id],
      subject: title,
      about: 'Only a person can tell whether this is met.',
      look: 'primary',
      fields: [
        choiceOf(open),
        {
          name: 'accepted',
          label: 'Is it met?',
          options: [
            ['yes', 'Yes, it is met'],
            ['no', 'No, send the agent back'],
          ],
        },
        REASON,
      ],
      done: 'Your word is on the record.',
      run: ({ criterion, accepted, reason = '' }) =>
        api.attestCommitment({ id, version, criterion, accepted: accepted === 'yes', reason }),
    }
  );
}

function amend({ id, version, title, card }: Commitment): Action {
  const criteria = card?.criteria.filter(({ guard, waived }) => !guard || waived) ?? [];
  return {
    label: 'Amend a criterion',
    of: [id],
    subject: title,
    about:
      'This makes a new version of the criteria, and lifts any waiver of this one. The requester is told.',
    fields: [
      choiceOf(criteria),
      { name: 'text', label: 'New text', type: 'lines', hint: 'Leave it blank to keep the text.' },
      {
        name: 'check',
        label: 'New check as JSON',
        hint: 'Blank keeps the exact check, whatever the text says. null leaves it to the verifier.',
        when: ({ criterion }) => criteria.some(({ id, check }) => id === criterion && check),
      },
      REASON,
    ],
    done: 'Amended. The work is judged against the new version.',
    run: ({ criterion = '', text, check, reason = '' }) =>
      api.amendCommitment({
        id,
        version,
        criterion,
        text,
        check: check === undefined ? undefined : jsonIn<never>('check', check),
        reason,
      }),
  };
}

function waive({ id, version, title, card }: Commitment): Action | false {
  const required = card?.criteria.filter(({ waived }) => !waived) ?? [];
  return (
    required.length > 1 && {
      label: 'Waive a criterion',
      of: [id],
      subject: title,
      about: 'It is no longer checked, and is shown as waived. The requester is told.',
      fields: [choiceOf(required), REASON],
      done: 'Waived. The work is judged without it.',
      run: ({ criterion = '', reason = '' }) =>
        api.waiveCriterion({ id, version, criterion, reason }),
    }
  );
}

function signal({ id, agent, title }: Commitment): Action {
  return {
    label: 'Send a signal',
    of: [id],
    subject: title,
    about: `It wakes all of ${agent}'s work that waits on that signal.`,
    fields: [{ name: 'signal', label: 'Signal', required: true }],
    done: 'The signal was sent.',
    async run({ signal = '' }) {
      const { woken } = await api.sendSignal({ agent, signal });
      if (woken.length === 0)
        throw new Error(`signal: nothing is waiting on "${signal}". Check its name.`);
    },
  };
}

/** The host says which actions its state allows. */
export function actionsOn(commitment: Commitment): (Action | false)[] {
  const { actions, waitingFor, status, next, spent } = commitment;
  const isAsking = waitingFor === 'human_input';
  const look = status === 'escalated' || waitingFor === 'access' ? 'primary' : undefined;
  return [
    isAsking && answer(commitment, prose(next)),
    actions.includes('attest') && attest(commitment),
    actions.includes('resume') && !spent && { ...decide(commitment, 'resumed'), look },
    waitingFor === 'external' && signal(commitment),
    actions.includes('raise') && raise(commitment),
    actions.includes('amend') && amend(commitment),
    actions.includes('waive') && waive(commitment),
    actions.includes('close') && decide(commitment, 'closed'),
    actions.includes('cancel') && decide(commitment, 'cancelled'),
  ];
}

export interface Call {
  id: string;
  tool: string;
  args: unknown;
  status: string;
}

/** A runner's request for permission is held as a call of this tool. */
const PERMISSION = 'runner_permission';

export function nameOfCall({ tool, args }: Pick<Call, 'tool' | 'args'>): string {
  if (tool !== PERMISSION) return tool;
  const { kind, title } = args as { kind: string; title: string };
  return `Permission to ${kind === 'other' ? 'use a tool' : kind}: ${title}`;
}

export function actionsOnCall({ id: receipt, tool, args, status }: Call): Action[] {
  const call = {
    of: [receipt],
    subject: nameOfCall({ tool, args }),
    about: <pre>{json(args)}</pre>,
  };
  if (status === 'held') {
    return [
      {
        ...call,
        label: 'Approve',
        look: 'primary',
        done: 'Approved. The call runs once, with these arguments.',
        run: ({ reason = '' }) => api.approveCall({ receipt, reason }),
      },
      {
        ...call,
        label: 'Deny',
        done: 'Denied.',
        run: ({ reason = '' }) => api.denyCall({ receipt, reason }),
      },
    ];
  }
  if (status !== 'uncertain') return [];

  const record: Action = {
    ...call,
    label: 'Record result',
    look: 'primary',
    fields: [
      {
        name: 'happened',
        label: 'Did it take effect?',
        required: true,
        hint: 'Look in the outside system first. If you say no, the agent may do it again.',
        options: [
          ['', 'Choose…'],
          ['yes', 'Yes, it took effect'],
          ['no', 'No, it did not'],
        ],
      },
      {
        name: 'result',
        label: 'Result as JSON',
        hint: 'Optional. The agent sees it as what the tool returned.',
        when: ({ happened }) => happened === 'yes',
      },
      REASON,
    ],
    done: 'The result is on the record.',
    run: ({ happened, result, reason = '' }) =>
      api.recordResult({
        receipt,
        happened: happened === 'yes',
        result: result === undefined ? undefined : jsonIn<never>('result', result),
        reason,
      }),
  };
  return [record];
}
