import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { COMMITMENT_STATUSES } from '../../../../actors/core/protocols/commitment.ts';
import { api } from '../../data/api.ts';
import { href, type Params } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useAgent, useViewer } from '../../data/viewer.ts';
import { Actions } from '../../ui/actions.tsx';
import { AgentChoice, Filter, type Options, optionsOf } from '../../ui/filters.tsx';
import { count } from '../../ui/format.ts';
import { Filters, listFilter, PAGE_ROWS, useColumns } from '../../ui/lists.tsx';
import { Notice, Page, Status, Time } from '../../ui/parts.tsx';
import { placeProblems } from '../../ui/problems.ts';
import { prose } from '../../ui/prose.ts';
import { Empty, Listing } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { actionsOnAll, type Refused, type Row } from './bulk.ts';

const SHOWN: Options = [
  ['', 'Any status'],
  ['live', 'Not closed'],
  ...optionsOf(COMMITMENT_STATUSES),
];

const linkTo = ({ agent, id, title }: Row): VNode => (
  <a href={href('commitment', { agent, id })}>{title || 'Untitled work'}</a>
);

const COLUMNS: Column<Row>[] = [
  {
    name: 'Work',
    role: 'main',
    cell: (row) => (
      <>
        {linkTo(row)}
        {!row.closedAt && <p class="muted clipped">{prose(row.next)}</p>}
      </>
    ),
  },
  { name: 'Status', cell: ({ status }) => <Status of={status} /> },
  { name: 'Asked by', cell: ({ requester }) => <span class="short">{requester}</span> },
  { name: 'Opened', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

function Rows({ rows, onRefused }: { rows: Row[]; onRefused(refused: Refused): void }): VNode {
  const { readOnly } = useViewer().caller;
  const columns = useColumns(COLUMNS);
  const [ids, setIds] = useState<string[]>([]);
  const open = rows.filter(({ closedAt }) => closedAt === null);
  const picked = open.filter(({ id }) => ids.includes(id));

  const pick: Column<Row> = {
    name: 'Select',
    role: 'pick',
    head: (
      <input
        type="checkbox"
        aria-label="Select all that are open on this page"
        checked={picked.length === open.length}
        onChange={(event) => setIds(event.currentTarget.checked ? open.map(({ id }) => id) : [])}
      />
    ),
    cell: ({ id, title, closedAt }) =>
      closedAt === null && (
        <input
          type="checkbox"
          aria-label={`Select ${title}`}
          checked={ids.includes(id)}
          onChange={() => setIds(ids.includes(id) ? ids.filter((one) => one !== id) : [...ids, id])}
        />
      ),
  };

  // The selection stays, since work whose limits were raised is often resumed next.
  return (
    <>
      <Table
        label="Commitments"
        items={rows}
        columns={readOnly || open.length === 0 ? columns : [pick, ...columns]}
      />
      {picked.length > 0 && (
        <div class="row selection">
          <strong>{picked.length} selected</strong>
          <Actions of={actionsOnAll(picked, onRefused)} />
        </div>
      )}
    </>
  );
}

export function Commitments({ params: { status = '' } }: { params: Params }): VNode {
  const agent = useAgent();
  const [refused, setRefused] = useState<Refused>();
  const filter = {
    ...listFilter(),
    ...(status === 'live' ? { open: true } : { status: (status || undefined) as Row['status'] }),
  };
  const pages = usePages(api.searchCommitments, { ...filter, limit: PAGE_ROWS }, 'commitments');

  const empty =
    status || filter.search ? (
      <Empty title="No commitment matches">Try another status, or fewer words.</Empty>
    ) : (
      <Empty title="No commitments yet">
        <a href={href('chat', { agent })}>Ask the agent for some work</a>, and it shows here.
      </Empty>
    );

  return (
    <Page
      title="Commitments"
      summary="Work that agents have taken on, newest first"
      tools={<AgentChoice orAll />}
    >
      {refused && refused.rows.length > 0 && (
        <Notice tone="bad">
          <strong>
            {count(refused.rows.length, 'commitment')} could not be {refused.verb}
          </strong>
          {refused.rows.map(({ row, message }) => (
            <p key={row.id}>
              {linkTo(row)}: {prose(placeProblems(message, []).rest)}
            </p>
          ))}
          <button type="button" onClick={() => setRefused(undefined)}>
            Dismiss
          </button>
        </Notice>
      )}
      <div class="panel">
        <Filters>
          <Filter name="status" label="Status" options={SHOWN} />
        </Filters>
        <Listing pages={pages} empty={empty}>
          {(rows) => <Rows rows={rows} onRefused={setRefused} />}
        </Listing>
      </div>
    </Page>
  );
}
