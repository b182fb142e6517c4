/** The due list as Markdown, for an agent's memory file. */

import { flatMapped, type Sliced } from '../../../kernel/slices.ts';
import { instant } from '../../../kernel/text.ts';
import { particulars, sayParties, URGENCIES, type Urgency, urgencyOf } from './due-list.ts';
import type { ObligationRow } from './kinds.ts';

const HEADINGS: Record<Urgency, string> = {
  overdue: 'Overdue',
  due_soon: 'Due soon',
  scheduled: 'Scheduled',
  unscheduled: 'Unscheduled',
};

/** People's words stay words: they open no link, tag, emphasis or comment. */
function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>&~$]/g, '\\$&');
}

function item(row: ObligationRow): string {
  const about = [sayParties(row), ...particulars(row)].join('; ');
  return `- \`${row.id}\` ${escaped(`${row.statement} (${about})`)}`;
}

/** `rows` are in the order of the due list. */
export function* asMarkdown(rows: readonly ObligationRow[], now: number): Sliced<string> {
  const sections: string[] = [];
  for (const urgency of URGENCIES) {
    const items = yield* flatMapped(rows, (row) =>
      urgencyOf(row, now) === urgency ? [item(row)] : [],
    );
    if (items.length > 0) sections.push(`## ${HEADINGS[urgency]}`, items.join('\n'));
  }
  const body = sections.length > 0 ? sections : ['Nothing is owed.'];
  return `${['# Obligations', `As of ${instant(now)}.`, ...body].join('\n\n')}\n`;
}
