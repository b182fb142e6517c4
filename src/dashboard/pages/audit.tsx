/** The audit trail: who decided what, and why. */

import type { VNode } from 'preact';
import { api, type Item } from '../data/api.ts';
import { href, type Params, refine } from '../data/place.ts';
import { usePages } from '../data/query.ts';
import { AgentChoice, Filter, type Options, Search } from '../ui/filters.tsx';
import { dateTime, json, words } from '../ui/format.ts';
import { Filters, PAGE_ROWS } from '../ui/lists.tsx';
import { Page } from '../ui/parts.tsx';
import { placeOf } from '../ui/prose.ts';
import { Empty } from '../ui/states.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';
import { Explain } from '../ui/term.tsx';

type Entry = Item<'listAudit'>;

const KINDS: Options = [
  ['', 'Any decision'],
  ['call', 'Tool calls'],
  ['commitment', 'Commitments'],
  ['obligation', 'Obligations'],
  ['note', 'Notes'],
  ['source', 'Sources'],
  ['conversation', 'Conversations'],
  ['delivery', 'Sent messages'],
  ['identity', 'Linked accounts'],
  ['agent', 'Agents'],
  ['token', 'Tokens'],
  ['host', 'The host'],
];

function Subject({ entry }: { entry: Entry }): VNode {
  const { action, agent, subject, title, conversation, commitments } = entry;
  const [kind] = action.split('.');
  if (agent === null) return <span>{subject}</span>;
  if (kind === 'obligation' && subject)
    return <a href={href('obligation', { agent, id: subject })}>{title}</a>;
  if (kind === 'source' && subject)
    return <a href={href('source', { agent, id: subject })}>{subject}</a>;
  if (commitments[0])
    return <a href={href('commitment', { agent, id: commitments[0] })}>{title}</a>;
  if (conversation)
    return <a href={href('chat', { agent, conversation })}>{placeOf(conversation)}</a>;
  return <a href={href('agent', { id: agent })}>{agent}</a>;
}

const COLUMNS: Column<Entry>[] = [
  {
    name: 'Decision',
    role: 'main',
    cell: (entry) => (
      <>
        <strong>{words(entry.action)}</strong>
        {entry.action === 'commitment.attested' && <Explain text="Attest" />}{' '}
        <Subject entry={entry} />
        {entry.reason && <p class="muted text">{entry.reason}</p>}
        {Object.keys(entry.details).length > 0 && (
          <details>
            <summary>Details</summary>
            <pre>{json(entry.details)}</pre>
          </details>
        )}
      </>
    ),
  },
  { name: 'By', cell: ({ by }) => <span class="short">{by}</span> },
  { name: 'Agent', cell: ({ agent }) => agent ?? 'All' },
  { name: 'When', cell: ({ at }) => <time dateTime={at}>{dateTime(at)}</time> },
];

/** The reader's own day, from its first moment to that of the next. */
function spanOf(day: string): { since?: string; before?: string } {
  const start = new Date(`${day}T00:00`);
  if (Number.isNaN(start.getTime())) return {};
  const end = new Date(start);
  end.setDate(start.getDate() + 1);
  return { since: start.toISOString(), before: end.toISOString() };
}

export function Audit({ params }: { params: Params }): VNode {
  const { agent, subject, action = '', by = '', search = '', day = '' } = params;
  const filter = {
    agent,
    subject,
    action: action || undefined,
    decidedBy: by.trim() || undefined,
    search: search.trim() || undefined,
    ...spanOf(day),
  };
  const pages = usePages(api.listAudit, { ...filter, limit: PAGE_ROWS }, 'audit');
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty title="No decision matches" />
  ) : (
    <Empty title="No decisions yet">Approvals, changes and stops show here.</Empty>
  );

  return (
    <Page title="Audit" summary="Who decided what, and why" tools={<AgentChoice orAll />}>
      <div class="panel">
        <Filters>
          <Search name="by" label="Decided by" />
          <Filter name="action" label="Kind" options={KINDS} />
          <input
            type="date"
            aria-label="Day"
            max="9999-12-30"
            value={day}
            onChange={(event) => refine({ day: event.currentTarget.value })}
          />
          {subject && <a href={href('audit', { agent })}>Show all, not only this commitment's</a>}
        </Filters>
        <PagedTable label="Audit trail" pages={pages} columns={COLUMNS} empty={empty} />
      </div>
    </Page>
  );
}
