/** Decides a task's hidden checks, once the host is closed and no model can hear of them. */

import { randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { canonical, type Json } from '../../actors/kernel/json.ts';
import { headline } from '../../actors/kernel/text.ts';
import { runDeclared } from '../../host/adapters/workspace/launcher.ts';
import type { CommandSettings } from '../../host/adapters/workspace/options.ts';
import { attempt, Tree } from '../../host/adapters/workspace/tree.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { inFolder } from '../../host/kernel/folder.ts';
import { type HiddenCheck, patternOf, type Task } from './task.ts';

const SCRIPT_SECONDS = 30;

/** Globals, so that a script is free to declare the same names. */
const PREAMBLE =
  "globalThis.assert = (await import('node:assert/strict')).default;" +
  "globalThis.read = await import('node:fs').then((fs) => (path) => fs.readFileSync(path, 'utf8').replaceAll('\\r\\n', '\\n'));";

export interface CheckResult {
  name: string;
  passed: boolean;
  problem: string | null;
}

/** What the agent left behind, and how code in it may be run. */
export interface Work {
  root: string;
  reply: string;
  settings: CommandSettings;
}

const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
const quoted = (text: string): string => JSON.stringify(headline(text, 120));

function jsonProblem(text: string, wanted: Json): string | undefined {
  try {
    const found = canonical(JSON.parse(text));
    return found === canonical(wanted) ? undefined : `is ${headline(found)}`;
  } catch {
    return 'is not JSON';
  }
}

function textProblem(check: HiddenCheck, text: string, original = ''): string | undefined {
  const { contains, lacks, matches, equals, json, unchanged } = check;
  const isSame = (other: string): boolean => text.trimEnd() === plain(other).trimEnd();

  const missing = contains?.find((piece) => !text.includes(piece));
  if (missing) return `lacks ${quoted(missing)}`;
  const unwanted = lacks?.find((piece) => text.includes(piece));
  if (unwanted) return `contains ${quoted(unwanted)}`;
  const unmatched = matches?.find((source) => !patternOf(source).test(text));
  if (unmatched) return `does not match /${unmatched}/`;
  if (equals !== undefined && !isSame(equals)) return `is ${quoted(text)}`;
  if (unchanged && !isSame(original)) return 'was changed';
  return json === undefined ? undefined : jsonProblem(text, json);
}

function contentProblem(task: Task, check: HiddenCheck, work: Work): string | undefined {
  const { file } = check;
  if (file === undefined) {
    const problem = textProblem(check, plain(work.reply));
    return problem && `The reply ${problem}`;
  }

  const path = join(work.root, file);
  const text = attempt(() => (statSync(path).isFile() ? readFileSync(path, 'utf8') : undefined));
  const problem =
    text === undefined ? 'is missing' : textProblem(check, plain(text), task.files[file]);
  return problem && `${file} ${problem}`;
}

/** The script is never written to disk, where another run's commands might come across it. */
async function scriptProblem(
  script: string,
  { root, settings }: Omit<Work, 'reply'>,
  signal: AbortSignal,
): Promise<string | undefined> {
  // Code under test that calls process.exit(0) must not pass for a script that ran to its end.
  const end = randomUUID();
  const source = `${PREAMBLE}${script}\n;process.stdout.write('${end}', () => process.exit());`;
  const node = settings.sandbox?.length ? 'node' : process.execPath;
  const run = [node, '--input-type=module', '--eval', source];

  const site = {
    tree: new Tree(root, { data: undefined, secrets: [] }),
    settings,
    protections: [],
  };
  const ended = await runDeclared(site, { run, timeoutSeconds: SCRIPT_SECONDS }, signal);
  const { exitCode, output } = ended;
  if (exitCode === 0) return output.includes(end) ? undefined : 'The script exited before its end';
  const thrown = /^\w*Error\b.*?(?=\n\s+at )/ms.exec(output)?.[0];
  return headline(thrown ?? output.slice(-300), 300) || `The script exited with ${exitCode}`;
}

/** A sandbox that cannot run Node would fail every task, after the models had been paid. */
export async function assertScriptsRun(
  settings: CommandSettings,
  signal: AbortSignal,
): Promise<void> {
  const problem = await inFolder({}, (root) => scriptProblem('', { root, settings }, signal));
  if (!problem) return;
  throw new PinholdError(
    'bad_config',
    `workspace.sandbox: must be able to run \`node\`, for the tasks' script checks. ${problem}`,
  );
}

export async function score(task: Task, work: Work, signal: AbortSignal): Promise<CheckResult[]> {
  // Files are read first, since a script runs the agent's code, which may change them.
  const problems = task.checks.map((check) =>
    check.script ? undefined : contentProblem(task, check, work),
  );
  for (const [index, { script }] of task.checks.entries()) {
    if (script) problems[index] = await scriptProblem(script, work, signal);
  }
  return task.checks.map(({ name }, index) => ({
    name,
    passed: problems[index] === undefined,
    problem: problems[index] ?? null,
  }));
}
