/** Serves MCP over streamable HTTP. */

import { setTimeout } from 'node:timers/promises';
import type { Hono, MiddlewareHandler } from 'hono';
import { z } from 'zod';
import { nameSchema } from '../../actors/core/conversation/accept.ts';
import type { Caller } from '../../host/control/tokens.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { operations } from '../../host/operations/index.ts';
import type { Host } from '../library/create-host.ts';
import {
  DEFAULT_CONVERSATION,
  type ExternalSession,
  ensureOutsideAgent,
  findOutsideAgent,
} from '../mcp/session.ts';
import type { HttpHandler } from '../mcp/transports.ts';
import { agentFor, checkRights } from './access.ts';
import { ifFound } from './agents.ts';
import type { AppParts, Env } from './app.ts';
import { bodyFields } from './input.ts';
import { HEALTH_PATH, METRICS_PATH } from './routes.ts';

/** These two must answer while the agent's shard is away, and can change nothing. */
const REPORTS: string[] = [HEALTH_PATH, METRICS_PATH];
const REPORT_WAIT_MS = 500;

const querySchema = z.strictObject({
  agent: z.string().optional(),
  conversation: nameSchema.default(DEFAULT_CONVERSATION),
});

async function sessionOf(host: Host, caller: Caller, query: unknown): Promise<ExternalSession> {
  checkRights(caller, operations.callOutsideTool);
  const { agent: asked, conversation } = checkInput(querySchema, query);
  const agent =
    (await agentFor(host, caller, asked)) ??
    (await (caller.isOperator ? ensureOutsideAgent : findOutsideAgent)(host));
  if (agent === undefined) {
    throw new PinholdError(
      'not_found',
      'No agent has the "outside" setting. Ask the operator to make one.',
    );
  }

  // An agent that is missing or hosted is refused as the client connects, not at its first call.
  await host.listOutsideTools({ agent });
  return { host: async () => host, agent, conversation, from: caller.name };
}

/** An outside agent holds its own token, with which the API would let it cancel or attest its work. */
function refuseOutsideAgents(host: Host): MiddlewareHandler<Env> {
  return async (c, next) => {
    const { agent, readOnly } = c.var.caller;
    if (agent === null || readOnly) return next();
    let found = ifFound(host.getAgent({ agent }));
    if (c.req.method === 'GET' && REPORTS.includes(c.req.path)) {
      const late = setTimeout(REPORT_WAIT_MS, undefined, { ref: false });
      found = Promise.race([found.catch(() => undefined), late]);
    }
    if (!(await found)?.settings.outside) return next();
    throw new PinholdError(
      'forbidden',
      `"${agent}" runs elsewhere, so its token works only at /mcp. Use a read-only token, or one for every agent.`,
    );
  };
}

/** Ahead of the API's routes. A host without the runners feature serves no MCP. */
export function mountMcp(app: Hono<Env>, { host, logger, closing }: AppParts): void {
  if (!operations.callOutsideTool) return;
  for (const path of ['/api/*', METRICS_PATH]) app.use(path, refuseOutsideAgents(host));

  let handler: Promise<HttpHandler> | undefined;
  const load = async (): Promise<HttpHandler> =>
    (await import('../mcp/transports.ts')).httpHandler(closing, (error) =>
      logger.debug({ err: error }, 'an MCP request was refused'),
    );

  app.post('/mcp', async (c) => {
    const session = await sessionOf(host, c.var.caller, c.req.query());
    const body = await bodyFields(c.env.incoming);
    const { url, headers, signal } = c.req.raw;
    handler ??= load();
    return (await handler)(new Request(url, { method: 'POST', headers, signal }), body, session);
  });
  // There are no sessions to stream from or to end.
  app.all('/mcp', (c) => c.body(null, 405, { Allow: 'POST' }));
}
