/** What a config file may hold. */

import { z } from 'zod';
import { SUBAGENT_ROLES, settingsSchema } from '../../actors/features/composition.ts';
import { isRecord } from '../../actors/kernel/json.ts';
import { natsSettingSchema } from '../../host/adapters/bus/options.ts';
import { mcpServersSchema } from '../../host/adapters/mcp/options.ts';
import { OPENAI_APIS, providerFields } from '../../host/adapters/models/providers.ts';
import { type CodeModel, isBareModel } from '../../host/adapters/models/resolve.ts';
import { REASONING_EFFORTS, tuningFields } from '../../host/adapters/models/tuning.ts';
import { workspaceOptionsSchema } from '../../host/adapters/workspace/options.ts';
import {
  type AgentDefinition,
  agentIdSchema,
  checkFunctionsSchema,
  runnerSchema,
} from '../../host/control/agents.ts';
import { clusterConfigSchema } from '../../host/control/cluster/options.ts';
import { namedHelpersSchema } from '../../host/control/named-helpers.ts';
import { configuredTokenSchema, secretSchema } from '../../host/control/tokens.ts';
import { voiceSchema } from '../../host/control/voice.ts';
import { termSchema } from '../../host/engine/retention.ts';
import { connectorsSchema } from '../connectors/config.ts';
import { LOG_LEVELS } from './defaults.ts';
import { originSchema } from './origin.ts';

/** Text that spells a number becomes one. Anything else stays as it is, for a schema to refuse. */
export function asNumber(value: unknown): unknown {
  const isNumber = typeof value === 'string' && /^\s*-?(\d+(\.\d+)?|\.\d+)\s*$/.test(value);
  return isNumber ? Number(value) : value;
}

/** Also from text, which is all that a flag can give. */
export function numeric<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess(asNumber, schema);
}

export function anyCase<T>(schema: z.ZodType<T>): z.ZodType<T> {
  const lower = (value: unknown): unknown =>
    typeof value === 'string' ? value.trim().toLowerCase() : value;
  return z.preprocess(lower, schema);
}

export const urlSchema = z.url({
  protocol: /^https?$/,
  error: 'must be an http or https address, such as http://localhost:11434/v1',
});

/** Settings that are both a flag and a field of the file. */
export const hostFields = {
  data: z.string().min(1).optional(),
  port: numeric(z.int().min(0).max(65_535)).optional(),
  host: z.string().min(1).optional(),
  nats: natsSettingSchema.optional(),
  workers: numeric(z.int().min(0).max(4_096)).optional(),
  logLevel: anyCase(z.enum(LOG_LEVELS)).optional(),
};

/** Without a `name`, it holds settings for the model that the role would have anyway. */
const modelGroupSchema = z.strictObject({
  ...providerFields,
  ...tuningFields,
  url: urlSchema.optional(),
  api: anyCase(z.enum(OPENAI_APIS)).optional(),
  temperature: numeric(tuningFields.temperature).optional(),
  reasoningEffort: anyCase(z.enum(REASONING_EFFORTS)).optional(),
  contextTokens: numeric(tuningFields.contextTokens).optional(),
  silenceSeconds: numeric(tuningFields.silenceSeconds).optional(),
});

export function isCodeModel(value: unknown): value is CodeModel {
  return isBareModel(value) || (isRecord(value) && isBareModel(value.model));
}

const modelSchema = z.union(
  [z.custom<CodeModel>(isCodeModel), z.string().min(1), modelGroupSchema],
  {
    error: 'must be "PROVIDER:NAME", or a group with name, url and apiKey',
  },
);

const modelFields = {
  model: modelSchema.optional(),
  models: z
    .strictObject(Object.fromEntries(SUBAGENT_ROLES.map((role) => [role, modelSchema.optional()])))
    .optional(),
};

const agentSchema = settingsSchema.extend({
  id: agentIdSchema,
  voice: voiceSchema.optional(),
  ...modelFields,
  mcp: mcpServersSchema.optional(),
  runner: runnerSchema.optional(),
  namedHelpers: namedHelpersSchema(modelSchema).optional(),
  checkFunctions: checkFunctionsSchema.optional(),
  workspace: z
    .union([z.string().min(1), workspaceOptionsSchema], {
      error: 'must be a folder, or a group with its root',
    })
    .optional(),
  tools: z
    .custom<AgentDefinition['tools']>(
      (tools) =>
        typeof tools === 'object' &&
        tools !== null &&
        Object.values(tools).every((tool) => tool?.run ?? tool?.inputSchema),
      { error: 'are code. Define them in pinhold.config.js, or declare workspace.commands' },
    )
    .optional(),
});

const term = numeric(termSchema).optional();

export const configSchema = z.strictObject({
  ...hostFields,
  ...modelFields,
  cluster: clusterConfigSchema.optional(),
  token: secretSchema.optional(),
  tokens: z.array(configuredTokenSchema).optional(),
  origins: z.array(originSchema).optional(),
  connectors: connectorsSchema.optional(),
  traceContent: z.boolean().optional(),
  retention: z
    .strictObject({
      days: term,
      journalDays: term,
      workDays: term,
      conversationDays: term,
      auditDays: term,
    })
    .optional(),
  modelCalls: numeric(z.int().min(1).max(4_096)).optional(),
  agents: z
    .array(agentSchema, { error: 'must be a list, each entry beginning with "- id: NAME"' })
    .min(1)
    .superRefine((agents, context) => {
      for (const [index, { id }] of agents.entries()) {
        if (agents.findIndex((other) => other.id === id) === index) continue;
        context.addIssue({ code: 'custom', path: [index, 'id'], message: 'is used twice' });
      }
    })
    .optional(),
});

export type Config = z.output<typeof configSchema>;
export type AgentConfig = Partial<z.output<typeof agentSchema>> & { id: string };
export type ModelSetting = z.output<typeof modelSchema>;
export type ModelGroup = z.output<typeof modelGroupSchema>;
