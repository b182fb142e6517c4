/** What a recorded move lights on its chart. */

import type { StateValue } from 'xstate';
import { eventLabel, type Outline } from '../../actors/kernel/outline.ts';
import type { Lights } from './shapes.ts';

/** The paths of the innermost active states. */
export function leavesOf(value: StateValue, prefix = ''): string[] {
  if (typeof value === 'string') return [prefix + value];
  return Object.entries(value).flatMap(([key, inner = {}]) => {
    const leaves = leavesOf(inner, `${prefix}${key}.`);
    return leaves.length > 0 ? leaves : [prefix + key];
  });
}

function activeIn({ states }: Outline, value: StateValue | undefined): string[] {
  const leaves = value === undefined ? [] : leavesOf(value);
  return states
    .map(({ path }) => path)
    .filter((path) => leaves.some((leaf) => `${leaf}.`.startsWith(`${path}.`)));
}

/**
 * The journal has the event and where it led, not which guard let it through. So a transition is lit
 * if it ends in a state now active, or if it is the only one that could have left its state.
 */
export function lightsFor(
  outline: Outline,
  before: StateValue | undefined,
  { event, value }: { event: string; value: StateValue },
): Lights {
  const [were, active] = [activeIn(outline, before), activeIn(outline, value)];
  const possible = outline.transitions.filter(
    ({ from, to, event: on }) => to !== null && on === eventLabel(event) && were.includes(from),
  );
  const arrived = possible.filter(({ to }) => to && active.includes(to) && !were.includes(to));
  const left = possible.filter(({ from }) => !active.includes(from));
  return { active, taken: arrived.length > 0 || left.length !== 1 ? arrived : left };
}
