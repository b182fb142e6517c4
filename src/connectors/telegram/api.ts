/** Telegram's Bot API, called once each time: the host decides what may be tried again. */

import type { Api } from 'grammy';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { SendRefused } from '../../../host/adapters/connectors/port.ts';
import { type FetchFile, fetchFrom } from '../platform/files.ts';
import { CREDENTIALS_RETRY_MS, noAnswer } from '../platform/wire.ts';

/** The client's types name a stand-in for `AbortSignal`. It takes the real one. */
type Signal = Parameters<Api['getMe']>[0];

export type TelegramCall = <T>(
  signal: AbortSignal,
  call: (api: Api, signal: Signal) => Promise<T>,
) => Promise<T>;

/** Telegram answered, and did nothing. */
export class Declined extends SendRefused {
  readonly status: number;

  constructor(status: number, message: string, retryAfterMs?: number) {
    super(message, { retryAfterMs });
    this.status = status;
  }
}

function explained(error: unknown): Error {
  const {
    error_code: status,
    description,
    parameters,
    error: cause,
  } = error as {
    error_code?: number;
    description?: string;
    parameters?: { retry_after?: number };
    error?: unknown;
  };
  if (status === undefined) return noAnswer('Telegram', cause);

  const message = `Telegram answered ${status}: ${description}.`;
  if (status === 429)
    return new Declined(status, message, (parameters?.retry_after ?? 0) * SECOND_MS);
  if (status === 401) return new Declined(status, message, CREDENTIALS_RETRY_MS);
  return status >= 400 && status < 500 ? new Declined(status, message) : new Error(message);
}

export function telegramApi(token: string, apiRoot: string | undefined): TelegramCall {
  let api: Api | undefined;
  return async (signal, call) => {
    const { Api } = await import('grammy');
    api ??= new Api(token, { apiRoot });
    return call(api, signal as unknown as Signal).catch((error: unknown) => {
      throw explained(error);
    });
  };
}

export function telegramFiles(
  call: TelegramCall,
  token: string,
  apiRoot: string = 'https://api.telegram.org',
): FetchFile {
  return async (id, signal) => {
    const { file_path: path } = await call(signal, (api, inner) => api.getFile(id, inner));
    return fetchFrom('Telegram', `${apiRoot}/file/bot${token}/${path}`, { signal });
  };
}
