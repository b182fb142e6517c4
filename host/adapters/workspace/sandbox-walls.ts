/** What a sandboxed command may see and change, in terms that each system's sandbox can carry out. */

import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Allowances } from './options.ts';
import { toolchainPaths } from './sandbox-toolchains.ts';
import { attempt, isWithin, linksOn, realPath, type Tree } from './tree.ts';

export interface Rule {
  /** A real path that exists. The rule holds below it too, until a deeper rule says otherwise. */
  path: string;
  access: 'write' | 'read' | 'hidden';
}

export interface Walls {
  /** `secrets` leaves the machine as it is, apart from the rules. `full` shows only what they name. */
  level: 'secrets' | 'full';
  root: string;
  network: boolean;
  /** Shallowest first. */
  rules: Rule[];
  /** The links that lead to what the rules show. */
  links: string[];
  /** Paths that must stay missing, or stay the links that they are. */
  reserved: string[];
}

/** Git runs what these name, outside any sandbox, the next time that a person uses it. */
const GIT_CONTROLS = ['hooks', 'config', 'config.worktree', 'commondir', 'modules', 'worktrees'];

const statsOf = (path: string) => attempt(() => lstatSync(path));
const exists = (path: string): boolean => statsOf(path) !== undefined;
const bytesAt = (path: string): Buffer | undefined =>
  statsOf(path)?.isFile() ? attempt(() => readFileSync(path)) : undefined;
const textAt = (path: string): string => bytesAt(path)?.toString().trim() ?? '';

export function accessAt(rules: readonly Rule[], path: string): Rule['access'] | undefined {
  return rules.findLast((rule) => isWithin(rule.path, path))?.access;
}

function rulesFor(access: Rule['access'], paths: readonly string[]): Rule[] {
  const real = paths.flatMap((path) => attempt(() => realPath(path)) ?? []);
  return [...new Set(real)].filter(exists).map((path) => ({ path, access }));
}

/** Of two rules for one path the later holds. A rule that changes nothing is left out. */
function inOrder(given: Rule[]): Rule[] {
  const byPath = new Map(given.map((rule) => [rule.path, rule]));
  const rules: Rule[] = [];
  for (const rule of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    if ((accessAt(rules, rule.path) ?? 'hidden') !== rule.access) rules.push(rule);
  }
  return rules;
}

/** A linked worktree's own records. An agent could have written `.git`, so they must point back. */
function worktreeRecords(dotGit: string): string | undefined {
  const named = /^gitdir: (.+)$/.exec(textAt(dotGit))?.[1];
  const folder = named && attempt(() => realPath(resolve(dirname(dotGit), named)));
  if (!folder || isWithin(dirname(dotGit), folder)) return undefined;
  return resolve(folder, textAt(join(folder, 'gitdir'))) === dotGit ? folder : undefined;
}

function repositoryOf(dotGit: string): string[] {
  const folder = worktreeRecords(dotGit);
  return folder ? [resolve(folder, textAt(join(folder, 'commondir')))] : [];
}

/**
 * A config whose very bytes are in the workspace's repository is one `git show` away. If it looked
 * empty, git would take it for changed, and commit it so. Git is not run: it obeys the agent's files.
 */
function isTrackedConfig(root: string, path: string): boolean {
  if (!isWithin(root, path) || !basename(path).startsWith('pinhold.')) return false;
  const dotGit = join(root, '.git');
  const [bytes, index] = [path, join(worktreeRecords(dotGit) ?? dotGit, 'index')].map(bytesAt);
  if (!bytes || !index) return false;
  return index.includes(createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest());
}

function hostRules({ root, hostFiles }: Tree): Rule[] {
  return rulesFor('hidden', hostFiles).map(({ path }) => ({
    path,
    access: isTrackedConfig(root, path) ? 'read' : 'hidden',
  }));
}

function gitControls(dotGit: string): string[] {
  if (statsOf(dotGit)?.isDirectory()) return GIT_CONTROLS.map((name) => join(dotGit, name));
  return exists(dotGit) ? [dotGit] : [];
}

export function secretsWalls(tree: Tree): Walls {
  const { root } = tree;
  const rules = inOrder([...rulesFor('write', ['/', root]), ...hostRules(tree)]);
  return { level: 'secrets', root, network: true, rules, links: [], reserved: [] };
}

export function fullWalls(
  tree: Tree,
  { network = false, read = [], write = [] }: Allowances,
  env: Record<string, string>,
  protectedPaths: readonly string[],
): Walls {
  const { root, hostFiles } = tree;
  const home = realPath(homedir());
  const dotGit = join(root, '.git');
  const writable = rulesFor('write', [root, ...write]);
  const isWritable = (path: string): boolean => accessAt(writable, path) === 'write';

  // An agent that could redirect a link would choose what is shown.
  const isFixed = (path: string): boolean => !linksOn(path).some(isWritable);
  const isShowable = ({ path }: Rule): boolean => !isWritable(path) && !tree.isHidden(path);
  const tools = [...toolchainPaths(root, env), ...repositoryOf(dotGit)].filter(isFixed);
  const [reads, writes] = [read.filter(isFixed), write.filter(isFixed)];

  const controls = gitControls(dotGit);
  const rules = inOrder([
    ...rulesFor('hidden', isWritable(home) || home === '/' ? [] : [home]),
    ...rulesFor('read', tools).filter((rule) => isShowable(rule) && !isWithin(rule.path, home)),
    ...rulesFor('read', reads).filter(isShowable),
    ...rulesFor('write', writes).filter(({ path }) => !tree.isHidden(path)),
    { path: root, access: 'write' },
    ...rulesFor('read', [...protectedPaths, ...controls]).filter(
      ({ path }) => isWritable(path) && !tree.isHidden(path),
    ),
    ...hostRules(tree),
  ]);

  const guarded = [...hostFiles, ...controls];
  const missing = guarded.flatMap((path) => attempt(() => realPath(path)) ?? []);
  const reserved = [...missing.filter((path) => !exists(path)), ...guarded.flatMap(linksOn)];
  const links = [...tools, ...reads, ...writes, homedir()].flatMap(linksOn);
  return {
    level: 'full',
    root,
    network,
    rules,
    links: [...new Set(links)],
    reserved: [...new Set(reserved)].filter((path) => accessAt(rules, path) === 'write'),
  };
}

/** Folders whose renaming would carry a hidden or read-only path out from under its rule. */
export function pinnedFolders({ rules, reserved }: Walls): string[] {
  const held = rules.filter(({ access }) => access !== 'write').map(({ path }) => path);
  const pinned = new Set<string>();
  for (const path of [...held, ...reserved]) {
    for (let folder = dirname(path); folder !== '/'; folder = dirname(folder)) {
      if (accessAt(rules, dirname(folder)) === 'write' && exists(folder)) pinned.add(folder);
    }
  }
  return [...pinned].sort();
}

export function linkTarget(path: string): string | undefined {
  return attempt(() => readlinkSync(path));
}
