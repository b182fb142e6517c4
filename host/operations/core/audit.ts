/** Reading the audit trail. */

import { z } from 'zod';
import { HOST } from '../../../actors/core/agent/block.ts';
import type { AuditRow } from '../../../actors/core/tables/audit.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { instant } from '../../../actors/kernel/text.ts';
import { instantOf, readTimestamp } from '../../../actors/time/zone.ts';
import type { Core } from '../../engine/core.ts';
import { mergePages, newestFirst } from '../define/merge.ts';
import { named, operation, shaped } from '../define/operation.ts';
import { cursorOf, pageFields, pageOf, pageSchema } from '../define/pages.ts';
import { featureTitle, workTitle } from './titles.ts';

const entrySchema = named(
  'AuditEntry',
  z.object({
    id: z.string(),
    at: z.iso.datetime(),
    agent: z.string().nullable().describe('Null for a decision about the whole host'),
    action: z.string().describe('The kind of thing and what was done to it, as in call.approved'),
    by: z.string(),
    reason: z.string().nullable().describe('Null if none was given, or it has been erased'),
    subject: z.string().nullable().describe('The id or name of the thing'),
    title: z.string().nullable().describe('Of its commitment or obligation'),
    conversation: z.string().nullable(),
    commitments: z.array(z.string()).describe('Those that it bears on'),
    details: z.record(z.string(), jsonSchema).describe('What was chosen, such as the new settings'),
  }),
);

function titleOf({ store }: Core, { action, subject, commitments: [id] }: AuditRow): string | null {
  const [kind = ''] = action.split('.');
  const own = subject === null ? undefined : featureTitle(store, kind, subject);
  if (own !== undefined) return own;
  return id ? workTitle(store, id) : null;
}

function entryOf(core: Core, row: AuditRow): z.output<typeof entrySchema> {
  const { agent, ordinal, at, origin, details } = row;
  return shaped(entrySchema, row, {
    id: `${at}.${agent}.${ordinal}`,
    at: instant(at),
    agent: agent === HOST ? null : agent,
    title: titleOf(core, row),
    conversation: origin && core.observers.nameOf(origin),
    details: details ?? {},
  });
}

const filter = z.string().trim().min(1).max(LIMITS.idCharacters).optional();

const timeFilter = z
  .string()
  .refine(readTimestamp, { error: 'must be a date or a time, such as 2027-03-05T09:00+01:00' })
  .optional();

function timeOf(text: string | undefined): number | undefined {
  return text === undefined ? undefined : instantOf(must(readTimestamp(text), 'The time'), 'UTC');
}

export const auditOperations = {
  listAudit: operation({
    summary: 'What people decided, and why, newest first.',
    route: 'GET /api/audit',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string().optional().describe('Leaves out the decisions about the whole host too'),
      action: filter.describe('Such as call.approved, or call for all that are about calls'),
      decidedBy: filter,
      subject: filter.describe('An id or name. A commitment also has the decisions on its calls'),
      search: filter.describe(
        'Part of its title, reason, details, action or name, in any letter case',
      ),
      since: timeFilter.describe('From this time on. In UTC, unless it has an offset'),
      before: timeFilter,
      ...pageFields,
      after: cursorOf(/^\d{1,15}\.[\w*-]+\.\d{1,15}$/),
    }),
    output: pageSchema(entrySchema),
    commands: {
      'commitments audit': {
        help: 'who decided what, and why, newest first',
        takes: {
          '--action <action>': 'such as call.approved, or call',
          '--by <name>': { help: "only this person's", field: 'decidedBy' },
          '--subject <id>': 'only those about this commitment, call, obligation or source',
          '--search <text>': 'only those that have these words',
          '--since <time>': 'such as 2027-03-05; in UTC, unless it has an offset',
          '--before <time>': 'only earlier ones',
        },
      },
    },
    merge: mergePages('id', newestFirst('.')),
    *run(core, { agent, since, before, limit, after, ...filters }) {
      const [at, of = '', ordinal] = after?.split('.') ?? [];
      const keys = yield* core.store.reports.audit({
        ...filters,
        agent: agent === undefined ? undefined : core.agent(agent).id,
        since: timeOf(since),
        before: timeOf(before),
        below: after === undefined ? undefined : [Number(at), of, Number(ordinal)],
        limit: limit + 1,
      });
      const entries = keys
        .flatMap((key) => core.store.get('audit', key) ?? [])
        .map((row) => entryOf(core, row));
      return pageOf(entries, limit, 'id');
    },
  }),
};
