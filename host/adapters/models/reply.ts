/** From a provider's finished step to the reply that the host takes. */

import { randomUUID } from 'node:crypto';
import type { ModelReply, ModelRequest, TokenUsage } from '../../../actors/core/protocols/model.ts';
import { isRecord } from '../../../actors/kernel/json.ts';
import { readCall } from './arguments.ts';
import { shortId } from './call-ids.ts';
import { recordsIn } from './loose-json.ts';
import { ModelError } from './port.ts';
import { keep } from './provider-data.ts';
import { providerCalls } from './provider-tools.ts';
import type { SdkModel, Step } from './sdk-types.ts';
import { callInText } from './text-calls.ts';
import { withoutThinking } from './thinking.ts';
import { warningsOf } from './warnings.ts';

/** Servers' own reasons for stopping, where the SDK reads them as something else. */
const RAW_REASONS = new Map([
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['pause_turn', 'length'],
  ['refusal', 'content-filter'],
  ['sensitive', 'content-filter'],
  ['error', 'error'],
  ['abort', 'error'],
  ['insufficient_system_resource', 'error'],
  ['MALFORMED_FUNCTION_CALL', 'unread-call'],
  ['UNEXPECTED_TOOL_CALL', 'unread-call'],
]);

/** Whether a body or chunk of OpenAI's holds a refusal. The SDK overlooks one that comes with calls. */
export function holdsRefusal(raw: unknown): boolean {
  if (!isRecord(raw)) return false;
  const parts = [
    raw,
    ...recordsIn(recordsIn(raw.choices).map((choice) => choice.delta ?? choice.message)),
    ...recordsIn(raw.output).flatMap((item) => recordsIn(item.content)),
  ];
  return parts.some(
    ({ type, refusal }) =>
      type === 'response.refusal.delta' || (typeof refusal === 'string' && refusal !== ''),
  );
}

type Usage = Omit<TokenUsage, 'estimatedTokens'>;

function usageOf({ usage: last, earlierUsage = [] }: Step): Usage {
  const sum = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, cacheWriteTokens: 0 };
  const whole = (tokens = 0): number => Math.max(0, Math.round(tokens) || 0);
  for (const usage of [...earlierUsage, last]) {
    const { inputTokens: input, outputTokens: output } = usage;
    const olderCached = 'cachedInputTokens' in usage ? usage.cachedInputTokens : undefined;
    sum.inputTokens += whole(typeof input === 'object' ? input?.total : input);
    sum.outputTokens += whole(typeof output === 'object' ? output?.total : output);
    sum.cachedTokens += whole(typeof input === 'object' ? input?.cacheRead : olderCached);
    sum.cacheWriteTokens += whole(typeof input === 'object' ? input?.cacheWrite : 0);
  }
  return sum;
}

/** The text and calls of a reply that was not cut off and has no calls of the proper kind. */
function readText(text: string, request: ModelRequest): ModelReply {
  const found = callInText(text, request);
  if (!found) return { text, toolCalls: [] };
  if (found === 'unclear') return { text, toolCalls: [], unreadCall: true };

  const id = shortId(randomUUID());
  const { name, input } = found.call;
  return { text: found.words, toolCalls: [{ id, ...readCall(request.tools, name, input) }] };
}

export function textOf({ content }: Step): string {
  return content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function replyOf(model: SdkModel, request: ModelRequest, step: Step): ModelReply {
  const { content, finishReason } = step;
  const { unified, raw = '' } =
    typeof finishReason === 'string' ? { unified: finishReason } : finishReason;
  const reason = step.isRefusal ? 'content-filter' : (RAW_REASONS.get(raw) ?? unified);
  const because = raw && !['stop', 'tool_calls'].includes(raw) ? ` (${raw})` : '';
  if (reason === 'error')
    throw new ModelError('outage', `the provider failed while it answered${because}`);
  if (reason === 'content-filter')
    throw new ModelError(
      'refused',
      `the model or its provider's content filter refused the request${because}`,
    );

  const usage = usageOf(step);
  const hasWritten = content.some((part) => !('text' in part) || part.text !== '');
  if (reason === 'length' && !hasWritten && usage.outputTokens <= 1)
    throw new ModelError('context', 'the prompt left the model no room to answer');

  const text = withoutThinking(textOf(step));
  const toolCalls = content.flatMap((part) =>
    part.type === 'tool-call' && !part.providerExecuted
      ? [{ id: part.toolCallId, ...readCall(request.tools, part.toolName, part.input) }]
      : [],
  );

  const providerData = keep(model, content);
  const ran = providerCalls(content, request.messages);
  const warnings = warningsOf(request, step, usage.inputTokens);
  return {
    ...(toolCalls.length > 0 || reason === 'length'
      ? { text, toolCalls }
      : readText(text, request)),
    ...(reason === 'unread-call' && { unreadCall: true }),
    finish: reason === 'length' ? 'length' : 'stop',
    usage,
    ...(ran.length > 0 && { providerCalls: ran }),
    ...(providerData !== undefined && { providerData }),
    ...(warnings.length > 0 && { warnings }),
  };
}
