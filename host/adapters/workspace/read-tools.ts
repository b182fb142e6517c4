/**
 * The tools that look at files. An exact check may rest on any of them, so none passes off part
 * of an answer as the whole: too long an answer is an error that shows how it begins.
 */

import { lstatSync, opendirSync } from 'node:fs';
import picomatch from 'picomatch';
import { z } from 'zod';
import { count, wellFormed } from '../../../actors/kernel/text.ts';
import { messageOf } from '../../kernel/errors.ts';
import { defineTool, type Tool } from '../tools/port.ts';
import { decode, explaining, readBytes, readUnchecked, textOf } from './contents.ts';
import { BOUNDS } from './limits.ts';
import { type Match, withMatcher } from './matcher.ts';
import { attempt, MANAGED_FOLDERS, type Tree, type TreeFor } from './tree.ts';
import { type Entry, entriesOf, type Folder, pacer, walk } from './walk.ts';

export const pathSchema = z.string().min(1).max(4_096).describe('From the root of the workspace');

const startSchema = z.string().max(4_096).nullish().describe('Leave it out for the root');
const globSchema = z
  .string()
  .max(200)
  .nullish()
  .describe('Such as "*.ts" (at any depth) or "src/**/*.ts"');

interface Found {
  path: string;
  line: number;
  text: string;
}

function tooMany(what: string, first: string[]): Error {
  const sample = first.join('\n').slice(0, 6_000);
  return new Error(
    wellFormed(`There are over ${what}. Narrow the call. The first are:\n${sample}`),
  );
}

function folderAt(tree: Tree, path: string): Folder {
  // A walk passes over a folder that it cannot read, but the one that was asked for must open.
  opendirSync(path).closeSync();
  return { name: tree.nameOf(path), path };
}

async function filesUnder(
  tree: Tree,
  folder: Folder,
  glob: string | null | undefined,
  match: Match,
  signal: AbortSignal,
): Promise<Entry[]> {
  const asked = glob?.split('/') ?? [];
  const skips = ({ path, dirent: { name } }: Entry): boolean =>
    tree.isHidden(path) || (MANAGED_FOLDERS.has(name) && !asked.includes(name));

  const files: Entry[] = [];
  for await (const entry of walk(folder, skips)) {
    signal.throwIfAborted();
    files.push(entry);
  }
  files.sort((a, b) => (a.name < b.name ? -1 : 1));
  if (!glob) return files;

  const anchored = glob.includes('/') ? glob : `**/${glob}`;
  const pattern = picomatch.makeRe(anchored, { dot: true, noextglob: true });
  // A glob may be written from the root or from the folder.
  const cut = folder.name === '.' ? 0 : folder.name.length + 1;
  const names = files.flatMap(({ name }) => [name, name.slice(cut)]);
  const matched = new Set(await match(pattern, names));
  return files.filter((_, index) => matched.has(2 * index) || matched.has(2 * index + 1));
}

function listFiles(treeFor: TreeFor): Tool {
  return defineTool({
    name: 'list_files',
    description:
      'List a folder of the workspace; names of folders end in "/". With a glob, find files at any depth. Gives {files: [path]}.',
    input: z.object({ path: startSchema, glob: globSchema }),
    effect: 'read',
    run: ({ path, glob }, context) =>
      explaining(path || '.', async () => {
        const tree = await treeFor(context, 'read');
        const folder = folderAt(tree, tree.locate(path || '.', 'read'));
        const entries = glob
          ? await withMatcher((match) => filesUnder(tree, folder, glob, match, context.signal))
          : entriesOf(folder).filter((entry) => !tree.isHidden(entry.path));

        const files = entries.map(({ name, dirent }) => (dirent.isDirectory() ? `${name}/` : name));
        if (files.length > BOUNDS.listedFiles) throw tooMany(`${BOUNDS.listedFiles} files`, files);
        return { files };
      }),
  });
}

function readFile(treeFor: TreeFor): Tool {
  return defineTool({
    name: 'read_file',
    description:
      'Read a text file in the workspace, whole or a range of its lines. Gives {content}.',
    input: z
      .object({
        path: pathSchema,
        startLine: z.int().min(1).nullish().describe('The first line is 1'),
        endLine: z.int().min(1).nullish().describe('Included'),
      })
      .refine(({ startLine, endLine }) => !startLine || !endLine || startLine <= endLine, {
        path: ['endLine'],
        error: 'must not come before startLine',
      }),
    effect: 'read',
    run: ({ path, startLine, endLine }, context) =>
      explaining(path, async () => {
        const tree = await treeFor(context, 'read');
        const { text } = textOf(readBytes(tree.locate(path, 'read'), path), path);
        if (!startLine && !endLine) return { content: text };

        const lines = text.split(/(?<=\n)/);
        const [first, last] = [startLine ?? 1, Math.min(endLine ?? lines.length, lines.length)];
        if (first > last) throw new Error(`"${path}" has only ${count(lines.length, 'line')}.`);
        const content = lines.slice(first - 1, last).join('');
        return { content, startLine: first, endLine: last, totalLines: lines.length };
      }),
  });
}

function compile(pattern: string, ignoreCase: boolean): RegExp {
  try {
    return new RegExp(pattern, ignoreCase ? 'i' : '');
  } catch (error) {
    throw new Error(`${messageOf(error)}. Correct it, or leave out regex to find plain text.`);
  }
}

function excerpt(line: string): string {
  const most = BOUNDS.matchCharacters;
  return line.length <= most ? line : wellFormed(`${line.slice(0, most)}…`);
}

/** The text of a file met on a walk, `null` for what is not text, nothing if it cannot be read. */
function searchable(tree: Tree, path: string): string | null | undefined {
  return attempt(() => {
    const stats = lstatSync(path);
    if (!stats.isFile() || tree.isHardLinkToHidden(stats)) return null;
    return stats.size > BOUNDS.fileBytes ? undefined : (decode(readUnchecked(path))?.text ?? null);
  });
}

async function search(
  files: Folder[],
  read: (file: Folder) => string | null | undefined,
  find: (lines: string[]) => number[] | Promise<number[]>,
  signal: AbortSignal,
): Promise<{ matches: Found[]; notSearched?: string[] }> {
  const pace = pacer();
  const matches: Found[] = [];
  const notSearched: string[] = [];

  for (const file of files) {
    await pace();
    signal.throwIfAborted();
    const text = read(file);
    if (text === undefined) notSearched.push(file.name);
    if (!text) continue;

    const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
    for (const index of await find(lines)) {
      matches.push({ path: file.name, line: index + 1, text: excerpt(lines[index] ?? '') });
      if (matches.length <= BOUNDS.matches) continue;
      const first = matches.map((found) => `${found.path}:${found.line}: ${found.text}`);
      throw tooMany(`${BOUNDS.matches} matches`, first);
    }
  }

  if (notSearched.length === 0) return { matches };
  if (matches.length > 0) return { matches, notSearched };
  const names = notSearched.slice(0, 20).join(', ');
  throw new Error(`Nothing matched, but these are too large or unreadable: ${names}.`);
}

function searchFiles(treeFor: TreeFor): Tool {
  return defineTool({
    name: 'search_files',
    description:
      'Find the lines that hold some text, in a file or in all text files under a folder. Gives {matches: [{path, line, text}]}.',
    input: z.object({
      pattern: z.string().min(1).max(1_000).describe('Plain text, unless regex is set'),
      regex: z.boolean().nullish().describe('Read the pattern as a JavaScript regular expression'),
      ignoreCase: z.boolean().nullish(),
      path: startSchema,
      glob: globSchema,
    }),
    effect: 'read',
    run: ({ pattern, regex, ignoreCase, path, glob }, context) =>
      explaining(path || '.', async () => {
        const tree = await treeFor(context, 'read');
        const start = tree.locate(path || '.', 'read');
        const source = regex ? pattern : pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
        const expression = compile(source, ignoreCase ?? false);
        const { signal } = context;

        return withMatcher(async (match) => {
          const find = (lines: string[]): number[] | Promise<number[]> =>
            regex
              ? match(expression, lines)
              : lines.flatMap((line, index) => (expression.test(line) ? [index] : []));

          if (lstatSync(start).isDirectory()) {
            const files = await filesUnder(tree, folderAt(tree, start), glob, match, signal);
            return search(files, (file) => searchable(tree, file.path), find, signal);
          }
          const name = tree.nameOf(start);
          const { text } = textOf(readBytes(start, name), name);
          return search([{ name, path: start }], () => text, find, signal);
        });
      }),
  });
}

export function readTools(treeFor: TreeFor): Tool[] {
  return [listFiles(treeFor), readFile(treeFor), searchFiles(treeFor)];
}
