/** The OpenAPI 3.1 document, made from the schemas that check each request. */

import { z } from 'zod';
import { messageSchema } from '../../actors/core/conversation/accept.ts';
import { callerSchema } from '../../host/control/tokens.ts';
import { NAMED } from '../../host/operations/define/operation.ts';
import { pathFields } from '../../host/operations/define/route.ts';
import { agentHealthSchema, healthSchema } from '../../host/runtime/health.ts';
import { chatBodySchema, uiMessageSchema } from '../library/host/chat-request.ts';
import { errorSchema } from '../library/host/error-response.ts';
import type { Endpoint } from './endpoints.ts';
import { describeInput } from './input.ts';
import {
  CALLER_PATH,
  CHAT_MESSAGES_PATH,
  CHAT_PATH,
  CHAT_STREAM_PATH,
  EVENTS_PATH,
  HEALTH_PATH,
  METRICS_PATH,
  OPENAPI_PATH,
  READY_PATH,
} from './routes.ts';

const REFUSALS = {
  400: 'The input is invalid. The message names the field.',
  401: 'The token is missing or unknown.',
  403: 'This token, or this sender, may not do that.',
  404: 'There is no such thing.',
  409: 'The version is stale, or the state does not allow it. Nothing changed.',
  413: 'The body, or a field of it, is too large.',
  422: 'It was understood and cannot be carried out.',
  429: 'The queue is full. See Retry-After.',
  503: 'The store or the host is unavailable. See Retry-After.',
};

type Refused = keyof typeof REFUSALS;

const OF_READS: Refused[] = [400, 401, 403, 404, 503];
const OF_WRITES: Refused[] = [...OF_READS, 409, 413, 422, 429];

function pointer(id: string): string {
  return `#/components/schemas/${id}`;
}

function json(description: string, id: string): object {
  return { description, content: { 'application/json': { schema: { $ref: pointer(id) } } } };
}

function plain(description: string, type: string): object {
  return { description, content: { [type]: { schema: { type: 'string' } } } };
}

function refusals(statuses: Refused[]): object {
  return Object.fromEntries(
    statuses.map((status) => [status, { $ref: `#/components/responses/${status}` }]),
  );
}

function answerId({ name, output }: Endpoint): string {
  return NAMED.get(output) ?? `${name.charAt(0).toUpperCase()}${name.slice(1)}Response`;
}

/** Described as inputs, which leaves objects open: later versions may add fields. */
function components(endpoints: Endpoint[]): object {
  const all = z.registry<{ id: string }>();
  for (const [schema, id] of NAMED) all.add(schema, { id });
  for (const endpoint of endpoints) all.add(endpoint.output, { id: answerId(endpoint) });
  all.add(errorSchema, { id: 'Error' }).add(callerSchema, { id: 'Caller' });
  all.add(z.object({ messages: z.array(uiMessageSchema) }), { id: 'ChatMessages' });
  all.add(z.object({ ready: z.boolean(), problems: z.array(z.string()) }), { id: 'Readiness' });
  all.add(z.union([healthSchema, agentHealthSchema]), { id: 'HealthResponse' });

  const { schemas } = z.toJSONSchema(all, { io: 'input', uri: pointer });
  return Object.fromEntries(
    Object.entries(schemas).map(([id, { $schema: _dialect, $id: _id, ...schema }]) => [id, schema]),
  );
}

function describe(endpoint: Endpoint): object {
  const { name, summary, method, rights, status } = endpoint;
  const { properties = {}, required = [], ...input } = describeInput(endpoint.input);
  const inPath = pathFields(endpoint);
  const fields = Object.entries(properties);
  const inBody = method === 'GET' ? [] : fields.filter(([field]) => !inPath.includes(field));
  const needed = required.filter((field) => !inPath.includes(field));
  const body = { ...input, properties: Object.fromEntries(inBody), required: needed };

  return {
    operationId: name,
    summary,
    ...(rights === 'operator' && { description: "Needs the operator's token." }),
    parameters: fields
      .filter((field) => !inBody.includes(field))
      .map(([field, schema]) => ({
        name: field,
        in: inPath.includes(field) ? 'path' : 'query',
        required: inPath.includes(field) || required.includes(field),
        schema,
      })),
    ...(inBody.length > 0 && {
      requestBody: {
        required: needed.length > 0,
        content: { 'application/json': { schema: body } },
      },
    }),
    responses: {
      [status]: json(status === 202 ? 'It is durable.' : 'Done.', answerId(endpoint)),
      ...refusals(method === 'GET' ? OF_READS : OF_WRITES),
    },
  };
}

const UI_STREAM = plain("The AI SDK's UI message stream.", 'text/event-stream');

function field(name: string, place: 'path' | 'query'): object {
  return { name, in: place, required: place === 'path', schema: { type: 'string' } };
}

const OF_A_CHAT = [field('agent', 'path'), field('id', 'path'), field('from', 'query')];

function describeChat(): object {
  const more = messageSchema
    .pick({ from: true, context: true, audience: true, output: true })
    .partial();
  const schema = describeInput(chatBodySchema.extend(more.shape));
  return {
    operationId: 'chat',
    summary: "Answer what the AI SDK's useChat sends.",
    parameters: [field('agent', 'path')],
    requestBody: { required: true, content: { 'application/json': { schema } } },
    responses: { 200: UI_STREAM, ...refusals(OF_WRITES) },
  };
}

const OTHER_READS = {
  [CHAT_STREAM_PATH]: {
    operationId: 'resumeChat',
    summary: "A chat's response that is under way, from its start.",
    parameters: OF_A_CHAT,
    responses: { 200: UI_STREAM, 204: { description: 'There is none.' }, ...refusals(OF_READS) },
  },
  [CHAT_MESSAGES_PATH]: {
    operationId: 'chatMessages',
    summary: "A conversation as the AI SDK's UI messages.",
    parameters: OF_A_CHAT,
    responses: { 200: json('Done.', 'ChatMessages'), ...refusals(OF_READS) },
  },
  [HEALTH_PATH]: {
    operationId: 'getHealth',
    summary: 'Whether the host is keeping its promises.',
    responses: {
      200: json('There is no problem.', 'HealthResponse'),
      503: json('There is a problem.', 'HealthResponse'),
      ...refusals([401]),
    },
  },
  [READY_PATH]: {
    operationId: 'getReadiness',
    summary: 'Whether a load balancer should send this host requests. It needs no token.',
    security: [],
    responses: {
      200: json('It should.', 'Readiness'),
      503: json('The host is leaving its cluster, or is cut off from it.', 'Readiness'),
    },
  },
  [EVENTS_PATH]: {
    operationId: 'streamEvents',
    summary: 'Committed events as they happen, from now or from a cursor.',
    parameters: [
      { name: 'agent', in: 'query', schema: { type: 'string' } },
      { name: 'after', in: 'query', schema: { type: 'string' } },
      {
        name: 'text',
        in: 'query',
        description:
          "A conversation. Its agent's provisional text also comes, in events named `text` that have no id.",
        schema: { type: 'string' },
      },
      { name: 'Last-Event-ID', in: 'header', schema: { type: 'string' } },
    ],
    responses: {
      200: plain(
        'The `data` of each is an Event, and its `id` is the cursor.',
        'text/event-stream',
      ),
      ...refusals(OF_READS),
    },
  },
  [CALLER_PATH]: {
    operationId: 'getCaller',
    summary: "The name and rights of the request's token.",
    responses: { 200: json('Done.', 'Caller'), ...refusals([401]) },
  },
  [METRICS_PATH]: {
    operationId: 'getMetrics',
    summary: 'Metrics for Prometheus.',
    responses: { 200: plain('The text exposition format.', 'text/plain'), ...refusals([401, 503]) },
  },
  [OPENAPI_PATH]: {
    operationId: 'getOpenApi',
    summary: 'This document.',
    responses: {
      200: {
        description: 'Done.',
        content: { 'application/json': { schema: { type: 'object' } } },
      },
      ...refusals([401]),
    },
  },
};

export function openApiDocument(endpoints: Endpoint[]): object {
  const paths: Record<string, object> = {};
  for (const endpoint of endpoints) {
    const { path, method } = endpoint;
    paths[path] = { ...paths[path], [method.toLowerCase()]: describe(endpoint) };
  }
  for (const [path, get] of Object.entries(OTHER_READS)) paths[path] = { get };
  paths[CHAT_PATH] = { post: describeChat() };

  return {
    openapi: '3.1.0',
    info: { title: 'Pinhold', version: '1' },
    servers: [{ url: '/' }],
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      responses: Object.fromEntries(
        Object.entries(REFUSALS).map(([status, description]) => [
          status,
          json(description, 'Error'),
        ]),
      ),
      schemas: components(endpoints),
    },
  };
}
