/** Slack's web API, called once each time: the host decides what may be tried again. */

import type { Logger, LogLevel, WebClient } from '@slack/web-api';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { SendRefused } from '../../../host/adapters/connectors/port.ts';
import { type FetchFile, fetchFrom } from '../platform/files.ts';
import { failureOf, noAnswer } from '../platform/wire.ts';

export type SlackCall = <T>(
  signal: AbortSignal,
  call: (client: WebClient) => Promise<T>,
) => Promise<T>;

const BAD_CREDENTIALS =
  /^(not_authed|invalid_auth|account_inactive|token_revoked|token_expired|not_allowed_token_type)$/;
const BUSY = /^(ratelimited|rate_limited|message_limit_exceeded|service_unavailable)$/;
/** Slack says that with these a part of the call may have succeeded. */
const UNSETTLED = /^(internal_error|fatal_error|request_timeout|unknown_error)$/;

const FIXES: Record<string, string> = {
  not_in_channel: ' Invite the app to the channel.',
  channel_not_found: ' Check the channel id, and invite the app to it.',
  missing_scope: ' Give the app the scopes of the manifest, and install it again.',
};

const nothing = (): void => {};

/** The clients would print whole messages to the console. What matters reaches the host as errors. */
export const SILENT: Logger = {
  debug: nothing,
  info: nothing,
  warn: nothing,
  error: nothing,
  setLevel: nothing,
  setName: nothing,
  getLevel: () => 'error' as LogLevel,
};

export const ONE_TRY = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };

/** A `SendRefused` if Slack certainly did nothing. */
export function explained(error: unknown): Error {
  const { data, retryAfter, statusCode } = (error ?? {}) as {
    data?: { error?: unknown };
    retryAfter?: number;
    statusCode?: number;
  };
  if (retryAfter !== undefined)
    return new SendRefused('Slack asked for a pause.', { retryAfterMs: retryAfter * SECOND_MS });
  if (statusCode !== undefined) {
    const Kind = statusCode >= 400 && statusCode < 500 ? SendRefused : Error;
    return new Kind(`Slack answered with status ${statusCode}.`);
  }
  if (!data) return noAnswer('Slack', error);

  // The client gives the whole of a body that is not JSON as the code.
  const code = String(data.error);
  if (!data.error || !/^[a-z_]+$/.test(code)) return new Error("Slack's answer could not be read.");

  const message = `Slack answered ${code}.${FIXES[code] ?? ''}`;
  if (UNSETTLED.test(code)) return new Error(message);
  if (BAD_CREDENTIALS.test(code)) return failureOf(401, message);
  return new SendRefused(message, BUSY.test(code) ? { retryAfterMs: 0 } : {});
}

export function slackApi(token: string, slackApiUrl: string | undefined): SlackCall {
  return async (signal, call) => {
    const { WebClient } = await import('@slack/web-api');
    // A client takes no signal with a call, so each call has a client of its own.
    const client = new WebClient(token, {
      ...ONE_TRY,
      slackApiUrl,
      logger: SILENT,
      fetch: (url, init) => fetch(url, { ...(init as RequestInit), signal }),
    });
    return call(client).catch((error: unknown) => {
      throw explained(error);
    });
  };
}

/** A file that was shared from another service has that service's address, which must not get the token. */
export function slackFiles(token: string, slackApiUrl: string | undefined): FetchFile {
  const isSlack = (origin: string): boolean =>
    /^https:\/\/files\.slack(-gov)?\.com$/.test(origin) ||
    (slackApiUrl !== undefined && origin === new URL(slackApiUrl).origin);

  return async (url, signal) => {
    if (!isSlack(new URL(url).origin)) throw new Error('It is kept outside Slack.');
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetchFrom('Slack', url, { headers, signal });
    if (!response.headers.get('content-type')?.startsWith('text/html')) return response;

    await response.body?.cancel();
    throw new Error(`Slack gave a page in its place. It needs files:read.${FIXES.missing_scope}`);
  };
}
