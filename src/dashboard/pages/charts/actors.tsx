/** An agent's actors, as a way into their charts. */

import type { VNode } from 'preact';
import type { ActorKind } from '../../../../actors/kernel/transaction.ts';
import { api, type Item } from '../../data/api.ts';
import { href, type Params, refine } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useAgent } from '../../data/viewer.ts';
import { AgentChoice, Choice, type Options } from '../../ui/filters.tsx';
import { words } from '../../ui/format.ts';
import { Badge, Page } from '../../ui/parts.tsx';
import { Empty, Listing } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { States } from './stepper.tsx';

const PAGE_ROWS = 50;

const COLUMNS: Column<Item<'listActors'>>[] = [
  {
    name: 'Actor',
    role: 'main',
    cell: ({ agent, id, kind }) => (
      <a href={href('actor', { agent, id })}>
        {words(kind)} <code>{id}</code>
      </a>
    ),
  },
  {
    name: 'State',
    cell: ({ value }) => (
      <div class="row">
        {value === null ? <Badge tone="bad">Set aside</Badge> : <States value={value} />}
      </div>
    ),
  },
];

interface ActorListProps {
  of: { agent: string; kind?: ActorKind; parent?: string; live?: boolean };
  empty: string;
}

export function ActorList({ of, empty }: ActorListProps): VNode {
  const pages = usePages(
    (after) => api.listActors({ ...of, limit: PAGE_ROWS, after }),
    [of],
    'actors',
  );
  return (
    <Listing pages={pages} empty={<Empty title={empty} />}>
      {(items) => <Table label="Actors" items={items} columns={COLUMNS} keyOf={({ id }) => id} />}
    </Listing>
  );
}

const SHOWN: Options = [
  ['', 'Not ended'],
  ['all', 'All'],
];

export function Actors({ params: { shown = '' } }: { params: Params }): VNode {
  const agent = useAgent();
  const tools = (
    <>
      <AgentChoice />
      <Choice label="Show" value={shown} options={SHOWN} onChange={(shown) => refine({ shown })} />
      <a class="button" href={href('replay')}>
        Open a replay
      </a>
    </>
  );
  return (
    <Page
      title="Charts"
      summary="Every actor, newest first. Open one to step through its history."
      tools={tools}
    >
      <div class="panel">
        <ActorList of={{ agent, live: shown !== 'all' }} empty="This agent has no actors" />
      </div>
    </Page>
  );
}
