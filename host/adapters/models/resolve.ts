import type { LanguageModel } from 'ai';
import { PinholdError } from '../../kernel/errors.ts';
import type { ModelFunction } from './port.ts';

/** An AI SDK language model, or a function that implements the port. */
export type Model = ModelFunction | Exclude<LanguageModel, string>;

/** The AI SDK is loaded at the first call that needs it. */
export function modelFunction(field: string, model: Model): ModelFunction {
  if (typeof model === 'function') return model;
  if (typeof model !== 'object' || model === null || !('doGenerate' in model)) {
    throw new PinholdError(
      'bad_config',
      `${field}: must be an AI SDK model object, such as anthropic("…"), or a function. A bare name is not enough.`,
    );
  }
  return async (request, options) => {
    const { callLanguageModel } = await import('./ai-sdk.ts');
    return callLanguageModel(model, request, options);
  };
}
