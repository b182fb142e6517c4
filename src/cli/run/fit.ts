/** Refuses a command check that could never pass and a `--protect` that guards nothing, before any spend. */

import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { isCommand } from '../../../actors/pins/checks.ts';
import { splitCommand } from '../../../host/adapters/workspace/argv.ts';
import type { CommandSettings } from '../../../host/adapters/workspace/options.ts';
import { protectedFiles } from '../../../host/adapters/workspace/protect.ts';
import { Tree } from '../../../host/adapters/workspace/tree.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { isProgram } from '../../../host/kernel/folder.ts';
import { isFile } from '../../config/load.ts';
import type { Setup } from '../../config/setup.ts';
import type { Task } from './task.ts';

function checkProblem(
  command: string | string[],
  root: string,
  { env }: CommandSettings,
): string | undefined {
  const [program = ''] = typeof command === 'string' ? splitCommand(command) : command;
  if (!program.includes('/')) {
    const folders = (env?.PATH ?? process.env.PATH ?? '/usr/bin:/bin').split(delimiter);
    if (folders.some((folder) => isProgram(resolve(root, folder, program)))) return undefined;

    const fix = isFile(resolve(root, program))
      ? `For the file in the workspace, write ./${program}.`
      : 'Check its spelling, or install it.';
    return `the program "${program}" is not on the PATH. ${fix}`;
  }

  const path = resolve(root, program);
  if (isProgram(path)) return undefined;
  return existsSync(path)
    ? `${path} is not executable. Use chmod +x, or put its interpreter in front.`
    : `there is no program ${path}. Check the path, or wrap it in sh -c '…' if the task is to create it.`;
}

async function protectProblems(patterns: readonly string[], tree: Tree): Promise<string[]> {
  const exceptions = patterns.filter((pattern) => pattern.startsWith('!'));
  const rules = patterns.filter((pattern) => !exceptions.includes(pattern));
  if (rules.length === 0 && exceptions.length > 0)
    return ['a pattern with "!" only makes an exception. Add one that names the files to keep.'];

  const problems: string[] = [];
  for (const rule of rules) {
    if ((await protectedFiles(tree, [rule, ...exceptions], () => false)).size > 0) continue;
    const besides = exceptions.length > 0 ? ' besides the exceptions' : '';
    problems.push(
      `"${rule}" matches no file in ${tree.root}${besides}, so it would protect nothing. ` +
        'Write it from that folder, with forward slashes, as in "test/**".',
    );
  }
  return problems;
}

export async function assertTermsFit(setup: Setup, task: Task): Promise<void> {
  const { workspace, checks = [] } = setup.agents.find(({ id }) => id === task.agent) ?? {};
  const options = typeof workspace === 'object' ? workspace : undefined;
  const root = options?.perCommitment ? options.template : task.folder;
  if (root === undefined || !existsSync(root)) return;

  // What a sandbox can run is not to be seen from outside it.
  const problemsOf = (commands: (string | string[])[]): string[] =>
    options?.sandbox?.length
      ? []
      : commands.flatMap((command) => checkProblem(command, root, options ?? {}) ?? []);
  const configured = checks.filter(isCommand).map(({ command }) => command);
  const ofProtect = await protectProblems(task.protect ?? [], new Tree(root, setup));

  const lines = [
    ...problemsOf(configured).map((problem) => `${setup.file}: checks: ${problem}`),
    ...problemsOf(task.check ?? []).map((problem) => `--check: ${problem}`),
    ...ofProtect.map((problem) => `--protect: ${problem}`),
  ];
  if (lines.length > 0) throw new PinholdError('invalid_input', lines.join('\n'));
}
