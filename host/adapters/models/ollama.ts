/**
 * Speaks Chat Completions to the SDK and Ollama's own API to the server. Only that API takes a
 * context size, and only there can Ollama be told to refuse a long prompt instead of cutting it.
 */

import { withoutDataUrl } from '../../../actors/core/protocols/attachments.ts';
import { isRecord, jsonIn } from '../../../actors/kernel/json.ts';
import { event } from './chat-replies.ts';
import { rewriteLines } from './http.ts';
import { type Fields, recordsIn } from './loose-json.ts';
import { merged } from './tuning.ts';

/** Ollama takes a message's images beside its text, in bare base64. */
function nativeContent(content: unknown): Fields {
  if (!Array.isArray(content)) return { content: content ?? '' };
  const parts = recordsIn(content);
  return {
    content: parts.flatMap(({ text }) => text ?? []).join('\n\n'),
    images: parts.flatMap(({ image_url: image }) =>
      isRecord(image) ? withoutDataUrl(String(image.url)) : [],
    ),
  };
}

function nativeMessages(messages: Fields[]): Fields[] {
  const names = new Map<unknown, unknown>();
  return messages.map(({ role, content, reasoning_content, tool_calls, tool_call_id }) => ({
    role,
    ...nativeContent(content),
    thinking: reasoning_content,
    tool_calls:
      tool_calls &&
      recordsIn(tool_calls).map(({ id, function: call }) => {
        const { name, arguments: input } = call as Fields;
        names.set(id, name);
        return { id, function: { name, arguments: jsonIn(String(input)) } };
      }),
    tool_call_id,
    tool_name: tool_call_id && names.get(tool_call_id),
  }));
}

/** What is left in `own` came from `providerOptions`, and is already in Ollama's words. */
function nativeRequest(body: Fields, contextTokens: number | undefined): Fields {
  const {
    messages,
    stream = false,
    max_tokens,
    temperature,
    reasoning_effort: effort,
    tool_choice: _choice,
    stream_options: _options,
    ...own
  } = body;
  const level =
    effort === 'minimal' ? 'low' : effort === 'xhigh' || effort === 'max' ? 'high' : effort;
  const request = {
    messages: nativeMessages(recordsIn(messages)),
    stream,
    think: effort === 'none' ? false : level,
    truncate: false,
    shift: false,
    options: { num_ctx: contextTokens, num_predict: max_tokens, temperature },
  };
  return merged<Fields>(request, own);
}

/** Each call comes whole. */
function completion(part: Fields, key: 'delta' | 'message', nextIndex: () => number): Fields {
  if (part.error) return { error: part.error };

  const { content, thinking, tool_calls } = isRecord(part.message) ? part.message : ({} as Fields);
  const calls = recordsIn(tool_calls).map((call) => ({ ...call, index: nextIndex() }));
  const said = { content, reasoning_content: thinking, tool_calls: calls };
  if (!part.done) return { choices: [{ [key]: said }] };
  return {
    choices: [{ [key]: said, finish_reason: part.done_reason ?? 'stop' }],
    usage: { prompt_tokens: part.prompt_eval_count, completion_tokens: part.eval_count },
  };
}

export function ollamaFetch(send: typeof fetch, contextTokens: number | undefined): typeof fetch {
  return async (input, init) => {
    const url = String(input).replace(/(\/v1|\/api)?\/chat\/completions$/, '/api/chat');
    const request = nativeRequest(JSON.parse(String(init?.body)), contextTokens);
    const response = await send(url, { ...init, body: JSON.stringify(request) });
    if (!response.ok) return response;

    let calls = 0;
    const nextIndex = (): number => calls++;
    if (!request.stream)
      return Response.json(completion((await response.json()) as Fields, 'message', nextIndex));

    const { body } = rewriteLines(response, (line) => {
      const part = jsonIn(line);
      return isRecord(part) ? event(completion(part, 'delta', nextIndex)) : '';
    });
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  };
}
