/** Checks what callers pass in. */

import { z } from 'zod';
import { PinholdError } from '../../host/kernel/errors.ts';
import { fieldName, validate } from '../../host/kernel/input-problems.ts';
import { GUARANTEES } from './invariants/index.ts';
import type { Setup } from './world/subject.ts';

const PROBLEMS_SHOWN = 10;

export const guaranteesSchema = z.array(z.enum(GUARANTEES));

export const setupSchema = z.custom<Setup>((setup) => typeof setup === 'function', {
  error: 'must be a function that returns {agent, args, invariants, models}',
});

export function checked<T>(schema: z.ZodType<T>, input: unknown, place?: string): T {
  const result = validate(schema, input);
  if ('value' in result) return result.value;

  const lines = result.problems
    .slice(0, PROBLEMS_SHOWN)
    .map(({ path, message }) => [place, fieldName(path), message].filter(Boolean).join(': '));
  throw new PinholdError('invalid_input', lines.join('\n'));
}
