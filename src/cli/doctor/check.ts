import type { Role } from '../../../actors/core/protocols/model.ts';

/** Only `fail` makes the exit code 1. `skipped` could not be tried, because of another failure. */
export type Result =
  | { status: 'pass' | 'skipped'; detail: string }
  | { status: 'fail' | 'warn'; detail: string; fix: string };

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
