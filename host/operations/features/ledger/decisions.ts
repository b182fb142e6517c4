/** Recording obligations, and deciding about them. */

import { z } from 'zod';
import { type AuditEntry, audit } from '../../../../actors/core/tables/audit.ts';
import * as decisions from '../../../../actors/features/ledger/obligation/decisions.ts';
import type { ObligationRow } from '../../../../actors/features/ledger/obligation/kinds.ts';
import { isOvertaken } from '../../../../actors/features/ledger/obligation/lifetime.ts';
import { LEDGER } from '../../../../actors/features/ledger/obligation/limits.ts';
import { PROVENANCES } from '../../../../actors/features/ledger/obligation/protocol.ts';
import {
  draftOf,
  record,
  successorOf,
  supersede,
  twinOf,
} from '../../../../actors/features/ledger/obligation/record.ts';
import * as terms from '../../../../actors/features/ledger/obligation/terms.ts';
import {
  keepingZone,
  readDue,
  speakerOf,
} from '../../../../actors/features/ledger/obligation/when.ts';
import { isRefusal, type Refusal } from '../../../../actors/kernel/refusal.ts';
import { count } from '../../../../actors/kernel/text.ts';
import type { Core } from '../../../engine/core.ts';
import { inSteps } from '../../../engine/loop/in-steps.ts';
import type { Step } from '../../../engine/loop/step.ts';
import { attribution, change } from '../../define/change.ts';
import {
  BY_AND_REASON,
  DECISION_FLAGS,
  type Fields,
  type OperatorCommand,
} from '../../define/command.ts';
import { ofFeature, operation } from '../../define/operation.ts';
import { OBLIGATION_ID, PLACE_FLAGS, TERMS_FLAGS, ZONE_FLAG } from './flags.ts';
import { homeOf, placeFields, requesterIn } from './place.ts';
import {
  obligationDetail,
  obligationDetailSchema,
  obligationRow,
  occurrenceResultSchema,
} from './views.ts';

const decision = z.strictObject({
  agent: z.string(),
  id: z.string(),
  version: terms.versionSchema,
  ...attribution,
});

/** A stopped host has fired no timers, so the obligation is first brought up to the present. */
function catchUp(step: Step, id: string): ObligationRow {
  const isBehind = (): boolean => {
    const obligation = step.peek('obligation', id);
    return obligation?.matches('open') === true && isOvertaken(obligation.context, step.now);
  };
  do {
    step.send('obligation', id, { type: 'time.passed' });
    step.runToRest();
  } while (isBehind());
  return obligationRow(step, id);
}

/** What the audit trail calls each decision. */
const ACTIONS = {
  acknowledge: 'obligation.acknowledged',
  reschedule: 'obligation.rescheduled',
  close_obligation: 'obligation.closed',
  reopen: 'obligation.reopened',
  supersede: 'obligation.superseded',
  confirm: 'obligation.confirmed',
  satisfy: 'obligation.occurrence_done',
  waive: 'obligation.occurrence_waived',
} as const;

/** The fields of an input that go into the audit trail. The obligation's words stay in the ledger. */
const DETAILS = ['due', 'timeZone', 'rrule', 'status', 'basis', 'occurrence'];

function aboutObligation({ id, origin, commitment }: ObligationRow): Partial<AuditEntry> {
  return { subject: id, origin, commitments: commitment ? [commitment] : [] };
}

async function changeObligation<T extends object>(
  core: Core,
  input: z.output<typeof decision>,
  cause: keyof typeof ACTIONS,
  run: (step: Step, row: ObligationRow) => T | Refusal,
): Promise<T> {
  const { agent, id, by, reason } = input;
  obligationRow(core.loop.view(agent), id);
  return change(core, agent, cause, (step) => {
    const row = catchUp(step, id);
    const result = run(step, row);
    if (isRefusal(result)) return result;

    const details = Object.fromEntries(
      Object.entries(input).filter(([name]) => DETAILS.includes(name)),
    );
    const isRepeat = 'changed' in result ? !result.changed : row.closedAt !== null;
    if (isRepeat) Object.assign(details, { repeat: true });
    audit(step, { ...aboutObligation(row), action: ACTIONS[cause], by, reason, details });
    return result;
  });
}

const ON_OBLIGATION = { ...OBLIGATION_ID, ...DECISION_FLAGS };
const withNoneAsNull = (typed: Fields): Fields =>
  /^none$/i.test(String(typed.due)) ? { ...typed, due: null } : typed;
const FORCE_FLAG = {
  '--force-terminate': { help: 'needed to end a duty for good', field: 'force_terminate' },
};

interface Decision<Schema> {
  summary: string;
  input: Schema;
  command: OperatorCommand;
  run(step: Step, row: ObligationRow, input: z.output<Schema>): decisions.Decided;
}

/** `verb` names its route and its command. */
function deciding<Schema extends z.ZodObject>(
  verb: 'acknowledge' | 'reschedule' | 'close' | 'reopen' | 'confirm',
  { command, run, ...rest }: Decision<Schema>,
) {
  return operation({
    ...rest,
    route: `POST /api/agents/{agent}/obligations/{id}/${verb}`,
    rights: 'agent',
    output: obligationDetailSchema,
    commands: { [`obligations ${verb}`]: command },
    async run(core, input) {
      const given = input as z.output<typeof decision>;
      const cause = verb === 'close' ? 'close_obligation' : verb;
      await changeObligation(core, given, cause, (step, row) => run(step, row, input));
      return obligationDetail(core.loop.view(given.agent), given.id);
    },
  });
}

function occurrenceOperation(action: 'satisfy' | 'waive', summary: string, help: string) {
  return operation({
    summary,
    route: `POST /api/agents/{agent}/obligations/{id}/${action}`,
    rights: 'agent',
    input: decision.extend({ occurrence: terms.occurrenceSchema }),
    output: occurrenceResultSchema,
    commands: {
      [`obligations ${action}`]: {
        help,
        takes: { ...ON_OBLIGATION, '<occurrence>': 'its instant, such as 2027-03-05T09:00+01:00' },
        says: ({ next, obligation: { id, status } }) =>
          next ? `Recorded. The next is ${next}.` : `Recorded. ${id} is over, and ${status}.`,
      },
    },
    async run(core, input) {
      const { next } = await changeObligation(core, input, action, (step, row) =>
        decisions.recordOccurrence(step, row, { action, occurrence: input.occurrence }, input),
      );
      return { next, obligation: obligationDetail(core.loop.view(input.agent), input.id) };
    },
  });
}

export const ledgerDecisions = ofFeature('ledger', {
  recordObligation: operation({
    summary:
      'Record who owes what to whom. Nothing is sent. A repeat of an open one gives that one.',
    route: 'POST /api/agents/{agent}/obligations',
    status: 201,
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      ...terms.termsFields,
      reminder: terms.reminderSchema,
      provenance: z.enum(PROVENANCES).default('user_directed'),
      passage: terms.lineSchema(LEDGER.passageCharacters).optional(),
      trusted: z.boolean().default(true).describe('If false, it is withheld until it is confirmed'),
      ...placeFields,
      ...attribution,
      reason: attribution.reason.default('recorded directly'),
    }),
    output: obligationDetailSchema,
    commands: {
      'obligations add': {
        help: 'record an obligation or a duty',
        takes: {
          ...TERMS_FLAGS,
          ...PLACE_FLAGS,
          ...BY_AND_REASON,
          '--reminder': 'send it to its conversation each time it is due',
          '--passage <text>': 'the words in which you saw it',
        },
        input: (typed) =>
          typed.passage === undefined ? typed : { ...typed, provenance: 'source_observed' },
      },
    },
    async run(core, input) {
      const { agent, by, reason } = input;
      const { id } = await change(core, agent, 'record_obligation', (step) => {
        const draft = draftOf(step, input, input, speakerOf(step, by));
        if (isRefusal(draft)) return draft;
        const home = homeOf(step, input);
        if (isRefusal(home)) return home;
        const details = { repeat: twinOf(step, draft, home) && true };
        const row = record(step, draft, home, { by, reason });
        if (isRefusal(row)) return row;
        audit(step, {
          ...aboutObligation(row),
          action: 'obligation.recorded',
          by,
          reason,
          details,
        });
        return catchUp(step, row.id);
      });
      return obligationDetail(core.loop.view(agent), id);
    },
  }),

  acknowledgeObligation: deciding('acknowledge', {
    summary: 'Record that whoever owes it has it in hand.',
    input: decision,
    command: { help: 'whoever owes it has it in hand', takes: ON_OBLIGATION },
    run: decisions.acknowledge,
  }),

  rescheduleObligation: deciding('reschedule', {
    summary:
      'Give a one-off another due, or with `null` none. It keeps its id and its zone. A commitment that is open for it is cancelled.',
    input: decision.extend({ due: terms.dueSchema.nullable(), ...terms.placeFields }),
    command: {
      help: 'give it another due, and cancel a commitment that is open for it',
      takes: { ...ON_OBLIGATION, '<due>': 'such as "next Friday", or none', ...ZONE_FLAG },
      input: withNoneAsNull,
    },
    run: (step, row, input) => {
      const speaker = keepingZone(step, speakerOf(step, input.by), row.due);
      const timeZone = input.timeZone ?? speaker.timeZone;
      const due = input.due === null ? null : readDue('due', input.due, { ...speaker, timeZone });
      return isRefusal(due) ? due : decisions.reschedule(step, row, due, input);
    },
  }),

  closeObligation: deciding('close', {
    summary: "Close it on somebody's word. The same close again changes nothing.",
    input: decision.extend(terms.closingFields),
    command: {
      help: 'say how it turned out',
      takes: {
        ...ON_OBLIGATION,
        '<status>': 'kept, failed, dropped, or cancelled for a mistake',
        '--basis <basis>':
          'kept: reported, evidenced or declared; dropped: not_an_obligation, no_longer_applies, wont_do or duplicate',
        ...FORCE_FLAG,
      },
    },
    run: (step, row, input) => decisions.close(step, row, input, input),
  }),

  reopenObligation: deciding('reopen', {
    summary: 'Reopen a closed one-off, with no due.',
    input: decision,
    command: { help: 'open a closed one again, with no due', takes: ON_OBLIGATION },
    run: decisions.reopen,
  }),

  supersedeObligation: operation({
    summary:
      'Close it and record its successor, in one step. The successor, which is the answer, keeps the terms that are not given.',
    route: 'POST /api/agents/{agent}/obligations/{id}/supersede',
    rights: 'agent',
    input: decision.extend({
      ...terms.termsFields,
      due: terms.dueSchema.nullable().optional().describe('Default: the same. `null` is none'),
      force_terminate: terms.forceSchema,
    }),
    output: obligationDetailSchema,
    commands: {
      'obligations supersede': {
        help: 'replace it with another, which keeps the terms that are not given',
        takes: {
          ...ON_OBLIGATION,
          ...TERMS_FLAGS,
          '--no-act': 'stop acting on it; the successor otherwise carries on',
          ...FORCE_FLAG,
        },
        input: withNoneAsNull,
      },
    },
    async run(core, input) {
      const { id } = await changeObligation(core, input, 'supersede', (step, row) => {
        const source = { provenance: 'user_directed', trusted: true } as const;
        const draft = successorOf(step, row, input, source, speakerOf(step, input.by));
        if (isRefusal(draft)) return draft;
        // A reminder stays its person's to change.
        const by = row.reminder ? row.requester : input.by;
        const home = { origin: row.origin, requester: requesterIn(step, row.origin, by) };
        return supersede(step, row, { draft, home }, input);
      });
      return obligationDetail(core.loop.view(input.agent), id);
    },
  }),

  confirmObligation: deciding('confirm', {
    summary: 'Say that one which needs review stands as recorded. The agent may then see it.',
    input: decision,
    command: {
      help: 'one that needs review stands as recorded',
      takes: ON_OBLIGATION,
    },
    run: decisions.confirm,
  }),

  satisfyOccurrence: occurrenceOperation(
    'satisfy',
    "Record that a duty's current occurrence was done. A repeat changes nothing.",
    "a duty's current occurrence was done",
  ),

  waiveOccurrence: occurrenceOperation(
    'waive',
    "Let a duty's current occurrence go. It is never counted as done.",
    "let a duty's current occurrence go",
  ),

  revisePremise: operation({
    summary:
      'Tell the open obligations that rest on a premise that it has changed or is retracted.',
    route: 'POST /api/agents/{agent}/premises',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      premise: terms.statementSchema,
      state: z.enum(['changed', 'retracted']),
      ...attribution,
    }),
    output: z.object({ affected: z.array(z.string()) }),
    commands: {
      'obligations premise': {
        help: 'tell all that rest on a premise what became of it',
        takes: { '<premise>': 'its text', '<state>': 'changed or retracted', ...BY_AND_REASON },
        says: ({ affected }) =>
          `It bears on ${count(affected.length, 'open obligation')}. ${affected.join(' ')}`.trim(),
      },
    },
    run: (core, { agent, by, reason, ...revision }) =>
      inSteps(core, core.agent(agent).id, 'revise_premise', (step) => {
        const action = `obligation.premise_${revision.state}` as const;
        return decisions.revisePremise(step, revision, { by, reason }, (id) =>
          audit(step, { ...aboutObligation(obligationRow(step, id)), action, by, reason }),
        );
      }),
  }),
});
