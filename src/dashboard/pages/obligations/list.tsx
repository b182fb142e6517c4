import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href, type Params } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { Actions } from '../../ui/actions.tsx';
import { AgentChoice, Filter, type Options, optionsOf } from '../../ui/filters.tsx';
import { Filters, listFilter, PAGE_ROWS, useActionOnAgent, useColumns } from '../../ui/lists.tsx';
import { Badge, Page } from '../../ui/parts.tsx';
import { Empty } from '../../ui/states.tsx';
import { type Column, PagedTable } from '../../ui/table.tsx';
import { Explain } from '../../ui/term.tsx';
import { record } from './actions.ts';
import { dueOf, partiesOf, type Row, Standing } from './standing.tsx';

const CLOSED: Row['status'][] = ['kept', 'failed', 'dropped', 'expired', 'superseded', 'cancelled'];

const SHOWN: Options = [
  ['', 'Open, most urgent first'],
  ['review', 'Needs review'],
  ['all', 'Open and closed, newest first'],
  ...optionsOf(CLOSED),
];

const COLUMNS: Column<Row>[] = [
  {
    name: 'Obligation',
    role: 'main',
    cell: (row) => (
      <>
        <a href={href('obligation', { agent: row.agent, id: row.id })}>{row.statement}</a>{' '}
        {row.reminder && <Badge tone="plain">{row.act ? 'Task' : 'Reminder'}</Badge>}{' '}
        {row.rrule && (
          <>
            <Badge tone="plain">Duty</Badge>
            <Explain text="Duty" />
          </>
        )}
        <p class="muted">{partiesOf(row)}</p>
      </>
    ),
  },
  { name: 'Status', cell: (row) => <Standing of={row} /> },
  { name: 'Due', cell: (row) => row.due && dueOf(row) },
];

function pageOf({ show, ...query }: Parameters<typeof api.searchDue>[0] & { show: string }) {
  const status = CLOSED.find((closed) => closed === show);
  if (status || show === 'all') return api.searchObligations({ ...query, status });
  return api.searchDue({ ...query, review: show === 'review' });
}

export function Obligations({ params: { show = '' } }: { params: Params }): VNode {
  const filter = listFilter();
  const columns = useColumns(COLUMNS);
  const recording = useActionOnAgent(record);
  const pages = usePages(pageOf, { ...filter, show, limit: PAGE_ROWS }, 'obligations');

  const empty =
    show || filter.search ? (
      <Empty title="No obligation matches">Show others, or try fewer words.</Empty>
    ) : (
      <Empty title="Nothing is owed">Promises, reminders and recurring duties show here.</Empty>
    );
  const tools = (
    <>
      <AgentChoice orAll />
      <Actions of={[recording]} />
    </>
  );

  return (
    <Page title="Obligations" summary="Who owes what to whom, and by when" tools={tools}>
      <div class="panel">
        <Filters>
          <Filter name="show" label="Show" options={SHOWN} />
        </Filters>
        <PagedTable label="Obligations" pages={pages} columns={columns} empty={empty} />
      </div>
    </Page>
  );
}
