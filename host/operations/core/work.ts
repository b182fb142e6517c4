/** The agents' work: what there is, what it has cost, who took part in it, and where it fell short. */

import { z } from 'zod';
import { allowedActions } from '../../../actors/core/commitment/decisions.ts';
import { addSpend, NO_SPEND, readAccount } from '../../../actors/core/tables/accounts.ts';
import { ROLES, SUBAGENT_ROLES } from '../../../actors/features/composition.ts';
import { HOUR_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import { verdictSchema } from '../../../actors/pins/verdicts.ts';
import { acrossFields, keyedPage, leading, searchField, sortKeyField } from '../define/across.ts';
import { falling, mergePages, newestFirst, rising } from '../define/merge.ts';
import { operation, shaped } from '../define/operation.ts';
import { cursorOf, ordinalPageFields, pageFields, pageOf, pageSchema } from '../define/pages.ts';
import {
  commitmentDetailSchema,
  commitmentSchema,
  spendSchema,
  statusSchema,
} from './commitment-shapes.ts';
import { commitmentItem, commitmentRow } from './commitment-view.ts';
import { plainCommitment, plainField, plainFindings } from './plain.ts';
import { titleFor } from './titles.ts';

const MOST_HOURS = 31 * 24;

const hourSchema = z.object({
  /** Its start. */
  at: z.iso.datetime(),
  spend: z.partialRecord(z.enum(ROLES), spendSchema),
  /** Attempts that passed verification, and attempts that failed it. */
  passed: z.int(),
  failed: z.int(),
});

export type Hour = z.output<typeof hourSchema>;

/** Hosts' clocks may be in different hours, so these go by their time and not their place. */
function summed(parts: Hour[]): Hour[] {
  const hours = new Map<string, Hour>();
  for (const { at, spend, passed, failed } of parts) {
    const sum: Hour = hours.get(at) ?? { at, spend: {}, passed: 0, failed: 0 };
    for (const role of ROLES)
      if (spend[role]) sum.spend[role] = addSpend(sum.spend[role] ?? NO_SPEND, spend[role]);
    hours.set(at, { ...sum, passed: sum.passed + passed, failed: sum.failed + failed });
  }
  return [...hours.values()].sort((a, b) => rising(a.at, b.at));
}

const failedAttempt = z.object({
  commitment: z.string(),
  agent: z.string(),
  title: z.string(),
  attempt: z.int(),
  at: z.iso.datetime(),
  /** The criteria that did not pass. */
  findings: verdictSchema.shape.findings,
  objections: verdictSchema.shape.objections,
  ...sortKeyField,
});

const subagent = z.object({
  id: z.string(),
  role: z.enum(SUBAGENT_ROLES),
  label: z.string(),
  waitingFor: z.enum(['worker', 'provider', 'agent']).nullable(),
  outcome: z.enum(['result', 'failure', 'timeout', 'cancelled']).nullable(),
});

const { actions, allowance } = commitmentDetailSchema.shape;

export const workOperations = {
  searchCommitments: operation({
    summary: 'The commitments of all agents or of one, newest first.',
    route: 'GET /api/commitments',
    rights: 'agent',
    input: z.strictObject({
      ...acrossFields,
      status: z.enum(statusSchema.options).optional(),
      open: z.boolean().optional().describe('Leaves out the closed ones'),
      search: searchField('id, key, description, requester or conversation'),
      ...plainField,
    }),
    output: pageSchema(commitmentSchema.extend({ actions, allowance, ...sortKeyField })),
    merge: mergePages('sortKey', falling),
    *run(core, { limit, plain, ...query }) {
      if (query.agent !== undefined) core.agent(query.agent);
      const found = yield* leading(core, core.store.reports.newest('commitments', query), limit);
      return yield* keyedPage(found, limit, ({ id, agent }) => {
        const view = core.loop.view(agent);
        const row = view.get('commitments', { id });
        if (!row) return undefined;
        const item = commitmentItem(view, row, core.slots);
        const commitment = view.peek('commitment', id);
        const { limit, used, reserved: reservedCalls } = readAccount(view, id);
        return {
          ...(plain ? plainCommitment(view, item) : item),
          actions: commitment ? allowedActions(commitment) : [],
          allowance: { limit, used, reservedCalls },
        };
      });
    },
  }),

  getActivity: operation({
    summary: 'Spend by role, and attempts that passed or failed verification, hour by hour.',
    route: 'GET /api/activity',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string().optional(),
      hours: z.int().min(1).max(MOST_HOURS).default(24).describe('Counting the present one'),
    }),
    output: z.object({ hours: z.array(hourSchema) }),
    merge: (answers, { hours }) => ({
      hours: summed(answers.flatMap((one) => one.hours)).slice(-hours),
    }),
    *run(core, { agent, hours: count }) {
      const from = (Math.floor(core.clock.now() / HOUR_MS) - count + 1) * HOUR_MS;
      const span = { agent: agent === undefined ? undefined : core.agent(agent).id, from };
      const hours = new Map<number, Hour>();
      for (let at = from; hours.size < count; at += HOUR_MS)
        hours.set(at, { at: instant(at), spend: {}, passed: 0, failed: 0 });

      for (const { hour, role, ...spend } of yield* core.store.reports.spendByHour(span)) {
        const found = hours.get(hour);
        if (found) found.spend[role] = addSpend(found.spend[role] ?? NO_SPEND, spend);
      }
      for (const { hour, outcome, attempts } of yield* core.store.reports.verdictsByHour(span)) {
        const found = hours.get(hour);
        if (found) found[outcome === 'pass' ? 'passed' : 'failed'] += attempts;
      }
      return { hours: [...hours.values()] };
    },
  }),

  listFailedAttempts: operation({
    summary: 'Attempts that were put forward as done and failed verification, newest first.',
    route: 'GET /api/failed-attempts',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string().optional(),
      ...pageFields,
      after: cursorOf(/^\d{1,15} \S{1,256} \d{1,15}$/),
      ...plainField,
    }),
    output: pageSchema(failedAttempt),
    merge: mergePages('sortKey', newestFirst(' ')),
    run(core, { agent, limit, after, plain }) {
      const { store } = core;
      const [at, id = '', place] = after?.split(' ') ?? [];
      const rows = store.reports.failedVerdicts({
        agent: agent === undefined ? undefined : core.agent(agent).id,
        before: after === undefined ? undefined : [Number(at), id, Number(place)],
        limit: limit + 1,
      });
      const keyed = rows.map((row) => ({
        ...row,
        sortKey: `${row.at} ${row.commitment} ${row.ordinal}`,
      }));
      return pageOf(keyed, limit, 'sortKey', ({ commitment, ordinal, sortKey }) => {
        const verdict = must(store.get('verdicts', { commitment, ordinal }), 'The verdict');
        const unmet = verdict.findings.filter(
          ({ status }) => status !== 'pass' && status !== 'waived',
        );
        return shaped(failedAttempt, verdict, {
          title: titleFor(store, commitment, plain),
          at: instant(verdict.at),
          findings: plain ? plainFindings(core.loop.view(verdict.agent), unmet, commitment) : unmet,
          sortKey,
        });
      });
    },
  }),

  listSubagents: operation({
    summary: 'The writers, verifiers and helpers that have worked for a commitment, oldest first.',
    route: 'GET /api/commitments/{id}/subagents',
    rights: 'commitment',
    input: z.strictObject({ id: z.string(), ...ordinalPageFields }),
    output: pageSchema(subagent),
    run(core, { id, limit, after = 0 }) {
      const { store } = core;
      // A writer or verifier is one turn. A helper is the parent of its turns.
      const ids = store
        .find('commitment_turns', { commitment: commitmentRow(core, id).id })
        .map(({ turn, role }) =>
          role === 'helper' ? store.get('actors', { id: turn })?.parent : turn,
        );
      const rows = [...new Set(ids)]
        .flatMap((one) => (one && store.get('subagents', { id: one })) || [])
        .filter(({ ordinal }) => ordinal > after)
        .sort((a, b) => a.ordinal - b.ordinal);
      return pageOf(rows, limit, 'ordinal', (row) =>
        shaped(subagent, row, { label: headline(row.label) }),
      );
    },
  }),
};
