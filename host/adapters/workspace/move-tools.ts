/** Moving and deleting. Each is one rename, and notes first what it renames, so a crash leaves no doubt. */

import { lstatSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { defineTool, type Recovery, type Tool, type ToolContext } from '../tools/port.ts';
import type { SiteFor } from './commands.ts';
import { explaining } from './contents.ts';
import { flushFolder } from './durable.ts';
import { withPathLock } from './path-lock.ts';
import { assertUnprotected } from './protection.ts';
import { pathSchema } from './read-tools.ts';
import { attempt, isWithin, linksOn, MANAGED_FOLDERS, realPath, type Tree } from './tree.ts';
import { walk } from './walk.ts';
import { targetOf, temporaryFor, unlessInterrupted } from './write-tools.ts';

const REPOSITORIES = ['.git', '.hg', '.svn'];

const noteSchema = z.object({ identity: z.string(), result: z.record(z.string(), z.json()) });

/** A deletion has no `to`. */
interface Move {
  from: string;
  to?: string;
  recursive?: boolean | null;
}

const quoted = (given: string): string => `"${headline(given)}"`;

/** A rename keeps this. The number alone would not do, as a new file may be given it again. */
function identityAt(path: string): string | undefined {
  const stats = attempt(() => lstatSync(path, { bigint: true }));
  return stats && `${stats.ino} ${stats.birthtimeNs} ${stats.isDirectory()}`;
}

/** The entry itself: a link is moved or deleted, and never what it leads to. */
function entryOf(tree: Tree, given: string): string {
  if (given.includes('\0')) throw new Error('A path cannot hold a NUL character.');
  const written = resolve(tree.root, given);
  if (written === tree.root) throw new Error(`${quoted(given)} is the workspace itself.`);

  const isLink = attempt(() => lstatSync(written).isSymbolicLink());
  const folder = dirname(written);
  const path = isLink
    ? join(tree.locate(folder, 'write'), basename(written))
    : tree.locate(given, 'write');
  if (path === tree.root) throw new Error(`${quoted(given)} is the workspace itself.`);
  if (MANAGED_FOLDERS.has(basename(path).toLowerCase()))
    throw new Error(`${quoted(given)} is a folder that file tools may read but not change.`);

  const hosts = tree.hostFiles.flatMap((file) => [realPath(file), ...linksOn(file)]);
  if (hosts.some((file) => isWithin(path, file)))
    throw new Error(`${quoted(given)} is or holds a file of the host, which no tool may touch.`);
  return path;
}

/** What a file or folder holds, each as the rest of its name. */
async function contentsOf(path: string, given: string): Promise<string[]> {
  if (!lstatSync(path).isDirectory()) return [''];
  const names: string[] = [];
  await walk({ name: '', path }, ({ name, dirent }) => {
    if (REPOSITORIES.includes(dirent.name.toLowerCase()))
      throw new Error(`${quoted(given)} holds a repository, which file tools may not change.`);
    if (!dirent.isDirectory()) names.push(name);
    return true;
  });
  return names;
}

/** Where letter case is ignored, a new spelling finds the file itself, and `realPath` its old one. */
function isRespelling(source: string, target: string): boolean {
  return source.toLowerCase() === target.toLowerCase() && identityAt(source) === identityAt(target);
}

function endsOf(tree: Tree, { from, to }: Move, context: ToolContext): [string, string] {
  const source = entryOf(tree, from);
  if (to === undefined) return [source, temporaryFor(source, context)];
  return [source, join(dirname(entryOf(tree, to)), basename(resolve(tree.root, to)))];
}

async function carryOut(siteFor: SiteFor, move: Move, context: ToolContext): Promise<unknown> {
  const { tree, protections } = await siteFor(context, 'write');
  const { from, to, recursive } = move;
  const [source, target] = endsOf(tree, move, context);
  if (source === target) throw new Error(`${quoted(from)} is there already.`);
  if (isWithin(source, dirname(target)))
    throw new Error(`${quoted(from)} cannot go inside itself.`);

  const locks = [source, target].sort() as [string, string];
  return withPathLock(locks[0], () =>
    withPathLock(locks[1], async () => {
      const contents = await contentsOf(source, from);
      const isFolder = lstatSync(source).isDirectory();
      if (to === undefined && isFolder && contents.length > 0 && !recursive)
        throw new Error(
          `${quoted(from)} is a folder with files in it. Set recursive to delete all.`,
        );
      if (to?.endsWith('/') && !isFolder)
        throw new Error(`${quoted(to)} names a folder. Give the file's whole new path.`);

      const [oldName, newName] = [tree.nameOf(source), tree.nameOf(target)];
      const removed = contents.map((rest) => oldName + rest);
      const added = to === undefined ? [] : contents.map((rest) => newName + rest);
      for (const one of protections) await assertUnprotected(tree, one, { removed, added });

      const files = contents.length;
      const result: Json =
        to === undefined ? { path: oldName, files } : { from: oldName, to: newName, files };
      await context.checkpoint({ identity: identityAt(source) ?? '', result });

      context.signal.throwIfAborted();
      if (endsOf(tree, move, context).join() !== [source, target].join())
        throw new Error(`${quoted(from)} has moved. Try again.`);
      if (to !== undefined && identityAt(target) && !isRespelling(source, target))
        throw new Error(`${quoted(to)} exists already. Delete it first, or give a whole new path.`);
      await explaining(to ?? from, () => mkdir(dirname(target), { recursive: true }));
      await rename(source, target);
      await finish(source, target, move);
      return result;
    }),
  );
}

/** It cannot fail, since the rename has happened. */
async function finish(source: string, target: string, { to }: Move): Promise<void> {
  if (to === undefined) await rm(target, { recursive: true, force: true }).catch(() => {});
  for (const folder of new Set([dirname(target), dirname(source)])) await flushFolder(folder);
}

async function recover(
  siteFor: SiteFor,
  move: Move,
  saved: unknown,
  context: ToolContext,
): Promise<Recovery> {
  if (saved === null) return { happened: false };
  const { identity, result } = noteSchema.parse(saved);
  const [source, target] = endsOf((await siteFor(context, 'write')).tree, move, context);

  if (identityAt(source) === identity) return { happened: false };
  const isGone = move.to === undefined && identityAt(source) === undefined;
  if (!isGone && identityAt(target) !== identity) return { happened: 'unknown' };
  await finish(source, target, move);
  return { happened: true, result };
}

/** `base` makes every spelling of one file the same target. */
export function moveTools(siteFor: SiteFor, base: string): Tool[] {
  function moveTool<Schema extends z.ZodType>(
    name: string,
    description: string,
    input: Schema,
    moveOf: (args: z.output<Schema>) => Move,
  ): Tool {
    return defineTool({
      name,
      description,
      input,
      effect: 'write',
      target: (args) => targetOf(base, moveOf(args).from),
      run: (args, context) =>
        unlessInterrupted(moveOf(args).from, context, () =>
          carryOut(siteFor, moveOf(args), context),
        ),
      recover: (args, note, context) => recover(siteFor, moveOf(args), note, context),
    });
  }

  return [
    moveTool(
      'move_file',
      'Move or rename a file or folder in the workspace. Missing folders are created, and nothing is overwritten.',
      z.object({ from: pathSchema, to: pathSchema.describe('Its whole new path') }),
      (args) => args,
    ),
    moveTool(
      'delete_file',
      'Delete a file or folder of the workspace.',
      z.object({
        path: pathSchema,
        recursive: z.boolean().nullish().describe('Needed for a folder with files in it'),
      }),
      ({ path, recursive }) => ({ from: path, recursive }),
    ),
  ];
}
