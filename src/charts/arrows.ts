/**
 * How transitions are drawn. An arrow joins two states with the same parent, and never crosses a
 * border: each line of its label says where inside them a transition really starts and ends.
 */

import {
  type Outline,
  type TransitionOutline,
  transitionLabel,
} from '../../actors/kernel/outline.ts';

export interface Line {
  text: string;
  transition: TransitionOutline;
}

export interface Arrow {
  from: string;
  to: string;
  lines: Line[];
}

function lineOf(transition: TransitionOutline, from: string[], to: string[]): Line {
  const source = from.length > 0 ? `${from.join('.')}: ` : '';
  const target = to.length > 0 ? ` → ${to.join('.')}` : '';
  return { text: source + transitionLabel(transition) + target, transition };
}

/** The arrows between the children of a state, and its own transitions into them. */
export function arrowsIn({ transitions }: Outline, path: string): { arrows: Arrow[]; own: Line[] } {
  const prefix = path === '' ? '' : `${path}.`;
  const inside = (other: string): string[] | undefined =>
    other !== path && other.startsWith(prefix) ? other.slice(prefix.length).split('.') : undefined;

  const arrows = new Map<string, Arrow>();
  const own: Line[] = [];
  for (const transition of transitions) {
    const [from, to] = [inside(transition.from), inside(transition.to ?? path)];
    if (to && transition.from === path) own.push(lineOf(transition, [], to));
    if (!from || !to || (from[0] === to[0] && to.length > 1)) continue;

    const ends = { from: prefix + from[0], to: prefix + to[0] };
    const arrow = arrows.get(`${ends.from} ${ends.to}`) ?? { ...ends, lines: [] };
    arrow.lines.push(lineOf(transition, from.slice(1), to.slice(1)));
    arrows.set(`${ends.from} ${ends.to}`, arrow);
  }
  return { arrows: [...arrows.values()], own };
}
