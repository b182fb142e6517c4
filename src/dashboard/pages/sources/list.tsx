import type { VNode } from 'preact';
import { api, type Item } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { Actions } from '../../ui/actions.tsx';
import { AgentChoice } from '../../ui/filters.tsx';
import { Filters, listFilter, PAGE_ROWS, useActionOnAgent, useColumns } from '../../ui/lists.tsx';
import { Page, Status } from '../../ui/parts.tsx';
import { Empty } from '../../ui/states.tsx';
import { type Column, PagedTable } from '../../ui/table.tsx';
import { add } from './actions.ts';
import { Coverage } from './preview.tsx';

const COLUMNS: Column<Item<'searchSources'>>[] = [
  {
    name: 'Source',
    role: 'main',
    cell: ({ agent, source, definition: { connection, account, tenant } }) => (
      <>
        <a href={href('source', { agent, id: source })}>{source}</a>
        <p class="muted">
          {connection}, as {account} at {tenant}
        </p>
      </>
    ),
  },
  { name: 'State', cell: ({ state }) => <Status of={state} /> },
  {
    name: 'Last scan',
    cell: ({ scan }) => (scan ? <Coverage of={scan.coverage} /> : 'No scan yet'),
  },
  { name: 'Work', cell: ({ work }) => `${work.open} open, ${work.deferred} waiting for room` },
];

export function Sources(): VNode {
  const filter = listFilter();
  const columns = useColumns(COLUMNS);
  const adding = useActionOnAgent(add);
  const pages = usePages(api.searchSources, { ...filter, limit: PAGE_ROWS }, 'sources');
  const empty = filter.search ? (
    <Empty title="No source matches" />
  ) : (
    <Empty title="No sources">
      A source is a place where people assign work to the agent, such as an issue tracker.
    </Empty>
  );
  const tools = (
    <>
      <AgentChoice orAll />
      <Actions of={[adding]} />
    </>
  );

  return (
    <Page title="Assignment sources" tools={tools}>
      <div class="panel">
        <Filters />
        <PagedTable label="Sources" pages={pages} columns={columns} empty={empty} />
      </div>
    </Page>
  );
}
