/** What the agents' work has cost, who took part in it, and where it fell short. */

import { z } from 'zod';
import type { Role } from '../../../actors/core/protocols/model.ts';
import type { Spend, SubagentRow } from '../../../actors/core/protocols/rows.ts';
import { HOUR_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { headline, instant } from '../../../actors/kernel/text.ts';
import { requestOf } from '../../../actors/pins/stored.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import {
  cursorOf,
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
  pageOf,
} from '../define/operation.ts';
import { commitmentRow } from './commitment-row.ts';

const MOST_HOURS = 31 * 24;

export interface Hour {
  /** Its start. */
  at: string;
  spend: Partial<Record<Role, Spend>>;
  /** Attempts that passed verification, and attempts that failed it. */
  passed: number;
  failed: number;
}

export const getActivity = operation({
  summary: 'Spend by role, and attempts that passed or failed verification, hour by hour.',
  input: z.strictObject({
    agent: z.string().optional(),
    hours: z.int().min(1).max(MOST_HOURS).default(24).describe('Counting the present one'),
  }),
  run(core, { agent, hours: count }): { hours: Hour[] } {
    const from = (Math.floor(core.clock.now() / HOUR_MS) - count + 1) * HOUR_MS;
    const span = { agent: agent === undefined ? undefined : core.agent(agent).id, from };
    const hours = new Map<number, Hour>();
    for (let at = from; hours.size < count; at += HOUR_MS)
      hours.set(at, { at: instant(at), spend: {}, passed: 0, failed: 0 });

    for (const { hour, role, ...spend } of core.store.reports.spendByHour(span)) {
      const found = hours.get(hour);
      if (found) found.spend[role] = spend;
    }
    for (const { hour, outcome, attempts } of core.store.reports.verdictsByHour(span)) {
      const found = hours.get(hour);
      if (found) found[outcome === 'pass' ? 'passed' : 'failed'] = attempts;
    }
    return { hours: [...hours.values()] };
  },
});

export interface FailedAttempt {
  commitment: string;
  agent: string;
  title: string;
  attempt: number;
  at: string;
  /** The criteria that did not pass. */
  findings: Finding[];
}

export const listFailedAttempts = operation({
  summary: 'Attempts that were put forward as done and failed verification, newest first.',
  input: z.strictObject({
    agent: z.string().optional(),
    ...pageFields,
    after: cursorOf(/^\d{1,15} \S{1,256} \d{1,15}$/),
  }),
  run(core, { agent, limit, after }): Page<FailedAttempt> {
    const { store } = core;
    const [at, id = '', place] = after?.split(' ') ?? [];
    const rows = store.reports.failedVerdicts({
      agent: agent === undefined ? undefined : core.agent(agent).id,
      before: after === undefined ? undefined : [Number(at), id, Number(place)],
      limit: limit + 1,
    });
    return pageOf(
      rows,
      limit,
      (row) => `${row.at} ${row.commitment} ${row.ordinal}`,
      ({ commitment, ordinal }) => {
        const verdict = must(store.get('verdicts', { commitment, ordinal }), 'The verdict');
        return {
          commitment,
          agent: commitmentRow(core, commitment).agent,
          title: headline(requestOf(store, commitment).description),
          attempt: verdict.attempt,
          at: instant(verdict.at),
          findings: verdict.findings.filter(({ status }) => status !== 'pass'),
        };
      },
    );
  },
});

export type SubagentItem = Pick<SubagentRow, 'id' | 'role' | 'label' | 'waitingFor' | 'outcome'>;

export const listSubagents = operation({
  summary: 'The writers, verifiers and helpers that have worked for a commitment, oldest first.',
  input: z.strictObject({ id: z.string(), ...pageFields, after: ordinalCursor }),
  run(core, { id, limit, after }): Page<SubagentItem> {
    const { store } = core;
    // A writer or verifier is one turn. A helper is the parent of its turns.
    const ids = store
      .find('commitment_turns', { commitment: commitmentRow(core, id).id })
      .map(({ turn, role }) =>
        role === 'helper' ? store.get('actors', { id: turn })?.parent : turn,
      );
    const rows = [...new Set(ids)]
      .flatMap((one) => (one && store.get('subagents', { id: one })) || [])
      .filter(({ ordinal }) => ordinal > Number(after ?? 0))
      .sort((a, b) => a.ordinal - b.ordinal);
    return pageByOrdinal(rows, { limit }, ({ id, role, label, waitingFor, outcome }) => ({
      id,
      role,
      label: headline(label),
      waitingFor,
      outcome,
    }));
  },
});
