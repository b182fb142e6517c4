/** Puts what a schema found wrong into words that give the fix. */

import { z } from 'zod';
import { suggest } from './nearest.ts';

export type Path = readonly PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
  /** Its name is at fault, whatever its value. */
  isUnknown?: true;
}

type Issue = z.core.$ZodIssue;
type Shape = z.core.JSONSchema.JSONSchema;

/** What a reader calls one named value, and a set of them. */
export interface Vocabulary {
  one: string;
  group: string;
}

const SETTINGS: Vocabulary = { one: 'setting', group: 'a group of "name: value" settings' };
export const OPTIONS: Vocabulary = { one: 'setting', group: 'an object' };
export const FIELDS: Vocabulary = { one: 'field', group: 'an object' };

const PROBLEMS_SHOWN = 10;

const KINDS: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  function: 'a function',
  int: 'a whole number',
  number: 'a number',
  string: 'text',
};

const UNITS: Record<string, string> = { array: 'items', string: 'characters' };

export function fieldName(path: Path): string {
  return path
    .map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part)}`))
    .join('')
    .replace(/^\./, '');
}

function namesAt(shape: unknown, path: Path): string[] {
  if (typeof shape !== 'object' || shape === null) return [];
  const { anyOf, oneOf, properties = {}, items, additionalProperties } = shape as Shape;
  const options = anyOf ?? oneOf;
  if (options) return [...new Set(options.flatMap((option) => namesAt(option, path)))];

  const [step, ...rest] = path;
  if (step === undefined) return Object.keys(properties);
  const inner = typeof step === 'number' ? items : properties[String(step)];
  return namesAt(inner ?? additionalProperties, rest);
}

/** The one form of a union that the value was meant to have, where that can be told. */
function intendedForm(forms: Issue[][]): Issue[] | undefined {
  const isOtherKind = ({ path, code }: Issue): boolean =>
    path.length === 0 && ['invalid_type', 'invalid_value', 'custom'].includes(code);
  const fitting = forms.filter((issues) => !issues.every(isOtherKind));
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** Replaces zod's stock wording. A schema's own message goes before it. Values are never quoted. */
function wording(issue: z.core.$ZodRawIssue, { group }: Vocabulary): string | undefined {
  switch (issue.code) {
    case 'invalid_type': {
      const isGroup = issue.expected === 'object' || issue.expected === 'record';
      const kind = isGroup ? group : (KINDS[issue.expected] ?? issue.expected);
      return issue.input === undefined ? `is missing. Give ${kind}` : `must be ${kind}`;
    }
    case 'invalid_value':
      return `must be one of: ${issue.values.join(', ')}`;
    case 'invalid_union':
      return issue.input === undefined ? 'is missing' : 'has none of the forms that it may take';
    case 'too_small': {
      const unit = UNITS[issue.origin];
      if (!unit) return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
      return issue.minimum === 1 ? 'must not be empty' : `needs at least ${issue.minimum} ${unit}`;
    }
    case 'too_big': {
      const unit = UNITS[issue.origin];
      if (!unit) return `must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
      return `must have at most ${issue.maximum} ${unit}`;
    }
    default:
      return undefined;
  }
}

export function validate<T>(
  schema: z.ZodType<T>,
  input: unknown,
  words: Vocabulary = SETTINGS,
): { value: T } | { problems: Problem[] } {
  const parsed = schema.safeParse(input, { error: (issue) => wording(issue, words) });
  if (parsed.success) return { value: parsed.data };

  let shape: Shape | undefined;
  let unknown = 0;
  // A request may hold any number of unknown names, and only the first few are shown.
  const advice = (key: string, path: Path): string => {
    if (++unknown > PROBLEMS_SHOWN) return 'Leave it out.';
    shape ??= z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
    const names = namesAt(shape, path);
    return names.length > 0 ? suggest(key, names) : 'Leave it out.';
  };

  const explain = (issue: Issue, parent: Path): Problem[] => {
    const path = [...parent, ...issue.path];
    const meant = issue.code === 'invalid_union' && intendedForm(issue.errors);
    if (meant) return meant.flatMap((inner) => explain(inner, path));
    if (issue.code !== 'unrecognized_keys')
      return [{ path, message: issue.message.replace(/(?<![.?])$/, '.') }];

    return issue.keys.map((key) => ({
      path: [...path, key],
      isUnknown: true,
      message: `is not a ${words.one} here. ${advice(key, path)}`,
    }));
  };
  return { problems: parsed.error.issues.flatMap((issue) => explain(issue, [])) };
}

/** A line for each of the first few: where it is, its field, and what is wrong. */
export function describeProblems(problems: Problem[], locate: (path: Path) => string): string[] {
  const lines = problems
    .slice(0, PROBLEMS_SHOWN)
    .map(({ path, message }) =>
      [locate(path), fieldName(path), message].filter(Boolean).join(': '),
    );
  if (problems.length > lines.length) lines.push(`And ${problems.length - lines.length} more.`);
  return lines;
}
