/** Reading the ledger. */

import { z } from 'zod';
import { asCalendar } from '../../../../actors/features/ledger/obligation/calendar.ts';
import {
  comparePositions,
  dueList,
  matcher,
  type Position,
  positionOf,
  sightFrom,
} from '../../../../actors/features/ledger/obligation/due-list.ts';
import type { ObligationRow } from '../../../../actors/features/ledger/obligation/kinds.ts';
import { asMarkdown } from '../../../../actors/features/ledger/obligation/markdown.ts';
import {
  isWithheld,
  OBLIGATION_STATUSES,
} from '../../../../actors/features/ledger/obligation/protocol.ts';
import {
  type Filter,
  filterFields,
  reviewFilter,
} from '../../../../actors/features/ledger/obligation/terms.ts';
import { speakerOf } from '../../../../actors/features/ledger/obligation/when.ts';
import { collect, rowsOf } from '../../../../actors/kernel/slices.ts';
import { instant } from '../../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../../actors/kernel/transaction.ts';
import { inZone } from '../../../../actors/time/zone.ts';
import { unlessRefused } from '../../../kernel/errors.ts';
import { withLongText } from '../../../kernel/json-chunks.ts';
import { plainField, plainHistory } from '../../core/plain.ts';
import {
  acrossFields,
  agentsOf,
  foremost,
  keyedPage,
  leading,
  mentions,
  searchField,
  sortKeyField,
} from '../../define/across.ts';
import { falling, mergePages, rising } from '../../define/merge.ts';
import { ofFeature, operation, shaped } from '../../define/operation.ts';
import { cursorOf, ordinalPageFields, pageFields, pageOf, pageSchema } from '../../define/pages.ts';
import { FILTER_FLAGS, OBLIGATION_ID } from './flags.ts';
import { conversationNamed } from './place.ts';
import {
  obligationDetail,
  obligationDetailSchema,
  obligationItem,
  obligationRow,
  obligationSchema,
  pastOccurrenceSchema,
} from './views.ts';

const filters = z.strictObject({
  agent: z.string(),
  ...filterFields,
  review: reviewFilter.optional().describe('Only those that need review for this reason'),
  reminder: z.boolean().optional().describe('Only reminders and scheduled tasks, or none of them'),
  conversation: z.string().optional().describe('Only those that the people there may see'),
});

function filterFor(
  view: AgentReader,
  { conversation, reminder, ...filter }: Filter & { conversation?: string; reminder?: boolean },
): (row: ObligationRow) => boolean {
  const fits = unlessRefused(matcher(filter, speakerOf(view, 'operator')));
  const matches = (row: ObligationRow): boolean =>
    (reminder === undefined || row.reminder === reminder) && fits(row);
  if (conversation === undefined) return matches;
  const isSeen = sightFrom(view, conversationNamed(view, conversation));
  return (row) => matches(row) && isSeen(row);
}

const search = searchField('statement, parties or id');
const foundSchema = pageSchema(obligationSchema.extend(sortKeyField));

/** Added to a time, so that none is negative and all have as many digits. */
const BEFORE_ANY_DUE_MS = 2e15;

function dueKeyOf(row: ObligationRow, now: number): string {
  const [urgency, dueAt] = positionOf(row, now);
  return `${urgency} ${dueAt + BEFORE_ANY_DUE_MS} ${row.id}`;
}

const FORMATS = {
  markdown: { mediaType: 'text/markdown', render: asMarkdown },
  icalendar: { mediaType: 'text/calendar', render: asCalendar },
};

const formatFlag = z
  .enum(['markdown', 'icalendar', 'md', 'ics', 'ical'])
  .transform((name) => (name === 'markdown' || name === 'md' ? 'markdown' : 'icalendar'));

export const ledgerReads = ofFeature('ledger', {
  listObligations: operation({
    summary: "An agent's obligations and duties, open and closed, oldest first.",
    route: 'GET /api/agents/{agent}/obligations',
    rights: 'agent',
    input: filters.extend({
      open: z.boolean().optional().describe('Leaves out the closed ones'),
      ...ordinalPageFields,
    }),
    output: pageSchema(obligationSchema),
    *run(core, { agent, open, limit, after, ...filter }) {
      const view = core.loop.view(agent);
      const matches = filterFor(view, filter);
      const where = { agent, ...((open || filter.review) && { closedAt: null }) };

      const rows = rowsOf(view, 'obligations', where, 'ordinal', { after });
      const found = yield* collect(rows, matches, limit + 1);
      return pageOf(found, limit, 'ordinal', (row) => obligationItem(view, row));
    },
  }),

  listDue: operation({
    summary: 'The open obligations: overdue, due soon, scheduled, then unscheduled.',
    route: 'GET /api/agents/{agent}/due',
    rights: 'agent',
    input: filters.extend({ ...pageFields, after: cursorOf(/^\d\.-?\d{1,16}\.\d{1,15}$/) }),
    output: pageSchema(obligationSchema),
    commands: {
      'obligations list': {
        help: 'what is owed, most urgent first (the default)',
        takes: { ...FILTER_FLAGS, '--all': 'closed ones too, oldest first' },
      },
    },
    *run(core, { agent, limit, after, ...filter }) {
      const view = core.loop.view(agent);
      const last = after?.split('.').map(Number) as Position | undefined;
      const matches = filterFor(view, filter);
      const rows = yield* dueList(
        view,
        (row) => matches(row) && (!last || comparePositions(positionOf(row, view.now), last) > 0),
      );
      const placed = rows
        .slice(0, limit + 1)
        .map((row) => ({ row, place: positionOf(row, view.now).join('.') }));
      return pageOf(placed, limit, 'place', ({ row }) => obligationItem(view, row));
    },
  }),

  searchObligations: operation({
    summary: 'The obligations of all agents or of one, open and closed, newest first.',
    route: 'GET /api/obligations',
    rights: 'agent',
    input: z.strictObject({
      ...acrossFields,
      status: z.enum(OBLIGATION_STATUSES).optional(),
      search,
    }),
    output: foundSchema,
    merge: mergePages('sortKey', falling),
    *run(core, { limit, ...query }) {
      if (query.agent !== undefined) core.agent(query.agent);
      const found = yield* leading(core, core.store.reports.newest('obligations', query), limit);
      return yield* keyedPage(found, limit, ({ id, agent }) => {
        const row = core.store.get('obligations', { id });
        return row && obligationItem(core.loop.view(agent), row);
      });
    },
  }),

  searchDue: operation({
    summary: 'The open obligations of all agents or of one, most urgent first.',
    route: 'GET /api/due',
    rights: 'agent',
    input: z.strictObject({
      ...acrossFields,
      review: z.boolean().optional().describe('Only those that need review'),
      search,
    }),
    output: foundSchema,
    merge: mergePages('sortKey', rising),
    *run(core, { agent, review, search, ...page }) {
      const now = core.clock.now();
      const found = yield* foremost(agentsOf(core, agent), page, {
        rowsOf: (agent) => rowsOf(core.store, 'obligations', { agent, closedAt: null }, 'ordinal'),
        keyOf: (row) => dueKeyOf(row, now),
        isWanted: (row) =>
          (!review || row.review.length > 0) &&
          mentions(search, row.id, row.statement, row.owedBy, row.owedTo),
      });
      return yield* keyedPage(found, page.limit, ({ row }) =>
        obligationItem(core.loop.view(row.agent), row),
      );
    },
  }),

  getObligation: operation({
    summary: 'One obligation with its history, its notes and what can be done with it.',
    route: 'GET /api/agents/{agent}/obligations/{id}',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), id: z.string(), ...plainField }),
    output: obligationDetailSchema,
    commands: {
      'obligations show': { help: 'one obligation with its history', takes: OBLIGATION_ID },
    },
    run(core, { agent, id, plain }) {
      const view = core.loop.view(agent);
      const detail = obligationDetail(view, id);
      return plain ? { ...detail, history: plainHistory(view, detail.history) } : detail;
    },
  }),

  listOccurrences: operation({
    summary: "A duty's occurrences that were satisfied, waived or missed, oldest first.",
    route: 'GET /api/agents/{agent}/obligations/{id}/occurrences',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      id: z.string(),
      ...pageFields,
      after: cursorOf(/^-?\d{1,16}$/),
    }),
    output: pageSchema(pastOccurrenceSchema),
    commands: {
      'obligations occurrences': {
        help: "how a duty's past occurrences ended",
        takes: OBLIGATION_ID,
      },
    },
    run(core, { agent, id, limit, after }) {
      const view = core.loop.view(agent);
      const timeZone = obligationRow(view, id).schedule?.timeZone ?? 'UTC';
      const range = { after: after === undefined ? undefined : Number(after), limit: limit + 1 };
      return pageOf(view.find('occurrences', { obligation: id }, range), limit, 'dueAt', (row) => {
        const occurrence = inZone(row.dueAt, timeZone);
        return shaped(pastOccurrenceSchema, row, { occurrence, at: instant(row.at) });
      });
    },
  }),

  exportDue: operation({
    summary: 'The due list as Markdown or iCalendar, without what is withheld from the agent.',
    route: 'GET /api/agents/{agent}/due/export',
    rights: 'agent',
    input: filters.extend({ format: z.enum(['markdown', 'icalendar']).default('markdown') }),
    output: z.object({ mediaType: z.string(), text: z.string() }),
    commands: {
      'obligations export': {
        help: 'print the due list',
        takes: {
          ...FILTER_FLAGS,
          '--format <markdown|icalendar>': { help: '(default: markdown)', schema: formatFlag },
        },
      },
    },
    *run(core, { agent, format, ...filter }) {
      const view = core.loop.view(agent);
      const matches = filterFor(view, filter);
      const rows = yield* dueList(view, (row) => matches(row) && !isWithheld(row));
      const { mediaType, render } = FORMATS[format];
      return withLongText({ mediaType }, 'text', [yield* render(rows, view.now)].flat());
    },
  }),
});
