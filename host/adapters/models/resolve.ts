import { z } from 'zod';
import { MEDIA_TYPES } from '../../../actors/core/protocols/attachments.ts';
import { isRecord } from '../../../actors/kernel/json.ts';
import { checkOptions } from '../../kernel/check-input.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { adapted, type ModelFunction, standingFor, tuned } from './port.ts';
import { type ProviderSetting, providerFields, providerModel } from './providers.ts';
import type { SdkModel } from './sdk-types.ts';
import { type Tuning, tuningFields } from './tuning.ts';

/** An AI SDK language model or a function that implements the port, bare or with settings. */
export type CodeModel = ModelFunction | SdkModel | (Tuning & { model: ModelFunction | SdkModel });

/** A model in code, or a provider's model by name, as in a config file. */
export type Model = CodeModel | (Tuning & ProviderSetting);

export function isBareModel(value: unknown): value is ModelFunction | SdkModel {
  return typeof value === 'function' || (isRecord(value) && 'doGenerate' in value);
}

const NOT_A_MODEL =
  'must be an AI SDK model object, such as anthropic("…"), a function, or {name: "PROVIDER:NAME"}. A bare name is not enough.';

const groupSchema = z.strictObject({
  model: z.custom<ModelFunction | SdkModel>(isBareModel, { error: NOT_A_MODEL }).optional(),
  ...providerFields,
  ...tuningFields,
});

/** Settings that name no model apply to `fallback`. The AI SDK is loaded at the first call that needs it. */
export function modelFunction(
  field: string,
  given: Model | Tuning,
  fallback?: ModelFunction,
): ModelFunction {
  if (typeof given === 'function') return adapted(given);
  if (isBareModel(given)) {
    const findings = {};
    const call: ModelFunction = async (request, options) => {
      const { callLanguageModel } = await import('./ai-sdk.ts');
      return callLanguageModel(given as SdkModel, request, { ...options, findings });
    };
    return standingFor({ mediaTypes: MEDIA_TYPES, label: (given as SdkModel).modelId }, call);
  }

  if (isRecord(given)) {
    const { model, name, url, apiKey, api, ...tuning } = checkOptions(groupSchema, given, field);
    if (model) return tuned(modelFunction(field, model), tuning);
    if (name) {
      const fields = { name: field, url: `${field}: url` };
      return providerModel({ spec: name, url, apiKey, api, fields, ...tuning });
    }
    if (fallback && !(url ?? apiKey ?? api)) return tuned(fallback, tuning);
  }
  throw new PinholdError('bad_config', `${field}: ${NOT_A_MODEL}`);
}
