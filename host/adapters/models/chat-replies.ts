/** Puts the replies of loosely compatible servers into the Chat Completions format that the SDK reads. */

import { isRecord, jsonIn } from '../../../actors/kernel/json.ts';
import { isJson, rewriteLines } from './http.ts';
import { type Fields, recordsIn } from './loose-json.ts';

const textOnly = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

function tidyCall(call: Fields): Fields {
  const { name, arguments: args } = isRecord(call.function) ? call.function : call;
  return {
    index: call.index,
    id: typeof call.id === 'number' ? String(call.id) : textOnly(call.id),
    type: 'function',
    function: {
      name: textOnly(name),
      arguments: typeof args === 'object' && args !== null ? JSON.stringify(args) : (args ?? ''),
    },
    extra_content: call.extra_content,
  };
}

function tidyChoice(choice: Fields, key: 'delta' | 'message'): Fields {
  const [said = {}] = recordsIn([choice[key], choice.delta, choice.message]);
  const older = recordsIn([said.function_call]).map((call) => ({ ...call, index: 0 }));
  const calls = recordsIn([said.tool_calls].flat());
  return {
    index: 0,
    finish_reason: textOnly(choice.finish_reason),
    [key]: {
      ...said,
      role: 'assistant',
      reasoning: textOnly(said.reasoning),
      reasoning_content: textOnly(said.reasoning_content),
      tool_calls: (calls.length > 0 ? calls : older).map(tidyCall),
    },
  };
}

/** Leaves out what the host does not read, so that no oddity there can spoil a reply. */
function tidy(body: Fields, key: 'delta' | 'message'): Fields {
  const choices = recordsIn(body.choices);
  const error = body.error || choices[0]?.error || (body.object === 'error' && body);
  if (error) return { error: isRecord(error) ? { message: '', ...error } : { message: error } };

  const usage = isRecord(body.usage) && {
    ...body.usage,
    prompt_tokens: Number(body.usage.prompt_tokens ?? body.usage.input_tokens) || 0,
    completion_tokens: Number(body.usage.completion_tokens ?? body.usage.output_tokens) || 0,
    total_tokens: undefined,
  };
  return { choices: choices.map((choice) => tidyChoice(choice, key)), usage: usage || undefined };
}

export const event = (chunk: object): string => `data: ${JSON.stringify(chunk)}\n\n`;

/** `[DONE]` shows that a stream is whole, even if it never said why it stopped. */
function tidyStream(response: Response, outputLimit: number): Response {
  let hasFinished = false;
  let written = 0;
  return rewriteLines(response, (line) => {
    const data = line.startsWith('data:') ? line.slice('data:'.length).trim() : '';
    if (data === '[DONE]' && !hasFinished) {
      const reason = written >= outputLimit ? 'length' : 'stop';
      return `${event({ choices: [{ index: 0, delta: {}, finish_reason: reason }] })}${line}\n`;
    }

    const chunk = jsonIn(data);
    if (!isRecord(chunk)) return line.trim() === 'data:' ? '' : `${line}\n`;
    hasFinished ||= recordsIn(chunk.choices).some((choice) => choice.finish_reason);
    if (isRecord(chunk.usage)) written = Number(chunk.usage.completion_tokens);
    return event(tidy(chunk, 'delta'));
  });
}

export async function tidyReply(response: Response, outputLimit: number): Promise<Response> {
  if (!isJson(response)) return tidyStream(response, outputLimit);

  const text = await response.text();
  const body = jsonIn(text);
  if (!isRecord(body)) return new Response(text, response);

  // A gateway that has already sent its 200 reports its provider's failure in the body.
  const tidied = tidy(body, 'message');
  const code = isRecord(tidied.error) ? Number(tidied.error.code) : 0;
  const failed = code >= 400 && code < 600 ? code : 502;
  return new Response(JSON.stringify(tidied), {
    headers: response.headers,
    status: tidied.error ? failed : response.status,
  });
}
