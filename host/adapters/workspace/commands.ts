/** The commands that an operator declared: as tools, and as checks. */

import { z } from 'zod';
import { headline } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { defineTool, Presented, type Tool, UnknownResult } from '../tools/port.ts';
import { argvOf } from './argv.ts';
import { runDeclared, type Site } from './launcher.ts';
import { BOUNDS } from './limits.ts';
import type { CommandOptions, CommandSettings } from './options.ts';
import type { Ended } from './process.ts';

/** The command's own limit must come first, so that what it printed is not lost. */
export const SPARE_SECONDS = 60;

/** Finds where a tool call or a check works. */
export type SiteFor = (work: { commitments: string[] }, access: 'read' | 'write') => Promise<Site>;

export function resultOf({ exitCode, output, gap }: Ended): unknown {
  const result = { exitCode, output };
  return gap ? new Presented(result, result, [gap]) : result;
}

function commandTool(siteFor: SiteFor, name: string, command: CommandOptions): Tool {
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
      const site = await siteFor(context, access);
      await context.whenHeld?.()?.catch(() => {});
      if (context.signal.aborted)
        throw new PinholdError('not_run', 'It was stopped before it began.');

      const run = [...argvOf(command.run), ...(args ?? [])];
      const ended = await runDeclared(site, { ...command, run }, context.signal);
      if (ended.how === 'not_started') throw new Error(ended.output);
      if (ended.how !== 'exited' && effect === 'write')
        throw new UnknownResult(ended.output.slice(-2_000));
      return resultOf(ended);
    },
  });
}

export function commandTools(siteFor: SiteFor, settings: CommandSettings): Tool[] {
  return Object.entries(settings.commands ?? {}).map(([name, command]) =>
    commandTool(siteFor, name, command),
  );
}
