/** What a model is asked and what it answers, in plain data that can cross the bus. */

import { z } from 'zod';
import { type Json, jsonSchema } from '../../kernel/json.ts';

export const SUBAGENT_ROLES = [
  'writer',
  'verifier',
  'second_verifier',
  'helper',
  'classifier',
  'reader',
] as const;
export const ROLES = ['agent', ...SUBAGENT_ROLES] as const;

export type Role = (typeof ROLES)[number];
export type SubagentRole = (typeof SUBAGENT_ROLES)[number];

const toolCallSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** Usually an object. Arguments that were not valid JSON are kept as the string they came as. */
  args: jsonSchema,
});

const modelMessageSchema = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('user'),
    text: z.string(),
    /** Marks the closing note that differs from call to call, so a cache should end before it. */
    volatile: z.boolean().optional(),
  }),
  z.object({
    role: z.literal('assistant'),
    text: z.string(),
    toolCalls: z.array(toolCallSchema),
    /** Whatever the model adapter gave with this reply, handed back unread. */
    providerData: jsonSchema.optional(),
  }),
  z.object({
    role: z.literal('tool'),
    callId: z.string(),
    name: z.string(),
    result: jsonSchema,
    isError: z.boolean(),
  }),
]);

export const toolSpecSchema = z.object({
  name: z.string(),
  description: z.string(),
  /** JSON Schema for the arguments. */
  parameters: z.record(z.string(), z.unknown()),
});

export const modelRequestSchema = z.object({
  role: z.enum(ROLES),
  system: z.string(),
  messages: z.array(modelMessageSchema),
  tools: z.array(toolSpecSchema),
  maxOutputTokens: z.int().positive(),
});

const tokens = z.int().nonnegative().default(0);

export const modelReplySchema = z.object({
  text: z.string().default(''),
  toolCalls: z
    .array(z.object({ id: z.string().optional(), name: z.string(), args: z.unknown().default({}) }))
    .default([]),
  /** `length` means that the output was cut off. */
  finish: z.enum(['stop', 'length']).default('stop'),
  /** `inputTokens` includes `cachedTokens`. */
  usage: z.object({ inputTokens: tokens, outputTokens: tokens, cachedTokens: tokens }).prefault({}),
  providerData: jsonSchema.optional(),
});

export const modelFailureSchema = z.object({
  /** `rate_limit` and `outage` are retried, `context` is trimmed, `credentials` pauses the agent. */
  kind: z.enum(['rate_limit', 'outage', 'credentials', 'context', 'rejected']),
  message: z.string(),
  retryAfterMs: z.number().nonnegative().optional(),
});

export type ToolCall = z.output<typeof toolCallSchema>;
export type ToolSpec = z.output<typeof toolSpecSchema>;
export type ModelMessage = z.output<typeof modelMessageSchema>;
export type ModelRequest = z.output<typeof modelRequestSchema>;
export type ModelReply = z.input<typeof modelReplySchema>;
export type ModelFailure = z.output<typeof modelFailureSchema>;
export type TokenUsage = z.output<typeof modelReplySchema>['usage'];

/** A reply that the host has checked: every field is present and every tool call has an id. */
export interface Reply {
  text: string;
  toolCalls: ToolCall[];
  finish: 'stop' | 'length';
  usage: TokenUsage;
  providerData?: Json;
}

/** These read one text and give one call. They have no other tool, and nobody waits on them in a conversation. */
export function isReader(role: Role): role is 'classifier' | 'reader' {
  return role === 'classifier' || role === 'reader';
}

const OWED_CALLS: Record<SubagentRole, string> = {
  writer: 'commitment_card',
  verifier: 'commitment_verdict',
  second_verifier: 'commitment_verdict',
  helper: 'reply',
  classifier: 'classify',
  reader: 'note_obligations',
};

/** The call that ends a sub-agent's work. */
export function owedCall(role: Role): string | undefined {
  return role === 'agent' ? undefined : OWED_CALLS[role];
}
