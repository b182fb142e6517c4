import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useAgent } from '../../data/viewer.ts';
import { Actions } from '../../ui/actions.tsx';
import { AgentChoice } from '../../ui/filters.tsx';
import { Page, Status } from '../../ui/parts.tsx';
import { Empty, Listing } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { add, type Source } from './actions.ts';
import { Coverage } from './preview.tsx';

const COLUMNS: Column<Source>[] = [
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
  { name: 'Work', cell: ({ work }) => `${work.open} open, ${work.deferred} deferred` },
];

export function Sources(): VNode {
  const agent = useAgent();
  const pages = usePages(
    (after) => api.listSources({ agent, limit: 50, after }),
    [agent],
    'sources',
  );
  const empty = (
    <Empty title="No sources">
      A source is a place where people assign work to the agent, such as an issue tracker.
    </Empty>
  );
  const tools = (
    <>
      <AgentChoice />
      <Actions of={[add(agent)]} />
    </>
  );

  return (
    <Page title="Assignment sources" tools={tools}>
      <div class="panel">
        <Listing pages={pages} empty={empty}>
          {(rows) => (
            <Table label="Sources" items={rows} columns={COLUMNS} keyOf={({ source }) => source} />
          )}
        </Listing>
      </div>
    </Page>
  );
}
