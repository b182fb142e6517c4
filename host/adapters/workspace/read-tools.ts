/**
 * The tools that look at files. An exact check may rest on any of them, so none passes off part
 * of an answer as the whole: too long an answer is an error that shows how it begins, and what was
 * skipped or guessed is named.
 */

import { lstatSync, opendirSync, statSync } from 'node:fs';
import picomatch from 'picomatch';
import { z } from 'zod';
import { count, wellFormed } from '../../../actors/kernel/text.ts';
import { asciiOutline, type Gap, plainText } from '../../../actors/pins/checks.ts';
import { decode } from '../../kernel/decode.ts';
import { messageOf } from '../../kernel/errors.ts';
import { pacer } from '../../kernel/slices.ts';
import { mediaTypeOf } from '../../kernel/uploads.ts';
import { defineTool, Presented, type Tool } from '../tools/port.ts';
import { explaining, guessNote, isBinary, readBytes, textOf } from './contents.ts';
import { BOUNDS } from './limits.ts';
import { type Match, withMatcher } from './matcher.ts';
import { attempt, isWithin, MANAGED_FOLDERS, realPath, type Tree, type TreeFor } from './tree.ts';
import { type Entry, entriesOf, type Folder, walk } from './walk.ts';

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

/** What a walk did not look into. */
interface Omitted {
  /** Outside what the tool covers: managed folders, binary files, links that lead out. */
  skipped: string[];
  /** Within it, so that the answer may be short of something. */
  notSearched: string[];
}

/** A repository's past is no part of the files as they stand. */
const HISTORY = /(^|\/)\.(git|hg|svn)\/$/;

function named(names: string[]): string[] {
  const rest = names.length - BOUNDS.omittedNames;
  return rest > 0 ? [...names.slice(0, BOUNDS.omittedNames), `and ${rest} more`] : names;
}

/** `skipped` is kept from checks, so that an empty answer still equals an empty answer. */
function answer(
  field: 'files' | 'matches',
  found: unknown[],
  { skipped, notSearched }: Omitted,
  gaps: Gap[] = [],
): Presented {
  const at = `/${field}`;
  const [outside, unread] = [named(skipped), named(notSearched)];
  if (unread.length > 0 && found.length === 0) {
    throw new Error(
      `Nothing matched, but these could hide a match, being too large, unreadable, linked, binary or not UTF-8: ${unread.join(', ')}.`,
    );
  }

  const whole = { [field]: found, ...(unread.length > 0 && { notSearched: unread }) };
  const all = [...gaps];
  if (unread.length > 0)
    all.push({ at, kind: 'missing', what: `It could not search ${unread.join(', ')}` });
  if (outside.length > 0) {
    const kind = skipped.every((name) => HISTORY.test(name)) ? 'scope' : 'skipped';
    all.push({ at, kind, what: `It does not speak for ${outside.join(', ')}` });
  }
  return new Presented(whole, { ...whole, ...(outside.length > 0 && { skipped: outside }) }, all);
}

function isManaged(name: string): boolean {
  return name.split('/').some((part) => MANAGED_FOLDERS.has(part));
}

async function filesUnder(
  tree: Tree,
  folder: Folder,
  glob: string | null | undefined,
  match: Match,
  signal: AbortSignal,
): Promise<Omitted & { files: Entry[] }> {
  const asked = glob?.split('/') ?? [];
  const files: Entry[] = [];
  const skipped: string[] = [];
  const linked: string[] = [];

  const unreadable = await walk(folder, (entry) => {
    signal.throwIfAborted();
    const { name, path, dirent } = entry;
    if (tree.isHidden(path)) return false;
    if (dirent.isDirectory()) {
      const isSkipped = MANAGED_FOLDERS.has(dirent.name) && !asked.includes(dirent.name);
      if (isSkipped) skipped.push(`${name}/`);
      return !isSkipped;
    }

    files.push(entry);
    if (dirent.isSymbolicLink() && attempt(() => statSync(path))?.isDirectory()) {
      const real = realPath(path);
      const isOut = !isWithin(tree.root, real) || tree.isHidden(real) || isManaged(name);
      if (isOut) skipped.push(`${name}/`);
      else if (!isWithin(folder.path, real) || isManaged(tree.nameOf(real)))
        linked.push(`${name}/`);
    }
    return false;
  });
  files.sort((a, b) => (a.name < b.name ? -1 : 1));
  const omitted = { skipped, notSearched: [...unreadable, ...linked] };
  if (!glob) return { files, ...omitted };

  const anchored = glob.includes('/') ? glob : `**/${glob}`;
  const pattern = picomatch.makeRe(anchored, { dot: true, noextglob: true });
  // A glob may be written from the root or from the folder.
  const cut = folder.name === '.' ? 0 : folder.name.length + 1;
  const names = files.flatMap(({ name }) => [name, name.slice(cut)]);
  const matched = new Set(await match(pattern, names));
  return {
    files: files.filter((_, index) => matched.has(2 * index) || matched.has(2 * index + 1)),
    ...omitted,
  };
}

function listFiles(treeFor: TreeFor): Tool {
  return defineTool({
    name: 'list_files',
    description:
      'List a folder of the workspace; names of folders end in "/". With a glob, find files at any depth. Gives {files: [path]}, from the root, dotfiles included.',
    input: z.object({ path: startSchema, glob: globSchema }),
    effect: 'read',
    run: ({ path, glob }, context) =>
      explaining(path || '.', async () => {
        const tree = await treeFor(context, 'read');
        const folder = folderAt(tree, tree.locate(path || '.', 'read'));
        const { files: entries, ...omitted } = glob
          ? await withMatcher((match) => filesUnder(tree, folder, glob, match, context.signal))
          : { files: entriesOf(folder) ?? [], skipped: [], notSearched: [] };

        const files = entries
          .filter((entry) => !tree.isHidden(entry.path))
          .map(({ name, dirent }) => (dirent.isDirectory() ? `${name}/` : name));
        if (files.length > BOUNDS.listedFiles) throw tooMany(`${BOUNDS.listedFiles} files`, files);
        return answer('files', files, omitted);
      }),
  });
}

/** Some PDFs are plain ASCII, and a check may read those as it reads any text. */
function asAttachment(path: string, mediaType: string, data: Buffer): Presented {
  const name = path.slice(-200);
  const facts = { attachment: name, mediaType, bytes: data.length };
  const file = decode(data);
  const what = `It is ${mediaType}, which only a model can read`;
  const whole = isBinary(file) ? facts : { ...facts, content: file.text };
  const gaps: Gap[] = [{ at: '/content', kind: 'missing', what }];
  return new Presented(whole, facts, gaps, [{ name, mediaType, data }]);
}

function readFile(treeFor: TreeFor): Tool {
  return defineTool({
    name: 'read_file',
    description: 'Read a workspace file, whole or some lines. Gives {content}; shows images, PDFs.',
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
        const bytes = readBytes(tree.locate(path, 'read'), path);
        const mediaType = mediaTypeOf(bytes);
        if (mediaType && !startLine && !endLine) return asAttachment(path, mediaType, bytes);

        const file = textOf(bytes, path);
        const noting = (result: object): object => {
          if (!file.isGuess) return result;
          const what = guessNote(file);
          const gap: Gap = { at: '/content', kind: 'guessed', what };
          return new Presented(result, { ...result, guess: `${what}.` }, [gap]);
        };
        if (!startLine && !endLine) return noting({ content: file.text });

        const lines = file.text.split(/(?<=\n)/);
        const [first, last] = [startLine ?? 1, Math.min(endLine ?? lines.length, lines.length)];
        if (first > last) throw new Error(`"${path}" has only ${count(lines.length, 'line')}.`);
        const content = lines.slice(first - 1, last).join('');
        return noting({ content, startLine: first, endLine: last, totalLines: lines.length });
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

/** The bytes of a file met on a walk, or under which heading it is left out, if any. */
function bytesAt(tree: Tree, path: string): Buffer | keyof Omitted | undefined {
  const real = lstatSync(path).isSymbolicLink() ? attempt(() => realPath(path)) : path;
  const stats = real === undefined ? undefined : statSync(real, { throwIfNoEntry: false });
  if (!real || !stats?.isFile() || tree.isHidden(real) || tree.isHardLinkToHidden(stats))
    return undefined;
  if (!isWithin(tree.root, real)) return 'skipped';
  return stats.size > BOUNDS.fileBytes ? 'notSearched' : readBytes(real, path);
}

interface Query {
  find(lines: string[]): Promise<number[]>;
  /** Whether a text that may have been misread could hold a match all the same. */
  mayBeIn(text: string): boolean;
}

const LINES_AT_ONCE = 10_000;

async function linesOf(text: string, pace: () => Promise<void>): Promise<string[]> {
  const lines: string[] = [];
  let start = 0;
  do {
    if (lines.length % LINES_AT_ONCE === 0) await pace();
    const end = text.indexOf('\n', start);
    if (end < 0) lines.push(text.slice(start));
    else lines.push(text.slice(start, text[end - 1] === '\r' ? end - 1 : end));
    start = end + 1;
  } while (start > 0 && start < text.length);
  return lines;
}

async function search(
  tree: Tree,
  { files, ...omitted }: Omitted & { files: Folder[] },
  query: Query,
  signal: AbortSignal,
): Promise<Presented> {
  const pace = pacer();
  const matches: Found[] = [];
  const gaps: Gap[] = [];

  async function matchesIn(lines: string[]): Promise<number[]> {
    const found: number[] = [];
    for (let first = 0; first < lines.length; first += LINES_AT_ONCE) {
      await pace();
      for (const index of await query.find(lines.slice(first, first + LINES_AT_ONCE)))
        found.push(first + index);
    }
    return found;
  }

  for (const { name, path } of files) {
    await pace();
    signal.throwIfAborted();
    const { bytes } = attempt(() => ({ bytes: bytesAt(tree, path) })) ?? {
      bytes: 'notSearched' as const,
    };
    if (typeof bytes === 'string') omitted[bytes].push(name);
    if (typeof bytes !== 'object' || bytes.length === 0) continue;

    const file = decode(bytes);
    const lines = await linesOf(file.text, pace);
    // Zero bytes must not be enough to hide a file's text, whichever way they make it read.
    if (isBinary(file)) {
      const found = await matchesIn(lines.concat(`${bytes}`.replaceAll('\0', '').split('\n')));
      omitted[found.length > 0 ? 'notSearched' : 'skipped'].push(name);
      continue;
    }
    if (file.isGuess && query.mayBeIn(file.text)) omitted.notSearched.push(name);

    for (const index of await matchesIn(lines)) {
      let text = lines[index] ?? '';
      const at = `/matches/${matches.length}/text`;
      if (file.isGuess) gaps.push({ at, kind: 'guessed', what: guessNote(file) });
      if (text.length > BOUNDS.matchCharacters) {
        text = wellFormed(`${text.slice(0, BOUNDS.matchCharacters)}…`);
        gaps.push({ at, kind: 'missing', what: 'A long line was cut' });
      }
      matches.push({ path: name, line: index + 1, text });
      if (matches.length <= BOUNDS.matches) continue;
      const first = matches.map((found) => `${found.path}:${found.line}: ${found.text}`);
      throw tooMany(`${BOUNDS.matches} matches`, first);
    }
  }
  return answer('matches', matches, omitted, gaps);
}

function queryOf(given: string, isRegex: boolean, ignoreCase: boolean, match: Match): Query {
  const pattern = plainText(given);
  // "[^\n]" asks for no line break, and "\\n" for a backslash.
  const asksForBreak = isRegex && pattern.replace(/\\\\|\[(\\.|[^\]])*\]/g, '').includes('\\n');
  if (pattern.includes('\n') || asksForBreak)
    throw new Error('A pattern is matched against one line at a time. Search for one line.');

  const literal = (text: string): RegExp =>
    compile(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), ignoreCase);
  if (isRegex) {
    const expression = compile(pattern, ignoreCase);
    // Such a pattern can tell one character outside ASCII from another, or count them.
    const minds = /\P{ASCII}|\\[uxWSD]|(\[\^[^\]]*\]|(?<!\\)\.)(?![*+])/u.test(pattern);
    return { find: (lines) => match(expression, lines.map(plainText)), mayBeIn: () => minds };
  }

  const [expression, outline] = [literal(pattern), literal(asciiOutline(pattern))];
  return {
    find: async (lines) =>
      lines.flatMap((line, index) => (expression.test(line.normalize()) ? [index] : [])),
    mayBeIn: (text) => asciiOutline(pattern) !== pattern && outline.test(asciiOutline(text)),
  };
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
        const { signal } = context;

        return withMatcher(async (match) => {
          const query = queryOf(pattern, regex ?? false, ignoreCase ?? false, match);
          if (lstatSync(start).isDirectory()) {
            const found = await filesUnder(tree, folderAt(tree, start), glob, match, signal);
            return search(tree, found, query, signal);
          }
          // Asked for by name, a file that cannot be searched is an error.
          const name = tree.nameOf(start);
          textOf(readBytes(start, name), name);
          const files = [{ name, path: start }];
          return search(tree, { files, skipped: [], notSearched: [] }, query, signal);
        });
      }),
  });
}

export function readTools(treeFor: TreeFor): Tool[] {
  return [listFiles(treeFor), readFile(treeFor), searchFiles(treeFor)];
}
