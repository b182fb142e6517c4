/** The things that have a chart, as a way into them. */

import type { VNode } from 'preact';
import type { ActorKind } from '../../../../actors/kernel/transaction.ts';
import { leavesOf } from '../../../charts/lights.ts';
import { api, type Item } from '../../data/api.ts';
import { href, type Params } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { AgentChoice, Filter, type Options } from '../../ui/filters.tsx';
import { dateTime, spelled, words } from '../../ui/format.ts';
import { Filters, listFilter, PAGE_ROWS, useColumns } from '../../ui/lists.tsx';
import { Badge, Page } from '../../ui/parts.tsx';
import { placeOf } from '../../ui/prose.ts';
import { Empty } from '../../ui/states.tsx';
import { type Column, PagedTable } from '../../ui/table.tsx';
import { Explain } from '../../ui/term.tsx';
import { States } from './stepper.tsx';

type Actor = Item<'listActors'>;

export function titleOf({ title, kind }: Actor): string {
  return placeOf(title) || words(kind);
}

/** A sub-agent's turn is better known by its role. */
export function kindOf({ kind, role }: Actor): string {
  return words(role ?? kind);
}

/** A commitment is in ten states at once, and that of its work is the one to know. */
function mainStates({ value }: Actor): string[] {
  const leaves = value === null ? [] : leavesOf(value);
  const work = leaves.filter((path) => path.startsWith('active.work.'));
  return work.length > 0 ? work : leaves;
}

const STATE: Column<Actor> = {
  name: 'State',
  cell: (actor) => (
    <div class="row states">
      {actor.value === null && <Badge tone="bad">Set aside</Badge>}
      <States paths={mainStates(actor)} />
      <Explain text={mainStates(actor).map(spelled).join()} />
    </div>
  ),
};

/** Tells apart parts of one kind. */
const ENDED: Column<Actor> = { name: 'Ended', cell: ({ endedAt }) => endedAt && dateTime(endedAt) };

const linkTo = ({ agent, id }: Actor, text: string): VNode => (
  <a href={href('actor', { agent, id })}>{text}</a>
);

/** Those that one has started. A part that has no words of its own has those of the whole. */
export function Parts({ of }: { of: Actor }): VNode {
  const filter = { agent: of.agent, parent: of.id };
  const pages = usePages(api.listActors, { ...filter, limit: PAGE_ROWS }, 'parts');
  const part: Column<Actor> = {
    name: 'Part',
    role: 'main',
    cell: (one) =>
      linkTo(
        one,
        one.title && one.title !== of.title ? `${kindOf(one)}: ${titleOf(one)}` : kindOf(one),
      ),
  };
  const empty = <Empty title="It has started none" />;
  return <PagedTable label="Parts" pages={pages} columns={[part, STATE, ENDED]} empty={empty} />;
}

const KINDS: [ActorKind, string, needs?: keyof typeof api][] = [
  ['commitment', 'Commitments'],
  ['conversation', 'Conversations'],
  ['obligation', 'Obligations', 'searchDue'],
  ['source', 'Sources', 'searchSources'],
  ['agent', 'Agents'],
  ['turn', 'Turns'],
  ['call', 'Tool calls'],
  ['verification', 'Verifications'],
  ['delivery', 'Outgoing messages'],
  ['note', 'Notes', 'searchDue'],
];

const BUILT_KINDS: Options = KINDS.filter(([, , needs]) => !needs || needs in api).map(
  ([kind, label]) => [kind, label],
);

const SHOWN: Options = [
  ['', 'Ended or not'],
  ['live', 'Not ended'],
];

export function Actors({ params: { kind = 'commitment', shown = '' } }: { params: Params }): VNode {
  const filter = { ...listFilter(), kind: kind as ActorKind, live: shown === 'live' };
  const pages = usePages(api.searchActors, { ...filter, limit: PAGE_ROWS }, 'actors');
  const columns = useColumns<Actor>([
    {
      name: words(kind),
      role: 'main',
      cell: (one) => linkTo(one, one.role ? `${kindOf(one)}: ${titleOf(one)}` : titleOf(one)),
    },
    STATE,
  ]);
  const empty = <Empty title={filter.search ? 'Nothing matches' : 'None yet'} />;
  const tools = (
    <>
      <AgentChoice orAll />
      <a class="button" href={href('replay')}>
        Open a replay
      </a>
    </>
  );

  return (
    <Page
      title="Charts"
      summary="Each of these follows a chart of states. Open one to see how it got where it is."
      tools={tools}
    >
      <div class="panel">
        <Filters>
          <Filter name="kind" label="Kind" options={BUILT_KINDS} />
          <Filter name="shown" label="Show" options={SHOWN} />
        </Filters>
        <PagedTable label="Charts" pages={pages} columns={columns} empty={empty} />
      </div>
    </Page>
  );
}
