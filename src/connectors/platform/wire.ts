/** What the platforms' HTTP has in common. */

import { createHash, timingSafeEqual } from 'node:crypto';
import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { SendRefused } from '../../../host/adapters/connectors/port.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';

/** For any call but a send, which the host times itself. */
export const CALL_MS = 10 * SECOND_MS;
/** A send that met bad credentials is put off and not failed, so that it outlasts their repair. */
const CREDENTIALS_RETRY_MS = MINUTE_MS;

/** With these no connection was made, so nothing can have been sent. */
const UNREACHED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;

/** Compares in constant time. */
export function isSameSecret(given: string | null, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given ?? ''), digest(expected));
}

export function unauthorized(message: string): Response {
  return Response.json({ error: { code: 'unauthorized', message } }, { status: 401 });
}

function codeOf(error: unknown, depth: number): string | undefined {
  if (!(error instanceof Error) || depth === 0) return undefined;
  const { code } = error as NodeJS.ErrnoException;
  return /^(E[A-Z_]+|UND_ERR_\w+)$/.test(String(code)) ? code : codeOf(error.cause, depth - 1);
}

/** For a request that got no answer. It names only the code, as a URL in the cause may hold a token. */
export function noAnswer(platform: string, error: unknown): Error {
  const code = codeOf(error, 5);
  return code && UNREACHED.test(code)
    ? new SendRefused(`${platform} cannot be reached (${code}).`, { retryAfterMs: 0 })
    : new Error(`${platform} did not answer${code ? ` (${code})` : ''}.`);
}

/** The platform found fault with the request or its credentials, and did nothing. */
export class Declined extends SendRefused {
  readonly status: number;

  constructor(status: number, message: string, retryAfterMs?: number) {
    super(message, { retryAfterMs });
    this.status = status;
  }
}

/** For an answer with an HTTP status of failure. `pauseMs` is the wait that a 429 asks for. */
export function failureOf(status: number, message: string, pauseMs = 0): Error {
  if (status === 429) return new SendRefused(message, { retryAfterMs: pauseMs });
  if (status === 401) return new Declined(status, message, CREDENTIALS_RETRY_MS);
  return status >= 400 && status < 500 ? new Declined(status, message) : new Error(message);
}

/** Makes a declined call an error of that setting: with any status, or only with one of these. */
export function blaming(
  setting: string,
  fix: string,
  statuses?: number[],
): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Declined) || (statuses && !statuses.includes(error.status))) throw error;
    throw new PinholdError('bad_config', `${setting} was rejected. ${error.message} ${fix}`);
  };
}

/** Not `AbortSignal.timeout`: inside `AbortSignal.any`, Node 20 collects it as garbage before it fires. */
export function withTimeout(ms: number, signal?: AbortSignal): AbortSignal {
  const timeout = new AbortController();
  const expire = (): void => timeout.abort(new DOMException('It took too long.', 'TimeoutError'));
  setTimeout(expire, ms).unref();
  return signal ? AbortSignal.any([timeout.signal, signal]) : timeout.signal;
}

/** The fields that follow the connector's name in one of its conversations. */
export function placeIn(conversation: string, name: string, form: RegExp, hint: string): string[] {
  const match =
    conversation.startsWith(`${name}:`) && form.exec(conversation.slice(name.length + 1));
  if (match) return match.slice(1);
  throw new SendRefused(`"${conversation}" names no chat. Name the conversation ${name}:${hint}.`);
}
