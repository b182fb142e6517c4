/** Checks the fields of a request, and refuses them in sentences that give the fix. */

import type { z } from 'zod';
import { isTooDeep } from '../../actors/json.ts';
import { isRefusal, parse, type Refusal, refuse } from '../../actors/refusal.ts';
import { PinholdError, unlessRefused } from '../errors.ts';
import { describeProblems, FIELDS, validate } from './problems.ts';

export function invalidInput(message: string): PinholdError {
  return new PinholdError('invalid_input', message);
}

/** `parse` decides. Only what it refuses is read again, for the wording. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): { value: T } | Refusal {
  const parsed = parse(schema, input);
  if (!isRefusal(parsed) || isTooDeep(input)) return parsed;

  const checked = validate(schema, input, FIELDS);
  if ('value' in checked) return parsed;
  const lines = describeProblems(checked.problems, (path) => (path.length > 0 ? '' : 'input'));
  return refuse(parsed.error.code, lines.join(' '));
}

export function checkInput<T>(schema: z.ZodType<T>, input: unknown): T {
  return unlessRefused(parseInput(schema, input)).value;
}
