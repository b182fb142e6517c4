/** Telegram's Bot API, called once each time: the host decides what may be tried again. */

import type { Api, GrammyError, HttpError } from 'grammy';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { type FetchFile, fetchFrom } from '../platform/files.ts';
import { failureOf, noAnswer } from '../platform/wire.ts';

/** The client's types name a stand-in for `AbortSignal`. It takes the real one. */
type Signal = Parameters<Api['getMe']>[0];

export type TelegramCall = <T>(
  signal: AbortSignal,
  call: (api: Api, signal: Signal) => Promise<T>,
) => Promise<T>;

function explained(error: Partial<GrammyError & HttpError>): Error {
  const { error_code: status, description, parameters } = error;
  if (status === undefined) return noAnswer('Telegram', error.error);

  const message = `Telegram answered ${status}: ${description}.`;
  return failureOf(status, message, (parameters?.retry_after ?? 0) * SECOND_MS);
}

export function telegramApi(token: string, apiRoot: string | undefined): TelegramCall {
  let api: Api | undefined;
  return async (signal, call) => {
    const { Api } = await import('grammy');
    api ??= new Api(token, { apiRoot });
    return call(api, signal as unknown as Signal).catch((error) => {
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
