/** Turns requests into calls on the host, and results and refusals into responses. */

import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import type { Logger } from 'pino';
import type { Caller, Tokens } from '../../host/control/tokens.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { pacer } from '../../host/kernel/slices.ts';
import { PATH_FIELD } from '../../host/operations/define/route.ts';
import type { Direct } from '../connectors/direct.ts';
import type { Host } from '../library/create-host.ts';
import { errorResponse } from '../library/host/error-response.ts';
import { membershipOf } from '../library/host/membership.ts';
import { checkRoute, healthFor, perform } from './access.ts';
import { mountChat } from './chat.ts';
import { mountDashboard } from './dashboard.ts';
import { PROOF_PATH, proofOf } from './discovery.ts';
import { type Endpoint, endpointsOf } from './endpoints.ts';
import { mountEvents } from './event-stream.ts';
import { bodyFields, messageFields, queryReader, withPath } from './input.ts';
import { jsonBody } from './json-body.ts';
import { mountMcp } from './mcp.ts';
import { Metrics } from './metrics.ts';
import { type OwnAddresses, originProblem } from './origins.ts';
import { CALLER_PATH, HEALTH_PATH, METRICS_PATH, OPENAPI_PATH, READY_PATH } from './routes.ts';
import { mountWebhooks } from './webhooks.ts';

export interface Env {
  Bindings: HttpBindings;
  /** `mayRead` says whether the request's token is still valid. */
  Variables: { caller: Caller; mayRead: () => boolean };
}

export interface AppParts {
  host: Host;
  tokens: Tokens;
  /** The connector through which messages come in. */
  http: Direct;
  /** The key in the discovery file. */
  key: string;
  addresses: OwnAddresses;
  /** The folder of the built dashboard, if it is not the package's own. */
  dashboard: string | undefined;
  logger: Logger;
  /** Aborts when the server starts to close. */
  closing: AbortSignal;
}

/** The path as it was sent. Parsing it as a URL would resolve an id of `.` or `..` away. */
function rawPath(request: Request, options?: { env?: HttpBindings }): string {
  const target = options?.env?.incoming.url ?? '';
  return target.startsWith('/') ? target.replace(/\?.*/s, '') : new URL(request.url).pathname;
}

function secretIn(c: Context<Env>): string {
  return /^Bearer +(.+)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? '';
}

function checkOrigin(addresses: OwnAddresses): MiddlewareHandler<Env> {
  return async (c, next) => {
    const { host, origin } = c.env.incoming.headers;
    const problem = originProblem(addresses, { host, origin, hasToken: secretIn(c) !== '' });
    c.env.outgoing.setHeader('X-Content-Type-Options', 'nosniff');
    return problem ? errorResponse('forbidden', problem) : next();
  };
}

function authenticate(tokens: Tokens): MiddlewareHandler<Env> {
  return async (c, next) => {
    const caller = tokens.identify(secretIn(c));
    if (!caller && tokens.isStale) {
      return errorResponse(
        'store_unavailable',
        'Nothing was stored: this host cannot reach PostgreSQL to check the token. Send it again later.',
      );
    }
    if (!caller) {
      return errorResponse(
        'unauthorized',
        'Authorization: send "Bearer" and a valid token. The operator\'s is PINHOLD_TOKEN, or else in the data folder.',
      );
    }
    c.set('caller', caller);
    c.set('mayRead', () => tokens.identify(secretIn(c)) !== undefined);
    c.env.outgoing.setHeader('Cache-Control', 'no-store');
    return next();
  };
}

function mount(app: Hono<Env>, host: Host, endpoint: Endpoint): void {
  const { method, path, status } = endpoint;
  const readQuery = method === 'GET' ? queryReader(endpoint.input) : undefined;
  const readBody = endpoint.name === 'sendMessage' ? messageFields : bodyFields;

  app.on(method, path.replace(PATH_FIELD, ':$1'), async (c) => {
    const { caller } = c.var;
    await checkRoute(host, caller, endpoint, c.req.param());
    const pace = pacer();
    const fields = readQuery?.(c.req.queries()) ?? (await readBody(c.env.incoming));
    await pace();
    const input = withPath(fields, c.req.param());
    const body = jsonBody(await perform(host, caller, endpoint, input));
    return c.body(body, status, { 'Content-Type': 'application/json' });
  });
}

export function createApp(parts: AppParts): Hono<Env> {
  const { host, tokens, key, logger, closing } = parts;
  const app = new Hono<Env>({ getPath: rawPath });
  const endpoints = endpointsOf(host, tokens, parts.http);
  // Each host of a cluster measures its own shards, so that their sum counts nothing twice.
  const membership = membershipOf(host);
  const { subscribeOwn = host.subscribe, ownHealth = host.health } = membership ?? {};
  const metrics = new Metrics();
  closing.addEventListener(
    'abort',
    subscribeOwn((event) => metrics.record(event)),
  );

  // Ahead of the check on names: webhooks come through tunnels, and are signed.
  mountWebhooks(app, parts);
  // For a load balancer, which has no token and calls by any name. So it gives no details.
  app.get(READY_PATH, (c) => {
    const problems = membership?.obstacles().map(({ code }) => code) ?? [];
    const ready = problems.length === 0;
    return c.json({ ready, problems }, ready ? 200 : 503, { 'Cache-Control': 'no-store' });
  });
  app.use(checkOrigin(parts.addresses));
  mountDashboard(app, parts);
  app.get(PROOF_PATH, (c) => c.json({ proof: proofOf(key, c.req.query('challenge') ?? '') }));
  app.use('/api/*', authenticate(tokens));
  app.use(METRICS_PATH, authenticate(tokens));
  app.use('/mcp', authenticate(tokens));
  mountMcp(app, parts);
  mountChat(app, parts);

  // Ahead of the endpoints, where it would be taken for a commitment's id.
  app.get(HEALTH_PATH, async (c) => {
    const health = healthFor(c.var.caller, await host.health());
    return c.json(health, health.ok ? 200 : 503);
  });
  app.get(CALLER_PATH, (c) => c.json(c.var.caller));
  mountEvents(app, parts);
  app.get(METRICS_PATH, async (c) => metrics.scrape(await ownHealth(), c.var.caller.agent));
  app.get(OPENAPI_PATH, async (c) =>
    c.json((await import('./openapi.ts')).openApiDocument(endpoints)),
  );
  for (const endpoint of endpoints) mount(app, host, endpoint);

  app.notFound(({ req }) =>
    errorResponse('not_found', `There is no route ${req.method} ${req.path}. See ${OPENAPI_PATH}.`),
  );
  app.onError((error, { req }) => {
    if (error instanceof PinholdError) return errorResponse(error.code, error.message);
    logger.error({ err: error, method: req.method, path: req.path }, 'a request failed');
    return errorResponse('internal', "The host could not handle this request. See the host's log.");
  });
  return app;
}
