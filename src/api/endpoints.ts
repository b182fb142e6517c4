/** Every route that takes fields and answers JSON: the host's operations, and those on tokens. */

import { z } from 'zod';
import { rightsSchema, type Tokens, tokenItemSchema } from '../../host/control/tokens.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { pacer } from '../../host/kernel/slices.ts';
import type { Fields } from '../../host/operations/define/command.ts';
import { named, type Operation, operation } from '../../host/operations/define/operation.ts';
import { pageFields, pageOf, pageSchema } from '../../host/operations/define/pages.ts';
import { type OperationName, operations } from '../../host/operations/index.ts';
import type { Direct } from '../connectors/direct.ts';
import { auditOn, type Host } from '../library/create-host.ts';
import { hasAgent } from './agents.ts';

interface Server {
  host: Host;
  tokens: Tokens;
}

const tokenSchema = named('Token', tokenItemSchema);

/** Tokens belong to the server, so the library has no such methods. */
export const tokenOperations = {
  createToken: operation({
    summary: 'Make a named token. Its secret is shown this once.',
    route: 'POST /api/tokens',
    status: 201,
    rights: 'operator',
    input: rightsSchema,
    output: tokenSchema.extend({ token: z.string() }),
    async run({ host, tokens }: Server, rights) {
      if (rights.agent === undefined || (await hasAgent(host, rights.agent))) {
        const made = await tokens.create(rights);
        const { name: subject, ...details } = rights;
        await auditOn(host, { action: 'token.created', by: 'operator', subject, details });
        return made;
      }
      throw new PinholdError(
        'not_found',
        `agent: there is no agent "${rights.agent}". List the agents to find it.`,
      );
    },
  }),

  listTokens: operation({
    summary: 'The named tokens, without their secrets.',
    route: 'GET /api/tokens',
    rights: 'operator',
    input: z.strictObject(pageFields),
    output: pageSchema(tokenSchema),
    run({ tokens }: Server, { limit, after = '' }) {
      const rest = tokens.list().filter(({ name }) => name > after);
      return pageOf(rest, limit, 'name');
    },
  }),

  revokeToken: operation({
    summary: 'Revoke a named token. Its streams get nothing more.',
    route: 'DELETE /api/tokens/{name}',
    rights: 'operator',
    input: z.strictObject({ name: z.string() }),
    output: tokenSchema,
    async run({ host, tokens }: Server, { name }) {
      const revoked = await tokens.revoke(name);
      await auditOn(host, { action: 'token.revoked', by: 'operator', subject: name });
      return revoked;
    },
  }),
};

export interface Endpoint extends Omit<Operation, 'call'> {
  name: OperationName | keyof typeof tokenOperations;
  /** Takes unchecked input. */
  run(input: Fields): unknown;
}

export function endpointsOf(host: Host, tokens: Tokens, http: Direct): Endpoint[] {
  const methods: Record<string, unknown> = {
    ...host,
    async sendMessage(input: Fields) {
      const pace = pacer();
      const message = checkInput(operations.sendMessage.input, input);
      await pace();
      return http.say(message);
    },
  };
  for (const [name, { call }] of Object.entries(tokenOperations))
    methods[name] = (input: Fields) => call({ host, tokens }, input);

  return Object.entries({ ...operations, ...tokenOperations }).map(
    ([name, definition]) => ({ ...definition, name, run: methods[name] }) as Endpoint,
  );
}
