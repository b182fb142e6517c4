/** From an agent's definition to what the host runs it with. */

import type { Tool as SdkTool } from 'ai';
import type { Logger } from 'pino';
import { z } from 'zod';
import { settingsProblem } from '../../actors/core/agent/configure.ts';
import type { ToolFacts } from '../../actors/core/protocols/config.ts';
import type { Role, SubagentRole } from '../../actors/core/protocols/model.ts';
import type { VoiceFunction } from '../../actors/core/protocols/notices.ts';
import type { Settings, SettingsInput } from '../../actors/core/protocols/settings.ts';
import { RUN_CHECK } from '../../actors/core/tools/catalog.ts';
import {
  composition,
  isHostToolName,
  ROLES,
  SUBAGENT_ROLES,
  settingsSchema,
} from '../../actors/features/composition.ts';
import { readDocument } from '../../actors/kernel/documents.ts';
import type { Reads } from '../../actors/kernel/tables.ts';
import type { AgentConfig } from '../../actors/kernel/transaction.ts';
import { type AcpOptions, acpOptionsSchema } from '../adapters/acp/options.ts';
import { acpRunner } from '../adapters/acp/runner.ts';
import { type McpServers, mcpServersSchema } from '../adapters/mcp/options.ts';
import type { McpServer } from '../adapters/mcp/servers.ts';
import type { ModelFunction } from '../adapters/models/port.ts';
import { type Model, modelFunction } from '../adapters/models/resolve.ts';
import type { Tuning } from '../adapters/models/tuning.ts';
import { functionRunner, type RunnerFunction } from '../adapters/runners/function.ts';
import type { Runner } from '../adapters/runners/port.ts';
import type { CheckFunction } from '../adapters/tools/check-function.ts';
import { behaviourSchema, isGuarded, type Tool } from '../adapters/tools/port.ts';
import { splitCommand } from '../adapters/workspace/argv.ts';
import type { WorkspaceOptions } from '../adapters/workspace/options.ts';
import type { SharedStorage, Workspace } from '../adapters/workspace/port.ts';
import type { ProtectionOf } from '../adapters/workspace/protection.ts';
import { runCheckTool } from '../adapters/workspace/run-check.ts';
import { checkOptions } from '../kernel/check-input.ts';
import { messageOf, PinholdError } from '../kernel/errors.ts';
import { folderValues, type Values } from '../kernel/values.ts';
import {
  type Helper,
  type HelperDefinition,
  helpersProblem,
  namedHelpersSchema,
  resolveHelpers,
} from './named-helpers.ts';
import { guardedVoice, voiceSchema } from './voice.ts';

export interface AgentDefinition extends Omit<SettingsInput, 'voice'> {
  id: string;
  /** How the host words what it tells people. What a function leaves out is said in `plain`. */
  voice?: Settings['voice'] | VoiceFunction;
  /** For every role that `models` does not name. Defaults to the host's model. */
  model?: Model;
  /** Settings alone apply to the model that the role would have anyway. A `second_verifier` is used only if it is named here. */
  models?: Partial<Record<SubagentRole, Model | Tuning>>;
  /** A list of tools, or tools by name. An AI SDK tool is a write unless it has an `effect`. */
  tools?: Tool[] | Record<string, Tool | SdkTool>;
  /** What a criterion's check may name, as `{function: NAME, args?}`. */
  checkFunctions?: Record<string, CheckFunction>;
  /** The helpers that it may start, in place of copies of itself. */
  namedHelpers?: Record<string, HelperDefinition>;
  /** A folder, which brings the file tools and lets checks be commands. */
  workspace?: string | WorkspaceOptions;
  /** MCP servers by name. The agent gets each one's tools as `NAME_TOOL`. */
  mcp?: McpServers;
  /** Takes the agent's turns in place of its model: a coding agent that speaks ACP, or a function. */
  runner?: AcpOptions | RunnerFunction;
}

export interface Agent extends AgentConfig {
  id: string;
  models: Record<Role, ModelFunction>;
  implementations: ReadonlyMap<string, Tool>;
  checkFunctions: ReadonlyMap<string, CheckFunction>;
  namedHelpers: ReadonlyMap<string, Helper>;
  workspace: Workspace | undefined;
  servers: readonly McpServer[];
  runner: Runner | undefined;
  /** Ends whatever its tools keep open. */
  close(): Promise<void>;
}

export const agentIdSchema = z.string().regex(/^(?![a-z]_)[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/, {
  error: 'must be 1 to 64 letters, digits, "_" or "-", and not begin with one letter and "_"',
});

export const runnerSchema = z.union(
  [z.custom<RunnerFunction>((runner) => typeof runner === 'function'), acpOptionsSchema],
  { error: 'must be a function, or {acp: [PROGRAM, ...ARGS]}' },
);

export const checkFunctionsSchema = z.record(
  z.string(),
  z.custom<CheckFunction>((check) => typeof check === 'function', { error: 'must be a function' }),
);

const definitionSchema = settingsSchema.extend({
  id: agentIdSchema,
  voice: voiceSchema.default('technical'),
  model: z.unknown().optional(),
  models: z.partialRecord(z.enum(SUBAGENT_ROLES), z.unknown()).optional(),
  tools: z.union([z.array(z.looseObject({})), z.record(z.string(), z.looseObject({}))]).optional(),
  workspace: z.union([z.string(), z.looseObject({})]).optional(),
  checkFunctions: checkFunctionsSchema.optional(),
  namedHelpers: namedHelpersSchema(z.unknown()).optional(),
  mcp: mcpServersSchema.optional(),
  runner: runnerSchema.optional(),
});

/** An agent's own tool of one of these names takes the place of the workspace's. */
const REPLACEABLE = ['move_file', 'delete_file', 'run_shell'];

function badAgent(id: string, problem: string): PinholdError {
  return new PinholdError('bad_config', `Agent "${id}": ${problem}`);
}

function settingsOf(definition: AgentDefinition): Settings {
  const owner = `Agent "${String(definition?.id)}"`;
  const { voice, ...fields } = checkOptions(definitionSchema, definition, owner);
  const settings = Object.entries(fields).filter(([name]) => name in settingsSchema.shape);
  return {
    ...(Object.fromEntries(settings) as Settings),
    voice: typeof voice === 'function' ? 'plain' : voice,
  };
}

/** Checks a definition where it is written, so that a mistake is found before a host starts. */
export function defineAgent(definition: AgentDefinition): AgentDefinition {
  settingsOf(definition);
  return definition;
}

function noModel(): never {
  throw new Error('no model is set');
}

function runnerOf({ id, runner, workspace }: AgentDefinition): Runner | undefined {
  if (!runner) return undefined;
  if (!composition.features.some(({ on }) => on?.['turn.handed_off']))
    throw badAgent(id, 'runner: this build has no runners.');
  if (typeof runner === 'function') return functionRunner(runner);
  if (!workspace) throw badAgent(id, 'workspace: an ACP agent needs a folder to work in.');
  return acpRunner(acpOptionsSchema.parse(runner));
}

function modelsOf(
  { id, model, models = {}, runner }: AgentDefinition,
  fallback?: Model,
): Agent['models'] {
  const main = model ?? fallback ?? (runner && ((models.verifier ?? noModel) as Model));
  if (!main) throw badAgent(id, 'model: is missing. Give the agent or the host one.');

  const field = (role: Role): string => `Agent "${id}": the ${role}'s model`;
  const ofAgent = modelFunction(field('agent'), main);
  const chosen = (role: Role): ModelFunction => {
    if (role === 'agent') return ofAgent;
    const inherited = chosen(composition.roles[role].modelOf ?? 'agent');
    const own = models[role];
    return own ? modelFunction(field(role), own, inherited) : inherited;
  };
  return Object.fromEntries(ROLES.map((role) => [role, chosen(role)])) as Agent['models'];
}

export function jobModel(agent: Agent, role: SubagentRole, helper: string = ''): ModelFunction {
  return agent.namedHelpers.get(helper)?.model ?? agent.models[role];
}

async function toolsOf({ id, tools = [] }: AgentDefinition): Promise<Tool[]> {
  const named: [string, Tool | SdkTool][] = Array.isArray(tools)
    ? tools.map((tool) => [tool.name, tool])
    : Object.entries(tools);

  const resolved: Tool[] = [];
  for (const [name, given] of named) {
    const tool =
      'inputSchema' in given
        ? await (await import('../adapters/tools/ai-sdk.ts')).fromSdkTool(name, given)
        : { ...given, name };
    checkOptions(behaviourSchema, tool, `Agent "${id}": tool "${name}"`);
    if (typeof tool.validate !== 'function')
      throw badAgent(id, `tool "${name}": make it with defineTool.`);
    resolved.push(tool);
  }
  return resolved;
}

function factsOf(tool: Tool): ToolFacts {
  const { name, description, parameters, provider, effect } = tool;
  return {
    spec: { name, description, parameters, ...(provider && { provider }) },
    effect,
    guarded: isGuarded(tool),
    problemWith(args) {
      const checked = tool.validate(args);
      if (checked instanceof Promise) checked.catch(() => {});
      return 'problem' in checked ? checked.problem : undefined;
    },
  };
}

function commandProblem(command: string | string[]): string | undefined {
  try {
    if (typeof command === 'string') splitCommand(command);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export interface AgentSurroundings {
  model: Model | undefined;
  reads: Reads;
  /** The host's data folder, which no file tool may touch. */
  data: string | undefined;
  /** Other files that protect the agent, such as the host's configuration. */
  secrets: readonly string[];
  /** In a cluster, what is otherwise kept in the data folder. */
  values?: Values;
  storageFor?(agent: string): SharedStorage;
  connectors?: readonly string[];
  logger?: Logger;
  /** Set where the host only reads and records, so that no MCP server is started for it. */
  isStopped?: boolean;
}

/** Keeps both maps up to date with what the servers offer. A name that is taken stays as it is. */
async function addServers(
  { id, mcp }: AgentDefinition,
  { data, values = folderValues(data), logger, isStopped = false }: AgentSurroundings,
  implementations: Map<string, Tool>,
  facts: Map<string, ToolFacts>,
): Promise<McpServer[]> {
  if (!mcp) return [];
  const own = new Set(implementations.keys());
  let servers: McpServer[] = [];

  function onChange(): void {
    for (const name of implementations.keys()) {
      if (own.has(name)) continue;
      implementations.delete(name);
      facts.delete(name);
    }
    for (const tool of servers.flatMap(({ tools }) => tools)) {
      if (isHostToolName(tool.name) || implementations.has(tool.name)) {
        logger?.warn({ agent: id, tool: tool.name }, 'an MCP tool is left out: its name is taken');
        continue;
      }
      implementations.set(tool.name, tool);
      facts.set(tool.name, factsOf(tool));
    }
  }

  const { openServers } = await import('../adapters/mcp/servers.ts');
  const around = { agent: id, values, logger, isStopped, onChange };
  servers = await openServers(mcpServersSchema.parse(mcp), around);
  onChange();
  return servers;
}

export async function resolveAgent(
  definition: AgentDefinition,
  around: AgentSurroundings,
): Promise<Agent> {
  const settings = settingsOf(definition);
  const { id, voice } = definition;
  const runner = runnerOf(definition);

  const folder =
    typeof definition.workspace === 'string'
      ? { root: definition.workspace }
      : definition.workspace;
  const protectionOf: ProtectionOf = (commitment) => ({
    protect: readDocument(around.reads, commitment, 'request')?.protect ?? [],
    get baseline() {
      return readDocument(around.reads, commitment, 'baseline');
    },
  });
  const workspace =
    folder &&
    (await (
      await import('../adapters/workspace/local.ts')
    ).openWorkspace(folder, { ...around, protectionOf, storage: around.storageFor?.(id) }));
  const own = await toolsOf(definition);
  const builtIn = (workspace?.tools ?? []).filter(
    ({ name }) => !REPLACEABLE.includes(name) || !own.some((tool) => tool.name === name),
  );

  // The host's own come first, as a provider with too little room takes the first ones.
  const implementations = new Map<string, Tool>();
  if (workspace) implementations.set(RUN_CHECK, runCheckTool(around.reads, workspace));
  for (const tool of [...builtIn, ...(runner?.tools ?? []), ...own]) {
    if (isHostToolName(tool.name) || implementations.has(tool.name)) {
      throw badAgent(id, `tools: the name "${tool.name}" is taken. Give the tool another.`);
    }
    implementations.set(tool.name, tool);
  }

  const models = modelsOf(definition, around.model);
  const namedHelpers = resolveHelpers(id, definition.namedHelpers ?? {}, models.helper);
  const tools = new Map([...implementations].map(([name, tool]) => [name, factsOf(tool)]));
  const servers = await addServers(definition, around, implementations, tools);

  const agent: Agent = {
    id,
    composition,
    settings,
    voiceFunction: typeof voice === 'function' ? guardedVoice(voice, id, around.logger) : undefined,
    models,
    implementations,
    namedHelpers,
    checkFunctions: new Map(Object.entries(definition.checkFunctions ?? {})),
    workspace,
    servers,
    tools,
    hasWorkspace: workspace !== undefined,
    readWorkspaceRules: () => workspace?.rules() ?? '',
    hasOwnWorkspaces: workspace?.perCommitment ?? false,
    connectors: around.connectors ?? [],
    async close() {
      await Promise.all([runner, ...servers].map((open) => open?.close()));
    },
    commandProblem,
    contextTokens: Object.fromEntries(ROLES.map((role) => [role, models[role].contextTokens])),
    runner,
    handoff: runner && { callsTools: runner.callsTools, silenceMs: runner.silenceMs },
    hasModel: Boolean(definition.model ?? around.model ?? definition.models?.verifier),
    hasSecondVerifier: definition.models?.second_verifier !== undefined,
  };

  const problem =
    settingsProblem(agent, settings) ?? helpersProblem(namedHelpers, [...tools.keys()], servers);
  if (!problem) return agent;

  await agent.close();
  throw badAgent(id, [problem, ...servers.flatMap((server) => server.problem ?? [])].join(' '));
}
