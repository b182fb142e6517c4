/** A drawing as SVG elements, in a form that both a string and a live page can be made from. */

import type { TransitionOutline } from '../../actors/kernel/outline.ts';
import type { Line } from './arrows.ts';
import type { Drawing } from './layout.ts';
import { TEXT } from './typography.ts';

export interface Shape {
  tag: string;
  attributes: Record<string, string | number>;
  children: (Shape | string)[];
}

/** The states that are active, and the transitions that were just taken. */
export interface Lights {
  active: readonly string[];
  taken: readonly TransitionOutline[];
}

function shape(
  tag: string,
  attributes: Shape['attributes'],
  ...children: (Shape | string | false)[]
): Shape {
  return { tag, attributes, children: children.filter((child) => child !== false) };
}

const classes = (...names: (string | false)[]): string => names.filter(Boolean).join(' ');

function textOf(lines: readonly Line[], x: number, y: number, { taken }: Lights): Shape[] {
  return lines.map(({ text, transition }, index) => {
    const name = classes('line', taken.includes(transition) && 'taken');
    return shape('text', { class: name, x, y: y + 11 + index * TEXT.line }, text);
  });
}

function stateShape(state: Drawing['states'][number], lights: Lights): Shape {
  const { path, key, type, isInitial, isRegion, own, x, y, width, height } = state;
  const isLeaf = type === 'atomic' || type === 'final';
  const middle = y + (isLeaf ? height : TEXT.header) / 2;
  const kind = classes(
    'state',
    isLeaf && 'leaf',
    isRegion && 'region',
    lights.active.includes(path) && 'active',
  );
  const place = isLeaf
    ? { x: x + width / 2 + (isInitial ? 5 : 0), y: middle + 4, 'text-anchor': 'middle' }
    : { x: x + (isInitial ? 21 : 12), y: middle + 5, 'text-anchor': 'start' };

  return shape(
    'g',
    { class: kind, 'data-state': path },
    shape('rect', { x, y, width, height, rx: 8 }),
    type === 'final' &&
      shape('rect', { x: x + 3, y: y + 3, width: width - 6, height: height - 6, rx: 5 }),
    isInitial && shape('circle', { cx: x + 12, cy: middle, r: 3.5 }),
    shape('text', { class: 'name', ...place }, key),
    ...textOf(own, x + 12, y + TEXT.header - 2, lights),
  );
}

function arrowhead(id: string): Shape {
  const size = {
    viewBox: '0 0 8 8',
    markerWidth: 8,
    markerHeight: 8,
    markerUnits: 'userSpaceOnUse',
  };
  return shape(
    'marker',
    { id, ...size, refX: 8, refY: 4, orient: 'auto' },
    shape('path', { d: 'M0 0L8 4L0 8z' }),
  );
}

export function shapesOf(
  { states, arrows, isBare }: Drawing,
  lights: Lights = { active: [], taken: [] },
): Shape[] {
  return [
    shape('defs', {}, arrowhead('head'), arrowhead('head-taken')),
    ...states.map((state) => stateShape(state, lights)),
    ...arrows.map(({ points, lines }) => {
      const wasTaken = lines.some(({ transition }) => lights.taken.includes(transition));
      return shape('polyline', {
        class: classes('arrow', wasTaken && 'taken'),
        points: points.map(({ x, y }) => `${x},${y}`).join(' '),
        'marker-end': `url(#${wasTaken ? 'head-taken' : 'head'})`,
      });
    }),
    // Last, so that no arrow is drawn over a label.
    ...(isBare ? [] : arrows).map(({ label, lines }) =>
      shape(
        'g',
        { class: 'label' },
        shape('rect', { ...label, rx: 3 }),
        ...textOf(lines, label.x + 3, label.y, lights),
      ),
    ),
  ];
}
