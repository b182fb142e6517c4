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
import { dateTime, spelled } from '../../ui/format.ts';
import { Badge } from '../../ui/parts.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Canvas } from './canvas.tsx';
import { Legend } from './legend.tsx';
import './chart.css';

export interface Move {
  at: string | null;
  event: string;
  value: StateValue;
}

/** At its start it enters every state that it is in, and the chart shows them all. */
const FIRST_STATES_NAMED = 2;

type Chart = { outline: Outline; drawing: Drawing };

const charts = new Map<string, Chart>();

async function chartOf(name: ActorKind, isBare: boolean): Promise<Chart> {
  const known = charts.get(`${name} ${isBare}`);
  if (known) return known;

  const [outline, { layOut }] = await Promise.all([
    api.getChart({ name }),
    import('../../../charts/layout.ts'),
  ]);
  const chart = { outline, drawing: await layOut(outline, { isBare }) };
  charts.set(`${name} ${isBare}`, chart);
  return chart;
}

/** An event or a delay, such as `xstate.after.retryDelay`, in words. */
function eventName(type: string): string {
  return spelled(eventLabel(type).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`));
}

export function States({ paths }: { paths: string[] }): VNode {
  return (
    <>
      {paths.map((path) => (
        <Badge key={path} tone="busy">
          {path
            .replace(/^active\./, '')
            .split('.')
            .map(spelled)
            .join(' › ')}
        </Badge>
      ))}
    </>
  );
}

/** `moves` is oldest first, and not empty. */
export function Stepper({ kind, moves }: { kind: ActorKind; moves: Move[] }): VNode {
  const [chosen, setChosen] = useState<number>();
  const [hasLabels, setLabels] = useState(false);
  const chart = useQuery(() => chartOf(kind, !hasLabels), [kind, hasLabels]);

  const last = moves.length - 1;
  const index = Math.min(chosen ?? last, last);
  const move = moves[index] as Move;
  const before = moves[index - 1]?.value;
  const entered = leavesOf(move.value).filter(
    (path) => !before || !leavesOf(before).includes(path),
  );
  const choose = (wanted: number): void =>
    setChosen(wanted >= last ? undefined : Math.max(0, wanted));

  return (
    <div class="panel stepper">
      <div class="controls">
        <div class="row">
          <button type="button" aria-disabled={index === 0} onClick={() => choose(index - 1)}>
            Back
          </button>
          <input
            type="range"
            aria-label="Step"
            aria-valuetext={`${index + 1} of ${moves.length}: ${eventName(move.event)}`}
            min={0}
            max={last}
            value={index}
            onInput={(event) => choose(event.currentTarget.valueAsNumber)}
          />
          <button type="button" aria-disabled={index === last} onClick={() => choose(index + 1)}>
            Forward
          </button>
          <label class="row">
            <input type="checkbox" checked={hasLabels} onChange={() => setLabels(!hasLabels)} />
            Label every move
          </label>
        </div>
        <output class="row" aria-label="Move">
          <span class="muted">
            {index + 1} of {moves.length}
          </span>
          <strong>{eventName(move.event)}</strong>
          {entered.length > 0 ? '→' : <span class="muted">No state changed</span>}
          <States paths={before ? entered : entered.slice(0, FIRST_STATES_NAMED)} />
          {move.at && <span class="muted">{dateTime(move.at)}</span>}
        </output>
      </div>
      <Legend
        hasLabels={hasLabels}
        states={chart.data?.outline.states.map(({ key }) => spelled(key)).join() ?? ''}
      />
      <Loaded query={chart}>
        {({ outline, drawing }) => (
          <Canvas drawing={drawing} lights={lightsFor(outline, before, move)} />
        )}
      </Loaded>
    </div>
  );
}
