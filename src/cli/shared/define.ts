/** Joins a command's declaration to its code, which is loaded only if the command is chosen. */

import type { Command } from 'commander';
import type { RawFlags } from '../../config/flags.ts';

/** Gets the command's own flags with the shared ones, then its arguments. Gives the exit code. */
export type Handler = (flags: RawFlags, ...args: string[]) => Promise<number>;

export function runs(load: () => Promise<Handler>): (this: Command) => Promise<void> {
  return async function (this: Command) {
    process.exitCode = await (await load())(this.optsWithGlobals(), ...this.processedArgs);
  };
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
