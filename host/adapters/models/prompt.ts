/** A request in the form that the AI SDK's providers take. */

import { type ModelAttachment, PDF } from '../../../actors/core/protocols/attachments.ts';
import type { ModelMessage, ModelRequest } from '../../../actors/core/protocols/model.ts';
import { isRecord, type Json } from '../../../actors/kernel/json.ts';
import { withReplayableIds } from './call-ids.ts';
import { providerOptionsFor, takesFilesFromTools, usesResponsesApi } from './dialects.ts';
import type { ModelCallOptions } from './port.ts';
import { keptFor } from './provider-data.ts';
import { replay } from './provider-tools.ts';
import type { CallOptions, PromptMessage, SdkModel } from './sdk-types.ts';
import { inTurnOrder, withFilesAfterResults } from './turn-order.ts';

type Said<Role> = Extract<ModelMessage, { role: Role }>;
type PartOf<Role> = Exclude<Extract<PromptMessage, { role: Role }>['content'], string>[number];

/** Other providers ignore this, and cache prefixes by themselves. */
const CACHE_UP_TO_HERE = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** Providers refuse a text block that says nothing. */
function isBlank(text: string): boolean {
  return text.trim() === '';
}

/** A model can make up a name that its own provider then refuses to find in the history. */
function replayableName(name: string): string {
  return name.replace(/[^A-Za-z0-9_-]/g, '_').slice(0, 64) || 'unnamed';
}

/** The same goes for arguments that are not an object. */
function replayableArguments(args: Json): Json {
  return isRecord(args) ? args : { malformed_arguments: args };
}

function assistantParts(
  model: SdkModel,
  message: Said<'assistant'>,
  next: Said<'assistant'> | undefined,
): PartOf<'assistant'>[] {
  const { text, toolCalls, providerData } = message;
  if (isBlank(text) && toolCalls.length === 0) return [];

  const kept = keptFor(model, providerData);
  const parts: PartOf<'assistant'>[] = [];
  if (!isBlank(text)) parts.push({ type: 'text', text, providerOptions: kept?.text });
  for (const { id, name, args } of toolCalls) {
    parts.push({
      type: 'tool-call',
      toolCallId: id,
      toolName: replayableName(name),
      input: replayableArguments(args),
      providerOptions: kept?.calls.find((call) => call.id === id)?.metadata,
    });
  }

  if (kept?.exchange) {
    const calls = parts.filter(({ type }) => type === 'tool-call');
    const later = next && (keptFor(model, next.providerData)?.exchange ?? []);
    return replay(kept.exchange, calls, later);
  }

  // Anthropic wants each thinking block back where it stood, which may be between two calls.
  for (const { text, metadata, after = 0 } of kept?.reasoning.toReversed() ?? [])
    parts.splice(after, 0, { type: 'reasoning', text, providerOptions: metadata });
  return parts;
}

/** OpenAI reads a PDF's type from its name, and other providers take only a plain one. */
function fileName({ name }: ModelAttachment): string {
  const stem = name.replace(/\.pdf$/i, '').replace(/[^A-Za-z0-9]+/g, '-');
  return `${stem.slice(0, 60)}.pdf`;
}

function filePart(file: ModelAttachment): PartOf<'user'> {
  const { mediaType, data } = file;
  return { type: 'file', mediaType, data, ...(mediaType === PDF && { filename: fileName(file) }) };
}

type Output = Extract<PartOf<'tool'>, { type: 'tool-result' }>['output'];

function outputOf({ result, isError, attachments }: Said<'tool'>): Output {
  const isText = typeof result === 'string' && !isBlank(result);
  if (attachments) {
    const files = attachments.map((file) => {
      const { mediaType, data } = file;
      return mediaType === PDF
        ? { type: 'file-data' as const, mediaType, data, filename: fileName(file) }
        : { type: 'image-data' as const, mediaType, data };
    });
    const text = isText ? result : JSON.stringify(result);
    return { type: 'content', value: [{ type: 'text', text }, ...files] };
  }
  return isText
    ? { type: isError ? 'error-text' : 'text', value: result }
    : { type: isError ? 'error-json' : 'json', value: result };
}

function resultPart(message: Said<'tool'>): PartOf<'tool'> {
  return {
    type: 'tool-result',
    toolCallId: message.callId,
    toolName: replayableName(message.name),
    output: outputOf(message),
  };
}

function convert(model: SdkModel, messages: readonly ModelMessage[]): PromptMessage[] {
  const prompt: PromptMessage[] = [];
  const replies = messages.filter((message) => message.role === 'assistant');
  for (const message of messages) {
    if (message.role === 'user') {
      const text = isBlank(message.text) ? '(empty)' : message.text;
      const files = message.attachments?.map(filePart) ?? [];
      prompt.push({ role: 'user', content: [...files, { type: 'text', text }] });
    } else if (message.role === 'assistant') {
      const content = assistantParts(model, message, replies[replies.indexOf(message) + 1]);
      if (content.length > 0) prompt.push({ role: 'assistant', content });
    } else {
      // Some providers want the results of one reply's calls in one message.
      const previous = prompt.at(-1);
      if (previous?.role === 'tool') previous.content.push(resultPart(message));
      else prompt.push({ role: 'tool', content: [resultPart(message)] });
    }
  }
  return withReplayableIds(model, prompt);
}

function promptOf(model: SdkModel, { system, messages }: ModelRequest): PromptMessage[] {
  const opening: PromptMessage[] = isBlank(system) ? [] : [{ role: 'system', content: system }];
  const placed = takesFilesFromTools(model) ? messages : withFilesAfterResults(messages);
  const history = convert(model, inTurnOrder(placed));
  // Anthropic seeks a cached prefix only 20 blocks back, so the last request's end is marked again.
  const lastEnd = history[history.findLastIndex(({ role }) => role === 'assistant') - 1];
  for (const last of [opening.at(-1), lastEnd, history.at(-1)]) {
    if (last) last.providerOptions = CACHE_UP_TO_HERE;
  }
  return [...opening, ...history];
}

export function callOptions(
  model: SdkModel,
  request: ModelRequest,
  { signal, tuning = {} }: ModelCallOptions,
): CallOptions {
  const tools = request.tools.map(({ name, description, parameters, provider }) =>
    provider
      ? {
          type: 'provider' as const,
          name,
          id: provider.id as `${string}.${string}`,
          args: provider.args,
        }
      : {
          type: 'function' as const,
          name,
          description,
          inputSchema: parameters,
          // Left unsaid, the Responses API makes every optional argument a required one.
          ...(usesResponsesApi(model) && { strict: false }),
        },
  );
  return {
    prompt: promptOf(model, request),
    maxOutputTokens: request.maxOutputTokens,
    temperature: tuning.temperature,
    providerOptions: providerOptionsFor(model, tuning),
    abortSignal: signal,
    ...(tools.length > 0 && { tools }),
  };
}
