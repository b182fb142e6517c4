import type { Drawing } from './layout.ts';
import { type Shape, shapesOf } from './shapes.ts';
import { TEXT } from './typography.ts';

const STYLE = `
svg { --page: #fff; --ink: #1c2230; --soft: #525c70; --line: #8590a5; --leaf: #eef2fa; --group: #5b6b8c0d; }
@media (prefers-color-scheme: dark) {
  svg { --page: #14171f; --ink: #e8ebf2; --soft: #aab3c5; --line: #6c778d; --leaf: #262d3d; --group: #ffffff08; }
}
svg { background: var(--page); font-family: ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; }
.state rect { fill: var(--group); stroke: var(--line); }
.leaf rect { fill: var(--leaf); }
.region > rect { stroke-dasharray: 6 4; }
.name, .state circle { fill: var(--ink); font-size: ${TEXT.state}px; font-weight: 600; }
.arrow { fill: none; stroke: var(--line); }
marker path { fill: var(--line); }
.label rect { fill: var(--page); }
.line { fill: var(--soft); font-size: ${TEXT.label}px; }
`;

function escaped(text: string | number): string {
  return String(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function markup(shape: Shape | string): string {
  if (typeof shape === 'string') return escaped(shape);
  const { tag, attributes, children } = shape;
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}="${escaped(value)}"`);
  return `<${tag}${pairs.join('')}${children.length > 0 ? `>${children.map(markup).join('')}</${tag}>` : '/>'}`;
}

export function toSvg(name: string, drawing: Drawing): string {
  const { width, height } = drawing;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>The ${escaped(name)} chart</title>`,
    `<style>${STYLE}</style>`,
    ...shapesOf(drawing).map(markup),
    '</svg>',
  ].join('\n');
}
