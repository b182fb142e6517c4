/** A workspace on this machine's disk: one shared folder, or a tree for each commitment. */

import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { checkOptions } from '../../kernel/check-input.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import type { Tool } from '../tools/port.ts';
import { compareWith, takeBaseline, thinned, touchedIn } from './baseline.ts';
import { commandTools, type SiteFor } from './commands.ts';
import { runDeclared } from './launcher.ts';
import { moveTools } from './move-tools.ts';
import {
  type CommandSettings,
  needsFullSandbox,
  type PerCommitmentWorkspaceOptions,
  type SharedWorkspaceOptions,
  type WorkspaceOptions,
  workspaceOptionsSchema,
} from './options.ts';
import type { Workspace } from './port.ts';
import { notStarted } from './process.ts';
import type { Protection, ProtectionOf } from './protection.ts';
import { readTools } from './read-tools.ts';
import { rulesAt } from './rules-file.ts';
import { findSandbox } from './sandbox.ts';
import { steadyFiles } from './scan.ts';
import { shellTool } from './shell-tool.ts';
import { attempt, type HostFiles, realPath, Tree, type TreeFor } from './tree.ts';
import { copyTree, Trees } from './trees.ts';
import { writeTools } from './write-tools.ts';

type Checks = Pick<
  Workspace,
  'runCommand' | 'scan' | 'baseline' | 'compare' | 'touched' | 'thinned'
>;

const UNPROTECTED: ProtectionOf = () => ({ protect: [], baseline: undefined });

function folderAt(field: string, given: string, host: HostFiles): string {
  const bad = (problem: string): PinholdError =>
    new PinholdError('bad_config', `workspace.${field}: "${given}" ${problem}`);

  const stats = given.includes('\0') ? undefined : attempt(() => statSync(given));
  if (!stats) throw bad('does not exist. Create it, or name another folder.');
  if (!stats.isDirectory()) throw bad('is not a folder. Name a folder.');

  const path = realPath(resolve(given));
  if (host.data !== undefined && realPath(host.data) === path) {
    throw bad('is also the data folder. Keep the data in a folder of its own, such as .pinhold.');
  }
  if (new Tree(path, host).isHidden(path)) throw bad('is listed under secrets. Name another.');
  return path;
}

/** What the host tells a workspace. */
export interface Surroundings extends HostFiles {
  protectionOf?: ProtectionOf;
  /** Set where no command will run. */
  isStopped?: boolean;
}

interface Fittings {
  host: HostFiles;
  protectionOf: ProtectionOf;
  isStopped: boolean;
}

async function toolsOn(
  treeFor: TreeFor,
  base: string,
  settings: CommandSettings,
  { protectionOf, isStopped }: Fittings,
): Promise<Tool[]> {
  const siteFor: SiteFor = async (context, access) => ({
    tree: await treeFor(context, access),
    settings,
    protections: context.commitments.map(protectionOf),
  });

  const isRequired = needsFullSandbox(settings) && !isStopped;
  const sandbox = settings.shell || isRequired ? await findSandbox('full', base) : undefined;
  if (isRequired && sandbox && 'problem' in sandbox) {
    const message = `workspace.isolation: "full" needs a sandbox. ${sandbox.problem} ${sandbox.fix}`;
    throw new PinholdError('bad_config', message);
  }

  const isSandboxed = sandbox !== undefined && 'program' in sandbox;
  const builtIn = [
    ...readTools(treeFor),
    ...writeTools(treeFor, base),
    ...moveTools(siteFor, base),
    ...(settings.shell ? [shellTool(siteFor, settings.allow ?? {}, isSandboxed)] : []),
  ];
  const declared = commandTools(siteFor, settings);
  return [...builtIn.filter(({ name }) => !declared.some((one) => one.name === name)), ...declared];
}

function checksOn(
  open: () => Promise<Tree>,
  settings: CommandSettings,
  protections: () => Protection[] = () => [],
): Checks {
  return {
    async runCommand({ command: run, timeoutSeconds }, signal) {
      const { exitCode, output } = await open().then(
        (tree) =>
          runDeclared(
            { tree, settings, protections: protections() },
            { run, timeoutSeconds },
            signal,
          ),
        (error) => notStarted(messageOf(error)),
      );
      return { exitCode, output };
    },
    scan: async (by) => steadyFiles(await open(), by, settings.volatile ?? []),
    baseline: async (protect, unverified = []) => takeBaseline(await open(), protect, unverified),
    thinned: async (baseline) => thinned(await open(), baseline),
    touched: async (baseline, protect) => touchedIn(await open(), baseline, protect),
    compare: async (...what) => compareWith(await open(), ...what),
  };
}

async function shared(options: SharedWorkspaceOptions, fittings: Fittings): Promise<Workspace> {
  const { host, protectionOf } = fittings;
  const root = folderAt('root', options.root, host);
  const open = async (): Promise<Tree> => new Tree(root, host);

  const workspace: Workspace = {
    tools: await toolsOn(open, root, options, fittings),
    ...checksOn(open, options),
    rules: () => rulesAt(root, host),
    folder: async () => root,
    copyTo: (folder, backup) =>
      copyTree(new Tree(root, { ...host, secrets: [...host.secrets, backup] }), folder),
    perCommitment: false,
    of: (id) => ({ ...workspace, ...checksOn(open, options, () => [protectionOf(id)]) }),
    checkpoint: async () => {},
    discard: async () => {},
  };
  return workspace;
}

let scratch: string | undefined;

/** A host that keeps no data keeps no trees either, beyond the life of its process. */
function scratchFolder(): string {
  if (scratch === undefined) {
    const folder = mkdtempSync(join(tmpdir(), 'pinhold-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    scratch = folder;
  }
  return mkdtempSync(join(scratch, 'trees-'));
}

async function perCommitment(
  options: PerCommitmentWorkspaceOptions,
  fittings: Fittings,
): Promise<Workspace> {
  const { host, protectionOf } = fittings;
  const template = options.template && folderAt('template', options.template, host);
  const home = host.data ?? scratchFolder();
  const trees = new Trees(home, template, host);

  const withoutTree = async (): Promise<never> => {
    throw new Error('Each commitment has its own workspace, and this has none. Commit first.');
  };
  const treeFor: TreeFor = ({ commitments }, access) => {
    const commitment = commitments.at(-1);
    if (commitment !== undefined) return trees.open(commitment);
    return access === 'read' ? trees.blank() : withoutTree();
  };

  const workspace: Workspace = {
    tools: await toolsOn(treeFor, join(home, 'workspaces'), options, fittings),
    ...checksOn(withoutTree, options),
    rules: () => (template ? rulesAt(template, host) : ''),
    perCommitment: true,
    of: (id) => ({
      ...workspace,
      folder: async () => (await trees.open(id)).root,
      ...checksOn(
        () => trees.open(id),
        options,
        () => [protectionOf(id)],
      ),
    }),
    checkpoint: (commitment, signal) => trees.checkpoint(commitment, signal),
    discard: (commitment) => trees.discard(commitment),
  };
  return workspace;
}

export async function openWorkspace(
  options: WorkspaceOptions,
  { data, secrets, protectionOf = UNPROTECTED, isStopped = false }: Surroundings,
): Promise<Workspace> {
  const named = z.object({ workspace: workspaceOptionsSchema });
  const checked = checkOptions(named, { workspace: options }).workspace;

  // Resolved now, in case the process changes its working folder later.
  const host = { data: data && resolve(data), secrets: secrets.map((secret) => resolve(secret)) };
  const { read = [], write = [] } = checked.allow ?? {};
  const absolute = (paths: string[]): string[] => paths.map((path) => resolve(path));
  const settings = {
    ...checked,
    allow: { ...checked.allow, read: absolute(read), write: absolute(write) },
  };

  const fittings = { host, protectionOf, isStopped };
  return settings.perCommitment ? perCommitment(settings, fittings) : shared(settings, fittings);
}
