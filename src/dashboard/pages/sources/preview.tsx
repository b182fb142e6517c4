/** A scan that opens nothing. The host keeps only its summary, so the items live in this page. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Answer, api } from '../../data/api.ts';
import { usePages } from '../../data/query.ts';
import { useViewer } from '../../data/viewer.ts';
import { Refusal } from '../../ui/actions.tsx';
import { count } from '../../ui/format.ts';
import { Badge, Notice, Panel, Status, Time } from '../../ui/parts.tsx';
import { prose } from '../../ui/prose.ts';
import { Empty } from '../../ui/states.tsx';
import { type Column, PagedTable } from '../../ui/table.tsx';
import type { Source } from './actions.ts';

type Previewed = Answer<'previewSource'>['items'][number];
type Scan = NonNullable<Source['scan']>;

const PAGE_ROWS = 20;

const COVERAGES = {
  complete: ['good', 'Complete'],
  partial: ['warn', 'Partial'],
  none: ['bad', 'Could not be read'],
} as const;

const COLUMNS: Column<Previewed>[] = [
  {
    name: 'Item',
    role: 'main',
    cell: ({ id, title, requester, person }) => (
      <>
        <p class="clipped">{title}</p>
        <p class="muted">
          {id} · from {person ? `${requester}, here ${person}` : requester}
        </p>
      </>
    ),
  },
  {
    name: 'Outcome',
    cell: ({ outcome }) =>
      outcome === 'new' ? <Badge tone="busy">Would be opened</Badge> : <Status of={outcome} />,
  },
];

export function Coverage({ of }: { of: Scan['coverage'] }): VNode {
  const [tone, label] = COVERAGES[of];
  return <Badge tone={tone}>{label}</Badge>;
}

export function ScanSummary({ scan: { coverage, found, at, problems } }: { scan: Scan }): VNode {
  return (
    <>
      <div class="row">
        <Coverage of={coverage} />
        {coverage !== 'none' && `Found ${count(found, 'item')}`}
        <span class="muted">
          <Time at={at} />
        </span>
      </div>
      {problems.map((problem) => (
        <Notice key={problem} tone="warn">
          {prose(problem)}
        </Notice>
      ))}
    </>
  );
}

function Items({ items }: { items: Previewed[] }): VNode {
  const pages = usePages(async ({ after }) => {
    const start = Number(after ?? 0);
    const end = start + PAGE_ROWS;
    return { items: items.slice(start, end), next: end < items.length ? String(end) : null };
  }, {});
  const empty = <Empty title="No item was listed" />;
  return <PagedTable label="Previewed items" pages={pages} columns={COLUMNS} empty={empty} />;
}

export function Preview({
  source: { agent, source, version, state, preview },
}: {
  source: Source;
}): VNode {
  const { isOperator } = useViewer().caller;
  const [result, setResult] = useState<
    (Answer<'previewSource'> & { at: string }) | Error | 'running'
  >();
  const isRunning = result === 'running';
  const fresh =
    typeof result === 'object' && 'items' in result && result.source.version === version;
  // The host keeps no preview of a source that is enabled.
  const summary = fresh ? { ...result, found: result.items.length } : preview;

  function run(): void {
    if (isRunning) return;
    setResult('running');
    api
      .previewSource({ agent, source })
      .then((answer) => setResult({ ...answer, at: new Date().toISOString() }), setResult);
  }

  const tools = isOperator && (
    <button
      type="button"
      class={state === 'disabled' ? 'primary' : undefined}
      aria-disabled={isRunning}
      onClick={run}
    >
      {isRunning ? 'Scanning…' : 'Run a preview'}
    </button>
  );
  return (
    <Panel title="Preview" tools={tools}>
      {result instanceof Error && <Refusal error={result} />}
      {summary ? (
        <ScanSummary scan={summary} />
      ) : (
        <p class="muted">
          A preview opens nothing. The source can be enabled after a complete one.
        </p>
      )}
      {fresh && result.coverage !== 'none' && <Items items={result.items} />}
    </Panel>
  );
}
