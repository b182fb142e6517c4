import type { VNode } from 'preact';
import { api, type Item } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages, useQuery } from '../../data/query.ts';
import { Actions } from '../../ui/actions.tsx';
import { count, json } from '../../ui/format.ts';
import { Facts, Gauge, Page, Panel, Status } from '../../ui/parts.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, PagedTable } from '../../ui/table.tsx';
import { actionsOn, identitiesOf, type Source } from './actions.ts';
import { Preview, ScanSummary } from './preview.tsx';

function Assignments({ source: { agent, source } }: { source: Source }): VNode {
  const pages = usePages(api.listAssignments, { agent, source, limit: 20 });
  const empty = <Empty title="None yet" />;
  const columns: Column<Item<'listAssignments'>>[] = [
    {
      name: 'Item',
      role: 'main',
      cell: ({ id, commitment, title }) =>
        commitment ? (
          <a href={href('commitment', { agent, id: commitment })}>{title || id}</a>
        ) : (
          `Item ${id}`
        ),
    },
    { name: 'State', cell: ({ state }) => <Status of={state} /> },
  ];
  return (
    <Panel title="Assignments">
      <PagedTable label="Assignments" pages={pages} columns={columns} empty={empty} />
    </Panel>
  );
}

function Detail({ source }: { source: Source }): VNode {
  const { agent, state, by, reason, definition, scan, work } = source;
  const { connection, account, tenant, delivery, verify, queries } = definition;
  return (
    <Page
      title={source.source}
      parent={['Sources', href('sources', { agent })]}
      summary={
        <>
          <Status of={state} />
          Last changed by {by}: {reason}
        </>
      }
      tools={<Actions of={actionsOn(source)} />}
    >
      <div class="columns">
        <div class="stack">
          <Preview source={source} />
          <Assignments source={source} />
        </div>
        <div class="stack">
          <Panel title="Last scan">
            {scan ? <ScanSummary scan={scan} /> : <p class="muted">No scan yet.</p>}
          </Panel>
          <Panel title="Work">
            <Gauge label="Open" used={work.open} limit={definition.capacity} format={String} />
            <Facts of={{ Deferred: work.deferred, Unmapped: work.unmapped }} />
          </Panel>
          <Panel title="Definition">
            <Facts
              of={{
                Connection: connection,
                Account: `${account} at ${tenant}`,
                People: identitiesOf(definition),
                Conversation: delivery.conversation,
                'Scans every': count(definition.everyMinutes, 'minute'),
              }}
            />
            <details>
              <summary>Reads</summary>
              <pre>{json({ verify, queries })}</pre>
            </details>
          </Panel>
        </div>
      </div>
    </Page>
  );
}

export function SourcePage({ agent, id }: { agent: string; id: string }): VNode {
  const query = useQuery(() => api.getSource({ agent, source: id }), [agent, id]);
  return <Loaded query={query}>{(source) => <Detail source={source} />}</Loaded>;
}
