/** The public HTTP API as typed methods. The dashboard has no other way to the host. */

import { signal } from '@preact/signals';
import type { Caller } from '../../../host/control/tokens.ts';
import { type Route, requestFor } from '../../../host/operations/define/route.ts';
import type { Answer, OperationName, Operations } from '../../../host/operations/index.ts';
import type { AgentHealth, Health } from '../../../host/runtime/health.ts';
import { signOut, token } from './session.ts';

/** Filled in by the build. */
declare const ROUTES: Record<
  OperationName,
  Pick<Route, 'method' | 'path'> & { hasPlainWording: boolean }
>;

export type { Answer };
export type Item<Name extends OperationName> =
  Answer<Name> extends { items: (infer One)[] } ? One : never;

/** A refusal from the host, or with the code `unreachable`, no answer. */
class ApiError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** Goes up whenever what is on the screen may be out of date. */
export const revision = signal(0);

export function lookAgain(): void {
  revision.value += 1;
}

const PATIENCE_MS = 120_000;

/** Ends the session if the host does not know the token. */
export async function send(path: string, init: RequestInit): Promise<Response> {
  const secret = token.value ?? '';
  const response = /^[ -~]+$/.test(secret)
    ? await fetch(`.${path}`, { ...init, headers: { authorization: `Bearer ${secret}` } })
    : new Response(null, { status: 401 });
  if (response.status === 401 && token.value === secret)
    signOut('The host does not accept that link or token. It may have expired or been revoked.');
  return response;
}

async function request<T>(method: string, path: string, body?: string): Promise<T> {
  // A preview waits on another server. The host times that out, and says which read it was.
  const signal = path.endsWith('/preview') ? undefined : AbortSignal.timeout(PATIENCE_MS);
  const init = { method, body, signal };
  const answer = await send(path, init)
    .then((response) => response.json())
    .catch(() => {
      const advice = body
        ? 'Look whether this took effect before you try again.'
        : 'Is it running?';
      throw new ApiError('unreachable', `The host did not answer. ${advice}`);
    });
  if (answer.error?.code) throw new ApiError(answer.error.code, answer.error.message);
  return answer;
}

const operations = Object.fromEntries(
  Object.entries(ROUTES).map(([name, route]) => [
    name,
    (input = {}) => {
      const { path, body } = requestFor(
        route,
        route.hasPlainWording ? { plain: true, ...input } : input,
      );
      return body
        ? request(route.method, path, body).finally(lookAgain)
        : request(route.method, path);
    },
  ]),
) as unknown as Operations;

export const api = {
  ...operations,
  getHealth: (): Promise<Health | AgentHealth> => request('GET', '/api/commitments/health'),
  getCaller: (): Promise<Caller> => request('GET', '/api/caller'),
};
