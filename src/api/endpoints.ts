/** Every route that takes fields and answers JSON: the host's operations, and those on tokens. */

import { z } from 'zod';
import { rightsSchema, type Tokens } from '../../host/control/tokens.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { pageFields, pageOf } from '../../host/operations/define/operation.ts';
import { type OperationName, operations } from '../../host/operations/index.ts';
import type { Direct } from '../connectors/direct.ts';
import type { Host } from '../library/create-host.ts';
import { type Route, route } from './areas/route.ts';
import type { Fields } from './input.ts';
import { ROUTES } from './routes.ts';

export type TokenOperationName = 'createToken' | 'listTokens' | 'revokeToken';

export interface Endpoint extends Route {
  name: OperationName | TokenOperationName;
  summary: string;
  input: z.ZodType;
  /** Takes unchecked input. */
  run(input: Fields): unknown;
}

function hostEndpoints(host: Host, http: Direct): Endpoint[] {
  return (Object.keys(ROUTES) as OperationName[]).map((name) => {
    const { summary, input } = operations[name];
    const run =
      name === 'sendMessage'
        ? checking(operations.sendMessage.input, http.say).run
        : (host[name] as (input: unknown) => Promise<unknown>);
    return { ...ROUTES[name], name, summary, input, run };
  });
}

function checking<Input>(
  input: z.ZodType<Input>,
  run: (input: Input) => unknown,
): Pick<Endpoint, 'input' | 'run'> {
  return { input, run: (fields) => run(checkInput(input, fields)) };
}

function tokenEndpoints(host: Host, tokens: Tokens): Endpoint[] {
  return [
    {
      name: 'createToken',
      summary: 'Make a named token. Its secret is shown this once.',
      ...route('POST', '/api/tokens', 'operator', 201),
      ...checking(rightsSchema, (rights) => {
        if (rights.agent === undefined || host.agents.includes(rights.agent))
          return tokens.create(rights);
        throw new PinholdError(
          'not_found',
          `agent: there is no agent "${rights.agent}". List the agents to find it.`,
        );
      }),
    },
    {
      name: 'listTokens',
      summary: 'The named tokens, without their secrets.',
      ...route('GET', '/api/tokens', 'operator'),
      ...checking(z.strictObject(pageFields), ({ limit, after = '' }) => {
        const rest = tokens.list().filter(({ name }) => name > after);
        return pageOf(
          rest,
          limit,
          ({ name }) => name,
          (item) => item,
        );
      }),
    },
    {
      name: 'revokeToken',
      summary: 'Revoke a named token. Its event streams get nothing more.',
      ...route('DELETE', '/api/tokens/{name}', 'operator'),
      ...checking(z.strictObject({ name: z.string() }), ({ name }) => tokens.revoke(name)),
    },
  ];
}

export function endpointsOf(host: Host, tokens: Tokens, http: Direct): Endpoint[] {
  return [...hostEndpoints(host, http), ...tokenEndpoints(host, tokens)];
}
