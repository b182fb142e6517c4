/** The commands that an operator declared: as tools, and as checks. */

import { z } from 'zod';
import { headline } from '../../../actors/kernel/text.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { defineTool, Presented, type Tool, UnknownResult } from '../tools/port.ts';
import { argvOf } from './argv.ts';
import { commandEnvironment } from './environment.ts';
import { BOUNDS } from './limits.ts';
import type { CommandOptions, CommandSettings } from './options.ts';
import { type Ended, notStarted, runProcess } from './process.ts';
import type { TreeFor } from './tree.ts';

/** The command's own limit must come first, so that what it printed is not lost. */
const SPARE_SECONDS = 60;

export async function runIn(
  root: string,
  settings: CommandSettings,
  command: Pick<CommandOptions, 'run' | 'timeoutSeconds' | 'env'>,
  signal: AbortSignal,
): Promise<Ended> {
  let argv: string[];
  try {
    argv = argvOf(command.run);
  } catch (error) {
    return notStarted(messageOf(error));
  }

  const sandbox = (settings.sandbox ?? []).map((word) => word.split('{root}').join(root));
  const launch = {
    argv: [...sandbox, ...argv],
    cwd: root,
    env: commandEnvironment({ PWD: root, ...settings.env, ...command.env }),
    timeoutSeconds: command.timeoutSeconds ?? BOUNDS.commandSeconds,
  };
  return runProcess(launch, signal);
}

function commandTool(
  treeFor: TreeFor,
  settings: CommandSettings,
  name: string,
  command: CommandOptions,
): Tool {
  const access = command.effect ?? 'write';
  const effect = access === 'write' && command.repeatable ? 'idempotent_write' : access;
  const line = headline([command.run].flat().join(' '));
  const input: z.ZodType<{ args?: string[] | null }> = command.allowArgs
    ? z.strictObject({
        args: z
          .array(z.string())
          .max(256)
          .nullish()
          .describe('Appended as they are, with no shell'),
      })
    : z.strictObject({});

  return defineTool({
    name,
    description:
      command.description ??
      `Run \`${line}\` in the workspace, and see its exit code and the end of its output.`,
    input,
    effect,
    needsApproval: command.needsApproval ?? false,
    needsReview: command.needsReview,
    onObjection: command.onObjection,
    timeoutSeconds: (command.timeoutSeconds ?? BOUNDS.commandSeconds) + SPARE_SECONDS,
    // Other arguments must not be a way round a run whose result is unknown.
    target: () => `command ${name}`,
    async run({ args }, context) {
      const { root } = await treeFor(context, access);
      if (context.signal.aborted)
        throw new PinholdError('not_run', 'It was stopped before it began.');

      const run = [...argvOf(command.run), ...(args ?? [])];
      const ended = await runIn(root, settings, { ...command, run }, context.signal);
      const { how, gap, ...result } = ended;
      if (how === 'not_started') throw new Error(result.output);
      if (how !== 'exited' && effect === 'write')
        throw new UnknownResult(result.output.slice(-2_000));
      return gap ? new Presented(result, result, [gap]) : result;
    },
  });
}

export function commandTools(treeFor: TreeFor, settings: CommandSettings): Tool[] {
  return Object.entries(settings.commands ?? {}).map(([name, command]) =>
    commandTool(treeFor, settings, name, command),
  );
}
