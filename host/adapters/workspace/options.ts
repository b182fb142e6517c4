/** How an operator describes a workspace. Light enough to import wherever settings are read. */

import { z } from 'zod';
import { messageOf } from '../../kernel/errors.ts';
import { objectionRouteSchema } from '../tools/port.ts';
import { argvOf } from './argv.ts';

export type Allowances = z.output<typeof allowSchema>;
export type CommandOptions = z.output<typeof commandSchema>;
export type CommandSettings = z.output<typeof commandSettingsSchema>;

export interface SharedWorkspaceOptions extends CommandSettings {
  root: string;
  perCommitment?: false;
  template?: undefined;
}

export interface PerCommitmentWorkspaceOptions extends CommandSettings {
  perCommitment: true;
  /** Each commitment's tree starts as a copy of this folder. */
  template?: string;
  root?: undefined;
}

export type WorkspaceOptions = SharedWorkspaceOptions | PerCommitmentWorkspaceOptions;

/** All but where the workspace is. */
export function commandSettingsOf(
  workspace: string | WorkspaceOptions | undefined,
): CommandSettings {
  if (typeof workspace !== 'object') return {};
  const { root: _root, perCommitment: _each, template: _template, ...settings } = workspace;
  return settings;
}

export function needsFullSandbox({ isolation, commands = {} }: CommandSettings): boolean {
  return [isolation, ...Object.values(commands).map((one) => one.isolation)].includes('full');
}

const FILE_TOOLS = ['list_files', 'read_file', 'search_files', 'write_file', 'edit_file'];

const envSchema = z.record(
  z.string().regex(/^[^=\0]+$/),
  z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }).transform(String),
);

const runSchema = z
  .union([z.string(), z.array(z.string())], { error: 'must be a command or a list of arguments' })
  .superRefine((run, context) => {
    try {
      if (!argvOf(run)[0]) context.addIssue('must name a program');
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  });

/** How far a check or a declared command is kept from the machine, where there is a sandbox. */
export const isolationSchema = z.preprocess(
  (value) => (typeof value === 'string' ? value.toLowerCase() : value),
  z.enum(['none', 'secrets', 'full']),
);

const namesSchema = z.array(z.string().regex(/^[^\0]+$/, { error: 'must be a name' })).optional();

/** What the shell may do beyond the workspace. */
const allowSchema = z.strictObject({
  network: z.boolean().optional(),
  read: namesSchema,
  write: namesSchema,
  /** The names in the workspace's `env` that it gets. */
  env: namesSchema,
  /** Where there is no sandbox, run its commands with the host's rights and ask nobody. */
  unsandboxedShell: z.boolean().optional(),
});

const commandSchema = z.strictObject({
  /** A program and its arguments. There is no shell. */
  run: runSchema,
  description: z.string().optional(),
  /** Running it twice does no harm, so it is run again after an interruption. */
  repeatable: z.boolean().optional(),
  /** A `read` needs no commitment. The default is `write`. */
  effect: z.enum(['read', 'write']).optional(),
  timeoutSeconds: z.number().positive().max(14_400).optional(),
  needsApproval: z.boolean().optional(),
  /** A verifier judges each run before it starts. */
  needsReview: z.boolean().optional(),
  /** Who gets a run that the review does not pass. */
  onObjection: objectionRouteSchema.optional(),
  /** Lets the agent append arguments of its own. */
  allowArgs: z.boolean().optional(),
  isolation: isolationSchema.optional(),
  env: envSchema.optional(),
});

const commandSettingsSchema = z.object({
  /** Each becomes a tool of that name. */
  commands: z.record(z.string(), commandSchema).optional(),
  /** Offers `run_shell`. */
  shell: z.boolean().optional(),
  allow: allowSchema.optional(),
  /** `secrets`, the default, hides the host's files. `full` is the shell's sandbox. */
  isolation: isolationSchema.optional(),
  /** Put in front of every command and command check. `{root}` stands for the folder. */
  sandbox: z.array(z.string()).optional(),
  /** Globs of files that change by themselves, such as logs. A change to one voids no pass. */
  volatile: z.array(z.string().min(1)).optional(),
  /** Added to the environment of every command and command check. */
  env: envSchema.optional(),
});

export const workspaceOptionsSchema = z
  .strictObject({
    root: z.string().min(1).optional(),
    perCommitment: z.boolean().optional(),
    template: z.string().min(1).optional(),
    ...commandSettingsSchema.shape,
  })
  .superRefine((options, context) => {
    const { root, perCommitment, template, sandbox, commands = {} } = options;
    const problem = (message: string, ...path: string[]): void =>
      context.addIssue({ code: 'custom', path, message });

    if (perCommitment && root) problem('does not go with perCommitment; use template', 'root');
    if (!perCommitment && !root) problem('is missing. Give a folder, or set perCommitment', 'root');
    if (!perCommitment && template) problem('needs perCommitment: true', 'template');
    if (sandbox?.length && needsFullSandbox(options))
      problem('does not go with isolation: full. Keep one of them', 'sandbox');
    for (const name of Object.keys(commands)) {
      if (FILE_TOOLS.includes(name))
        problem('is a file tool. Choose another name', 'commands', name);
      if (!/^[\w-]{1,64}$/.test(name)) {
        problem('the name must be 1 to 64 letters, digits, "_" or "-"', 'commands', name);
      }
    }
  })
  // The rules above leave only the two forms.
  .transform((options) => options as WorkspaceOptions);
