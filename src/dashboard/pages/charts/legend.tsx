/** What the chart's marks mean. Each sample has the classes of the real thing, so the two look alike. */

import type { VNode } from 'preact';
import { Explain } from '../../ui/term.tsx';

const BOX = { x: 1, y: 1, width: 28, height: 16, rx: 5 };

const state = (kind: string, inside?: VNode): VNode => (
  <g class={`state ${kind}`}>
    <rect {...BOX} />
    {inside}
  </g>
);

const arrow = (kind: string, head: string): VNode => (
  <polyline class={`arrow ${kind}`} points="1,9 29,9" marker-end={`url(#${head})`} />
);

const MARKS: [string, VNode][] = [
  ['Where it is at this step', state('leaf active')],
  ['Another state', state('leaf')],
  ['Where it starts', state('leaf', <circle cx={9} cy={9} r={3.5} />)],
  ['Where it ends', state('leaf', <rect x={4} y={4} width={22} height={10} rx={3} />)],
  ['Runs alongside the other dashed boxes', state('region')],
  ['A possible move', arrow('', 'head')],
  ['The move just made', arrow('taken', 'head-taken')],
];

export function Legend({ hasLabels, states }: { hasLabels: boolean; states: string }): VNode {
  return (
    <ul class="row chart-legend drawn muted small" aria-label="Legend">
      {MARKS.map(([meaning, mark]) => (
        <li key={meaning}>
          <svg width={30} height={18} aria-hidden="true">
            {mark}
          </svg>
          {meaning}
        </li>
      ))}
      <li class="words">
        <Explain text={states} />
      </li>
      {hasLabels && (
        <li>
          <code>from: event [condition] → to</code> What causes a move, in the names that the code
          uses
        </li>
      )}
    </ul>
  );
}
