import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useViewer } from '../../data/viewer.ts';
import { Actions } from '../../ui/actions.tsx';
import { number } from '../../ui/format.ts';
import { Filters, listFilter, PAGE_ROWS } from '../../ui/lists.tsx';
import { Badge, Page, Status } from '../../ui/parts.tsx';
import { Empty } from '../../ui/states.tsx';
import { type Column, PagedTable } from '../../ui/table.tsx';
import { type Agent, create, stopOrResumeHost } from './actions.ts';
import { nameOf } from './runner.tsx';

const COLUMNS: Column<Agent>[] = [
  {
    name: 'Agent',
    role: 'main',
    cell: ({ id, settings, runner }) => (
      <>
        <a href={href('agent', { id })}>{id}</a>{' '}
        {runner && <Badge tone="plain">{nameOf(runner)}</Badge>}
        <p class="muted clipped">{settings.persona}</p>
      </>
    ),
  },
  {
    name: 'State',
    cell: ({ state, holdup }) =>
      state === 'serving' && holdup ? (
        <span title={holdup}>
          <Badge tone="warn">Held up</Badge>
        </span>
      ) : (
        <Status of={state} />
      ),
  },
  {
    name: 'Commitments',
    cell: ({ settings, open, capacity }) =>
      settings.commitments ? `${number(open)} of ${number(capacity)} open` : 'Commitments off',
  },
];

export function Agents(): VNode {
  const { agents } = useViewer();
  const isStopped = agents.some(({ state }) => state === 'stopped');
  const { search } = listFilter();
  const pages = usePages(api.listAgents, { search, limit: PAGE_ROWS }, 'agents');
  const empty = <Empty title="No agent matches" />;
  return (
    <Page title="Agents" tools={<Actions of={[stopOrResumeHost(isStopped), create(agents)]} />}>
      <div class="panel">
        <Filters />
        <PagedTable label="Agents" pages={pages} columns={COLUMNS} empty={empty} />
      </div>
    </Page>
  );
}
