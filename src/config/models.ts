/** Which model plays each role: the flags decide, then the agent's settings, then the host's. */

import type { Role } from '../../actors/core/protocols/model.ts';
import { SUBAGENT_ROLES } from '../../actors/features/composition.ts';
import type { ModelFunction } from '../../host/adapters/models/port.ts';
import { defaultModelSpec, providerModel } from '../../host/adapters/models/providers.ts';
import { modelFunction } from '../../host/adapters/models/resolve.ts';
import type { AgentDefinition } from '../../host/control/agents.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import {
  type AgentConfig,
  isCodeModel,
  type ModelSetting,
  type ProviderSetting,
} from './schema.ts';
import type { Setup } from './setup.ts';

export type FailureListener = (role: Role, error: unknown) => void;

interface Choice {
  /** Where it was set, for error messages. */
  field: string;
  setting: ModelSetting;
}

function choiceFor(setup: Setup, agent: AgentConfig | undefined, role: Role): Choice | undefined {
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
  const [field, setting] = candidates.find(([, candidate]) => candidate !== undefined) ?? [];
  return field && setting ? { field, setting } : undefined;
}

const providerOf = (name: string): string | undefined => name.split(':')[0]?.trim().toLowerCase();

/** A bare name borrows the address and key of the main model, if that has the same provider. */
function spelledOut(setup: Setup, agent: AgentConfig | undefined, name: string): ProviderSetting {
  const lender = [agent?.model, setup.model].find(
    (main): main is ProviderSetting =>
      typeof main === 'object' && !isCodeModel(main) && providerOf(main.name) === providerOf(name),
  );
  return { ...lender, name };
}

function build(setup: Setup, agent: AgentConfig | undefined, choice: Choice): ModelFunction {
  const { field, setting } = choice;
  if (isCodeModel(setting)) return modelFunction(field, setting);

  const { name, url, apiKey } =
    typeof setting === 'string' ? spelledOut(setup, agent, setting) : setting;
  try {
    return providerModel({ spec: name, url: setup.flags.modelUrl ?? url, apiKey, env: setup.env });
  } catch (error) {
    if (!(error instanceof PinholdError)) throw error;
    // The adapter knows only the main flags, and not where this setting came from.
    const isFromFile = !field.startsWith('--') && setup.file && !setup.flags.modelUrl;
    const message = error.message
      .replace(/^--model:/, () => `${field}:`)
      .replace(/^--model-url:/, (flag) => (isFromFile ? `${field}.url:` : flag));
    throw new PinholdError('bad_config', message);
  }
}

/** The model that is set for this very role, if there is one. */
export function modelFor(
  setup: Setup,
  agent: AgentConfig | undefined,
  role: Role,
  onFailure: FailureListener,
): ModelFunction | undefined {
  const choice = choiceFor(setup, agent, role);
  if (!choice) return undefined;

  const model = build(setup, agent, choice);
  return async (request, options) => {
    try {
      return await model(request, options);
    } catch (error) {
      if (!options.signal.aborted) onFailure(request.role, error);
      throw error;
    }
  };
}

/** For people. Nothing if no main model is set and no provider's key is there. */
export function modelName(setup: Setup, agent: AgentConfig | undefined): string | undefined {
  const setting = choiceFor(setup, agent, 'agent')?.setting;
  if (isCodeModel(setting)) return 'a model from the config';
  return typeof setting === 'object' ? setting.name : setting;
}

export function noModel(): PinholdError {
  return new PinholdError(
    'bad_config',
    'No model is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name one with --model, such as\n' +
      '--model openai-compatible:NAME --model-url http://localhost:11434/v1 for a local one.',
  );
}

export function definitionsOf(setup: Setup, onFailure: FailureListener): AgentDefinition[] {
  return setup.agents.map((agent) => {
    const model = modelFor(setup, agent, 'agent', onFailure);
    if (!model) throw noModel();

    const models = SUBAGENT_ROLES.map((role) => [role, modelFor(setup, agent, role, onFailure)]);
    return { ...agent, model, models: Object.fromEntries(models.filter(([, own]) => own)) };
  });
}
