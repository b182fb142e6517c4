import type { AnyStateMachine } from 'xstate';
import { outlineOf } from '../../actors/kernel/outline.ts';
import { toJson, toSource } from './config.ts';
import { toMermaid } from './mermaid.ts';

export const FORMATS = {
  xstate: toSource,
  json: toJson,
  mermaid: (machine) => toMermaid(outlineOf(machine)),
  async svg(machine) {
    const [{ layOut }, { toSvg }] = await Promise.all([import('./layout.ts'), import('./svg.ts')]);
    return toSvg(machine.id, await layOut(outlineOf(machine)));
  },
} satisfies Record<string, (machine: AnyStateMachine) => string | Promise<string>>;
