/** Decides what stands between a command and the machine, and runs it there. */

import { messageOf } from '../../kernel/errors.ts';
import { argvOf } from './argv.ts';
import { commandEnvironment, shellEnvironment } from './environment.ts';
import { BOUNDS } from './limits.ts';
import type { CommandOptions, CommandSettings } from './options.ts';
import { type Ended, type Launch, notStarted, runProcess } from './process.ts';
import { type Protection, protectedPaths } from './protection.ts';
import { findSandbox, runWithin } from './sandbox.ts';
import { fullWalls, secretsWalls } from './sandbox-walls.ts';
import type { Tree } from './tree.ts';

type Command = Pick<CommandOptions, 'run' | 'timeoutSeconds' | 'env' | 'isolation'>;

/** Where a command runs, and for which work. */
export interface Site {
  tree: Tree;
  settings: CommandSettings;
  protections: Protection[];
}

function launchOf(root: string, { run, timeoutSeconds }: Command, env: Launch['env']): Launch {
  return {
    argv: argvOf(run),
    cwd: root,
    env: { PWD: root, ...env },
    timeoutSeconds: timeoutSeconds ?? BOUNDS.commandSeconds,
  };
}

/** With the host's own rights, unless the operator's wrapper takes them away. */
function runPlainly(
  launch: Launch,
  settings: CommandSettings,
  signal: AbortSignal,
): Promise<Ended> {
  const wrapper = (settings.sandbox ?? []).map((word) => word.split('{root}').join(launch.cwd));
  return runProcess({ ...launch, argv: [...wrapper, ...launch.argv] }, signal);
}

async function runFullyIsolated(
  launch: Launch,
  { tree, settings, protections }: Site,
  signal: AbortSignal,
): Promise<Ended> {
  const sandbox = await findSandbox('full', tree.root);
  if ('problem' in sandbox) return notStarted(`It needs a sandbox. ${sandbox.problem}`);

  const all = await Promise.all(protections.map((one) => protectedPaths(tree, one)));
  const paths = all.flat().sort((a, b) => a.length - b.length);
  const held = paths.slice(0, BOUNDS.readOnlyPaths);
  const walls = fullWalls(tree, settings.allow ?? {}, launch.env, held);
  const ended = await runWithin(sandbox, walls, launch, signal);
  if (held.length === paths.length) return ended;

  const remark = `Only ${held.length} of ${paths.length} protected files were read-only. Change none of them.`;
  return { ...ended, output: `${ended.output}\n[${remark}]` };
}

/** A check or a declared command. Rejects only when aborted. */
export async function runDeclared(
  site: Site,
  command: Command,
  signal: AbortSignal,
): Promise<Ended> {
  const { tree, settings } = site;
  const isolation = command.isolation ?? settings.isolation ?? 'secrets';
  try {
    const env = commandEnvironment({ ...settings.env, ...command.env });
    const launch = launchOf(tree.root, command, env);
    if (isolation === 'full') return await runFullyIsolated(launch, site, signal);

    const isWanted = isolation === 'secrets' && !settings.sandbox?.length;
    const sandbox = isWanted ? await findSandbox('secrets', tree.root) : undefined;
    return await (sandbox && 'program' in sandbox
      ? runWithin(sandbox, secretsWalls(tree), launch, signal)
      : runPlainly(launch, settings, signal));
  } catch (error) {
    signal.throwIfAborted();
    return notStarted(messageOf(error));
  }
}

/** A command of the agent's own. */
export function runShell(
  site: Site,
  command: Command,
  isSandboxed: boolean,
  signal: AbortSignal,
): Promise<Ended> {
  const { tree, settings } = site;
  const launch = launchOf(tree.root, command, shellEnvironment(settings.env, settings.allow?.env));
  return isSandboxed
    ? runFullyIsolated({ ...launch, isShell: true }, site, signal)
    : runPlainly(launch, settings, signal);
}
