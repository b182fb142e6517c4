/** Exact checks: what the host can decide without a model. */

import { z } from 'zod';
import {
  atPointer,
  canonical,
  differs,
  isLongNumber,
  type Json,
  jsonSchema,
} from '../kernel/json.ts';
import { headline } from '../kernel/text.ts';

const OPERATORS = [
  'exists',
  'absent',
  'equals',
  'not_equals',
  'contains',
  'not_contains',
  'at_least',
  'at_most',
] as const;

export const toolCheckSchema = z
  .strictObject({
    tool: z.string().min(1).describe('A read-only tool'),
    args: z.record(z.string(), jsonSchema).default({}),
    path: z
      .string()
      .regex(/^(\/.*)?$/s, { error: 'must be a JSON Pointer such as "/content"' })
      .optional()
      .describe("JSON Pointer into the tool's result"),
    op: z
      .enum(OPERATORS)
      .describe(
        'exists: not null, even if empty. contains: a part of a text, or a whole item of a list',
      ),
    value: jsonSchema.optional(),
  })
  .refine(({ op, value }) => op === 'exists' || op === 'absent' || value !== undefined, {
    path: ['value'],
    error: 'is needed for this op',
  })
  .refine(({ op, value }) => !op.startsWith('at_') || typeof value === 'number', {
    path: ['value'],
    error: 'must be a number for this op',
  });

/** Decided by exit code. Only an operator or embedder can supply one. */
const commandCheckSchema = z.strictObject({
  command: z.union([z.string().trim().min(1), z.array(z.string()).min(1)]),
  timeoutSeconds: z.number().positive().max(14_400).optional(),
});

/** Decided by one of the agent's `checkFunctions`. No model can supply one. */
const functionCheckSchema = z.strictObject({
  function: z.string().min(1),
  args: z.record(z.string(), jsonSchema).default({}),
});

/** Chooses by its leading field, so that a mistake is reported against the form that was meant. */
export const checkSchema = z.union([commandCheckSchema, functionCheckSchema, toolCheckSchema], {
  error: ({ input, errors }) => {
    const form = ['command', 'function'].findIndex((field) => field in Object(input));
    const [issue] = errors.at(form) ?? [];
    const problem = issue ? `${[...issue.path, issue.message].join(' ')}. ` : '';
    return `${problem}A check is {command}, {function, args?} or {tool, args, path?, op, value?}`;
  },
});

export type ToolCheck = z.output<typeof toolCheckSchema>;
export type CommandCheck = z.output<typeof commandCheckSchema>;
export type FunctionCheck = z.output<typeof functionCheckSchema>;
export type Check = z.output<typeof checkSchema>;

export function isCommand(check: Check | undefined): check is CommandCheck {
  return check !== undefined && 'command' in check;
}

export function describeCheck(check: Check): string {
  if (isCommand(check)) return `\`${[check.command].flat().join(' ')}\` exits with 0`;
  if ('function' in check) return `${check.function}(${JSON.stringify(check.args)}) passes`;
  const value = check.value === undefined ? '' : ` ${JSON.stringify(check.value)}`;
  return `${check.tool}(${JSON.stringify(check.args)})${check.path ?? ''} ${check.op}${value}`;
}

function mapTexts(value: Json, change: (text: string) => Json): Json {
  return JSON.parse(JSON.stringify(value), (_, field) =>
    typeof field === 'string' ? change(field) : field,
  );
}

/** A tool gives a long number as a string of its digits, and a check may name it as a number. */
function rounded(found: Json): Json {
  return mapTexts(found, (text) => (isLongNumber(text) ? Number(text) : text));
}

function same(found: Json, wanted: Json): boolean {
  return [found, rounded(found)].map(canonical).includes(canonical(wanted));
}

/** Line ends, and the two ways to write a letter with an accent, are no difference to a reader. */
export function plainText(text: string): string {
  return text.replaceAll('\r\n', '\n').normalize();
}

/** What is left of a text whichever encoding its bytes were really in. */
export function asciiOutline(text: string): string {
  return text.replace(/\P{ASCII}+/gu, '\uFFFD');
}

/** Whether `wanted` is part of any text or object inside `found`, however deep. */
function isBuried(found: Json, wanted: Json): boolean {
  if (typeof found !== 'object' || found === null) return false;
  return Object.values(found).some(
    (inner) =>
      (Array.isArray(found) && typeof inner !== 'object'
        ? same(inner, wanted)
        : contains(inner, wanted)) || isBuried(inner, wanted),
  );
}

/** Gives `undefined` where `found` is of a kind that contains nothing, so neither op passes. */
function contains(found: Json, wanted: Json): boolean | undefined {
  if (typeof found === 'string') {
    return found.includes(typeof wanted === 'string' ? wanted : canonical(wanted));
  }
  if (Array.isArray(found)) return found.some((item) => same(item, wanted));
  if (typeof found !== 'object' || found === null) return undefined;
  if (typeof wanted === 'string') {
    return Object.values(found).some((field) => contains(field, wanted));
  }
  if (typeof wanted !== 'object' || wanted === null) return undefined;
  return Object.entries(wanted).every(
    ([key, field]) => Object.hasOwn(found, key) && same(found[key] ?? null, field),
  );
}

function holds(op: ToolCheck['op'], found: Json | undefined, value: Json): boolean {
  if (op === 'absent') return found === undefined || found === null;
  if (found === undefined) return false;

  switch (op) {
    case 'exists':
      return found !== null;
    case 'equals':
      return same(found, value);
    case 'not_equals':
      return !same(found, value);
    case 'contains':
      return contains(found, value) === true;
    case 'not_contains':
      return contains(found, value) === false && !isBuried(found, value);
    case 'at_least':
      return typeof rounded(found) === 'number' && Number(found) >= Number(value);
    case 'at_most':
      return typeof rounded(found) === 'number' && Number(found) <= Number(value);
  }
}

/** Where a tool's result is less than the whole truth. */
export interface Gap {
  /** A JSON Pointer to the part of the result that it bears on. */
  at: string;
  /**
   * `missing`: there is more than is given. `guessed`: characters outside ASCII may be wrong.
   * `skipped`: it was not looked into, and may or may not matter. `scope`: it does not matter.
   */
  kind: 'missing' | 'guessed' | 'skipped' | 'scope';
  what: string;
}

function overlaps(one: string, other: string): boolean {
  return `${one}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${one}/`);
}

/**
 * Decides a check on a successful result. What was seen is there, gap or no gap, but a gap may hide
 * what the check says is not. Models read the evidence, so it quotes `visible`.
 */
export function decideCheck(
  check: ToolCheck,
  result: Json,
  visible: Json = result,
  allGaps: readonly Gap[] = [],
): { passed: boolean; evidence: string; inDoubt?: true; isPartial?: true } {
  const { op, value = null, path = '' } = check;
  const [found, seen] = [result, visible].map((one) => atPointer(one, path));
  const holdsAs = (read: (text: string) => string): boolean =>
    holds(op, found === undefined ? found : mapTexts(found, read), mapTexts(value, read));

  // A check that spells out a carriage return is about line ends.
  const read = JSON.stringify(value).includes('\\r') ? (text: string) => text : plainText;
  const isHeld = holdsAs(read);
  const gaps = allGaps.filter(({ at }) => overlaps(at, path));
  const isAboutAll = op !== 'contains' && op !== 'exists';
  const isPartial = isHeld && isAboutAll && gaps.some(({ kind }) => kind === 'skipped');
  const inDoubt =
    isHeld &&
    gaps.some(({ kind }) =>
      kind === 'missing'
        ? isAboutAll
        : kind === 'guessed' && !holdsAs((text) => asciiOutline(read(text))),
    );

  const quoted = seen === undefined ? 'nothing' : headline(JSON.stringify(seen), 400);
  const shown =
    found !== undefined && differs(found, seen) ? `a value of which models see ${quoted}` : quoted;
  const caveats = gaps.slice(0, 3).map(({ what }) => `. ${headline(what, 300)}`);
  const evidence = `Checked that ${headline(describeCheck(check), 400)}; found ${shown}${caveats.join('')}`;
  return inDoubt
    ? { passed: false, inDoubt, evidence: `${evidence}. So this proves nothing.` }
    : { passed: isHeld, evidence, ...(isPartial && { isPartial }) };
}
