/** The ledger as lists, in detail and exported. */

import { sayParties } from '../../../actors/features/ledger/obligation/due-list.ts';
import { OPEN_STATUSES } from '../../../actors/features/ledger/obligation/protocol.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { describeDue } from '../../../actors/time/due.ts';
import type {
  ObligationDetail,
  ObligationItem,
} from '../../../host/operations/features/ledger/views.ts';
import type { Screen } from '../output/screen.ts';
import { showFacts, showRows, showTable, tableOf } from '../output/tables.ts';
import type { Customs } from './custom.ts';

const HISTORY_SHOWN = 20;

function statusLabel({ status, basis, urgency }: ObligationItem): string {
  const detail = basis ?? (urgency === 'overdue' || urgency === 'due_soon' ? urgency : null);
  return detail ? `${status} (${detail})` : status;
}

export function showObligations(screen: Screen, items: ObligationItem[], none: string): void {
  const hasSeveralAgents = new Set(items.map(({ agent }) => agent)).size > 1;
  const rows = items.map((item) => ({
    id: item.id,
    ...(hasSeveralAgents && { agent: item.agent }),
    status: statusLabel(item),
    due: [item.due?.date, item.due?.time].filter(Boolean).join(' '),
    who: item.erased ? '' : headline(sayParties(item), 40),
    what: headline(item.statement, 60),
    notes: [item.reminder && 'reminder', item.rrule && 'duty', item.act && 'act', ...item.review]
      .filter(Boolean)
      .join(', '),
  }));
  showTable(screen, rows, none);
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
  screen.line(['bold', item.statement], `: ${statusLabel(item)}`);
  showFacts(screen, facts);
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
  showRows(screen, changes);
}

export const obligations: Customs = {
  listDue: {
    act({ call }, { all, ...filter }) {
      const isOpen = !filter.status || OPEN_STATUSES.some((open) => open === filter.status);
      return call(isOpen && !all ? 'listDue' : 'listObligations', filter);
    },
    show: (screen, { items }) => showObligations(screen, items, 'No obligations.'),
  },

  getObligation: { show: showDetail },

  listOccurrences: {
    show: tableOf('No occurrence has ended yet.', ({ at: _, ...cells }) => cells),
  },

  // The screen would take the carriage returns out of a calendar. The ledger's words hold no control codes.
  exportDue: { show: (_, { text }) => void process.stdout.write(text) },
};
