/** A command is one thing that happens to the host: a person acts, time passes, or a fault is armed. */

import type { Stage } from '../stage/stage.ts';
import type { Fields, ValuesOf } from './fields.ts';

export interface CommandKind<F extends Fields = Fields> {
  /** How often it is drawn, against the other commands. */
  weight: number;
  fields: F;
  /** It must cope with any state, since shrinking takes away what came before it. */
  run(stage: Stage, values: ValuesOf<F>): void | Promise<void>;
}

export function command<F extends Fields>(kind: CommandKind<F>): CommandKind {
  return kind as CommandKind;
}

/** Commands name things by position, newest first, which still means something after shrinking. */
export function nth<T>(items: readonly T[], which: number): T | undefined {
  return items.at(-1 - (which % Math.max(1, items.length)));
}
