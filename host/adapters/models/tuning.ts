/** The settings of one role's model, which go with each of its calls. */

import { z } from 'zod';
import { MEDIA_TYPES } from '../../../actors/core/protocols/attachments.ts';
import { isRecord, type Json, jsonSchema } from '../../../actors/kernel/json.ts';

export const REASONING_EFFORTS = [
  'none',
  'minimal',
  'low',
  'medium',
  'high',
  'xhigh',
  'max',
] as const;

export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];
export type ProviderOptions = Record<string, Record<string, Json>>;

export interface Tuning extends Omit<z.output<z.ZodObject<typeof tuningFields>>, 'mediaTypes'> {
  /** The types of attachment that the model can be shown. */
  mediaTypes?: readonly string[] | undefined;
}

export const tuningFields = {
  temperature: z.number().min(0).max(2).optional(),
  reasoningEffort: z.enum(REASONING_EFFORTS).optional(),
  /** As in the AI SDK: options by provider. They outrank whatever Pinhold would set. */
  providerOptions: z
    .record(
      z.string(),
      z.record(z.string(), jsonSchema, {
        error: 'must be under the name of its provider, as in {openai: {serviceTier: "flex"}}',
      }),
    )
    .optional(),
  /** The model's context window. Requests are sized to fit it. */
  contextTokens: z.int().min(2_048).optional(),
  mediaTypes: z.array(z.enum(MEDIA_TYPES)).optional(),
  /** How long a reply that has begun may stall before it is asked for again. */
  silenceSeconds: z.number().positive().max(14_400).optional(),
};

/** `over` wins, group by group. What it leaves undefined stays. */
export function merged<T extends object>(base: T, over: T | undefined): T {
  const result = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over ?? {})) {
    const under = result.get(key);
    if (value !== undefined)
      result.set(key, isRecord(value) && isRecord(under) ? merged(under, value) : value);
  }
  return Object.fromEntries(result) as T;
}
