/** What a task file may hold. */

import { z } from 'zod';
import { jsonSchema } from '../../actors/kernel/json.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { textSchema } from '../../actors/kernel/text.ts';
import { messageOf } from '../../host/kernel/errors.ts';

/** A script is passed to Node as one argument, and systems bound those. */
const SCRIPT_BYTES = 24 * 1_024;
const TESTS = ['contains', 'lacks', 'matches', 'equals', 'json', 'unchanged'] as const;
const INSIDE = 'must be a path inside the workspace, such as src/index.js';

function isInside(path: string): boolean {
  const parts = path.split('/');
  return !/[\\\0]|^\w:/.test(path) && parts.every((part) => !['', '.', '..'].includes(part));
}

export function patternOf(source: string): RegExp {
  return new RegExp(source, 'im');
}

const piece = z.string().min(1);

const piecesSchema = z
  .union([piece, z.array(piece).min(1)], {
    error: 'must be text, or a list. Put numbers in quotes',
  })
  .transform((given) => [given].flat());

const patternsSchema = piecesSchema.superRefine((sources, context) => {
  try {
    for (const source of sources) patternOf(source);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

const checkSchema = z
  .strictObject({
    name: z.string().trim().min(1),
    file: z.string().refine(isInside, { error: INSIDE }).optional(),
    reply: z.literal(true).optional(),
    script: textSchema(SCRIPT_BYTES).optional(),
    contains: piecesSchema.optional(),
    lacks: piecesSchema.optional(),
    matches: patternsSchema.optional(),
    equals: z.string().optional(),
    json: jsonSchema.optional(),
    unchanged: z.literal(true).optional(),
  })
  .superRefine((check, context) => {
    const subjects = [check.file, check.reply, check.script].filter((one) => one !== undefined);
    const [test] = TESTS.filter((name) => check[name] !== undefined);

    if (subjects.length !== 1) context.addIssue('needs exactly one of file, reply and script');
    else if (check.script && test)
      context.addIssue({ code: 'custom', path: [test], message: 'does not go with script' });
    else if (!check.script && !test) context.addIssue(`needs one of ${TESTS.join(', ')}`);
  });

const idSchema = z.union([z.string(), z.int()], { error: 'must be text' }).transform(String);

export const taskSchema = z
  .strictObject({
    id: idSchema.pipe(z.string().trim().min(1)).optional(),
    // Leaves room for the sentence that is added to every prompt.
    prompt: textSchema(LIMITS.messageBytes / 2),
    files: z.record(z.string(), z.string()).default({}),
    checks: z.array(checkSchema).min(1),
  })
  .superRefine(({ files, checks }, context) => {
    const problem = (message: string, ...path: PropertyKey[]): void =>
      context.addIssue({ code: 'custom', path, message });

    const paths = Object.keys(files);
    for (const path of paths) {
      if (!isInside(path)) problem(INSIDE, 'files', path);
      else if (paths.some((other) => other.startsWith(`${path}/`)))
        problem('is both a file and a folder. Rename one', 'files', path);
    }
    for (const [index, { unchanged, file }] of checks.entries()) {
      if (unchanged && !paths.includes(file ?? ''))
        problem('needs a file that is listed under files', 'checks', index, 'unchanged');
    }
  });

export type HiddenCheck = z.output<typeof checkSchema>;
export type Task = z.output<typeof taskSchema> & { id: string };
