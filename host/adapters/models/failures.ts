/** Sorts what a provider threw into the kinds of failure that the host acts on. */

import { z } from 'zod';
import type { ModelFailure } from '../../../actors/core/protocols/model.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { ModelError } from './port.ts';

type Kind = ModelFailure['kind'];

const MESSAGE_CHARACTERS = 300;

const TOO_LONG = [
  /prompt is too long|exceed context limit|request_too_large/i, // Anthropic
  /context_length_exceeded|maximum context length/i, // OpenAI, vLLM
  /exceed_context_size|context size has been exceeded/i, // llama.cpp
  /longer than the maximum model length/i, // vLLM
  /exceed(s|ed)? (the )?(\w+ )?context (length|size|window)/i, // Ollama, llama.cpp, OpenAI
  /input token count.{0,40}exceeds the maximum/i, // Gemini
];

/** Waiting does not help with these, though OpenAI sends one as a 429 and Anthropic as a 400. */
const OUT_OF_CREDIT =
  /insufficient_quota|billing_(error|hard_limit|not_active)|credit balance is too low|reached your specified .{0,20}usage limits/i;

/** An error that arrives inside a stream has a type and no status. */
const BAD_KEY = /authentication_error|permission_error|invalid_api_key|LoadAPIKeyError/i;
const RATE_LIMIT = /rate_limit/i;
const BROKEN_LINK = /fetch failed|terminated|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|TimeoutError/;

const KEY_LIKE = /\b(sk-|Bearer\s+)[\w*.~+/=-]{6,}/g;

const text = z.coerce.string().optional().catch(undefined);

/** Read by shape, since the embedder's copy of the SDK may not be ours. */
const thrownSchema = z.object({
  name: text,
  message: text,
  type: text,
  code: text,
  statusCode: z.number().optional().catch(undefined),
  isRetryable: z.boolean().optional().catch(undefined),
  responseBody: text,
  responseHeaders: z.record(z.string(), z.string()).optional().catch(undefined),
});

type Thrown = z.output<typeof thrownSchema>;

function kindOf(thrown: Thrown, midStream: boolean): Kind {
  const { name, message, type, code, responseBody, statusCode: status, isRetryable } = thrown;
  const said = [name, message, type, code, responseBody].join(' ');

  if (status === 401 || status === 402 || status === 403) return 'credentials';
  if (OUT_OF_CREDIT.test(said) || BAD_KEY.test(said)) return 'credentials';
  if (status === 429) return 'rate_limit';
  if (status === 413 || TOO_LONG.some((wording) => wording.test(said))) return 'context';
  if (RATE_LIMIT.test(said)) return 'rate_limit';

  // A failure under a status of 200 is a body that was cut off or garbled.
  if (status !== undefined)
    return status >= 500 || status < 300 || isRetryable ? 'outage' : 'rejected';
  return midStream || isRetryable || BROKEN_LINK.test(said) ? 'outage' : 'rejected';
}

function retryAfterMs(headers: Record<string, string> = {}): number | undefined {
  const { 'retry-after-ms': precise, 'retry-after': given } = headers;
  const wait = [
    Number(precise || undefined),
    Number(given || undefined) * SECOND_MS,
    Date.parse(given ?? '') - Date.now(),
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** The SDK gives only the status text when an error's body is not in the shape that it expects. */
function describe({ message, statusCode, responseBody, type }: Thrown): string {
  const status = statusCode !== undefined && statusCode >= 300 ? `HTTP ${statusCode}: ` : '';
  const isUnread = status && responseBody && !(message && /"message"\s*:/.test(responseBody));
  const said = (isUnread ? responseBody : message) || type || 'no reason was given';
  return `${status}${said}`;
}

export interface Circumstances {
  /** The provider had accepted the call and begun to answer. */
  midStream?: boolean;
  /** The key in use, which some servers quote in their errors. */
  secret?: string | undefined;
}

/** The error keeps no `cause`: the SDK's errors hold the whole prompt, which must stay out of logs. */
export function asModelError(error: unknown, circumstances: Circumstances = {}): ModelError {
  if (error instanceof ModelError) return error;

  const { midStream = false, secret } = circumstances;
  const thrown = thrownSchema.safeParse(error).data ?? { message: String(error) };
  const said = secret ? describe(thrown).replaceAll(secret, '[key]') : describe(thrown);
  return new ModelError(
    kindOf(thrown, midStream),
    headline(said.replace(KEY_LIKE, '[key]'), MESSAGE_CHARACTERS),
    { retryAfterMs: retryAfterMs(thrown.responseHeaders) },
  );
}
