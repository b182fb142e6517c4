/** The operator's commands, made from the table of operations. */

import type { Command } from 'commander';
import { stringify } from 'yaml';
import type { z } from 'zod';
import { agentSchema } from '../../../host/operations/core/agents.ts';
import { commitmentDetailSchema } from '../../../host/operations/core/commitment-shapes.ts';
import type { OperatorCommand } from '../../../host/operations/define/command.ts';
import type { Operation } from '../../../host/operations/define/operation.ts';
import { obligationDetailSchema } from '../../../host/operations/features/ledger/views.ts';
import type { OperationName } from '../../../host/operations/index.ts';
import { operations } from '../../../host/operations/index.ts';
import { printResult, type Screen } from '../output/screen.ts';
import { type Handler, repeatable, runs } from '../shared/define.ts';
import { type Records, withRecords } from '../shared/records.ts';
import { agents, showAgent } from './agents.ts';
import { commitments, showStatus } from './commitments.ts';
import type { Custom } from './custom.ts';
import { callerOf } from './find.ts';
import { inputOf, parametersOf } from './input.ts';
import { notes } from './notes.ts';
import { obligations, showSummary } from './obligations.ts';
import { sources } from './sources.ts';

const CUSTOM: Partial<Record<OperationName, Custom>> = {
  ...commitments,
  ...agents,
  ...obligations,
  ...notes,
  ...sources,
};

/** By the schema of the answer. Any other is shown as YAML. */
const SUMMARIES = new Map<z.ZodType, Custom['show']>([
  [commitmentDetailSchema, showStatus],
  [obligationDetailSchema, showSummary],
  [agentSchema, showAgent],
]);

const SUBGROUPS: Record<string, string> = {
  agent: 'list, make, change and disable agents',
  deliveries: 'messages to outside platforms',
  note: 'have obligations read out of notes',
};

function handlerOf(name: OperationName, command: OperatorCommand): Handler {
  const operation: Operation = operations[name];
  const { read, act, show = SUMMARIES.get(operation.output), ...custom } = CUSTOM[name] ?? {};

  function print(screen: Screen, result: unknown, isRunning: boolean): void {
    if (show && !command.says) show(screen, result);
    else screen.line(command.says?.(result) ?? stringify(result).trimEnd());

    if (command.startsWork && !isRunning)
      screen.line(['dim', 'No host is running. The next one to start will act on this.']);
    if (custom.showsOpenWork?.(result) && !isRunning)
      screen.line(['yellow', 'No host is running, so open work stands still until one starts.']);
  }

  return async (flags, ...args) => {
    const typed = inputOf(operation, command, flags, args);
    const input = (await read?.(typed, flags)) ?? typed;
    const named = flags.agent as string | undefined;

    async function work(records: Records, isRunning: boolean): Promise<number> {
      const call = callerOf(records, named);
      const result = await (act?.({ call, records, named, isRunning }, input) ?? call(name, input));
      printResult(flags, result, (screen) => print(screen, result, isRunning));
      return custom.hasFailed?.(result) ? 1 : 0;
    }
    return withRecords(flags, work, custom.needs);
  };
}

/** `list` is the default, so a misspelt subcommand reaches it as an argument, and is answered with the names. */
function addSubcommand(parent: Command, name: string): Command {
  if (name !== 'list') return parent.command(name);
  const list = parent.command(name, { isDefault: true }).allowExcessArguments();
  return list.hook('preAction', ({ args: [word] }) => {
    const names = parent.commands.map((command) => command.name()).join(', ');
    if (word !== undefined) list.error(`unknown command '${word}'. Use one of: ${names}.`);
  });
}

function subgroupOf(parent: Command, name: string): Command {
  const known = parent.commands.find((command) => command.name() === name);
  return known ?? parent.command(name).description(SUBGROUPS[name] ?? '');
}

export function addSubcommands(group: Command): void {
  for (const [name, { commands = {} }] of Object.entries<Operation>(operations)) {
    for (const [words, command] of Object.entries(commands)) {
      const [first, ...path] = words.split(' ');
      const last = path.pop();
      if (first !== group.name() || !last) continue;

      const added = addSubcommand(path.reduce(subgroupOf, group), last)
        .description(command.help)
        .action(runs(async () => handlerOf(name as OperationName, command)));
      for (const { syntax, isFlag, help, repeats } of parametersOf(command)) {
        if (!isFlag) added.argument(syntax, help);
        else if (repeats) added.option(syntax, `${help} (repeatable)`, repeatable);
        else added.option(syntax, help);
      }
    }
  }
  if (group.commands.length === 0)
    group.error(`This build of Pinhold leaves out the feature that has ${group.name()}.`);
}
