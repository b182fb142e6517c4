/**
 * Sorts what a provider threw into the kinds of failure that the host acts on: by the error's code,
 * then by its status, and by its wording only where servers give nothing better.
 */

import { z } from 'zod';
import type { ModelFailure } from '../../../actors/core/protocols/model.ts';
import { isRecord, jsonIn } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { ModelError } from './port.ts';

type Kind = ModelFailure['kind'];

const MESSAGE_CHARACTERS = 300;

const CODES: [Kind, RegExp][] = [
  ['billing', /insufficient_quota|spend_limit|^billing_|budget_exceeded|PerDay/i],
  ['refused', /content_filter|content_policy|cyber_policy|invalid_prompt|ResponsibleAIPolicy/i],
  ['context', /context_length|context_size|request_too_large/i],
  [
    'credentials',
    /authentication_error|permission_error|invalid_api_key|API_KEY_INVALID|LoadAPIKeyError/i,
  ],
];

const STATUSES: Record<number, Kind> = { 401: 'credentials', 402: 'billing', 413: 'context' };

/** Waiting does not help with these, though most come as a 429. */
const OUT_OF_CREDIT =
  /spend(ing)?[ _](cap|limit)|credit balance|credits are depleted|insufficient (balance|credits|funds)|reached your .{0,30}usage limits|key limit exceeded/i;
/** One request is over the limit for a whole minute, so it would never be let through. */
const OVER_ANY_RATE = /request too large/i;
const FILTERED = /content (filter|management polic|exists risk)|requires moderation/i;
const TOO_LONG =
  /context[ _](length|size|window|limit)|(prompt|input) (is )?too (long|large)|maximum model length|input token count.{0,40}exceeds/i;
const BROKEN_LINK = /fetch failed|terminated|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|TimeoutError/;

const KEY_LIKE = /\b(sk-|AIza|Bearer\s+)[\w*.~+/=-]{6,}/g;

const text = z.string().optional().catch(undefined);

/** Read by shape, since the embedder's copy of the SDK may not be ours. */
const thrownSchema = z.object({
  name: text,
  message: text,
  statusCode: z.number().optional().catch(undefined),
  isRetryable: z.boolean().optional().catch(undefined),
  responseBody: text,
  responseHeaders: z.record(z.string(), z.string()).optional().catch(undefined),
});

/** The fields in which servers nest an error. Others can quote the prompt, and are left alone. */
const NESTING = [
  'error',
  'innererror',
  'message',
  'detail',
  'details',
  'violations',
  'metadata',
  'raw',
  'response',
];
const NESTING_DEPTH = 8;

/** The error and all that it wraps, outermost first: a gateway wraps its provider's error as JSON text. */
function layersOf(value: unknown, depth: number = 0): Record<string, unknown>[] {
  if (depth > NESTING_DEPTH) return [];
  if (typeof value === 'string') {
    const nested = jsonIn(value);
    return typeof nested === 'object' ? layersOf(nested, depth + 1) : [{ message: value }];
  }
  if (Array.isArray(value)) return value.flatMap((item) => layersOf(item, depth + 1));
  if (!isRecord(value)) return [];

  const { msg, loc } = value;
  const message = Array.isArray(loc) ? `${loc.join('.')}: ${msg}` : undefined;
  return [{ ...value, message }, ...NESTING.flatMap((key) => layersOf(value[key], depth + 1))];
}

interface Report {
  status: number | undefined;
  codes: string[];
  words: string;
  isRetryable: boolean;
  retryAfterMs: number | undefined;
}

function read(error: unknown): Report {
  const thrown = thrownSchema.safeParse(error).data ?? { message: String(error) };
  const { name, statusCode = 0, responseBody, responseHeaders = {} } = thrown;
  const layers = layersOf(statusCode >= 300 && responseBody ? responseBody : error);
  const values = (...keys: string[]): unknown[] =>
    layers.flatMap((layer) => keys.map((key) => layer[key]));
  const strings = (...keys: string[]): string[] =>
    values(...keys).flatMap((value) => (typeof value === 'string' && value ? [value] : []));

  const codes = strings('type', 'code', 'error_code', 'status', 'reason', 'quotaId');
  const wait = [
    Number(responseHeaders['retry-after-ms'] || undefined),
    Number(responseHeaders['retry-after'] || undefined) * SECOND_MS,
    Date.parse(responseHeaders['retry-after'] ?? '') - Date.now(),
    Number.parseFloat(strings('retryDelay')[0] ?? '') * SECOND_MS,
  ].find(Number.isFinite);

  return {
    // An error inside a stream has no status of its own, but may name one.
    status:
      statusCode >= 300
        ? statusCode
        : values('code')
            .map(Number)
            .find((code) => code >= 400 && code < 600),
    codes: [...codes, name ?? ''],
    words:
      [...new Set(strings('message'))].join(': ') ||
      responseBody ||
      thrown.message ||
      codes.at(-1) ||
      'no reason was given',
    // A failure under a status of 200 is a body that was cut off or garbled.
    isRetryable: thrown.isRetryable === true || (statusCode >= 200 && statusCode < 300),
    retryAfterMs: wait === undefined ? undefined : Math.max(0, Math.ceil(wait)),
  };
}

function kindOf({ status, codes, words, isRetryable }: Report, midStream: boolean): Kind {
  const hasCode = (pattern: RegExp): boolean => codes.some((code) => pattern.test(code));
  const known = CODES.find(([, pattern]) => hasCode(pattern))?.[0] ?? STATUSES[status ?? 0];
  if (known) return known;

  if (OUT_OF_CREDIT.test(words)) return 'billing';
  if (status === 429 || hasCode(/rate_limit/i))
    return OVER_ANY_RATE.test(words) ? 'context' : 'rate_limit';
  if (FILTERED.test(words)) return 'refused';
  if (TOO_LONG.test(words)) return 'context';
  if (status === 403) return 'credentials';

  if (status !== undefined) return status >= 500 || isRetryable ? 'outage' : 'rejected';
  const isBroken = BROKEN_LINK.test([words, ...codes].join(' '));
  return midStream || isRetryable || isBroken ? 'outage' : 'rejected';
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
  const report = read(error);
  const { status, words, retryAfterMs } = report;
  const said = `${status ? `HTTP ${status}: ` : ''}${secret ? words.replaceAll(secret, '[key]') : words}`;
  return new ModelError(
    kindOf(report, midStream),
    headline(said.replace(KEY_LIKE, '[key]'), MESSAGE_CHARACTERS),
    { retryAfterMs },
  );
}
