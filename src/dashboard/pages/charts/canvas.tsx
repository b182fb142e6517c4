import { h, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Drawing } from '../../../charts/layout.ts';
import { type Lights, type Shape, shapesOf } from '../../../charts/shapes.ts';
import { spelled } from '../../ui/format.ts';

/** Any smaller and the labels cannot be read, so a chart that does not fit is scrolled. */
const LEAST_SCALE = 0.8;

function element(shape: Shape | string): VNode | string {
  if (typeof shape === 'string') return shape;
  return h(shape.tag, shape.attributes, ...shape.children.map(element));
}

interface CanvasProps {
  drawing: Drawing;
  lights: Lights;
}

export function Canvas({ drawing, lights }: CanvasProps): VNode {
  const pane = useRef<HTMLElement>(null);
  const lit = useRef<string[]>([]);

  // Brings the state that was last entered to the middle, unless it is in view.
  useEffect(() => {
    const frame = pane.current;
    const leaves = [...(frame?.querySelectorAll<SVGElement>('.leaf.active') ?? [])];
    const entered = leaves.filter(({ dataset }) => !lit.current.includes(dataset.state ?? ''));
    const depthOf = ({ dataset }: SVGElement): number => dataset.state?.split('.').length ?? 0;
    const [state] = (entered.length > 0 ? entered : leaves).sort((a, b) => depthOf(b) - depthOf(a));
    lit.current = [...lights.active];
    if (!frame || !state) return;

    const [inner, outer] = [state.getBoundingClientRect(), frame.getBoundingClientRect()];
    const left = inner.left + inner.width / 2 - (outer.left + outer.width / 2);
    const top = inner.top + inner.height / 2 - (outer.top + outer.height / 2);
    frame.scrollBy({
      left: Math.abs(left) > outer.width / 3 ? left : 0,
      top: Math.abs(top) > outer.height / 3 ? top : 0,
    });
  }, [lights.active.join(), drawing]);

  const { width, height, isBare } = drawing;
  const states = drawing.states.map((state) => ({ ...state, key: spelled(state.key) }));
  const size = { maxWidth: `${width}px`, minWidth: `${width * LEAST_SCALE}px` };
  const look = isBare ? 'canvas drawn whole' : 'canvas drawn';
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section ref={pane} class={look} aria-label="Chart" tabIndex={0}>
      <svg viewBox={`0 0 ${width} ${height}`} style={size} aria-hidden="true">
        {shapesOf({ ...drawing, states }, lights).map(element)}
      </svg>
    </section>
  );
}
