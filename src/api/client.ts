/** Reaches the host that is running on a data folder, with the operator's rights. */

import { randomUUID } from 'node:crypto';
import { type RequestOptions, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import { messageOf, PinholdError } from '../../host/kernel/errors.ts';
import type { Fields } from '../../host/operations/define/command.ts';
import type { Route } from '../../host/operations/define/route.ts';
import { pathFields, requestFor } from '../../host/operations/define/route.ts';
import type { Operations } from '../../host/operations/index.ts';
import { operations } from '../../host/operations/index.ts';
import type { Health } from '../../host/runtime/health.ts';
import { errorSchema } from '../library/host/error-response.ts';
import { type Discovery, discover, PROOF_PATH, proofOf } from './discovery.ts';
import { HEALTH_PATH } from './routes.ts';

export type Client = Operations & { health(): Promise<Health> };

const PROOF_TIMEOUT_MS = 10 * SECOND_MS;

const proofSchema = z.object({ proof: z.string() });

/** Not `fetch`, which would resolve an id of `..` as a step up the path. */
function exchange(url: string, options: RequestOptions, body?: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    request(url, { ...options, agent: false }, (response) => resolve(json(response)))
      .on('error', reject)
      .end(body);
  });
}

async function isGenuine({ url, key }: Discovery): Promise<boolean> {
  const challenge = randomUUID();
  const path = `${PROOF_PATH}?challenge=${challenge}`;
  const signal = AbortSignal.timeout(PROOF_TIMEOUT_MS);
  const answer = await exchange(url, { path, signal }).catch(() => undefined);
  return proofSchema.safeParse(answer).data?.proof === proofOf(key, challenge);
}

async function ask(
  { url, key }: Discovery,
  method: string,
  path: string,
  body?: string,
): Promise<unknown> {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const answer = await exchange(url, { method, path, headers }, body).catch((cause) => {
    throw new PinholdError(
      'host_closed',
      `The host at ${url} did not answer (${messageOf(cause)}). Check that it is running, and whether the request took effect.`,
      { cause },
    );
  });

  const refusal = errorSchema.safeParse(answer).data?.error;
  if (refusal) throw new PinholdError(refusal.code as PinholdError['code'], refusal.message);
  return answer;
}

async function call(host: Discovery, route: Route, input: Fields): Promise<unknown> {
  for (const name of pathFields(route)) {
    const value = input[name];
    if (typeof value !== 'string' || !/^\P{Surrogate}+$/u.test(value))
      throw new PinholdError('invalid_input', `${name}: must be text, well-formed and not empty`);
  }
  const { path, body } = requestFor(route, input);
  if (path.startsWith(`${HEALTH_PATH}?`))
    throw new PinholdError('not_found', 'id: there is no commitment "health".');
  return ask(host, route.method, path, body);
}

/** Gives `undefined` if no host is serving the folder. A refused call rejects with a `PinholdError`. */
export async function connect(data: string): Promise<Client | undefined> {
  const host = discover(data);
  if (!host || !(await isGenuine(host))) return undefined;

  const methods = Object.entries(operations).map(([name, route]) => [
    name,
    (input: Fields = {}) => call(host, route, input),
  ]);
  return { ...Object.fromEntries(methods), health: () => ask(host, 'GET', HEALTH_PATH) };
}
