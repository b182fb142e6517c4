/** Which states and transitions of the commitment chart the runs have been through. */

import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { commitmentMachine } from '../../../actors/core/commitment/chart.ts';
import { eventLabel, nodesUnder, transitionsOf } from '../../../actors/kernel/outline.ts';
import type { Microstep } from '../../../host/engine/loop/routes.ts';
import { UNREACHABLE } from './unreachable.ts';

export interface Reach {
  reached: number;
  /** All that the chart has, less those that no run can reach. */
  total: number;
  missed: string[];
  unreachable: string[];
}

export interface ChartCoverage {
  states: Reach;
  transitions: Reach;
}

/** As in `active.work.routing: always [isShort] → allowance`. */
function transitionName({ source, eventType, guard, target }: AnyTransitionDefinition): string {
  const condition = typeof guard === 'object' ? Object.values(guard).join(' ') : guard;
  const to = target?.map(({ key }) => key).join(', ');
  return `${source.path.join('.')}: ${eventLabel(eventType)}${condition ? ` [${condition}]` : ''}${to ? ` → ${to}` : ''}`;
}

const stateName = ({ path }: AnyStateNode): string => path.join('.');

function namesIn({ snapshot, _transitions: taken }: Microstep): string[] {
  if (taken[0]?.source.machine.id !== commitmentMachine.id) return [];
  const { _nodes: nodes } = snapshot as unknown as { _nodes: AnyStateNode[] };
  const states = [...nodes, ...taken.map(({ source }) => source)];
  return [...states.map(stateName), ...taken.map(transitionName)];
}

function reachOf(names: string[], reached: Set<string>): Reach {
  const unreached = names.filter((name) => !reached.has(name));
  const unreachable = unreached.filter((name) => name in UNREACHABLE);
  return {
    reached: names.length - unreached.length,
    total: names.length - unreachable.length,
    missed: unreached.filter((name) => !(name in UNREACHABLE)),
    unreachable,
  };
}

export function reachedBy(microsteps: Iterable<Microstep>): string[] {
  return [...new Set([...microsteps].flatMap(namesIn))];
}

export function chartCoverage(reached: Set<string>): ChartCoverage {
  const { root } = commitmentMachine;
  const nodes = nodesUnder(root);
  return {
    states: reachOf(nodes.map(stateName), reached),
    transitions: reachOf([root, ...nodes].flatMap(transitionsOf).map(transitionName), reached),
  };
}
