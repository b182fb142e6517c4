/** What each provider must be told, in its own words, for a call to go as the host means it to. */

import { type ModelAttachment, PDF } from '../../../actors/core/protocols/attachments.ts';
import type { CallOptions, SdkModel } from './sdk-types.ts';
import { merged, type ProviderOptions, type ReasoningEffort, type Tuning } from './tuning.ts';

/** These refuse a request in which anything before a thinking block has changed. */
const BINDS_THINKING = /claude-(sonnet-5-5|opus-5-5|fable-5-[12])/;
const THINKS_ONLY_IF_ASKED = /claude-(3|[a-z]+-4)/;

/** Gemini 2 takes a number of tokens where later models take a level. */
const THINKING_BUDGETS: Record<ReasoningEffort, number> = {
  none: 0,
  minimal: 512,
  low: 1_024,
  medium: 8_192,
  high: 24_576,
  xhigh: 24_576,
  max: 24_576,
};

/** The key under which the model looks for its options. */
export function familyOf({ provider = '' }: SdkModel): string {
  if (provider.includes('anthropic')) return 'anthropic';
  return provider.split('.')[0] ?? provider;
}

export function usesResponsesApi(model: SdkModel): boolean {
  return ['openai.responses', 'azure.responses'].includes(model.provider);
}

function effortOptions(model: SdkModel, effort: ReasoningEffort): ProviderOptions[string] {
  switch (familyOf(model)) {
    case 'anthropic':
      if (effort === 'none') return { thinking: { type: 'disabled' } };
      return { effort: effort === 'minimal' ? 'low' : effort };
    case 'google':
      if (model.modelId.includes('gemini-2'))
        return { thinkingConfig: { thinkingBudget: THINKING_BUDGETS[effort] } };
      return {
        thinkingConfig: {
          thinkingLevel: effort === 'none' ? 'minimal' : effort === 'max' ? 'high' : effort,
        },
      };
    default:
      return { reasoningEffort: effort };
  }
}

function thinkingType(options: CallOptions['providerOptions']): unknown {
  return (options?.anthropic?.thinking as { type?: unknown } | undefined)?.type;
}

export function providerOptionsFor(model: SdkModel, tuning: Tuning): ProviderOptions {
  const { reasoningEffort, providerOptions } = tuning;
  const family = familyOf(model);
  const effort = reasoningEffort ? { [family]: effortOptions(model, reasoningEffort) } : {};
  const asked = merged<ProviderOptions>(effort, providerOptions);

  // With nothing stored, reasoning comes encrypted and is sent back with the history.
  if (usesResponsesApi(model)) return merged({ [family]: { store: false } }, asked);

  const isAdaptive = (thinkingType(asked) ?? 'adaptive') === 'adaptive';
  if (family === 'anthropic' && BINDS_THINKING.test(model.modelId) && isAdaptive) {
    const thinking = { blockBinding: { prefixMismatchBehavior: 'drop_block' } };
    return merged<ProviderOptions>({ anthropic: { thinking } }, asked);
  }
  return asked;
}

/** Claude refuses a forced call while it thinks, or makes it without thinking. */
export function mayForceCall(model: SdkModel, { providerOptions: options }: CallOptions): boolean {
  if (!/claude/i.test(model.modelId)) return true;
  return (
    THINKS_ONLY_IF_ASKED.test(model.modelId) && (thinkingType(options) ?? 'disabled') === 'disabled'
  );
}

/** It is the base64 that counts. */
const CLAUDE_IMAGE_CHARACTERS = 5 * 1024 ** 2;

/** Whether the provider's documented rules say that it would refuse the file. */
export function breaksRules(model: SdkModel, { mediaType, data }: ModelAttachment): boolean {
  if (/claude/i.test(model.modelId))
    return mediaType !== PDF && data.length > CLAUDE_IMAGE_CHARACTERS;
  return /gemini/i.test(model.modelId) && mediaType === 'image/gif';
}

/** Chat Completions and Gemini 2 take only text from a tool, and the SDK would send base64 as text. */
export function takesFilesFromTools(model: SdkModel): boolean {
  if (model.specificationVersion !== 'v3') return false;
  const family = familyOf(model);
  if (family === 'google') return /gemini-[3-9]/.test(model.modelId);
  return family === 'anthropic' || usesResponsesApi(model);
}
