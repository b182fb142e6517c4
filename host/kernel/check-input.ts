/** Checks a request's fields or a program's options, and refuses them in sentences that give the fix. */

import type { z } from 'zod';
import { isTooDeep } from '../../actors/kernel/json.ts';
import { isRefusal, parse, type Refusal, refuse } from '../../actors/kernel/refusal.ts';
import { PinholdError, unlessRefused } from './errors.ts';
import { describeProblems, FIELDS, OPTIONS, type Problem, validate } from './input-problems.ts';

export function invalidInput(message: string): PinholdError {
  return new PinholdError('invalid_input', message);
}

/** `whole` names the value itself, for a problem that lies in none of its fields. */
function sentences(problems: Problem[], whole: string): string {
  return describeProblems(problems, (path) => (path.length > 0 ? '' : whole)).join(' ');
}

/** `parse` decides. Only what it refuses is read again, for the wording. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): { value: T } | Refusal {
  const parsed = parse(schema, input);
  if (!isRefusal(parsed) || isTooDeep(input)) return parsed;

  const checked = validate(schema, input, FIELDS);
  if ('value' in checked) return parsed;
  return refuse(parsed.error.code, sentences(checked.problems, 'input'));
}

export function checkInput<T>(schema: z.ZodType<T>, input: unknown): T {
  return unlessRefused(parseInput(schema, input)).value;
}

/** `owner` says whose options they are, where there may be several such. */
export function checkOptions<T>(schema: z.ZodType<T>, options: unknown, owner?: string): T {
  const checked = validate(schema, options, OPTIONS);
  if ('value' in checked) return checked.value;

  const message = sentences(checked.problems, owner ? '' : 'options');
  throw new PinholdError('bad_config', owner ? `${owner}: ${message}` : message);
}
