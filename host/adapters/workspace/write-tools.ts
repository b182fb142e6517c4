/** The tools that change files. Each notes two hashes first, so a crash leaves no doubt. */

import { accessSync, constants, lstatSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { defineTool, type Recovery, type Tool, type ToolContext } from '../tools/port.ts';
import { explaining, hashOf, readBytes, splice, textOf } from './contents.ts';
import { replaceFile } from './durable.ts';
import { withPathLock } from './path-lock.ts';
import { pathSchema } from './read-tools.ts';
import { attempt, realPath, type TreeFor } from './tree.ts';

const noteSchema = z.object({
  before: z.string().nullable(),
  after: z.string(),
  result: z.object({ path: z.string(), bytes: z.number(), created: z.boolean() }),
});

type Note = z.output<typeof noteSchema>;

/** From the file's bytes, if it exists, to what they should be. */
type Change = (old: Buffer | undefined) => Buffer;

/** Named after the call, so that recovery can clear away what a crash left. */
export function temporaryFor(path: string, { idempotencyKey }: ToolContext): string {
  return join(dirname(path), `.pinhold-${hashOf(Buffer.from(idempotencyKey))}.tmp`);
}

export function targetOf(base: string, given: string): string {
  const written = resolve(base, given.replaceAll('\0', ''));
  return `file ${attempt(() => realPath(written)) ?? written}`;
}

/** For work that throws nothing once it has changed the file, so that an interruption leaves no doubt. */
export async function unlessInterrupted<T>(
  given: string,
  { signal }: ToolContext,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await explaining(given, work);
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new PinholdError('not_run', `The file was not changed: ${messageOf(error)}`);
  }
}

async function write(
  treeFor: TreeFor,
  given: string,
  context: ToolContext,
  change: Change,
): Promise<Note['result']> {
  const tree = await treeFor(context, 'write');
  const path = tree.locate(given, 'write');
  if (given.endsWith('/')) throw new Error(`"${given}" names a folder. Give the path of a file.`);

  return withPathLock(path, async () => {
    context.signal.throwIfAborted();
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const old = stats && readBytes(path, given);
    // A rename would replace even a read-only file.
    if (stats) accessSync(path, constants.W_OK);

    const bytes = change(old);
    const result = { path: tree.nameOf(path), bytes: bytes.length, created: !old };
    const note: Note = { before: old ? hashOf(old) : null, after: hashOf(bytes), result };
    await context.checkpoint(note);

    context.signal.throwIfAborted();
    if (tree.locate(given, 'write') !== path) throw new Error(`"${given}" has moved. Try again.`);
    await replaceFile(path, temporaryFor(path, context), bytes, stats);
    return result;
  });
}

async function recover(
  treeFor: TreeFor,
  given: string,
  saved: Json,
  context: ToolContext,
): Promise<Recovery> {
  if (saved === null) return { happened: false };
  const note = noteSchema.parse(saved);
  const path = (await treeFor(context, 'write')).locate(given, 'write');

  return withPathLock(path, async () => {
    await rm(temporaryFor(path, context), { force: true });
    const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    const now = exists ? hashOf(readBytes(path, given)) : null;
    if (now === note.after) return { happened: true, result: note.result };
    return { happened: now === note.before ? false : 'unknown' };
  });
}

/** Models write "\n" whatever the file has, so line ends are matched and written the file's way. */
function replaceOnce(old: Buffer, path: string, oldText: string, newText: string): Buffer {
  const file = textOf(old, path);
  const { text } = file;
  const withEnds = (part: string, end: string): string => part.replace(/\r?\n/g, end);
  const usual = text.split('\r\n').length > text.split(/(?<!\r)\n/).length ? '\r\n' : '\n';

  const forms = [withEnds(oldText, usual), oldText, withEnds(oldText, '\r\n')];
  const found = forms.find((form) => text.includes(form));
  if (found === undefined) {
    throw new Error('oldText is not in the file. Read the file, and copy the text exactly.');
  }
  const at = text.indexOf(found);
  if (text.includes(found, at + 1)) {
    throw new Error('oldText is in the file more than once. Include more of the lines around it.');
  }

  const end = /\r?\n/.exec(found)?.[0] ?? usual;
  return splice(old, file, found, withEnds(newText, end));
}

/** `base` makes every spelling of one file the same target. */
export function writeTools(treeFor: TreeFor, base: string): Tool[] {
  function writeTool<Schema extends z.ZodType<{ path: string }>>(
    name: string,
    description: string,
    input: Schema,
    changeOf: (args: z.output<Schema>) => Change,
  ): Tool {
    return defineTool({
      name,
      description,
      input,
      effect: 'write',
      target: ({ path }) => targetOf(base, path),
      run: (args, context) =>
        unlessInterrupted(args.path, context, () =>
          write(treeFor, args.path, context, changeOf(args)),
        ),
      recover: ({ path }, note, context) => recover(treeFor, path, note, context),
    });
  }

  return [
    writeTool(
      'write_file',
      'Create a text file in the workspace, or replace all of one. Missing folders are created.',
      z.object({ path: pathSchema, content: z.string() }),
      ({ content }) =>
        () =>
          Buffer.from(content),
    ),
    writeTool(
      'edit_file',
      'Replace one piece of text in a file of the workspace.',
      z.object({
        path: pathSchema,
        oldText: z.string().min(1).describe('Must be in the file exactly once'),
        newText: z.string(),
      }),
      ({ path, oldText, newText }) =>
        (old) => {
          if (!old) throw new Error(`"${path}" does not exist. Use write_file to create it.`);
          return replaceOnce(old, path, oldText, newText);
        },
    ),
  ];
}
