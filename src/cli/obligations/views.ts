/** The ledger as lists, in detail and exported. */

import { z } from 'zod';
import { sayParties } from '../../../actors/features/ledger/obligation/due-list.ts';
import {
  OBLIGATION_STATUSES,
  OPEN_STATUSES,
} from '../../../actors/features/ledger/obligation/protocol.ts';
import { filterFields, reviewFilter } from '../../../actors/features/ledger/obligation/terms.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { describeDue } from '../../../actors/time/due.ts';
import type {
  ObligationDetail,
  ObligationItem,
} from '../../../host/operations/features/ledger/views.ts';
import { anyCase } from '../../config/schema.ts';
import {
  acrossAgents,
  commonFlags,
  oneAgent,
  operate,
  showTable,
  withOwner,
} from '../operate/operate.ts';
import type { Screen } from '../output/screen.ts';
import { table } from '../output/text.ts';
import { allOf } from '../shared/records.ts';

const HISTORY_SHOWN = 20;

const filterFlags = z.object({
  ...filterFields,
  agent: z.string().optional(),
  status: anyCase(z.enum(OBLIGATION_STATUSES)).optional(),
  review: anyCase(reviewFilter).optional(),
  conversation: z.string().optional(),
});

const FORMATS = { md: 'markdown', ics: 'icalendar', ical: 'icalendar' } as const;
const formatFlag = anyCase(z.enum(['markdown', 'icalendar', 'md', 'ics', 'ical']))
  .default('markdown')
  .transform((name) => (name === 'markdown' || name === 'icalendar' ? name : FORMATS[name]));

export function standingOf({ status, basis, urgency }: ObligationItem): string {
  const detail = basis ?? (urgency === 'overdue' || urgency === 'due_soon' ? urgency : null);
  return detail ? `${status} (${detail})` : status;
}

export function showObligations(screen: Screen, items: ObligationItem[], none: string): void {
  const hasSeveralAgents = new Set(items.map(({ agent }) => agent)).size > 1;
  showTable(
    screen,
    ['ID', ...(hasSeveralAgents ? ['AGENT'] : []), 'STATUS', 'DUE', 'WHO', 'WHAT', 'NOTES'],
    items.map((item) => [
      item.id,
      ...(hasSeveralAgents ? [item.agent] : []),
      standingOf(item),
      [item.due?.date, item.due?.time].filter(Boolean).join(' '),
      item.erased ? '' : headline(sayParties(item), 40),
      headline(item.statement, 60),
      [item.rrule && 'duty', item.act && 'act', ...item.review].filter(Boolean).join(', '),
    ]),
    none,
  );
}

export function showSummary(screen: Screen, item: ObligationItem): void {
  const { id, version, due, rrule, review, commitment } = item;
  const facts = [
    ['id', `${id}, version ${version}`],
    ['who', !item.erased && sayParties(item)],
    ['due', due && describeDue(due)],
    ['occurrence', rrule && item.closedAt === null && due?.at],
    ['recurs', rrule],
    ['acts', item.act && (item.problem ?? commitment ?? 'opens a commitment when due')],
    ['review', review.length > 0 && review.join(', ') + (item.withheld ? '; withheld' : '')],
    ['successor', item.successor],
    ['belongs to', `${item.agent}, in ${item.conversation}`],
  ];
  screen.line(['bold', item.statement], `: ${standingOf(item)}`);
  showFacts(screen, facts);
}

/** Leaves out the facts that have no value. */
export function showFacts(screen: Screen, facts: (string | false | null | undefined)[][]): void {
  const rows = facts.flatMap(([name, value]) => (value ? [[String(name), value]] : []));
  for (const line of table(rows)) screen.line(`  ${line}`);
}

function showDetail(screen: Screen, detail: ObligationDetail): void {
  showSummary(screen, detail);
  screen.line();
  showFacts(screen, [
    ['provenance', detail.provenance],
    ['passage', detail.passage],
    ...detail.premises.map(({ text, state }) => ['premise', `${text} (${state})`]),
    ...detail.mentions.map(({ note, suggests, passage }) => [
      'note',
      suggests ? `${note} suggests that it was ${suggests}: ${passage ?? 'no passage'}` : note,
    ]),
    ['expires', detail.expiresAt],
    ['actions', detail.actions.join(', ') || 'none'],
  ]);

  screen.line();
  screen.line(['bold', 'History']);
  const changes = detail.history
    .slice(-HISTORY_SHOWN)
    .map(({ at, event, status, by, reason }) => [at, event, status, by, headline(reason ?? '')]);
  for (const line of table(changes)) screen.line(`  ${line}`);
}

export const handlers = {
  list: operate({
    flags: filterFlags.extend({ all: z.boolean().optional() }),
    act(records, { agent: named, all, ...filter }) {
      const isOpen = !filter.status || OPEN_STATUSES.some((open) => open === filter.status);
      const list = isOpen && !all ? records.listDue : records.listObligations;
      return acrossAgents(records, named, (agent, after) =>
        list({ ...filter, agent, after, limit: 500 }),
      );
    },
    show: (screen, { items }) => showObligations(screen, items, 'No obligations.'),
  }),

  show: operate({
    flags: commonFlags,
    act: (records, flags, [id = '']) =>
      withOwner(records, flags.agent, (agent) => records.getObligation({ agent, id })),
    show: showDetail,
  }),

  occurrences: operate({
    flags: commonFlags,
    act: async (records, flags, [id = '']) => ({
      items: await withOwner(records, flags.agent, (agent) =>
        allOf((after) => records.listOccurrences({ agent, id, after })),
      ),
      next: null,
    }),
    show: (screen, { items }) =>
      showTable(
        screen,
        ['OCCURRENCE', 'OUTCOME', 'BY', 'COMMITMENT'],
        items.map(({ occurrence, outcome, by, commitment }) => [
          occurrence,
          outcome,
          by,
          commitment ?? '',
        ]),
        'No occurrence has ended yet.',
      ),
  }),

  export: operate({
    flags: filterFlags.extend({ format: formatFlag }),
    act: async (records, { agent, ...wanted }) =>
      records.exportDue({ ...wanted, agent: await oneAgent(records, agent) }),
    // The screen would take the carriage returns out of a calendar. The ledger's words hold no control codes.
    show: (_, { text }) => void process.stdout.write(text),
  }),
};
