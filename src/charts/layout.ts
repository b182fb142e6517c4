/** Lays a chart out with ELK, from the inside out. The command line and the dashboard draw the same result. */

import type { ElkExtendedEdge, ElkNode, ELK as Engine } from 'elkjs';
import Bundled from 'elkjs/lib/elk.bundled.js';
import { childrenOf, type Outline, type StateOutline } from '../../actors/kernel/outline.ts';
import { type Arrow, arrowsIn, type Line } from './arrows.ts';
import { TEXT, widthOf } from './typography.ts';

interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

export interface Drawing extends Size {
  /** Set if it has no room for the labels of its transitions. */
  isBare?: boolean;
  /** `own` are its transitions to states inside it, which are listed under its name. */
  states: (StateOutline & Point & Size & { isRegion: boolean; own: Line[] })[];
  arrows: { points: Point[]; label: Point & Size; lines: Line[] }[];
}

const PADDING = 12;
/** A page scrolls down, so states run across only while they stay narrower than this. */
const ACROSS_WIDTH = 820;

const OPTIONS = {
  'elk.algorithm': 'layered',
  'elk.padding': '[top=0,left=0,bottom=0,right=0]',
  'elk.aspectRatio': '2',
  'elk.spacing.nodeNode': '18',
  'elk.spacing.componentComponent': '14',
  'elk.spacing.edgeNode': '12',
  'elk.spacing.edgeEdge': '10',
  'elk.spacing.nodeSelfLoop': '14',
  'elk.layered.spacing.nodeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '8',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST',
};

function sizeOf(lines: readonly Line[]): Size {
  const width = Math.max(0, ...lines.map(({ text }) => widthOf(text, TEXT.label)));
  return { width: width + 6, height: lines.length * TEXT.line + 2 };
}

function edgeOf({ from, to, lines }: Arrow, isBare: boolean): ElkExtendedEdge {
  const layoutOptions = { 'elk.edgeLabels.inline': String(from !== to) };
  const labels = isBare ? [] : [{ text: from, ...sizeOf(lines), layoutOptions }];
  return { id: `${from} ${to}`, sources: [from], targets: [to], labels };
}

function moved<T extends Partial<Point>>(thing: T, by: Partial<Point> = {}): T & Point {
  const [x, y] = [(thing.x ?? 0) + (by.x ?? 0), (thing.y ?? 0) + (by.y ?? 0)];
  return { ...thing, x: Math.round(x), y: Math.round(y) };
}

function placed(
  { states, arrows }: Omit<Drawing, keyof Size>,
  at: Point,
): Omit<Drawing, keyof Size> {
  return {
    states: states.map((state) => moved(state, at)),
    arrows: arrows.map(({ points, label, lines }) => ({
      points: points.map((point) => moved(point, at)),
      label: moved(label, at),
      lines,
    })),
  };
}

async function arrange(
  elk: Engine,
  children: ElkNode[],
  arrows: Arrow[],
  areRegions: boolean,
  isBare: boolean,
): Promise<ElkNode & Size> {
  // In wide rows, one tall region would leave the space beside it empty.
  const shape = areRegions && { 'elk.aspectRatio': '1' };
  const [across, down] = (await Promise.all(
    ['RIGHT', 'DOWN'].map((direction) =>
      elk.layout({
        id: ' ',
        layoutOptions: { ...OPTIONS, ...shape, 'elk.direction': direction },
        children: structuredClone(children),
        edges: arrows.map((arrow) => edgeOf(arrow, isBare)),
      }),
    ),
  )) as unknown as [ElkNode & Size, ElkNode & Size];
  return across.width <= Math.max(ACROSS_WIDTH, down.width) ? across : down;
}

async function draw(
  elk: Engine,
  outline: Outline,
  state: StateOutline,
  isRegion: boolean,
  isBare: boolean,
): Promise<Drawing> {
  const { arrows, own: listed } = arrowsIn(outline, state.path);
  const own = isBare ? [] : listed;
  const frame = (size: Size): Drawing['states'] => [
    { ...state, x: 0, y: 0, ...size, isRegion, own },
  ];
  const children = childrenOf(outline, state);
  const nameWidth = widthOf(state.key, TEXT.state) + 34;
  if (children.length === 0) {
    const size = { width: nameWidth, height: 32 };
    return { ...size, states: frame(size), arrows: [] };
  }

  const parts = await Promise.all(
    children.map((child) => draw(elk, outline, child, state.type === 'parallel', isBare)),
  );
  const nodes = parts.map(({ width, height }, index) => ({
    id: children[index]?.path ?? '',
    width,
    height,
  }));
  const laid = await arrange(elk, nodes, arrows, state.type === 'parallel', isBare);

  const heading = sizeOf(own);
  const origin = { x: PADDING, y: TEXT.header + (own.length > 0 ? heading.height + 6 : 0) };
  const between = (laid.edges ?? []).map(({ sections = [], labels = [] }, index) => {
    const lines = arrows[index]?.lines ?? [];
    const points = sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [
      startPoint,
      ...bendPoints,
      endPoint,
    ]);
    return { points, label: moved(sizeOf(lines) as Size & Partial<Point>, labels[0]), lines };
  });
  const inside = [
    ...parts.map((part, index) => placed(part, moved(origin, laid.children?.[index]))),
    placed({ states: [], arrows: between }, origin),
  ];

  const size = {
    width: Math.ceil(Math.max(laid.width, heading.width, nameWidth)) + 2 * PADDING,
    height: Math.ceil(origin.y + laid.height) + PADDING,
  };
  return {
    ...size,
    states: [...frame(size), ...inside.flatMap(({ states }) => states)],
    arrows: inside.flatMap((part) => part.arrows),
  };
}

/** Labels take most of a chart's room, so a bare one is small enough to be read whole. */
export async function layOut(outline: Outline, { isBare = false } = {}): Promise<Drawing> {
  const Elk = Bundled as unknown as new () => Engine;
  const root = await draw(new Elk(), outline, outline.states[0] as StateOutline, false, isBare);
  // Room for the outermost border's stroke.
  return {
    width: root.width + 2,
    height: root.height + 2,
    isBare,
    ...placed(root, { x: 1, y: 1 }),
  };
}
