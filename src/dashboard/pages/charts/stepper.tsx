/** A chart with a slider over one actor's moves. At its end it follows new ones as they come. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { StateValue } from 'xstate';
import { eventLabel, type Outline } from '../../../../actors/kernel/outline.ts';
import type { ActorKind } from '../../../../actors/kernel/transaction.ts';
import type { Drawing } from '../../../charts/layout.ts';
import { leavesOf, lightsFor } from '../../../charts/lights.ts';
import { api } from '../../data/api.ts';
import { useQuery } from '../../data/query.ts';
import { dateTime } from '../../ui/format.ts';
import { Badge } from '../../ui/parts.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Canvas } from './canvas.tsx';
import './chart.css';

export interface Move {
  at: string | null;
  event: string;
  value: StateValue;
}

const charts = new Map<ActorKind, { outline: Outline; drawing: Drawing }>();

async function chartOf(name: ActorKind): Promise<{ outline: Outline; drawing: Drawing }> {
  const known = charts.get(name);
  if (known) return known;

  const [outline, { layOut }] = await Promise.all([
    api.getChart({ name }),
    import('../../../charts/layout.ts'),
  ]);
  const chart = { outline, drawing: await layOut(outline) };
  charts.set(name, chart);
  return chart;
}

export function States({ value }: { value: StateValue }): VNode {
  return (
    <>
      {leavesOf(value).map((path) => (
        <Badge key={path} tone="busy">
          {path}
        </Badge>
      ))}
    </>
  );
}

/** `moves` is oldest first, and not empty. */
export function Stepper({ kind, moves }: { kind: ActorKind; moves: Move[] }): VNode {
  const chart = useQuery(() => chartOf(kind), [kind]);
  const [chosen, setChosen] = useState<number>();
  const [isWhole, setWhole] = useState(false);

  const last = moves.length - 1;
  const index = Math.min(chosen ?? last, last);
  const move = moves[index] as Move;
  const choose = (wanted: number): void =>
    setChosen(wanted >= last ? undefined : Math.max(0, wanted));

  return (
    <div class="panel stepper">
      <div class="row">
        <button type="button" aria-disabled={index === 0} onClick={() => choose(index - 1)}>
          Back
        </button>
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={`${index + 1} of ${moves.length}: ${eventLabel(move.event)}`}
          min={0}
          max={last}
          value={index}
          onInput={(event) => choose(event.currentTarget.valueAsNumber)}
        />
        <button type="button" aria-disabled={index === last} onClick={() => choose(index + 1)}>
          Forward
        </button>
        <label class="row">
          <input type="checkbox" checked={isWhole} onChange={() => setWhole(!isWhole)} />
          Whole chart
        </label>
      </div>
      <output class="row" aria-label="Move">
        <span class="muted">
          {index + 1} of {moves.length}
        </span>
        <code>{eventLabel(move.event)} →</code>
        <States value={move.value} />
        {move.at && <span class="muted">{dateTime(move.at)}</span>}
      </output>
      <Loaded query={chart}>
        {({ outline, drawing }) => (
          <Canvas
            drawing={drawing}
            lights={lightsFor(outline, moves[index - 1]?.value, move)}
            isWhole={isWhole}
          />
        )}
      </Loaded>
    </div>
  );
}
