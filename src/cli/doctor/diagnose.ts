/** Why a model did not give what it was asked for, and the setting that puts it right. */

import type { ModelFailure, Role } from '../../../actors/core/protocols/model.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { NO_SERVER } from '../run/outage.ts';
import { fail, type Result } from './check.ts';
import type { Trial } from './trial.ts';

const FLAGS: Partial<Record<Role, string>> = {
  agent: '--model',
  writer: '--writer-model',
  verifier: '--verifier-model',
  classifier: '--classifier-model',
};

export const MORE_CONTEXT =
  'Give the server a longer context: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama-server, ' +
  "--max-model-len for vLLM. Then set --context-tokens (the model's contextTokens in the config) to what the server has. A model named as ollama:NAME needs only that setting.";

const TOOLS_ON =
  "Turn on the server's tool calling: --jinja for llama-server, --enable-auto-tool-choice and " +
  '--tool-call-parser for vLLM.';

function settingOf({ candidate: { role } }: Trial): string {
  return FLAGS[role] ?? `models.${role} in the config`;
}

export function anotherModel(trial: Trial): string {
  return `Choose a more capable model with ${settingOf(trial)}.`;
}

function fixForRefusal(trial: Trial, message: string): string {
  const otherwise = `Or choose another model with ${settingOf(trial)}.`;
  if (/HTTP 40[45]/.test(message))
    return `Check the model's name in ${settingOf(trial)}, and that --model-url is the API's base, such as http://localhost:11434/v1.`;
  if (/max_(completion_|output_)?tokens|maxOutputTokens/i.test(message))
    return "Lower turn.outputTokens to the model's limit.";
  if (/v1\/responses|Responses API/i.test(message))
    return 'Use the Responses API: --model openai:NAME --model-api responses.';
  const setting = /temperature|reasoning[_.]?effort/i.exec(message)?.[0];
  if (setting)
    return `Change or remove the model's ${/^t/i.test(setting) ? 'temperature' : 'reasoningEffort'} in the config.`;
  if (/thinking|reasoning|signature/i.test(message))
    return `Reach the model through its own provider, with no proxy that alters reasoning, or set its reasoningEffort to none. ${otherwise}`;
  if (/tool|function/i.test(message) && trial.answered.length === 0)
    return `${TOOLS_ON} ${otherwise}`;
  return `Check that the provider in ${settingOf(trial)} is the API that the server speaks. ${otherwise}`;
}

function fixFor(trial: Trial, { kind, message }: ModelFailure): string {
  switch (kind) {
    case 'credentials':
      return "Set the provider's API key variable, or the model's apiKey in the config, to a valid key.";
    case 'billing':
      return "Add credit to the provider's account, or raise its spending limit.";
    case 'refused':
      return `Loosen the provider's content filter, or choose another model with ${settingOf(trial)}.`;
    case 'rate_limit':
      return 'Try again in a minute. If it lasts, raise the limit with the provider or lower modelCalls.';
    case 'context':
      return MORE_CONTEXT;
    case 'outage':
      if (NO_SERVER.test(message))
        return "Start the model's server, or set --model-url (the model's url in the config) to its address.";
      // llama-server refuses tools with a 500.
      if (/jinja|tool/i.test(message)) return TOOLS_ON;
      return "Try again, and see the server's log or the provider's status page. Check that --model-url is the API's base.";
    default:
      return fixForRefusal(trial, message);
  }
}

/** `wanted` is what did not come, such as "a card". */
export function diagnose(trial: Trial, wanted: string): Result {
  const { failure, isOver, answered } = trial;
  if (failure)
    return fail(`Asked for ${wanted}, it failed: ${failure.message}`, fixFor(trial, failure));
  if (!isOver) {
    return fail(
      `Time ran out while waiting for ${wanted}.`,
      `If the model is slow or was still loading, allow more with --timeout 300. Or choose a faster one with ${settingOf(trial)}.`,
    );
  }

  const last = answered.at(-1);
  if (last?.isCutOff)
    return fail(
      `It ran out of output tokens before ${wanted}.`,
      "Raise turn.outputTokens, or lower the model's reasoningEffort.",
    );

  const refused = trial.events('tool.returned').findLast(({ isError }) => isError);
  if (refused) {
    const cause = `Its call of ${refused.name} was refused: ${headline(refused.preview, 200)}`;
    return fail(cause, anotherModel(trial));
  }
  if (trial.events('tool.returned').length > 0)
    return fail(`It used up its calls without giving ${wanted}.`, anotherModel(trial));
  return fail(
    `In place of ${wanted} it said: ${headline(last?.text.trim() || '(nothing)', 160)}`,
    `${TOOLS_ON} Or choose a model that calls tools with ${settingOf(trial)}.`,
  );
}
