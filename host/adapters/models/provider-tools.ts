/** Tools that the provider runs in the middle of a reply, such as web search. */

import { z } from 'zod';
import type { ModelMessage, ProviderCall, ToolSpec } from '../../../actors/core/protocols/model.ts';
import { type Json, jsonIn } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { clip } from '../../../actors/kernel/text.ts';
import { familyOf } from './dialects.ts';
import type { Content, PromptMessage, SdkModel, Step } from './sdk-types.ts';

type Part = Extract<PromptMessage, { role: 'assistant' }>['content'][number];

/** After this many, a reply that is paused yet again counts as cut off. */
const MOST_PAUSES = 3;

const partSchema = z.custom<Part>((part) => z.object({ type: z.string() }).safeParse(part).success);

/** A reply as it came, in order. `null` stands where one of the host's tool calls was. */
export type Exchange = (Part | null)[];
export const exchangeSchema: z.ZodType<Exchange> = z.array(partSchema.nullable());

/** Before Gemini 3, and for another provider's tool, Google's package drops all other tools. */
export function canOffer(model: SdkModel, tool: ToolSpec): boolean {
  if (!tool.provider || familyOf(model) !== 'google') return true;
  return tool.provider.id.startsWith('google.') && !/gemini-[12]\b/.test(model.modelId);
}

function partOf(content: Content): Exchange {
  const providerOptions = content.providerMetadata;
  if (content.type === 'reasoning' || (content.type === 'text' && content.text !== ''))
    return [{ type: content.type, text: content.text, providerOptions }];
  if (content.type !== 'tool-call' && content.type !== 'tool-result') return [];

  const call = { toolCallId: content.toolCallId, toolName: content.toolName, providerOptions };
  if (content.type === 'tool-call') {
    const input = jsonIn(content.input || '{}') ?? content.input;
    return [
      content.providerExecuted
        ? { type: 'tool-call', ...call, input, providerExecuted: true }
        : null,
    ];
  }
  const output = { type: content.isError ? 'error-json' : 'json', value: content.result } as const;
  return content.preliminary ? [] : [{ type: 'tool-result', ...call, output }];
}

/** Gives `undefined` where the provider ran no tool. */
export function exchangeOf(content: readonly Content[]): Exchange | undefined {
  const parts = content.flatMap(partOf);
  return parts.some((part) => part?.type.startsWith('tool-')) ? parts : undefined;
}

/**
 * The reply as it came. A provider's call may get its result only in the next reply. If that one was
 * not kept, the call is left out, since a call without a result is refused.
 */
export function replay(exchange: Exchange, hostCalls: Part[], next: Exchange | undefined): Part[] {
  const waiting = [...hostCalls];
  const isOpen = (part: Part): boolean =>
    part.type === 'tool-call' &&
    next !== undefined &&
    ![...exchange, ...next].some(
      (other) => other?.type === 'tool-result' && other.toolCallId === part.toolCallId,
    );
  const parts = exchange.flatMap((part) => {
    if (part === null) return waiting.splice(0, 1);
    return isOpen(part) ? [] : [{ ...part }];
  });
  return [...parts, ...waiting];
}

/**
 * Anthropic pauses a long run of its own tools, and goes on if it is sent the reply so far. The
 * pieces make one reply, so that the reasoning in each stays behind the prompt that it came from.
 */
export async function throughPauses(take: (said: PromptMessage[]) => Promise<Step>): Promise<Step> {
  let step = await take([]);
  for (let pauses = 0; pauses < MOST_PAUSES; pauses++) {
    const { content, finishReason, earlierUsage = [], usage } = step;
    const isPaused = typeof finishReason === 'object' && finishReason.raw === 'pause_turn';
    const said = isPaused ? exchangeOf(content) : undefined;
    if (!said?.every((part) => part !== null)) break;

    const next = await take([{ role: 'assistant', content: said }]);
    step = {
      ...next,
      content: [...content, ...next.content],
      earlierUsage: [...earlierUsage, usage],
    };
  }
  return step;
}

/** For receipts, which have no use for what only the provider can decrypt. */
export function providerCalls(
  content: readonly Content[],
  history: readonly ModelMessage[],
): ProviderCall[] {
  const exchange = exchangeOf(content);
  if (!exchange) return [];

  const last = history.findLast((message) => message.role === 'assistant')?.providerData;
  const earlier = z.object({ exchange: exchangeSchema }).safeParse(last).data?.exchange ?? [];
  const calls = [...exchange, ...earlier].filter((part) => part?.type === 'tool-call');

  return content.flatMap((part) => {
    if (part.type !== 'tool-result' || part.preliminary) return [];
    const { toolCallId: id, toolName: name, isError = false } = part;
    const args = (calls.find((call) => call.toolCallId === id)?.input ?? {}) as Json;
    const text = JSON.stringify(part.result ?? null, (key, value) =>
      key.startsWith('encrypted') ? undefined : value,
    );

    const most = LIMITS.toolResultBytes / 4;
    const cut = text.length > most;
    const result = cut ? { cut, text: clip(text, most) } : JSON.parse(text);
    return [{ id, name, args, result, isError, cut }];
  });
}
