/** Recording obligations, and deciding about them. */

import { z } from 'zod';
import { closingFields } from '../../../actors/features/ledger/obligation/terms.ts';
import { count } from '../../../actors/kernel/text.ts';
import { checkInput } from '../../../host/kernel/check-input.ts';
import type { ObligationDetail } from '../../../host/operations/features/ledger/views.ts';
import { anyCase, numeric } from '../../config/schema.ts';
import { commonFlags, oneAgent, operate, withOwner } from '../operate/operate.ts';
import type { Handler } from '../shared/define.ts';
import type { Records } from '../shared/records.ts';
import { showSummary } from './views.ts';

const text = z.string().optional();
const flag = z.boolean().optional();

const termsFlags = {
  owedBy: text,
  owedTo: text,
  kind: anyCase(z.enum(['promise', 'meeting'])).optional(),
  due: text,
  timeZone: text,
  leadDays: numeric(z.number()).optional(),
  premise: z.array(z.string()).optional(),
  rrule: text,
  act: flag,
};

export const placeFlags = {
  conversation: text,
  audience: z.array(z.string()).optional(),
  untrusted: flag,
};

function argument<T>(name: string, schema: z.ZodType<T>, given: string | undefined): T {
  const wrapped = z.object({ [name]: anyCase(schema) });
  return checkInput(wrapped, { [name]: given })[name] as T;
}

interface Decision {
  agent: string;
  id: string;
  by: string | undefined;
  reason: string;
  version: number | undefined;
}

function decision<Shape extends z.ZodRawShape>(
  shape: Shape,
  act: (
    records: Records,
    decided: Decision,
    flags: z.output<z.ZodObject<Shape>>,
    args: string[],
  ) => Promise<ObligationDetail>,
): Handler {
  return operate({
    flags: z.intersection(commonFlags, z.object(shape)),
    act(records, flags, [id = '', ...args]) {
      const { by, reason, expectVersion: version } = flags;
      const own = z.object(shape).parse(flags);
      return withOwner(records, flags.agent, (agent) =>
        act(records, { agent, id, by, reason, version }, own, args),
      );
    },
    show: showSummary,
  });
}

const settling = (name: 'satisfyOccurrence' | 'waiveOccurrence'): Handler =>
  operate({
    flags: commonFlags,
    act: (records, { agent: named, expectVersion: version, ...who }, [id = '', occurrence = '']) =>
      withOwner(records, named, (agent) =>
        records[name]({ agent, id, occurrence, version, ...who }),
      ),
    show: (screen, { next, obligation: { id, status } }) =>
      screen.line(
        next ? `Recorded. The next is ${next}.` : `Recorded. ${id} is over, and ${status}.`,
      ),
  });

export const handlers = {
  add: operate({
    flags: commonFlags
      .omit({ expectVersion: true })
      .extend({ ...termsFlags, ...placeFlags, passage: text }),
    act: async (records, { agent, premise, untrusted, ...fields }, [statement = '']) =>
      records.recordObligation({
        ...fields,
        agent: await oneAgent(records, agent),
        statement,
        premises: premise,
        provenance: fields.passage === undefined ? 'user_directed' : 'source_observed',
        trusted: !untrusted,
      }),
    show: showSummary,
  }),

  acknowledge: decision({}, (records, decided) => records.acknowledgeObligation(decided)),
  reopen: decision({}, (records, decided) => records.reopenObligation(decided)),
  confirm: decision({}, (records, decided) => records.confirmObligation(decided)),
  reschedule: decision({ timeZone: text }, (records, decided, { timeZone }, [due = '']) =>
    records.rescheduleObligation({ ...decided, timeZone, due: /^none$/i.test(due) ? null : due }),
  ),
  close: decision(
    { basis: anyCase(closingFields.basis).optional(), forceTerminate: flag },
    (records, decided, { basis, forceTerminate }, [status]) =>
      records.closeObligation({
        ...decided,
        status: argument('status', closingFields.status, status),
        basis,
        force_terminate: forceTerminate,
      }),
  ),
  supersede: decision(
    { ...termsFlags, forceTerminate: flag },
    (records, decided, { premise, forceTerminate, ...terms }, [statement = '']) =>
      records.supersedeObligation({
        ...decided,
        ...terms,
        statement,
        premises: premise,
        force_terminate: forceTerminate,
      }),
  ),
  satisfy: settling('satisfyOccurrence'),
  waive: settling('waiveOccurrence'),

  premise: operate({
    flags: commonFlags,
    act: async (records, { agent, by, reason }, [premise = '', state]) =>
      records.revisePremise({
        agent: await oneAgent(records, agent),
        premise,
        state: argument('state', z.enum(['changed', 'retracted']), state),
        by,
        reason,
      }),
    show: (screen, { affected }) =>
      screen.line(
        `It bears on ${count(affected.length, 'open obligation')}. ${affected.join(' ')}`.trim(),
      ),
  }),
};
