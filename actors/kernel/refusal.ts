import type { z } from 'zod';
import { isTooDeep } from './json.ts';
import { LIMITS } from './limits.ts';

/** Codes are stable: programs may branch on them. Messages are for people and models. */
export type RefusalCode =
  | 'allowance_spent'
  | 'approval_denied'
  | 'approval_expired'
  | 'approval_pending'
  | 'bad_card'
  | 'bad_verdict'
  | 'capacity_exhausted'
  | 'commitment_required'
  | 'commitments_open'
  | 'forbidden'
  | 'helper_limit'
  | 'invalid_input'
  | 'key_in_use'
  | 'not_allowed'
  | 'not_found'
  | 'not_run'
  | 'occurrence_conflict'
  | 'pin_limit'
  | 'protected_pin'
  | 'queue_full'
  | 'read_only'
  | 'result_unknown'
  | 'review_failed'
  | 'review_objection'
  | 'stale_version'
  | 'target_reserved'
  | 'too_large'
  | 'tool_failed'
  | 'unknown_tool'
  | 'unprocessable'
  | 'verification_limit';

/** An expected "no". The message gives the cause and then a way forward. */
export type Refusal = { error: { code: RefusalCode; message: string } };

export function refuse(code: RefusalCode, message: string): Refusal {
  return { error: { code, message } };
}

export function isRefusal(value: unknown): value is Refusal {
  return typeof value === 'object' && value !== null && 'error' in value;
}

/** Names each field that is wrong and what it should be. */
export function describeIssues(issues: readonly z.core.$ZodIssue[]): string {
  const described = issues.slice(0, 8).map((issue) => {
    const field = issue.path.map(String).join('.');
    return field === '' ? issue.message : `${field}: ${issue.message}`;
  });
  if (issues.length > 8) described.push(`and ${issues.length - 8} more`);
  return described.join('; ');
}

/** Validates what came from outside. */
export function parse<T>(schema: z.ZodType<T>, input: unknown): { value: T } | Refusal {
  if (isTooDeep(input)) {
    return refuse('invalid_input', `It is nested more than ${LIMITS.jsonDepth} deep; flatten it.`);
  }
  const parsed = schema.safeParse(input);
  if (parsed.success) return { value: parsed.data };

  const { issues } = parsed.error;
  const tooLarge = issues.some(
    (issue) => issue.code === 'custom' && issue.params?.code === 'too_large',
  );
  return refuse(tooLarge ? 'too_large' : 'invalid_input', describeIssues(issues));
}
