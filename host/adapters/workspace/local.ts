/** A workspace on this machine's disk: one shared folder, or a tree for each commitment. */

import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { checkOptions } from '../../kernel/check-input.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { runningPrograms, type Tool } from '../tools/port.ts';
import { compareWith, openBaseline, takeBaseline, thinned, touchedSince } from './baseline.ts';
import { commandTools, type SiteFor } from './commands.ts';
import { runDeclared } from './launcher.ts';
import { moveTools } from './move-tools.ts';
import {
  type CommandSettings,
  needsFullSandbox,
  type WorkspaceOptions,
  workspaceOptionsSchema,
} from './options.ts';
import type { SharedStorage, Workspace } from './port.ts';
import { notStarted } from './process.ts';
import type { ProtectionOf } from './protection.ts';
import { readTools } from './read-tools.ts';
import { rulesAt } from './rules-file.ts';
import { findSandbox } from './sandbox.ts';
import { steadyFiles } from './scan.ts';
import { shellTool } from './shell-tool.ts';
import { attempt, type HostFiles, isWithin, realPath, Tree, type TreeFor } from './tree.ts';
import { copyTree, type Trees, treesIn } from './trees.ts';
import { writeTools } from './write-tools.ts';

const UNPROTECTED: ProtectionOf = () => ({ protect: [], baseline: undefined });

function folderAt(field: string, given: string, host: HostFiles): string {
  const bad = (problem: string): PinholdError =>
    new PinholdError('bad_config', `${field}: "${given}" ${problem}`);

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
  /** Set in a cluster. */
  storage?: SharedStorage;
}

/** All that differs between one shared folder and a tree for each commitment. */
interface Layout extends Trees, Pick<Workspace, 'rules' | 'copyTo' | 'perCommitment'> {
  /** The folder that holds every tree. */
  base: string;
  assertShared: (() => void) | undefined;
}

async function toolsOn(
  siteFor: SiteFor,
  { base, open }: Layout,
  settings: CommandSettings,
  isStopped: boolean,
): Promise<Tool[]> {
  const treeFor: TreeFor = ({ commitments }, access) => open(commitments.at(-1), access);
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
    ...(settings.shell
      ? [runningPrograms(shellTool(siteFor, settings.allow ?? {}, isSandboxed))]
      : []),
  ];
  const declared = commandTools(siteFor, settings).map(runningPrograms);
  return [...builtIn.filter(({ name }) => !declared.some((one) => one.name === name)), ...declared];
}

function oneFolder(given: string, host: HostFiles, storage?: SharedStorage): Layout {
  const root = folderAt('workspace.root', given, host);
  const assertShared = storage?.watch(root);
  return {
    base: root,
    assertShared,
    async open() {
      assertShared?.();
      return new Tree(root, host);
    },
    rules: () => rulesAt(root, host),
    copyTo: (folder, backup) =>
      copyTree(new Tree(root, { ...host, secrets: [...host.secrets, backup] }), folder),
    perCommitment: false,
    checkpoint: async () => {},
    discard: async () => {},
  };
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

/** In a cluster, the trees' home is hidden from each of them as the data folder is on one host. */
function sharedHome({ home: given }: SharedStorage, host: HostFiles): [string, HostFiles] {
  if (given === undefined) {
    throw new PinholdError(
      'bad_config',
      'workspace.perCommitment: in a cluster, set cluster.workspaces to a folder on storage that all hosts share.',
    );
  }
  const home = folderAt('cluster.workspaces', given, { data: undefined, secrets: [] });
  const { data, secrets } = host;
  if (data !== undefined && isWithin(realPath(data), home)) return [home, host];
  return [home, { ...host, data: home, secrets: data ? [...secrets, data] : secrets }];
}

function ownTrees(given: string | undefined, files: HostFiles, storage?: SharedStorage): Layout {
  const [home, host] = storage
    ? sharedHome(storage, files)
    : [files.data ?? scratchFolder(), files];
  const template = given && folderAt('workspace.template', given, host);
  const assertShared = storage?.watch(home);
  return {
    ...treesIn(home, template, host, assertShared),
    base: join(home, 'workspaces'),
    assertShared,
    rules: () => (template ? rulesAt(template, host) : ''),
    perCommitment: true,
  };
}

export async function openWorkspace(
  options: WorkspaceOptions,
  { data, secrets, protectionOf = UNPROTECTED, isStopped = false, storage }: Surroundings,
): Promise<Workspace> {
  const named = z.object({ workspace: workspaceOptionsSchema });
  const checked = checkOptions(named, { workspace: options }).workspace;

  // Resolved now, in case the process changes its working folder later.
  const host: HostFiles = {
    data: data && resolve(data),
    secrets: secrets.map((secret) => resolve(secret)),
    marks: storage?.marks,
  };
  if (storage?.home && !checked.perCommitment) host.secrets = [...host.secrets, storage.home];
  const { read = [], write = [] } = checked.allow ?? {};
  const absolute = (paths: string[]): string[] => paths.map((path) => resolve(path));
  const settings = {
    ...checked,
    allow: { ...checked.allow, read: absolute(read), write: absolute(write) },
  };

  const layout = checked.perCommitment
    ? ownTrees(checked.template, host, storage)
    : oneFolder(checked.root, host, storage);
  const { open, assertShared, base: _, ...common } = layout;
  const siteFor: SiteFor = async ({ commitments }, access) => ({
    tree: await open(commitments.at(-1), access),
    settings,
    protections: commitments.map(protectionOf),
  });
  const tools = await toolsOn(siteFor, layout, settings, isStopped);

  function of(id?: string): Workspace {
    /** Storage that went away during a look leaves what seems to be an empty folder. */
    const look = async <T>(at: (tree: Tree) => Promise<T>): Promise<T> =>
      at(await open(id, 'write')).finally(assertShared);
    const hasFolder = id !== undefined || !layout.perCommitment;

    return {
      ...common,
      ...(hasFolder && { folder: async () => (await open(id, 'write')).root }),
      tools,
      of,
      async runCommand({ command: run, timeoutSeconds }, signal) {
        const { exitCode, output } = await siteFor({ commitments: id ? [id] : [] }, 'write').then(
          (site) => runDeclared(site, { run, timeoutSeconds }, signal),
          (error) => notStarted(messageOf(error)),
        );
        return { exitCode, output };
      },
      scan: (by) => look((tree) => steadyFiles(tree, by, settings.volatile ?? [])),
      baseline: (protect, unverified = []) =>
        look((tree) => takeBaseline(tree, protect, unverified)),
      thinned: (baseline) => look((tree) => thinned(tree, baseline)),
      touched: (baseline, protect) =>
        look(async (tree) => touchedSince(tree, await openBaseline(baseline), protect)),
      compare: (...what) => look((tree) => compareWith(tree, ...what)),
    };
  }
  return of();
}
