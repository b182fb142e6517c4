/** How a refusal looks over HTTP. */

import { z } from 'zod';
import type { PinholdError } from '../../../host/kernel/errors.ts';

export const errorSchema = z.object({
  error: z.object({
    code: z.string().describe('Stable: programs may branch on it'),
    message: z.string().describe('The cause, and a way forward'),
  }),
});

export type ErrorCode = PinholdError['code'] | 'unauthorized' | 'internal';

/** Any other refusal is of a request that was understood and cannot be carried out: 422. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  invalid_input: 400,
  unauthorized: 401,
  forbidden: 403,
  read_only: 403,
  not_found: 404,
  key_in_use: 409,
  not_allowed: 409,
  occurrence_conflict: 409,
  set_aside: 409,
  stale_version: 409,
  too_large: 413,
  queue_full: 429,
  internal: 500,
  bus_unreachable: 503,
  data_damaged: 503,
  host_closed: 503,
  outcome_unknown: 503,
  store_unavailable: 503,
};

const RETRY_AFTER_SECONDS = 5;

export function errorResponse(code: ErrorCode, message: string): Response {
  const status = STATUSES[code] ?? 422;
  const headers = new Headers();
  if (status === 401) headers.set('WWW-Authenticate', 'Bearer');
  if (status === 429 || status === 503) headers.set('Retry-After', String(RETRY_AFTER_SECONDS));
  return Response.json({ error: { code, message } }, { status, headers });
}
