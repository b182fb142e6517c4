/** A chart for other XState tools: as a config in JSON, and as source for Stately's editor. */

import type { AnyStateMachine } from 'xstate';

/** The context is made from an actor's input, so it has no place in a chart on its own. */
export function toJson({ config }: AnyStateMachine): string {
  const { context: _, ...rest } = config;
  return JSON.stringify(rest, null, 2);
}

/** The host's guards and actions need its store, so these stand in for them by name. */
export function toSource(machine: AnyStateMachine): string {
  const { guards, actions, delays } = machine.implementations;
  const group = (name: string, all: object, standIn: (real: unknown) => string): string[] => [
    `  ${name}: {`,
    ...Object.entries(all).map(([key, real]) => `    ${key}: ${standIn(real)},`),
    '  },',
  ];

  return [
    "import { setup } from 'xstate';",
    '',
    `// Pinhold's ${machine.id} chart. Guards, actions and computed delays are stand-ins.`,
    'export const machine = setup({',
    ...group('guards', guards, () => '() => false'),
    ...group('actions', actions, () => '() => {}'),
    ...group('delays', delays, (ms) => String(typeof ms === 'number' ? ms : 1_000)),
    `}).createMachine(${toJson(machine).replace(/^(\s*)"(\w+)":/gm, '$1$2:')});`,
  ].join('\n');
}
