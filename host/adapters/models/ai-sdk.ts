/**
 * The model port over an AI SDK language model. It calls the model's own `doGenerate` and
 * `doStream`, beneath the SDK's loop, so nothing retries, runs a tool, repairs a call or prints.
 */

import type { ModelReply, ModelRequest } from '../../../actors/core/protocols/model.ts';
import { messageOf } from '../../kernel/errors.ts';
import { asModelError } from './failures.ts';
import { type ModelCallOptions, ModelError } from './port.ts';
import { withPortableTools } from './portable-tools.ts';
import { callOptions } from './prompt.ts';
import { keep } from './provider-data.ts';
import type { CallOptions, CurrentModel, SdkModel, Step } from './sdk-types.ts';
import { gather } from './stream.ts';

export interface LanguageModelOptions extends ModelCallOptions {
  /** The key in use, to be kept out of error messages. */
  secret?: string | undefined;
}

/** Models found not to stream, so that finding out costs one call in all. */
const answersWhole = new WeakSet<SdkModel>();

/** Gives `undefined` if the model turns out not to stream. */
async function streamStep(
  model: CurrentModel,
  call: CallOptions,
  { onText, secret }: LanguageModelOptions,
): Promise<Step | undefined> {
  let opened: Awaited<ReturnType<CurrentModel['doStream']>>;
  try {
    opened = await model.doStream(call);
  } catch (error) {
    if (/^not implemented/i.test(messageOf(error))) return undefined;
    throw error;
  }

  const { content, ending, error } = await gather(opened.stream, onText);
  if (ending && !error) return { content, finishReason: ending.finishReason, usage: ending.usage };

  const contentType = opened.response?.headers?.['content-type'] ?? '';
  if (content.length === 0 && /\bjson\b/i.test(contentType)) return undefined;
  throw asModelError(error ?? 'the reply was cut off before its end', { midStream: true, secret });
}

/** Anything but a JSON object stays the string it came as, for the host to send back. */
function argumentsOf(input: string): unknown {
  if (input.trim() === '') return {};
  try {
    const args: unknown = JSON.parse(input);
    return typeof args === 'object' && args !== null && !Array.isArray(args) ? args : input;
  } catch {
    return input;
  }
}

function usageOf(usage: Step['usage']): ModelReply['usage'] {
  const { inputTokens: input, outputTokens: output } = usage;
  const olderCached = 'cachedInputTokens' in usage ? usage.cachedInputTokens : undefined;
  const whole = (tokens = 0): number => Math.max(0, Math.round(tokens) || 0);
  return {
    inputTokens: whole(typeof input === 'object' ? input?.total : input),
    outputTokens: whole(typeof output === 'object' ? output?.total : output),
    cachedTokens: whole(typeof input === 'object' ? input?.cacheRead : olderCached),
    cacheWriteTokens: whole(typeof input === 'object' ? input?.cacheWrite : 0),
  };
}

function replyOf(model: SdkModel, { content, finishReason, usage }: Step): ModelReply {
  const reason = typeof finishReason === 'string' ? finishReason : finishReason.unified;
  const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const toolCalls = content.flatMap((part) =>
    part.type === 'tool-call' && !part.providerExecuted
      ? [{ id: part.toolCallId, name: part.toolName, args: argumentsOf(part.input) }]
      : [],
  );

  if (reason === 'error') throw new ModelError('outage', 'the provider failed while it answered');
  if (reason === 'content-filter' && text === '')
    throw new ModelError('rejected', "the provider's content filter withheld the reply");

  const providerData = keep(model, content);
  return {
    text,
    toolCalls,
    finish: reason === 'length' ? 'length' : 'stop',
    usage: usageOf(usage),
    ...(providerData !== undefined && { providerData }),
  };
}

/** Only a top-level agent's reply is streamed, since nobody watches a sub-agent's. */
async function callOnce(
  given: SdkModel,
  request: ModelRequest,
  options: LanguageModelOptions,
): Promise<ModelReply> {
  // The SDK's previous version takes the same calls. `Step` covers how its answers differ.
  const model = given as CurrentModel;
  const { signal, onText, secret } = options;
  options.identify?.({ provider: model.provider, model: model.modelId });
  const call = callOptions(model, request, options);
  const isWatched = request.role === 'agent';

  try {
    if (isWatched && !answersWhole.has(model)) {
      const step = await streamStep(model, call, options);
      if (step) return replyOf(model, step);
    }

    const reply = replyOf(model, await model.doGenerate(call));
    if (isWatched) {
      answersWhole.add(model);
      if (reply.text) onText(reply.text);
    }
    return reply;
  } catch (error) {
    signal.throwIfAborted();
    throw asModelError(error, { secret });
  }
}

export function callLanguageModel(
  model: SdkModel,
  request: ModelRequest,
  options: LanguageModelOptions,
): Promise<ModelReply> {
  return withPortableTools(model.provider, request, (sent) => callOnce(model, sent, options));
}
