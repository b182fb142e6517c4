/** An agent's settings, with their defaults. Fixed bounds are in `limits.ts`. */

import { z } from 'zod';
import { isRecord, type Json } from '../../kernel/json.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { checkSchema } from '../../pins/checks.ts';
import { timeSettings } from '../../time/settings.ts';
import type { SubagentRole } from './model.ts';
import { VOICES } from './notices.ts';

const calls = z.int().min(2).max(120);
const seconds = z.number().min(60).max(14_400);

const caps = {
  /** Input and output tokens together, over all roles. */
  tokens: z.int().positive().optional(),
  /** In the currency of `prices`. */
  cost: z.number().positive().optional(),
};

const grant = (most: number): z.ZodInt =>
  z
    .int()
    .min(1)
    .max(most, { error: `a grant is at most ${most}` });

/** Any part of an allowance. What is left out keeps its present or default value. */
export const grantSchema = z.strictObject({
  attempts: grant(LIMITS.grantAttempts).optional(),
  calls: grant(LIMITS.grantCalls).optional(),
  ...caps,
});

/** Per million tokens. */
export const priceSchema = z.strictObject({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cachedInput: z.number().nonnegative().optional(),
  cacheWrite: z.number().nonnegative().optional(),
});

const coreSettings = {
  persona: z.string().default(''),
  /** How the host words what it tells people. */
  voice: z.enum(VOICES).default('technical'),
  /** Whether a reply is kept from people until the work that it is about has been verified. */
  holdReplies: z.boolean().default(false),
  commitments: z.boolean().default(true),
  /** Whether "stop" also cancels that person's idle commitments in the conversation. */
  retraction: z.boolean().default(false),
  ...timeSettings,

  turn: z
    .strictObject({
      calls: calls.default(60),
      conversationCalls: calls.default(20),
      seconds: seconds.default(1_800),
      historyTokens: z.int().min(1_000).default(100_000),
      outputTokens: z.int().min(256).default(8_192),
    })
    .prefault({}),
  allowance: z
    .strictObject({
      attempts: grant(LIMITS.grantAttempts).default(12),
      calls: grant(LIMITS.grantCalls).default(480),
      ...caps,
    })
    .prefault({}),
  /** Caps on the agent's whole spend in one UTC day. */
  daily: z.strictObject(caps).prefault({}),
  deadlineDays: z.number().positive().max(3_650).default(7),
  /** A wait moves a deadline that nobody set, up to this long after the work was taken on. */
  maxDeadlineDays: z.number().positive().max(3_650).default(400),
  openCommitments: z.int().min(1).max(10_000).default(100),
  nudge: z
    .strictObject({
      firstDelaySeconds: z.number().nonnegative().default(1),
      longestDelaySeconds: z.number().nonnegative().max(86_400).default(300),
      changeApproachAfter: z.int().min(1).default(2),
      escalateAfter: z.int().min(1).default(3),
    })
    .prefault({}),
  /** Limits for one run of a writer or verifier. */
  review: z.strictObject({ calls: calls.default(8), seconds: seconds.default(600) }).prefault({}),
  helpers: z
    .strictObject({
      depth: z.int().min(0).max(8).default(3),
      fanOut: z.int().min(1).max(64).default(8),
    })
    .prefault({}),
  approval: z
    .strictObject({
      approvers: z.array(z.string().min(1)).default(['operator']),
      hours: z.number().positive().max(8_760).default(24),
    })
    .prefault({}),
  /** Where a list of what is stuck goes each day, and at once on reaching `openAlert`. */
  digest: z
    .strictObject({
      conversation: z.string().min(1).max(LIMITS.idCharacters),
      audience: z.array(z.string().min(1)).min(1).default(['operator']),
      connector: z.string().optional(),
      openAlert: z.int().min(1).default(20),
    })
    .optional(),
  /** Added to every card of this agent. */
  checks: z.array(checkSchema).max(LIMITS.criteria).default([]),
  protect: z.array(z.string().min(1)).default([]),
};

/** The schemas of the settings that features add. */
// biome-ignore lint/suspicious/noEmptyInterface: see above
export interface FeatureSettings {}

type Prices = { agent: typeof priceSchema } & Record<
  SubagentRole,
  z.ZodOptional<typeof priceSchema>
>;

export type SettingsSchema = z.ZodObject<
  typeof coreSettings & { [Name in keyof FeatureSettings]: FeatureSettings[Name] } & {
    /** `agent` is also the price of any role that has none of its own. */
    prices: z.ZodOptional<z.ZodObject<Prices, z.core.$strict>>;
  },
  z.core.$strict
>;

export function settingsSchemaOf(roles: readonly string[], added: z.ZodRawShape): SettingsSchema {
  const byRole = roles.map((role) => [
    role,
    role === 'agent' ? priceSchema : priceSchema.optional(),
  ]);
  const prices = z.strictObject(Object.fromEntries(byRole)).optional();
  return z.strictObject({ ...coreSettings, prices, ...added }) as unknown as SettingsSchema;
}

export type Settings = z.output<SettingsSchema>;
export type SettingsInput = z.input<SettingsSchema>;
export type Price = z.output<typeof priceSchema>;
export type Grant = z.output<typeof grantSchema>;

/** Settings changed at run time. */
export type Overrides = Record<string, Json>;

/** Lays `patch` over `base`, group by group. A `null` takes a field out. */
export function mergeOverrides(base: object, patch: Overrides): Overrides {
  const merged = new Map<string, Json>(Object.entries(base));
  for (const [name, value] of Object.entries(patch)) {
    const under = merged.get(name);
    if (value === null) merged.delete(name);
    else
      merged.set(
        name,
        isRecord(value) ? mergeOverrides(isRecord(under) ? under : {}, value as Overrides) : value,
      );
  }
  return Object.fromEntries(merged);
}

/** The settings in force. An override that a changed definition no longer fits is left out, and the rest apply. */
export function overridden(
  settingsSchema: SettingsSchema,
  defined: Settings,
  overrides: Overrides,
): Settings {
  const parsed = settingsSchema.safeParse(mergeOverrides(defined, overrides));
  if (parsed.success) return parsed.data;

  const unfit = new Set(parsed.error.issues.map(({ path }) => path[0]));
  const fitting = Object.fromEntries(
    Object.entries(overrides).filter(([name]) => !unfit.has(name)),
  );
  return settingsSchema.safeParse(mergeOverrides(defined, fitting)).data ?? defined;
}
