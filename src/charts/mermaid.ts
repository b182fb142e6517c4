import { childrenOf, type Outline, type StateOutline } from '../../actors/kernel/outline.ts';
import { arrowsIn, type Line } from './arrows.ts';

/** Some versions of Mermaid end a label at a colon. */
function labelOf(lines: readonly Line[]): string {
  return lines.map(({ text }) => text.replaceAll(':', ' /')).join('<br>');
}

export function toMermaid(outline: Outline): string {
  const idOf = (path: string): string =>
    `${outline.name}${path && `__${path.replaceAll('.', '__')}`}`;

  function declare(state: StateOutline): string[] {
    const id = idOf(state.path);
    const children = childrenOf(outline, state);
    const { arrows, own } = arrowsIn(outline, state.path);
    const between = state.type === 'parallel' ? ['--'] : [];
    const body = [
      ...children.flatMap((child, index) => [...(index > 0 ? between : []), ...declare(child)]),
      ...arrows.map(({ from, to, lines }) => `${idOf(from)} --> ${idOf(to)}: ${labelOf(lines)}`),
      ...(own.length > 0 ? [`state "from any state here<br>${labelOf(own)}" as ${id}__any`] : []),
    ];

    const head = `state "${state.key}" as ${id}`;
    return [
      ...(children.length > 0 ? [`${head} {`, ...body.map((line) => `  ${line}`), '}'] : [head]),
      ...(state.isInitial ? [`[*] --> ${id}`] : []),
      ...(state.type === 'final' ? [`${id} --> [*]`] : []),
    ];
  }

  const lines = outline.states.slice(0, 1).flatMap(declare);
  return ['stateDiagram-v2', ...lines.map((line) => `  ${line}`)].join('\n');
}
