/** A workspace on this machine's disk: one shared folder, or a tree for each commitment. */

import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { checkOptions } from '../../kernel/check-input.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import type { Tool } from '../tools/port.ts';
import { compareWith, takeBaseline, touchedIn } from './baseline.ts';
import { commandTools, runIn } from './commands.ts';
import {
  type CommandSettings,
  type PerCommitmentWorkspaceOptions,
  type SharedWorkspaceOptions,
  type WorkspaceOptions,
  workspaceOptionsSchema,
} from './options.ts';
import type { Workspace } from './port.ts';
import { notStarted } from './process.ts';
import { readTools } from './read-tools.ts';
import { steadyFiles } from './scan.ts';
import { attempt, type HostFiles, realPath, Tree, type TreeFor } from './tree.ts';
import { Trees } from './trees.ts';
import { writeTools } from './write-tools.ts';

type Checks = Pick<Workspace, 'runCommand' | 'scan' | 'baseline' | 'compare' | 'touched'>;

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

function toolsOn(treeFor: TreeFor, base: string, settings: CommandSettings): Tool[] {
  return [...readTools(treeFor), ...writeTools(treeFor, base), ...commandTools(treeFor, settings)];
}

function checksOn(open: () => Promise<Tree>, settings: CommandSettings): Checks {
  return {
    async runCommand({ command, timeoutSeconds }, signal) {
      const { exitCode, output } = await open().then(
        ({ root }) => runIn(root, settings, { run: command, timeoutSeconds }, signal),
        (error) => notStarted(messageOf(error)),
      );
      return { exitCode, output };
    },
    scan: async (by) => steadyFiles(await open(), by, settings.volatile ?? []),
    baseline: async (protect, unverified = []) => takeBaseline(await open(), protect, unverified),
    touched: async (baseline, protect) => touchedIn(await open(), baseline, protect),
    compare: async (baseline, protect) => compareWith(await open(), baseline, protect),
  };
}

function shared(options: SharedWorkspaceOptions, host: HostFiles): Workspace {
  const root = folderAt('root', options.root, host);
  const open = async (): Promise<Tree> => new Tree(root, host);

  const workspace: Workspace = {
    tools: toolsOn(open, root, options),
    ...checksOn(open, options),
    perCommitment: false,
    of: () => workspace,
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

function perCommitment(options: PerCommitmentWorkspaceOptions, host: HostFiles): Workspace {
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
    tools: toolsOn(treeFor, join(home, 'workspaces'), options),
    ...checksOn(withoutTree, options),
    perCommitment: true,
    of: (commitment) => ({ ...workspace, ...checksOn(() => trees.open(commitment), options) }),
    checkpoint: (commitment, signal) => trees.checkpoint(commitment, signal),
    discard: (commitment) => trees.discard(commitment),
  };
  return workspace;
}

export async function openWorkspace(
  options: WorkspaceOptions,
  { data, secrets }: HostFiles,
): Promise<Workspace> {
  const named = z.object({ workspace: workspaceOptionsSchema });
  const checked = checkOptions(named, { workspace: options }).workspace;

  // Resolved now, in case the process changes its working folder later.
  const host = { data: data && resolve(data), secrets: secrets.map((secret) => resolve(secret)) };
  return checked.perCommitment ? perCommitment(checked, host) : shared(checked, host);
}
