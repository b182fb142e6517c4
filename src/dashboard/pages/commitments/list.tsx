import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api, type Item } from '../../data/api.ts';
import { href, type Params, refine } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useAgent, useViewer } from '../../data/viewer.ts';
import { type Action, Actions } from '../../ui/actions.tsx';
import { REASON } from '../../ui/fields.tsx';
import { AgentChoice, Choice, type Options, Search } from '../../ui/filters.tsx';
import { count } from '../../ui/format.ts';
import { Notice, Page, Status, Time } from '../../ui/parts.tsx';
import { Empty, Listing } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ENDINGS } from './actions.tsx';

type Row = Item<'listCommitments'>;

const PAGE_ROWS = 50;

const STATUSES: Record<Row['status'], string> = {
  proposed: 'Offers',
  drafting: 'Drafting',
  open: 'Between attempts',
  in_progress: 'In progress',
  verifying: 'Verifying',
  waiting: 'Waiting',
  escalated: 'Escalated',
  paused: 'Paused',
  completed: 'Completed',
  cancelled: 'Cancelled',
  failed: 'Failed',
  closed_incomplete: 'Closed incomplete',
};

const SHOWN: Options = [['', 'Any status'], ['live', 'Not closed'], ...Object.entries(STATUSES)];

const COLUMNS: Column<Row>[] = [
  {
    name: 'Work',
    role: 'main',
    cell: ({ id, agent, title, key, next, closedAt }) => (
      <>
        <a href={href('commitment', { agent, id })}>{title || key}</a>
        <p class="muted clipped">{closedAt ? key : next}</p>
      </>
    ),
  },
  { name: 'Status', cell: ({ status }) => <Status of={status} /> },
  { name: 'Requester', cell: ({ requester }) => <span class="short">{requester}</span> },
  { name: 'Opened', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

/** One that is refused stops none of the others. */
function endAll(
  rows: Row[],
  how: keyof typeof ENDINGS,
  onEnd: (refusals: string[]) => void,
): Action {
  const { operation, ...wording } = ENDINGS[how];
  return {
    ...wording,
    of: rows.map(({ id }) => id),
    ends: { work: async () => rows },
    subject: count(rows.length, 'commitment'),
    look: 'danger',
    fields: [REASON],
    async run({ reason }) {
      if (!reason) throw new Error('Reason: must not be blank.');
      const refusals: string[] = [];
      for (const { id, version, title } of rows) {
        await operation({ id, version, reason }).catch((error: Error) =>
          refusals.push(`${title}: ${error.message}`),
        );
      }
      onEnd(refusals);
      return `${how === 'cancel' ? 'Cancelled' : 'Closed'} ${rows.length - refusals.length} of ${count(rows.length, 'commitment')}.`;
    },
  };
}

function Rows({ rows, onRefusals }: { rows: Row[]; onRefusals(all: string[]): void }): VNode {
  const { readOnly } = useViewer().caller;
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
  const onEnd = (refusals: string[]): void => {
    setIds([]);
    onRefusals(refusals);
  };

  return (
    <>
      <Table
        label="Commitments"
        items={rows}
        keyOf={({ id }) => id}
        columns={readOnly || open.length === 0 ? COLUMNS : [pick, ...COLUMNS]}
      />
      {picked.length > 0 && (
        <div class="row selection">
          <strong>{picked.length} selected</strong>
          <Actions of={[endAll(picked, 'close', onEnd), endAll(picked, 'cancel', onEnd)]} />
        </div>
      )}
    </>
  );
}

export function Commitments({ params: { status = '', search = '' } }: { params: Params }): VNode {
  const agent = useAgent();
  const [refusals, setRefusals] = useState<string[]>([]);
  const filter = {
    agent,
    ...(status === 'live' ? { open: true } : { status: (status || undefined) as Row['status'] }),
    search: search.trim() || undefined,
  };
  const pages = usePages(
    (after) => api.listCommitments({ ...filter, newestFirst: true, limit: PAGE_ROWS, after }),
    [filter],
    'commitments',
  );

  const empty =
    status || search ? (
      <Empty title="No commitment matches">Try another status, or fewer words.</Empty>
    ) : (
      <Empty title="No commitments yet">
        <a href={href('chat', { agent })}>Ask {agent} for some work</a>, and it shows here.
      </Empty>
    );

  return (
    <Page title="Commitments" tools={<AgentChoice />}>
      {refusals.length > 0 && (
        <Notice tone="bad">
          <strong>{count(refusals.length, 'commitment')} could not be closed</strong>
          {refusals.map((refusal) => (
            <p key={refusal}>{refusal}</p>
          ))}
          <button type="button" onClick={() => setRefusals([])}>
            Dismiss
          </button>
        </Notice>
      )}
      <div class="panel">
        <div class="row filters">
          <Search label="Search" value={search} onChange={(text) => refine({ search: text })} />
          <Choice
            label="Status"
            value={status}
            options={SHOWN}
            onChange={(one) => refine({ status: one })}
          />
        </div>
        <Listing pages={pages} empty={empty}>
          {(rows) => <Rows rows={rows} onRefusals={setRefusals} />}
        </Listing>
      </div>
    </Page>
  );
}
