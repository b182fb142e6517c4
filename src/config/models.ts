/** Which model plays each role: the flags decide, then the agent's settings, then the host's. */

import type { Role } from '../../actors/core/protocols/model.ts';
import { composition, SUBAGENT_ROLES } from '../../actors/features/composition.ts';
import { type ModelFunction, standingFor, tuned } from '../../host/adapters/models/port.ts';
import { defaultModelSpec, providerModel } from '../../host/adapters/models/providers.ts';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import type { AgentDefinition } from '../../host/control/agents.ts';
import type { HelperDefinition } from '../../host/control/named-helpers.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { type AgentConfig, isCodeModel, type ModelGroup, type ModelSetting } from './schema.ts';
import type { Setup } from './setup.ts';

export type FailureListener = (role: Role, error: unknown) => void;

interface Choice {
  /** Where it was set, for error messages. */
  field: string;
  setting: ModelSetting;
}

/** All that is set for this very role, the strongest first. */
function choicesFor(setup: Setup, agent: AgentConfig | undefined, role: Role): Choice[] {
  const { flags, file, env } = setup;
  const [ofAgent, ofHost] = [`${file}: agent "${agent?.id}":`, `${file}:`];
  const candidates: [string, ModelSetting | undefined][] =
    role === 'agent'
      ? [
          ['--model', flags.model],
          [`${ofAgent} model`, agent?.model],
          [`${ofHost} model`, setup.model],
          ['The default model', defaultModelSpec(env)],
        ]
      : [
          ['--writer-model', role === 'writer' ? flags.writerModel : undefined],
          ['--verifier-model', role === 'verifier' ? flags.verifierModel : undefined],
          ['--classifier-model', role === 'classifier' ? flags.classifierModel : undefined],
          [`${ofAgent} models.${role}`, agent?.models?.[role]],
          [`${ofHost} models.${role}`, setup.models?.[role]],
        ];
  return candidates.flatMap(([field, setting]) => (setting ? [{ field, setting }] : []));
}

function isGroup(setting: ModelSetting | undefined): setting is ModelGroup {
  return typeof setting === 'object' && !isCodeModel(setting);
}

const namesModel = ({ setting }: Choice): boolean => !isGroup(setting) || Boolean(setting.name);
const providerOf = (name = ''): string | undefined => name.split(':')[0]?.trim().toLowerCase();

/** A bare name borrows the way to reach the main model, if that has the same provider. */
function spelledOut(setup: Setup, agent: AgentConfig | undefined, name: string): ModelGroup {
  const lender = [agent?.model, setup.model]
    .filter(isGroup)
    .find((main) => providerOf(main.name) === providerOf(name));
  if (lender?.name === name) return lender;
  return { name, url: lender?.url, apiKey: lender?.apiKey, api: lender?.api };
}

function build(setup: Setup, agent: AgentConfig | undefined, choice: Choice): ModelFunction {
  const { field, setting } = choice;
  if (isCodeModel(setting)) return modelFunction(field, setting);

  const { flags, file, env } = setup;
  const { name = '', ...group } =
    typeof setting === 'string' ? spelledOut(setup, agent, setting) : setting;
  const isFromFile = !field.startsWith('--') && file && !flags.modelUrl;
  return providerModel({
    ...group,
    spec: name,
    url: flags.modelUrl ?? group.url,
    api: (providerOf(name) === 'openai' && flags.modelApi) || group.api,
    env,
    fields: { name: field, url: isFromFile ? `${field}.url` : '--model-url' },
  });
}

function reporting(model: ModelFunction, onFailure: FailureListener): ModelFunction {
  const call: ModelFunction = async (request, options) => {
    try {
      return await model(request, options);
    } catch (error) {
      if (!options.signal.aborted) onFailure(request.role, error);
      throw error;
    }
  };
  return standingFor(model, call);
}

/** The model that plays this role: its own, or else that of the role which it falls back on. */
export function modelFor(
  setup: Setup,
  agent: AgentConfig | undefined,
  role: Role,
  onFailure: FailureListener,
): ModelFunction | undefined {
  const choices = choicesFor(setup, agent, role);
  const named = choices.find(namesModel);
  const model = named
    ? reporting(build(setup, agent, named), onFailure)
    : role !== 'agent' &&
      modelFor(setup, agent, composition.roles[role].modelOf ?? 'agent', onFailure);
  if (!model) return undefined;

  const withSettings = choices
    .filter((choice) => !namesModel(choice))
    .reduceRight(
      (base, { field, setting }) => modelFunction(field, setting as ModelGroup, base),
      model,
    );
  return tuned(withSettings, { contextTokens: setup.flags.contextTokens });
}

/** A helper that is left without a model has that of its role. */
export function helpersOf(
  setup: Setup,
  agent: AgentConfig,
  onFailure: FailureListener,
): Record<string, HelperDefinition & { model?: ModelFunction }> {
  function modelOf(name: string, setting: ModelSetting): ModelFunction {
    const field = `${setup.file}: agent "${agent.id}": namedHelpers.${name}.model`;
    return namesModel({ field, setting })
      ? reporting(build(setup, agent, { field, setting }), onFailure)
      : modelFunction(field, setting as ModelGroup, modelFor(setup, agent, 'helper', onFailure));
  }
  const helpers = Object.entries(agent.namedHelpers ?? {}).map(([name, helper]) => [
    name,
    { ...helper, model: helper.model && modelOf(name, helper.model) },
  ]);
  return Object.fromEntries(helpers);
}

/** Whether a model, or any setting of one, is given for this very role. */
export function hasOwnModel(setup: Setup, agent: AgentConfig, role: Role): boolean {
  return choicesFor(setup, agent, role).length > 0;
}

/** For people. Nothing if no main model is set and no provider's key is there. */
export function modelName(
  setup: Setup,
  agent: AgentConfig | undefined,
  role: Role = 'agent',
): string | undefined {
  const setting = choicesFor(setup, agent, role).find(namesModel)?.setting;
  if (!setting && role !== 'agent')
    return modelName(setup, agent, composition.roles[role].modelOf ?? 'agent');
  if (isCodeModel(setting)) return 'a model from the config';
  return typeof setting === 'object' ? setting.name : setting;
}

/** Who does the agent's work, and for a runner, who judges it. */
export function workerName(setup: Setup, agent: AgentConfig | undefined): string | undefined {
  const { runner } = agent ?? {};
  if (!runner) return modelName(setup, agent);
  const name = typeof runner === 'function' ? 'a runner from the config' : runner.acp.join(' ');
  return `${name} (judged by ${modelName(setup, agent, 'verifier') ?? 'exact checks alone'})`;
}

export function noModel(): PinholdError {
  return new PinholdError(
    'bad_config',
    'No model is set. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or name one with --model, such as\n' +
      '--model ollama:NAME, or --model openai-compatible:NAME --model-url URL, for a local one.',
  );
}

export function definitionsOf(setup: Setup, onFailure: FailureListener): AgentDefinition[] {
  return setup.agents.map((agent) => {
    const model = modelFor(setup, agent, 'agent', onFailure);
    if (!model && !agent.runner) throw noModel();

    const models = SUBAGENT_ROLES.filter((role) => hasOwnModel(setup, agent, role)).map((role) => [
      role,
      modelFor(setup, agent, role, onFailure),
    ]);
    const namedHelpers = helpersOf(setup, agent, onFailure);
    return { ...agent, model, models: Object.fromEntries(models), namedHelpers };
  });
}
