/** `run_shell`: any command that the agent likes, in a sandbox or else with a person's approval. */

import { existsSync } from 'node:fs';
import { z } from 'zod';
import { PinholdError } from '../../kernel/errors.ts';
import { defineTool, type Tool, UnknownResult } from '../tools/port.ts';
import { resultOf, type SiteFor, SPARE_SECONDS } from './commands.ts';
import { runShell } from './launcher.ts';
import { BOUNDS } from './limits.ts';
import type { Allowances } from './options.ts';
import { type Ended, PART_OF_OUTPUT } from './process.ts';

const INTERRUPTED: Ended = {
  how: 'killed',
  exitCode: null,
  output:
    '[It was interrupted, and may have done all, part or none of its work. It had no network. Look at the workspace before you go on.]',
  gap: PART_OF_OUTPUT,
};

function describe(isSandboxed: boolean, { network, unsandboxedShell }: Allowances): string {
  const basics =
    'Run a shell command in the root of the workspace, and see its exit code and the end of its output. ' +
    'It gets no input, and each call starts afresh: background processes are stopped when it ends.';
  if (!isSandboxed) {
    const approval =
      ' A person must approve each call, so use the file tools and run_check where they will do.';
    return unsandboxedShell ? basics : basics + approval;
  }
  return (
    `${basics} It runs in a sandbox with ${network ? 'the' : 'no'} network. Only changes to the workspace last, not those to ` +
    "$TMPDIR or $HOME. Protected files and git's hooks and config are read-only, and secrets such as .env look empty: never stage one with git."
  );
}

export function shellTool(siteFor: SiteFor, allow: Allowances, isSandboxed: boolean): Tool {
  const shell = existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
  // All that such a command can do is on this disk, where the agent can look for itself.
  const isContained = isSandboxed && !allow.network;

  return defineTool({
    name: 'run_shell',
    description: describe(isSandboxed, allow),
    input: z.object({
      command: z
        .string()
        .min(1)
        .max(BOUNDS.shellCharacters)
        .refine((text) => !text.includes('\0'), 'cannot hold a NUL character'),
      timeoutSeconds: z
        .number()
        .positive()
        .max(BOUNDS.shellSeconds)
        .nullish()
        .describe(`By default ${BOUNDS.commandSeconds}`),
    }),
    effect: 'write',
    needsApproval: !isSandboxed && !allow.unsandboxedShell,
    timeoutSeconds: BOUNDS.shellSeconds + SPARE_SECONDS,
    // Other words must not be a way round a run whose result is unknown.
    target: () => 'command run_shell',
    async run({ command, timeoutSeconds }, context) {
      const { signal } = context;
      const site = await siteFor(context, 'write');
      // The settings may be different by the time that it is recovered.
      await context.checkpoint({ isContained });
      if (signal.aborted) throw new PinholdError('not_run', 'It was stopped before it began.');

      const given = { run: [shell, '-c', command], timeoutSeconds: timeoutSeconds ?? undefined };
      const ended = await runShell(site, given, isSandboxed, signal).catch((error) => {
        if (signal.aborted && isContained) return INTERRUPTED;
        throw error;
      });
      if (ended.how === 'not_started') throw new Error(ended.output);
      if (ended.how === 'timed_out' && !isContained)
        throw new UnknownResult(ended.output.slice(-2_000));
      return resultOf(ended);
    },
    recover(_args, note) {
      if (note === null) return { happened: false };
      return z.object({ isContained: z.boolean() }).parse(note).isContained
        ? { happened: true, result: resultOf(INTERRUPTED) }
        : { happened: 'unknown' };
    },
  });
}
