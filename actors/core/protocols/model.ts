/** What a model is asked and what it answers, in plain data that can cross the bus. */

import { z } from 'zod';
import { type Json, jsonSchema } from '../../kernel/json.ts';
import { modelAttachmentSchema } from './attachments.ts';

/** Who a model call is for. Each role has a `RoleDefinition`, and a feature adds its own here. */
export interface Roles {
  agent: true;
  writer: true;
  verifier: true;
  second_verifier: true;
  helper: true;
}

export type Role = keyof Roles;
export type SubagentRole = Exclude<Role, 'agent'>;

const toolCallSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** Usually an object. Arguments that were not valid JSON are kept as the string they came as. */
  args: jsonSchema,
});

/** Only for a model whose `mediaTypes` has their type. */
const attachments = z.array(modelAttachmentSchema).optional();

const modelMessageSchema = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('user'),
    text: z.string(),
    /** Marks a note from the host: the register, the time, who wrote next. It stays where it is. */
    volatile: z.boolean().optional(),
    attachments,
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
    attachments,
  }),
]);

export const toolSpecSchema = z.object({
  name: z.string(),
  description: z.string(),
  /** JSON Schema for the arguments. */
  parameters: z.record(z.string(), z.unknown()),
  /** Set on a tool that the model's provider runs: the AI SDK's id for it, and its settings. */
  provider: z.object({ id: z.string(), args: z.record(z.string(), z.unknown()) }).optional(),
});

const providerCallSchema = toolCallSchema.extend({
  result: jsonSchema,
  isError: z.boolean(),
  cut: z.boolean(),
});

/** A request is this and its role. */
export const promptSchema = z.object({
  system: z.string(),
  messages: z.array(modelMessageSchema),
  tools: z.array(toolSpecSchema),
  maxOutputTokens: z.int().positive(),
  /** The tool whose call ends this role's work. Prose is of no use in its place. */
  owedCall: z.string().optional(),
});

const tokens = z.int().nonnegative().default(0);

const usageSchema = z.object({
  /** Includes those read from the provider's cache and those written to it. */
  inputTokens: tokens,
  outputTokens: tokens,
  cachedTokens: tokens,
  cacheWriteTokens: tokens,
  /** How many of the input and output tokens were estimated, for want of the provider's count. */
  estimatedTokens: tokens,
});

/** Something that went quietly wrong with a call. Each `code` is told at most once a day. */
const warningSchema = z.object({ code: z.string().max(64), message: z.string().max(1_000) });

export const modelReplySchema = z.object({
  text: z.string().default(''),
  toolCalls: z
    .array(z.object({ id: z.string().optional(), name: z.string(), args: z.unknown().default({}) }))
    .default([]),
  /** Calls that the provider ran itself while it answered. Each gets a receipt. */
  providerCalls: z.array(providerCallSchema).optional(),
  /** `length` means that the output was cut off. */
  finish: z.enum(['stop', 'length']).default('stop'),
  /** The model tried to call a tool in a form that could not be read. Its text is no answer. */
  unreadCall: z.boolean().optional(),
  /** The hashes of the request's attachments that the model was not shown. */
  leftOut: z.array(z.string().max(64)).max(100).optional(),
  usage: usageSchema.prefault({}),
  providerData: jsonSchema.optional(),
  warnings: z.array(warningSchema).max(8).optional(),
});

export const modelFailureSchema = z.object({
  /**
   * `rate_limit` and `outage` are retried, and `context` is trimmed. `credentials` and `billing` pause
   * the agent. `refused` is the model's or a content filter's no, and is final.
   */
  kind: z.enum([
    'rate_limit',
    'outage',
    'credentials',
    'billing',
    'context',
    'refused',
    'rejected',
  ]),
  message: z.string(),
  retryAfterMs: z.number().nonnegative().optional(),
  /** Set on a `rejected` call that the model did answer. It may be billed, so it is not made again. */
  isFinal: z.boolean().optional(),
  /** What a `refused` call is taken to have used. */
  usage: usageSchema.optional(),
});

export type ToolCall = z.output<typeof toolCallSchema>;
export type ProviderCall = z.output<typeof providerCallSchema>;
export type ToolSpec = z.output<typeof toolSpecSchema>;
export type ModelMessage = z.output<typeof modelMessageSchema>;
export type ModelRequest = { role: Role } & z.output<typeof promptSchema>;
export type ModelReply = z.input<typeof modelReplySchema>;
export type ModelWarning = z.output<typeof warningSchema>;
export type ModelFailure = z.output<typeof modelFailureSchema>;
export type TokenUsage = z.output<typeof usageSchema>;

/** An answer that owes a value: taken apart, or what is wrong with it. */
export type TypedAnswer = { text: string; value: Json } | { misfit: string };

/** A reply that the host has checked: every field is present and every tool call has an id. */
export interface Reply extends Omit<z.output<typeof modelReplySchema>, 'toolCalls'> {
  toolCalls: ToolCall[];
  typed?: TypedAnswer;
}
