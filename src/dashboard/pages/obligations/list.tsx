import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href, type Params, refine } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useAgent } from '../../data/viewer.ts';
import { Actions } from '../../ui/actions.tsx';
import { AgentChoice, Choice, type Options, Search } from '../../ui/filters.tsx';
import { words } from '../../ui/format.ts';
import { Badge, Page } from '../../ui/parts.tsx';
import { Empty, Listing } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { record } from './actions.ts';
import { dueOf, partiesOf, type Row, Standing } from './standing.tsx';

const PAGE_ROWS = 50;

const CLOSED: Row['status'][] = ['kept', 'failed', 'dropped', 'expired', 'superseded', 'cancelled'];

const SHOWN: Options = [
  ['', 'Open, most urgent first'],
  ['review', 'Needs review'],
  ...CLOSED.map((status): Options[number] => [status, words(status)]),
];

const COLUMNS: Column<Row>[] = [
  {
    name: 'Obligation',
    role: 'main',
    cell: (row) => (
      <>
        <a href={href('obligation', { agent: row.agent, id: row.id })}>{row.statement}</a>{' '}
        {row.reminder && <Badge tone="plain">{row.act ? 'Task' : 'Reminder'}</Badge>}{' '}
        {row.rrule && <Badge tone="plain">Duty</Badge>}
        <p class="muted">{partiesOf(row)}</p>
      </>
    ),
  },
  { name: 'Status', cell: (row) => <Standing of={row} /> },
  { name: 'Due', cell: dueOf },
];

export function Obligations({ params: { show = '', party = '' } }: { params: Params }): VNode {
  const agent = useAgent();
  const status = CLOSED.find((closed) => closed === show);
  const pages = usePages(
    (after) => {
      const query = { agent, party: party.trim() || undefined, limit: PAGE_ROWS, after };
      if (status) return api.listObligations({ ...query, status });
      return api.listDue({ ...query, review: show === 'review' ? 'any' : undefined });
    },
    [agent, show, party],
    'obligations',
  );

  const empty =
    show || party ? (
      <Empty title="No obligation matches">{party && 'Give the whole of a name or a role.'}</Empty>
    ) : (
      <Empty title="Nothing is owed">
        The ledger keeps who owes what to whom, reminders, and duties that come round again.
      </Empty>
    );
  const tools = (
    <>
      <AgentChoice />
      <Actions of={[record(agent)]} />
    </>
  );

  return (
    <Page title="Obligations" tools={tools}>
      <div class="panel">
        <div class="row filters">
          <Search label="Name or role" value={party} onChange={(text) => refine({ party: text })} />
          <Choice
            label="Show"
            value={show}
            options={SHOWN}
            onChange={(one) => refine({ show: one })}
          />
        </div>
        <Listing pages={pages} empty={empty}>
          {(rows) => (
            <Table label="Obligations" items={rows} columns={COLUMNS} keyOf={({ id }) => id} />
          )}
        </Listing>
      </div>
    </Page>
  );
}
