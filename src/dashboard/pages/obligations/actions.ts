/** Recording an obligation, and what an operator can decide about one. */

import { type Answer, api } from '../../data/api.ts';
import { go } from '../../data/place.ts';
import type { Action } from '../../ui/actions.tsx';
import type { Work } from '../../ui/ending.tsx';
import { type Field, listIn, REASON, type Values } from '../../ui/fields.tsx';
import { words } from '../../ui/format.ts';
import { repeatFields, ruleIn } from './repeats.tsx';
import { dueOf } from './standing.tsx';

export type Obligation = Answer<'getObligation'>;

type Closing = Parameters<typeof api.closeObligation>[0];

const DUE: Field = {
  name: 'due',
  label: 'Due',
  isShort: true,
  hint: 'Such as "Friday at 9am" or "2027-03-01". Empty for none. If it repeats, the first.',
};

export const ZONE: Field = {
  name: 'timeZone',
  label: 'Time zone',
  isShort: true,
  hint: "If empty, the agent's.",
};
const ACT: Field = { name: 'act', label: 'Open a commitment when it is due', type: 'tick' };

const CLOSINGS: Record<string, Pick<Closing, 'status' | 'basis'>> = {
  'Kept, as reported': { status: 'kept', basis: 'reported' },
  'Kept, with evidence': { status: 'kept', basis: 'evidenced' },
  'Kept, on my say-so': { status: 'kept', basis: 'declared' },
  Failed: { status: 'failed' },
  'Dropped: it no longer applies': { status: 'dropped', basis: 'no_longer_applies' },
  'Dropped: it will not be done': { status: 'dropped', basis: 'wont_do' },
  'Dropped: it is a duplicate': { status: 'dropped', basis: 'duplicate' },
  'Dropped: it is not an obligation': { status: 'dropped', basis: 'not_an_obligation' },
  'Cancelled: it was a mistake': { status: 'cancelled' },
};

export function record(agent: string): Action {
  return {
    label: 'Record an obligation',
    submit: 'Record',
    of: [agent],
    subject: `In the ledger of ${agent}`,
    look: 'primary',
    fields: [
      { name: 'statement', label: 'What is owed', required: true },
      { name: 'owedBy', label: 'Owed by', isShort: true, hint: 'If empty, the agent.' },
      { name: 'owedTo', label: 'Owed to', isShort: true, hint: 'If empty, you.' },
      DUE,
      ZONE,
      ...repeatFields(),
      { name: 'audience', label: 'Shared with', hint: 'Names, or * for everyone.' },
      ACT,
    ],
    done: 'Recorded.',
    async run({ statement = '', audience, act, owedBy, owedTo, due, timeZone, ...values }) {
      const rrule = ruleIn(values);
      const terms = { statement, owedBy, owedTo, due, rrule, timeZone, act: act === 'yes' };
      const { id } = await api.recordObligation({ agent, ...terms, audience: listIn(audience) });
      go('obligation', { agent, id });
    },
  };
}

/** The commitment that was opened for it, while that is open. */
async function runningWork(id: string): Promise<Work[]> {
  const work = await api.getCommitment({ id });
  return work.closedAt === null ? [work] : [];
}

function actionsByName(obligation: Obligation): Record<Obligation['actions'][number], Action> {
  const { agent, id, version, statement, due, rrule, act, commitment, premises } = obligation;
  const it = { agent, id, version };
  const occurrence = due?.at ?? '';
  const asking = { of: [id], subject: statement };
  const ends = commitment ? { work: () => runningWork(commitment) } : undefined;
  const present = {
    due: due ? [due.date, due.time].filter(Boolean).join(' ') : undefined,
    timeZone: due?.timeZone,
    premises: premises.flatMap(({ text, state }) => (state === 'retracted' ? [] : text)).join('\n'),
  };
  const timing: Field[] = [
    { ...DUE, initial: present.due },
    due ? { ...ZONE, initial: present.timeZone, hint: 'The due is read in this zone.' } : ZONE,
  ];
  // The host keeps what is left out, to the second and with the state of each premise.
  const isSameTime = ({ due, timeZone }: Values): boolean =>
    due === present.due && timeZone === present.timeZone;
  const zoneIn = ({ timeZone }: Values): string | undefined =>
    timeZone === present.timeZone ? undefined : timeZone;
  // The host ends a duty only when told so in as many words.
  const endDuty: Field[] = rrule
    ? [
        {
          name: 'force',
          paths: ['force_terminate'],
          label: 'End every later occurrence too',
          type: 'tick',
          required: true,
        },
      ]
    : [];
  const closings = Object.entries(CLOSINGS).filter(([, { status }]) => !act || status !== 'kept');

  return {
    confirm: {
      ...asking,
      label: 'Confirm',
      about: 'It stands as recorded, and the agent may see it.',
      look: 'primary',
      done: 'Confirmed.',
      run: ({ reason = '' }) => api.confirmObligation({ ...it, reason }),
    },
    acknowledge: {
      ...asking,
      label: 'Acknowledge',
      about: 'Whoever owes it has it in hand.',
      done: 'Acknowledged.',
      run: ({ reason = '' }) => api.acknowledgeObligation({ ...it, reason }),
    },
    satisfy: {
      ...asking,
      label: 'Mark as done',
      about: `The occurrence of ${dueOf(obligation)} was done. The duty moves on to its next.`,
      look: 'primary',
      done: 'That occurrence is satisfied.',
      run: ({ reason = '' }) => api.satisfyOccurrence({ ...it, occurrence, reason }),
    },
    waive: {
      ...asking,
      label: 'Waive',
      about: `The occurrence of ${dueOf(obligation)} is let go. It never counts as done.`,
      ends,
      done: 'That occurrence is waived.',
      run: ({ reason = '' }) => api.waiveOccurrence({ ...it, occurrence, reason }),
    },
    reschedule: {
      ...asking,
      label: 'Reschedule',
      fields: [...timing, REASON],
      ends: ends && { ...ends, when: (values) => !isSameTime(values) },
      done: 'Rescheduled.',
      async run({ reason = '', ...values }) {
        if (isSameTime(values)) throw new Error('due: is as it was. Give another.');
        await api.rescheduleObligation({
          ...it,
          due: values.due ?? null,
          timeZone: zoneIn(values),
          reason,
        });
      },
    },
    supersede: {
      ...asking,
      label: 'Supersede',
      about: 'Closes it and records its successor, between the same people.',
      fields: [
        { name: 'statement', label: 'What is owed', initial: statement, required: true },
        ...timing,
        ...(rrule ? repeatFields(rrule) : []),
        { ...ACT, initial: act ? 'yes' : '' },
        {
          name: 'premises',
          label: 'Rests on',
          type: 'lines',
          initial: present.premises,
          hint: 'One premise a line.',
        },
        ...endDuty,
        REASON,
      ],
      ends,
      done: 'Superseded. This is its successor.',
      async run({ statement = '', force, reason = '', ...values }) {
        const terms = {
          statement,
          rrule: ruleIn(values),
          due: isSameTime(values) ? undefined : (values.due ?? null),
          timeZone: zoneIn(values),
          act: values.act === 'yes',
          premises:
            (values.premises ?? '') === present.premises
              ? undefined
              : listIn(values.premises, /\n/),
          force_terminate: force === 'yes',
        };
        go('obligation', {
          agent,
          id: (await api.supersedeObligation({ ...it, ...terms, reason })).id,
        });
      },
    },
    close: {
      ...asking,
      label: 'Close',
      about: 'It is closed on your word. Nothing is verified.',
      fields: [
        {
          name: 'how',
          paths: ['status', 'basis'],
          label: 'Outcome',
          options: closings.map(([name]) => [name, name]),
        },
        ...endDuty,
        REASON,
      ],
      ends,
      done: 'Closed.',
      async run({ how = '', force, reason = '' }) {
        const closing = { ...(CLOSINGS[how] as Closing), force_terminate: force === 'yes' };
        const { status } = await api.closeObligation({ ...closing, ...it, reason });
        return `Closed as ${words(status).toLowerCase()}.`;
      },
    },
    reopen: {
      ...asking,
      label: 'Reopen',
      about: `It comes back with no due.${act ? ' No commitment is opened until you reschedule it.' : ''}`,
      done: 'Reopened.',
      run: ({ reason = '' }) => api.reopenObligation({ ...it, reason }),
    },
  };
}

/** The host says which actions its state allows. */
export function actionsOn(obligation: Obligation): Action[] {
  const allowed: string[] = obligation.actions.filter(
    (name) => name !== 'satisfy' || !obligation.act,
  );
  return Object.entries(actionsByName(obligation))
    .filter(([name]) => allowed.includes(name))
    .map(([, action]) => action);
}
