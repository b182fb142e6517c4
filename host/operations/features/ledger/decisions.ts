/** Recording obligations, and deciding about them. */

import { z } from 'zod';
import * as decisions from '../../../../actors/features/ledger/obligation/decisions.ts';
import type { ObligationRow } from '../../../../actors/features/ledger/obligation/kinds.ts';
import { isOvertaken } from '../../../../actors/features/ledger/obligation/lifetime.ts';
import { LEDGER } from '../../../../actors/features/ledger/obligation/limits.ts';
import { PROVENANCES } from '../../../../actors/features/ledger/obligation/protocol.ts';
import {
  draftOf,
  inheriting,
  record,
  supersede,
} from '../../../../actors/features/ledger/obligation/record.ts';
import * as terms from '../../../../actors/features/ledger/obligation/terms.ts';
import { readDue, speakerOf } from '../../../../actors/features/ledger/obligation/when.ts';
import { isRefusal, type Refusal } from '../../../../actors/kernel/refusal.ts';
import type { Core } from '../../../engine/core.ts';
import type { Step } from '../../../engine/loop/step.ts';
import { attribution, change, operation } from '../../define/operation.ts';
import { homeOf, placeFields, requesterIn } from './place.ts';
import { type ObligationDetail, obligationDetail, obligationRow } from './views.ts';

const decision = z.strictObject({
  agent: z.string(),
  id: z.string(),
  version: terms.versionSchema,
  ...attribution,
});

/** A stopped host has fired no timers, so the obligation is first brought up to the present. */
function current(step: Step, id: string): ObligationRow {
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

async function deciding<T>(
  core: Core,
  { agent, id }: { agent: string; id: string },
  cause: string,
  run: (step: Step, row: ObligationRow) => T | Refusal,
): Promise<T> {
  obligationRow(core.loop.view(agent), id);
  return change(core, agent, cause, (step) => run(step, current(step, id)));
}

async function decide(
  core: Core,
  input: { agent: string; id: string },
  cause: string,
  run: (step: Step, row: ObligationRow) => decisions.Decided,
): Promise<ObligationDetail> {
  await deciding(core, input, cause, run);
  return obligationDetail(core.loop.view(input.agent), input.id);
}

export const recordObligation = operation({
  summary: 'Record who owes what to whom. Nothing is sent. A repeat of an open one gives that one.',
  input: z.strictObject({
    agent: z.string(),
    ...terms.termsFields,
    provenance: z.enum(PROVENANCES).default('user_directed'),
    passage: terms.lineSchema(LEDGER.passageCharacters).optional(),
    trusted: z.boolean().default(true).describe('If false, it is withheld until it is confirmed'),
    ...placeFields,
    ...attribution,
    reason: attribution.reason.default('recorded directly'),
  }),
  async run(core, input): Promise<ObligationDetail> {
    const { agent, by, reason } = input;
    const { id } = await change(core, agent, 'record_obligation', (step) => {
      const draft = draftOf(step, input, input, speakerOf(step, by));
      if (isRefusal(draft)) return draft;
      const home = homeOf(step, input);
      const row = isRefusal(home) ? home : record(step, draft, home, { by, reason });
      return isRefusal(row) ? row : current(step, row.id);
    });
    return obligationDetail(core.loop.view(agent), id);
  },
});

export const acknowledgeObligation = operation({
  summary: 'Record that whoever owes it has it in hand.',
  input: decision,
  run: (core, input) =>
    decide(core, input, 'acknowledge', (step, row) => decisions.acknowledge(step, row, input)),
});

export const rescheduleObligation = operation({
  summary: 'Give a one-off another due, or with `null` none. It keeps its id.',
  input: decision.extend({ due: terms.dueSchema.nullable(), ...terms.placeFields }),
  run: (core, input) =>
    decide(core, input, 'reschedule', (step, row) => {
      const speaker = speakerOf(step, input.by);
      const timeZone = input.timeZone ?? speaker.timeZone;
      const due = input.due === null ? null : readDue('due', input.due, { ...speaker, timeZone });
      return isRefusal(due) ? due : decisions.reschedule(step, row, due, input);
    }),
});

export const closeObligation = operation({
  summary: "Close it on somebody's word. The same close again changes nothing.",
  input: decision.extend(terms.closingFields),
  run: (core, input) =>
    decide(core, input, 'close_obligation', (step, row) =>
      decisions.close(step, row, input, input),
    ),
});

export const reopenObligation = operation({
  summary: 'Reopen a closed one-off, with no due.',
  input: decision,
  run: (core, input) =>
    decide(core, input, 'reopen', (step, row) => decisions.reopen(step, row, input)),
});

export const confirmObligation = operation({
  summary: 'Say that one which needs review stands as recorded. The agent may then see it.',
  input: decision,
  run: (core, input) =>
    decide(core, input, 'confirm', (step, row) => decisions.confirm(step, row, input)),
});

export const supersedeObligation = operation({
  summary: 'Close it and record its successor, in one step. Answers with the successor.',
  input: decision.extend({ ...terms.termsFields, force_terminate: terms.forceSchema }),
  async run(core, input): Promise<ObligationDetail> {
    const { id } = await deciding(core, input, 'supersede', (step, row) => {
      const source = { provenance: 'user_directed', trusted: true } as const;
      const draft = draftOf(step, inheriting(row, input), source, speakerOf(step, input.by));
      if (isRefusal(draft)) return draft;
      const home = { origin: row.origin, requester: requesterIn(step, row.origin, input.by) };
      return supersede(step, row, { draft, home }, input);
    });
    return obligationDetail(core.loop.view(input.agent), id);
  },
});

export interface Settled {
  /** The occurrence that is now current. `null` once the duty is over. */
  next: string | null;
  obligation: ObligationDetail;
}

function settling(action: 'satisfy' | 'waive', summary: string) {
  return operation({
    summary,
    input: decision.extend({ occurrence: terms.occurrenceSchema }),
    async run(core, input): Promise<Settled> {
      const { next } = await deciding(core, input, action, (step, row) =>
        decisions.settleOccurrence(step, row, { action, occurrence: input.occurrence }, input),
      );
      return { next, obligation: obligationDetail(core.loop.view(input.agent), input.id) };
    },
  });
}

export const satisfyOccurrence = settling(
  'satisfy',
  "Record that a duty's current occurrence was done. A repeat changes nothing.",
);

export const waiveOccurrence = settling(
  'waive',
  "Let a duty's current occurrence go. It is never counted as done.",
);

export const revisePremise = operation({
  summary: 'Tell the open obligations that rest on a premise that it has changed or is retracted.',
  input: z.strictObject({
    agent: z.string(),
    premise: terms.statementSchema,
    state: z.enum(['changed', 'retracted']),
    ...attribution,
  }),
  run: (core, { agent, by, reason, ...revision }): Promise<{ affected: string[] }> =>
    change(core, agent, 'revise_premise', (step) =>
      decisions.revisePremise(step, revision, { by, reason }),
    ),
});
