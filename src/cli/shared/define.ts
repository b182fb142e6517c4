/** Joins a command's declaration to its code, which is loaded only if the command is chosen. */

import type { Command } from 'commander';
import type { RawFlags } from '../../config/flags.ts';

/** Gets the command's own flags with the shared ones, then its arguments. Gives the exit code. */
export type Handler = (flags: RawFlags, ...args: string[]) => Promise<number>;

export type Action = (load: () => Promise<Handler>) => (this: Command) => Promise<void>;

export function actions(onExit: (code: number) => void): Action {
  return (load) =>
    async function (this: Command) {
      onExit(await (await load())(this.optsWithGlobals(), ...this.processedArgs));
    };
}

/** A misspelt subcommand reaches the default one as an argument, and is answered with the names. */
function refusingWords(list: Command, parent: Command): Command {
  return list.allowExcessArguments().hook('preAction', ({ args: [word] }) => {
    const names = parent.commands.map((command) => command.name()).join(', ');
    if (word !== undefined) list.error(`unknown command '${word}'. Use one of: ${names}.`);
  });
}

/** Each subcommand runs the handler of its own name. `list` is the default. */
export function subcommands<Name extends string>(
  parent: Command,
  action: Action,
  load: () => Promise<Record<Name, Handler>>,
): (name: Name, description: string) => Command {
  return (name, description) => {
    const isDefault = name === 'list';
    const command = parent
      .command(name, { isDefault })
      .description(description)
      .action(action(async () => (await load())[name]));
    return isDefault ? refusingWords(command, parent) : command;
  };
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
