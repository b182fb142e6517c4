import type { Role } from '../../../actors/core/protocols/model.ts';

/** Only `fail` makes the exit code 1. `skipped` could not be tried, because of another failure. */
export type Result =
  | { status: 'pass' | 'skipped'; detail: string }
  | { status: 'fail' | 'warn'; detail: string; fix: string };

/**
 * By `name`, a check passes when:
 *
 * - `connection`: the model answers. If it does not, its other checks are skipped.
 * - `tool_calls`, `second_call`: it makes a valid tool call, and answers again after the result.
 * - `work`, `card`: it does the task, or writes the criteria.
 * - `verdict_fail`, `verdict_pass`: it fails a wrong answer, and passes the right one.
 * - `context`: it gives back codes that are spread through a long prompt.
 * - `usage`: the server reports its tokens.
 * - `sandbox`: a command runs in it, and cannot read a hidden file.
 * - `bus`, `cluster`: they can be reached. Outside workers are not tried.
 */
export type Check = Result & { name: string; role?: Role; model?: string };

export const pass = (detail: string): Result => ({ status: 'pass', detail });
export const skipped = (detail: string): Result => ({ status: 'skipped', detail });
export const warn = (detail: string, fix: string): Result => ({ status: 'warn', detail, fix });
export const fail = (detail: string, fix: string): Result => ({ status: 'fail', detail, fix });

/** Pinhold's own errors give the cause in one sentence, and the fix after it. */
export function failWith(message: string, otherwise: string): Result {
  const [cause = message, ...fix] = message.split(/(?<=\.)\s+(?=[A-Z])/);
  return fail(cause, fix.join(' ').replaceAll('\n', ' ') || otherwise);
}
