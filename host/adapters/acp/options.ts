/** A coding agent that speaks the Agent Client Protocol on its standard input and output. */

import { z } from 'zod';

export const TOOL_KINDS = [
  'read',
  'search',
  'edit',
  'delete',
  'move',
  'execute',
  'fetch',
  'think',
  'switch_mode',
  'other',
] as const;

/** YAML reads `8080` and `true` as other things than the text that a process is given. */
const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const allowSchema = z.array(
  z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum([...TOOL_KINDS, 'all'])),
);

export const acpOptionsSchema = z.strictObject({
  acp: z
    .array(word, { error: 'must be a list: the program, then its arguments' })
    .refine(([program]) => program?.trim(), { error: 'must name a program' }),
  /** Kinds of request that need no approver. The agent itself says which kind a request is. */
  allow: allowSchema.default([]),
  /** Added to the host's own environment. */
  env: z.record(z.string(), word).default({}),
  startSeconds: z.number().positive().max(3_600).default(60),
  /** How long it may be silent, and how long it is kept waiting for an approver. */
  silenceSeconds: z.number().positive().max(86_400).default(600),
});

export type AcpOptions = z.input<typeof acpOptionsSchema>;
export type AcpSettings = z.output<typeof acpOptionsSchema>;

export function isAllowed(allow: readonly string[], kind: string): boolean {
  return allow.includes('all') || allow.includes(kind);
}
